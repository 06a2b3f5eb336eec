//! Terms that order other terms: sequences, branches, loops and the entries of a phi.
//!
//! Each node is built once, where it is first met, and operands are met from left to right. A node that is
//! first met inside an arm or a loop is named by nothing outside it.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::expr::Expr;
use crate::op::Traits;
use crate::rule::{Node, NodeId, NodeKind};

/// `if(C, A, B)` or `if(C, A)`.
///
/// With a node as its condition it is a branch on an `i1`. Its value is that of the arm that ran, and it
/// has none if it has one arm or the type `void`. An arm that [`diverges`] does not reach the join.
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
    /// A [`NodeKind::LoopVariable`].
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

/// Whether control never goes on after a term, because every path through it ends in a terminator,
/// `br exit` or `again`. Such a term gives no value.
pub fn diverges(nodes: &[Node], term: NodeId) -> bool {
    let (mut ends, mut forks): (SmallVec<[NodeId; 8]>, SmallVec<[NodeId; 8]>) =
        (smallvec![term], smallvec![]);
    while let Some(end) = ends.pop() {
        match &nodes[end.index()].kind {
            NodeKind::Again(_) | NodeKind::Exit(_) => {}
            NodeKind::Operation(operation) if operation.op.is_some_and(|op| op.is(Traits::TERMINATOR)) => {}
            NodeKind::Sequence(steps) if let Some(&last) = steps.last() => ends.push(last),
            NodeKind::Loop(repeated) => ends.push(repeated.body),
            // Two arms can be one node, and so can theirs.
            _ if forks.contains(&end) => {}
            NodeKind::If(branch) if let Some(otherwise) = branch.otherwise => {
                forks.push(end);
                ends.extend([branch.then, otherwise]);
            }
            NodeKind::StaticIf(choice) if let Some(otherwise) = choice.otherwise => {
                forks.push(end);
                ends.extend([choice.then, otherwise]);
            }
            _ => return false,
        }
    }
    true
}

/// For each node, whether some term uses its value. `active` are the terms to build, operands first, and
/// `wanted` those whose value the actions take.
///
/// A step before the last of a sequence is not used by it, nor is the arm of an `if` that has only one. The
/// last step, two arms, a loop's body, a spelling and the term of a `phi(…)` are used if the whole is.
pub fn used_values(nodes: &[Node], active: &[NodeId], wanted: &[NodeId]) -> Vec<bool> {
    let mut used = vec![false; nodes.len()];
    wanted.iter().for_each(|node| used[node.index()] = true);
    for &id in active.iter().rev() {
        let (node, is_used) = (&nodes[id.index()], used[id.index()]);
        let mut mark = |part: NodeId, is_used: bool| used[part.index()] |= is_used;
        match &node.kind {
            NodeKind::Sequence(steps) => steps.last().into_iter().for_each(|&last| mark(last, is_used)),
            NodeKind::If(branch) => {
                mark(branch.condition, true);
                if let Some(otherwise) = branch.otherwise {
                    mark(branch.then, is_used);
                    mark(otherwise, is_used);
                }
            }
            NodeKind::Loop(repeated) => {
                repeated.variables.iter().for_each(|start| mark(start.value, true));
                mark(repeated.body, is_used);
            }
            NodeKind::Either(_) | NodeKind::Entries(_) => node.for_each_child(|part| mark(part, is_used)),
            _ => node.for_each_child(|part| {
                mark(part, is_used || !matches!(nodes[part.index()].kind, NodeKind::Entries(_)))
            }),
        }
    }
    used
}
