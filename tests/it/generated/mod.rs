//! Generated rules on generated modules: a rule that is right on paper is right in the module.
//!
//! `GPUFIX_SEED` picks other cases, and `GPUFIX_CASES` says how many. A failure is shrunk and printed. In
//! case LLVM ends the process, the last case of each test is left in `target/tmp/generated/`.

mod behaviour;
mod case;
mod shrink;

use std::collections::BTreeMap;
use std::path::Path;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use self::behaviour::Trial;
use self::case::{Case, FAMILIES, PIECE_BYTES, SYMBOL_BYTES, SYMBOL_RULES, properties};

/// How many cases share a run of `opt` and `lli`.
const BATCH: usize = 100;

const PIECES: [usize; 4] = [PIECE_BYTES, 2 * PIECE_BYTES, PIECE_BYTES, 3 * PIECE_BYTES];

fn setting(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

/// The bytes that each case is made from. The `lengths` take turns.
fn inputs(usual_count: usize, lengths: &[usize]) -> Vec<Vec<u8>> {
    let seed = setting("GPUFIX_SEED", 1) as u64;
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let length = |number: usize| lengths[number % lengths.len()];
    let input = |number| (0..length(number)).map(|_| random.next_u32() as u8).collect();
    (0..setting("GPUFIX_CASES", usual_count)).map(input).collect()
}

fn leave_behind(test: &str, case: &Case) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(test), case.to_string()).unwrap();
}

/// Runs the cases before and after their rules. Returns, for each family, whether its rule fired each time.
fn run(
    test: &str,
    inputs: &[Vec<u8>],
    generate: fn(&[u8], usize) -> Case,
) -> BTreeMap<&'static str, Vec<bool>> {
    let alone = |input: &[u8]| generate(input, 0);
    let mut fired = BTreeMap::<&str, Vec<bool>>::new();
    for batch in inputs.chunks(BATCH) {
        let mut trials = Vec::new();
        for (number, input) in batch.iter().enumerate() {
            let case = generate(input, number);
            leave_behind(test, &case);
            match Trial::new(case) {
                Ok(trial) => trials.push(trial),
                Err(why) => shrink::report(input, why, alone, |case| Trial::new(case).map(drop)),
            }
        }
        if let Err(why) = behaviour::is_kept(&trials) {
            let input = &batch[behaviour::first_changed(&trials)];
            shrink::report(input, why, alone, |case| behaviour::is_kept(&[Trial::new(case)?]));
        }
        for (family, did_fire) in trials.iter().flat_map(Trial::families) {
            fired.entry(family).or_default().push(did_fire);
        }
    }
    fired
}

#[test]
fn right_rules_keep_behaviour() {
    let fired = run("right", &inputs(300, &PIECES), Case::new);
    for family in FAMILIES {
        let tries = fired.get(family.name).map_or(&[][..], Vec::as_slice);
        let times = tries.iter().filter(|did_fire| **did_fire).count();
        assert!(times * 3 > tries.len(), "`{}` fired in {times} of {} cases", family.name, tries.len());
    }
    let times = fired.values().flatten().filter(|did_fire| **did_fire).count();
    assert!(times * 4 >= fired.values().flatten().count() * 3, "only {times} rules fired");
}

#[test]
fn rules_on_symbols_keep_behaviour() {
    let fired = run("symbols", &inputs(150, &[SYMBOL_BYTES]), Case::of_symbols);
    let is_idle = |name: &&str| fired.get(name).is_none_or(|tries| !tries.contains(&true));
    let idle = Vec::from_iter(SYMBOL_RULES.iter().map(|(name, _)| *name).filter(is_idle));
    assert!(idle.len() * 8 < SYMBOL_RULES.len(), "these never fired: {idle:?}");
}

/// Returns how many of the mutants reached the engine.
fn run_mutants(test: &str, inputs: &[Vec<u8>], generate: fn(&[u8]) -> Case) -> usize {
    let mut accepted = 0;
    for input in inputs {
        let mutant = generate(input);
        leave_behind(test, &mutant);
        match properties::of_any_rules(&mutant) {
            Ok(properties::Fate::Refused) => {}
            Ok(properties::Fate::Ran) => accepted += 1,
            Err(why) => {
                shrink::report(input, why, generate, |case| properties::of_any_rules(&case).map(drop))
            }
        }
    }
    accepted
}

#[test]
fn wrong_rules_are_refused_or_named() {
    let inputs = inputs(400, &PIECES);
    let accepted = run_mutants("wrong", &inputs, Case::mutant);
    assert!(accepted * 4 > inputs.len(), "only {accepted} mutants reached the engine");
}

#[test]
fn wrong_rules_on_symbols_are_refused_or_named() {
    let inputs = inputs(200, &[SYMBOL_BYTES]);
    let accepted = run_mutants("wrong-symbols", &inputs, |input| Case::mutant_of(input, Case::of_symbols));
    assert!(accepted * 8 > inputs.len(), "only {accepted} mutants reached the engine");
}
