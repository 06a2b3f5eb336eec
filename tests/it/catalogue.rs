//! docs/catalogue.md is generated from the shipped libraries. `BLESS=1` writes it afresh.

use std::collections::BTreeMap;
use std::fs;

use dsl::{FileId, LoadError, Loader, Rule, RuleKind, RuleSet, Source};

use crate::sandbox::project;

const PRELUDE: &str = "prelude.pat";
const PREAMBLE: &str = "# Catalogue

An index of the [built-in libraries](libraries.md). `gpufix-rewrite list LIBRARY` explains each fact and rule.
A library also has the rules and facts of those that it imports, and one without stages joins its importer's.
`BLESS=1 cargo test --test it catalogue` writes this page.

| Library | Imports | Stages | Facts |
|---|---|---|---|
";

struct Shipped;

impl Loader for Shipped {
    fn load(&mut self, name: &str, _: &Source) -> Result<Source, LoadError> {
        Ok(read(name))
    }
}

fn read(name: &str) -> Source {
    Source::new(name, fs::read_to_string(project("patterns").join(name)).unwrap())
}

/// Each shipped file, compiled on its own with the prelude and its imports.
fn libraries() -> BTreeMap<String, RuleSet> {
    let files = fs::read_dir(project("patterns")).unwrap().map(|it| it.unwrap().file_name());
    let names = files.map(|name| name.into_string().unwrap());
    let compile = |name: String| {
        let set = dsl::compile(vec![read(PRELUDE), read(&name)], &mut Shipped);
        (name, set.unwrap_or_else(|errors| panic!("{}", errors.render(false))))
    };
    names.filter(|name| name.ends_with(".pat") && name != PRELUDE).map(compile).collect()
}

fn file_name(set: &RuleSet, file: FileId) -> &str {
    &set.sources[file.index()].name
}

/// One instance of each rule, `illegal` and `warn` that the file itself holds.
fn items<'a>(name: &str, set: &'a RuleSet) -> impl Iterator<Item = &'a Rule> {
    let firsts = set.rules.chunk_by(|a, b| a.header.span == b.header.span).map(|instances| &instances[0]);
    let own = firsts.filter(move |rule| file_name(set, rule.header.span.file) == name);
    own.filter(|rule| rule.rewrites() || matches!(rule.kind, RuleKind::Illegal { .. }))
}

fn row(name: &str, set: &RuleSet) -> String {
    let is_own = |file: FileId| file_name(set, file) == name;
    let imports = set.imports.iter().filter(|import| import.by.is_some_and(is_own));
    let imports = listed(imports.map(|import| file_name(set, import.file)));
    let stages =
        listed(set.stages.iter().map(|stage| stage.name.as_str()).filter(|stage| !stage.ends_with(".pat")));
    let facts = listed(set.facts.iter().filter(|fact| is_own(fact.span.file)).map(|fact| fact.name.as_str()));
    format!("| [`{name}`](../patterns/{name}) | {imports} | {stages} | {facts} |\n")
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", ")
}

#[test]
fn the_catalogue_is_current() {
    let path = project("docs/catalogue.md");
    let wanted = libraries().iter().fold(PREAMBLE.to_string(), |page, (name, set)| page + &row(name, set));
    if std::env::var_os("BLESS").is_some() {
        fs::write(&path, &wanted).unwrap();
    }
    let is_current = fs::read_to_string(&path).unwrap().lines().eq(wanted.lines());
    assert!(is_current, "docs/catalogue.md is out of date: run `BLESS=1 cargo test --test it catalogue`");
}

#[test]
fn every_rule_has_a_name_and_a_reason() {
    for (name, set) in libraries() {
        for Rule { header, .. } in items(&name, &set).filter(|rule| rule.rewrites()) {
            assert!(header.named && !header.reason.is_empty(), "{} lacks one", set.place(header.span));
        }
    }
}
