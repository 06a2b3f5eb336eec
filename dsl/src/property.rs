//! Properties: everything about an instruction or a symbol that is neither an operand nor a flag.

use serde::{Deserialize, Serialize};

use crate::datum::{Datum, Sort};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Property {
    IntPredicate,
    FloatPredicate,
    /// What an `atomicrmw` does.
    Operation,
    Ordering,
    /// The ordering of a `cmpxchg` that fails.
    Failure,
    Scope,
    Volatile,
    Weak,
    /// In bytes.
    Align,
    /// What an `alloca` holds, or what a `getelementptr` steps over.
    Type,
    Indices,
    /// The lanes that a `shufflevector` picks; -1 is poison.
    Mask,
    /// The case values of a `switch`, read as unsigned.
    Cases,
    /// The text of inline assembly.
    Template,
    Constraints,
    SideEffect,
    Name,
    Linkage,
    Visibility,
    /// The module has no body or initialiser for it.
    Declaration,
    Kernel,
    /// Of a parameter, from 0.
    Position,
    Constant,
    Section,
    /// The string that a variable holds, without its last zero.
    Text,
}

/// In LLVM's order, from `ICMP_EQ`.
pub const INT_PREDICATES: &[&str] = &["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

/// In LLVM's order, from `FCMP_FALSE`.
pub const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une", "true",
];

pub const NOT_ATOMIC: &str = "not_atomic";

const ORDERINGS: &[&str] =
    &[NOT_ATOMIC, "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

const OPERATIONS: &[&str] = &[
    "xchg",
    "add",
    "sub",
    "and",
    "nand",
    "or",
    "xor",
    "max",
    "min",
    "umax",
    "umin",
    "fadd",
    "fsub",
    "fmax",
    "fmin",
    "fmaximum",
    "fminimum",
    "uinc_wrap",
    "udec_wrap",
    "usub_cond",
    "usub_sat",
];

/// In the order of LLVM's `LinkageTypes`.
const LINKAGES: &[&str] = &[
    "external",
    "available_externally",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
    "appending",
    "internal",
    "private",
    "extern_weak",
    "common",
];

/// In the order of LLVM's `VisibilityTypes`.
const VISIBILITIES: &[&str] = &["default", "hidden", "protected"];

impl Property {
    fn row(self) -> (&'static str, Sort, &'static [&'static str]) {
        match self {
            Self::IntPredicate => ("predicate", Sort::Text, INT_PREDICATES),
            Self::FloatPredicate => ("predicate", Sort::Text, FLOAT_PREDICATES),
            Self::Operation => ("operation", Sort::Text, OPERATIONS),
            Self::Ordering => ("ordering", Sort::Text, ORDERINGS),
            Self::Failure => ("failure", Sort::Text, ORDERINGS),
            Self::Scope => ("scope", Sort::Text, &[]),
            Self::Volatile => ("volatile", Sort::Bool, &[]),
            Self::Weak => ("weak", Sort::Bool, &[]),
            Self::Align => ("align", Sort::Int, &[]),
            Self::Type => ("type", Sort::Type, &[]),
            Self::Indices => ("indices", Sort::List, &[]),
            Self::Mask => ("mask", Sort::List, &[]),
            Self::Cases => ("cases", Sort::List, &[]),
            Self::Template => ("template", Sort::Text, &[]),
            Self::Constraints => ("constraints", Sort::Text, &[]),
            Self::SideEffect => ("sideeffect", Sort::Bool, &[]),
            Self::Name => ("name", Sort::Text, &[]),
            Self::Linkage => ("linkage", Sort::Text, LINKAGES),
            Self::Visibility => ("visibility", Sort::Text, VISIBILITIES),
            Self::Declaration => ("declaration", Sort::Bool, &[]),
            Self::Kernel => ("kernel", Sort::Bool, &[]),
            Self::Position => ("position", Sort::Int, &[]),
            Self::Constant => ("constant", Sort::Bool, &[]),
            Self::Section => ("section", Sort::Text, &[]),
            Self::Text => ("text", Sort::Text, &[]),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub fn sort(self) -> Sort {
        self.row().1
    }

    /// The words that it can be; empty if it is not one of a few words.
    pub fn words(self) -> &'static [&'static str] {
        self.row().2
    }

    /// Whether `word` is a value of any property.
    pub fn is_word(word: &str) -> bool {
        [INT_PREDICATES, FLOAT_PREDICATES, ORDERINGS, OPERATIONS].iter().any(|words| words.contains(&word))
    }

    pub fn is_predicate(self) -> bool {
        matches!(self, Self::IntPredicate | Self::FloatPredicate)
    }

    /// Its value on an instruction that does not state it.
    pub fn default(self) -> Datum {
        match self {
            Self::Ordering => Datum::text(NOT_ATOMIC),
            Self::Scope | Self::Section => Datum::text(""),
            Self::Linkage | Self::Visibility => Datum::text(self.words()[0]),
            Self::Cases => Datum::List([].into()),
            _ if self.sort() == Sort::Bool => Datum::Bool(false),
            _ => Datum::Absent,
        }
    }
}

/// The predicate that means the same when the operands change places.
pub fn swapped_predicate(predicate: &Datum) -> Datum {
    let Some((sign, relation)) = predicate.as_text().and_then(|word| word.split_at_checked(1)) else {
        return predicate.clone();
    };
    let mirrored = match relation {
        "gt" => "lt",
        "lt" => "gt",
        "ge" => "le",
        "le" => "ge",
        _ => return predicate.clone(),
    };
    Datum::Text([sign, mirrored].concat().into())
}
