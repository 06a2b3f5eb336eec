//! The bulk of a rule. A kernel concerns few of a library's rules, so a stored body is read at its first use.

use std::fmt;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::{Guard, Node, NodeId, Scope, Variable};
use crate::dependence::Dependence;
use crate::source::Span;

/// What is needed of a rule only once a module has something that it could match.
#[derive(Debug, Serialize, Deserialize)]
pub struct Body {
    /// The values of the `for` variables, such as `T = half`; empty without `for`.
    pub instance: String,
    /// The match and the terms. A node that several others name is one value.
    pub nodes: Vec<Node>,
    pub variables: Vec<Variable>,
    /// The nodes before this one belong to the match, the scope and the guard.
    pub(crate) first_term: usize,
    pub(crate) needs_unfolding: bool,
    /// For the pattern of each search, what it depends on.
    pub(crate) searches: Vec<(NodeId, Dependence)>,
    pub scope: Option<Scope>,
    pub guard: Option<Guard>,
    /// The names that are written once only, and so say no more than `_`.
    pub unused: Vec<(String, Span)>,
}

/// A body that may still be stored.
pub(crate) struct LazyBody {
    stored: &'static [u8],
    read: OnceLock<Box<Body>>,
}

impl LazyBody {
    /// Takes what [`Self::to_bytes`] wrote.
    pub(crate) fn from_bytes(stored: &'static [u8]) -> Self {
        LazyBody { stored, read: OnceLock::new() }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self.get()).expect("every part of a rule has a known length")
    }

    #[inline]
    pub(super) fn get(&self) -> &Body {
        self.read.get_or_init(|| postcard::from_bytes(self.stored).expect("this crate wrote the bytes"))
    }
}

impl From<Body> for LazyBody {
    fn from(body: Body) -> Self {
        LazyBody { stored: &[], read: Box::new(body).into() }
    }
}

impl fmt::Debug for LazyBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
