//! Tries the cases of one item, and sums them up in a verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use dsl::{ActionKind, Datum, Level, Rule, RuleKind, Type};

use super::case::Case;
use super::item::Item;
use super::variant::{self, Replacement};
use super::{choices, unfolding, usual, walk};
use crate::question::Question;
use crate::refinement::Outcome;
use crate::solver::Solver;
use crate::verdict::{Caveat, Counterexample, Gap, Proof, Verdict};

/// A case that z3 cannot finish is seldom alone, so after this many only narrower ones are tried.
const MAX_UNFINISHED: usize = 2;
/// A message names this many rows of a `for`, and counts the rest.
const MAX_NAMED_ROWS: usize = 4;

/// What the cases of an item have shown so far.
#[derive(Default)]
struct Trial {
    held: Vec<Coordinates>,
    /// The cases that are in doubt or were not tried.
    undecided: Vec<Coordinates>,
    reread: Vec<String>,
    caveats: BTreeSet<Caveat>,
    samples: BTreeMap<String, BTreeSet<Datum>>,
    /// The first reason why there is no proof.
    gap: Option<Gap>,
    /// Whether that reason is z3's limit.
    ran_out: bool,
    /// The width of each case that z3 could not finish.
    unfinished: Vec<u32>,
}

/// Where a case is in its rule.
struct Coordinates {
    /// The `for` variables.
    row: String,
    types: Vec<Type>,
}

pub(crate) fn run(item: Item<'_>, solver: &mut Solver) -> io::Result<Verdict> {
    let mut trial = Trial::default();
    solver.start_rule();
    for rule in item.instances {
        if let Some(example) = trial.instance(item, rule, solver)? {
            return Ok(Verdict::Refuted(example));
        }
    }
    Ok(trial.verdict())
}

impl Coordinates {
    fn new(rule: &Rule, types: &[Type]) -> Self {
        Coordinates {
            row: rule.instance.split_whitespace().collect::<Vec<_>>().join(" "),
            types: types.into(),
        }
    }

    fn widest(&self) -> Option<&Type> {
        self.types.iter().max_by_key(|ty| (ty.bits(), ty.lanes()))
    }

    fn width(&self) -> u32 {
        self.widest().and_then(Type::bits).unwrap_or(0)
    }
}

impl Trial {
    fn instance(
        &mut self,
        item: Item<'_>,
        rule: &Rule,
        solver: &mut Solver,
    ) -> io::Result<Option<Counterexample>> {
        // These state no value, so no match can make them wrong.
        match rule.last_action().filter(|_| rule.header.level == Level::Llvm) {
            Some(ActionKind::Inline | ActionKind::ConstantFold) => {
                self.caveats.insert(Caveat::Llvm);
                return Ok(None);
            }
            Some(ActionKind::Split) => return Ok(None),
            _ => {}
        }
        let directions: &[bool] = if item.lacks_converse(rule) { &[false, true] } else { &[false] };
        let (variants, mut unfit) = (variant::variants(item.set, rule), BTreeMap::new());
        for variant in &variants {
            let cases = match variant.as_ref().map_err(Gap::clone).and_then(choices::cases) {
                Ok(cases) => cases,
                Err(gap) => {
                    self.leave_open(Coordinates::new(rule, &[]), gap);
                    continue;
                }
            };
            let counted = self.held.len() + self.undecided.len();
            for (index, case) in cases.iter().enumerate() {
                for &converse in directions {
                    let at = Coordinates::new(rule, &case.chosen);
                    if self.is_hopeless(&at) {
                        self.undecided.push(at);
                        break;
                    }
                    // Past the budget, a row or an alternative gets only its first case, where most mistakes show.
                    let outcome = match index > 0 && solver.is_rule_over_budget() {
                        true => Outcome::Unfinished,
                        false => self.case(case, converse, solver)?,
                    };
                    match outcome {
                        Outcome::Impossible => break,
                        Outcome::Holds => self.held.push(at),
                        Outcome::Fails(example) => return Ok(Some(example)),
                        Outcome::Open(gap) => self.leave_open(at, gap),
                        Outcome::Unfinished => {
                            self.unfinished.push(at.width());
                            self.ran_out |= self.gap.is_none();
                            self.leave_open(at, Gap(format!("z3 could not finish it{}", case.place())));
                        }
                    }
                }
            }
            // Of the variants of one alternative, some may have a number of operands that nothing fits.
            let alternative = variant.as_ref().map(|variant| variant.taken.clone()).unwrap_or_default();
            *unfit.entry(alternative).or_insert(true) &= self.held.len() + self.undecided.len() == counted;
        }
        if unfit.values().any(|&is_unfit| is_unfit) {
            let reason = match rule.root.symbol() {
                Some(_) => "it changes a signature in a way that has no round trip",
                None => "none of the usual types fits it",
            };
            self.leave_open(Coordinates::new(rule, &[]), Gap(reason.into()));
        }
        Ok(None)
    }

