//! The shipped libraries are right, as far as the prover can tell.

use std::path::Path;

use dsl::{LoadError, Loader, Source};
use prover::{Gap, Prover, Verdict};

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

/// A rule that does more than compute a value is beyond the prover. Any other needs a proof or a reason.
#[test]
fn every_rule_that_computes_a_value_is_proved_or_assumed() {
    let mut prover = Prover::start(prover::DEFAULT_LIMIT).unwrap_or_else(|error| panic!("{error}"));
    let (mut proved, mut wrong) = (0, Vec::new());
    let names =
        std::fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    for name in names.filter(|name| name.ends_with(".pat")) {
        let set = dsl::compile(vec![read("prelude.pat"), read(&name)], &mut Shipped);
        let set = set.unwrap_or_else(|errors| panic!("{}", errors.render(false)));
        for item in prover::items(&set) {
            match prover.prove(item).unwrap() {
                Verdict::Proved(_) => proved += 1,
                Verdict::Assumed(reason) if !reason.trim().is_empty() => {}
                Verdict::Unknown(Gap::Effect(_)) => {}
                verdict => wrong.push(format!("{} ({}): {verdict}", item.name(), item.place())),
            }
        }
    }
    assert!(wrong.is_empty(), "mend these rules, or say with `assume` why they stay:\n{}", wrong.join("\n"));
    assert!(proved >= 20, "only {proved} rules are proved");
}
