//! A term for an entry of a phi is built on the entry's edge, once for each predecessor.

use dsl::{NodeId, NodeKind, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Planner;
use crate::fault::{Fault, Obstacle, Planned};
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
    pub(super) fn entry_terms(&self) -> FxHashSet<NodeId> {
        let rule = self.site.rule;
        let is_phi = |id: &&NodeId| rule[**id].operation().is_some_and(|it| it.op == Some(Op::Phi));
        let mut stack: Vec<_> =
            self.active.iter().filter(is_phi).flat_map(|&phi| rule[phi].children()).collect();
        let mut found = FxHashSet::default();
        while let Some(node) = stack.pop() {
            if rule.is_term(node) && found.insert(node) {
                stack.extend(rule[node].children());
            }
        }
        found
    }

    pub(super) fn phi_operands(&mut self, phi: NodeId, written: &[NodeId]) -> Planned<Refs> {
        if let [only] = written
            && let NodeKind::Entries(entries) = &self.site.rule[*only].kind
        {
            return self.on_every_edge(phi, entries.each);
        }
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

    /// The numbers of what the match bound for the entries of the root.
    pub(super) fn root_entries(&self) -> impl Iterator<Item = usize> {
        let entries = self.site.bindings.entries.iter().enumerate();
        entries.filter(|(_, entry)| entry.phi == self.site.builder.root).map(|(number, _)| number)
    }

    /// The operands of `phi(TERM)`.
    fn on_every_edge(&mut self, phi: NodeId, term: NodeId) -> Planned<Refs> {
        let (module, root, span) =
            (self.site.builder.module(), self.site.builder.root, self.site.rule[phi].span);
        if !module.is_phi(root) || matches!(self.site.builder.cursor, Position::Leaving(_)) {
            return Err(Fault::new(span, "a phi takes its edges from the root, which must be a phi"));
        }
        let blocks: Vec<_> = module.operands(root).skip(1).step_by(2).collect();
        let mut matched = FxHashMap::<Value, Vec<usize>>::default();
        for number in self.root_entries() {
            matched.entry(self.site.bindings.entries[number].block).or_default().push(number);
        }
        let (mut values, mut operands) = (FxHashMap::default(), Refs::new());
        for block in blocks {
            // Two edges from one block must bring one value.
            let value = match values.get(&block) {
                Some(&value) => value,
                None => self.on_matched_edge(block, matched.get(&block).map_or(&[], |it| it), term)?,
            };
            let builder = &self.site.builder;
            if operands.first().is_some_and(|&first| builder.type_id(first) != builder.type_id(value)) {
                return Err(Fault::new(span, Obstacle::Pass("the entries of its phi would differ in type")));
            }
            values.insert(block, value);
            operands.extend([value, Ref::Old(block)]);
        }
        Ok(operands)
    }

    /// Builds a term with the names of the match as they were for the entries with these numbers.
    fn on_matched_edge(&mut self, from: Value, entries: &[usize], term: NodeId) -> Planned<Ref> {
        let (module, bindings) = (self.site.builder.module(), &self.site.bindings);
        let types = |bound: &Bound| Vec::from_iter(bound.values().iter().map(|&it| module.type_id(it)));
        let mut own = entries.iter().flat_map(|&number| &bindings.entries[number].nodes);
        let is_like_first = own.all(|(node, bound)| bindings.get(*node).map(types) == Some(types(bound)));
        let mark = self.site.bindings.mark();
        entries.iter().for_each(|&number| self.site.bindings.open_entry(number));
        let value = if is_like_first { self.on_edge(from, term) } else { self.on_unlike_edge(from, term) };
        self.site.bindings.undo(mark);
        value
    }

    /// The names have other types here than in the first entry, so the terms are typed anew.
    fn on_unlike_edge(&mut self, from: Value, term: NodeId) -> Planned<Ref> {
        let types = self.site.types.clone();
        self.inferred.iter().for_each(|&variable| self.site.bindings.unset(variable));
        let unlike =
            |fault: Fault| Fault::new(fault.span, Obstacle::Pass("the entries of the root differ in type"));
        self.level.infer(&mut self.site, self.actions, &self.active).map_err(unlike)?;
        let value = self.on_edge(from, term);
        self.site.types = types;
        value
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
        if self.site.builder.flow.end.is_some() {
            return Err(Fault::new(
                self.site.rule[term].span,
                "a term on the edge of a phi cannot end its block",
            ));
        }
        value
    }
}
