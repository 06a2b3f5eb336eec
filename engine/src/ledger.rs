//! The account of a run: fuel, statistics, the trace, and the misses of explained rules.

use std::collections::VecDeque;

use dsl::{RuleId, Span};

use crate::fragment::{Evidence, Names};
use crate::ir::Value;
use crate::legality::Legality;
use crate::outcome::{EqualEdits, Error, Miss, Options, OutOfFuel, Outcome, Record};
use crate::program::{Context, Program};

/// How many of the latest rewrites are blamed when rules never stop.
const RECENT: usize = 64;

/// How many kinds of miss are kept for each rule.
const MAX_KINDS: usize = 100;

/// How near a rule came to firing at one root.
pub(crate) struct Failure {
    pub(crate) rule: RuleId,
    pub(crate) progress: u32,
    pub(crate) span: Span,
    pub(crate) why: String,
    /// The value that failed to match the part of the rule at `span`.
    pub(crate) part: Option<Value>,
}

impl Failure {
    /// The progress of a match that held in full.
    pub(crate) const MATCHED: u32 = u32::MAX;
}

pub(crate) struct Ledger<'a> {
    pub(crate) options: &'a Options,
    pub(crate) outcome: Outcome,
    pub(crate) legality: Legality,
    /// How many rewrites there have been.
    pub(crate) count: u64,
    recent: VecDeque<RuleId>,
}

impl<'a> Ledger<'a> {
    pub(crate) fn new(options: &'a Options, program: &Program<'_>) -> Self {
        let outcome = Outcome { fired: vec![0; program.rules.rules.len()], ..Outcome::default() };
        Ledger { options, outcome, legality: Legality::new(program), count: 0, recent: VecDeque::new() }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.outcome.out_of_fuel.is_some()
    }

    pub(crate) fn verifies(&self) -> bool {
        self.options.verify_from.is_some_and(|first| self.count >= first)
    }

    /// Counts a rewrite that is about to be made; `false` if there is no fuel for it.
    pub(crate) fn admit(&mut self, context: Context<'_>, rules: &[RuleId], root: Value) -> bool {
        if self.options.fuel == Some(self.count) {
            self.outcome.out_of_fuel = Some(OutOfFuel { last: self.recent.back().copied() });
            return false;
        }
        self.count += 1;
        rules.iter().for_each(|rule| self.outcome.fired[rule.index()] += 1);
        self.recent.extend(rules);
        self.recent.drain(..self.recent.len().saturating_sub(RECENT));
        if let Some(&rule) = rules.first() {
            self.legality.remember(context, rule, root);
        }
        if self.options.trace {
            let is_derived = context.module.origin(root).is_some();
            self.outcome.edits.push(Record { rules: rules.into(), place: context.place(root), is_derived });
        }
        true
    }

    /// Files an edit under what there is to judge of it.
    pub(crate) fn keep_evidence(
        &mut self,
        context: Context<'_>,
        rules: &[RuleId],
        root: Value,
        evidence: Evidence,
        names: impl FnOnce() -> Vec<[Names; 2]>,
    ) {
        let is_assumed = rules.iter().any(|&rule| context.program.rules[rule].header.assume.is_some());
        let key = (rules.into(), if is_assumed { Evidence::Assumed } else { evidence });
        let first = || EqualEdits { count: 0, place: context.place(root), names: names() };
        self.outcome.evidence.entry(key).or_insert_with(first).count += 1;
    }

    /// The same for an edit of which no fragment can be taken, if evidence is kept at all.
    pub(crate) fn lacks_evidence(
        &mut self,
        context: Context<'_>,
        rules: &[RuleId],
        root: Value,
        why: &'static str,
    ) {
        if self.options.keeps_evidence {
            self.keep_evidence(context, rules, root, Evidence::Missing(why), Vec::new);
        }
    }

    pub(crate) fn endless(&self, name: &str) -> Error {
        let mut rules = Vec::from(self.recent.clone());
        rules.sort_unstable();
        rules.dedup();
        Error::Endless { rules, function: format!("@{name}") }
    }

    /// Adds a miss, or counts it if there is one of its kind.
    pub(crate) fn record_miss(&mut self, context: Context<'_>, root: Value, failure: Failure) {
        let (rules, Failure { rule, progress, span, why, part }) = (context.program.rules, failure);
        let misses = &mut self.outcome.misses;
        let own: Vec<_> =
            (0..misses.len()).filter(|&it| rules[misses[it].rule].item() == rules[rule].item()).collect();
        if let Some(&known) = own.iter().find(|&&it| misses[it].span == span && misses[it].why == why) {
            misses[known].count += 1;
            return;
        }
        if own.len() >= MAX_KINDS {
            let farthest = own.iter().copied().min_by_key(|&it| misses[it].progress);
            let Some(farthest) = farthest.filter(|&it| misses[it].progress < progress) else { return };
            misses.remove(farthest);
        }
        let module = context.module;
        let part =
            part.filter(|&part| part != root && module.is_instruction(part) && module.origin(part).is_none());
        let (place, part) = (context.place(root), part.map(|part| context.place(part).text));
        misses.push(Miss { rule, place, part, count: 1, span, why, progress });
    }
}
