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

/// Each rule counts once, in whichever library it is first met.
#[test]
#[ignore = "takes minutes; CI runs it"]
fn no_rule_is_refuted_and_most_are_proved() {
    let names: BTreeSet<_> = std::fs::read_dir(FOLDER)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    let sets: Vec<_> = names.iter().filter(|name| name.ends_with(".pat")).map(|name| compile(name)).collect();
    let mut seen = BTreeSet::new();
    let items: Vec<_> =
        sets.iter().flat_map(prover::items).filter(|item| seen.insert(item.place())).collect();
    let (mut proved, mut assumed, mut unknown, mut wrong) = (0, 0, Vec::new(), Vec::new());
    let prover = Prover::new(prover::DEFAULT_LIMIT).unwrap_or_else(|error| panic!("{error}"));
    let tally = |item: Item<'_>, verdict: Result<Verdict, prover::Error>| {
        let verdict = verdict?;
        let line = format!("{} ({}): {verdict}", item.name(), item.place());
        match verdict {
            Verdict::Proved(_) => proved += 1,
            Verdict::Assumed { reason, .. } if !reason.trim().is_empty() => assumed += 1,
            Verdict::Unknown(_) => unknown.push(line),
            _ => wrong.push(line),
        }
        Ok::<_, prover::Error>(())
    };
    prover.prove(&items, tally).unwrap();
    println!("{proved} proved, {assumed} assumed, {} unknown:\n{}", unknown.len(), unknown.join("\n"));
    assert!(wrong.is_empty(), "mend these rules, or say with `assume` why they stay:\n{}", wrong.join("\n"));
    assert!(unknown.len() * 10 <= items.len(), "more than one rule in ten is unknown");
    assert!(proved > 2 * assumed, "too many rules are assumed");
}
