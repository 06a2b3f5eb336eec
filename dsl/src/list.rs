//! Terms whose number only a match tells: `(X for k in LIST)`, and the `fold` of such a list.

use serde::{Deserialize, Serialize};

use crate::expr::{Expr, Iteration};
use crate::ids::{NodeId, VarId};

/// A list of terms: `element` once for each row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comprehension {
    /// The arguments of the `def` that is this list, which are built before it.
    pub before: Vec<NodeId>,
    pub iteration: Iteration,
    pub rows: Expr,
    pub element: NodeId,
    /// The nodes from this one up to the comprehension are new for each row.
    pub(crate) first_node: usize,
    /// So are these variables.
    pub(crate) own_variables: Vec<VarId>,
}

/// `fold(OP, [START,] LIST)`: `step` applied to the items in order, with `so_far` and `next` as its operands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reduction {
    pub step: NodeId,
    pub so_far: NodeId,
    pub next: NodeId,
    /// The start, if there is one, and then terms and lists.
    pub items: Vec<NodeId>,
}
