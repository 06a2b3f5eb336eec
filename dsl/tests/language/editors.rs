//! The TextMate grammar is well formed, and keeps up with the language.

use std::fs;

use gpufix_dsl::vocabulary;
use regex::Regex;
use serde_json::Value;

use crate::in_project;

fn read(name: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(in_project("editors/vscode").join(name)).unwrap()).unwrap()
}

/// The strings under `key`, at any depth.
fn strings<'v>(value: &'v Value, key: &str) -> Vec<&'v str> {
    let inner: Vec<&Value> = match value {
        Value::Object(fields) => fields.values().collect(),
        Value::Array(elements) => elements.iter().collect(),
        _ => Vec::new(),
    };
    value[key].as_str().into_iter().chain(inner.into_iter().flat_map(|it| strings(it, key))).collect()
}

#[test]
fn the_grammar_is_well_formed() {
    let grammar = read("pat.tmLanguage.json");
    for expression in ["match", "begin", "end"].iter().flat_map(|key| strings(&grammar, key)) {
        Regex::new(expression).unwrap();
    }
    for name in strings(&grammar, "include") {
        assert!(name == "$self" || grammar["repository"][&name[1..]].is_object(), "{name}");
    }
    let contributed = &read("package.json")["contributes"];
    assert_eq!(contributed["grammars"][0]["scopeName"], grammar["scopeName"]);
    assert_eq!(read(contributed["grammars"][0]["path"].as_str().unwrap()), grammar);
    assert_eq!(
        read(contributed["languages"][0]["configuration"].as_str().unwrap())["comments"]["lineComment"],
        "#"
    );
}

#[test]
fn the_grammar_knows_every_word() {
    let grammar = read("pat.tmLanguage.json");
    let expressions: Vec<_> = ["match", "begin"]
        .iter()
        .flat_map(|key| strings(&grammar, key))
        .map(|it| Regex::new(it).unwrap())
        .collect();
    let is_known =
        |word: &str| expressions.iter().any(|it| it.find(word).is_some_and(|found| found.as_str() == word));
    assert!(!is_known("unheard_of"));
    assert_eq!(vocabulary().filter(|word| !is_known(word)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_vocabulary_has_every_keyword_of_the_parser() {
    let parser = fs::read_to_string(in_project("dsl/src/grammar.pest")).unwrap();
    let words: Vec<_> = vocabulary().collect();
    for keyword in Regex::new(r#""([a-z]{2,})""#).unwrap().captures_iter(&parser) {
        assert!(words.contains(&&keyword[1]), "{}", &keyword[1]);
    }
}
