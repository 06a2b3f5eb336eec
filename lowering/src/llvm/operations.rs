//! What an instruction does, from LLVM and back.

use std::sync::LazyLock;

use dsl::{Datum, FLOAT_PREDICATES, Flags, INT_PREDICATES, Op, Property, Traits, Type, literal};
use engine::ir::{Callee, Module, Operation, OperationId};

use super::annotations::Listed;
use super::handle::Handle;
use super::shim::{self, Details, Extras};
use super::{Llvm, constants};

/// By LLVM's own numbers, which change between versions.
static OPS: LazyLock<Vec<Option<Op>>> =
    LazyLock::new(|| (0..128).map(|opcode| Op::named(&shim::gpufix_opcode_name(opcode).read())).collect());

/// By the numbers of LLVM's `AtomicOrdering`.
const ORDERINGS: [&str; 8] =
    ["not_atomic", "unordered", "monotonic", "", "acquire", "release", "acq_rel", "seq_cst"];

fn rmw_name(operation: u32) -> String {
    shim::gpufix_operation_name(operation).read()
}

impl Llvm<'_> {
    /// `None` for a debug intrinsic, and for a constant expression that has properties of its own.
    pub(super) fn import_operation(&mut self, module: &mut Module, user: Handle) -> Option<OperationId> {
        let mut details = Details::default();
        shim::gpufix_describe(user, &mut details);
        if let Some(&known) = self.operations.get(&details).filter(|_| !is_unusual(&details, user)) {
            return Some(known);
        }
        let op = OPS[details.opcode as usize].filter(|_| !is_unusual(&details, user))?;
        let mut operation = Operation::new(op, self.types.import(module, details.result?));
        operation.flags = Flags::from_bits_retain(details.flags);
        (operation.hidden, operation.successors) = (details.hidden, details.successors);
        if op.is(Traits::CALLS) {
            match details.callee {
                None => operation.callee = Callee::Indirect,
                Some(callee) if let Some(assembly) = callee.assembly() => {
                    operation = with_assembly(operation, assembly)
                }
                Some(callee) => operation.callee = Callee::Function(self.import_global(module, callee, 0)),
            }
        }
        for &property in op.info().properties {
            operation.set(property, self.property(property, &details, user));
        }
        let id = module.intern_operation(&operation);
        if op.info().properties.iter().all(|property| property.sort() != dsl::Sort::List) {
            self.operations.insert(details, id);
        }
        Some(id)
    }

    fn property(&self, property: Property, details: &Details, user: Handle) -> Datum {
        match property {
            Property::IntPredicate => Datum::text(INT_PREDICATES[details.variant as usize]),
            Property::FloatPredicate => Datum::text(FLOAT_PREDICATES[details.variant as usize]),
            Property::Operation => Datum::text(&rmw_name(details.variant)),
            Property::Ordering => Datum::text(ORDERINGS[details.ordering as usize]),
            Property::Failure => Datum::text(ORDERINGS[details.failure as usize]),
            Property::Scope => Datum::text(&self.live.scope_name(details.scope)),
            Property::Volatile => details.is_volatile.into(),
            Property::Weak => details.is_weak.into(),
            Property::Align => Datum::int(details.align),
            Property::Type => details.subject.map(|ty| Datum::from(self.types.read(ty))).into(),
            Property::Indices => Datum::List(user.indices().map(Datum::int).collect()),
            Property::Mask => Datum::List(user.mask().map(Datum::int).collect()),
            Property::Cases => {
                let case = |at| Datum::from(constants::bits(shim::gpufix_case(user, at)).map(Datum::int));
                Datum::List((0..details.successors - 1).map(case).collect())
            }
            // The others are of inline assembly and of symbols.
            _ => Datum::Absent,
        }
    }

    /// Makes an instruction in a block. `None` if LLVM has no such instruction.
    pub(super) fn create(
        &mut self,
        module: &Module,
        operation: &Operation,
        operands: &[Handle],
        annotations: &Listed<'_>,
        (block, before): (Handle, Option<Handle>),
    ) -> Option<Handle> {
        let details = self.details(module, operation)?;
        let (list, ty) = match operation.op {
            Op::Switch => (Property::Cases, self.types.read(operands[0].ty())),
            Op::ShuffleVector => (Property::Mask, Type::int(32)),
            _ => (Property::Indices, Type::int(32)),
        };
        let elements = operation.stated(list).map_or(&[][..], Datum::as_list).iter();
        let list =
            elements.map(|element| Some(self.types.export(&ty).number(&literal::encode(element, &ty)?)));
        let list = list.collect::<Option<Vec<_>>>()?;
        let text = |property| operation.stated(property).and_then(Datum::as_text).unwrap_or_default();
        let extras = Extras {
            list: list.as_ptr(),
            length: list.len(),
            is_assembly: !operation.has_callee_operand(),
            has_side_effects: operation.stated(Property::SideEffect).is_some(),
            assembly: text(Property::Template).into(),
            constraints: text(Property::Constraints).into(),
            manner: annotations.manner,
            annotations: annotations.all.as_ptr(),
            annotation_count: annotations.all.len(),
        };
        block.insert(before, &details, operands, &extras)
    }

    fn details(&mut self, module: &Module, operation: &Operation) -> Option<Details> {
        let word = |property| operation.stated(property).and_then(Datum::as_text);
        let place = |words: &[&str], property| words.iter().position(|&known| Some(known) == word(property));
        let op = if operation.op == Op::Asm { Op::Call } else { operation.op };
        let variant = match op {
            Op::ICmp => place(INT_PREDICATES, Property::IntPredicate)?,
            Op::FCmp => place(FLOAT_PREDICATES, Property::FloatPredicate)?,
            Op::AtomicRmw => {
                (0..64).position(|known| Some(&*rmw_name(known)) == word(Property::Operation))?
            }
            _ => 0,
        };
        let subject = operation.stated(Property::Type).and_then(Datum::as_type);
        Some(Details {
            result: Some(self.types.export(&module[operation.ty])),
            subject: subject.map(|ty| self.types.export(ty)),
            callee: operation.function().and_then(|callee| self.known(callee)),
            align: operation.stated(Property::Align).and_then(Datum::to).unwrap_or(1),
            opcode: OPS.iter().position(|&known| known == Some(op))? as u32,
            flags: operation.flags.bits(),
            variant: variant as u32,
            hidden: operation.hidden,
            successors: operation.successors,
            ordering: place(&ORDERINGS, Property::Ordering).unwrap_or(0) as u8,
            failure: place(&ORDERINGS, Property::Failure).unwrap_or(0) as u8,
            scope: self.live.scope(word(Property::Ordering).and(word(Property::Scope)).unwrap_or("")),
            is_volatile: operation.stated(Property::Volatile).is_some(),
            is_weak: operation.stated(Property::Weak).is_some(),
        })
    }
}

fn is_unusual(details: &Details, user: Handle) -> bool {
    matches!(OPS[details.opcode as usize], Some(Op::ICmp | Op::FCmp | Op::ShuffleVector))
        && user.is_constant()
}

fn with_assembly(
    mut operation: Operation,
    (template, constraints, has_side_effects): (String, String, bool),
) -> Operation {
    if operation.op == Op::Call {
        (operation.op, operation.traits) = (Op::Asm, Op::Asm.info().traits);
    }
    operation
        .with(Property::Template, Datum::text(&template))
        .with(Property::Constraints, Datum::text(&constraints))
        .with(Property::SideEffect, has_side_effects.into())
}
