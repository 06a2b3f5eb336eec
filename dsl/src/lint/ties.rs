//! Rules of one stage and one specificity that can fire at one root, so that only their order decides.

use rustc_hash::FxHashSet;

use super::condition::Condition;
use super::example::Example;
use super::index::Relation;
use super::rivals::{Groups, Rival, Rivals};
use super::samples::Samples;
use super::value::{Instruction, ValueId};
use super::{place, warning, with_instance};
use crate::diagnostic::Diagnostic;
use crate::rule::{Rule, RuleId, RuleSet};

/// Each rule that is not `dead` is reported with the first that it ties with.
pub(super) fn find(rivals: &Rivals<'_>, dead: &FxHashSet<RuleId>) -> Vec<Diagnostic> {
    let living = || rivals.directed().filter(|rival| !dead.contains(&rival.id));
    let equals = Groups::new(living(), |rule| (rule.header.level, rule.header.stage, rule.specificity));
    let tie = |rival: &Rival<'_>| {
        let examples = rival.examples.as_ref()?;
        let earlier =
            equals.find(rival.rule, &rival.sketches, Relation::Meets).take_while(|&id| id < rival.id);
        let mut earlier =
            earlier.map(|id| &rivals.set[id]).filter(|other| can_share_function(rival.rule, other));
        let first =
            earlier.find(|other| examples.iter().any(|example| both_fire(rivals.set, example, other)))?;
        Some(report(first, rival.rule))
    };
    living().filter_map(tie).collect()
}

/// Whether one function can be as the brackets of both scopes describe it.
fn can_share_function(a: &Rule, b: &Rule) -> bool {
    let described = |rule: &Rule| {
        Some(Instruction::of(rule[rule.scope.as_ref()?.function?].operation()?, |_| ValueId::new(0)))
    };
    described(a).zip(described(b)).is_none_or(|(a, b)| a.meet(&b).is_some())
}

fn both_fire<'r>(set: &RuleSet, example: &Example<'r>, other: &'r Rule) -> bool {
    let can_fire = |both: &Example<'r>| {
        Condition::All(both.matches.iter().map(|found| both.condition(set, found)).collect()).can_hold()
    };
    example.narrowed(other).unwrap_or_default().iter().flat_map(Example::with_literals_bound).any(|both| {
        can_fire(&both)
            && Samples::new(&[example.matches[0].rule, other]).apply(&both).any(|typed| can_fire(&typed))
    })
}

fn report(first: &Rule, second: &Rule) -> Diagnostic {
    let root = first.root.symbol().map_or("instruction".into(), |op| format!("`{}`", op.name()));
    let message = match first.item() == second.item() {
        true => format!("two rows of `{}` tie: both can match one {root}", first.name()),
        false => format!("`{}` ties with `{}`: both can match one {root}", second.name(), first.name()),
    };
    warning(second, message)
        .label(place(first), with_instance("this wins only because it comes first", first))
        .help("make one match more specific, or give them guards that exclude each other")
}
