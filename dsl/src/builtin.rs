//! The functions that guards and computed names can call.

use dashu_int::ops::{BitTest, PowerOfTwo, RemEuclid};
use dashu_int::{IBig, UBig};
use serde::{Deserialize, Serialize};

use crate::datum::{Datum, Sort};
use crate::types::{Class, TypeKind};

/// The longest list that `range` makes.
const MAX_RANGE: u32 = 1 << 16;

/// The longest string that an expression makes.
pub(crate) const MAX_TEXT: usize = 1 << 20;

/// A function of its arguments alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Builtin {
    Bits,
    Lanes,
    Element,
    Like,
    AddressSpace,
    Field,
    Fields,
    Leaves,
    Contains,
    Replace,
    Aggregate,
    Vector,
    Integer,
    Floating,
    Pointer,
    Log2,
    PowerOfTwo,
    Mod,
    Length,
    Range,
    OneOf,
    If,
    At,
}

/// A function that looks at the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Query {
    Type,
    Constant,
    Undefined,
    Unsigned,
    String,
    Reachable,
    FallsThrough,
    Index,
    ModuleFlag,
    Arch,
    Selected,
    /// The bytes from one element of an array of the type to the next. Absent for a type without a fixed size.
    Size,
    /// The ABI alignment of a type, in bytes.
    Alignment,
    /// Of a type and a list of indices: the bytes before that field or element. Absent if there is none.
    Offset,
    /// A list with a row for the root's location and each that it was inlined into, innermost first. A row
    /// is a list of the function's name, the file's name and the line.
    Frames,
    /// How many values a `..%rest` has.
    Length,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Function {
    Builtin(Builtin),
    Query(Query),
}

/// The functions that take a match.
pub(crate) const SEARCHES: [&str; 6] = ["count", "follows", "precedes", "is", "starts_with", "ends_with"];

/// How a function is called.
pub(crate) struct Prototype {
    pub(crate) name: &'static str,
    pub(crate) function: Function,
    pub(crate) parameters: &'static [Sort],
    pub(crate) result: Sort,
}

impl Prototype {
    pub(crate) fn named(name: &str) -> Option<&'static Prototype> {
        FUNCTIONS.iter().find(|row| row.name == name)
    }
}

const fn row(name: &'static str, function: Function, parameters: &'static [Sort], result: Sort) -> Prototype {
    Prototype { name, function, parameters, result }
}

pub(crate) const FUNCTIONS: &[Prototype] = {
    use Function::{Builtin as B, Query as Q};
    use Sort::*;
    &[
        row("bits", B(Builtin::Bits), &[Type], Int),
        row("lanes", B(Builtin::Lanes), &[Type], Int),
        row("element", B(Builtin::Element), &[Type], Type),
        row("like", B(Builtin::Like), &[Type, Type], Type),
        row("addrspace", B(Builtin::AddressSpace), &[Type], Int),
        row("field", B(Builtin::Field), &[Type, List], Type),
        row("fields", B(Builtin::Fields), &[Type], Int),
        row("leaves", B(Builtin::Leaves), &[Type], List),
        row("contains", B(Builtin::Contains), &[Type, Type], Bool),
        row("replace", B(Builtin::Replace), &[Type, Type, Type], Type),
        row("aggregate", B(Builtin::Aggregate), &[Type], Bool),
        row("vector", B(Builtin::Vector), &[Type], Bool),
        row("integer", B(Builtin::Integer), &[Type], Bool),
        row("floating", B(Builtin::Floating), &[Type], Bool),
        row("pointer", B(Builtin::Pointer), &[Type], Bool),
        row("log2", B(Builtin::Log2), &[Int], Int),
        row("power_of_two", B(Builtin::PowerOfTwo), &[Int], Bool),
        row("mod", B(Builtin::Mod), &[Int, Int], Int),
        row("length", B(Builtin::Length), &[List], Int),
        row("range", B(Builtin::Range), &[Int, Int], List),
        row("one_of", B(Builtin::OneOf), &[Any, List], Bool),
        row("if", B(Builtin::If), &[Bool, Any, Any], Any),
        row("at", B(Builtin::At), &[List, Int], Any),
        row("type", Q(Query::Type), &[Value], Type),
        row("constant", Q(Query::Constant), &[Value], Bool),
        row("undefined", Q(Query::Undefined), &[Value], Bool),
        row("unsigned", Q(Query::Unsigned), &[Value], Int),
        row("string", Q(Query::String), &[Value], Text),
        row("reachable", Q(Query::Reachable), &[Value], Bool),
        row("falls_through", Q(Query::FallsThrough), &[Value], Bool),
        row("index", Q(Query::Index), &[Type], Type),
        row("module_flag", Q(Query::ModuleFlag), &[Text], Int),
        row("arch", Q(Query::Arch), &[], Text),
        row("selected", Q(Query::Selected), &[], Bool),
        row("size", Q(Query::Size), &[Type], Int),
        row("alignment", Q(Query::Alignment), &[Type], Int),
        row("offset", Q(Query::Offset), &[Type, List], Int),
        row("frames", Q(Query::Frames), &[], List),
    ]
};

