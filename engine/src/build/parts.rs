//! `lanewise` and `fieldwise`: the root, repeated for each part of its type.

use std::collections::BTreeMap;

use dsl::{Class, Datum, Flags, Intrinsic, Op, Property, Signature, Traits, Type};
use rustc_hash::FxHashMap;

use super::{Builder, Companion, Ending};
use crate::ir::{Constant, Module, Operation, TypeId, Value};
use crate::plan::{Edit, Kinship, Position, Ref, Refs};

/// The most parts that one instruction is split into.
pub(crate) const MAX_PARTS: u64 = 1 << 16;

/// The kind of part that a value is split into.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum By {
    Lane,
    Field,
}

struct Split {
    root: Value,
    operation: Operation,
    by: By,
    /// The vector or aggregate whose parts are gone through.
    whole: TypeId,
    count: u64,
    sources: FxHashMap<Value, Insertions>,
    /// The parts taken so far, by operand, index and the place where each was taken.
    taken: FxHashMap<(Value, u64, Position), Ref>,
}

/// An operand as the parts that were inserted into another value.
struct Insertions {
    inserted: FxHashMap<u64, Value>,
    base: Value,
}

impl Builder<'_> {
    pub(crate) fn by_parts(&mut self, by: By) -> Result<Ending, String> {
        let root = self.root;
        let mut split = self.split(root, by)?;
        let result = split.operation.ty;
        let is_direct = result == split.whole;
        let users = if is_direct { self.extractions(root, split.count) } else { Vec::new() };
        let is_whole_used = users.is_empty() || users.len() < self.module().use_count(root);
        let is_optional =
            split.operation.stated(Property::Volatile).is_none() && split.operation.op != Op::Call;

        let mut parts: BTreeMap<u64, Ref> = match is_whole_used || !is_optional {
            true if split.count > MAX_PARTS => {
                return Err(format!("this has {} parts, and the limit is {MAX_PARTS}", split.count));
            }
            true => (0..split.count).map(|index| (index, Ref::Old(root))).collect(),
            false => users.iter().map(|(_, path)| (path[0], Ref::Old(root))).collect(),
        };
        for (&index, part) in &mut parts {
            *part = self.repeat(&mut split, index)?;
        }
        let mut ending = Ending::default();
        if is_whole_used && result != Module::VOID {
            let parts: Vec<_> = parts.values().copied().collect();
            ending.result =
                Some(if is_direct { self.join(result, &parts) } else { self.transpose(result, &parts) });
        }
        for (user, path) in users {
            let inner = |this: &mut Self| {
                path[1..].iter().fold(parts[&path[0]], |it, &index| this.extract(it, index))
            };
            ending
                .companions
                .push(Companion { user, replacement: Some(self.at(Position::Before(user), inner)) });
        }
        Ok(ending)
    }

    /// Each lane or field of a value.
    pub(crate) fn parts_of(&mut self, whole: Value) -> Vec<Ref> {
        let ty = self.module().type_of(whole);
        let count = ty.lanes().map(u64::from).or(ty.field_count()).unwrap_or(0);
        let Insertions { inserted, base } = self.insertions(whole, count);
        let part = |index| {
            inserted.get(&index).map_or_else(|| self.extract(Ref::Old(base), index), |&it| Ref::Old(it))
        };
        (0..count).map(part).collect()
    }

    /// Gives the users of a value its parts, and the whole to those that take no part of it.
    pub(crate) fn replace_by_parts(&mut self, old: Value, parts: &[Ref]) {
        for (user, path) in self.extractions(old, parts.len() as u64) {
            let part = self.for_source(user, Position::Before(user), |this| {
                path[1..].iter().fold(parts[path[0] as usize], |it, &index| this.extract(it, index))
            });
            self.plan.edits.extend([Edit::ReplaceUses(user, part), Edit::Remove(user)]);
        }
        let whole = self.join(self.module().type_id(old), parts);
        self.plan.push(Edit::ReplaceUses(old, whole));
        self.discard(whole);
    }

    fn split(&self, root: Value, by: By) -> Result<Split, String> {
        let module = &*self.unit.module;
        let by_lane = by == By::Lane;
        let action = if by_lane { "lanewise" } else { "fieldwise" };
        let operation = module.operation(root).ok_or("the root is no instruction")?.clone();
        let count = |ty: &Type| if by_lane { ty.lanes().map(u64::from) } else { ty.field_count() };
        let mut types =
            [operation.ty].into_iter().chain(module.visible_operands(root).map(|it| module.type_id(it)));
        let needed = if by_lane { "a vector of fixed length" } else { "a struct or an array" };
        let (whole, parts) = types
            .find_map(|ty| Some((ty, count(&module[ty])?)))
            .ok_or_else(|| format!("`{action}` needs {needed}, and this has none"))?;

        let intrinsic = module.intrinsic(&operation);
        let same_lanes =
            module.visible_operands(root).all(|it| count(module.type_of(it)) == count(&module[operation.ty]));
        let possible = match operation.op {
            Op::Load | Op::Store => operation.stated(Property::Ordering).is_none(),
            Op::Select | Op::Phi | Op::Freeze => true,
            Op::ExtractValue if !by_lane => whole == operation.ty,
            _ if !by_lane => false,
            Op::BitCast => same_lanes,
            Op::ExtractElement
            | Op::InsertElement
            | Op::ShuffleVector
            | Op::ExtractValue
            | Op::InsertValue => false,
            Op::Call => intrinsic.is_some_and(|name| {
                self.unit.module[operation.ty].field(0).unwrap_or(&module[operation.ty]).lanes().is_some()
                    && !matches!(
                        Intrinsic::named(name).map(|known| known.signature),
                        Some(Signature::Reduce(..))
                    )
            }),
            op => op.is(Traits::MOVABLE),
        };
        if !possible {
            return Err(format!(
                "this `{}` does not work part by part, so `{action}` cannot split it",
                operation.op.name()
            ));
        }
        let (sources, taken) = Default::default();
        Ok(Split { root, operation, by, whole, count: parts, sources, taken })
    }

    /// The indices by which an instruction takes a part of its operand, or puts one into it.
    fn indices(&self, instruction: Value, count: u64) -> Option<Vec<u64>> {
        let operation = self.unit.module.operation(instruction)?;
        match operation.op {
            Op::ExtractValue | Op::InsertValue => {
                operation.stated(Property::Indices)?.as_list().iter().map(Datum::to).collect()
            }
            Op::ExtractElement | Op::InsertElement => {
                let lane =
                    u64::try_from(self.unit.module.bits(self.unit.module.operands(instruction).last()?)?)
                        .ok()?;
                (lane < count).then(|| vec![lane])
            }
            _ => None,
        }
    }

    /// The users that take a part of a value, each with its indices.
    fn extractions(&self, whole: Value, count: u64) -> Vec<(Value, Vec<u64>)> {
        let module = self.module();
        let extracts = |&user: &Value| matches!(module.op(user), Some(Op::ExtractValue | Op::ExtractElement));
        let users = module.users(whole).filter(extracts);
        users.filter_map(|user| Some((user, self.indices(user, count)?))).collect()
    }

    fn insertions(&self, operand: Value, count: u64) -> Insertions {
        let mut source = Insertions { inserted: FxHashMap::default(), base: operand };
        for _ in 0..count.min(MAX_PARTS) * 2 {
            if !matches!(self.module().op(source.base), Some(Op::InsertValue | Op::InsertElement)) {
                break;
            }
            let indices = self.indices(source.base, count);
            let Some(&[index]) = indices.as_deref() else { break };
            source.inserted.entry(index).or_insert(self.unit.module.operand(source.base, 1));
            source.base = self.unit.module.operand(source.base, 0);
        }
        source
    }

    fn part(&mut self, split: &mut Split, operand: Value, index: u64) -> Ref {
        let whole = if split.by == By::Lane { Class::VECTOR } else { Class::AGGREGATE };
        if !whole.admits(self.module().type_of(operand)) {
            return Ref::Old(operand);
        }
        let source = split.sources.entry(operand).or_insert_with(|| self.insertions(operand, split.count));
        match source.inserted.get(&index) {
            Some(&inserted) => Ref::Old(inserted),
            None => *split
                .taken
                .entry((operand, index, self.cursor))
                .or_insert_with(|| self.extract(Ref::Old(source.base), index)),
        }
    }

    fn repeat(&mut self, split: &mut Split, index: u64) -> Result<Ref, String> {
        let (root, mut operation) = (split.root, split.operation.clone());
        operation.ty = match &self.unit.module[operation.ty] {
            whole if split.by == By::Lane && whole.field_count().is_some() => {
                let fields =
                    (0..).map_while(|field| whole.field(field)).map(|it| it.scalar().clone()).collect();
                self.unit.module.intern_type(&Type::tuple(fields))
            }
            _ => self.part_type(operation.ty, index),
        };
        let own: Vec<_> = self.unit.module.visible_operands(root).collect();
        if operation.op == Op::ExtractValue {
            let outer = operation.property(Property::Indices);
            let path = outer.as_list().iter().cloned().chain([Datum::int(index)]).collect();
            operation.set(Property::Indices, Datum::List(path));
            return Ok(self.emit(operation, [Ref::Old(own[0])].into_iter().collect(), Kinship::Unrelated));
        }
        if operation.op == Op::Phi {
            let mut operands = Refs::new();
            for entry in own.chunks_exact(2) {
                let part = self.at(Position::Leaving(entry[1]), |this| this.part(split, entry[0], index));
                operands.extend([part, Ref::Old(entry[1])]);
            }
            return Ok(self.emit(operation, operands, Kinship::Part));
        }
        let mut operands: Refs = own.iter().map(|&operand| self.part(split, operand, index)).collect();
        if let Some(place) = operation.op.pointer_operand() {
            operands[place] = self.address(split, &mut operation, operands[place], index)?;
        }
        match self.module().intrinsic(&operation).map(String::from) {
            Some(name) => self.call(&name, operation, operands, Kinship::Part),
            None => Ok(self.emit(operation, operands, Kinship::Part)),
        }
    }

    /// The address of a part. The access gets the alignment that its offset leaves.
    fn address(
        &mut self,
        split: &Split,
        access: &mut Operation,
        base: Ref,
        index: u64,
    ) -> Result<Ref, String> {
        let whole = self.unit.module[split.whole].clone();
        let offset = self.unit.host.offset(&whole, index);
        let offset =
            offset.ok_or_else(|| format!("the parts of `{whole}` have no addresses of their own"))?;
        if offset == 0 {
            return Ok(base);
        }
        let align = access.property(Property::Align).to().unwrap_or(1u64);
        access.set(Property::Align, Datum::int(align.min(1 << offset.trailing_zeros())));
        let mut step = Operation::new(Op::GetElementPtr, self.type_id(base));
        step.flags = Flags::INBOUNDS;
        let (over, operands) = match split.by == By::Lane || index > i32::MAX as u64 {
            true => (Type::int(8), vec![base, self.integer(64, offset)]),
            false => (whole, vec![base, self.integer(32, 0), self.integer(32, index)]),
        };
        Ok(self.emit(step.with(Property::Type, over.into()), operands.into(), Kinship::Unrelated))
    }

    /// A vector or an aggregate, from a value for each of its parts.
    pub(crate) fn assemble(&mut self, ty: TypeId, parts: &[Ref]) -> Result<Ref, String> {
        let whole = self.module()[ty].clone();
        let count = whole.lanes().map(u64::from).or(whole.field_count());
        let count =
            count.ok_or_else(|| format!("`assemble` makes a vector, an array or a struct, not `{whole}`"))?;
        if count != parts.len() as u64 {
            return Err(format!("`{whole}` has {count} parts, but `assemble` is given {}", parts.len()));
        }
        for (index, &part) in (0..).zip(parts) {
            let (wanted, found) = (whole.field(index).unwrap_or(whole.scalar()), self.type_of(part));
            if wanted != found {
                return Err(format!(
                    "mismatched types: part {index} of `{whole}` is `{wanted}`, not `{found}`"
                ));
            }
        }
        let is_plain = |&part: &Value| self.makes_constants || self.module().constant(part).is_some();
        match self.constants(parts) {
            Some(constants) if !constants.is_empty() && constants.iter().all(is_plain) => {
                Ok(self.constant(ty, Constant::Parts(constants)))
            }
            _ => Ok(self.join(ty, parts)),
        }
    }

    pub(crate) fn join(&mut self, ty: TypeId, parts: &[Ref]) -> Ref {
        // An aggregate without fields has only one value.
        let start = self.constant(ty, if parts.is_empty() { Constant::Zero } else { Constant::Poison });
        parts.iter().zip(0..).fold(start, |whole, (&part, index)| self.insert(whole, part, index))
    }

    /// Makes a struct of vectors from one struct for each lane.
    fn transpose(&mut self, ty: TypeId, lanes: &[Ref]) -> Ref {
        let count = self.unit.module[ty].field_count().unwrap_or(0);
        let field = |index| {
            let parts: Vec<_> = lanes.iter().map(|&lane| self.extract(lane, index)).collect();
            let vector = self.part_type(ty, index);
            self.join(vector, &parts)
        };
        let fields: Vec<_> = (0..count).map(field).collect();
        self.join(ty, &fields)
    }
}
