//! The command line as a whole: a rewrite, or a subcommand.

use clap::error::ErrorKind;
use clap::{Args as _, CommandFactory, FromArgMatches, Parser};

use super::args::Rewrite;

const EXAMPLES: &str = "\
Examples:
  gpufix-rewrite --patterns metal.pat in.bc -o out.bc
  gpufix-rewrite --patterns metal.pat --patterns mine.pat --set macos=15 in.ll -S
  gpufix-rewrite --target m1.yaml --out-dir fixed/ kernels/*.bc
  gpufix-rewrite --patterns mine.pat --explain my_rule in.ll -o /dev/null

Exit status: 0 on success, 1 for bad input or illegal IR, 2 for bad usage.";

fn version() -> String {
    let (major, minor, patch) = lowering::llvm_version();
    format!("{} (LLVM {major}.{minor}.{patch})", env!("CARGO_PKG_VERSION"))
}

/// Works around GPU back-end bugs in LLVM IR and Machine IR with one-line rewrite rules
#[derive(Parser)]
#[command(name = "gpufix-rewrite", version = version(), after_help = EXAMPLES, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true)]
pub(super) struct Args {
    #[command(subcommand)]
    pub(super) command: Option<Command>,

    #[command(flatten)]
    pub(super) rewrite: Rewrite,
}

impl Args {
    /// Ends the process after bad usage or `--help`.
    pub(super) fn read() -> Self {
        Self::try_parse()
            .or_else(|error| Self::with_input_named_as_command().ok_or(error))
            .unwrap_or_else(|it| it.exit())
    }

    /// `fmt --patterns a.pat` rewrites the file `fmt`, as it did before there was such a command.
    fn with_input_named_as_command() -> Option<Self> {
        std::env::args_os().nth(1).filter(|first| first == "fmt" || first == "lsp")?;
        let matches = Rewrite::augment_args(clap::Command::new("gpufix-rewrite")).try_get_matches().ok()?;
        let rewrite = Rewrite::from_arg_matches(&matches).ok()?;
        if rewrite.rules.is_empty() { None } else { Some(Args { command: None, rewrite }) }
    }
}

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Check(super::check::Check),
    Fmt(super::format::Fmt),
    List(super::list::List),
    Lsp(super::lsp::Lsp),
    Prove(super::prove::Prove),
    Test(super::test::Test),
}

/// Ends the process with status 2.
pub(super) fn usage(why: impl std::fmt::Display) -> ! {
    Args::command().error(ErrorKind::ArgumentConflict, why).exit()
}
