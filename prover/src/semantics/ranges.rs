//! The intrinsics that access memory: `memcpy` and its kin, and the masked loads and stores.

use dsl::{Datum, Place, Property, Type};

use super::memory::{Address, Byte, Written};
use super::ordering::Access;
use super::pointer::{address, displaced, distance, moved};
use super::{Instruction, Machine};
use crate::term::Term;
use crate::value::{Lane, Value, either};
use crate::verdict::Stop;

/// A range of at most this many bytes is written byte by byte.
const MAX_LISTED: usize = 64;

impl<'t> Machine<'t> {
    /// `memcpy`, `memmove` or `memset`, inline or not.
    pub(super) fn range(&mut self, it: &Instruction<'t>, name: &str) -> Result<(), Stop> {
        let [target, source, length, volatile] = &it.operands[..] else { return Err(Stop::Impossible) };
        let (length, volatile) = (length.lanes[0], volatile.lanes[0]);
        self.invalid_if(volatile.poison);
        self.undefined_by(length.poison, "a length that is poison");
        let marked = it.with(Property::Volatile, Datum::Bool(true));
        let note = |this: &mut Self, access, at| {
            let bytes = length.bits.resize(64, false);
            let applies = volatile.bits.is(1) & !bytes.is(0);
            if applies.truth() != Some(false) {
                this.when(applies, |this| this.note_volatile(&marked, access, at, bytes));
            }
        };
        let to = self.access(target, length.bits, it.alignment_of(Place::Operand(0)), Access::Write)?;
        let count = length.bits.value().and_then(|count| usize::try_from(count).ok());
        let (listed, bytes) =
            (count.filter(|&count| count <= MAX_LISTED), length.bits.resize(to.at.width(), false));
        let written = if name == "memset" {
            let byte = Byte::plain(source.lanes[0].bits, source.lanes[0].poison);
            match listed {
                Some(count) => Written::Bytes { to, bytes: vec![byte; count] },
                None => Written::Fill { to, length: bytes, byte },
            }
        } else {
            let from = self.access(source, length.bits, it.alignment_of(Place::Operand(1)), Access::Read)?;
            note(self, Access::Read, from);
            if name == "memcpy" && from.space == to.space {
                self.undefined_by(overlap(from, to, bytes), "a `memcpy` whose ranges overlap");
            }
            match listed {
                Some(count) => {
                    self.looked_at.push((from, count));
                    Written::Bytes { to, bytes: self.bytes_at(from, count) }
                }
                None => Written::Copy { to, length: bytes, from },
            }
        };
        note(self, Access::Write, to);
        self.write(written);
        Ok(())
    }

    /// Touches the lanes that the mask picks, from first to last.
    pub(super) fn masked(&mut self, it: &Instruction<'t>, name: &str) -> Result<Vec<Lane<'t>>, Stop> {
        let is_load = matches!(name, "load" | "gather" | "expandload");
        let place = usize::from(!is_load);
        let (mut operands, mut alignment) = (it.operands.clone(), it.alignment_of(Place::Operand(place)));
        // Before LLVM 22 the alignment is an operand.
        if operands.len() == 4 {
            let stated = operands.remove(place + 1).lanes[0].bits.value();
            alignment = stated.and_then(|bytes| bytes.try_into().ok()).unwrap_or(1);
        }
        let (pointer, mask, vector) =
            (&operands[place], &operands[place + 1], &operands[if is_load { 2 } else { 0 }]);
        let element = vector.ty.scalar();
        let has_gaps = self.layout.offset(&vector.ty, 1) != self.layout.size(element);
        if has_gaps && pointer.ty.lanes().is_none() || mask.lanes.len() != vector.lanes.len() {
            return crate::verdict::unmodelled(format!("a masked access of `{}` is not modelled", vector.ty));
        }
        let (stride, is_packed) = (self.stride(element)?, matches!(name, "expandload" | "compressstore"));
        let base = pointer.lanes[0];
        let (mut lanes, mut taken) = (Vec::new(), address(base.bits).like(0));
        for (index, (&own, picks)) in vector.lanes.iter().zip(&mask.lanes).enumerate() {
            self.undefined_by(picks.poison, "a mask that is poison");
            let is_on = picks.bits.is(1);
            let (lane, alignment) = match pointer.ty.lanes() {
                Some(_) => (pointer.lanes[index], alignment),
                None => {
                    let offset = if is_packed { taken } else { taken.like(stride * index as u64) };
                    let bits = moved(base.bits, displaced(address(base.bits), offset));
                    (Lane { bits, ..base }, 1)
                }
            };
            taken = is_on.select(displaced(taken, taken.like(stride)), taken);
            let at = Value { ty: pointer.ty.scalar().clone(), lanes: vec![lane] };
            let found = self
                .when(is_on, |this| this.masked_lane(&at, element, alignment, (!is_load).then_some(own)))?;
            lanes.extend(found.map(|found| either(is_on, found, own)));
        }
        if pointer.ty.lanes().is_none() && (self.checks_alignment || self.side != super::Side::After) {
            let is_any = self.terms.any(mask.lanes.iter().map(|lane| lane.bits.is(1)));
            let is_aligned = super::access::is_aligned(address(base.bits), alignment);
            self.undefined_by(is_any & !is_aligned, "a misaligned access");
        }
        Ok(lanes)
    }

    /// Stores a lane, or without one loads it.
    fn masked_lane(
        &mut self,
        pointer: &Value<'t>,
        ty: &Type,
        alignment: u64,
        stored: Option<Lane<'t>>,
    ) -> Result<Option<Lane<'t>>, Stop> {
        let at =
            self.place(pointer, ty, alignment, if stored.is_some() { Access::Write } else { Access::Read })?;
        match stored {
            Some(lane) => self.put(at, &Value { ty: ty.clone(), lanes: vec![lane] }).map(|()| None),
            None => Ok(Some(self.fetch(at, ty)?.lanes[0])),
        }
    }
}

/// Ranges that are the very same do not count.
fn overlap<'t>(a: Address<'t>, b: Address<'t>, length: Term<'t>) -> Term<'t> {
    let within = |from: Address<'t>, to: Address<'t>| distance(from.at, to.at).compare("bvult", length);
    a.object.equals(b.object) & !a.at.equals(b.at) & (within(a, b) | within(b, a))
}
