//! One way through a module: read it, apply the rules, and write it.

use std::cell::OnceCell;

use dsl::Datum;
use engine::{BuiltNames, Options, Outcome};

use super::phases::{Phase, Stopwatch};
use super::{Format, Job, Rewriter};

/// A run whose rules came to their end, before its result is judged.
pub(super) struct Attempt {
    pub(super) outcome: Outcome,
    /// An error if the result fails the verifier.
    pub(super) written: Result<Vec<u8>, lowering::Error>,
    /// What the input had and the output cannot keep.
    pub(super) losses: Vec<String>,
    /// Before and after.
    pub(super) text: Option<[String; 2]>,
    pub(super) phases: Vec<Phase>,
}

pub(super) enum Failure {
    Input(lowering::Error),
    Rules(engine::Error),
}

impl Rewriter {
    pub(super) fn attempt(&self, job: Job<'_>, options: &Options) -> Result<Attempt, Failure> {
        let format = match job.format {
            Format::Bitcode => lowering::Format::Bitcode,
            Format::Text => lowering::Format::Text,
        };
        let mut stopwatch = Stopwatch::start();
        let work = |module: &mut engine::ir::Module, document: &mut dyn lowering::Document| {
            stopwatch.opened(document.timings());
            let before = job.keep_text.then(|| document.print(module));
            let outcome = self.apply_rules(job.facts, options, module, document).map_err(Failure::Rules)?;
            let text = before.map(|before| [before, document.print(module)]);
            stopwatch.rewritten();
            let written = document.write(format);
            let phases = stopwatch.stop(document.timings());
            Ok(Attempt { outcome, written, losses: document.losses(), text, phases })
        };
        self.with_parts(options, |in_parts| {
            lowering::open(&job.input, &self.tables, &self.links, in_parts, work)
        })
        .map_err(Failure::Input)?
    }

    /// Gives `open` what it needs to divide a large module, if the options allow that.
    pub(super) fn with_parts<T>(
        &self,
        options: &Options,
        open: impl FnOnce(Option<lowering::IsNamed<'_>>) -> T,
    ) -> T {
        let names = OnceCell::new();
        let is_named = |name: &str| names.get_or_init(|| BuiltNames::new(&self.rules)).admits(name);
        let is_divisible = options.allows_parts() && !engine::needs_whole_module(&self.rules);
        open(is_divisible.then_some(&is_named))
    }

    pub(super) fn apply_rules(
        &self,
        facts: &[Datum],
        options: &Options,
        module: &mut engine::ir::Module,
        document: &mut dyn lowering::Document,
    ) -> Result<Outcome, engine::Error> {
        let mut outcome = engine::run(&self.rules, facts, &self.cache, options, module, document)?;
        while document.next_part(module) {
            let more = engine::run(&self.rules, facts, &self.cache, options, module, document)?;
            outcome.absorb(more, &self.rules);
        }
        Ok(outcome)
    }
}
