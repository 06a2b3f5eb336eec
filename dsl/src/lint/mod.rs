//! What `check` reports of rules that compile: ties, rules that never fire or never stop, and unused names.
//!
//! The checks on rules run them on examples. An example is the least IR that a rule matches, with
//! nothing known of its leaves, taken at each of a set of sample types. What a guard asks beyond that
//! stays a condition on unknowns, which a small solver decides.
//!
//! No check compares all pairs of rules. Each looks up the few that may matter in an index of sketches.

mod annotations;
mod bounds;
mod condition;
mod cycles;
mod dead;
mod example;
mod guard;
mod index;
mod literals;
mod matcher;
mod models;
mod rivals;
mod samples;
mod shadows;
mod sketch;
mod ties;
mod unused;
mod value;

use crate::diagnostic::Diagnostic;
use crate::rule::{Rule, RuleSet};
use crate::source::Span;
pub(crate) use models::conflicts as conflicting_models;
use rivals::Rivals;

/// The warnings about a rule set, in file order.
pub fn lint(set: &RuleSet) -> Vec<Diagnostic> {
    let rivals = Rivals::new(set);
    let dead = dead::find(&rivals);
    let ties = ties::find(&rivals, &dead.rules);
    let mut warnings = [dead.warnings, ties, cycles::find(&rivals), unused::find(set)].concat();
    // The instances of a `for` say the same thing once.
    warnings.sort_by(|a, b| (a.span(), &a.message).cmp(&(b.span(), &b.message)));
    warnings.dedup_by(|a, b| (a.span(), &a.message) == (b.span(), &b.message));
    warnings
}

/// Where a warning about a rule points: its match.
fn place(rule: &Rule) -> Span {
    let (root, item) = (rule[rule.root.node].span, rule.header.span);
    // The match may come from a `def`.
    if root.file == item.file && item.range().contains(&root.range().start) { root } else { item }
}

/// A warning at a rule, which says the row of its `for`.
fn warning(rule: &Rule, message: String) -> Diagnostic {
    let mut warning = Diagnostic::warning(place(rule), message);
    warning.labels[0].1 = with_instance("", rule);
    warning
}

fn with_instance(text: &str, rule: &Rule) -> String {
    match (text, &*rule.instance) {
        (_, "") => text.into(),
        ("", instance) => format!("with {instance}"),
        (_, instance) => format!("{text}, with {instance}"),
    }
}
