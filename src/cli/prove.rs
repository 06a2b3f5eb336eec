//! `prove`: a verdict on each rule of some pattern files.

use std::collections::HashSet;
use std::path::PathBuf;

use prover::{Prover, Verdict};

use super::{Status, output};
use crate::{Builder, Error};

/// Prove with z3 that each rule's right side refines its left, or show inputs for which it does not
#[derive(clap::Args)]
#[command(after_help = "Each rule gets one line: `proved`, `refuted`, `assumed` or `unknown`. \
                        The exit status is 1 if any is refuted.")]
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
}

pub(super) fn run(args: &Prove) -> Status {
    let builder = args.includes.iter().fold(Builder::default(), Builder::include);
    let build = |file| builder.clone().patterns(file).build().map(|rewriter| rewriter.rules);
    let sets = args.files.iter().map(build).collect::<Result<Vec<_>, _>>()?;
    let items: Vec<_> = sets.iter().flat_map(prover::items).collect();
    let names = || items.iter().map(prover::Item::name);
    if let Some(missing) = args.rules.iter().find(|wanted| !names().any(|name| name == *wanted)) {
        return Err(Error::unknown("rule", missing, names()));
    }

    let mut prover = Prover::start(args.limit).map_err(Error::new)?;
    let (mut said, mut refuted) = (HashSet::new(), false);
    for &item in
        items.iter().filter(|item| args.rules.is_empty() || args.rules.iter().any(|it| it == item.name()))
    {
        let failed = |error| Error::new(format_args!("cannot prove `{}`: {error}", item.name()));
        let verdict = prover.prove(item).map_err(failed)?;
        refuted |= matches!(verdict, Verdict::Refuted(_));
        // Files that share an import would repeat its lines.
        let line = format!("{}: {verdict}\n", item.name());
        if said.insert((item.place(), line.clone())) {
            output::write(None, line.as_bytes())?;
        }
    }
    Ok(!refuted)
}
