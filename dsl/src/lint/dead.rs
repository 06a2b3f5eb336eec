//! Rules that can never fire: the guard is false, or another rule always takes their root.

use rustc_hash::FxHashSet;

use super::condition::Condition;
use super::example::Example;
use super::rivals::Rivals;
use super::samples::Samples;
use super::value::{Instruction, Kind, ValueId};
use super::{place, warning, with_instance};
use crate::builtin::{Builtin, Query};
use crate::datum::Sort;
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::rule::{ActionKind, NodeKind, Rule, RuleId, RuleKind, RuleSet};
use crate::source::Span;
use crate::types::Class;

#[derive(Default)]
pub(super) struct Dead {
    pub(super) rules: FxHashSet<RuleId>,
    pub(super) warnings: Vec<Diagnostic>,
}

pub(super) fn find(set: &RuleSet, rivals: &Rivals<'_>) -> Dead {
    let mut dead = Dead::default();
    // A guard may well rule out some rows of a `for`, so an item is reported only if all are.
    let (mut impossible, mut possible) = (Vec::new(), FxHashSet::default());
    for (id, rule) in set.iter() {
        let examples = Example::of(rule);
        match examples.as_deref().and_then(|examples| obstacle(set, rule, examples)) {
            Some(why) => impossible.push((rule, why)),
            None => {
                possible.insert(rule.item());
                let Some(warning) = examples.and_then(|examples| shadowed(set, rivals, id, &examples)) else {
                    continue;
                };
                dead.warnings.push(warning);
            }
        }
        dead.rules.insert(id);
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
    let parts = match last_action(rule) {
        Some(ActionKind::Lanewise) => Some((Class::VECTOR, "`lanewise` needs a vector")),
        Some(ActionKind::Fieldwise) => Some((Class::AGGREGATE, "`fieldwise` needs a struct or an array")),
        _ => None,
    };
    if !asks_simply(rule) || parts.is_none() && rule.guard.is_none() {
        return None;
    }
    let samples = Samples::new(&[rule]);
    let typed: Vec<Vec<_>> = examples.iter().map(|example| samples.apply(example).collect()).collect();
    if typed.iter().any(Vec::is_empty) {
        return None;
    }
    if !typed.iter().flatten().any(can_fire) {
        return Some("its guard holds for no type that it matches");
    }
    let (class, why) = parts?;
    let has_parts = |example: &Example<'_>| {
        example
            .values
            .iter()
            .any(|value| value.kind == Kind::Rest || value.ty.as_ref().is_some_and(|ty| class.admits(ty)))
    };
    (!typed.iter().flatten().any(has_parts)).then_some(why)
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

fn last_action(rule: &Rule) -> Option<ActionKind> {
    if let RuleKind::Directed(actions) = &rule.kind { actions.last().map(|action| action.kind) } else { None }
}

fn shadowed<'r>(
    set: &'r RuleSet,
    rivals: &Rivals<'r>,
    id: RuleId,
    examples: &[Example<'r>],
) -> Option<Diagnostic> {
    let (rule, first) = (&set[id], &examples[0]);
    let action = last_action(rule)?;
    let goes_first = |&(other_id, other): &(RuleId, &Rule)| {
        // These actions pass over some of the roots that they match.
        let may_decline = matches!(
            last_action(other),
            Some(ActionKind::Inline | ActionKind::Lanewise | ActionKind::Fieldwise)
        );
        let wins =
            other.header.stage == rule.header.stage && (other.specificity, id) > (rule.specificity, other_id);
        (wins || other.header.stage < rule.header.stage)
            && (!may_decline || last_action(other) == Some(action))
    };
    let mut candidates = rivals.at(rule.header.level, &first[first.root()].kind).filter(goes_first);
    let (_, other) = candidates.find(|(_, other)| {
        examples.iter().all(|example| always_fires(set, other, example))
            && (other.header.stage == rule.header.stage || leaves_none(set, other, rule, examples))
    })?;
    let stage = &set.stages[other.header.stage?.index()].name;
    let (label, help): (String, String) = match other.header.stage == rule.header.stage {
        true => (
            "this matches all that it does, and wins".into(),
            "make it more specific than the other, or remove one".into(),
        ),
        false => (
            format!("this runs first, in stage `{stage}`"),
            format!(
                "to go before it, put a more specific rule under `stage {stage}`, or load this file first"
            ),
        ),
    };
    let message = format!("`{}` can never fire: it is shadowed by `{}`", rule.name(), other.name());
    Some(warning(rule, message).label(place(other), with_instance(&label, other)).help(help))
}

/// Whether `other` fires on the example whenever the example's own rule would.
fn always_fires<'r>(set: &RuleSet, other: &'r Rule, example: &Example<'r>) -> bool {
    if example.sure_match(other, example.root()).is_none() {
        return false;
    }
    let samples = Samples::new(&[example.matches[0].rule, other]);
    let mut fires = false;
    let covered = samples.apply(example).all(|typed| {
        let own = typed.condition(set, &typed.matches[0]);
        let found = typed.sure_match(other, typed.root());
        let others = found.map_or(Condition::Known(false), |found| typed.condition(set, &found));
        fires |= own.can_hold();
        !Condition::All(vec![own, others.negated()]).can_hold()
    });
    covered && fires
}

/// Whether nothing that `earlier` removes in its stage can come back by the stage of `rule`.
fn leaves_none(set: &RuleSet, earlier: &Rule, rule: &Rule, examples: &[Example<'_>]) -> bool {
    let looks_around = |(clause, _): &(Expr, Span)| {
        let mut found = false;
        clause.walk(&mut |part| {
            found |= matches!(
                part,
                Expr::Search(..) | Expr::Number(_) | Expr::Identical(..) | Expr::Query(_, Some(_), _)
            )
        });
        found
    };
    let has_constant =
        earlier.nodes.iter().any(|node| matches!(node.kind, NodeKind::Number(_) | NodeKind::Special(_)));
    let depends_on_root_alone = earlier.specificity.operations == 1
        && earlier.scope.is_none()
        && !has_constant
        && !earlier.guard.iter().flat_map(|guard| &guard.clauses).any(looks_around);
    let is_root = |made: Instruction| {
        examples
            .iter()
            .any(|it| !matches!(&it[it.root()].kind, Kind::Instruction(root) if root.meet(&made).is_none()))
    };
    let may_build = |other: &Rule| {
        // `lanewise` and `fieldwise` build copies of their root.
        let copies = matches!(last_action(other), Some(ActionKind::Lanewise | ActionKind::Fieldwise));
        let built = if copies { &other.nodes } else { other.terms() };
        built
            .iter()
            .filter_map(|node| node.operation())
            .any(|it| is_root(Instruction::of(it, |_| ValueId::new(0))))
    };
    let stages = earlier.header.stage..=rule.header.stage;
    let mut between = set.rules.iter().filter(|it| stages.contains(&it.header.stage));
    depends_on_root_alone
        && !between
            .any(|it| (it.header.stage != earlier.header.stage || std::ptr::eq(it, earlier)) && may_build(it))
}
