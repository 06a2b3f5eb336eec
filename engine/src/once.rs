//! What a `once` rule must not match: the roots that it kept, what it built, and what was built in place of those.
//!
//! The driver marks the root, and each new instruction takes the marks of the one that it is made for.

use std::cell::RefCell;

use dsl::ItemId;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::ir::{Module, Value};

/// The number of a set of rules. It is what the host is given to follow through inlining.
type Label = u32;

#[derive(Default)]
struct Table {
    /// Each is sorted.
    sets: IndexSet<Vec<ItemId>, FxBuildHasher>,
    /// Of instructions and blocks.
    labels: FxHashMap<Value, Label>,
    /// The edges that a rule has seen to, by their source and their target.
    edges: FxHashSet<(ItemId, Value, Value)>,
}

#[derive(Default)]
pub(crate) struct Marks(RefCell<Table>);

impl Table {
    fn of(&self, value: Value) -> &[ItemId] {
        self.labels.get(&value).map_or(&[], |&label| &self.sets[label as usize])
    }

    fn add(&mut self, value: Value, rules: &[ItemId]) {
        let mut all = [self.of(value), rules].concat();
        all.sort_unstable();
        all.dedup();
        self.labels.insert(value, self.sets.insert_full(all).0 as Label);
    }
}

impl Marks {
    /// `edge` is the number of an edge of `root`, if that is a block.
    pub(crate) fn has(&self, module: &Module, rule: ItemId, root: Value, edge: Option<usize>) -> bool {
        let table = self.0.borrow();
        let is_marked_edge =
            |(target, _)| table.edges.contains(&(rule, root, target)) || table.of(target).contains(&rule);
        table.of(root).contains(&rule)
            || edge.and_then(|edge| module.edge(root, edge)).is_some_and(is_marked_edge)
    }

    pub(crate) fn add(&self, module: &Module, rule: ItemId, root: Value, edge: Option<usize>) {
        let mut table = self.0.borrow_mut();
        match edge.and_then(|edge| module.edge(root, edge)) {
            Some((target, _)) => _ = table.edges.insert((rule, root, target)),
            None => table.add(root, &[rule]),
        }
    }

    pub(crate) fn pass_on(&self, source: Value, new: Value) {
        let mut table = self.0.borrow_mut();
        if let Some(&label) = table.labels.get(&source) {
            table.labels.insert(new, label);
        }
    }

    /// Those of the instructions that inlining some calls of one function can keep or copy.
    pub(crate) fn labels(&self, module: &Module, calls: &[Value]) -> Vec<(Value, Label)> {
        let table = self.0.borrow();
        if table.labels.is_empty() {
            return Vec::new();
        }
        let callees = calls.iter().filter_map(|&call| module.callee(call));
        let functions: IndexSet<_, FxBuildHasher> = callees.chain([module.function_of(calls[0])]).collect();
        let instructions = functions.into_iter().flat_map(|function| module.instructions(function));
        instructions.filter_map(|it| Some((it, *table.labels.get(&it)?))).collect()
    }

    pub(crate) fn restore(&self, labels: &[(Value, Label)]) {
        let mut table = self.0.borrow_mut();
        for &(value, label) in labels {
            let rules = table.sets[label as usize].clone();
            table.add(value, &rules);
        }
    }
}