impl Builtin {
    /// `None` where the function has no answer, such as the width of a pointer.
    pub fn apply(self, arguments: &[Datum]) -> Option<Datum> {
        let ty = |index: usize| arguments[index].as_type();
        let is = |class: Class| Some(Datum::Bool(class.admits(ty(0)?)));
        let natural = || UBig::try_from(arguments[0].as_int()?.clone()).ok();
        match self {
            Self::Bits => ty(0)?.bits().map(Datum::int),
            Self::Lanes => ty(0)?.lanes().map(Datum::int),
            Self::Element => Some(match ty(0)?.kind() {
                TypeKind::Array { element, .. } => element.clone().into(),
                _ => ty(0)?.scalar().clone().into(),
            }),
            Self::Like => {
                Some(ty(0)?.with_scalar(ty(1).filter(|ty| Class::SCALAR.admits(ty))?.clone()).into())
            }
            Self::AddressSpace => ty(0)?.address_space().map(Datum::int),
            Self::Field => {
                let field = arguments[1].as_list().iter().try_fold(ty(0)?, |ty, index| ty.field(index.to()?));
                field.cloned().map(Datum::Type)
            }
            Self::Fields => ty(0)?.field_count().map(Datum::int),
            Self::Leaves => {
                Some(Datum::List(ty(0)?.leaves().into_iter().cloned().map(Datum::Type).collect()))
            }
            Self::Contains => match arguments {
                [Datum::Text(text), Datum::Text(part)] => Some(text.contains(&**part).into()),
                _ => Some(ty(0)?.contains(ty(1)?).into()),
            },
            Self::Replace => match arguments {
                [Datum::Text(text), Datum::Text(old), Datum::Text(new)] => replace_text(text, old, new),
                _ => ty(0)?.replace(ty(1)?, ty(2)?).map(Datum::Type),
            },
            Self::At => arguments[0].as_list().get(arguments[1].to::<usize>()?).cloned(),
            Self::Aggregate => is(Class::AGGREGATE),
            Self::Vector => is(Class::VECTOR),
            Self::Integer => is(Class::INTS),
            Self::Floating => is(Class::FLOATS),
            Self::Pointer => is(Class::PTRS),
            Self::Log2 => natural()?.bit_len().checked_sub(1).map(Datum::int),
            Self::PowerOfTwo => Some(natural()?.is_power_of_two().into()),
            Self::Mod => {
                let divisor = arguments[1].as_int().filter(|divisor| **divisor > IBig::ZERO)?;
                Some(Datum::int(arguments[0].as_int()?.rem_euclid(divisor)))
            }
            Self::Length => (arguments[0] != Datum::Absent).then(|| Datum::int(arguments[0].as_list().len())),
            Self::Range => {
                let (start, end): (u32, u32) = (arguments[0].to()?, arguments[1].to()?);
                (end.saturating_sub(start) <= MAX_RANGE)
                    .then(|| Datum::List((start..end).map(Datum::int).collect()))
            }
            Self::OneOf => {
                let equal = |choice: &Datum| choice.compare(&arguments[0]).is_some_and(|order| order.is_eq());
                Some(arguments[1].as_list().iter().any(equal).into())
            }
            Self::If => Some(arguments[if arguments[0].is_true() { 1 } else { 2 }].clone()),
        }
    }
}

fn replace_text(text: &str, old: &str, new: &str) -> Option<Datum> {
    if old.is_empty() || text.len() + text.matches(old).count().saturating_mul(new.len()) > MAX_TEXT {
        return None;
    }
    Some(Datum::text(&text.replace(old, new)))
}
