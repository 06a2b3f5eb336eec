//! Rules and edits to SMT, and back to a verdict.
//!
//! `rule/` and `edit/` each walk an old and a new piece of code on the one encoder, `semantics/`. That gives a
//! *claim*: that the new code refines the old. z3 looks for inputs that break the claim.

#![forbid(unsafe_code)]
#![expect(clippy::mutable_key_type, reason = "a term is hashed by its id, which never changes")]

mod arithmetic;
mod claim;
mod edit;
mod example;
mod intrinsics;
mod layout;
mod question;
mod refinement;
mod rule;
mod semantics;
mod solver;
mod term;
mod value;
mod verdict;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::{io, thread};

pub use edit::Edit;
pub use rule::{Item, items};
use solver::Solver;
pub use verdict::{Caveat, Counterexample, Gap, Proof, Verdict};

/// The work that z3 may spend on one question, in its own units, which do not depend on the machine.
pub const DEFAULT_LIMIT: u32 = 30_000_000;

/// Values are encoded by recursion, for which a thread's usual stack is too small.
const STACK: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "proofs need the z3 solver, which is not on the PATH\n\
         help: install it with `apt-get install z3`, `brew install z3` or `conda install -c conda-forge z3`"
    )]
    Missing,
    #[error("z3 failed: {0}")]
    Solver(#[from] io::Error),
    #[error("no thread is left to work on it")]
    NoThread,
}

pub struct Prover {
    limit: u32,
    /// How many rules or edits are tried at once. At first it is the number of cores.
    pub jobs: NonZeroUsize,
    /// Whether a rule with an `assume` is tried all the same.
    pub tries_assumed: bool,
}

impl Prover {
    /// Checks that z3 can be started. It may spend `limit` on each question.
    pub fn new(limit: u32) -> Result<Self, Error> {
        solver::start().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::Missing,
            _ => Error::Solver(error),
        })?;
        let jobs = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Ok(Prover { limit, jobs, tries_assumed: false })
    }

    /// Calls `report` for each item in order, until it fails.
    pub fn prove<'r, E>(
        &self,
        items: &[Item<'r>],
        mut report: impl FnMut(Item<'r>, Result<Verdict, Error>) -> Result<(), E>,
    ) -> Result<(), E> {
        // A rule that several files import is one task, whose solver then remembers the answers.
        let mut by_place: BTreeMap<_, Vec<_>> = BTreeMap::new();
        items
            .iter()
            .enumerate()
            .for_each(|(index, item)| by_place.entry(item.place()).or_default().push(index));
        let mut tasks: Vec<_> = by_place.into_values().collect();
        tasks.sort();
        self.share(
            &tasks,
            |index, solver| self.verdict(items[index], solver),
            |index, it| report(items[index], it),
        )
    }

    /// Calls `report` with the number and the verdict of each edit in order, until it fails.
    pub fn validate<E>(
        &self,
        edits: &[Edit<'_>],
        report: impl FnMut(usize, Result<Verdict, Error>) -> Result<(), E>,
    ) -> Result<(), E> {
        let tasks: Vec<_> = (0..edits.len()).map(|index| vec![index]).collect();
        self.share(&tasks, |index, solver| edit::verdict(edits[index], solver), report)
    }

    /// The tasks hold the numbers from 0, each once.
    fn share<E>(
        &self,
        tasks: &[Vec<usize>],
        decide: impl Fn(usize, &mut Solver) -> io::Result<Verdict> + Sync,
        mut report: impl FnMut(usize, Result<Verdict, Error>) -> Result<(), E>,
    ) -> Result<(), E> {
        let next = AtomicUsize::new(0);
        let work = |results: Sender<_>| {
            while let Some(task) = tasks.get(next.fetch_add(1, Ordering::Relaxed)) {
                // A solver of its own keeps a verdict from depending on what this thread did before.
                let mut solver = Solver::new(self.limit);
                for &index in task {
                    if results.send((index, decide(index, &mut solver).map_err(Error::Solver))).is_err() {
                        return;
                    }
                }
            }
        };
        thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in vec![sender; self.jobs.get().min(tasks.len())] {
                // If a thread cannot start, the others do its share.
                let _ = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || work(sender));
            }
            let mut finished = BTreeMap::new();
            for index in 0..tasks.iter().map(Vec::len).sum() {
                while !finished.contains_key(&index)
                    && let Ok((other, verdict)) = results.recv()
                {
                    finished.insert(other, verdict);
                }
                report(index, finished.remove(&index).unwrap_or(Err(Error::NoThread)))?;
            }
            Ok(())
        })
    }

    fn verdict(&self, item: Item<'_>, solver: &mut Solver) -> io::Result<Verdict> {
        let Some(reason) = item.instances[0].header.assume.clone() else {
            return rule::verdict(item, solver);
        };
        let tried = if self.tries_assumed { Some(Box::new(rule::verdict(item, solver)?)) } else { None };
        Ok(Verdict::Assumed { reason, tried })
    }
}
