//! Rules that can never fire: the guard is false, or another rule always takes their root.

use rustc_hash::FxHashSet;

use super::example::Example;
use super::place;
use super::rivals::Rivals;
use super::samples::Samples;
use super::shadows::Shadows;
use super::value::Kind;
use crate::builtin::{Builtin, Query};
use crate::datum::Sort;
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::rule::{ActionKind, Rule, RuleId, RuleSet};
use crate::types::Class;

#[derive(Default)]
pub(super) struct Dead {
    pub(super) rules: FxHashSet<RuleId>,
    pub(super) warnings: Vec<Diagnostic>,
}

pub(super) fn find(rivals: &Rivals<'_>) -> Dead {
    let (set, shadows, mut dead) = (rivals.set, Shadows::new(rivals), Dead::default());
    // A guard may well rule out some rows of a `for`, so an item is reported only if all are.
    let (mut impossible, mut possible) = (Vec::new(), FxHashSet::default());
    for rival in rivals.all() {
        let rule = rival.rule;
        match rival.examples.as_deref().and_then(|examples| obstacle(set, rule, examples)) {
            Some(why) => impossible.push((rule, why)),
            None => {
                possible.insert(rule.item());
                let Some(warning) = shadows.over(rival) else {
                    continue;
                };
                dead.warnings.push(warning);
            }
        }
        dead.rules.insert(rival.id);
    }
    for (rule, why) in impossible.into_iter().filter(|(rule, _)| !possible.contains(&rule.item())) {
        dead.warnings
            .push(Diagnostic::warning(place(rule), format!("`{}` can never fire: {why}", rule.name())));
    }
    dead.warnings.extend(set.without_instances.iter().map(|item| {
        Diagnostic::warning(
            item.span,
            format!("`{}` can never fire: its guard is false for every row", item.name),
        )
    }));
    dead
}

/// Why the rule cannot fire even by itself.
fn obstacle(set: &RuleSet, rule: &Rule, examples: &[Example<'_>]) -> Option<&'static str> {
    let can_fire = |example: &Example<'_>| example.condition(set, &example.matches[0]).can_hold();
    if examples.is_empty() {
        return Some("no instruction has all that it asks for");
    }
    if !examples.iter().any(can_fire) {
        return Some("its conditions cannot hold");
    }
    let parts = match rule.last_action() {
        Some(ActionKind::Lanewise) => Some((Class::VECTOR, "`lanewise` needs a vector")),
        Some(ActionKind::Fieldwise) => Some((Class::AGGREGATE, "`fieldwise` needs a struct or an array")),
        _ => None,
    };
    if !asks_simply(rule) || parts.is_none() && rule.guard.is_none() {
        return None;
    }
    let samples = Samples::new(&[rule]);
    if examples.iter().any(|example| samples.apply(example).next().is_none()) {
        return None;
    }
    let typed = || examples.iter().flat_map(|example| samples.apply(example));
    if !typed().any(|example| can_fire(&example)) {
        return Some("its guard holds for no type that it matches");
    }
    let (class, why) = parts?;
    let has_parts = |example: Example<'_>| {
        example
            .values
            .iter()
            .any(|value| value.kind == Kind::Rest || value.ty.as_ref().is_some_and(|ty| class.admits(ty)))
    };
    (!typed().any(has_parts)).then_some(why)
}

/// Whether the guard asks so little of types that the samples stand for all of them.
fn asks_simply(rule: &Rule) -> bool {
    let (mut simple, mut types) = (true, Vec::new());
    for (clause, _) in rule.guard.iter().flat_map(|guard| &guard.clauses) {
        clause.walk(&mut |part| {
            use Builtin::*;
            match part {
                Expr::Var(variable) if rule.variables[variable.index()].sort != Sort::Type => simple = false,
                Expr::Var(_) | Expr::Query(Query::Type, ..) if !types.contains(&part) => types.push(part),
                Expr::Builtin(
                    Bits | Element | OneOf | Aggregate | Vector | Integer | Floating | Pointer,
                    _,
                ) => {}
                Expr::Binary(operator, _) => simple &= operator.is_comparison(),
                Expr::Builtin(..) | Expr::Make(..) => simple = false,
                _ => {}
            }
        });
    }
    let mut ascriptions = rule.nodes.iter().flat_map(|node| &node.ascriptions);
    simple && types.len() <= 1 && ascriptions.all(|(ty, _)| matches!(ty, Expr::Const(_) | Expr::Var(_)))
}
