//! Damaged copies of the shipped libraries.

use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use regex::Regex;

use crate::{check, in_project, library};

fn names() -> Vec<String> {
    let entries = fs::read_dir(in_project("patterns")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.ends_with(".pat")).collect();
    names.sort();
    names
}

/// Each rule of each library as tokens, with the declarations that it may need.
fn rules() -> Vec<(String, Vec<String>)> {
    let (item, token) =
        (Regex::new(r"(?m)^\w.*\n( .*\n)*").unwrap(), Regex::new(r"[%@^]?[\w.]+|=>|(?s:.)").unwrap());
    let mut rules = Vec::new();
    for text in names().iter().map(|name| library(name).unwrap().text) {
        let is_declaration = |item: &&str| ["def", "fact", "level"].iter().any(|word| item.starts_with(word));
        let (declarations, others): (Vec<_>, Vec<_>) =
            item.find_iter(&text).map(|it| it.as_str()).partition(is_declaration);
        let tokens = |item: &str| token.find_iter(item).map(|it| it.as_str().into()).collect();
        rules.extend(others.into_iter().map(|item| (declarations.concat(), tokens(item))));
    }
    rules
}

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

fn is_message(output: &str) -> bool {
    output.is_empty()
        || (output.starts_with("error: ") || output.starts_with("warning: ")) && output.contains(".pat:")
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_damaged_rule_compiles_or_gets_a_message(
        (declarations, mut tokens) in select(rules()),
        edits in prop::collection::vec((0..3, any::<Index>(), any::<Index>()), 1..3),
    ) {
        for (edit, at, from) in edits {
            let (at, other) = (at.index(tokens.len()), from.get(&tokens).clone());
            match edit {
                0 => tokens[at].clear(),
                1 => tokens[at] = other,
                _ => tokens.insert(at, other),
            }
        }
        let output = check(&(declarations + &tokens.concat()));
        prop_assert!(is_message(&output), "{output}");
    }

    #[test]
    fn any_text_compiles_or_gets_a_message(text in "([ -~]|[\n\t\r\"\\\\é\u{a0}\u{2028}]|add\\(|%x|=>|def |illegal ){0,30}") {
        let output = check(&text);
        prop_assert!(is_message(&output), "{output}");
    }
}
