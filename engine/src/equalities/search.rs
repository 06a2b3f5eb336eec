//! Finds the matches of equalities in an e-graph, one anchor at a time, so that a full graph ends the search.

use std::hash::{Hash, Hasher};

use dsl::{Rule, RuleId};
use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::graph::{Ancestry, Graph, Head, Snapshot, as_value};
use crate::index::Index;
use crate::ir::Value;
use crate::matcher::{Bindings, Bound, Form, Matcher};
use crate::program::Context;

pub(super) struct Match {
    pub(super) rule: RuleId,
    pub(super) class: Id,
    pub(super) form: Form,
    pub(super) bindings: Bindings,
    pub(super) ancestry: Ancestry,
    /// A hash of the rule and of what it bound.
    pub(super) key: u64,
}

/// A graph as an iteration finds it. Matches are sought here, while the graph itself grows.
pub(super) struct Search {
    view: Snapshot,
    ancestries: FxHashMap<Value, Ancestry>,
    function: Value,
}

/// An e-node, and a direction of an equality that may match there.
pub(super) struct Anchor {
    pub(super) rule: RuleId,
    pub(super) class: Id,
    form: Form,
    ancestry: Ancestry,
}

/// The anchors of a graph, those of the directions that add the fewest operations first. A sparing search seeks no
/// other form of a value that is free anyway.
pub(super) fn anchors(
    index: &mut Index,
    context: Context<'_>,
    graph: &Graph,
    is_sparing: bool,
) -> Vec<Anchor> {
    let mut anchors = Vec::new();
    for class in graph.classes.classes() {
        if is_sparing && !class.iter().all(|it| matches!(it.head, Head::Apply(_))) {
            continue;
        }
        for (node, form) in class.iter().filter_map(|node| Some((node, node.form()?))) {
            let ancestry = graph.ancestry(node);
            for rule in index.for_operation(context, form.operation) {
                anchors.push(Anchor {
                    rule,
                    class: class.id,
                    form: form.clone(),
                    ancestry: Ancestry::from_slice(ancestry),
                });
            }
        }
    }
    anchors.sort_by_cached_key(|anchor| growth(&context.program.rules[anchor.rule]));
    anchors
}

impl Search {
    pub(super) fn new(graph: &Graph, function: Value) -> Self {
        let ancestry = |class: Id| (as_value(class), Ancestry::from_slice(graph.class_ancestry(class)));
        let ancestries = graph.classes.classes().map(|class| ancestry(class.id)).collect();
        Search { view: Snapshot::new(graph), ancestries, function }
    }

    /// The matches at an anchor that have not been applied yet. Each takes one from `room`.
    pub(super) fn matches(
        &self,
        context: Context<'_>,
        anchor: &Anchor,
        applied: &FxHashSet<u64>,
        room: &mut usize,
    ) -> Vec<Match> {
        let (&Anchor { rule, class, ref form, .. }, mut matches) = (anchor, Vec::new());
        let matcher = Matcher::new(context, rule, self.function, as_value(class));
        matcher.in_view(Some(&self.view), Some(form.clone())).each(&mut |matcher| {
            let bindings = &matcher.bindings;
            let key = key(rule, form, bindings);
            if !applied.contains(&key) {
                let ancestry = self.ancestry(anchor, bindings);
                matches.push(Match {
                    rule,
                    class,
                    form: form.clone(),
                    bindings: bindings.kept(),
                    ancestry,
                    key,
                });
                *room -= 1;
            }
            *room == 0
        });
        matches
    }

    /// The rules that a match rests on, with its own.
    fn ancestry(&self, anchor: &Anchor, bindings: &Bindings) -> Ancestry {
        let bound = bindings.nodes().iter().filter_map(|bound| match bound {
            Some(Bound::One(value)) => self.ancestries.get(value),
            _ => None,
        });
        let mut ancestry = Ancestry::from_slice(&anchor.ancestry);
        for &earlier in bound.flatten().chain([&anchor.rule]) {
            if !ancestry.contains(&earlier) {
                ancestry.push(earlier);
            }
        }
        ancestry
    }
}

fn key(rule: RuleId, form: &Form, bindings: &Bindings) -> u64 {
    let mut hasher = FxHasher::default();
    (rule, form.operation, bindings.variables()).hash(&mut hasher);
    for (node, bound) in bindings.nodes().iter().enumerate() {
        if let Some(bound) = bound {
            (node, bound).hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// How many operations the new side has.
pub(super) fn size(rule: &Rule) -> usize {
    rule.terms().iter().filter(|node| node.operation().is_some()).count()
}

/// How many more operations the new side has than the matched one.
pub(super) fn growth(rule: &Rule) -> i64 {
    size(rule) as i64 - i64::from(rule.specificity.operations)
}
