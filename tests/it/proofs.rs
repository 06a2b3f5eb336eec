//! The shipped libraries are right, as far as the prover can tell.

use std::collections::BTreeSet;
use std::path::Path;

use dsl::{LoadError, Loader, RuleSet, Source};
use prover::{Item, Prover, Verdict};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/patterns");

struct Shipped;

fn read(name: &str) -> Source {
    Source::new(name, std::fs::read_to_string(Path::new(FOLDER).join(name)).unwrap())
}

impl Loader for Shipped {
    fn load(&mut self, name: &str, _: &Source) -> Result<Source, LoadError> {
        Ok(read(name))
    }
}

fn compile(name: &str) -> RuleSet {
    let set = dsl::compile(vec![read("prelude.pat"), read(name)], &mut Shipped);
    set.unwrap_or_else(|errors| panic!("{}", errors.render(false)))
}

/// Tries each rule once, in whichever library it is first met, and returns how many are proved.
fn prove_all(limit: u32) -> usize {
    let names: BTreeSet<_> = std::fs::read_dir(FOLDER)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    let sets: Vec<_> = names.iter().filter(|name| name.ends_with(".pat")).map(|name| compile(name)).collect();
    let (mut proved, mut wrong, mut seen) = (0, Vec::new(), BTreeSet::new());
    let items: Vec<_> =
        sets.iter().flat_map(prover::items).filter(|item| seen.insert(item.place())).collect();
    let prover = Prover::new(limit).unwrap_or_else(|error| panic!("{error}"));
    let tally = |item: Item<'_>, verdict: Result<Verdict, prover::Error>| {
        match verdict? {
            Verdict::Proved(_) => proved += 1,
            Verdict::Assumed { reason, .. } if !reason.trim().is_empty() => {}
            Verdict::Unknown(_) => {}
            verdict => wrong.push(format!("{} ({}): {verdict}", item.name(), item.place())),
        }
        Ok::<_, prover::Error>(())
    };
    prover.prove(&items, tally).unwrap();
    assert!(wrong.is_empty(), "mend these rules, or say with `assume` why they stay:\n{}", wrong.join("\n"));
    proved
}

/// A small limit is enough for the narrow types, which are tried first.
#[test]
fn no_rule_is_refuted() {
    let proved = prove_all(30_000);
    assert!(proved >= 20, "only {proved} rules are proved");
}

#[test]
#[ignore = "slow: z3 spends its whole limit on many of the floating-point rules"]
fn no_rule_is_refuted_at_the_full_limit() {
    let proved = prove_all(prover::DEFAULT_LIMIT);
    assert!(proved >= 40, "only {proved} rules are proved");
}
