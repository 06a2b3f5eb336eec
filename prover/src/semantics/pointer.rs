//! Pointers: an address, and the object in which `inbounds` must stay.
//!
//! Two pointers are the same value only if they also agree on the object, so a rule cannot swap a
//! pointer for another that merely compares equal.

use dsl::{Flags, Type, TypeKind};

use super::integer::{compare, overflows};
use super::{Instruction, Machine, Step, lane_at, unknown_step};
use crate::term::{Sort, Term};
use crate::value::Lane;
use crate::verdict::{Stop, unmodelled};

fn address(pointer: Term<'_>) -> Term<'_> {
    pointer.slice(0, pointer.width() / 3)
}

/// A pointer to `at` that is based on the same object.
fn moved<'t>(pointer: Term<'t>, at: Term<'t>) -> Term<'t> {
    pointer.slice(at.width(), 2 * at.width()).above(at)
}

/// No object wraps around or is larger than half of the address space. In address space 0 none holds
/// the address 0, so only `null` is in bounds of `null`.
fn in_bounds<'t>(pointer: Term<'t>, at: Term<'t>, space: u32) -> Term<'t> {
    let [start, end] = [1, 2].map(|part| pointer.slice(part * at.width(), at.width()));
    let inside = start.compare("bvule", at) & at.compare("bvule", end) & !(end - start).is_negative();
    if space == 0 { inside & (!start.is(0) | end.is(0)) } else { inside }
}

/// The allocation size of a type, where every data layout in use agrees.
fn size(ty: &Type) -> Option<u64> {
    match ty.kind() {
        TypeKind::Array { len, element } => size(element)?.checked_mul(*len),
        TypeKind::Vector { scalable: true, .. } => None,
        _ => {
            let bits = u64::from(ty.bits()?) * u64::from(ty.lanes().unwrap_or(1));
            (bits >= 8 && bits.is_power_of_two()).then_some(bits / 8)
        }
    }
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
                self.unspecified(&format!("inttoptr to {}", step.to), width / 3 * 2, &[at]).above(at)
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
        let mut ty = it.property.as_type().ok_or(Stop::Impossible)?;
        let (mut at, mut poison) = (address(base.bits), base.poison);
        let (width, mut total, never) = (at.width(), at.like(0), self.terms.bool(false));
        let space = it.ty.address_space().ok_or(Stop::Impossible)?;
        let (mut moves, mut inside) = (never, in_bounds(base.bits, at, space));
        for (position, operand) in it.operands[1..].iter().enumerate() {
            let index = lane_at(operand, lane)?;
            let (count, stride) = match ty.kind() {
                _ if position == 0 => (index.bits, self.stride(ty, width)),
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                    ty = element;
                    (index.bits, self.stride(ty, width))
                }
                TypeKind::Struct { .. } if index.bits.width() != 32 => return Err(Stop::Impossible),
                TypeKind::Struct { .. } => {
                    let Some(field) = index.bits.value().and_then(|field| u64::try_from(field).ok()) else {
                        return unmodelled(format!("it leaves open which field of `{ty}` it takes"));
                    };
                    let name = format!("the offset of field {field} in {ty}");
                    ty = ty.field(field).ok_or(Stop::Impossible)?;
                    (at.like(1), if field == 0 { at.like(0) } else { self.layout_number(&name, width) })
                }
                _ => return Err(Stop::Impossible),
            };
            let narrowed = count.resize(width, true);
            let unit = stride.is(1).truth() == Some(true);
            let offset = if unit { narrowed } else { narrowed * stride };
            let wraps = |signed| {
                let scaling = if unit { never } else { overflows("mul", narrowed, stride, signed) };
                let sum = if position == 0 { never } else { overflows("add", total, offset, signed) };
                let moved = at.resize(width + 2, false) + offset.resize(width + 2, signed);
                !count.fits(width, signed) | scaling | sum | !moved.fits(width, false)
            };
            let broken = it.flags.has(Flags::NUSW) & wraps(true) | it.flags.has(Flags::NUW) & wraps(false);
            (at, total) = (at + offset, if position == 0 { offset } else { total + offset });
            (moves, inside) = (moves | !index.bits.is(0), inside & in_bounds(base.bits, at, space));
            poison = poison | index.poison | broken;
        }
        let poison = poison | it.flags.has(Flags::INBOUNDS) & moves & !inside;
        Ok(Lane { bits: moved(base.bits, at), poison })
    }

    fn stride(&mut self, ty: &Type, width: u32) -> Term<'t> {
        match size(ty) {
            Some(size) => self.terms.bits(size, width),
            None => self.layout_number(&format!("the size of {ty}"), width),
        }
    }

    /// A size or an offset that the module's data layout decides.
    fn layout_number(&mut self, name: &str, width: u32) -> Term<'t> {
        self.doubt(self.terms.bool(true), format!("it depends on {name}, which the data layout decides"));
        self.terms.uninterpreted(name, Sort::Bits(width), &[])
    }
}
