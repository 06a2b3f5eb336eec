//! Which of the root's operands each `_` and `..` of a term stands for.

use super::{Elaborated, Elaborator, Mode};
use crate::inheritance::{Among, Extent, FromRoot};
use crate::op::Signature;
use crate::rule::{NodeId, NodeKind, Operation};
use crate::source::Span;

/// One alternative of a term. Each has its own places: the `_` of `throw(_)` may be the first operand
/// in one spelling and the second in another.
#[derive(Default)]
pub(super) struct Spelling {
    pub(super) first_node: usize,
    /// Each `_` and `..` from outside that it uses, with its own copy.
    copies: Vec<(NodeId, NodeId)>,
}

impl Elaborator<'_, '_> {
    /// The node for a `_`.
    pub(super) fn any_value(&mut self, mode: Mode, span: Span) -> NodeId {
        match mode {
            Mode::Match => self.push(NodeKind::Any, span),
            Mode::Term => self.push(NodeKind::FromRoot(FromRoot::ONE), span),
        }
    }

    /// The node for a `..`, or with `is_bare` for operands that are left out.
    pub(super) fn any_values(&mut self, mode: Mode, is_bare: bool, span: Span) -> NodeId {
        match mode {
            Mode::Match => self.push(NodeKind::Rest, span),
            Mode::Term => self.push(NodeKind::FromRoot(FromRoot { is_bare, ..FromRoot::LIST }), span),
        }
    }

    pub(super) fn alternative(
        &mut self,
        work: impl FnOnce(&mut Self) -> Elaborated<NodeId>,
    ) -> Elaborated<NodeId> {
        let own = Spelling { first_node: self.nodes.len(), copies: Vec::new() };
        let outer = std::mem::replace(&mut self.spelling, own);
        let node = work(self);
        self.spelling = outer;
        node
    }

    /// Tells each `_` and `..` of a term its place. One that a `def` uses twice is one value, which the
    /// outermost use decides.
    pub(super) fn place_from_root(&mut self, term: &mut Operation) {
        let is_bare = |node: &NodeId| matches!(self.kind(*node), NodeKind::FromRoot(taken) if taken.is_bare);
        let among = match term.op {
            Some(op) if op.info().signature != Signature::Call && term.operands.iter().any(is_bare) => {
                Among::OperandsOf(op)
            }
            _ => Among::Operands,
        };
        if let Some(successors) = &mut term.successors {
            self.place_among(successors, Among::Successors);
        }
        self.place_among(&mut term.operands, among);
    }

    fn place_among(&mut self, written: &mut [NodeId], among: Among) {
        let count = written.len();
        let first_list = written.iter().position(|node| self.nodes[node.index()].is_list()).unwrap_or(count);
        for (before, node) in written.iter_mut().enumerate().rev() {
            let NodeKind::FromRoot(taken) = *self.kind(*node) else { continue };
            let after = count - before - 1;
            let extent = if taken.is_list() {
                Extent::Between { before, after }
            } else if before < first_list {
                Extent::FromStart(before)
            } else {
                Extent::FromEnd(after)
            };
            *node = self.in_this_spelling(*node);
            self.nodes[node.index()].kind = NodeKind::FromRoot(FromRoot { among, extent, ..taken });
        }
    }

    fn in_this_spelling(&mut self, node: NodeId) -> NodeId {
        if node.index() >= self.spelling.first_node {
            return node;
        }
        if let Some(&(_, copy)) = self.spelling.copies.iter().find(|(original, _)| *original == node) {
            return copy;
        }
        let copy = NodeId::new(self.nodes.len());
        self.nodes.push(self.nodes[node.index()].clone());
        self.spelling.copies.push((node, copy));
        copy
    }
}
