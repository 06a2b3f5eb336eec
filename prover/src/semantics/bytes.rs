//! Values as the bytes that hold them.

use dsl::Type;

use super::memory::{Byte, OBJECT_WIDTH};
use super::pointer::address;
use super::{Machine, Side};
use crate::layout::Piece;
use crate::term::{Sort, Term};
use crate::value::{Lane, Value, scalars};
use crate::verdict::{Caveat, Stop, unmodelled};

/// The most bytes that one load or store may have.
pub(super) const MAX_BYTES: u64 = 512;

impl<'t> Machine<'t> {
    /// How many bytes an access of a type has.
    pub(super) fn stored(&mut self, ty: &Type) -> Result<usize, Stop> {
        scalars(ty)?;
        if ty.field_count().is_some() && self.layout.guesses(ty) {
            self.caveats.insert(Caveat::NaturalAlignments);
        }
        match self.layout.stored(ty).ok_or(Stop::Impossible)? {
            bytes @ ..=MAX_BYTES => Ok(bytes as usize),
            _ => unmodelled(format!("`{ty}` is too large")),
        }
    }

    /// Padding between fields is poison. The bits that fill up the last byte of an `i20` are a choice, or with
    /// `has_zero_fill` zeros.
    pub(crate) fn bytes_of(&mut self, value: &Value<'t>, has_zero_fill: bool) -> Result<Vec<Byte<'t>>, Stop> {
        let padding = Byte::plain(self.terms.bits(0, 8), self.terms.bool(true));
        let (mut bytes, mut lanes) = (vec![padding; self.stored(&value.ty)?], value.lanes.iter());
        for Piece { offset, scalar, lanes: count } in self.layout.pieces(&value.ty).ok_or(Stop::Impossible)? {
            let join = |low: Lane<'t>, high: Lane<'t>| Lane {
                bits: high.bits.above(low.bits),
                poison: low.poison | high.poison,
            };
            let Lane { mut bits, poison } =
                lanes.by_ref().take(count).copied().reduce(join).ok_or(Stop::Impossible)?;
            let mut object = padding.object;
            if scalar.address_space().is_some() {
                let width = bits.width() / 3;
                object =
                    self.terms.bits(1, 1).above(bits.slice(width, 2 * width)).resize(OBJECT_WIDTH, false);
                bits = address(bits);
            }
            match bits.width().next_multiple_of(8) - bits.width() {
                0 => {}
                spare if has_zero_fill => bits = self.terms.bits(0, spare).above(bits),
                spare => bits = self.choose("spare bits", Sort::Bits(spare)).above(bits),
            }
            for index in 0..bits.width() / 8 {
                bytes[offset as usize + index as usize] =
                    Byte { bits: bits.slice(8 * index, 8), poison, object };
            }
        }
        Ok(bytes)
    }

    /// A lane with any poison byte is poison.
    pub(super) fn value_of(&mut self, bytes: &[Byte<'t>], ty: &Type) -> Result<Value<'t>, Stop> {
        let mut lanes = Vec::new();
        for Piece { offset, scalar, lanes: count } in self.layout.pieces(ty).ok_or(Stop::Impossible)? {
            let width = self.layout.bits(&scalar);
            let used = width * count as u32;
            let own = &bytes[offset as usize..][..used.div_ceil(8) as usize];
            let poison = self.terms.any(own.iter().map(|byte| byte.poison));
            let mut bits = own[1..].iter().fold(own[0].bits, |low, high| high.bits.above(low));
            if bits.width() > used {
                bits = self.without_spare_bits(bits, used);
            }
            if scalar.address_space().is_some() {
                lanes.push(Lane { bits: self.object_in(own, bits, &scalar).above(bits), poison });
            } else {
                lanes.extend(
                    (0..count as u32).map(|lane| Lane { bits: bits.slice(lane * width, width), poison }),
                );
            }
        }
        Ok(Value { ty: ty.clone(), lanes })
    }

    /// A load of an `i20` is defined only after a store of one, and targets count on zeros above it.
    fn without_spare_bits(&mut self, bits: Term<'t>, used: u32) -> Term<'t> {
        let is_clean = bits.slice(used, bits.width() - used).is(0);
        if self.side != Side::Before {
            self.doubt(!is_clean, "it depends on the spare bits of an odd width in memory");
        }
        is_clean.select(bits.slice(0, used), self.choose("odd load", Sort::Bits(used)))
    }

    /// Bytes that no store of one pointer wrote are read as `inttoptr` reads them.
    fn object_in(&self, bytes: &[Byte<'t>], at: Term<'t>, pointer: &Type) -> Term<'t> {
        let (object, width) = (bytes[0].object, 2 * at.width());
        let is_whole =
            object.bit(width) & self.terms.all(bytes.iter().map(|byte| byte.object.equals(object)));
        is_whole.select(object.slice(0, width), self.object_at(at, pointer))
    }
}
