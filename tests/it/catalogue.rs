//! docs/catalogue.md is generated from the comments of the shipped rules. `BLESS=1` writes it afresh.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use dsl::{Expr, FileId, Guard, LoadError, Loader, Rule, RuleKind, RuleSet, Source};

use crate::sandbox::project;

const PRELUDE: &str = "prelude.pat";
const PREAMBLE: &str = "# Catalogue of workarounds

Search this page for your error message or symptom. Each row is a rule of a built-in library, and its facts
are those that decide whether it fires; `gpufix-rewrite list LIBRARY` prints the same from the binary.
A target's library also has the rules of those that it imports, each of which has its own section.
Messages are those of `llc`, `llvm-spirv` and `spirv-val`, without node numbers; the type and the operation in yours may differ.

The page is generated from the comments in `patterns/`, where a line that starts with `Error:` is a message
and one that starts with `https://` a report. To update it, run `BLESS=1 cargo test --test it catalogue`.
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

fn section(name: &str, libraries: &BTreeMap<String, RuleSet>) -> String {
    let (set, text) = (&libraries[name], read(name).text);
    let title: Vec<_> = text.lines().map_while(|line| line.strip_prefix("# ")).collect();
    let mut section = format!("\n## {name}\n\n{}\n", title.join("\n"));
    section += &imports(name, set);
    section += &facts(name, libraries);
    section +=
        "\n| Rule | Symptom and workaround | Error message | Facts | Report |\n|---|---|---|---|---|\n";
    items(name, set).fold(section, |section, rule| section + &entry(set, rule))
}

fn imports(name: &str, set: &RuleSet) -> String {
    let mut links = Vec::new();
    for import in set.imports.iter().filter(|import| import.by.is_some_and(|by| file_name(set, by) == name)) {
        let file = file_name(set, import.file);
        let mut link = format!("[`{file}`](#{})", file.replace('.', ""));
        if let Some(guard) = &import.guard {
            link += &format!(" (depending on {})", facts_in(set, guard));
        }
        links.push(link);
    }
    if links.is_empty() { String::new() } else { format!("\nIt imports {}.\n", links.join(", ")) }
}

/// What the file changes in the facts of its imports, and a table of the facts that it introduces.
fn facts(name: &str, libraries: &BTreeMap<String, RuleSet>) -> String {
    let set = &libraries[name];
    let (mut changes, mut rows) = (Vec::new(), String::new());
    for fact in set.facts.iter().filter(|fact| fact.used) {
        let home = file_name(set, fact.span.file);
        if home == name || home == PRELUDE {
            let meaning = fact.reason.replace('\n', " ");
            rows += &row(&[format!("`{}`", fact.name), format!("`{}`", fact.default), meaning]);
        } else if libraries[home].facts.iter().any(|it| it.name == fact.name && it.default != fact.default) {
            changes.push(format!("`{} = {}`", fact.name, fact.default));
        }
    }
    let mut text = String::new();
    if !changes.is_empty() {
        text += &format!("It sets {}.\n", changes.join(", "));
    }
    if !rows.is_empty() {
        text += &format!("\n| Fact | Default | Meaning |\n|---|---|---|\n{rows}");
    }
    text
}

fn facts_in(set: &RuleSet, guard: &Guard) -> String {
    let mut facts = BTreeSet::new();
    for (clause, _) in &guard.clauses {
        clause.walk(&mut |part| {
            if let Expr::Fact(fact) = part {
                facts.insert(format!("`{}`", set.facts[fact.index()].name));
            }
        });
    }
    Vec::from_iter(facts).join(", ")
}

fn entry(set: &RuleSet, rule: &Rule) -> String {
    let (mut prose, mut messages, mut reports) = (Vec::new(), Vec::new(), Vec::new());
    for line in rule.header.reason.lines() {
        if let Some(message) = line.strip_prefix("Error: ") {
            messages.push(format!("`{message}`"));
        } else if line.starts_with("https://") {
            let parts: Vec<_> = line.rsplit('/').collect();
            reports.push(format!("[{}#{}]({line})", parts[2], parts[0]));
        } else {
            prose.push(line);
        }
    }
    if let RuleKind::Illegal { why, fatal } = &rule.kind {
        prose.push(if *fatal { "The run fails." } else { "The run warns of this." });
        messages.push(format!("`{why}`"));
    }
    row(&[
        format!("[`{}`](../patterns/{})", rule.name(), file_name(set, rule.header.span.file)),
        prose.join(" "),
        messages.join("<br>"),
        rule.guard.as_ref().map(|guard| facts_in(set, guard)).unwrap_or_default(),
        reports.join(", "),
    ])
}

fn row(cells: &[String]) -> String {
    cells.iter().fold("|".to_string(), |row, cell| format!("{row} {} |", cell.replace('|', "\\|"))) + "\n"
}

#[test]
fn the_catalogue_is_current() {
    let path = project("docs/catalogue.md");
    let libraries = libraries();
    let wanted = libraries.keys().fold(PREAMBLE.to_string(), |page, name| page + &section(name, &libraries));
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
