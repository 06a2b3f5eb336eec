//! Rules that undo each other, or themselves: run on its own example, a rule keeps coming back.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::annotations::States;
use super::condition::Condition;
use super::example::{Example, Match};
use super::index::Relation;
use super::rivals::{Groups, Rival, Rivals};
use super::samples::Samples;
use super::value::{Instruction, Kind, Value, ValueId};
use super::{place, warning, with_instance};
use crate::annotation::Place;
use crate::datum::Datum;
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::name::{Name, covers_name};
use crate::op::{Op, Traits};
use crate::rule::{ActionKind, Callee, Level, NodeId, NodeKind, Operation, Rule, RuleId, RuleSet, StageId};
use crate::typing::Typing;

/// A rule that fires this often in one chain of rewrites is taken not to stop.
const RETURNS: usize = 8;
/// The rewrites that are followed from one example, for each time that its rule has fired.
const REWRITES_PER_RETURN: usize = 25;
/// The steps in which two values are compared.
const MAX_COMPARISONS: usize = 200;
/// The rules that are listed as able to match what one rule builds.
const MAX_FOLLOWERS: usize = 16;
/// The followers, at any distance, among which a rule is looked for.
const MAX_REACHED: usize = 256;

/// The directed rules by level and stage.
type Stages<'s> = Groups<'s, (Level, Option<StageId>)>;

pub(super) fn find(rivals: &Rivals<'_>) -> Vec<Diagnostic> {
    let set = rivals.set;
    let stages: Stages<'_> = Groups::new(rivals.directed(), |rule| (rule.header.level, rule.header.stage));
    let followers = Followers::new(rivals, &stages);
    let (mut warnings, mut reported) = (Vec::new(), FxHashMap::<RuleId, Vec<Vec<RuleId>>>::default());
    for rival in rivals.directed().filter(|rival| !rival.rule.header.once && followers.may_return(rival.id)) {
        let cycle_from = |example: Example<'_>| {
            let mut run =
                Run { set, stages: &stages, start: rival.id, example, chain: Vec::new(), rewrites: 0 };
            run.goes_on(run.example.root()).then(|| run.last_round())
        };
        let mut suspects = rival.examples.iter().flatten().filter(|it| feeds_a_rule(set, &stages, it));
        let found =
            suspects.find_map(|example| Samples::new(&[rival.rule]).apply(example).find_map(cycle_from));
        let Some(cycle) = found else { continue };
        let mut known = reported.get(&rival.id).into_iter().flatten();
        if !known.any(|known| cycle.iter().all(|rule| known.contains(rule))) {
            warnings.push(report(&cycle.iter().map(|&id| &set[id]).collect::<Vec<_>>()));
            cycle.iter().for_each(|&rule| reported.entry(rule).or_default().push(cycle.clone()));
        }
    }
    warnings
}

/// For each rule, those that may match what it builds. `None` if they are too many to list.
struct Followers(Vec<Option<Vec<RuleId>>>);

impl Followers {
    fn new(rivals: &Rivals<'_>, stages: &Stages<'_>) -> Self {
        let of = |rival: &Rival<'_>| {
            let found = stages.find(rival.rule, &rival.built, Relation::Meets);
            let followers: Vec<_> = found.take(MAX_FOLLOWERS + 1).collect();
            (followers.len() <= MAX_FOLLOWERS).then_some(followers)
        };
        Followers(rivals.all().iter().map(of).collect())
    }

    /// Whether a rule may follow itself as soon as a run needs it to. Most cannot, and need no run.
    fn may_return(&self, start: RuleId) -> bool {
        let (mut seen, mut reached) = (FxHashSet::default(), vec![start]);
        for _ in 0..2 * REWRITES_PER_RETURN {
            for rule in std::mem::take(&mut reached) {
                let Some(followers) = &self.0[rule.index()] else { return true };
                reached.extend(followers.iter().filter(|&&follower| seen.insert(follower)));
            }
            if seen.contains(&start) || seen.len() > MAX_REACHED {
                return true;
            }
        }
        false
    }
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
fn feeds_a_rule<'r>(set: &'r RuleSet, stages: &Stages<'_>, example: &Example<'r>) -> bool {
    let mut after = example.clone();
    after.rewrite(example.matches[0].clone(), example.root(), false).into_iter().any(|value| {
        let sketches = after.sketches(set, value);
        let mut rules = stages.find(example.matches[0].rule, &sketches, Relation::Covers);
        rules.any(|id| after.sure_match(&set[id], value).is_some())
    })
}