    fn case(&mut self, case: &Case<'_>, converse: bool, solver: &mut Solver) -> io::Result<Outcome> {
        if case.variant.replacement == Replacement::Pending {
            return self.pending_case(case, solver);
        }
        let question = Question {
            encode: &|terms, rounds| walk::claim(terms, case, converse, rounds),
            is_past_proving: self.gap.is_some(),
        };
        let mut outcome = question.ask(solver, &mut self.caveats)?;
        match &mut outcome {
            Outcome::Holds => {
                self.reread.extend(case.variant.reread(converse));
                for (name, value) in &case.samples {
                    self.samples.entry(name.clone()).or_default().insert(value.clone());
                }
            }
            Outcome::Fails(example) => {
                let rule = case.variant.rule;
                example.instance = Coordinates::new(rule, &[]).row;
                example.backward = converse != matches!(rule.kind, RuleKind::Equality { reversed: true, .. });
            }
            _ => {}
        }
        Ok(outcome)
    }

    fn pending_case(&mut self, case: &Case<'_>, solver: &mut Solver) -> io::Result<Outcome> {
        let unfolded = unfolding::unfold(case);
        match unfolded.as_ref().map_err(Gap::clone).and_then(|unfolded| case.variant.unfolded(unfolded)) {
            Ok(variant) => match case.carried_to(&variant) {
                Some(case) => self.case(&case, false, solver),
                None => Ok(Outcome::Impossible),
            },
            Err(gap) => Ok(Outcome::Open(gap)),
        }
    }

    fn is_hopeless(&self, case: &Coordinates) -> bool {
        self.unfinished.len() >= MAX_UNFINISHED && self.unfinished.iter().any(|&width| width <= case.width())
    }

    fn leave_open(&mut self, case: Coordinates, gap: Gap) {
        self.undecided.push(case);
        self.gap.get_or_insert(gap);
    }

    fn verdict(mut self) -> Verdict {
        self.reread.sort();
        self.reread.dedup();
        let (rows, types) = (self.rows_that_hold(), self.types_that_hold());
        let samples = self
            .samples
            .into_iter()
            .map(|(name, values)| Caveat::Samples(name, values.into_iter().collect()));
        self.caveats.extend(samples);
        let proof = Proof { types, reread: self.reread, caveats: self.caveats };
        let reason = match self.gap {
            None => return Verdict::Proved(proof),
            Some(Gap(reason)) if self.ran_out => reason,
            Some(gap) => return Verdict::Unknown(gap),
        };
        Verdict::Unknown(Gap(match rows {
            _ if !proof.types.is_empty() => format!("{reason}; it holds{proof}"),
            Some(rows) => format!("{reason}; it holds for {rows}{proof}"),
            None => reason,
        }))
    }

    /// Types such that every case made of them alone holds, in every row, alternative and direction.
    fn types_that_hold(&self) -> Vec<Type> {
        let blamed: Option<Vec<_>> = self.undecided.iter().map(Coordinates::widest).collect();
        let Some(blamed) = blamed else { return Vec::new() };
        let blameless = self.held.iter().filter(|case| !case.types.iter().any(|ty| blamed.contains(&ty)));
        let mut types: Vec<_> = blameless.flat_map(|case| case.types.clone()).collect();
        types.sort_by_key(usual::order);
        types.dedup();
        types
    }

    /// The rows of a `for` that leave no type open, and hold.
    fn rows_that_hold(&self) -> Option<String> {
        let open = self.held.iter().filter(|case| !case.types.is_empty());
        let others: Vec<_> = open.chain(&self.undecided).map(|case| &*case.row).collect();
        let mut rows: Vec<_> =
            self.held.iter().map(|case| &*case.row).filter(|row| !others.contains(row)).collect();
        rows.dedup();
        match rows.len() {
            0 => None,
            1..=MAX_NAMED_ROWS => Some(rows.join(" and for ")),
            count => Some(format!(
                "{} and {} more",
                rows[..MAX_NAMED_ROWS].join(" and for "),
                count - MAX_NAMED_ROWS
            )),
        }
    }
}
