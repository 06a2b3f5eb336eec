//! A formula as a list of conditions that must all hold.
//!
//! A counterexample needs the old code to give no poison, and so most inputs to be none. Saying so
//! everywhere turns `freeze(%x)` into `%x`, and the two sides of a rule into much the same term.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{Term, parts};

/// Each round can bring new conditions to the top. Later ones seldom do.
const MAX_ROUNDS: usize = 8;

/// A term that is no conjunction, and the value that it must have.
#[derive(Clone, Copy)]
struct Condition<'t> {
    term: Term<'t>,
    truth: bool,
}

impl<'t> Condition<'t> {
    fn formula(&self) -> Term<'t> {
        if self.truth { self.term } else { !self.term }
    }
}

fn conditions(formula: Term<'_>) -> Vec<Condition<'_>> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut stack = vec![Condition { term: formula, truth: true }];
    while let Some(condition @ Condition { term, truth }) = stack.pop() {
        if !seen.insert((term, truth)) {
            continue;
        }
        let arguments = term.arguments().into_iter();
        match (term.function().as_deref(), truth) {
            (Some("not"), _) => stack.extend(arguments.map(|term| Condition { term, truth: !truth })),
            (Some("and"), true) | (Some("or"), false) => {
                stack.extend(arguments.map(|term| Condition { term, truth }));
            }
            _ => found.push(condition),
        }
    }
    found
}

/// The same formula, with each of its conditions taken for granted inside the others.
pub(crate) fn simplified(mut formula: Term<'_>) -> Term<'_> {
    let terms = formula.terms();
    for _ in 0..MAX_ROUNDS {
        let conditions = conditions(formula);
        let mut known = FxHashMap::default();
        for condition in &conditions {
            let truth = terms.bool(condition.truth);
            if known.insert(condition.term, truth).is_some() {
                return terms.bool(false);
            }
        }
        known.retain(|term, _| term.value().is_none());
        let roots: Vec<_> = conditions.iter().map(|it| it.term).collect();
        let mut rebuilt: FxHashMap<Term<'_>, Term<'_>> = FxHashMap::default();
        for part in parts(&roots) {
            let arguments: Vec<_> =
                part.arguments().iter().map(|it| *known.get(it).unwrap_or(&rebuilt[it])).collect();
            rebuilt.insert(part, part.with_arguments(&arguments));
        }
        formula =
            terms.all(conditions.iter().map(|it| Condition { term: rebuilt[&it.term], ..*it }.formula()));
        if roots.iter().all(|root| rebuilt[root] == *root) {
            break;
        }
    }
    formula
}

/// Two formulas whose conjunction is this one: its largest condition with those that share variables
/// with it, and the rest. The first is often the same for other lanes and under other guards.
pub(super) fn split(formula: Term<'_>) -> [Term<'_>; 2] {
    let mut rest: Vec<_> = conditions(formula).iter().map(|it| (it.formula(), parts(&[it.term]))).collect();
    rest.sort_by_key(|(_, parts)| parts.len());
    let (mut joining, mut core, mut variables) =
        (Vec::from_iter(rest.pop()), Vec::new(), FxHashSet::default());
    while !joining.is_empty() {
        for (condition, parts) in joining {
            core.push(condition);
            variables.extend(parts.into_iter().filter(|it| it.is_variable()));
        }
        joining = rest.extract_if(.., |(_, parts)| parts.iter().any(|it| variables.contains(it))).collect();
    }
    let terms = formula.terms();
    [terms.all(core), terms.all(rest.into_iter().map(|it| it.0))]
}
