//! Two models of one function, of which either could be meant.

use super::condition::Condition;
use super::example::Example;
use super::index::Relation;
use super::rivals::{Groups, Rival};
use super::samples::Samples;
use super::value::Kind;
use super::{place, with_instance};
use crate::diagnostic::Diagnostic;
use crate::rule::{Role, Rule, RuleId, RuleSet};
use crate::types::Type;

/// An error for each model that spells a name which an earlier one spells at the same types.
pub(crate) fn conflicts(set: &RuleSet) -> Vec<Diagnostic> {
    let models: Vec<_> = suspects(set).into_iter().map(|id| Rival::new(set, id)).collect();
    let groups = Groups::new(models.iter(), |rule| rule.header.level);
    let mut errors = Vec::new();
    for instances in models.chunk_by(|a, b| a.rule.item() == b.rule.item()) {
        errors.extend(instances.iter().find_map(|model| {
            let mut earlier =
                groups.find(model.rule, &model.sketches, Relation::Meets).take_while(|&id| id < model.id);
            earlier.find_map(|other| conflict(set, model.examples.as_ref()?.first()?, &set[other]))
        }));
    }
    errors
}

/// The models whose names start as another's does, in file order. Most runs have none, and pay for no more.
fn suspects(set: &RuleSet) -> Vec<RuleId> {
    let mut starts: Vec<_> = set
        .iter()
        .filter(|(_, rule)| rule.summary.role == Role::Model)
        .map(|(id, rule)| (&*rule.summary.heads[0].callee, id))
        .collect();
    starts.sort_unstable();
    let (mut suspects, mut rest) = (Vec::new(), &starts[..]);
    while let Some((shortest, _)) = rest.first() {
        let (alike, later) = rest.split_at(rest.partition_point(|(start, _)| start.starts_with(shortest)));
        if alike.len() > 1 {
            suspects.extend(alike.iter().map(|(_, id)| *id));
        }
        rest = later;
    }
    suspects.sort_unstable();
    suspects
}

fn conflict<'r>(set: &RuleSet, example: &Example<'r>, first: &'r Rule) -> Option<Diagnostic> {
    let second = example.matches[0].rule;
    if is_copy(set, first, second) {
        return None;
    }
    let both = example.narrowed(first)?.into_iter().next()?;
    if can_be_kept_apart(set, &both) {
        return None;
    }
    let name = Samples::new(&[first, second]).apply(&both).find_map(|typed| shared_name(&typed))?;
    let mut error = Diagnostic::error(place(second), format!("`@{name}` has two models"));
    error.labels[0].1 = with_instance("", second);
    let error = error.label(place(first), with_instance("this spells it too, at the same types", first));
    Some(error.help("remove one, or give them different names or types"))
}

/// As when a copy of a library is loaded beside the library.
fn is_copy(set: &RuleSet, a: &Rule, b: &Rule) -> bool {
    let words = |rule: &Rule| set.text(rule.header.span).split_whitespace();
    a.instance == b.instance && words(a).eq(words(b))
}

/// Whether each of the two can be loaded without the other, or they never are together.
fn can_be_kept_apart(set: &RuleSet, both: &Example<'_>) -> bool {
    let [a, b] = [0, 1].map(|index| both.condition(set, &both.matches[index]));
    let can_be = |a: Condition, b: Condition| Condition::All(vec![a, b]).can_hold();
    !can_be(a.clone(), b.clone()) || can_be(a.clone(), b.clone().negated()) && can_be(a.negated(), b)
}

/// The callee of a typed example, if both of its models describe that.
fn shared_name(example: &Example<'_>) -> Option<String> {
    let root = &example[example.root()];
    let Kind::Instruction(call) = &root.kind else { return None };
    let parameters: Vec<Type> =
        call.operands.iter().map(|&it| example[it].ty.clone()).collect::<Option<_>>()?;
    let (name, result) = (call.callee.clone()?, root.ty.as_ref()?);
    example.matches.iter().all(|found| found.rule.describes(&name, result, &parameters)).then_some(name)
}
