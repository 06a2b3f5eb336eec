//! Pointers: an address, and the object in which `inbounds` must stay.
//!
//! Two pointers are the same value only if they also agree on the object, so a rule cannot swap a
//! pointer for another that merely compares equal.

use dashu_int::IBig;
use dsl::{Flags, Property, Type, TypeKind};

use super::integer::{compare, overflows};
use super::{Instruction, Machine, Step, lane_at, unknown_step};
use crate::term::{Head, Sort, Term};
use crate::value::{Lane, either};
use crate::verdict::{Caveat, Stop, unmodelled};

pub(super) fn address(pointer: Term<'_>) -> Term<'_> {
    pointer.slice(0, pointer.width() / 3)
}

/// Where its object starts and ends.
pub(super) fn bounds(pointer: Term<'_>) -> [Term<'_>; 2] {
    [1, 2].map(|part| pointer.slice(part * pointer.width() / 3, pointer.width() / 3))
}

/// A pointer to `at` that is based on the same object.
pub(super) fn moved<'t>(pointer: Term<'t>, at: Term<'t>) -> Term<'t> {
    pointer.slice(at.width(), 2 * at.width()).above(at)
}

/// No object wraps around or is larger than half of the address space. In address space 0 none holds
/// the address 0, so only `null` is in bounds of `null`.
pub(super) fn in_bounds<'t>(pointer: Term<'t>, at: Term<'t>, space: u32) -> Term<'t> {
    let [start, end] = bounds(pointer);
    let inside = start.compare("bvule", at) & at.compare("bvule", end) & !(end - start).is_negative();
    if space == 0 { inside & (!start.is(0) | end.is(0)) } else { inside }
}

/// An address as a term and a constant that is added to it.
fn split(at: Term<'_>) -> (Option<Term<'_>>, IBig) {
    if let Some(constant) = at.value() {
        return (None, constant.into());
    }
    if at.head() == Head::Function("bvadd".into())
        && let [a, b] = at.arguments()[..]
        && let Some((base, constant)) = b.value().map(|it| (a, it)).or(a.value().map(|it| (b, it)))
    {
        return (Some(base), constant.into());
    }
    (Some(at), IBig::ZERO)
}

/// The sum, with its constants joined, so that the bytes of neighbouring accesses are told apart without z3.
pub(super) fn displaced<'t>(at: Term<'t>, offset: Term<'t>) -> Term<'t> {
    let ((a, first), (b, second)) = (split(at), split(offset));
    let constant = at.like(first + second);
    match a.into_iter().chain(b).reduce(|a, b| a + b) {
        Some(base) if constant == at.like(0) => base,
        Some(base) => base + constant,
        None => constant,
    }
}

pub(super) fn distance<'t>(from: Term<'t>, to: Term<'t>) -> Term<'t> {
    let ((a, first), (b, second)) = (split(from), split(to));
    if a == b { to.like(second - first) } else { to - from }
}

impl<'t> Machine<'t> {
    /// Outside address space 0, `null` is an address like any other, and an object can lie there.
    pub(super) fn null(&self, space: u32) -> Term<'t> {
        let width = self.layout.width(space);
        let end = match space {
            0 => self.terms.bits(0, width),
            _ => self.terms.uninterpreted(&format!("the object at null in {space}"), Sort::Bits(width), &[]),
        };
        end.above(end.like(0)).above(end.like(0))
    }

    pub(super) fn pointer(&mut self, step: &Step<'_, 't>) -> Result<Lane<'t>, Stop> {
        let (a, width) = (step.operands[0].bits, self.layout.lane_width(step.to));
        let bits = match step.name {
            "icmp" => return compare(step, address(a), address(step.operands[1].bits)),
            "ptrtoaddr" if width != address(a).width() => return Err(Stop::Impossible),
            "ptrtoint" | "ptrtoaddr" => address(a).resize(width, false),
            "inttoptr" => {
                let at = a.resize(width / 3, false);
                self.doubt(self.terms.bool(true), "it depends on the object behind an `inttoptr`");
                self.object_at(at, step.to).above(at)
            }
            "llvm.ptrmask" if step.operands[1].bits.width() != width / 3 => return Err(Stop::Impossible),
            "llvm.ptrmask" => moved(a, address(a) & step.operands[1].bits),
            "addrspacecast" => {
                self.unspecified(&format!("addrspacecast of {} to {}", step.from, step.to), width, &[a])
            }
            _ => return unknown_step(step),
        };
        Ok(Lane { bits, poison: self.terms.bool(false) })
    }

    pub(super) fn getelementptr(&mut self, it: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        if it
            .operands
            .iter()
            .any(|operand| operand.ty.lanes().is_some_and(|lanes| Some(lanes) != it.ty.lanes()))
        {
            return Err(Stop::Impossible);
        }
        (0..it.ty.lanes().unwrap_or(1) as usize).map(|lane| self.offset(it, lane)).collect()
    }

    fn offset(&mut self, it: &Instruction<'t>, lane: usize) -> Result<Lane<'t>, Stop> {
        let base = lane_at(&it.operands[0], lane)?;
        let over = it.property(Property::Type);
        let mut ty = over.as_type().ok_or(Stop::Impossible)?;
        let (mut at, mut poison) = (address(base.bits), base.poison);
        let (width, mut total, never) = (at.width(), at.like(0), self.terms.bool(false));
        let space = it.ty.address_space().ok_or(Stop::Impossible)?;
        let (mut moves, mut inside) = (never, in_bounds(base.bits, at, space));
        for (position, operand) in it.operands[1..].iter().enumerate() {
            let index = lane_at(operand, lane)?;
            let (count, stride) = match ty.kind() {
                _ if position == 0 => (index.bits, self.stride(ty)?),
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                    ty = element;
                    (index.bits, self.stride(ty)?)
                }
                TypeKind::Struct { .. } if index.bits.width() != 32 => return Err(Stop::Impossible),
                TypeKind::Struct { .. } => {
                    let Some(field) = index.bits.value().and_then(|field| u64::try_from(field).ok()) else {
                        return self.any_field(it, lane, position + 1, ty.field_count().unwrap_or(0));
                    };
                    let offset = self.layout.offset(ty, field).ok_or(Stop::Impossible)?;
                    ty = ty.field(field).ok_or(Stop::Impossible)?;
                    (at.like(1), offset)
                }
                _ => return Err(Stop::Impossible),
            };
            let (known, unit) =
                (count.value().map(|it| dsl::literal::signed(&it, count.width())), stride == 1);
            let narrowed = known.clone().map_or(count.resize(width, true), |known| at.like(known));
            let (product, stride) = (known.map(|known| at.like(known * stride)), at.like(stride));
            let offset = product.unwrap_or(if unit { narrowed } else { narrowed * stride });
            let wraps = |signed| {
                let scaling = if unit { never } else { overflows("mul", narrowed, stride, signed) };
                let sum = if position == 0 { never } else { overflows("add", total, offset, signed) };
                let moved = at.resize(width + 2, false) + offset.resize(width + 2, signed);
                !count.fits(width, signed) | scaling | sum | !moved.fits(width, false)
            };
            let broken = it.flags.has(Flags::NUSW) & wraps(true) | it.flags.has(Flags::NUW) & wraps(false);
            (at, total) = (displaced(at, offset), if position == 0 { offset } else { total + offset });
            (moves, inside) = (moves | !index.bits.is(0), inside & in_bounds(base.bits, at, space));
            poison = poison | index.poison | broken;
        }
        let poison = poison | it.flags.has(Flags::INBOUNDS) & moves & !inside;
        Ok(Lane { bits: moved(base.bits, at), poison })
    }

    /// The number of a field is a constant, but one that the match leaves open.
    fn any_field(
        &mut self,
        it: &Instruction<'t>,
        lane: usize,
        place: usize,
        count: u64,
    ) -> Result<Lane<'t>, Stop> {
        let index = lane_at(&it.operands[place], lane)?;
        let (mut result, mut is_valid) = (None, self.terms.bool(false));
        for field in 0..count {
            let mut fixed = it.clone();
            fixed.operands[place]
                .lanes
                .fill(Lane { bits: index.bits.like(field), poison: self.terms.bool(false) });
            let found = match self.offset(&fixed, lane) {
                Err(Stop::Impossible) => continue,
                found => found?,
            };
            result = Some(result.map_or(found, |other| either(index.bits.is(field), found, other)));
            is_valid = is_valid | index.bits.is(field);
        }
        self.invalid_if(index.poison | !is_valid);
        result.ok_or(Stop::Impossible)
    }

    pub(crate) fn stride(&mut self, ty: &Type) -> Result<u64, Stop> {
        if self.layout.guesses(ty) {
            self.caveats.insert(Caveat::NaturalAlignments);
        }
        self.layout.size(ty).map_or_else(|| unmodelled(format!("the size of `{ty}` is not fixed")), Ok)
    }

    /// The two ends of the object that an integer is taken to point into.
    pub(super) fn object_at(&self, at: Term<'t>, pointer: &Type) -> Term<'t> {
        self.terms.uninterpreted(&format!("inttoptr to {pointer}"), Sort::Bits(2 * at.width()), &[at])
    }
}
