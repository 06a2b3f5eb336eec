//! Rules of one stage and one specificity that can fire at one root, so that only their order decides.

use rustc_hash::FxHashSet;

use super::condition::Condition;
use super::example::Example;
use super::rivals::Rivals;
use super::samples::Samples;
use super::{place, warning, with_instance};
use crate::diagnostic::Diagnostic;
use crate::rule::{Rule, RuleId, RuleSet};

/// Each rule that is not `dead` is reported with the first that it ties with.
pub(super) fn find(set: &RuleSet, rivals: &Rivals<'_>, dead: &FxHashSet<RuleId>) -> Vec<Diagnostic> {
    let tie = |(id, rule): (RuleId, &Rule)| {
        let is_equal =
            |other: &Rule| (other.header.stage, other.specificity) == (rule.header.stage, rule.specificity);
        Example::of(rule)?.iter().find_map(|example| {
            let earlier =
                rivals.at(rule.header.level, &example[example.root()].kind).take_while(|it| it.0 < id);
            let mut equals = earlier.filter(|(other, rule)| is_equal(rule) && !dead.contains(other));
            equals.find(|(_, other)| both_fire(set, example, other)).map(|(_, first)| report(first, rule))
        })
    };
    rivals.all().filter(|(id, _)| !dead.contains(id)).filter_map(tie).collect()
}

fn both_fire<'r>(set: &RuleSet, example: &Example<'r>, other: &'r Rule) -> bool {
    let can_fire = |both: &Example<'r>| {
        Condition::All(both.matches.iter().map(|found| both.condition(set, found)).collect()).can_hold()
    };
    example.narrowed(other).unwrap_or_default().iter().any(|both| {
        can_fire(both)
            && Samples::new(&[example.matches[0].rule, other]).apply(both).any(|typed| can_fire(&typed))
    })
}

fn report(first: &Rule, second: &Rule) -> Diagnostic {
    let message = match first.item() == second.item() {
        true => format!("two rows of `{}` tie: both can match one instruction", first.name()),
        false => format!("`{}` ties with `{}`: both can match one instruction", second.name(), first.name()),
    };
    warning(second, message)
        .label(place(first), with_instance("this wins only because it comes first", first))
        .help("make one match more specific, or give them guards that exclude each other")
}
