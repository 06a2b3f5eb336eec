//! docs/catalogue.md is generated from the comments of the shipped rules. `BLESS=1` writes it afresh.

use std::collections::BTreeSet;
use std::fs;

use dsl::{Expr, FileId, Guard, LoadError, Loader, Rule, RuleKind, RuleSet, Source};

use crate::sandbox::project;

const PREAMBLE: &str = "# Catalogue of workarounds

Search this page for your error message or symptom. Each row is a rule of a built-in library, and its facts
are those that decide whether it fires; `gpufix-rewrite list LIBRARY` prints the same from the binary.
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

/// The libraries that no other imports.
fn libraries() -> Vec<(String, RuleSet)> {
    let files = fs::read_dir(project("patterns")).unwrap().map(|it| it.unwrap().file_name());
    let names: BTreeSet<_> = files.map(|name| name.into_string().unwrap()).collect();
    let compile = |name: &String| dsl::compile(vec![read("prelude.pat"), read(name)], &mut Shipped);
    let sets = names.iter().filter(|name| name.ends_with(".pat")).map(|name| {
        (name.clone(), compile(name).unwrap_or_else(|errors| panic!("{}", errors.render(false))))
    });
    let sets: Vec<_> = sets.collect();
    let others = |(own, set): &(String, RuleSet)| {
        set.sources.iter().map(|it| it.name.clone()).filter(|name| name != own).collect::<Vec<_>>()
    };
    let imported: BTreeSet<_> = sets.iter().flat_map(others).collect();
    sets.into_iter().filter(|(name, _)| !imported.contains(name)).collect()
}

/// One instance of each rule, `illegal` and `warn`.
fn items(set: &RuleSet) -> impl Iterator<Item = &Rule> {
    let firsts = set.rules.chunk_by(|a, b| a.header.span == b.header.span).map(|instances| &instances[0]);
    firsts.filter(|rule| rule.rewrites() || matches!(rule.kind, RuleKind::Illegal { .. }))
}

fn section(name: &str, set: &RuleSet) -> String {
    let text = read(name).text;
    let title: Vec<_> = text.lines().map_while(|line| line.strip_prefix("# ")).collect();
    let mut section = format!("\n## {name}\n\n{}\n", title.join("\n"));
    let facts: Vec<_> = set.facts.iter().filter(|fact| fact.used).collect();
    if !facts.is_empty() {
        section += "\n| Fact | Default | Meaning |\n|---|---|---|\n";
    }
    for fact in facts {
        let meaning = fact.reason.replace('\n', " ");
        section += &row(&[format!("`{}`", fact.name), format!("`{}`", fact.default), meaning]);
    }
    section +=
        "\n| Rule | Symptom and workaround | Error message | Facts | Report |\n|---|---|---|---|---|\n";
    items(set).fold(section, |section, rule| section + &entry(set, rule))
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
        prose.push(if *fatal { "No rule mends this, so the run fails." } else { "The run warns of this." });
        messages.push(format!("`{why}`"));
    }
    let file = rule.header.span.file;
    let mut facts = BTreeSet::new();
    for (clause, _) in rule.guard.iter().chain(import_guards(set, file)).flat_map(|guard| &guard.clauses) {
        clause.walk(&mut |part| {
            if let Expr::Fact(fact) = part {
                facts.insert(format!("`{}`", set.facts[fact.index()].name));
            }
        });
    }
    row(&[
        format!("[`{}`](../patterns/{})", rule.name(), set.sources[file.index()].name),
        prose.join(" "),
        messages.join("<br>"),
        Vec::from_iter(facts).join(", "),
        reports.join(", "),
    ])
}

fn import_guards(set: &RuleSet, file: FileId) -> impl Iterator<Item = &Guard> {
    set.imports.iter().filter(move |import| import.file == file).filter_map(|import| import.guard.as_ref())
}

fn row(cells: &[String]) -> String {
    cells.iter().fold("|".to_string(), |row, cell| format!("{row} {} |", cell.replace('|', "\\|"))) + "\n"
}

#[test]
fn the_catalogue_is_current() {
    let path = project("docs/catalogue.md");
    let wanted =
        libraries().iter().fold(PREAMBLE.to_string(), |page, (name, set)| page + &section(name, set));
    if std::env::var_os("BLESS").is_some() {
        fs::write(&path, &wanted).unwrap();
    }
    let is_current = fs::read_to_string(&path).unwrap().lines().eq(wanted.lines());
    assert!(is_current, "docs/catalogue.md is out of date: run `BLESS=1 cargo test --test it catalogue`");
}

#[test]
fn every_rule_has_a_name_and_a_reason() {
    for (_, set) in libraries() {
        for Rule { header, .. } in items(&set).filter(|rule| rule.rewrites()) {
            assert!(header.named && !header.reason.is_empty(), "{} lacks one", set.place(header.span));
        }
    }
}
