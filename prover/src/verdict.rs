//! What the prover says about a rule or an edit.

use std::collections::BTreeSet;
use std::fmt;

use dsl::{Datum, Type};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Proved(Proof),
    Refuted(Counterexample),
    Assumed {
        /// What the rule's `assume` says.
        reason: String,
        /// The verdict that the rule would get without it, if that was asked for.
        tried: Option<Box<Verdict>>,
    },
    Unknown(Gap),
}

/// How far a proof reaches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proof {
    /// The types that were tried where the rule leaves one open.
    pub types: Vec<Type>,
    /// The inputs that one side reads twice. Two reads of an `undef` can differ, which the proof
    /// does not cover.
    pub reread: Vec<String>,
    pub caveats: BTreeSet<Caveat>,
}

/// A condition on a proof.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    /// A name, and the only values that it was tried at.
    Samples(String, Vec<Datum>),
    /// The most operands that a `..` was tried with.
    Operands(usize),
    OneThread,
    NaturalAlignments,
    AllMarkers,
    /// What is passed arrives unchanged. Whether all callers are mended is the engine's affair.
    RoundTrip,
    /// The rule states no value, but has LLVM fold or inline.
    Llvm,
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Caveat::Samples(name, values) if values[..] == [Datum::Absent] => write!(f, "for {name}"),
            Caveat::Samples(name, values) => {
                write!(
                    f,
                    "for {name} = {}",
                    values.iter().map(Datum::to_string).collect::<Vec<_>>().join(", ")
                )
            }
            Caveat::Operands(most) => write!(f, "for up to {most} operands in `..`"),
            Caveat::OneThread => f.write_str("for one thread"),
            Caveat::NaturalAlignments => f.write_str("where types have their natural alignments"),
            Caveat::AllMarkers => f.write_str("if the slot's other lifetime markers go too"),
            Caveat::RoundTrip => f.write_str("for the round trip of a value"),
            Caveat::Llvm => f.write_str("if LLVM does its part rightly"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Counterexample {
    /// The `for` variables of the instance that is wrong.
    pub instance: String,
    /// Whether it is an equality that fails from right to left.
    pub backward: bool,
    /// Each input with its value, such as `%x = i8 127`.
    pub inputs: Vec<String>,
    /// What the side that is replaced gives.
    pub before: String,
    /// What its replacement can give.
    pub after: String,
}

/// Why a rule is neither proved nor refuted.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap(pub String);

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Proved(proof) => write!(f, "proved{proof}"),
            Verdict::Refuted(example) => write!(f, "refuted{example}"),
            Verdict::Assumed { reason, tried: None } => write!(f, "assumed: {reason}"),
            Verdict::Assumed { reason, tried: Some(tried) } => {
                write!(f, "assumed: {reason}; when tried, {tried}")
            }
            Verdict::Unknown(Gap(reason)) => write!(f, "unknown: {reason}"),
        }
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.types.is_empty() {
            write!(f, " at {}", self.types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))?;
        }
        if !self.reread.is_empty() {
            write!(f, "; not for an undef {}", self.reread.join(" or "))?;
        }
        self.caveats.iter().try_for_each(|caveat| write!(f, "; {caveat}"))
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.instance.is_empty() {
            write!(f, " for {}", self.instance)?;
        }
        let (direction, from, to) =
            if self.backward { (" from right to left", "right", "left") } else { ("", "left", "right") };
        write!(f, "{direction}: ")?;
        if !self.inputs.is_empty() {
            write!(f, "with {}, ", self.inputs.join(", "))?;
        }
        write!(f, "the {from} side gives {} but the {to} side {}", self.before, self.after)
    }
}

/// Why one case of a rule cannot be put to the solver.
#[derive(Debug)]
pub(crate) enum Stop {
    /// No valid IR has these types.
    Impossible,
    Gap(Gap),
}

impl From<Gap> for Stop {
    fn from(gap: Gap) -> Self {
        Stop::Gap(gap)
    }
}

pub(crate) fn unmodelled<T, E: From<Gap>>(reason: impl Into<String>) -> Result<T, E> {
    Err(Gap(reason.into()).into())
}
