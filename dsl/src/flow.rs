//! Where control and values go in a term.

use smallvec::{SmallVec, smallvec};

use crate::ids::NodeId;
use crate::node::{Node, NodeKind};
use crate::op::Traits;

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
