//! One module in, one out.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use dsl::{Datum, RuleKind, RuleSet};
use engine::{Options, Outcome};
use indexmap::IndexMap;
use lowering::Input;

use crate::message::{Level, Message};
use crate::render::Render;
use crate::{Builder, Error};

/// How an LLVM module is written. Machine IR is always written as Machine IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// As in a `.bc` file.
    #[default]
    Bitcode,
    /// As in a `.ll` file.
    Text,
}

/// Compiled patterns and facts.
#[derive(Debug)]
pub struct Rewriter {
    pub(crate) rules: RuleSet,
    pub(crate) facts: Vec<Datum>,
    pub(crate) cache: engine::Cache,
    pub(crate) options: Options,
    pub(crate) allow_illegal: bool,
    pub(crate) tables: lowering::Tables,
    /// The pattern and target files that were read from disk.
    pub(crate) files: Vec<PathBuf>,
}

/// A rewritten module.
#[derive(Debug)]
pub struct Rewritten {
    bytes: Vec<u8>,
    warnings: Vec<String>,
    fired: Vec<(String, u64)>,
}

/// One input, and what is wanted of it.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) input: Input<'a>,
    pub(crate) format: Format,
    /// Whether to keep the module's text from before and after.
    pub(crate) keep_text: bool,
}

/// All that came of a job whose rules ran to their end.
pub(crate) struct Run {
    /// `None` if the result is illegal or invalid; then one of the messages is an error.
    pub(crate) bytes: Option<Vec<u8>>,
    /// Whether the result passes the verifier, legal or not.
    pub(crate) is_valid: bool,
    pub(crate) messages: Vec<Message>,
    pub(crate) outcome: Outcome,
    /// Before and after.
    pub(crate) text: Option<[String; 2]>,
    pub(crate) phases: Phases,
}

