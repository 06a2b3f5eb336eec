//! A term for an entry of a phi is built on the entry's edge, once for each predecessor.

use dsl::{NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Planner;
use crate::fault::{Fault, Planned};
use crate::ir::Value;
use crate::matcher::Bound;
use crate::plan::{Position, Ref, Refs};

#[derive(Clone, Copy)]
enum Operand {
    Matched(Value),
    Term(NodeId),
}

impl Planner<'_> {
    /// The terms that the entries of phis are made of.
    pub(super) fn entry_terms(&self, active: &[NodeId]) -> FxHashSet<NodeId> {
        let rule = self.site.rule;
        let is_phi = |id: &&NodeId| rule[**id].operation().is_some_and(|it| it.op == Some(Op::Phi));
        let mut stack: Vec<_> = active.iter().filter(is_phi).flat_map(|&phi| rule[phi].children()).collect();
        let mut found = FxHashSet::default();
        while let Some(node) = stack.pop() {
            if rule.is_term(node) && found.insert(node) {
                stack.extend(rule[node].children());
            }
        }
        found
    }

    pub(super) fn phi_operands(&mut self, phi: NodeId, written: &[NodeId]) -> Planned<Refs> {
        let expand = |&node: &NodeId| match self.site.bindings.get(node).map(Bound::values) {
            Some(values) => values.iter().copied().map(Operand::Matched).collect(),
            None => vec![Operand::Term(node)],
        };
        let operands: Vec<_> = written.iter().flat_map(expand).collect();
        let entry = |pair: &[Operand]| match *pair {
            [value, Operand::Matched(block)] => Some((value, block)),
            _ => None,
        };
        let entries: Option<Vec<_>> = operands.chunks(2).map(entry).collect();
        let Some(entries) = entries.filter(|entries| self.has_roots_edges(entries)) else {
            let why = "a phi needs a value and a block for each edge that the root, which must be a phi, has";
            return Err(Fault::new(self.site.rule[phi].span, why));
        };
        // Two edges from one block must bring one value, so a term for either is for both.
        let mut values = FxHashMap::default();
        for &(value, block) in &entries {
            if let (Operand::Term(term), None) = (value, values.get(&block)) {
                values.insert(block, self.on_edge(block, term)?);
            }
        }
        let mut operands = Refs::new();
        for (value, block) in entries {
            if let Operand::Matched(value) = value {
                values.entry(block).or_insert(Ref::Old(value));
            }
            operands.extend([values[&block], Ref::Old(block)]);
        }
        Ok(operands)
    }

    fn has_roots_edges(&self, entries: &[(Operand, Value)]) -> bool {
        let (module, root) = (self.site.builder.module(), self.site.builder.root);
        let mut written: Vec<_> = entries.iter().map(|(_, block)| *block).collect();
        let mut own: Vec<_> = module.operands(root).skip(1).step_by(2).collect();
        written.sort_unstable();
        own.sort_unstable();
        module.is_phi(root) && written == own
    }

    /// What was built elsewhere does not reach the edge, and what is built there reaches nothing else.
    fn on_edge(&mut self, from: Value, term: NodeId) -> Planned<Ref> {
        let built = std::mem::replace(&mut self.built, vec![None; self.site.rule.nodes.len()]);
        let cursor = std::mem::replace(&mut self.site.builder.cursor, Position::Leaving(from));
        let value = self.term(term);
        (self.built, self.site.builder.cursor) = (built, cursor);
        value
    }
}
