//! Rules to SMT, and back to a verdict.
//!
//! A rule becomes *forms*, one for each of its alternatives. A form becomes *cases*, one for each
//! choice of types and properties. A case becomes a *claim*: that one side refines the other. z3
//! looks for inputs that break the claim.

#![forbid(unsafe_code)]
#![expect(clippy::mutable_key_type, reason = "a term is hashed by its id, which never changes")]

mod arithmetic;
mod case;
mod claim;
mod coverage;
mod encoder;
mod form;
mod guard;
mod refinement;
mod semantics;
mod solver;
mod term;
mod usual;
mod value;
mod verdict;

use std::io;

use dsl::{Rule, RuleKind, RuleSet};

use case::Case;
use refinement::Outcome;
use solver::Solver;
use term::Terms;
use verdict::Stop;
pub use verdict::{Counterexample, Gap, Proof, Verdict};

/// The work that z3 may spend on one question, in its own units, which do not depend on the machine.
pub const DEFAULT_LIMIT: u32 = 30_000_000;

/// A case that z3 cannot finish is seldom alone, so after this many the others of a rule are not tried.
const MAX_UNFINISHED: usize = 2;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "`prove` needs the z3 solver, which is not on the PATH\n\
         help: install it with `apt-get install z3`, `brew install z3` or `conda install -c conda-forge z3`"
    )]
    Missing,
    #[error("z3 failed: {0}")]
    Solver(#[from] io::Error),
}

/// A rule as it was written: all the instances of its `for`, and both directions of an equality.
#[derive(Clone, Copy)]
pub struct Item<'r> {
    set: &'r RuleSet,
    instances: &'r [Rule],
}

/// The directed rules and equalities of a set, in file order.
pub fn items(set: &RuleSet) -> impl Iterator<Item = Item<'_>> {
    set.items().filter(|instances| instances[0].rewrites()).map(move |instances| Item { set, instances })
}

impl<'r> Item<'r> {
    pub fn name(&self) -> &'r str {
        self.instances[0].name()
    }

    /// `file:line`.
    pub fn place(&self) -> String {
        self.set.place(self.instances[0].header.span)
    }

    /// Whether `rule` is an equality whose other direction cannot be matched, and so is no instance.
    fn lacks_converse(&self, rule: &Rule) -> bool {
        let direction = |rule: &Rule| match rule.kind {
            RuleKind::Equality { reversed, .. } => Some(reversed),
            _ => None,
        };
        let is_converse =
            |other: &Rule| other.instance == rule.instance && direction(other) != direction(rule);
        direction(rule).is_some() && !self.instances.iter().any(is_converse)
    }
}

pub struct Prover {
    solver: Solver,
}

/// What the cases of an item have shown so far.
#[derive(Default)]
struct Progress {
    proof: Proof,
    gap: Option<Gap>,
    unfinished: usize,
}

impl Prover {
    /// Starts z3, which may spend `limit` on each question.
    pub fn start(limit: u32) -> Result<Self, Error> {
        Ok(Prover { solver: Solver::start(limit)? })
    }

    pub fn prove(&mut self, item: Item<'_>) -> Result<Verdict, Error> {
        if let Some(reason) = &item.instances[0].header.assume {
            return Ok(Verdict::Assumed(reason.clone()));
        }
        let mut progress = Progress::default();
        for rule in item.instances {
            if let Some(example) = self.instance(item, rule, &mut progress)? {
                return Ok(Verdict::Refuted(example));
            }
        }
        progress.proof.types.sort_by_key(usual::order);
        progress.proof.types.dedup();
        progress.proof.reread.sort();
        progress.proof.reread.dedup();
        Ok(progress.gap.map_or(Verdict::Proved(progress.proof), Verdict::Unknown))
    }

    fn instance(
        &mut self,
        item: Item<'_>,
        rule: &Rule,
        progress: &mut Progress,
    ) -> io::Result<Option<Counterexample>> {
        let directions: &[bool] = if item.lacks_converse(rule) { &[false, true] } else { &[false] };
        for form in form::forms(item.set, rule) {
            let cases = form.as_ref().map_err(Gap::clone).and_then(case::cases);
            let cases = cases.unwrap_or_else(|gap| {
                progress.gap.get_or_insert(gap);
                Vec::new()
            });
            let mut possible = false;
            for case in &cases {
                for &converse in directions {
                    if progress.unfinished == MAX_UNFINISHED {
                        return Ok(None);
                    }
                    match self.case(case, converse)? {
                        Outcome::Impossible => break,
                        Outcome::Holds => {
                            progress.proof.types.extend(case.chosen.iter().cloned());
                            progress.proof.reread.extend(case.form.reread(converse));
                        }
                        Outcome::Fails(example) => return Ok(Some(example)),
                        Outcome::Open(gap) => _ = progress.gap.get_or_insert(gap),
                        Outcome::Unfinished => {
                            progress.unfinished += 1;
                            let reason = format!("z3 could not finish it{}", case.place());
                            progress.gap.get_or_insert(Gap::Value(reason));
                        }
                    }
                    possible = true;
                }
            }
            if !possible {
                progress.gap.get_or_insert(Gap::Value("none of the usual types fits it".into()));
            }
        }
        Ok(None)
    }

    fn case(&mut self, case: &Case<'_>, converse: bool) -> io::Result<Outcome> {
        let terms = Terms::default();
        match claim::claim(&terms, case, converse) {
            Ok(claim) => refinement::check(&claim, &mut self.solver),
            Err(Stop::Impossible) => Ok(Outcome::Impossible),
            Err(Stop::Gap(gap)) => Ok(Outcome::Open(gap)),
        }
    }
}
