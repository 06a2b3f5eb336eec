//! The language reference: its examples compile, and it names all that the language has.

use std::fs;

use gpufix_dsl::{Op, Property, vocabulary};
use regex::Regex;

use crate::{check, in_project};

fn reference() -> String {
    ["docs/language.md", "docs/terms.md", "docs/symbols.md", "docs/machine-ir.md"]
        .map(|page| fs::read_to_string(in_project(page)).unwrap())
        .concat()
}

#[test]
fn every_example_checks_clean() {
    let text = reference();
    let examples: Vec<_> = Regex::new(r"(?s)```pat\n(.*?)```").unwrap().captures_iter(&text).collect();
    assert!(examples.len() > 10);
    for example in examples {
        let messages = check(&example[1]);
        assert!(messages.is_empty(), "{messages}");
    }
}

#[test]
fn every_word_is_explained() {
    let text = reference();
    let code: Vec<_> =
        Regex::new(r"`[^`\n]+`").unwrap().find_iter(&text).map(|found| found.as_str()).collect();
    let words: Vec<_> =
        code.iter().flat_map(|span| span.split(|it: char| !it.is_alphanumeric() && it != '_')).collect();
    let properties =
        Op::ALL.iter().flat_map(|op| op.info().properties).filter(|&&property| property != Property::Text);
    let properties = properties.map(|property| property.name());
    let missing: Vec<_> = vocabulary().chain(properties).filter(|word| !words.contains(word)).collect();
    assert_eq!(missing, [""; 0]);
}
