//! Decides a claim: for all inputs and all choices of the new code, the old code has choices that match.
//!
//! z3 is weak at quantifiers, so each of its questions has none. A *strategy* gives each choice of
//! the old code as a term. If no input defeats all the strategies so far, the claim holds. If one
//! does, z3 looks for choices that suit that input: they give a new strategy, and if there are
//! none, the input is a counterexample.

use std::hash::BuildHasher;
use std::io;

use dsl::{Datum, literal};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::claim::Claim;
use crate::semantics::{Quirk, Side};
use crate::solver::{Answer, Effort, Model, Solver, simplified};
use crate::term::{Head, Sort, Substitution, Term, parts};
use crate::verdict::{Counterexample, Gap};

const MAX_STRATEGIES: usize = 24;
const SAMPLES: u64 = 16;
const HARD_TO_INVERT: [&str; 9] = [
    "bvmul",
    "bvudiv",
    "bvurem",
    "fp.add RNE",
    "fp.mul RNE",
    "fp.div RNE",
    "fp.fma RNE",
    "fp.sqrt RNE",
    "fp.mod",
];
const MAX_INVERSES: usize = 8;

pub(crate) enum Outcome {
    Holds,
    Fails(Counterexample),
    /// No valid IR has the types of this case.
    Impossible,
    Open(Gap),
    Unfinished,
}

impl Outcome {
    /// This, unless it has nothing against the claim.
    fn or(self, other: Outcome) -> Outcome {
        if matches!(self, Outcome::Holds) { other } else { self }
    }
}

/// Obligations that share choices of the old code, and those choices.
struct Group<'t> {
    holds: Term<'t>,
    choices: Vec<Term<'t>>,
}

pub(crate) fn check(claim: &Claim<'_>, solver: &mut Solver) -> io::Result<Outcome> {
    let first = imitation(claim, |label| label, false);
    // An operation that takes the place of another makes the same kinds of choice.
    let loose =
        [false, true].map(|truth| imitation(claim, |it| it.split(" of ").next().unwrap_or(it), truth));
    let mut outcome = Outcome::Holds;
    for group in groups(claim) {
        let wins = |strategy| simplified(!group.holds.substitute(strategy)).truth() == Some(false);
        if wins(&first) || !group.choices.is_empty() && loose.iter().any(wins) {
            continue;
        }
        match decide(claim, &group, &first, solver)? {
            other @ (Outcome::Holds | Outcome::Open(_)) => outcome = outcome.or(other),
            decided => return Ok(decided),
        }
    }
    Ok(outcome)
}

/// Lanes seldom share choices, and each group is a question of its own.
fn groups<'t>(claim: &Claim<'t>) -> Vec<Group<'t>> {
    let old = claim.machine.choices.iter().filter(|choice| choice.side == Side::Before);
    let old: FxHashSet<_> = old.map(|choice| choice.variable).collect();
    let mut groups: Vec<Group<'t>> = Vec::new();
    for &obligation in &claim.obligations {
        let choices_of = |term| parts(&[term]).into_iter().filter(|it| old.contains(it)).collect::<Vec<_>>();
        let own = choices_of(obligation);
        let related = groups.extract_if(.., |group| group.choices.iter().any(|choice| own.contains(choice)));
        let holds = related.fold(obligation, |holds, group| holds & group.holds);
        groups.push(Group { holds, choices: choices_of(holds) });
    }
    groups
}

/// Do as the new code does: the nth choice of a kind follows its nth of that kind, and failing
/// that a lane of its result. Any other is 0, or `truth` for a boolean.
fn imitation<'t>(claim: &Claim<'t>, kind: fn(&str) -> &str, truth: bool) -> Substitution<'t> {
    let (machine, mut strategy) = (&claim.machine, Substitution::default());
    let mut new: Vec<_> = machine.choices.iter().filter(|choice| choice.side == Side::After).collect();
    let lanes: Vec<_> =
        claim.results.iter().flat_map(|[before, after]| before.lanes.iter().zip(&after.lanes)).collect();
    let made_of: Vec<FxHashSet<_>> =
        lanes.iter().map(|(before, _)| parts(&[before.bits]).into_iter().collect()).collect();
    for old in machine.choices.iter().filter(|choice| choice.side == Side::Before) {
        let sort = old.variable.sort();
        let twin =
            new.iter().position(|it| kind(&it.label) == kind(&old.label) && it.variable.sort() == sort);
        let results = lanes.iter().zip(&made_of).filter(|(_, parts)| parts.contains(&old.variable));
        let result = results.map(|((_, after), _)| after.bits).find(|bits| bits.sort() == sort);
        let term = twin.map(|index| new.remove(index).variable).or(result);
        strategy.insert(
            old.variable,
            term.unwrap_or(machine.terms.constant((truth && sort == Sort::Bool).into(), sort)),
        );
    }
    strategy
}