type Phases = [(&'static str, Duration); 5];

/// A run before its violations are judged.
struct Attempt {
    outcome: Outcome,
    written: Result<Vec<u8>, lowering::Error>,
    losses: Vec<String>,
    phases: Phases,
    text: Option<[String; 2]>,
}

impl Rewriter {
    /// A builder with no patterns but the prelude.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Rewrites a module: bitcode, LLVM's text or Machine IR, told by its content. Messages call it `name`.
    ///
    /// # Errors
    /// If the input is not valid, a rule cannot be applied, or the result is illegal.
    pub fn rewrite(&self, name: &str, input: &[u8], format: Format) -> Result<Rewritten, Error> {
        let run =
            self.run(Job { input: Input { name, bytes: input, is_last: false }, format, keep_text: false })?;
        let Some(bytes) = run.bytes else { return Err(Error(run.messages)) };
        Ok(Rewritten {
            bytes,
            warnings: run.messages.iter().map(Message::plain).collect(),
            fired: self.fired(&run.outcome),
        })
    }

    fn attempt(&self, job: Job<'_>, options: &Options) -> Result<Result<Attempt, engine::Error>, Error> {
        let format =
            if job.format == Format::Text { lowering::Format::Text } else { lowering::Format::Bitcode };
        let start = Instant::now();
        let named = std::cell::OnceCell::new();
        let is_named = |name: &str| named.get_or_init(|| engine::BuiltNames::new(&self.rules)).admits(name);
        let in_parts = options.allows_parts().then_some(&is_named as lowering::IsNamed<'_>);
        let attempt = lowering::open(&job.input, &self.tables, in_parts, |module, document| {
            let read = start.elapsed() - document.timings().import;
            let before = job.keep_text.then(|| document.print(module));
            let mut outcome = engine::run(&self.rules, &self.facts, &self.cache, options, module, document)?;
            while document.next_part(module) {
                let more = engine::run(&self.rules, &self.facts, &self.cache, options, module, document)?;
                outcome.absorb(more, &self.rules);
            }
            let text = before.map(|before| [before, document.print(module)]);
            let (rewritten, written) = (start.elapsed(), document.write(format));
            let lowering::Timings { import, export, verify } = document.timings();
            let phases = [
                ("read and verify", read),
                ("import", import),
                ("rules", rewritten - read - import - export - verify),
                ("export", export),
                ("verify and write", start.elapsed() - rewritten + verify),
            ];
            Ok(Attempt { outcome, written, losses: document.losses(), text, phases })
        });
        attempt.map_err(|error| Error::new(format_args!("{}: {error}", job.input.name)))
    }

    pub(crate) fn run(&self, job: Job<'_>) -> Result<Run, Error> {
        let (name, render) = (job.input.name, Render { rules: &self.rules, input: job.input.name });
        let Attempt { outcome, written, losses, text, phases } =
            self.attempt(job, &self.options)?.map_err(|error| {
                let culprit = matches!(error, engine::Error::Host(_)).then(|| self.culprit(job)).flatten();
                render.error(&culprit.unwrap_or(error))
            })?;
        let warning = |text: &String| Message::new(Level::Warning, format_args!("{name}: {text}"));
        let mut messages: Vec<_> = losses.iter().map(warning).collect();
        if let Some(last) = outcome.out_of_fuel {
            let last =
                last.map_or(String::new(), |rule| format!("; the last rewrite was by {}", render.rule(rule)));
            messages.push(warning(&format!("the fuel ran out{last}")));
        }
        // A run that was cut short is expected to leave illegal operations.
        let (is_strict, mut is_legal) = (!self.allow_illegal && outcome.out_of_fuel.is_none(), true);
        for violation in &outcome.violations {
            let is_fatal =
                is_strict && matches!(self.rules[violation.rule].kind, RuleKind::Illegal { fatal: true, .. });
            messages.push(render.violation(violation, if is_fatal { Level::Error } else { Level::Warning }));
            is_legal &= !is_fatal;
        }
        if let Err(invalid) = &written {
            let unblamed = || Message::new(Level::Error, format_args!("{name}: {invalid}"));
            messages.push(self.culprit(job).map_or_else(unblamed, |error| render.error(&error)));
        }
        Ok(Run {
            is_valid: written.is_ok(),
            bytes: written.ok().filter(|_| is_legal),
            messages,
            outcome,
            text,
            phases,
        })
    }

    /// The rewrite that made the module invalid. Verifying after each would take quadratic time, so
    /// this bisects on fuel.
    fn culprit(&self, job: Job<'_>) -> Option<engine::Error> {
        let job = Job { input: Input { is_last: false, ..job.input }, keep_text: false, ..job };
        let with = |fuel, verify_from| Options {
            fuel,
            verify_from,
            disabled: self.options.disabled.clone(),
            stages: self.options.stages.clone(),
            kernels: self.options.kernels.clone(),
            ..Options::default()
        };
        let is_valid = |fuel| match self.attempt(job, &with(Some(fuel), None)) {
            Ok(Ok(attempt)) => attempt.written.is_ok() && attempt.outcome.out_of_fuel.is_some(),
            _ => false,
        };
        let mut invalid = (0..u64::BITS).map(|power| 1 << power).find(|&fuel| !is_valid(fuel))?;
        let mut valid = invalid / 2;
        while invalid - valid > 1 {
            let middle = valid.midpoint(invalid);
            *if is_valid(middle) { &mut valid } else { &mut invalid } = middle;
        }
        let error = self.attempt(job, &with(self.options.fuel, Some(invalid))).ok()?.err()?;
        matches!(error, engine::Error::Invalid { .. }).then_some(error)
    }

    /// How often each rule fired, in file order. The instances of a rule count as one.
    pub(crate) fn fired(&self, outcome: &Outcome) -> Vec<(String, u64)> {
        let mut counts = IndexMap::<&str, u64>::new();
        for (rule, &count) in self.rules.rules.iter().zip(&outcome.fired).filter(|(_, count)| **count > 0) {
            *counts.entry(rule.name()).or_default() += count;
        }
        counts.into_iter().map(|(name, count)| (name.into(), count)).collect()
    }
}

impl Rewritten {
    /// The module.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The module, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Each as the command prints it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The name of each rule that fired, and how often it did.
    pub fn fired(&self) -> &[(String, u64)] {
        &self.fired
    }
}
