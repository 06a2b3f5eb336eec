//! What the prover says about a rule.

use std::fmt;

use dsl::Type;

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
pub enum Gap {
    /// The rule does more than compute a value.
    Effect(String),
    /// It computes a value, in a way that the prover cannot model or z3 cannot finish.
    Value(String),
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Proved(proof) => write!(f, "proved{proof}"),
            Verdict::Refuted(example) => write!(f, "refuted{example}"),
            Verdict::Assumed { reason, tried: None } => write!(f, "assumed: {reason}"),
            Verdict::Assumed { reason, tried: Some(tried) } => {
                write!(f, "assumed: {reason}; when tried, {tried}")
            }
            Verdict::Unknown(Gap::Effect(reason) | Gap::Value(reason)) => write!(f, "unknown: {reason}"),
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
        Ok(())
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
    Err(Gap::Value(reason.into()).into())
}
