//! The options of a rewrite.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::Builder;
use crate::arguments::fact;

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
    pub(super) generate: Option<Product>,

    #[command(flatten)]
    pub(super) inspection: Inspection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Product {
    Man,
    Bash,
    Zsh,
    Fish,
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
