//! `--explain`, `--diff`, `--stats`, `--timings`, `--print-after` and `--report`.

use super::args::Inspection;
use super::output;
use crate::builder::{rules_named, stages_named};
use crate::drawing::BOLD;
use crate::message::{Level, Message};
use crate::render::Render;
use crate::report::{self, diff, numbering};
use crate::rewriter::{Phase, Run};
use crate::{Error, Rewriter};

/// How many kinds of near miss of one rule are shown.
const MAX_MISSES: usize = 10;

/// Has the engine record what will be shown.
pub(super) fn prepare(rewriter: &mut Rewriter, wanted: &Inspection) -> Result<(), Error> {
    rewriter.options.print_after = stages_named(&rewriter.rules, &wanted.print_after)?;
    rewriter.options.explain = rules_named(&rewriter.rules, &wanted.explain)?;
    rewriter.options.explain.sort_unstable();
    rewriter.options.explain.dedup();
    rewriter.options.keeps_evidence = wanted.validate;
    rewriter.options.trace = wanted.report.is_some();
    Ok(())
}

pub(super) fn messages(rewriter: &Rewriter, wanted: &Inspection, input: &str, run: &Run) -> Vec<String> {
    let printed = run.outcome.printed.iter().map(|(stage, text)| {
        let stage = &rewriter.rules.stages[stage.index()].name;
        format!("{BOLD}; *** {input} after stage {stage} ***{BOLD:#}\n{}", text.trim_end())
    });
    let mut messages: Vec<_> = printed.collect();
    let explanations = wanted.explain.iter().flat_map(|rule| explanation(rewriter, rule, input, run));
    messages.extend(explanations.map(|message| message.coloured()));
    if let Some(text) = run.text.as_ref().filter(|[before, after]| wanted.diff && before != after) {
        let [before, after] = numbering::comparable(text);
        let difference = diff::unified(&before, &after, [input, &format!("{input} (rewritten)")]);
        messages.push(diff::coloured(&difference));
    }
    if wanted.stats {
        let fired = rewriter.fired(&run.outcome);
        let total: u64 = fired.iter().map(|(_, count)| count).sum();
        let rows = fired.iter().map(|(name, count)| format!("{count:>8}  {name}\n"));
        messages.push(format!("{}{BOLD}{total:>8}  in all, in {input}{BOLD:#}", rows.collect::<String>()));
        messages.extend(run.outcome.exhausted.iter().map(|(budget, roots)| {
            let note = format_args!("a budget of the equalities ran out at {roots} of the roots: {budget}");
            Message::new(Level::Note, note).coloured()
        }));
    }
    if wanted.timings {
        messages.push(timings(&run.phases));
    }
    messages
}

pub(super) fn timings(phases: &[Phase]) -> String {
    let row = |Phase { name, time }: &Phase| format!("{:>10.3} ms  {name}", time.as_secs_f64() * 1e3);
    phases.iter().map(row).collect::<Vec<_>>().join("\n")
}

/// Whether the module's text from before and after will be shown.
pub(super) fn needs_text(wanted: &Inspection) -> bool {
    wanted.diff || wanted.report.as_ref().is_some_and(|file| file.format == report::Format::Html)
}

pub(super) fn write_report(
    rewriter: &Rewriter,
    wanted: &Inspection,
    input: &str,
    run: &Run,
) -> Result<(), Error> {
    let Some(file) = &wanted.report else { return Ok(()) };
    output::write(Some(&file.path), report::write(file.format, rewriter, input, run)?.as_bytes())
}

fn explanation(rewriter: &Rewriter, name: &String, input: &str, run: &Run) -> Vec<Message> {
    let (render, outcome) = (Render { rules: &rewriter.rules, input }, &run.outcome);
    let instances = rules_named(&rewriter.rules, std::slice::from_ref(name)).unwrap_or_default();
    let Some(&first) = instances.first() else { return Vec::new() };
    let misses: Vec<_> = outcome.misses.iter().filter(|miss| instances.contains(&miss.rule)).collect();
    let reported =
        outcome.violations.iter().filter(|it| instances.contains(&it.rule)).map(|it| it.count as u64);
    let count = instances.iter().map(|rule| outcome.fired[rule.index()]).chain(reported).sum();
    let fired = match count {
        0_u64 => "did not fire".into(),
        1 => "fired once".into(),
        count => format!("fired {count} times"),
    };
    let summary = Message::new(Level::Note, format_args!("{} {fired} in {input}", render.rule(first)));
    let summary =
        rewriter.rules[first].header.reason.lines().fold(summary, |summary, line| summary.line("#", line));
    let summary = match misses.len() {
        0 if count > 0 => summary.note("it has no near miss"),
        0 => summary.note("nothing has the opcode, or the callee, of its root"),
        1..=MAX_MISSES => summary,
        _ => summary.note(format_args!("these are the {MAX_MISSES} nearest kinds of miss")),
    };
    [summary].into_iter().chain(misses.iter().take(MAX_MISSES).map(|miss| render.miss(miss))).collect()
}
