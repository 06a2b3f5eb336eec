//! Facts that nothing reads, and names that a rule writes only once.

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::rule::{Rule, RuleSet};
use crate::source::{FileId, Span};

/// Its facts are for other files to read.
const PRELUDE: FileId = FileId::new(0);

pub(super) fn find(set: &RuleSet) -> Vec<Diagnostic> {
    let facts = set.facts.iter().filter(|fact| !fact.used && fact.span.file != PRELUDE);
    let facts =
        facts.map(|fact| Diagnostic::warning(fact.span, format!("the fact `{}` is unused", fact.name)));
    facts.chain(names(set)).collect()
}

/// `%v: T` is the way to write a root that is any value, so that name need not be used.
fn unused(rule: &Rule) -> impl Iterator<Item = &(String, Span)> {
    let is_any_root = |span: Span| rule.root.heads.iter().any(|&head| rule[head].span == span);
    rule.unused.iter().filter(move |(_, span)| !is_any_root(*span))
}

/// A name is unused if no instance of its item uses it.
fn names(set: &RuleSet) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for instances in set.items() {
        let mut counts = FxHashMap::<&str, (usize, Span)>::default();
        for (name, span) in instances.iter().flat_map(unused) {
            counts.entry(name).or_insert((0, *span)).0 += 1;
        }
        for (name, (count, span)) in counts {
            if count == instances.len() && !name.trim_start_matches(['%', '^']).starts_with('_') {
                let warning = Diagnostic::warning(span, format!("`{name}` is unused"));
                warnings.push(warning.help("if it is meant to be anything, write `_` or leave it out"));
            }
        }
    }
    warnings
}
