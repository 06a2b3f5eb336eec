//! The types and numbers of Machine IR.

use dashu_int::{IBig, UBig};
use dsl::{Datum, Float, Type, TypeKind, literal};
use engine::machine::{IMMEDIATE_BITS, Typing};

/// Reading a decimal takes more than linear time, so a longer one is left as text.
const MAX_DIGITS: usize = 1000;

/// `s32`, `p1`, `<4 x s32>` or `<vscale x 2 x p0>`.
pub(super) fn parse_type(text: &str) -> Option<Type> {
    let scalar = |text: &str| match text.split_at_checked(1)? {
        ("s", bits) => Type::named(&format!("i{bits}")),
        ("p", space) => space.parse().ok().map(Type::ptr),
        _ => None,
    };
    let Some(vector) = text.strip_prefix('<') else { return scalar(text) };
    let (scalable, lanes, element) = match vector.strip_suffix('>')?.split_whitespace().collect::<Vec<_>>()[..]
    {
        ["vscale", "x", lanes, "x", element] => (true, lanes, element),
        [lanes, "x", element] => (false, lanes, element),
        _ => return None,
    };
    Some(TypeKind::Vector { lanes: lanes.parse().ok()?, scalable, element: scalar(element)? }.into())
}

/// `None` for a register class.
pub(super) fn print_type(ty: &Type) -> Option<String> {
    match ty.kind() {
        TypeKind::Ptr(space) => Some(format!("p{space}")),
        TypeKind::Vector { lanes, scalable, element } => {
            Some(format!("<{}{lanes} x {}>", if *scalable { "vscale x " } else { "" }, print_type(element)?))
        }
        _ => ty.bits().map(|bits| format!("s{bits}")),
    }
}

/// `7`, `i32 7`, `i1 true` or `float 1.0`, with a comment or without.
pub(super) fn parse_number(text: &str) -> Option<(Type, UBig)> {
    let text = text.split("/*").next().filter(|text| text.len() <= MAX_DIGITS)?.trim_end();
    let (ty, digits) = match text.split_once(' ') {
        Some((ty, digits)) => (Type::named(ty)?, digits.trim_start()),
        None => (Type::int(IMMEDIATE_BITS), text),
    };
    let number = match (ty.float(), digits.strip_prefix("0x")) {
        (Some(Float::Half | Float::BFloat), Some(hex)) if let Some(hex) = hex.strip_prefix(['H', 'R']) => {
            return Some((ty, u16::from_str_radix(hex, 16).ok()?.into()));
        }
        (Some(_), Some(hex)) => literal::decode(
            &u64::from_str_radix(hex, 16).ok()?.into(),
            &TypeKind::Float(Float::Double).into(),
        ),
        (Some(_), None) => Datum::Decimal(format!("{:?}", digits.parse::<f64>().ok()?).into()),
        (None, _) if let Ok(truth) = digits.parse() => Datum::Bool(truth),
        (None, _) => Datum::Int(digits.parse::<IBig>().ok()?),
    };
    literal::encode(&number, &ty).map(|bits| (ty, bits))
}

/// A number as an operand of an opcode with this typing, and a result of this type.
pub(super) fn print_number(bits: &UBig, ty: &Type, typing: Typing, result: &Type) -> String {
    let number = literal::decode(bits, ty);
    match (ty.float(), &number) {
        (Some(Float::Half), _) => format!("half 0xH{bits:04X}"),
        (Some(Float::BFloat), _) => format!("bfloat 0xR{bits:04X}"),
        (Some(Float::Single), _) => {
            let single = f32::from_bits(bits.try_into().unwrap_or_default());
            format!("float 0x{:016X}", f64::from(single).to_bits())
        }
        (Some(Float::Double), _) => format!("double 0x{bits:016X}"),
        (Some(Float::X87), _) => format!("x86_fp80 0xK{bits:020X}"),
        (Some(float), _) => {
            let letter = if float == Float::Quad { 'L' } else { 'M' };
            format!("{ty} 0x{letter}{:016X}{:016X}", bits & u64::MAX, bits >> 64)
        }
        (None, Datum::Int(value)) if typing == Typing::Integer => {
            let width = result.bits().or(ty.bits()).unwrap_or(IMMEDIATE_BITS);
            match literal::signed(&literal::wrap(value, width), width) {
                truth if width == 1 => format!("i1 {}", truth != IBig::ZERO),
                value => format!("i{width} {value}"),
            }
        }
        (None, _) => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_printed_as_it_was_read() {
        for text in ["s1", "s128", "p3", "<4 x s32>", "<vscale x 2 x p0>"] {
            assert_eq!(parse_type(text).and_then(|ty| print_type(&ty)).as_deref(), Some(text));
        }
        assert_eq!(["", "s", "vgpr_32", "<4 x s32", "<x s32>"].map(parse_type), [const { None }; 5]);
    }

    #[test]
    fn a_number_is_printed_in_llvms_own_form() {
        let reprint =
            |text| parse_number(text).map(|(ty, bits)| print_number(&bits, &ty, Typing::Integer, &ty));
        for (text, printed) in [
            ("i8 255", "i8 -1"),
            ("i1 true", "i1 true"),
            ("7 /* seven */", "i64 7"),
            ("half 0xH3C00", "half 0xH3C00"),
            ("float 1.500000e+00", "float 0x3FF8000000000000"),
        ] {
            assert_eq!(reprint(text).as_deref(), Some(printed));
        }
        assert_eq!(reprint("i8 256"), None);
    }
}
