//! `alloca`, `load` and `store`, and what makes an access undefined behaviour.

use dsl::{Property, Type};

use super::memory::{Address, Byte, Written};
use super::ordering::Access;
use super::pointer::{address, bounds, in_bounds};
use super::{Instruction, Machine, Side};
use crate::term::{Sort, Term};
use crate::value::{Lane, Value};
use crate::verdict::Stop;

/// What an `alloca` made.
#[derive(Clone, Copy)]
pub(super) struct Slot<'t> {
    space: u32,
    start: Term<'t>,
    end: Term<'t>,
}

impl<'t> Slot<'t> {
    fn overlaps(self, other: Self) -> Option<Term<'t>> {
        let starts_before = |a: Self, b: Self| a.start.compare("bvult", b.end);
        (self.space == other.space).then(|| starts_before(self, other) & starts_before(other, self))
    }
}

impl<'t> Machine<'t> {
    /// Checks that `length` bytes can be accessed through a pointer. No bytes always can.
    pub(super) fn access(
        &mut self,
        pointer: &Value<'t>,
        length: Term<'t>,
        alignment: u64,
        access: Access,
    ) -> Result<Address<'t>, Stop> {
        let (space, &[Lane { bits, poison }]) = (pointer.ty.address_space(), &pointer.lanes[..]) else {
            return Err(Stop::Impossible);
        };
        let (space, at, [start, end]) = (space.ok_or(Stop::Impossible)?, address(bits), bounds(bits));
        let fits =
            length.fits(at.width(), false) & length.resize(at.width(), false).compare("bvule", end - at);
        let is_any = !length.is(0);
        self.undefined_by(is_any & poison, "an access through poison");
        self.undefined_by(is_any & !(in_bounds(bits, at, space) & fits), "an access outside its object");
        if alignment > 1 && (self.checks_alignment || self.side != Side::After) {
            self.undefined_by(is_any & !is_aligned(at, alignment), "a misaligned access");
        }
        // A call can free an object.
        let calls = if self.side == Side::Shared { 0 } else { self.trace().calls.len() };
        let has = |what: &str| self.terms.uninterpreted(&format!("{what} in {space}"), Sort::Bool, &[start]);
        let (is_live, is_writable) = (has(&format!("live after {calls} calls")), has("writable"));
        let is_foreign = is_any & !self.locality(start);
        self.undefined_by(is_foreign & !is_live, "an access to an object that is gone");
        if access != Access::Read {
            self.undefined_by(is_foreign & !is_writable, "a write to constant memory");
        }
        Ok(Address::of(bits, space))
    }

    /// The address of an access of a whole value.
    pub(super) fn place(
        &mut self,
        pointer: &Value<'t>,
        ty: &Type,
        alignment: u64,
        access: Access,
    ) -> Result<Address<'t>, Stop> {
        let length = self.terms.bits(self.stored(ty)?, 64);
        self.access(pointer, length, alignment, access)
    }

    pub(super) fn bytes_at(&mut self, from: Address<'t>, count: usize) -> Vec<Byte<'t>> {
        let writes = self.writes().to_vec();
        (0..count).map(|offset| self.byte_after(&writes, from.plus(offset))).collect()
    }

    pub(super) fn fetch(&mut self, from: Address<'t>, ty: &Type) -> Result<Value<'t>, Stop> {
        let count = self.stored(ty)?;
        let bytes = self.bytes_at(from, count);
        if !self.is_local(from.object) {
            self.looked_at.push((from, count));
        }
        self.value_of(&bytes, ty)
    }

    pub(super) fn put(&mut self, to: Address<'t>, value: &Value<'t>) -> Result<(), Stop> {
        let bytes = self.bytes_of(value, self.is_local(to.object))?;
        self.write(Written::Bytes { to, bytes });
        Ok(())
    }

    pub(super) fn load(&mut self, it: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        let from = self.place(&it.operands[0], &it.ty, it.alignment(), Access::Read)?;
        self.order(it, Access::Read, from, &it.ty)?;
        Ok(self.fetch(from, &it.ty)?.lanes)
    }

    pub(super) fn store(&mut self, it: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        let value = &it.operands[0];
        let to = self.place(&it.operands[1], &value.ty, it.alignment(), Access::Write)?;
        self.order(it, Access::Write, to, &value.ty)?;
        self.put(to, value)?;
        Ok(Vec::new())
    }

    /// A new object at any aligned address where it fits. One that could fit nowhere is undefined behaviour.
    pub(super) fn alloca(&mut self, it: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        let held = it.property(Property::Type).as_type().cloned().ok_or(Stop::Impossible)?;
        let space = it.ty.address_space().ok_or(Stop::Impossible)?;
        let width = self.layout.width(space);
        let one = Lane { bits: self.terms.bits(1, width), poison: self.terms.bool(false) };
        let count = it.operands.first().map_or(one, |count| count.lanes[0]);
        let (stride, most) = (self.stride(&held)?, 1u128 << (width - 2));
        let limit = most / u128::from(stride.max(1));
        let wide = count.bits.resize(count.bits.width().max(width), false);
        self.undefined_by(
            count.poison | wide.compare("bvugt", wide.like(limit)),
            "a stack slot that is too large",
        );
        let size = match count.bits.value() {
            Some(count) => self.terms.bits(count * stride, width),
            None => wide.slice(0, width) * self.terms.bits(stride, width),
        };

        let natural = self.layout.alignment(&held).unwrap_or(1);
        let alignment = it.property(Property::Align).to().unwrap_or(natural);
        let wanted = self.choose("stack slot", Sort::Bits(width));
        let fits = !wanted.is(0) & is_aligned(wanted, alignment) & wanted.compare("bvule", !size);
        let start = fits.select(wanted, wanted.like(most));
        // Other code may already hold a pointer to a slot that the match found.
        if self.side != Side::Shared {
            self.locals.push(start);
        }
        // Two new slots never overlap, so nothing is demanded where their choices would have them do so.
        if self.side == Side::After {
            let slot = Slot { space, start, end: start + size };
            let overlaps = self.terms.any(self.new_slots.iter().filter_map(|other| other.overlaps(slot)));
            self.undefined[0] = self.undefined[0] | overlaps;
            self.new_slots.push(slot);
        }
        Ok(vec![Lane { bits: (start + size).above(start).above(start), poison: self.terms.bool(false) }])
    }
}

pub(super) fn is_aligned(at: Term<'_>, alignment: u64) -> Term<'_> {
    match alignment.max(1).ilog2().min(at.width()) {
        0 => at.terms().bool(true),
        bits => at.slice(0, bits).is(0),
    }
}
