//! What an instruction does, from LLVM and back.

use std::sync::LazyLock;

use dsl::{Datum, FLOAT_PREDICATES, Flags, INT_PREDICATES, Op, Property, Traits, Type, literal};
use engine::ir::{Callee, Module, Operation, OperationId};
use inkwell::llvm_sys::core::*;

use super::annotations::Listed;
use super::shim::{self, Details, Extras, Handle};
use super::{Llvm, constants};

/// By LLVM's own numbers, which change between versions.
static OPS: LazyLock<Vec<Option<Op>>> = LazyLock::new(|| {
    (0..128).map(|opcode| Op::named(&unsafe { shim::gpufix_opcode_name(opcode) }.read())).collect()
});

/// By the numbers of LLVM's `AtomicOrdering`.
const ORDERINGS: [&str; 8] =
    ["not_atomic", "unordered", "monotonic", "", "acquire", "release", "acq_rel", "seq_cst"];

fn rmw_name(operation: u32) -> String {
    unsafe { shim::gpufix_operation_name(operation) }.read()
}

impl Llvm<'_> {
    /// `None` for a debug intrinsic, and for a constant expression that has properties of its own.
    pub(super) fn import_operation(&mut self, module: &mut Module, user: Handle) -> Option<OperationId> {
        let mut details = Details::default();
        unsafe { shim::gpufix_describe(user, &mut details) };
        if let Some(&known) = self.operations.get(&details).filter(|_| !is_unusual(&details, user)) {
            return Some(known);
        }
        let op = OPS[details.opcode as usize].filter(|_| !is_unusual(&details, user))?;
        let mut operation = Operation::new(op, self.types.import(module, details.result));
        operation.flags = Flags::from_bits_retain(details.flags);
        (operation.hidden, operation.successors) = (details.hidden, details.successors);
        if op.is(Traits::CALLS) {
            match details.callee {
                callee if callee.is_null() => operation.callee = Callee::Indirect,
                callee if unsafe { LLVMIsAInlineAsm(callee) }.is_null() => {
                    operation.callee = Callee::Function(self.import_global(module, callee, 0));
                }
                assembly => operation = with_assembly(operation, assembly),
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
        let list =
            |count: u32, element: &dyn Fn(u32) -> Datum| Datum::List((0..count).map(element).collect());
        unsafe {
            match property {
                Property::IntPredicate => Datum::text(INT_PREDICATES[details.variant as usize]),
                Property::FloatPredicate => Datum::text(FLOAT_PREDICATES[details.variant as usize]),
                Property::Operation => Datum::text(&rmw_name(details.variant)),
                Property::Ordering => Datum::text(ORDERINGS[details.ordering as usize]),
                Property::Failure => Datum::text(ORDERINGS[details.failure as usize]),
                Property::Scope => Datum::text(&shim::gpufix_scope_name(self.context, details.scope).read()),
                Property::Volatile => details.is_volatile.into(),
                Property::Weak => details.is_weak.into(),
                Property::Align => Datum::int(details.align),
                Property::Type => self.types.read(details.subject).into(),
                Property::Indices => {
                    list(LLVMGetNumIndices(user), &|at| Datum::int(*LLVMGetIndices(user).add(at as usize)))
                }
                Property::Mask => {
                    list(LLVMGetNumMaskElements(user), &|at| Datum::int(LLVMGetMaskValue(user, at)))
                }
                Property::Cases => list(details.successors - 1, &|at| {
                    constants::bits(shim::gpufix_case(user, at)).map(Datum::int).into()
                }),
                // The others are of inline assembly and of symbols.
                _ => Datum::Absent,
            }
        }
    }

    /// Makes an instruction in a block. Null if LLVM has no such instruction.
    pub(super) fn create(
        &mut self,
        module: &Module,
        operation: &Operation,
        operands: &[Handle],
        annotations: &Listed<'_>,
        (block, before): (Handle, Handle),
    ) -> Handle {
        let Some(details) = self.details(module, operation) else { return Handle::default() };
        let (list, ty) = match operation.op {
            Op::Switch => {
                (Property::Cases, Type::int(unsafe { LLVMGetIntTypeWidth(LLVMTypeOf(operands[0])) }))
            }
            Op::ShuffleVector => (Property::Mask, Type::int(32)),
            _ => (Property::Indices, Type::int(32)),
        };
        let elements = operation.stated(list).map_or(&[][..], Datum::as_list).iter();
        let list = elements.map(|element| Some(self.export_number(&ty, &literal::encode(element, &ty)?)));
        let Some(list) = list.collect::<Option<Vec<_>>>() else { return Handle::default() };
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
        unsafe { shim::gpufix_create(&details, operands.as_ptr(), operands.len(), &extras, block, before) }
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
            result: self.types.export(&module[operation.ty]),
            subject: subject.map(|ty| self.types.export(ty)).unwrap_or_default(),
            callee: operation.function().map(|callee| self.handle(callee)).unwrap_or_default(),
            align: operation.stated(Property::Align).and_then(Datum::to).unwrap_or(1),
            opcode: OPS.iter().position(|&known| known == Some(op))? as u32,
            flags: operation.flags.bits(),
            variant: variant as u32,
            hidden: operation.hidden,
            successors: operation.successors,
            ordering: place(&ORDERINGS, Property::Ordering).unwrap_or(0) as u8,
            failure: place(&ORDERINGS, Property::Failure).unwrap_or(0) as u8,
            scope: {
                let is_atomic = word(Property::Ordering).is_some();
                unsafe {
                    shim::gpufix_scope(
                        self.context,
                        word(Property::Scope).filter(|_| is_atomic).unwrap_or("").into(),
                    )
                }
            },
            is_volatile: operation.stated(Property::Volatile).is_some(),
            is_weak: operation.stated(Property::Weak).is_some(),
        })
    }
}

fn is_unusual(details: &Details, user: Handle) -> bool {
    matches!(OPS[details.opcode as usize], Some(Op::ICmp | Op::FCmp | Op::ShuffleVector))
        && unsafe { LLVMIsConstant(user) } != 0
}

fn with_assembly(mut operation: Operation, assembly: Handle) -> Operation {
    if operation.op == Op::Call {
        (operation.op, operation.traits) = (Op::Asm, Op::Asm.info().traits);
    }
    let text = |get: unsafe extern "C" fn(Handle, *mut usize) -> *const std::ffi::c_char| {
        let mut length = 0;
        Datum::text(&unsafe { shim::lossy(get(assembly, &mut length).cast(), length) })
    };
    operation
        .with(Property::Template, text(LLVMGetInlineAsmAsmString))
        .with(Property::Constraints, text(LLVMGetInlineAsmConstraintString))
        .with(Property::SideEffect, (unsafe { LLVMGetInlineAsmHasSideEffects(assembly) } != 0).into())
}
