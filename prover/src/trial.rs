//! Tries the cases of one item, and sums them up in a verdict.

use std::io;

use dsl::{Rule, Type};

use crate::case::{self, Case};
use crate::form::Replacement;
use crate::item::Item;
use crate::refinement::{self, Outcome};
use crate::solver::Solver;
use crate::term::Terms;
use crate::verdict::{Counterexample, Gap, Proof, Stop, Verdict};
use crate::{claim, form, unfolding, usual};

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
        let directions: &[bool] = if item.lacks_converse(rule) { &[false, true] } else { &[false] };
        for form in form::forms(item.set, rule) {
            let cases = match form.as_ref().map_err(Gap::clone).and_then(case::cases) {
                Ok(cases) => cases,
                Err(gap) => {
                    self.leave_open(Coordinates::new(rule, &[]), gap);
                    continue;
                }
            };
            let counted = self.held.len() + self.undecided.len();
            for case in &cases {
                for &converse in directions {
                    let at = Coordinates::new(rule, &case.chosen);
                    if self.is_hopeless(&at) {
                        self.undecided.push(at);
                        break;
                    }
                    match self.case(case, converse, solver)? {
                        Outcome::Impossible => break,
                        Outcome::Holds => self.held.push(at),
                        Outcome::Fails(example) => return Ok(Some(example)),
                        Outcome::Open(gap) => self.leave_open(at, gap),
                        Outcome::Unfinished => {
                            self.unfinished.push(at.width());
                            self.ran_out |= self.gap.is_none();
                            self.leave_open(
                                at,
                                Gap::Value(format!("z3 could not finish it{}", case.place())),
                            );
                        }
                    }
                }
            }
            if self.held.len() + self.undecided.len() == counted {
                self.leave_open(
                    Coordinates::new(rule, &[]),
                    Gap::Value("none of the usual types fits it".into()),
                );
            }
        }
        Ok(None)
    }

    fn case(&mut self, case: &Case<'_>, converse: bool, solver: &mut Solver) -> io::Result<Outcome> {
        if case.form.replacement == Replacement::Pending {
            return self.pending_case(case, solver);
        }
        let terms = Terms::default();
        let outcome = match claim::claim(&terms, case, converse) {
            Ok(claim) => match claim.machine.certain_doubt() {
                // The rule is past proving, and this case cannot refute it.
                Some(reason) if self.gap.is_some() => Outcome::Open(Gap::Value(reason.into())),
                _ => refinement::check(&claim, solver)?,
            },
            Err(Stop::Impossible) => Outcome::Impossible,
            Err(Stop::Gap(gap)) => Outcome::Open(gap),
        };
        if matches!(outcome, Outcome::Holds) {
            self.reread.extend(case.form.reread(converse));
        }
        Ok(outcome)
    }

    fn pending_case(&mut self, case: &Case<'_>, solver: &mut Solver) -> io::Result<Outcome> {
        let rule = unfolding::unfold(case);
        match rule.as_ref().map_err(Gap::clone).and_then(|rule| case.form.unfolded(rule)) {
            Ok(form) => match case.carried_to(&form) {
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
        let (rows, proof) =
            (self.rows_that_hold(), Proof { types: self.types_that_hold(), reread: self.reread });
        let reason = match self.gap {
            None => return Verdict::Proved(proof),
            Some(Gap::Value(reason)) if self.ran_out => reason,
            Some(gap) => return Verdict::Unknown(gap),
        };
        Verdict::Unknown(Gap::Value(match rows {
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
