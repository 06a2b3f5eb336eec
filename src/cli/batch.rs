//! `--out-dir`: many inputs, with the rules compiled once.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::args::Rewrite;
use super::command_line::usage;
use super::task::{Receipt, Task, is_standard};
use super::validate::{Tally, Validator};
use super::workers::{self, Fate};
use super::{blame, show};
use crate::{Error, Rewriter};

/// An output has its input's name. With `-S`, a `.bc` becomes a `.ll`.
pub(super) fn tasks<'a>(inputs: &'a [PathBuf], folder: &Path, as_text: bool) -> Vec<Task<'a>> {
    let task = |input: &'a PathBuf| {
        let Some(name) = input.file_name().filter(|_| !is_standard(input)) else {
            usage(format_args!(
                "`--out-dir` needs inputs that have names, and `{}` has none",
                input.display()
            ))
        };
        let mut output = folder.join(name);
        if as_text && output.extension().is_some_and(|extension| extension == "bc") {
            output.set_extension("ll");
        }
        Task { input, output: Some(output) }
    };
    inputs.iter().map(task).collect()
}

/// The receipt is for all tasks together.
pub(super) fn run(
    rewriter: &Rewriter,
    args: &Rewrite,
    folder: &Path,
    tasks: &[Task<'_>],
    mut validator: Option<Validator>,
) -> Result<Receipt, Error> {
    std::fs::create_dir_all(folder).map_err(|error| {
        Error::new(format_args!("cannot make the folder `{}`: {error}", folder.display()))
    })?;
    let jobs = args.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    // The bar is drawn only on a terminal.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left");
    let bar = ProgressBar::new(tasks.len() as u64).with_style(style.unwrap_or(ProgressStyle::default_bar()));
    let (mut failed, mut total) = (0, Tally::default());
    let report = |number: usize, fate| {
        let failure = |message| Receipt { messages: vec![message], ..Receipt::default() };
        let Receipt { is_written, tally, mut messages } = match fate {
            Fate::Done(receipt) => receipt,
            Fate::Crashed(message) => failure(message),
            Fate::Lost(status) => failure(blame::lost_worker(&tasks[number].name(), status).coloured()),
        };
        if !messages.is_empty() {
            messages.push(String::new());
            bar.suspend(|| show(&messages));
        }
        failed += usize::from(!is_written);
        total += tally;
        bar.inc(1);
    };
    workers::share(
        tasks.len(),
        jobs,
        &mut |number| tasks[number].perform(rewriter, args, validator.as_mut()),
        report,
    )
    .map_err(|error| Error::new(format_args!("cannot run a worker process: {error}")))?;
    bar.finish_and_clear();

    let (all, folder) = (tasks.len(), folder.display());
    let failures = if failed == 0 { String::new() } else { format!("; {failed} failed") };
    let modules = if all == 1 { "module" } else { "modules" };
    let messages = vec![format!("{} of {all} {modules} written to {folder}{failures}", all - failed)];
    Ok(Receipt { is_written: failed == 0, tally: total, messages })
}
