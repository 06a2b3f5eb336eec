//! What the signature of an operation says of the types of its result and its operands.

use super::{Conflict, Solved, Typing};
use crate::Builtin;
use crate::datum::Datum;
use crate::expr::World;
use crate::op::{Signature, Traits, Width};
use crate::property::Property;
use crate::rule::{Callee, NodeId, NodeKind, Operation};
use crate::types::{Class, Type, TypeKind};

impl Typing<'_> {
    pub(super) fn operation(&mut self, id: NodeId, operation: &Operation, world: &mut dyn World) -> Solved {
        let Some(signature) = self.signature(id) else { return Ok(()) };
        if operation.op.is_some_and(|op| op.is(Traits::TERMINATOR) && !op.is(Traits::CALLS)) {
            self.restrict(id, Class::VOID)?;
        }
        operation.successors.iter().flatten().try_for_each(|&block| self.restrict(block, Class::LABEL))?;
        let operands = &operation.operands[..];
        if let [only] = *operands
            && let NodeKind::Entries(_) = self.nodes[only.index()].kind
        {
            return self.same(id, only);
        }
        let is_rest = |operand: &NodeId| self.nodes[operand.index()].is_list();
        let fixed = &operands[..operands.iter().position(is_rest).unwrap_or(operands.len())];
        if let Callee::Named(callee) = &operation.callee
            && let Some(model) =
                callee.types.as_ref().filter(|model| model.positions.len() == fixed.len() + 1)
        {
            let node = |position: usize| fixed.get(position).copied().unwrap_or(id);
            for (position, (first, ty)) in model.positions.iter().enumerate() {
                self.same(node(*first), node(position))?;
                ty.iter().try_for_each(|ty| self.assign(node(position), ty))?;
            }
        }
        let inherited_indices = self.inherited_indices.clone();
        self.relate(id, signature, fixed, &mut |property| match operation.property(property) {
            Some(written) => written.evaluate(world),
            None if property == Property::Indices => inherited_indices.clone(),
            None => Datum::Absent,
        })
    }

    /// What a signature says of a result and its operands.
    pub(super) fn relate(
        &mut self,
        id: NodeId,
        signature: Signature,
        operands: &[NodeId],
        property: &mut dyn FnMut(Property) -> Datum,
    ) -> Solved {
        self.result(id, signature)?;
        if !matches!(signature, Signature::Phi | Signature::Call | Signature::Opaque | Signature::Passed) {
            operands.iter().try_for_each(|&operand| self.restrict(operand, Class::VALUE))?;
        }
        self.operands(id, signature, operands)?;
        self.by_property(id, signature, operands, property)
    }

    /// What the signature says of the result alone.
    fn result(&mut self, id: NodeId, signature: Signature) -> Solved {
        use Signature::*;
        let class = match signature {
            Same(_, class) | Flagged(class) | Cast(_, class, _) => class,
            Scaled => Class::FLOATS,
            Compare(_) | ThreeWay | Classify | FixedPoint => Class::INTS,
            Reduce(..) | ExtractElement => Class::SCALAR,
            Bitcast | Splat => Class::SCALAR | Class::VECTOR,
            InsertElement | Shuffle => Class::VECTOR,
            Overflow | Pair | InsertValue | CmpXchg => Class::AGGREGATE,
            Gep | Masked => Class::PTRS,
            Alloca | Address(_) => Class::PTR,
            Select | ExtractValue | Load | Rmw | Phi => Class::VALUE,
            Store | Br | Switch | Void(_) if self.type_of(id).is_none() => {
                return self.assign(id, &Type::void());
            }
            Store | Br | Switch | Void(_) => Class::VOID,
            Call | Opaque | Passed => Class::all(),
        };
        self.restrict(id, class)
    }

    fn operands(&mut self, id: NodeId, signature: Signature, operands: &[NodeId]) -> Solved {
        use Signature::*;
        let scalar = |ty: &Type| Some(ty.scalar().clone());
        let bools = |ty: &Type| Some(ty.with_scalar(Type::int(1)));
        match (signature, operands) {
            (Same(..) | Passed, _) => operands.iter().try_for_each(|&operand| self.same(id, operand)),
            (Flagged(_), &[value, flag]) => self.same(id, value).and(self.assign(flag, &Type::int(1))),
            (Scaled, &[value, exponent]) => self.same(id, value).and(self.restrict(exponent, Class::INTS)),
            (Masked, &[pointer, mask]) => {
                self.same(id, pointer)?;
                self.restrict(mask, Class::INTS)?;
                self.same_lanes(mask, id)
            }
            (FixedPoint, &[left, right, scale]) => {
                self.same(id, left)?;
                self.same(id, right)?;
                self.assign(scale, &Type::int(32))
            }
            (ThreeWay, &[left, right]) => {
                self.restrict(left, Class::INTS)?;
                self.same(left, right)?;
                self.same_lanes(id, left)
            }
            (Classify, &[value, classes]) => {
                self.restrict(value, Class::FLOATS)?;
                self.assign(classes, &Type::int(32))?;
                self.derive(id, value, bools)
            }
            (Compare(class), &[left, right]) => {
                self.restrict(left, class)?;
                self.same(left, right)?;
                self.derive(id, left, bools)
            }
            (Cast(from, _, width), &[value]) => {
                self.restrict(value, from).and(self.cast(id, value, Some(width)))
            }
            (Bitcast, &[value]) => {
                self.restrict(value, Class::SCALAR | Class::VECTOR).and(self.cast(id, value, None))
            }
            (Splat, &[value]) if self.type_of(value) == self.type_of(id) => Ok(()),
            (Splat, &[value]) if self.type_of(value).is_some() => self.derive(value, id, scalar),
            (Reduce(class, _), &[.., vector]) if operands.len() == signature.arity().0 => {
                self.restrict(vector, class)?;
                self.derive(id, vector, scalar)?;
                operands[..operands.len() - 1].iter().try_for_each(|&start| self.same(id, start))
            }
            (Overflow, &[left, right]) => {
                self.restrict(left, Class::INTS)?;
                self.same(left, right)?;
                self.derive(id, left, |ty| Some(Type::tuple(vec![ty.clone(), bools(ty)?])))
            }
            (Pair, &[value]) => {
                self.restrict(value, Class::FLOATS)?;
                self.derive(id, value, |ty| Some(Type::tuple(vec![ty.clone(); 2])))
            }
            (Select, &[condition, yes, no]) => {
                self.restrict(condition, Class::INTS)?;
                self.same(id, yes)?;
                self.same(id, no)?;
                match self.type_of(condition) {
                    Some(ty) if Class::VECTOR.admits(ty) => self.derive(condition, id, bools),
                    Some(_) => self.assign(condition, &Type::int(1)),
                    None if matches!(self.nodes[condition.index()].kind, NodeKind::Number(_)) => {
                        self.assign(condition, &Type::int(1))
                    }
                    None if self.class_of(id).intersects(Class::VECTOR) => Ok(()),
                    _ => self.assign(condition, &Type::int(1)),
                }
            }
            (ExtractElement, &[vector, index]) => {
                self.restrict(vector, Class::VECTOR)?;
                self.restrict(index, Class::INT)?;
                self.derive(id, vector, scalar)
            }
            (InsertElement, &[vector, lane, index]) => {
                self.same(id, vector)?;
                self.restrict(index, Class::INT)?;
                self.derive(lane, id, scalar)
            }
            (Shuffle, &[first, second]) => self.restrict(first, Class::VECTOR).and(self.same(first, second)),
            (ExtractValue, &[aggregate]) => self.restrict(aggregate, Class::AGGREGATE),
            (InsertValue, &[aggregate, _]) => self.same(id, aggregate),
            (Gep, &[base, ref indices @ ..]) => self.gep(id, base, indices),
            (Alloca, &[count]) | (Switch, &[count]) => self.restrict(count, Class::INT),
            (Load, &[pointer]) | (Store, &[_, pointer]) => self.restrict(pointer, Class::PTR),
            (Rmw, &[pointer, value]) => self.restrict(pointer, Class::PTR).and(self.same(id, value)),
            (CmpXchg, &[pointer, expected, new]) => {
                self.restrict(pointer, Class::PTR)?;
                self.same(expected, new)?;
                self.derive(id, new, |ty| Some(Type::tuple(vec![ty.clone(), Type::int(1)])))
            }
            (Phi, _) => operands.chunks_exact(2).try_for_each(|entry| {
                self.same(id, entry[0])?;
                self.restrict(entry[1], Class::LABEL)
            }),
            (Br, &[condition]) => self.assign(condition, &Type::int(1)),
            _ => Ok(()),
        }
    }

    /// Checks that `node` has as many lanes as `model`, once both have types.
    fn same_lanes(&mut self, node: NodeId, model: NodeId) -> Solved {
        let (Some(own), Some(shape)) = (self.type_of(node), self.type_of(model)) else { return Ok(()) };
        let wanted = shape.with_scalar(own.scalar().clone());
        self.assign(node, &wanted)
    }

    /// `width` is `None` for a `bitcast`.
    fn cast(&mut self, id: NodeId, value: NodeId, width: Option<Width>) -> Solved {
        let (Some(from), Some(to)) = (self.type_of(value), self.type_of(id)) else { return Ok(()) };
        let size = |ty: &Type| match *ty.kind() {
            TypeKind::Vector { lanes, scalable, .. } => {
                (ty.bits().map(|bits| u64::from(bits) * u64::from(lanes)), scalable)
            }
            _ => (ty.bits().map(u64::from), false),
        };
        let same_shape = from.with_scalar(to.scalar().clone()) == *to;
        let possible = match width {
            _ if from == to => true,
            None if from.address_space().is_some() => {
                let lanes = |ty: &Type| if ty.lanes() == Some(1) { ty.scalar().clone() } else { ty.clone() };
                lanes(from) == lanes(to)
            }
            None => size(from) == size(to),
            Some(Width::Narrower) => same_shape && to.bits() < from.bits(),
            Some(Width::Wider) => same_shape && to.bits() > from.bits(),
            Some(Width::Any) => same_shape,
        };
        if possible {
            Ok(())
        } else {
            Err(Conflict { node: id, message: format!("this cannot cast `{from}` to `{to}`") })
        }
    }

    /// The result has the base's type, unless an index makes it a vector.
    fn gep(&mut self, id: NodeId, base: NodeId, indices: &[NodeId]) -> Solved {
        self.restrict(base, Class::PTRS)?;
        indices.iter().try_for_each(|&index| self.restrict(index, Class::INTS))?;
        let mut types = indices.iter().filter_map(|&index| self.type_of(index));
        let vector = types.find(|ty| Class::VECTOR.admits(ty)).cloned();
        let all_known = indices.iter().all(|&index| self.type_of(index).is_some());
        if vector.is_none() && !all_known {
            if self.is_determined(base) {
                self.promise(id);
            }
            return Ok(());
        }
        self.derive(id, base, |base| {
            Some(vector.map_or(base.clone(), |index| index.with_scalar(base.scalar().clone())))
        })
    }

    /// The types that follow from `indices` and `mask`.
    fn by_property(
        &mut self,
        id: NodeId,
        signature: Signature,
        operands: &[NodeId],
        value_of: &mut dyn FnMut(Property) -> Datum,
    ) -> Solved {
        let (property, to, from) = match (signature, operands) {
            (Signature::ExtractValue, &[aggregate]) => (Property::Indices, id, aggregate),
            (Signature::InsertValue, &[aggregate, field]) => (Property::Indices, field, aggregate),
            (Signature::Shuffle, &[first, _]) => (Property::Mask, id, first),
            _ => return Ok(()),
        };
        let list = value_of(property);
        if list == Datum::Absent {
            if self.is_determined(from) {
                self.promise(to);
            }
            return Ok(());
        }
        self.derive(to, from, |ty| match property {
            Property::Mask => {
                let (lanes, element) = (list.as_list().len() as u32, ty.scalar().clone());
                Some(TypeKind::Vector { lanes, scalable: ty.is_scalable(), element }.into())
            }
            _ => Builtin::Field.apply(&[ty.clone().into(), list])?.as_type().cloned(),
        })
    }
}
