//! `prove`: a verdict on each rule of some pattern files.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use prover::{Prover, Verdict};

use super::{Status, output};
use crate::{Builder, Error};

/// Prove with z3 that each rule's right side refines its left, or show inputs for which it does not
#[derive(clap::Args)]
#[command(after_help = "Each rule gets one line: `proved`, `refuted`, `assumed` or `unknown`. \
                        The exit status is 1 if any is refuted. Proofs take denormals to be IEEE's, \
                        never flushed to zero.")]
pub(super) struct Prove {
    /// Pattern files or built-in libraries; each is proved by itself, with its imports
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Look for pattern files and modules to link in DIR too [repeatable]
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,

    /// Prove only this rule [repeatable]
    #[arg(long = "rule", value_name = "RULE")]
    rules: Vec<String>,

    /// The steps that z3 may spend on one question
    #[arg(long, value_name = "N", default_value_t = prover::DEFAULT_LIMIT)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,

    /// Try the rules that have an `assume` too, to show which can do without
    #[arg(long)]
    try_assumed: bool,

    /// Work on N rules at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub(super) fn run(args: &Prove) -> Status {
    let builder = args.includes.iter().fold(Builder::default(), Builder::include);
    let build = |file| builder.clone().patterns(file).build().map(|rewriter| rewriter.rules);
    let sets = args.files.iter().map(build).collect::<Result<Vec<_>, _>>()?;
    let mut items: Vec<_> = sets.iter().flat_map(prover::items).collect();
    let names = || items.iter().map(prover::Item::name);
    if let Some(missing) = args.rules.iter().find(|wanted| !names().any(|name| name == *wanted)) {
        return Err(Error::unknown("rule", missing, names()));
    }
    items.retain(|item| args.rules.is_empty() || args.rules.iter().any(|it| it == item.name()));

    let mut prover = Prover::new(args.limit).map_err(Error::new)?;
    prover.jobs = args.jobs.unwrap_or(prover.jobs);
    prover.tries_assumed = args.try_assumed;
    let bar = progress_bar(items.len());
    let mut awaited = items.iter().map(|item| item.name().to_owned());
    bar.set_message(awaited.next().unwrap_or_default());
    let (mut said, mut refuted) = (HashSet::new(), false);
    prover.prove(&items, |item, verdict| {
        let verdict =
            verdict.map_err(|error| Error::new(format_args!("cannot prove `{}`: {error}", item.name())))?;
        refuted |= matches!(verdict, Verdict::Refuted(_));
        // Files that share an import would repeat its lines.
        let line = format!("{}: {verdict}\n", item.name());
        if said.insert((item.place(), line.clone())) {
            bar.suspend(|| output::write(None, line.as_bytes()))?;
        }
        bar.inc(1);
        bar.set_message(awaited.next().unwrap_or_default());
        Ok::<_, Error>(())
    })?;
    Ok(!refuted)
}

/// It is drawn only on a terminal. Its clock runs on while z3 works on one question.
pub(super) fn progress_bar(count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len}, {elapsed}: {wide_msg}");
    let bar = ProgressBar::new(count as u64)
        .with_style(style.unwrap_or(ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}
