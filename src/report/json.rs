//! The facts of a report, as `--report FILE.json` writes them. `docs/report.md` promises this format.

use dsl::{Datum, RuleId, RuleKind};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::Rewriter;
use crate::message::Message;
use crate::rewriter::Run;

/// Goes up only if a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    version: u32,
    pub(super) input: &'a str,
    pub(super) success: bool,
    /// Each as `--set` takes it.
    pub(super) facts: IndexMap<&'a str, String>,
    pub(super) rules: Vec<Rule<'a>>,
    pub(super) edits: Vec<Edit<'a>>,
    violations: Vec<Violation<'a>>,
    pub(super) messages: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Rule<'a> {
    pub(super) name: &'a str,
    pub(super) file: &'a str,
    pub(super) line: usize,
    pub(super) stage: Option<&'a str>,
    pub(super) text: &'a str,
    pub(super) reason: &'a str,
    pub(super) assume: Option<&'a str>,
    pub(super) fired: u64,
}

#[derive(Serialize)]
pub(super) struct Edit<'a> {
    /// The least fuel with which it is made.
    pub(super) number: usize,
    pub(super) rules: Vec<&'a str>,
    #[serde(flatten)]
    pub(super) place: Place<'a>,
    pub(super) derived: bool,
}

#[derive(Serialize)]
struct Violation<'a> {
    rule: &'a str,
    kind: &'static str,
    why: &'a str,
    count: usize,
    places: Vec<Place<'a>>,
}

#[derive(Serialize)]
pub(super) struct Place<'a> {
    pub(super) function: &'a str,
    pub(super) block: &'a str,
    pub(super) instruction: &'a str,
    pub(super) source: Vec<String>,
}

impl<'a> From<&'a engine::Place> for Place<'a> {
    fn from(engine::Place { function, block, text, source, .. }: &'a engine::Place) -> Self {
        Place { function, block, instruction: text, source: source.iter().map(ToString::to_string).collect() }
    }
}

impl<'a> Report<'a> {
    pub(super) fn new(rewriter: &'a Rewriter, input: &'a str, run: &'a Run) -> Self {
        let (rules, outcome) = (&rewriter.rules, &run.outcome);
        let edit = |(edit, number): (&'a engine::Record, usize)| {
            let names: IndexSet<_> = edit.rules.iter().map(|&rule| rules[rule].name()).collect();
            Edit {
                number,
                rules: names.into_iter().collect(),
                place: (&edit.place).into(),
                derived: edit.is_derived,
            }
        };
        let violation = |violation: &'a engine::Violation| {
            let rule = &rules[violation.rule];
            let RuleKind::Illegal { why, fatal } = &rule.kind else { return None };
            let (kind, places) = (if *fatal { "illegal" } else { "warn" }, violation.places.iter());
            let places = places.map(Place::from).collect();
            Some(Violation { rule: rule.name(), kind, why, count: violation.count, places })
        };
        let value =
            |value: &Datum| if let Datum::Text(text) = value { text.to_string() } else { value.to_string() };
        Report {
            version: VERSION,
            input,
            success: run.bytes.is_some(),
            facts: rules.facts.iter().zip(&rewriter.facts).map(|(it, set)| (&*it.name, value(set))).collect(),
            rules: used_rules(rewriter, outcome),
            edits: outcome.edits.iter().zip(1..).map(edit).collect(),
            violations: outcome.violations.iter().filter_map(violation).collect(),
            messages: run.messages.iter().map(Message::plain).collect(),
        }
    }
}

/// The rules that fired or reported something, in file order. The instances of a rule count as one.
fn used_rules<'a>(Rewriter { rules, .. }: &'a Rewriter, outcome: &engine::Outcome) -> Vec<Rule<'a>> {
    let mut counts = outcome.fired.clone();
    outcome.violations.iter().for_each(|violation| counts[violation.rule.index()] += violation.count as u64);
    let newlines: Vec<_> = rules.sources.iter().map(|source| newlines(&source.text)).collect();
    let mut used = IndexMap::new();
    for (index, count) in counts.into_iter().enumerate().filter(|(_, count)| *count > 0) {
        let header = &rules[RuleId::new(index)].header;
        let source = &rules.sources[header.span.file.index()];
        let describe = || Rule {
            name: &header.name,
            file: &source.name,
            line: 1 + newlines[header.span.file.index()]
                .partition_point(|&at| at < header.span.start as usize),
            stage: header.stage.map(|stage| &*rules.stages[stage.index()].name),
            text: rules.text(header.span),
            reason: &header.reason,
            assume: header.assume.as_deref(),
            fired: 0,
        };
        used.entry(header.span).or_insert_with(describe).fired += count;
    }
    used.into_values().collect()
}

/// The offset of each, so that a line's number can be found without counting from the start.
fn newlines(text: &str) -> Vec<usize> {
    text.match_indices('\n').map(|(at, _)| at).collect()
}