fn decide<'t>(
    claim: &Claim<'t>,
    group: &Group<'t>,
    first: &Substitution<'t>,
    solver: &mut Solver,
) -> io::Result<Outcome> {
    let (terms, doubts) = (claim.machine.terms, &claim.machine.doubts);
    let mut defeats = claim.given & !group.holds.substitute(first);
    if defeats.truth() == Some(false) {
        return Ok(Outcome::Holds);
    }
    // A byte of memory is an input too, if no choice decides where it is.
    let is_outer = |&term: &Term<'t>| {
        matches!(term.head(), Head::Variable(_) | Head::Uninterpreted(_))
            && !parts(&[term]).iter().any(|part| group.choices.contains(part))
    };
    let outer: Vec<_> = parts(&[group.holds]).into_iter().filter(is_outer).collect();
    let mut candidates = candidates(claim, &outer);
    candidates.extend(group.choices.iter().map(|choice| first[choice]));
    let shown: Vec<_> = claim.shown().into_iter().map(|term| (term, term.substitute(first))).collect();
    let mut watched = [&outer[..], &candidates[..]].concat();
    watched.extend(shown.iter().map(|it| it.1).chain(doubts.iter().map(|doubt| doubt.applies)));

    // What to say if nothing better turns up.
    let mut so_far = Outcome::Holds;
    let mut flags: Vec<_> = outer.iter().copied().filter(|it| it.sort() == Sort::Bool).collect();
    for round in 0..MAX_STRATEGIES {
        let is_late = round >= MAX_STRATEGIES / 2;
        let poisoned = if is_late { search_poison(defeats, &mut flags, &watched, solver)? } else { None };
        let model = match poisoned.map_or_else(|| search(claim, defeats, &watched, solver), Ok)? {
            Answer::Never => return Ok(so_far),
            Answer::GaveUp => return Ok(so_far.or(Outcome::Unfinished)),
            Answer::Example(model) => model,
        };
        let constant = |&term: &Term<'t>| (term, terms.constant(model[&term].clone(), term.sort()));
        let holds_here = group.holds.substitute(&outer.iter().map(constant).collect());
        match suit(group, holds_here, &candidates, (first, &model), solver)? {
            Suited::By(strategy) => defeats = defeats & !group.holds.substitute(&strategy),
            Suited::Perhaps => return Ok(so_far.or(Outcome::Unfinished)),
            Suited::Never => match doubts.iter().find(|doubt| !model[&doubt.applies].is_zero()) {
                Some(doubt) => {
                    so_far = so_far.or(Outcome::Open(Gap(doubt.reason.clone())));
                    defeats = defeats & !terms.any(doubts.iter().map(|doubt| doubt.applies));
                }
                None => {
                    let values =
                        shown.iter().map(|(term, watched)| (*term, model[watched].clone())).collect();
                    let mut example = claim.counterexample(&values);
                    // A counterexample that holds on every target is easier to believe.
                    let quirks = Quirk::ALL
                        .into_iter()
                        .filter(|quirk| model.get(&quirk.term(terms)).is_some_and(|it| !it.is_zero()));
                    let quirks: Vec<_> = quirks.collect();
                    example.inputs.extend(quirks.iter().map(|quirk| quirk.describe().into()));
                    so_far = Outcome::Fails(example);
                    if quirks.is_empty() {
                        break;
                    }
                    defeats = defeats & !terms.any(quirks.iter().map(|quirk| quirk.term(terms)));
                }
            },
        }
    }
    let reason = claim.machine.certain_doubt().unwrap_or("it leaves too many choices open");
    Ok(so_far.or(Outcome::Open(Gap(reason.into()))))
}

/// Some choice may suit every value of an input, though none suits its poison, which z3 has no reason to try. This
/// takes from `flags` until it finds an example in which one is set.
fn search_poison<'t>(
    formula: Term<'t>,
    flags: &mut Vec<Term<'t>>,
    watched: &[Term<'t>],
    solver: &mut Solver,
) -> io::Result<Option<Answer<'t>>> {
    while let Some(flag) = flags.pop() {
        if let example @ Answer::Example(_) = solver.find(formula & flag, watched, Effort::Quick)? {
            return Ok(Some(example));
        }
    }
    Ok(None)
}

