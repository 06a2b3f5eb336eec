//! Numbers as the bits of a type.

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use rustc_apfloat::{Float as ApFloat, FloatConvert, Round, Status, ieee, ppc};

use crate::datum::Datum;
use crate::types::{Float, Type, TypeKind};

/// The bits of one lane of `ty` that hold the number; `None` if it does not fit.
///
/// An integer fits if it does as signed or as unsigned. A float is rounded to the nearest, but
/// never to zero or infinity.
pub fn encode(number: &Datum, ty: &Type) -> Option<UBig> {
    match (number, ty.scalar().kind()) {
        (Datum::Bool(value), TypeKind::Int(1)) => Some(UBig::from(*value)),
        (Datum::Int(value), &TypeKind::Int(bits)) => {
            let needed = if *value < IBig::ZERO { (!value).bit_len() + 1 } else { value.bit_len() };
            (needed <= bits as usize).then(|| wrap(value, bits))
        }
        (Datum::Int(_) | Datum::Decimal(_), TypeKind::Float(float)) => {
            let text = number.to_string();
            let bits = match float {
                Float::Half => parse::<ieee::Half>(&text),
                Float::BFloat => parse::<ieee::BFloat>(&text),
                Float::Single => parse::<ieee::Single>(&text),
                Float::Double => parse::<ieee::Double>(&text),
                Float::X87 => parse::<ieee::X87DoubleExtended>(&text),
                Float::Quad => parse::<ieee::Quad>(&text),
                Float::DoubleDouble => parse::<ppc::DoubleDouble>(&text),
            };
            bits.map(UBig::from)
        }
        _ => None,
    }
}

fn parse<F: ApFloat>(text: &str) -> Option<u128> {
    let parsed = F::from_str_r(text, Round::NearestTiesToEven).ok()?;
    let lost = parsed.status.contains(Status::INEXACT) && !parsed.value.is_finite_non_zero();
    (!lost).then(|| parsed.value.to_bits())
}

/// The number that the bits of one lane hold: an integer as signed, and a float no wider than
/// `double` as a decimal that reads back exactly. A NaN is no number.
pub fn decode(bits: &UBig, ty: &Type) -> Datum {
    fn widen<F: FloatConvert<ieee::Double>>(bits: &UBig) -> Datum {
        let double: ieee::Double = F::from_bits(bits.try_into().unwrap_or(0)).convert(&mut false).value;
        let value = f64::from_bits(double.to_bits() as u64);
        if value.is_nan() { Datum::Absent } else { Datum::Decimal(format!("{value:?}").into()) }
    }
    match *ty.scalar().kind() {
        TypeKind::Int(width) => Datum::Int(signed(bits, width)),
        TypeKind::Float(Float::Half) => widen::<ieee::Half>(bits),
        TypeKind::Float(Float::BFloat) => widen::<ieee::BFloat>(bits),
        TypeKind::Float(Float::Single) => widen::<ieee::Single>(bits),
        TypeKind::Float(Float::Double) => widen::<ieee::Double>(bits),
        _ => Datum::Absent,
    }
}

/// The low `width` bits of an integer in two's complement.
pub fn wrap(value: &IBig, width: u32) -> UBig {
    match UBig::try_from(value.clone()) {
        Ok(small) if small.bit_len() <= width as usize => small,
        _ => value & ((UBig::ONE << width as usize) - UBig::ONE),
    }
}

/// `width` bits read as a signed integer.
pub fn signed(bits: &UBig, width: u32) -> IBig {
    let value = IBig::from(bits.clone());
    if bits.bit(width as usize - 1) { value - (IBig::ONE << width as usize) } else { value }
}

/// A number for a message. A computed one can have millions of digits.
pub fn abbreviate(number: &Datum) -> String {
    const MAX_DIGITS: usize = 80;
    let text = number.to_string();
    text.get(..MAX_DIGITS).map_or(text.clone(), |start| format!("{start}…"))
}
