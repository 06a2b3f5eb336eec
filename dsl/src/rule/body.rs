//! The bulk of a rule. A kernel concerns few of a library's rules, so a stored body is read at its first use.

use serde::{Deserialize, Serialize};

use super::{Guard, Node, NodeId, RuleKind, Scope, Variable};
use crate::dependence::Dependence;
use crate::root::Root;
use crate::source::Span;

/// What is needed of a rule only once a module has something that it could match.
#[derive(Debug, Serialize, Deserialize)]
pub struct Body {
    pub kind: RuleKind,
    pub root: Root,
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
