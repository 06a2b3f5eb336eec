//! `lsp`: the language server, with the files and the intrinsics that the command knows.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;

use dsl::{Diagnostic, RuleSet, Source};

use super::Status;
use crate::Error;
use crate::library::{self, Library};
use crate::message::Part;

/// Serve an editor, with the Language Server Protocol on standard input and output
#[derive(clap::Args)]
pub(super) struct Lsp {
    /// Look for pattern files and modules to link in DIR too [repeatable]
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,

    /// Some editors pass this to any server.
    #[arg(long, hide = true)]
    stdio: bool,

    /// The server starts its workers with this.
    #[arg(long, hide = true)]
    worker: bool,
}

pub(super) fn run(args: &Lsp) -> Status {
    if args.worker {
        // A worker can fail only if its server has gone, and then nobody listens.
        return Ok(lsp::work(&mut Library { includes: args.includes.clone(), ..Library::default() }).is_ok());
    }
    let failed = |error| Error::new(format_args!("the language server cannot go on: {error}"));
    let mut worker = Command::new(std::env::current_exe().map_err(failed)?);
    worker.args(std::env::args_os().skip(1)).arg("--worker");
    match lsp::serve(worker) {
        // The editor has gone.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        result => result.map_err(failed),
    }
}

impl lsp::Host for Library {
    fn libraries(&self) -> Vec<Source> {
        library::built_in_names(".pat").filter_map(library::built_in).collect()
    }

    fn intrinsics(&self) -> Vec<String> {
        lowering::intrinsic_names()
    }

    fn missing_links(&mut self, rules: &RuleSet) -> Vec<Diagnostic> {
        let Err(Error(messages)) = self.modules_of_items(rules, &mut Vec::new()) else { return Vec::new() };
        let parts = messages.into_iter().flat_map(|message| message.parts);
        parts
            .filter_map(|part| if let Part::Excerpt { marks, .. } = part { Some(marks) } else { None })
            .collect()
    }
}
