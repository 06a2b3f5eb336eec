//! `check`: the errors and warnings of pattern files, without a module to run them on.

use std::path::PathBuf;

use dsl::Diagnostic;

use super::{Status, show};
use crate::message::Message;
use crate::{Builder, Error};

/// Report mistakes in pattern files, and rules that tie, never fire or undo each other
#[derive(clap::Args)]
pub(super) struct Check {
    /// Pattern files or built-in libraries; each is checked by itself, with its imports
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Look for pattern files and modules to link in DIR too [repeatable]
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,

    /// Exit with 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

pub(super) fn run(args: &Check) -> Status {
    let builder = args.includes.iter().fold(Builder::default(), Builder::include);
    let (mut messages, mut failed) = (indexmap::IndexSet::new(), false);
    for file in &args.files {
        // Files that share an import would repeat its messages.
        match builder.clone().patterns(file).build() {
            Ok(rewriter) => {
                let rules = &rewriter.rules;
                messages.extend(Diagnostic::render_each(&dsl::lint(rules), &rules.sources, true));
            }
            Err(Error(errors)) => {
                messages.extend(errors.iter().map(Message::coloured));
                failed = true;
            }
        }
    }
    failed |= args.deny_warnings && !messages.is_empty();
    show(&Vec::from_iter(messages));
    Ok(!failed)
}
