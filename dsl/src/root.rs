//! The top of a rule's match, and which terms are like it.

use serde::{Deserialize, Serialize};

use crate::ids::NodeId;
use crate::inheritance::Likeness;
use crate::name::Name;
use crate::node::{Callee, Node, NodeKind, Operation, heads};
use crate::op::{Op, Traits};

/// What a rule starts to match at.
///
/// For `%r = add(mul(%a, %b), %c) | sub(%a, %b)`, `node` is the whole, `heads` are the `add` and the
/// `sub`, and `depth` is 2.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Root {
    pub node: NodeId,
    /// The top of each alternative, past names and types.
    pub heads: Vec<NodeId>,
    /// What each of the heads matches.
    pub kinds: Vec<RootKind>,
    /// The longest chain of operations in the match. Searches do not count.
    pub depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RootKind {
    /// `None` if it can have any opcode.
    Instruction(Option<Op>),
    Block,
    Edge,
    /// A function, a variable, an alias, a parameter or a result.
    Symbol(Op),
}

impl RootKind {
    pub fn of(head: &Node) -> RootKind {
        match &head.kind {
            NodeKind::Block(_) => RootKind::Block,
            NodeKind::Edge { .. } => RootKind::Edge,
            _ if let Some(op) = head.symbol() => RootKind::Symbol(op),
            NodeKind::Operation(operation) => RootKind::Instruction(operation.op),
            _ => RootKind::Instruction(None),
        }
    }
}

impl Root {
    pub(crate) fn new(nodes: &[Node], node: NodeId) -> Root {
        // A node comes after its operands.
        let mut depths = Vec::with_capacity(node.index() + 1);
        for part in &nodes[..=node.index()] {
            let mut below = 0;
            part.for_each_child(|child| below = usize::max(below, depths[child.index()]));
            depths.push(below + usize::from(part.operation().is_some()));
        }
        let heads = heads(nodes, node).into_vec();
        let kinds = heads.iter().map(|head| RootKind::of(&nodes[head.index()])).collect();
        Root { node, heads, kinds, depth: depths[node.index()] }
    }

    /// The kind of symbol that the first alternative matches. Those of a directed rule all have one kind.
    pub fn symbol(&self) -> Option<Op> {
        if let Some(&RootKind::Symbol(op)) = self.kinds.first() { Some(op) } else { None }
    }

    /// Whether some alternative can match an instruction with this opcode.
    pub fn can_be(&self, op: Op) -> bool {
        self.kinds.contains(&RootKind::Instruction(Some(op)))
            || self.kinds.contains(&RootKind::Instruction(None))
    }
}

impl Likeness {
    pub(crate) fn of(term: &Operation, root: &Root, nodes: &[Node]) -> Likeness {
        let each = root.heads.iter().map(|head| Likeness::to_head(term, &nodes[head.index()]));
        each.reduce(|a, b| if a == b { a } else { Likeness::IfAlike }).unwrap_or(Likeness::Never)
    }

    fn to_head(term: &Operation, head: &Node) -> Likeness {
        let RootKind::Instruction(head_op) = RootKind::of(head) else { return Likeness::Never };
        let Some(op) = term.op else { return Likeness::Always };
        if op.is(Traits::SYMBOL) {
            return Likeness::Never;
        }
        let (Some(head_op), Some(head)) = (head_op, head.operation()) else { return Likeness::IfAlike };
        match (&term.callee, &head.callee) {
            (Callee::Any, _) if op == head_op => Likeness::Always,
            (Callee::Any, _) => Likeness::Never,
            _ if !head_op.is(Traits::CALLS) => Likeness::Never,
            (Callee::Named(own), Callee::Named(matched)) => match (&own.name, &matched.name) {
                (Name::Exact(own), Name::Exact(matched)) if own == matched => Likeness::Always,
                (own, matched) if own.can_meet(matched) => Likeness::IfAlike,
                _ => Likeness::Never,
            },
            _ => Likeness::IfAlike,
        }
    }
}
