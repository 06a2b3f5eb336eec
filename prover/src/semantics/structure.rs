//! Instructions that move lanes and fields, or choose between them.

use dsl::{Datum, Type};

use super::{Instruction, Machine, lane_at};
use crate::term::Term;
use crate::value::{Lane, Value, either, field, scalars};
use crate::verdict::Stop;

/// Whether an index of any width, read as unsigned, is `lane`.
fn points_at(index: Term<'_>, lane: usize) -> Term<'_> {
    match index.value() {
        Some(known) => index.like(u8::from(known == lane.into())).is(1),
        None => index.resize(index.width().max(16), false).is(lane),
    }
}

impl<'t> Machine<'t> {
    /// `None` for an instruction of another kind.
    pub(super) fn rearrange(&mut self, it: &Instruction<'t>) -> Result<Option<Vec<Lane<'t>>>, Stop> {
        let (first, terms) = (&it.operands[0], self.terms);
        let count = scalars(&it.ty)?.len();
        let poisoned = |lane: Lane<'t>, poison| Lane { poison: lane.poison | poison, ..lane };
        let misses = |index: Lane<'t>| {
            index.poison | !terms.any((0..first.lanes.len()).map(|lane| points_at(index.bits, lane)))
        };
        let field_start =
            || field(&first.ty, it.first_property().as_list()).map(|it| it.0).ok_or(Stop::Impossible);
        Ok(Some(match (&*it.name, &it.operands[1..]) {
            ("select", [yes, no]) => {
                let lane = |index| {
                    let condition = lane_at(first, index)?;
                    Ok(poisoned(
                        either(condition.bits.is(1), yes.lanes[index], no.lanes[index]),
                        condition.poison,
                    ))
                };
                let lanes = (0..count).map(lane).collect::<Result<_, Stop>>()?;
                self.promised(Value { ty: it.ty.clone(), lanes }, &it.flags)?.lanes
            }
            ("freeze", []) => {
                let frozen = |lane: &Lane<'t>| {
                    let bits = lane.poison.select(self.choose("freeze", lane.bits.sort()), lane.bits);
                    Lane { bits, poison: terms.bool(false) }
                };
                first.lanes.iter().map(frozen).collect()
            }
            ("splat", []) => (0..count).map(|index| lane_at(first, index)).collect::<Result<_, _>>()?,
            ("bitcast", []) => bitcast(first, count)?,
            ("extractelement", [index]) => {
                let pick = |other, (place, &lane)| either(points_at(index.lanes[0].bits, place), lane, other);
                vec![poisoned(
                    first.lanes.iter().enumerate().fold(first.lanes[0], pick),
                    misses(index.lanes[0]),
                )]
            }
            ("insertelement", [new, index]) => {
                let (new, index) = (new.lanes[0], index.lanes[0]);
                let put =
                    |(place, &old)| poisoned(either(points_at(index.bits, place), new, old), misses(index));
                first.lanes.iter().enumerate().map(put).collect()
            }
            ("shufflevector", [second]) => {
                let lanes = [&first.lanes[..], &second.lanes[..]].concat();
                let pick = |index: &Datum| match index.to::<i64>()? {
                    -1 => Some(poisoned(lanes[0], terms.bool(true))),
                    index => lanes.get(usize::try_from(index).ok()?).copied(),
                };
                it.first_property()
                    .as_list()
                    .iter()
                    .map(pick)
                    .collect::<Option<_>>()
                    .ok_or(Stop::Impossible)?
            }
            ("llvm.vector.reverse", []) => first.lanes.iter().rev().copied().collect(),
            ("llvm.vector.extract", [index]) => {
                let mut lanes = first.lanes.get(..count).ok_or(Stop::Impossible)?.to_vec();
                for (start, is_there) in self.runs(first, &it.ty, index)? {
                    let found = lanes.iter_mut().zip(&first.lanes[start..]);
                    found.for_each(|(lane, &found)| *lane = either(is_there, found, *lane));
                }
                lanes
            }
            ("llvm.vector.insert", [run, index]) => {
                let mut lanes = first.lanes.clone();
                for (start, is_there) in self.runs(first, &run.ty, index)? {
                    let put = lanes[start..].iter_mut().zip(&run.lanes);
                    put.for_each(|(lane, &new)| *lane = either(is_there, new, *lane));
                }
                lanes
            }
            ("extractvalue", []) => first.part(field_start()?, &it.ty)?.lanes,
            ("insertvalue", [new]) => {
                let mut lanes = first.lanes.clone();
                lanes[field_start()?..][..new.lanes.len()].copy_from_slice(&new.lanes);
                lanes
            }
            _ => return Ok(None),
        }))
    }

    /// Each lane at which a run of lanes can start, and when `index` says so. Any other is invalid.
    fn runs(
        &mut self,
        whole: &Value<'t>,
        run: &Type,
        index: &Value<'t>,
    ) -> Result<Vec<(usize, Term<'t>)>, Stop> {
        let (length, index) = (run.lanes().ok_or(Stop::Impossible)? as usize, index.lanes[0]);
        if run.scalar() != whole.ty.scalar() || length > whole.lanes.len() {
            return Err(Stop::Impossible);
        }
        let starts = (0..=whole.lanes.len() - length).step_by(length);
        let runs: Vec<_> = starts.map(|start| (start, points_at(index.bits, start))).collect();
        self.invalid_if(index.poison | !self.terms.any(runs.iter().map(|run| run.1)));
        Ok(runs)
    }

    /// `llvm.stepvector`, and `llvm.get.active.lane.mask`, whose sums do not wrap.
    pub(super) fn count_lanes(&mut self, it: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        let (count, width) = it.ty.lanes().zip(it.ty.bits()).ok_or(Stop::Impossible)?;
        let lane = |index: u32| match &it.operands[..] {
            [] if width >= 8 => {
                Ok(Lane { bits: self.terms.bits(index, width), poison: self.terms.bool(false) })
            }
            [base, end] if width == 1 => {
                let [base, end] = [base, end].map(|it| it.lanes[0]);
                let wide = |lane: Lane<'t>| lane.bits.resize(lane.bits.width() + 16, false);
                let is_active = (wide(base) + wide(base).like(index)).compare("bvult", wide(end));
                Ok(Lane { bits: is_active.to_bit(), poison: base.poison | end.poison })
            }
            _ => Err(Stop::Impossible),
        };
        (0..count).map(lane).collect()
    }
}

/// Regroups bits into `count` lanes, little-endian. A lane with any poison bit is poison.
fn bitcast<'t>(value: &Value<'t>, count: usize) -> Result<Vec<Lane<'t>>, Stop> {
    let from = value.lanes[0].bits.width() as usize;
    if value.ty.address_space().is_some() && count != value.lanes.len() {
        return Err(Stop::Impossible);
    }
    let to = from * value.lanes.len() / count;
    let lane = |index: usize| {
        let (first, last) = (index * to / from, ((index + 1) * to - 1) / from);
        let join = |low: Lane<'t>, high: &Lane<'t>| Lane {
            bits: high.bits.above(low.bits),
            poison: low.poison | high.poison,
        };
        let joined = value.lanes[first + 1..=last].iter().fold(value.lanes[first], join);
        Lane { bits: joined.bits.slice((index * to - first * from) as u32, to as u32), ..joined }
    };
    Ok((0..count).map(lane).collect())
}
