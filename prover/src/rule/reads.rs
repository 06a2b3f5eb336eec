//! How the terms of a variant use its values.

use dsl::{NodeId, NodeKind, Op, Special};

use super::nature::Nature;
use super::variant::{Replacement, Variant, reachable};

impl Variant<'_> {
    /// Whether a node runs once, wherever its value goes.
    pub(super) fn has_effect(&self, node: NodeId) -> bool {
        matches!(self.nature(node), Some(Nature::Effect | Nature::Terminator))
            || matches!(self.kind(node), NodeKind::Exit(_) | NodeKind::Again(_))
    }

    /// Whether the new code uses each node.
    pub(super) fn kept(&self) -> Vec<bool> {
        let tops = match self.replacement {
            Replacement::Lanewise | Replacement::Fieldwise => self.nodes[self.root().index()].children(),
            _ => self.built.clone(),
        };
        let mut kept = vec![false; self.nodes.len()];
        reachable(&self.nodes, &tops).iter().for_each(|node| kept[node.index()] = true);
        kept
    }

    /// The inputs that the terms, or with `converse` the match, read along two paths, or branch on.
    pub(super) fn reread(&self, converse: bool) -> Vec<String> {
        let tops = if converse { vec![self.rule.root.node] } else { self.built.clone() };
        let mut reads = vec![0u8; self.nodes.len()];
        match self.replacement {
            _ if converse => reads[self.rule.root.node.index()] = 1,
            Replacement::Term(term) => reads[term.index()] = 1,
            _ => {}
        }
        let mut found = Vec::new();
        for node in reachable(&self.nodes, &tops).into_iter().rev() {
            let (count, children) = (reads[node.index()], self.nodes[node.index()].children());
            let (count, children) = match self.kind(node) {
                NodeKind::Any if count > 1 && self.matched[node.index()] => {
                    found.push(self.name(node));
                    continue;
                }
                NodeKind::All(parts) | NodeKind::Sequence(parts) => {
                    (count, Vec::from_iter(parts.last().copied()))
                }
                NodeKind::If(branch) => {
                    reads[branch.condition.index()] = u8::MAX;
                    (count, children)
                }
                NodeKind::Loop(_) => (u8::MAX, children),
                NodeKind::Operation(it) if it.op == Some(Op::Freeze) => (count.min(1), children),
                // An address that is `undef` is undefined behaviour already.
                NodeKind::Operation(it) if self.has_effect(node) => {
                    let address = it.op.and_then(Op::pointer_operand);
                    let values = it.operands.iter().enumerate().filter(|(place, _)| Some(*place) != address);
                    (1, values.map(|(_, &operand)| operand).collect())
                }
                _ if self.has_effect(node) => (1, children),
                _ => (count, children),
            };
            children
                .iter()
                .for_each(|child| reads[child.index()] = reads[child.index()].saturating_add(count));
        }
        found
    }

    /// Whether each use of a node can see another value, because it is made from `undef`.
    pub(super) fn unsteady(&self) -> Vec<bool> {
        let mut unsteady = vec![false; self.nodes.len()];
        for id in self.active() {
            let node = &self.nodes[id.index()];
            unsteady[id.index()] = match &node.kind {
                NodeKind::Special(special) => *special == Special::Undef,
                NodeKind::Sequence(steps) => steps.last().is_some_and(|last| unsteady[last.index()]),
                _ if matches!(self.op(id), Some(Op::Freeze | Op::Variable)) || self.has_effect(id) => false,
                _ => node.children().iter().any(|child| unsteady[child.index()]),
            };
        }
        unsteady
    }
}
