//! Collects the steps of a plan, and leaves out those whose result is known.

use dashu_int::{IBig, UBig};
use dsl::{Class, Datum, Flags, Op, Property, Type, literal};

use super::{Ref, Refs, Step};
use crate::host::Host;
use crate::ir::{Constant, Module, Operation, TypeId, Value};
use crate::matcher::View;

pub(super) struct Builder<'a> {
    pub(super) module: &'a mut Module,
    pub(super) host: &'a mut dyn Host,
    view: Option<&'a dyn View>,
    pub(super) steps: Vec<Step>,
    pub(super) declared: Vec<Value>,
    /// The instruction before which steps go.
    pub(super) before: Value,
}

impl<'a> Builder<'a> {
    pub(super) fn new(
        module: &'a mut Module,
        host: &'a mut dyn Host,
        view: Option<&'a dyn View>,
        before: Value,
    ) -> Self {
        Builder { module, host, view, steps: Vec::new(), declared: Vec::new(), before }
    }

    pub(super) fn matched(&self, value: Value) -> Ref {
        let Some(view) = self.view else { return Ref::Old(value) };
        view.value(value).filter(|&known| self.module.is_constant(known)).map_or(Ref::Class(value), Ref::Old)
    }

    pub(super) fn type_id(&self, value: Ref) -> TypeId {
        match (value, self.view) {
            (Ref::Class(class), Some(view)) => view.type_id(class),
            (Ref::Old(value) | Ref::Class(value), _) => self.module.type_id(value),
            (Ref::New(step), _) => self.module[self.steps[step].operation].ty,
        }
    }

    pub(super) fn type_of(&self, value: Ref) -> &Type {
        &self.module[self.type_id(value)]
    }

    pub(super) fn constant(&mut self, ty: TypeId, constant: Constant) -> Ref {
        Ref::Old(self.module.add_constant(ty, constant))
    }

    pub(super) fn integer(&mut self, bits: u32, value: u64) -> Ref {
        Ref::Old(self.module.add_integer(bits, value))
    }

    pub(super) fn placed_before<T>(&mut self, instruction: Value, build: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.before, instruction);
        let built = build(self);
        self.before = before;
        built
    }

    pub(super) fn emit(&mut self, mut operation: Operation, operands: Refs, inherits: bool) -> Ref {
        let (ty, first) = (self.module[operation.ty].clone(), operands.first().copied());
        match (operation.op, first) {
            (op, Some(value)) if (op.is_cast() || op == Op::Splat) && self.type_id(value) == operation.ty => {
                return value;
            }
            (Op::Splat, Some(value)) => return self.splat(value, operation.ty),
            (op @ (Op::ZExtOrTrunc | Op::SExtOrTrunc), Some(value)) => {
                let extend = if op == Op::ZExtOrTrunc { Op::ZExt } else { Op::SExt };
                let op = if self.type_of(value).bits() > ty.bits() { Op::Trunc } else { extend };
                operation = Operation::new(op, operation.ty);
            }
            _ => {}
        }
        if let Some(bits) = self.fold(operation.op, &operands, &ty) {
            return self.constant(operation.ty, Constant::Bits(bits));
        }
        operation.flags &= operation.op.info().flags;
        if !matches!(operation.op, Op::FCmp | Op::Machine) && ty.field(0).unwrap_or(&ty).float().is_none() {
            operation.flags -= Flags::FAST;
        }
        let operation = self.module.intern_operation(&operation);
        self.steps.push(Step { operation, operands, inherits, before: self.before });
        Ref::New(self.steps.len() - 1)
    }

    /// Integer arithmetic on constants. Where a flag would make it poison, the wrapped value refines that.
    fn fold(&self, op: Op, operands: &[Ref], ty: &Type) -> Option<UBig> {
        let integer = |index: usize| match *operands.get(index)? {
            Ref::Old(value) if Class::INTS.admits(self.module.type_of(value)) => self.module.bits(value),
            _ => None,
        };
        let (a, width) = (integer(0)?, ty.bits()?);
        let b = || integer(1).cloned().map(IBig::from);
        let shift = || usize::try_from(integer(1)?).ok().filter(|&shift| shift < width as usize);
        let (unsigned, signed) =
            (IBig::from(a.clone()), literal::signed(a, self.type_of(operands[0]).bits()?));
        let result = match op {
            Op::Trunc | Op::ZExt => unsigned,
            Op::SExt => signed,
            Op::Add => unsigned + b()?,
            Op::Sub => unsigned - b()?,
            Op::Mul => unsigned * b()?,
            Op::And => unsigned & b()?,
            Op::Or => unsigned | b()?,
            Op::Xor => unsigned ^ b()?,
            Op::Shl => unsigned << shift()?,
            Op::LShr => unsigned >> shift()?,
            Op::AShr => signed >> shift()?,
            _ => return None,
        };
        Some(literal::wrap(&result, width))
    }

    fn splat(&mut self, value: Ref, ty: TypeId) -> Ref {
        if let Ref::Old(value) = value
            && let Some(constant) = self.module.constant(value)
        {
            return self.constant(ty, constant.clone());
        }
        let poison = self.constant(ty, Constant::Poison);
        let first = self.insert(poison, value, 0);
        let lanes = match *self.module[ty].kind() {
            dsl::TypeKind::Vector { lanes, .. } => lanes,
            _ => 1,
        };
        let mask = Datum::List((0..lanes).map(|_| Datum::int(0)).collect());
        self.emit(
            Operation::new(Op::ShuffleVector, ty).with(Property::Mask, mask),
            [first, poison][..].into(),
            false,
        )
    }

    pub(super) fn part_type(&mut self, whole: TypeId, index: u64) -> TypeId {
        let whole = &self.module[whole];
        let part = whole.field(index).unwrap_or(whole.scalar()).clone();
        self.module.intern_type(&part)
    }

    /// A lane of a vector, or a field of an aggregate.
    pub(super) fn extract(&mut self, whole: Ref, index: u64) -> Ref {
        if let Ref::Old(value) = whole
            && let Some(part) = self.module.constant_part(value, index)
        {
            return Ref::Old(part);
        }
        let ty = self.part_type(self.type_id(whole), index);
        if Class::VECTOR.admits(self.type_of(whole)) {
            let lane = self.integer(32, index);
            return self.emit(Operation::new(Op::ExtractElement, ty), [whole, lane][..].into(), false);
        }
        let operation = Operation::new(Op::ExtractValue, ty).with(Property::Indices, Datum::int(index));
        self.emit(operation, [whole][..].into(), false)
    }

    pub(super) fn insert(&mut self, whole: Ref, part: Ref, index: u64) -> Ref {
        let ty = self.type_id(whole);
        if Class::VECTOR.admits(&self.module[ty]) {
            let lane = self.integer(32, index);
            return self.emit(Operation::new(Op::InsertElement, ty), [whole, part, lane][..].into(), false);
        }
        let operation = Operation::new(Op::InsertValue, ty).with(Property::Indices, Datum::int(index));
        self.emit(operation, [whole, part][..].into(), false)
    }
}
