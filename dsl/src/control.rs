//! Terms that order other terms: sequences, branches, loops and the entries of a phi.
//!
//! Each node is built once, where it is first met, and operands are met from left to right. A node that is
//! first met inside an arm or a loop is named by nothing outside it.

use serde::{Deserialize, Serialize};

use crate::expr::Expr;
use crate::ids::NodeId;

/// `if(C, A, B)` or `if(C, A)`.
///
/// With a node as its condition it is a branch on an `i1`. Its value is that of the arm that ran, and it
/// has none if it has one arm or the type `void`. An arm that [`crate::diverges`] does not reach the join.
///
/// With an expression as its condition it stands for one arm, which [`crate::Rule::unfold`] picks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct If<Condition> {
    pub condition: Condition,
    pub then: NodeId,
    pub otherwise: Option<NodeId>,
}

/// `if({C}, A, B)`.
pub type StaticIf = If<Expr>;

/// `loop(%x = START, …, BODY)`.
///
/// The starts are built first, then a header with a phi for each variable, then the body. Wherever the
/// body does not end in `again` or a terminator, its value is the loop's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Loop {
    pub variables: Vec<Assignment>,
    pub body: NodeId,
}

/// What a variable of a loop is in the first round, or for an `again` in the next.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Assignment {
    /// A [`crate::NodeKind::LoopVariable`].
    pub variable: NodeId,
    pub value: NodeId,
}

/// The `M` of `phi(M)`. It is the only operand of its phi, and stands for all the entries.
///
/// In a match, the value of every entry must match `each`. The nodes in `own` are bound anew for each entry;
/// other nodes and all variables must agree.
///
/// In a term, the root is a phi, and `each` is built on each of its edges, with the `own` nodes of the
/// root's match bound as they were for that entry. If `each` has the type `void`, no phi is built.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entries {
    pub each: NodeId,
    /// In order. Empty in a term.
    pub own: Vec<NodeId>,
}
