//! Why a rule that matched is not applied.

use std::fmt;

use dsl::Span;

#[derive(Debug, PartialEq)]
pub(crate) enum Obstacle {
    /// The rule is passed over here, and `--explain` says "it matches, but" and this.
    Pass(&'static str),
    /// The run fails, and the error names the rule.
    Error(String),
    /// The same, unless another rewrite of the stage frees the name that this one needs.
    Clash(String),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Obstacle::Pass(why) => why,
            Obstacle::Error(why) | Obstacle::Clash(why) => why,
        })
    }
}

impl From<String> for Obstacle {
    fn from(why: String) -> Self {
        Obstacle::Error(why)
    }
}

impl From<&str> for Obstacle {
    fn from(why: &str) -> Self {
        Obstacle::Error(why.into())
    }
}

/// An obstacle, and the part of the rule that meets it.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) span: Span,
    pub(crate) obstacle: Obstacle,
}

impl Fault {
    pub(crate) fn new(span: Span, obstacle: impl Into<Obstacle>) -> Self {
        Fault { span, obstacle: obstacle.into() }
    }
}

pub(crate) type Decided<T> = Result<T, Obstacle>;
pub(crate) type Planned<T> = Result<T, Fault>;

pub(crate) fn at<E: Into<Obstacle>>(span: Span) -> impl Fn(E) -> Fault {
    move |obstacle| Fault::new(span, obstacle)
}

pub(crate) const IDLE: Obstacle = Obstacle::Pass("would only rebuild what is there");
