//! The report as one HTML file. maud escapes all that is spliced in, and the page runs no script.

use std::collections::{HashMap, HashSet};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::diff;
use super::json::{Edit, Report, Rule};
use super::listing::{self, Function};
use super::svg::{self, Anchors, EditLink};

/// When the drawings have taken this much work, the other functions get their edits and their diff only.
const MAX_WORK: usize = 8000;
/// For each function.
const MAX_EDITS: usize = 500;
const MAX_DIFF_LINES: usize = 5000;

struct Page<'a> {
    report: &'a Report<'a>,
    /// The index of each rule, by its name.
    rules: HashMap<&'a str, usize>,
    work: usize,
}

pub(super) fn write(report: &Report<'_>, text: &[String; 2]) -> String {
    let rules = report.rules.iter().enumerate().map(|(index, rule)| (rule.name, index)).collect();
    let mut page = Page { report, rules, work: 0 };
    let mut functions = listing::changed_functions(text);
    functions.sort_by_key(|function| function.text[1].is_empty());
    let mut edits = HashMap::<_, Vec<_>>::new();
    report.edits.iter().for_each(|edit| edits.entry(bare(edit.place.function)).or_default().push(edit));
    let edits = |function: &Function<'_>| edits.get(bare(function.name)).map_or(&[][..], Vec::as_slice);
    let shown: HashSet<_> = functions.iter().map(|function| bare(function.name)).collect();
    let others: Vec<_> = report.edits.iter().filter(|it| !shown.contains(bare(it.place.function))).collect();
    let [before, after] = text.each_ref().map(|text| listing::symbols(text));
    let variables = |text| str::lines(text).filter(|line| line.starts_with('@'));
    let has_symbols = !others.is_empty() || !variables(&before).eq(variables(&after));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (report.input) " - gpufix-rewrite" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                svg #markers {
                    @for id in ["arrow", "before", "after"] {
                        marker id=(id) viewBox="0 0 8 8" refX="7" refY="4" markerWidth="9" markerHeight="9"
                            markerUnits="userSpaceOnUse" orient="auto" { path d="M0 0L8 4L0 8z" {} }
                    }
                }
                h1 { (report.input) }
                p {
                    (amount(report.edits.len(), "edit")) " changed " (amount(functions.len(), "function")) ". "
                    @if !report.success { strong { "The run failed, and wrote no output. " } }
                    "Facts:" @for (name, value) in &report.facts { " " code { (name) "=" (value) } }
                }
                @for message in &report.messages { pre.message { (message) } }
                nav {
                    @for (index, function) in functions.iter().enumerate() {
                        a href={ "#function-" (index) } { code { (function.name) } } " "
                    }
                    @if has_symbols { a href="#symbols" { "Variables and declarations" } " " }
                    a href="#rules" { "Rules" } " "
                    label { input #zoom type="checkbox"; "Draw at full size" }
                }
                @for (index, function) in functions.iter().enumerate() {
                    section id={ "function-" (index) } { (page.function(function, edits(function))) }
                }
                @if has_symbols {
                    h2 #symbols { "Variables and declarations" }
                    (page.edits(&others, |_| false))
                    (details(&diff::by_function(&before, &after), true))
                }
                h2 #rules { "Rules" }
                @for (index, it) in report.rules.iter().enumerate() {
                    section.rule id={ "rule-" (index) } { (rule(it)) }
                }
            }
        }
    };
    page.into_string()
}

