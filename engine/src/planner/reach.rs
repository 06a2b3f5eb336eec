//! A value that a match found behind a phi belongs to one edge. Elsewhere it may not be computed yet, or be
//! computed anew by the next turn of a loop.
//!
//! `phi(%a, _, undef, _) => %a` is right only where `%a` is computed before control enters the phi's block.

use rustc_hash::FxHashSet;

use crate::build::{Builder, Ending};
use crate::fault::{Decided, Obstacle};
use crate::ir::{Module, Value};
use crate::plan::{Position, Ref};

pub(super) fn check(builder: &Builder<'_>, ending: &Ending) -> Decided<()> {
    let (module, root) = (builder.module(), builder.root);
    if !builder.whole_match().any(|it| module.is_phi(it)) {
        return Ok(());
    }
    let view = Match { module, matched: builder.whole_match().collect() };
    let at_root = view.below(root, false);
    let is_at_root = |value| at_root.contains(&value) || view.precedes_phis(value, &at_root);
    let is_on_edge = |value, from: Value| {
        let entry = module.phi_entry(root, from).map(|index| module.operand(root, index));
        entry.is_some_and(|entry| entry == value || view.below(entry, false).contains(&value))
            || view.precedes_phis(value, &at_root)
    };
    let is_available = |value: Ref, edge: Option<Value>| match (value, edge) {
        (Ref::Old(value), _) if !module.is_instruction(value) => true,
        (Ref::Old(value), Some(from)) => is_on_edge(value, from),
        (Ref::Old(value), None) => is_at_root(value),
        _ => true,
    };

    let returned = builder.flow.departures.iter().filter_map(|departure| departure.value);
    let mut uses: Vec<_> = ending.result.into_iter().chain(returned).map(|it| (it, None)).collect();
    for (_, step) in builder.plan.steps() {
        let edge = if let Position::Leaving(from) = step.at { Some(from) } else { None };
        // The phi of a join or of a loop comes after the root, and has other edges.
        let has_roots_edges = module[step.operation].is_phi() && step.at == Position::Before(root);
        for (index, &operand) in step.operands.iter().enumerate() {
            let entry = match step.operands.get(index + 1) {
                Some(&Ref::Old(from)) if has_roots_edges => Some(from),
                _ => None,
            };
            uses.push((operand, entry.or(edge)));
        }
    }
    if uses.into_iter().all(|(value, edge)| is_available(value, edge)) {
        return Ok(());
    }
    Err(Obstacle::Pass("a value that it finds behind a phi is not available where the terms use it"))
}

struct Match<'a> {
    module: &'a Module,
    /// With the root.
    matched: FxHashSet<Value>,
}

impl Match<'_> {
    /// A value, and all that the match shows it to be made of.
    fn below(&self, start: Value, enters_phis: bool) -> FxHashSet<Value> {
        let (mut stack, mut found) = (vec![start], FxHashSet::default());
        while let Some(value) = stack.pop() {
            if found.insert(value)
                && self.matched.contains(&value)
                && (enters_phis || !self.module.is_phi(value))
            {
                stack.extend(self.module.operands(value));
            }
        }
        found
    }

    /// Whether a value is computed before the block of each phi that leads from the root to it.
    fn precedes_phis(&self, value: Value, at_root: &FxHashSet<Value>) -> bool {
        let (module, home) = (self.module, self.module.block_of(value));
        let phis = at_root.iter().filter(|&&it| self.matched.contains(&it) && module.is_phi(it));
        let mut blocks =
            phis.filter(|&&phi| self.below(phi, true).contains(&value)).map(|&phi| module.block_of(phi));
        // An `invoke` gives its value on one edge only.
        let is_plain = module.terminator(home) != Some(value);
        blocks.all(|block| is_plain && block != home && module.dominates(home, block) == Some(true))
    }
}
