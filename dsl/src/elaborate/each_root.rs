//! Types the terms once for each alternative of the root, with what they take from it written out.

use super::Elaborator;
use super::type_check::Terms;
use crate::expr::Variables;
use crate::op::{Op, Signature, wrong_count};
use crate::root::Root;
use crate::rule::{Node, NodeId, NodeKind, Operation};
use crate::types::Class;
use crate::typing::{Conflict, Typing};

impl Elaborator<'_, '_> {
    /// Refuses terms that fit none of the root's alternatives. Those that fit only some fail when they fire.
    pub(super) fn check_at_each_root(&self, root: &Root, terms: &Terms) -> Result<(), Conflict> {
        let takes_from_root = |node: &Node| {
            matches!(node.kind, NodeKind::FromRoot(_)) || node.operation().is_some_and(|it| it.op.is_none())
        };
        if root.symbol().is_some() {
            return Ok(());
        }
        if root.heads.len() == 1 && !self.nodes[terms.first_node..].iter().any(takes_from_root) {
            return Ok(());
        }
        let mut first = None;
        for &head in &root.heads {
            let Err(conflict) = self.check_at_head(root, head, terms) else { return Ok(()) };
            first.get_or_insert(conflict);
        }
        first.map_or(Ok(()), Err)
    }

    fn check_at_head(&self, root: &Root, head: NodeId, terms: &Terms) -> Result<(), Conflict> {
        let Some(matched) = self.nodes[head.index()].operation() else { return Ok(()) };
        let built = self.reachable(&terms.all, terms.first_node, false);
        let (mut nodes, mut links) = (self.nodes.clone(), Vec::new());
        for &id in &built {
            if let NodeKind::Operation(term) = &mut nodes[id.index()].kind {
                self.write_out(id, term, matched, &mut links)?;
            }
        }

        let mut typing = Typing::new(&nodes, self.variables.len());
        let mut world = Variables(vec![None; self.variables.len()]);
        let mut active = self.reachable(&[root.node, head], 0, false);
        typing.link(root.node, head);
        if typing.solve(&active, &mut world).is_err() {
            // Nothing matches this alternative, so the terms are never built for it.
            return Ok(());
        }
        if let Some(term) = terms.replacement
            && typing.class_of(head) != Class::VOID
        {
            typing.link(head, term);
        }
        links.into_iter().for_each(|(own, taken)| typing.link(own, taken));
        active.extend(built);
        typing.solve(&active, &mut world)
    }

    /// Gives a term the opcode and the lists of operands that it takes from `root`, and links each `_`
    /// to the operand that it stands for.
    fn write_out(
        &self,
        id: NodeId,
        term: &mut Operation,
        root: &Operation,
        links: &mut Vec<(NodeId, NodeId)>,
    ) -> Result<(), Conflict> {
        if term.op.is_none() {
            (term.op, term.callee) = (root.op, root.callee.clone());
        }
        // These drop an operand that they have no use for, so they are left untyped.
        if matches!(term.op, Some(Op::Alloca | Op::Br | Op::Ret)) {
            term.op = None;
            return Ok(());
        }
        let is_list = |node: &NodeId| self.nodes[node.index()].is_list();
        if !root.operands.iter().any(is_list) {
            let mut operands = Vec::new();
            for &operand in &term.operands {
                let NodeKind::FromRoot(taken) = self.kind(operand) else {
                    operands.push(operand);
                    continue;
                };
                match taken.pick(root.op, &root.operands, &[]) {
                    Some(&[own]) if !taken.is_list() => {
                        links.push((own, operand));
                        operands.push(operand);
                    }
                    Some(own) => operands.extend(own),
                    None => operands.push(operand),
                }
            }
            term.operands = operands;
        }
        let ((least, most), given) =
            (term.signature().unwrap_or(Signature::Call).arity(), term.operands.len());
        if term.operands.iter().any(is_list) || (least..=most).contains(&given) {
            return Ok(());
        }
        Err(Conflict { node: id, message: wrong_count(&term.title(), given.clamp(least, most), given) })
    }
}