/// Whether a rule computes a parameter or a result from a new one. Any other rule on symbols may be idle the second
/// time, or builds in other functions, and an example shows neither.
fn makes_signature_anew(rule: &Rule) -> bool {
    let Some(ActionKind::Replace(value)) = rule.last_action() else { return false };
    let is_computed = |op: Op| !op.is_cast() && !op.is(Traits::SYMBOL);
    matches!(rule.root.symbol(), Some(Op::Parameter | Op::Result))
        && rule[value].operation().and_then(|it| it.op).is_some_and(is_computed)
}

/// The rules of one stage at work on an example.
struct Run<'a, 'r> {
    set: &'r RuleSet,
    stages: &'a Stages<'a>,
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
        if self.rewrites > REWRITES_PER_RETURN * (self.returns() + 1)
            || !condition.is_about_facts()
            || self.chain.is_empty() && id != self.start
        {
            return false;
        }
        let built = self.example.rewrite(found, value, true);
        self.chain.push((id, condition));
        if self.returns() > RETURNS || built.into_iter().rev().any(|value| self.goes_on(value)) {
            return true;
        }
        self.chain.pop();
        false
    }

    fn returns(&self) -> usize {
        self.chain.iter().filter(|(id, _)| *id == self.start).count()
    }

    fn winner(&self, value: ValueId) -> Option<(RuleId, Match<'r>, Condition)> {
        let sketches = self.example.sketches(self.set, value);
        let firing = self.stages.find(&self.set[self.start], &sketches, Relation::Covers).filter_map(|id| {
            if self.set[id].header.once && self.chain.iter().any(|(earlier, _)| *earlier == id) {
                return None;
            }
            let found = self.example.sure_match(&self.set[id], value)?;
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
            if !round.contains(id) {
                round.push(*id);
            }
        }
        round
    }
}

impl<'r> Example<'r> {
    /// The instructions that a rule builds for `root`. There are none if it rebuilds what is there, or
    /// does what an example cannot follow.
    fn rewrite(&mut self, mut found: Match<'r>, root: ValueId, typed: bool) -> Vec<ValueId> {
        let (rule, first) = (found.rule, self.values.len());
        if rule.changes_symbols() && !makes_signature_anew(rule) {
            return Vec::new();
        }
        let mut typing = Typing::new(&rule.nodes, rule.variables.len());
        for action in rule.actions() {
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
            NodeKind::Sequence(steps) if !steps.is_empty() => {
                for &step in steps {
                    found.values[node.index()] = Some(self.build(found, step, root, typed)?);
                }
                return found.values[node.index()];
            }
            NodeKind::Sequence(_)
            | NodeKind::If(_)
            | NodeKind::Loop(_)
            | NodeKind::LoopVariable
            | NodeKind::Again(_)
            | NodeKind::Exit(_) => {
                for part in rule[node].children() {
                    self.build(found, part, root, typed)?;
                }
                Kind::Unknown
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
        let old_is_open = old.operands.iter().any(|&operand| self.is_rest(operand));
        new.operands.clear();
        for &operand in &operation.operands {
            match &found.rule[operand].kind {
                NodeKind::FromRoot(taken) => {
                    // A `..` of the example is any number of operands, so it can be taken only whole.
                    let picked = taken.pick(old.op, &old.operands, &[])?;
                    if old_is_open && !(taken.is_list() && picked.len() == old.operands.len()) {
                        return None;
                    }
                    new.operands.extend(picked);
                }
                _ => new.operands.push(self.build(found, operand, root, typed)?),
            }
        }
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
        let has_root_callee = || {
            new.callee.as_deref().zip(old.callee.as_deref()).is_some_and(|(new, old)| covers_name(new, old))
        };
        if old.op.is_some_and(|op| operation.is_like(op, has_root_callee)) {
            let is_kept = |states: &States| {
                !matches!(states.place, Place::Operand(_))
                    && !operation.annotations.iter().any(|it| states.is_about(it))
            };
            new.annotations.extend(old.annotations.into_iter().filter(is_kept));
            new.properties
                .extend(old.properties.into_iter().filter(|(it, _)| operation.property(*it).is_none()));
        }
        Some(new)
    }

    /// Whether a new value says nothing else than an old one.
    fn is_copy(&self, new: ValueId, old: ValueId) -> bool {
        let (mut pending, mut steps) = (vec![(new, old)], 0..MAX_COMPARISONS);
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
