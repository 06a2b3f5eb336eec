//! Rules that undo each other, or themselves: run on its own example, a rule keeps coming back.

use std::cmp::Reverse;

use super::condition::Condition;
use super::example::{Example, Match};
use super::rivals::Rivals;
use super::samples::Samples;
use super::value::{Instruction, Kind, Value, ValueId};
use super::{place, warning, with_instance};
use crate::datum::Datum;
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::name::Name;
use crate::rule::{ActionKind, Callee, NodeId, NodeKind, Operation, Rule, RuleId, RuleKind, RuleSet};
use crate::typing::Typing;

/// A rule that fires this often in one chain of rewrites is taken not to stop.
const RETURNS: usize = 8;
/// The rewrites that are followed from one example.
const MAX_REWRITES: usize = 200;

pub(super) fn find(set: &RuleSet, rivals: &Rivals<'_>) -> Vec<Diagnostic> {
    let mut reported: Vec<Vec<RuleId>> = Vec::new();
    for (id, rule) in rivals.all() {
        let cycle = |example: &Example<'_>| {
            let mut run =
                Run { set, rivals, start: id, example: example.clone(), chain: Vec::new(), rewrites: 0 };
            run.goes_on(example.root()).then(|| run.last_round())
        };
        let examples = Example::of(rule).unwrap_or_default();
        let mut suspects = examples.iter().filter(|example| feeds_a_rule(rivals, example));
        let found =
            suspects.find_map(|example| Samples::new(&[rule]).apply(example).find_map(|typed| cycle(&typed)));
        let is_known =
            |cycle: &Vec<RuleId>| reported.iter().any(|known| cycle.iter().all(|rule| known.contains(rule)));
        reported.extend(found.filter(|cycle| !is_known(cycle)));
    }
    reported.iter().map(|cycle| report(&cycle.iter().map(|&id| &set[id]).collect::<Vec<_>>())).collect()
}

fn report(cycle: &[&Rule]) -> Diagnostic {
    let names: Vec<_> = cycle.iter().map(|rule| format!("`{}`", rule.name())).collect();
    let (message, help) = match &names[..] {
        [others @ .., last] if !others.is_empty() => (
            format!("{} and {last} undo each other, and never stop", others.join(", ")),
            "put them in different stages, or write an equality with `<=>`",
        ),
        _ => (
            format!("{} matches its own result, and never stops", names[0]),
            "add a guard that the result fails, or write an equality with `<=>`",
        ),
    };
    let label = |warning: Diagnostic, rule: &&Rule| {
        warning.label(place(rule), with_instance("then this matches", rule))
    };
    cycle[1..].iter().fold(warning(cycle[0], message), label).help(help)
}

/// Whether, types aside, a rule of the same stage could match what the example's rule builds.
fn feeds_a_rule<'r>(rivals: &Rivals<'r>, example: &Example<'r>) -> bool {
    let (mut after, header) = (example.clone(), &example.matches[0].rule.header);
    after.rewrite(example.matches[0].clone(), example.root(), false).into_iter().any(|value| {
        let mut rules = rivals.at(header.level, &after[value].kind);
        rules.any(|(_, rule)| rule.header.stage == header.stage && after.sure_match(rule, value).is_some())
    })
}

/// The rules of one stage at work on an example.
struct Run<'a, 'r> {
    set: &'r RuleSet,
    rivals: &'a Rivals<'r>,
    start: RuleId,
    example: Example<'r>,
    /// The rules that have led to the value in hand, each with what it needs of the facts.
    chain: Vec<(RuleId, Condition)>,
    rewrites: usize,
}

impl<'r> Run<'_, 'r> {
    fn goes_on(&mut self, value: ValueId) -> bool {
        let Some((id, found, condition)) = self.winner(value) else { return false };
        self.rewrites += 1;
        if self.rewrites > MAX_REWRITES
            || !condition.is_about_facts()
            || self.chain.is_empty() && id != self.start
        {
            return false;
        }
        let built = self.example.rewrite(found, value, true);
        self.chain.push((id, condition));
        let has_returned = self.chain.iter().filter(|(id, _)| *id == self.start).count() > RETURNS;
        if has_returned || built.into_iter().rev().any(|value| self.goes_on(value)) {
            return true;
        }
        self.chain.pop();
        false
    }

    fn winner(&self, value: ValueId) -> Option<(RuleId, Match<'r>, Condition)> {
        let header = &self.set[self.start].header;
        let rules = self.rivals.at(header.level, &self.example[value].kind);
        let firing = rules.filter(|(_, rule)| rule.header.stage == header.stage).filter_map(|(id, rule)| {
            let found = self.example.sure_match(rule, value)?;
            let condition = self.example.condition(self.set, &found);
            let so_far = self.chain.iter().map(|(_, condition)| condition).chain([&condition]);
            Condition::All(so_far.cloned().collect()).can_hold().then_some((id, found, condition))
        });
        firing.min_by_key(|(id, found, _)| (Reverse(found.rule.specificity), *id))
    }

    /// The rules of the chain from the last return but one, each once.
    fn last_round(&self) -> Vec<RuleId> {
        let mut round = vec![self.start];
        let between = self.chain.rsplit(|(id, _)| *id == self.start).nth(1).unwrap_or_default();
        for (id, _) in between {
            round.extend((!round.contains(id)).then_some(*id));
        }
        round
    }
}

