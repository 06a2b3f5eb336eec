//! `lanewise` and `fieldwise`: the root, repeated for each part.

use dsl::{Datum, Flags, Op, Property, Signature, Type};

use super::Walk;
use super::models::execute;
use crate::rule::variant::Replacement;
use crate::semantics::{Instruction, Promises};
use crate::value::{Lane, Value, field};
use crate::verdict::{Stop, unmodelled};

impl<'t> Walk<'_, 't> {
    pub(super) fn part_by_part(&mut self) -> Result<Value<'t>, Stop> {
        let (variant, root) = (self.case.variant, self.case.variant.root());
        let operation = variant.nodes[root.index()].operation().ok_or(Stop::Impossible)?;
        let whole = self.instruction(root, operation)?;
        let by_lane = variant.replacement == Replacement::Lanewise;
        use Signature::*;
        let lanes = match operation.signature() {
            Some(Load | Store) => self.accesses(&whole, by_lane)?,
            Some(Phi | Passed) => {
                let count = if by_lane { whole.ty.lanes().map(u64::from) } else { whole.ty.field_count() };
                count.ok_or(Stop::Impossible)?;
                self.machine.promised(whole.operands[0].clone(), &whole.flags)?.lanes
            }
            Some(Select | Same(..) | ExtractValue) if !by_lane => self.fieldwise(&whole)?,
            Some(Same(..) | Flagged(_) | Scaled | Compare(_) | Cast(..) | Masked | FixedPoint | ThreeWay)
            | Some(Classify | Select | Gep | Overflow | Pair)
                if by_lane =>
            {
                self.lanewise(&whole)?
            }
            _ if by_lane && whole.name == "llvm.frexp" => self.lanewise(&whole)?,
            _ => {
                return unmodelled(format!(
                    "it repeats `{}` part by part, which is not modelled",
                    whole.name
                ));
            }
        };
        Ok(Value { ty: whole.ty, lanes })
    }

    /// Each part has an address of its own, whose alignment is the engine's affair.
    fn accesses(&mut self, whole: &Instruction<'t>, by_lane: bool) -> Result<Vec<Lane<'t>>, Stop> {
        let (terms, place) = (self.machine.terms, whole.operands.len() - 1);
        let ty = if whole.op == Op::Load { &whole.ty } else { &whole.operands[0].ty };
        let count = if by_lane { ty.lanes().map(u64::from) } else { ty.field_count() };
        if whole.property(Property::Ordering) != Property::Ordering.default() {
            return Err(Stop::Impossible);
        }
        let mut lanes = Vec::new();
        for index in 0..count.ok_or(Stop::Impossible)? {
            let offset = self.machine.layout.offset(ty, index).ok_or(Stop::Impossible)?;
            let (first, part) = field(ty, &[Datum::int(index)]).unwrap_or((index as usize, ty.scalar()));
            let bytes = Lane { bits: terms.bits(offset, 64), poison: terms.bool(false) };
            let operands =
                vec![whole.operands[place].clone(), Value { ty: Type::int(64), lanes: vec![bytes] }];
            let step = self.machine.plain("getelementptr", operands, &whole.operands[place].ty);
            let flags = Promises::exactly(terms, Flags::INBOUNDS);
            let mut access = whole.with(Property::Align, Datum::int(1));
            access.operands[place] =
                self.machine.run(&Instruction { flags, ..step.with(Property::Type, Type::int(8).into()) })?;
            match whole.op {
                Op::Load => access.ty = part.clone(),
                _ => access.operands[0] = whole.operands[0].part(first, part)?,
            }
            lanes.extend(self.machine.run(&access)?.lanes);
        }
        Ok(lanes)
    }

    fn lanewise(&mut self, whole: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        let count = whole.ty.field(0).unwrap_or(&whole.ty).lanes().ok_or(Stop::Impossible)?;
        let fields: Vec<_> =
            (0..2).filter_map(|index| Some(whole.ty.field(index)?.scalar().clone())).collect();
        if !fields.is_empty() && !whole.name.starts_with("llvm.") {
            return Err(Stop::Impossible);
        }
        let ty = if fields.is_empty() { whole.ty.scalar().clone() } else { Type::tuple(fields) };
        let mut results = Vec::new();
        for lane in 0..count as usize {
            let pick =
                |it: &Value<'t>| it.part(if it.ty.lanes().is_some() { lane } else { 0 }, it.ty.scalar());
            let operands = whole.operands.iter().map(pick).collect::<Result<_, _>>()?;
            results.push(
                execute(
                    self.machine,
                    self.case.variant.set,
                    &Instruction { operands, ty: ty.clone(), ..whole.clone() },
                )?
                .lanes,
            );
        }
        Ok((0..results[0].len()).flat_map(|field| results.iter().map(move |lanes| lanes[field])).collect())
    }

    fn fieldwise(&mut self, whole: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        let mut lanes = Vec::new();
        for index in 0..whole.ty.field_count().ok_or(Stop::Impossible)? {
            let (first, ty) = field(&whole.ty, &[Datum::int(index)]).ok_or(Stop::Impossible)?;
            let pick = |it: &Value<'t>| if it.ty == whole.ty { it.part(first, ty) } else { Ok(it.clone()) };
            let operands = whole.operands.iter().map(pick).collect::<Result<_, _>>()?;
            let mut part = Instruction { operands, ty: ty.clone(), ..whole.clone() };
            if whole.op == Op::ExtractValue {
                let path = [whole.property(Property::Indices).as_list(), &[Datum::int(index)]].concat();
                part = part.with(Property::Indices, Datum::List(path.into()));
            }
            lanes.extend(self.machine.run(&part)?.lanes);
        }
        Ok(lanes)
    }
}