impl Page<'_> {
    fn function(&mut self, function: &Function<'_>, edits: &[&Edit<'_>]) -> Markup {
        let (listed, graphs) = (&edits[..edits.len().min(MAX_EDITS)], function.graphs());
        let labels: HashSet<_> = graphs[0].iter().map(|block| block.label).collect();
        // A line links to the first edit that was made at it.
        let anchors = listed.iter().rev().map(|edit| {
            let label = Some(edit.place.block.trim_start_matches('%')).filter(|it| labels.contains(it));
            let rule = edit.rules.last().copied().unwrap_or_default();
            (
                (label.unwrap_or(""), svg::anchor(edit.place.instruction)),
                EditLink { number: edit.number, rule },
            )
        });
        let has_room = self.work < MAX_WORK;
        let drawings =
            [(&graphs[0], anchors.collect()), (&graphs[1], Anchors::new())].map(|(blocks, anchors)| {
                if has_room && !blocks.is_empty() { svg::draw(blocks, &anchors) } else { None }
            });
        self.work += drawings.iter().flatten().map(|drawing| drawing.work).sum::<usize>();
        let is_drawn =
            |edit: &Edit<'_>| drawings[0].as_ref().is_some_and(|it| it.edits.contains(&edit.number));
        let difference = diff::by_function(function.text[0], function.text[1]);
        html! {
            h2 { code { (function.name) } }
            div.sides {
                @for ((side, blocks), drawing) in ["before", "after"].iter().zip(&graphs).zip(&drawings) {
                    figure.(side) {
                        figcaption {
                            b { (side) } ": "
                            @match drawing {
                                _ if blocks.is_empty() && *side == "before" => "there is no function of this name",
                                _ if blocks.is_empty() => "the function is removed",
                                None => { (amount(blocks.len(), "block")) ", too much to draw; see the diff" }
                                Some(it) if it.blocks == blocks.len() => (amount(blocks.len(), "block")),
                                Some(it) => { (it.blocks) " of " (blocks.len()) " blocks, around the changes" }
                            }
                        }
                        @if let Some(drawing) = drawing { div.scroll { (drawing.svg) } }
                    }
                }
            }
            (self.edits(edits, is_drawn))
            (details(&difference, drawings[0].is_none()))
        }
    }

    fn edits(&self, edits: &[&Edit<'_>], is_drawn: impl Fn(&Edit<'_>) -> bool) -> Markup {
        html! {
            @if !edits.is_empty() {
                table {
                    tr { th { "Edit" } th { "Instruction" } th { "Rule" } }
                    @for edit in edits.iter().take(MAX_EDITS) { (self.edit(edit, is_drawn(edit))) }
                }
            }
            @if edits.len() > MAX_EDITS {
                p { "A JSON report lists the other " (amount(edits.len() - MAX_EDITS, "edit")) "." }
            }
        }
    }

    fn edit(&self, Edit { number, rules, place, derived }: &Edit<'_>, is_drawn: bool) -> Markup {
        html! {
            tr id={ "edit-" (number) } {
                td { (number) }
                td {
                    @if *derived { "What an earlier edit built for " }
                    @if is_drawn {
                        a href={ "#place-" (number) } { code { (svg::anchor(place.instruction)) } }
                    } @else {
                        code { (svg::anchor(place.instruction)) }
                    }
                    div.aside { "block " (place.block) @for line in place.source.iter().take(1) { ", at " (line) } }
                }
                td {
                    @for &index in rules.iter().filter_map(|name| self.rules.get(name)) {
                        @let rule = &self.report.rules[index];
                        a href={ "#rule-" (index) } { code { (rule.name) } }
                        div.aside { (prose(rule.reason)) }
                    }
                }
            }
        }
    }
}

fn rule(rule: &Rule<'_>) -> Markup {
    html! {
        h3 { code { (rule.name) } }
        div.aside {
            (rule.file) ":" (rule.line) @if let Some(stage) = rule.stage { ", stage " (stage) }
            ", fired " (amount(rule.fired as usize, "time"))
        }
        p { (prose(rule.reason)) }
        pre { (rule.text) }
    }
}

/// A rule's comment, with its addresses as links.
fn prose(text: &str) -> Markup {
    html! {
        @for word in text.split_whitespace() {
            @if word.starts_with("https://") { a href=(word) { (word) } } @else { (word) }
            " "
        }
    }
}

fn details(difference: &str, is_open: bool) -> Markup {
    html! {
        details open[is_open] {
            summary { "Diff" }
            pre {
                @for line in difference.lines().take(MAX_DIFF_LINES) {
                    @match line.chars().next() {
                        Some('-') => del { (line) },
                        Some('+') => ins { (line) },
                        _ => (line),
                    }
                    "\n"
                }
                @if difference.lines().nth(MAX_DIFF_LINES).is_some() { "… --diff shows the rest" }
            }
        }
    }
}

/// Machine IR writes the name of a function without a sigil, and may quote it in its own way.
fn bare(function: &str) -> &str {
    function.trim_start_matches('@').trim_matches(['"', '\''])
}

fn amount(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
