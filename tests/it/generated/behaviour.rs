//! A rewritten case computes what it did before, also after an optimiser has believed its promises.

use gpufix_rewrite::Rewritten;

use super::case::{Case, properties};
use crate::compared::text;
use crate::execution::{Program, Results};
use crate::sandbox::Sandbox;

/// A case and what its rules made of it.
pub(super) struct Trial {
    case: Case,
    rewritten: Rewritten,
}

impl Trial {
    pub(super) fn new(mut case: Case) -> Result<Self, String> {
        let sandbox = Sandbox::new();
        if !case.library.is_empty() {
            let library = sandbox.write("library.ll", &case.library).path("library.ll");
            case.rules.insert_str(0, &format!("link {library:?}\n"));
        }
        Ok(Trial { rewritten: properties::of_right_rules(&case)?, case })
    }

    /// The family of each piece, and whether its rule fired.
    pub(super) fn families(&self) -> impl Iterator<Item = (&'static str, bool)> {
        self.case.claims.iter().map(|claims| (claims.family, claims.fired_in(&self.rewritten)))
    }
}

pub(super) fn is_kept(trials: &[Trial]) -> Result<(), String> {
    let expected = link(trials, |trial| vec![trial.case.reference(), trial.case.library.clone()])
        .and_then(|program| program.run_sanitized(0x11))
        .map_err(|why| format!("the generator is at fault: {why}"))?;
    compare(trials, &expected).map_err(|why| match (promises_were_true(trials), trials) {
        (Err(why), _) => format!("the generator is at fault: {why}"),
        (Ok(()), [trial]) => format!("{why}\n--- rewritten\n{}", text(&trial.rewritten)),
        (Ok(()), _) => why,
    })
}

/// Given that the trials fail together, the position of one that fails alone.
pub(super) fn first_changed(trials: &[Trial]) -> usize {
    if trials.len() == 1 {
        return 0;
    }
    let (first, second) = trials.split_at(trials.len() / 2);
    if is_kept(first).is_err() { first_changed(first) } else { first.len() + first_changed(second) }
}

fn compare(trials: &[Trial], expected: &Results) -> Result<(), String> {
    let after = link(trials, |trial| vec![text(&trial.rewritten).into()])?;
    same(expected, &after.run_sanitized(0x22)?, "after the rules")?;
    same(expected, &after.run_optimised()?, "after the rules and `opt -O2`")
}

fn promises_were_true(trials: &[Trial]) -> Result<(), String> {
    let before = link(trials, |trial| vec![trial.case.module.clone(), trial.case.library.clone()])?;
    let expected = before.run_sanitized(0x11)?;
    same(&expected, &before.run_sanitized(0x22)?, "with other poison")?;
    same(&expected, &before.run_optimised()?, "after `opt -O2` alone")
}

fn link(trials: &[Trial], modules: impl Fn(&Trial) -> Vec<String>) -> Result<Program, String> {
    let modules: Vec<_> = trials.iter().flat_map(modules).collect();
    let supplied = trials.iter().map(|trial| trial.case.supplied.as_str());
    let parts: Vec<_> =
        modules.iter().map(String::as_str).chain(supplied).filter(|it| !it.is_empty()).collect();
    let entries: Vec<_> = trials.iter().map(|trial| trial.case.entry.clone()).collect();
    Program::link(&parts, &entries)
}

fn same(expected: &Results, found: &Results, when: &str) -> Result<(), String> {
    match expected.iter().zip(found).find(|(expected, found)| expected != found) {
        Some((expected, found)) => Err(format!("At first, {expected}\nBut {when}, {found}")),
        None => Ok(()),
    }
}
