//! The language's own words for actions, terms and constants, and how it reads a number.

use dashu_int::IBig;

use crate::datum::{Datum, Sort};
use crate::expr::Expr;
use crate::rule::{NodeKind, Special};

pub(crate) const ACTIONS: [&str; 5] = ["erase", "inline", "lanewise", "fieldwise", "split"];
/// An action that a `def`, an `op` or a fact of the same name hides.
pub(crate) const CONSTANT_FOLD: &str = "constant_fold";
pub(crate) const CONSTANTS: [&str; 9] =
    ["null", "undef", "poison", "nothing", "zeroinitializer", "true", "false", "inf", "nan"];
/// The heads that build more than one instruction. A `def` or an `op` of the same name hides them.
pub(crate) const COMPOUND_TERMS: [&str; 4] = ["if", "loop", "again", "assemble"];

pub(super) fn constant_word(word: &str) -> Option<NodeKind> {
    Some(match word {
        "_" => NodeKind::Any,
        "null" => NodeKind::Special(Special::Null),
        "undef" => NodeKind::Special(Special::Undef),
        "poison" => NodeKind::Special(Special::Poison),
        "nothing" | "zeroinitializer" => NodeKind::Special(Special::Nothing),
        "true" | "false" => NodeKind::Number(Expr::Const(Datum::Bool(word == "true"))),
        "inf" | "nan" => NodeKind::Number(Expr::Const(Datum::Decimal(word.into()))),
        _ => return None,
    })
}

pub(super) fn number(text: &str) -> Datum {
    let parsed = match text.strip_prefix("0x") {
        Some(digits) => IBig::from_str_radix(digits, 16),
        None => text.parse(),
    };
    match parsed {
        Ok(value) => Datum::Int(value),
        Err(_) if text.matches('.').count() > 1 => Sort::Version.parse(text).into(),
        Err(_) => Datum::Decimal(text.into()),
    }
}
