//! The rows of a list of terms, and the chain of steps that a `fold` makes of them.

use smallvec::smallvec;

use super::{Copies, Unfolder, Unfolding, error};
use crate::builtin::Query;
use crate::expr::{Expr, ListOperand, MAX_LIST, World, evaluate_rows};
use crate::list::{Comprehension, Reduction};
use crate::rule::{Node, NodeId, NodeKind};
use crate::source::Span;

impl Unfolder<'_> {
    pub(super) fn comprehension(&mut self, id: NodeId, list: &Comprehension) -> Unfolding<Copies> {
        let span = self.rule[id].span;
        let mut before = self.all(&list.before)?;
        let rows = self.values.decidable(&list.rows, &self.nodes, span)?;
        let rows = evaluate_rows(&rows, &mut self.values).map_err(|message| error(span, message))?;
        let mut items = Copies::new();
        for (index, row) in rows.as_list().iter().enumerate() {
            self.rows += 1;
            self.check_size(span)?;
            self.copies[list.first_node..id.index()].fill(None);
            self.values.enter(list, index, row).map_err(|message| error(span, message))?;
            if let Some(operand) = list.iteration.operand {
                let node = self.operand(operand.list, index, self.rule[operand.node].span)?;
                self.values.type_operand(operand.node, node)?;
                self.copies[operand.node.index()] = Some(smallvec![node]);
            }
            items.extend(self.separate_values(&[list.element])?);
            self.values.leave();
            self.rows = self.rows.max(items.len());
        }
        match items.first_mut() {
            Some(first) if !before.is_empty() => {
                before.push(*first);
                *first = self.push_sequence(before, span)?;
            }
            _ => self.unplaced.append(&mut before),
        }
        Ok(items)
    }

    /// A new node for one value of a matched list.
    fn operand(&mut self, list: NodeId, index: usize, span: Span) -> Unfolding<NodeId> {
        let node = self.push(Node { kind: NodeKind::Any, ascriptions: Vec::new(), span })?;
        self.operands.push((ListOperand { node, list }, index));
        Ok(node)
    }

    /// Copies of some terms and lists, with a node of its own for each value of a `..%rest`.
    pub(super) fn separate_values(&mut self, written: &[NodeId]) -> Unfolding<Vec<NodeId>> {
        let mut values = Vec::new();
        for &part in written {
            let span = self.rule[part].span;
            if !matches!(self.rule[part].kind, NodeKind::Rest) {
                values.extend(self.copy(part)?);
                continue;
            }
            let length = self.values.ask(&Expr::Query(Query::Length, Some(part), Vec::new()));
            let Some(length) = length.to::<usize>().filter(|&length| length <= MAX_LIST) else {
                return Err(error(
                    span,
                    format!("a list can have at most {MAX_LIST} elements, not {length}"),
                ));
            };
            for index in 0..length {
                values.push(self.operand(part, index, span)?);
            }
        }
        Ok(values)
    }

    /// A flat sequence of the steps, so that a long list is not a deep term.
    pub(super) fn reduction(&mut self, id: NodeId, reduction: &Reduction) -> Unfolding<NodeKind> {
        let span = self.rule[id].span;
        let items = self.separate_values(&reduction.items)?;
        let Some((&first, others)) = items.split_first() else {
            return Err(error(span, "this list is empty; give `fold` a start, as in `fold(add, 0, LIST)`"));
        };
        // Every step has the type of the start, whatever it calls.
        let same_type = (Expr::Var(self.values.new_variable()), span);
        let start = NodeKind::Sequence(vec![first]);
        let mut steps = vec![self.push(Node { kind: start, ascriptions: vec![same_type.clone()], span })?];
        for &next in others {
            self.copies[reduction.so_far.index()..id.index()].fill(None);
            self.copies[reduction.so_far.index()] = Some(smallvec![steps[steps.len() - 1]]);
            self.copies[reduction.next.index()] = Some(smallvec![next]);
            let step = self.one(reduction.step)?;
            self.nodes[step.index()].ascriptions.push(same_type.clone());
            steps.push(step);
        }
        Ok(NodeKind::Sequence(steps))
    }
}
