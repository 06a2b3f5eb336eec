//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args as _, CommandFactory, FromArgMatches, Parser};

use crate::Builder;
use crate::arguments::fact;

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

#[derive(clap::Args)]
pub(super) struct Rewrite {
    /// Bitcode, LLVM's text or Machine IR; `-` is standard input
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    pub(super) inputs: Vec<PathBuf>,

    #[command(flatten)]
    pub(super) rules: Rules,

    /// Write to FILE instead of standard output; a name that ends in `.ll` means text
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    pub(super) output: Option<PathBuf>,

    /// Write text instead of bitcode
    #[arg(short = 'S', help_heading = "Output")]
    pub(super) text: bool,

    /// Write each input to a file of its name in DIR
    #[arg(long, value_name = "DIR", conflicts_with = "output", help_heading = "Output")]
    pub(super) out_dir: Option<PathBuf>,

    /// Work on N inputs at once [default: one for each core]
    #[arg(short, long, value_name = "N", help_heading = "Output")]
    pub(super) jobs: Option<NonZeroUsize>,

    /// Write the files that the output depends on, for Make or Ninja
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub(super) depfile: Option<PathBuf>,

    /// Print the man page, or the completions for a shell
    #[arg(long, value_name = "WHAT", exclusive = true, help_heading = "Output")]
    pub(super) generate: Option<super::generate::Product>,

    #[command(flatten)]
    pub(super) inspection: Inspection,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rules")]
pub(crate) struct Rules {
    /// A pattern file: a path, a name under a `-I` folder, or a built-in library [repeatable]
    #[arg(long, value_name = "FILE")]
    pub(super) patterns: Vec<PathBuf>,

    /// Take patterns, facts and costs from a YAML file or a built-in target
    #[arg(long, value_name = "FILE")]
    pub(super) target: Option<PathBuf>,

    /// Take from this LLVM module the definitions that the output would lack [repeatable]
    #[arg(long = "link", value_name = "FILE")]
    links: Vec<PathBuf>,

    /// Look for pattern files, targets and modules to link in DIR too [repeatable]
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,

    /// Override a fact [repeatable]
    #[arg(long = "set", value_name = "FACT=VALUE", value_parser = fact)]
    facts: Vec<(String, String)>,

    /// Run only this stage; `illegal` and `warn` are checked only with the last of all [repeatable]
    #[arg(long = "stage", value_name = "NAME")]
    stages: Vec<String>,

    /// Take only this function for a kernel; `*` is any text [repeatable]
    #[arg(long = "kernel", value_name = "NAME")]
    kernels: Vec<String>,

    /// Report illegal operations as warnings, and write the output
    #[arg(long)]
    allow_illegal: bool,

    /// Leave a rule out [repeatable]
    #[arg(long, value_name = "RULE")]
    disable: Vec<String>,

    /// Stop after N rewrites
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,

    /// Verify the function after each rewrite
    #[arg(long)]
    verify_each: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Seeing what happened (on standard error)")]
pub(super) struct Inspection {
    /// Say where a rule nearly fired, and which part of it failed [repeatable]
    #[arg(long, value_name = "RULE")]
    pub(super) explain: Vec<String>,

    /// Ask z3 whether each edit is right as it was made; a refuted one fails the run
    #[arg(long)]
    pub(super) validate: bool,

    /// Show what changed
    #[arg(long)]
    pub(super) diff: bool,

    /// Show how often each rule fired
    #[arg(long)]
    pub(super) stats: bool,

    /// Show how long each phase took
    #[arg(long)]
    pub(super) timings: bool,

    /// Show the module after a stage [repeatable]
    #[arg(long, value_name = "STAGE")]
    pub(super) print_after: Vec<String>,

    /// Write each edit and its rule to FILE: `.json` for tools, or `.html` with each function's CFG
    #[arg(long, value_name = "FILE", conflicts_with = "out_dir", help_heading = "Output")]
    pub(super) report: Option<crate::report::File>,
}

/// Ends the process with status 2.
pub(super) fn usage(why: impl std::fmt::Display) -> ! {
    Args::command().error(ErrorKind::ArgumentConflict, why).exit()
}

impl Rules {
    /// Whether the options ask for nothing to be done.
    pub(super) fn is_empty(&self) -> bool {
        self.patterns.is_empty() && self.target.is_none() && self.links.is_empty()
    }

    pub(crate) fn builder(&self) -> Builder {
        let builder = Builder::default().allow_illegal(self.allow_illegal).verify_each(self.verify_each);
        let builder = self.patterns.iter().fold(builder, Builder::patterns);
        let builder = self.target.iter().fold(builder, Builder::target);
        let builder = self.links.iter().fold(builder, Builder::link);
        let builder = self.includes.iter().fold(builder, Builder::include);
        let builder = self.stages.iter().fold(builder, Builder::stage);
        let builder = self.kernels.iter().fold(builder, Builder::kernel);
        let builder = self.disable.iter().fold(builder, Builder::disable);
        let builder = self.fuel.into_iter().fold(builder, Builder::fuel);
        self.facts.iter().fold(builder, |builder, (name, value)| builder.set(name, value))
    }
}
