//! `list`: the built-in libraries and targets, or what one pattern file declares.

use std::collections::BTreeSet;
use std::path::PathBuf;

use dsl::{Expr, Fact, Guard, Link, Rule, RuleKind, RuleSet, StageId};

use super::{Status, output};
use crate::target::Target;
use crate::{Builder, Error, library};

/// Show the built-in libraries and targets, or a file's facts, stages and rules
#[derive(clap::Args)]
pub(super) struct List {
    /// A pattern file or a built-in library
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,

    /// Look for pattern files and modules to link in DIR too [repeatable]
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,
}

pub(super) fn run(args: &List) -> Status {
    let builder = args.includes.iter().fold(Builder::default(), Builder::include);
    let sections = match &args.file {
        Some(file) => contents(&builder.patterns(file).build()?.rules),
        None => built_in()?,
    };
    let sections = sections.iter().filter(|(_, entries)| !entries.is_empty());
    let text: Vec<_> = sections.map(|(title, entries)| format!("{title}:\n{}", entries.concat())).collect();
    output::write(None, text.join("\n").as_bytes()).map(|()| true)
}

/// A title, and entries that each end their line.
type Section = (String, Vec<String>);

fn built_in() -> Result<Vec<Section>, Error> {
    let files = |suffix| library::built_in_names(suffix).filter_map(library::built_in);
    let row = |name: &str, summary: &str| format!("  {name:<14} {summary}\n");
    let libraries = files(".pat").map(|file| {
        row(
            &file.name,
            file.text.lines().next().and_then(|title| title.strip_prefix("# ")).unwrap_or_default(),
        )
    });
    let targets = files(".yaml").filter_map(|file| {
        let name = file.name.strip_prefix("targets/")?.to_owned();
        Some(Target::parse(file).map(|target| row(&name, target.description())))
    });
    Ok(vec![
        ("Libraries, for --patterns".into(), libraries.collect()),
        ("Targets, for --target".into(), targets.collect::<Result<_, _>>()?),
    ])
}

fn contents(set: &RuleSet) -> Vec<Section> {
    let mut stages: Vec<Section> =
        set.stages.iter().map(|stage| (format!("Stage {}", stage.name), Vec::new())).collect();
    let mut at_the_end = Vec::new();
    for instances in set.items() {
        match (instances[0].header.stage.map(StageId::index), &instances[0].kind) {
            (Some(stage), _) => stages[stage].1.push(rule(set, instances)),
            (None, RuleKind::Illegal { .. }) => at_the_end.push(rule(set, instances)),
            (None, _) => {}
        }
    }
    let facts = ("Facts".into(), set.facts.iter().map(|it| fact(set, it)).collect());
    let links = ("Links".into(), set.links.iter().map(|it| link(set, it)).collect());
    [facts, links].into_iter().chain(stages).chain([("Checked at the end".into(), at_the_end)]).collect()
}

fn fact(set: &RuleSet, fact: &Fact) -> String {
    entry(
        format!("{} = {} ({})", fact.name, fact.default, set.place(fact.span)),
        fact.reason.lines().map(Into::into),
    )
}

fn link(set: &RuleSet, link: &Link) -> String {
    let condition = link.guard.iter().map(|guard| format!("Where: {}", clauses(set, guard)));
    entry(format!("{} ({})", link.path, set.place(link.span)), condition)
}

fn clauses(set: &RuleSet, guard: &Guard) -> String {
    Vec::from_iter(guard.clauses.iter().map(|(_, span)| set.text(*span))).join(" && ")
}

fn rule(set: &RuleSet, instances: &[Rule]) -> String {
    let header = &instances[0].header;
    let title = match header.named {
        true => format!("{} ({})", header.name, set.place(header.span)),
        false => header.name.to_string(),
    };
    let verdict = match &instances[0].kind {
        RuleKind::Illegal { why, fatal } => {
            Some(format!("{}: {why}", if *fatal { "Error" } else { "Warning" }))
        }
        _ => header.assume.as_ref().map(|why| format!("Assumes: {why}")),
    };
    // An import's guard is as much a part of the rule as its own.
    let imports = set.imports.iter().filter(|import| import.file == header.span.file);
    let guards: Option<Vec<_>> = imports.map(|import| import.guard.as_ref()).collect();
    let conditions =
        guards.into_iter().flatten().map(|guard| format!("Imported where: {}", clauses(set, guard)));
    let once = header.once.then(|| String::from("Fires once at each root"));
    let reason = header.reason.lines().map(Into::into);
    entry(title, reason.chain(once).chain(verdict).chain(facts_read(set, instances)).chain(conditions))
}

/// The facts that the guard reads, if it reads any.
fn facts_read(set: &RuleSet, instances: &[Rule]) -> Option<String> {
    let mut facts = BTreeSet::new();
    for (clause, _) in instances.iter().flat_map(|rule| &rule.guard).flat_map(|guard| &guard.clauses) {
        clause.walk(&mut |part| {
            if let Expr::Fact(fact) = part {
                facts.insert(set.facts[fact.index()].name.as_str());
            }
        });
    }
    if facts.is_empty() {
        return None;
    }
    Some(format!("Depends on: {}", Vec::from_iter(facts).join(", ")))
}

fn entry(title: String, lines: impl Iterator<Item = String>) -> String {
    lines.fold(format!("  {title}\n"), |text, line| text + format!("      {line}").trim_end() + "\n")
}