/// z3 can take very long to find one of the many inputs that break a wrong rule about a product or
/// a quotient, so a few arbitrary inputs are tried before it gets its full limit.
fn search<'t>(
    claim: &Claim<'t>,
    formula: Term<'t>,
    watched: &[Term<'t>],
    solver: &mut Solver,
) -> io::Result<Answer<'t>> {
    let answer = solver.find(formula, watched, Effort::Quick)?;
    if !matches!(answer, Answer::GaveUp) {
        return Ok(answer);
    }
    let is_hard = |term: &Term<'t>| term.function().is_some_and(|name| HARD_TO_INVERT.contains(&&*name));
    let samples = if parts(&[formula]).iter().any(is_hard) { SAMPLES } else { 0 };
    for sample in 0..samples {
        let lanes =
            claim.inputs.iter().flat_map(|(_, value)| value.lanes.iter().map(move |lane| (&value.ty, lane)));
        let pinned = lanes.enumerate().fold(formula, |formula, (index, (ty, lane))| {
            let random = FxBuildHasher.hash_one((sample, index));
            // Floats near 1 neither overflow nor vanish in a sum.
            let decimal = Datum::Decimal(format!("{}e-3", random % 8000 + 1).into());
            let bits = literal::encode(&decimal, ty).unwrap_or_else(|| (random >> (sample % 4 * 16)).into());
            formula & !lane.poison & lane.bits.is(bits)
        });
        if let example @ Answer::Example(_) = solver.find(pinned, watched, Effort::Quick)? {
            return Ok(example);
        }
    }
    for &split in &claim.splits {
        match solver.find(formula & split, watched, Effort::Full)? {
            Answer::Never => {}
            answer => return Ok(answer),
        }
    }
    if claim.splits.is_empty() { solver.find(formula, watched, Effort::Full) } else { Ok(Answer::Never) }
}

/// Terms that a choice may follow, likeliest first. The last ones undo a sum with an input.
fn candidates<'t>(claim: &Claim<'t>, outer: &[Term<'t>]) -> Vec<Term<'t>> {
    let results: Vec<_> =
        claim.results.iter().flat_map(|[_, after]| &after.lanes).map(|lane| lane.bits).collect();
    let inputs = claim.inputs.iter().flat_map(|(_, value)| &value.lanes).map(|lane| lane.bits);
    let variables = outer.iter().copied().filter(|it| it.sort() != Sort::Bool);
    let pairs = variables.clone().flat_map(|input| results.iter().map(move |&result| (result, input)));
    let pairs = pairs.filter(|(result, input)| result.sort() == input.sort()).take(MAX_INVERSES);
    let inverses =
        pairs.flat_map(|(result, input)| [result - input, input - result, result + input, result ^ input]);
    results.iter().copied().chain(inputs).chain(variables).chain(inverses).collect()
}

enum Suited<'t> {
    By(Substitution<'t>),
    Never,
    Perhaps,
}

/// Looks for choices that make `holds` true at one input. Those that follow the first strategy or
/// equal a candidate there come first, because they may suit other inputs too.
fn suit<'t>(
    group: &Group<'t>,
    holds: Term<'t>,
    candidates: &[Term<'t>],
    (first, model): (&Substitution<'t>, &Model<'t>),
    solver: &mut Solver,
) -> io::Result<Suited<'t>> {
    if group.choices.is_empty() {
        return Ok(Suited::Never);
    }
    let fitting = |choice: Term<'t>| candidates.iter().copied().filter(move |it| it.sort() == choice.sort());
    let wide = || group.choices.iter().filter(|choice| choice.sort() != Sort::Bool);
    let kept = wide().fold(holds, |all, choice| all & choice.is(model[&first[choice]].clone()));
    let guided = wide().fold(holds, |all, &choice| {
        all & fitting(choice).map(|it| choice.is(model[&it].clone())).fold(choice.is(0), |any, is| any | is)
    });
    for question in [kept, guided, holds] {
        let found = match solver.find(question, &group.choices, Effort::Full)? {
            Answer::Example(found) => found,
            Answer::Never => continue,
            Answer::GaveUp => return Ok(Suited::Perhaps),
        };
        let generalise = |&choice: &Term<'t>| {
            let others = fitting(choice).filter(|it| it.sort() != Sort::Bool);
            let mut terms = [first[&choice]].into_iter().filter(|it| it.value().is_none()).chain(others);
            (
                choice,
                terms
                    .find(|it| model[it] == found[&choice])
                    .unwrap_or(choice.with_value(found[&choice].clone())),
            )
        };
        return Ok(Suited::By(group.choices.iter().map(generalise).collect()));
    }
    Ok(Suited::Never)
}