impl<'r> Example<'r> {
    /// The instructions that a rule builds for `root`. There are none if it rebuilds what is there, or
    /// does what an example cannot follow.
    fn rewrite(&mut self, mut found: Match<'r>, root: ValueId, typed: bool) -> Vec<ValueId> {
        let (rule, first) = (found.rule, self.values.len());
        let RuleKind::Directed(actions) = &rule.kind else { return Vec::new() };
        let mut typing = Typing::new(&rule.nodes, rule.variables.len());
        for action in actions {
            let (ActionKind::Build(term) | ActionKind::Replace(term)) = action.kind else {
                return Vec::new();
            };
            let Some(value) = self.build(&mut found, term, root, typed) else { return Vec::new() };
            if action.kind == ActionKind::Replace(term) {
                if self.is_copy(value, root) {
                    return Vec::new();
                }
                typing.link(rule.root.node, term);
            }
        }
        if typed && self.solve(&mut typing, &mut found).is_none() {
            return Vec::new();
        }
        let built = (first..self.values.len()).map(ValueId::new);
        built.filter(|&value| matches!(self[value].kind, Kind::Instruction(_))).collect()
    }

    fn build(&mut self, found: &mut Match<'r>, node: NodeId, root: ValueId, typed: bool) -> Option<ValueId> {
        if let Some(value) = found.values[node.index()] {
            return Some(value);
        }
        let rule = found.rule;
        let kind = match &rule[node].kind {
            NodeKind::Either(spellings) => return self.build(found, spellings[0], root, typed),
            NodeKind::Number(number) => match number.evaluate(&mut found.variables) {
                Datum::Absent if typed && !matches!(number, Expr::Var(_)) => return None,
                number => Kind::Number(Some(number).filter(|number| *number != Datum::Absent)),
            },
            NodeKind::Special(_) | NodeKind::Global(_) => Kind::of(&rule[node], |_| root),
            NodeKind::Operation(operation) => {
                Kind::Instruction(self.instruction(found, operation, root, typed)?)
            }
            _ => return None,
        };
        self.values.push(Value { kind, ty: None });
        found.values[node.index()] = Some(ValueId::new(self.values.len() - 1));
        found.values[node.index()]
    }

    fn instruction(
        &mut self,
        found: &mut Match<'r>,
        operation: &Operation,
        root: ValueId,
        typed: bool,
    ) -> Option<Instruction> {
        let mut new = Instruction::of(operation, |_| root);
        let Kind::Instruction(old) = self[root].kind.clone() else { return None };
        new.operands = match operation.operands[..] {
            [only] if found.rule[only].is_list() && found.values[only.index()].is_none() => {
                // A named list that is not followed is not the root's operands.
                (only > found.rule.root.node).then_some(old.operands)?
            }
            _ => operation
                .operands
                .iter()
                .map(|&it| self.build(found, it, root, typed))
                .collect::<Option<_>>()?,
        };
        if let Callee::Named(callee) = &operation.callee
            && let Name::Computed(spelling, _) = &callee.name
            && let Datum::Text(name) = spelling.evaluate(&mut found.variables)
        {
            new.callee = Some(name.to_string());
        }
        for flags in &operation.more_flags {
            if let Datum::Flags(flags) = flags.evaluate(&mut found.variables) {
                new.flags |= flags;
            }
        }
        if new.op == old.op {
            new.properties.retain(|(property, _)| operation.property(*property).is_some());
            new.properties
                .extend(old.properties.into_iter().filter(|(it, _)| operation.property(*it).is_none()));
        }
        Some(new)
    }

    /// Whether a new value says nothing else than an old one.
    fn is_copy(&self, new: ValueId, old: ValueId) -> bool {
        let (mut pending, mut steps) = (vec![(new, old)], 0..MAX_REWRITES);
        while let Some((new, old)) = pending.pop().filter(|_| steps.next().is_some()) {
            match (&self[new].kind, &self[old].kind) {
                _ if self.find(new) == self.find(old) => {}
                (Kind::Instruction(a), Kind::Instruction(b))
                    if a.flags == b.flags && a.operands.len() == b.operands.len() && a.meet(b).is_some() =>
                {
                    pending.extend(a.operands.iter().copied().zip(b.operands.iter().copied()));
                }
                (Kind::Number(None), Kind::Number(None)) => {}
                (a, b) if a.is_same_constant(b) || matches!(a, Kind::Global(_)) && a == b => {}
                _ => return false,
            }
        }
        true
    }
}
