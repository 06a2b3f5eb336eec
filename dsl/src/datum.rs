//! What guards, facts, properties and computed names evaluate to.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use dashu_int::IBig;
use serde::{Deserialize, Serialize};

use crate::Symbol;
use crate::flags::Flags;
use crate::types::Type;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Datum {
    /// Something that is not there, such as the string of a non-constant. It compares with nothing.
    Absent,
    Bool(bool),
    Int(IBig),
    /// A number with a point or an exponent. It stays text until its use says whether it is a
    /// float or a version.
    Decimal(Symbol),
    Version(Arc<[u32]>),
    /// A string, or a word such as `slt`.
    Text(Symbol),
    Type(Type),
    List(Arc<[Datum]>),
    Flags(Flags),
    /// A metadata node or the value of an attribute, which only the host can read.
    Opaque(usize),
}

/// The kind of a datum, as far as it is known before a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sort {
    Any,
    Bool,
    Int,
    Decimal,
    Version,
    Text,
    Type,
    List,
    Flags,
    /// A matched value. In arithmetic it stands for its constant.
    Value,
    Opaque,
}

impl Sort {
    pub fn describe(self) -> &'static str {
        match self {
            Sort::Any => "anything",
            Sort::Bool => "`true` or `false`",
            Sort::Int => "an integer",
            Sort::Decimal => "a decimal number",
            Sort::Version => "a version",
            Sort::Text => "a string",
            Sort::Type => "a type",
            Sort::List => "a list",
            Sort::Flags => "a set of flags",
            Sort::Value => "a matched value",
            Sort::Opaque => "a metadata node or a range",
        }
    }

    /// Reads a fact of this sort as a user types it after `--set NAME=`.
    pub fn parse(self, text: &str) -> Option<Datum> {
        match self {
            Sort::Bool => text.to_ascii_lowercase().parse().ok().map(Datum::Bool),
            Sort::Int => text.parse().ok().map(Datum::Int),
            Sort::Version => parse_version(text).map(Datum::Version),
            Sort::Text => Some(Datum::text(text)),
            Sort::Type => Type::parse(text).map(Datum::Type),
            _ => None,
        }
    }
}

fn parse_version(text: &str) -> Option<Arc<[u32]>> {
    text.split('.').map(|part| part.parse().ok()).collect()
}

impl Datum {
    pub fn int(value: impl Into<IBig>) -> Self {
        Datum::Int(value.into())
    }

    pub fn text(text: &str) -> Self {
        Datum::Text(text.into())
    }

    pub fn sort(&self) -> Sort {
        match self {
            Datum::Absent => Sort::Any,
            Datum::Bool(_) => Sort::Bool,
            Datum::Int(_) => Sort::Int,
            Datum::Decimal(_) => Sort::Decimal,
            Datum::Version(_) => Sort::Version,
            Datum::Text(_) => Sort::Text,
            Datum::Type(_) => Sort::Type,
            Datum::List(_) => Sort::List,
            Datum::Flags(_) => Sort::Flags,
            Datum::Opaque(_) => Sort::Opaque,
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Datum::Bool(true))
    }

    pub fn as_int(&self) -> Option<&IBig> {
        if let Datum::Int(value) = self { Some(value) } else { None }
    }

    /// An integer that fits a machine type.
    pub fn to<T: for<'a> TryFrom<&'a IBig>>(&self) -> Option<T> {
        T::try_from(self.as_int()?).ok()
    }

    pub fn as_type(&self) -> Option<&Type> {
        if let Datum::Type(ty) = self { Some(ty) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Datum::Text(text) = self { Some(text) } else { None }
    }

    /// The elements of a list. Anything else is a list of itself, so `indices = 0` needs no comma.
    pub fn as_list(&self) -> &[Datum] {
        if let Datum::List(elements) = self { elements } else { std::slice::from_ref(self) }
    }

    pub fn to_version(&self) -> Option<Arc<[u32]>> {
        match self {
            Datum::Version(parts) => Some(parts.clone()),
            Datum::Int(_) => Some(Arc::new([self.to()?])),
            Datum::Decimal(text) | Datum::Text(text) => parse_version(text),
            _ => None,
        }
    }

    /// How a guard orders two data; `None` if it cannot. Versions compare part by part, and a
    /// missing part is 0.
    pub fn compare(&self, other: &Datum) -> Option<Ordering> {
        match (self, other) {
            (Datum::Absent, _) | (_, Datum::Absent) => None,
            (Datum::Version(_), _) | (_, Datum::Version(_)) => {
                let (a, b) = (self.to_version()?, other.to_version()?);
                let parts = |version: Arc<[u32]>| {
                    (0..a.len().max(b.len())).map(move |i| *version.get(i).unwrap_or(&0))
                };
                Some(parts(a.clone()).cmp(parts(b.clone())))
            }
            (Datum::Decimal(_), _) | (_, Datum::Decimal(_)) => self.to_f64()?.partial_cmp(&other.to_f64()?),
            (Datum::List(_), _) | (_, Datum::List(_)) => Some(self.as_list().cmp(other.as_list())),
            _ => (self.sort() == other.sort()).then(|| self.cmp(other)),
        }
    }

    pub(crate) fn to_f64(&self) -> Option<f64> {
        match self {
            Datum::Int(value) => Some(value.to_f64().value()),
            Datum::Decimal(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// Appends the datum as it appears inside a name; `None` if it has no such form.
    pub fn spell(&self, out: &mut String) -> Option<()> {
        match self {
            Datum::Absent | Datum::List(_) | Datum::Flags(_) | Datum::Opaque(_) => return None,
            Datum::Type(ty) => ty.mangle(out),
            Datum::Text(text) => out.push_str(text),
            _ => out.push_str(&self.to_string()),
        }
        Some(())
    }
}

impl<T: Into<Datum>> From<Option<T>> for Datum {
    fn from(value: Option<T>) -> Self {
        value.map_or(Datum::Absent, Into::into)
    }
}

impl From<Type> for Datum {
    fn from(ty: Type) -> Self {
        Datum::Type(ty)
    }
}

impl From<bool> for Datum {
    fn from(value: bool) -> Self {
        Datum::Bool(value)
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn joined<T: ToString>(items: &[T], separator: &str) -> String {
            items.iter().map(T::to_string).collect::<Vec<_>>().join(separator)
        }
        match self {
            Datum::Absent => write!(f, "absent"),
            Datum::Bool(value) => write!(f, "{value}"),
            Datum::Int(value) => write!(f, "{value}"),
            Datum::Decimal(text) => write!(f, "{text}"),
            Datum::Version(parts) => write!(f, "{}", joined(parts, ".")),
            Datum::Text(text) => write!(f, "{text:?}"),
            Datum::Type(ty) => write!(f, "{ty}"),
            Datum::List(elements) => write!(f, "({})", joined(elements, ", ")),
            Datum::Flags(flags) => write!(f, "[{flags}]"),
            Datum::Opaque(_) => write!(f, "!{{…}}"),
        }
    }
}
