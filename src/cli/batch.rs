//! `--out-dir`: many inputs, with the rules compiled once.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::args::{Rewrite, usage};
use super::task::{Receipt, Task, is_standard};
use super::workers::{self, Fate};
use super::{Status, blame, show};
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

pub(super) fn run(rewriter: &Rewriter, args: &Rewrite, folder: &Path, tasks: &[Task<'_>]) -> Status {
    std::fs::create_dir_all(folder).map_err(|error| {
        Error::new(format_args!("cannot make the folder `{}`: {error}", folder.display()))
    })?;
    let jobs = args.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    // The bar is drawn only on a terminal.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left");
    let bar = ProgressBar::new(tasks.len() as u64).with_style(style.unwrap_or(ProgressStyle::default_bar()));
    let mut failed = 0;
    let report = |number: usize, fate| {
        let failure = |message| Receipt { is_written: false, messages: vec![message] };
        let Receipt { is_written, mut messages } = match fate {
            Fate::Done(receipt) => receipt,
            Fate::Crashed(message) => failure(message),
            Fate::Lost(status) => failure(blame::lost_worker(&tasks[number].name(), status).coloured()),
        };
        if !messages.is_empty() {
            messages.push(String::new());
            bar.suspend(|| show(&messages));
        }
        failed += usize::from(!is_written);
        bar.inc(1);
    };
    workers::share(tasks.len(), jobs, &|number| tasks[number].perform(rewriter, args), report)
        .map_err(|error| Error::new(format_args!("cannot run a worker process: {error}")))?;
    bar.finish_and_clear();

    let (all, folder) = (tasks.len(), folder.display());
    let failures = if failed == 0 { String::new() } else { format!("; {failed} failed") };
    let modules = if all == 1 { "module" } else { "modules" };
    show(&[format!("{} of {all} {modules} written to {folder}{failures}", all - failed)]);
    Ok(failed == 0)
}
