//! One module in, one out.

mod attempt;
mod culprit;
mod in_place;
mod phases;

use std::path::PathBuf;

use dsl::{Datum, RuleKind, RuleSet};
use engine::{Options, Outcome};
use indexmap::IndexMap;
use lowering::Input;

use self::attempt::{Attempt, Failure};
pub(crate) use self::phases::Phase;
use crate::Error;
use crate::message::{Kind, Level, Message};
use crate::render::Render;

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
    pub(crate) links: Vec<lowering::LinkFile>,
    /// The pattern, target and linked files that were read from disk.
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
    pub(crate) facts: &'a [Datum],
    pub(crate) format: Format,
    /// Whether to keep the module's text from before and after.
    pub(crate) keep_text: bool,
}

impl Job<'_> {
    /// The same input, for an attempt whose output is thrown away.
    fn for_diagnosis(self) -> Self {
        Job { input: Input { is_last: false, ..self.input }, keep_text: false, ..self }
    }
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
    pub(crate) phases: Vec<Phase>,
}

impl Rewriter {
    /// Rewrites a module: bitcode, LLVM's text or Machine IR, told by its content. Messages call it `name`.
    ///
    /// # Errors
    /// If the input is not valid, a rule cannot be applied, or the result is illegal.
    pub fn rewrite(&self, name: &str, input: &[u8], format: Format) -> Result<Rewritten, Error> {
        let input = Input { name, bytes: input, is_last: false };
        let run = self.run(Job { input, facts: &self.facts, format, keep_text: false })?;
        let Some(bytes) = run.bytes else { return Err(Error(run.messages)) };
        Ok(Rewritten {
            bytes,
            warnings: run.messages.iter().map(Message::plain).collect(),
            fired: self.fired(&run.outcome),
        })
    }

    pub(crate) fn run(&self, job: Job<'_>) -> Result<Run, Error> {
        let attempt = if self.is_watched() { self.watch(job) } else { self.attempt(job, &self.options) };
        match attempt {
            Ok(attempt) => Ok(self.judge(job, attempt)),
            Err(failure) => Err(self.explain_failure(job, failure).into()),
        }
    }

    /// Whether an option makes the engine export the module before the rules are done.
    fn is_watched(&self) -> bool {
        let Options { verify_from, explain, print_after, .. } = &self.options;
        verify_from.is_some() || !explain.is_empty() || !print_after.is_empty()
    }

    /// The options without those that export the module before the rules are done.
    fn plain_options(&self) -> Options {
        Options { verify_from: None, explain: Vec::new(), print_after: Vec::new(), ..self.options.clone() }
    }

    /// LLVM's use lists, names and tables remember each export, so an attempt that is watched could
    /// write other bytes. It gives only what it was asked to see, and a plain one gives all the rest.
    fn watch(&self, job: Job<'_>) -> Result<Attempt, Failure> {
        let watched = self.attempt(
            job.for_diagnosis(),
            &Options { trace: false, keeps_evidence: false, ..self.options.clone() },
        )?;
        let mut plain = self.attempt(job, &self.plain_options())?;
        debug_assert_eq!(self.fired(&watched.outcome), self.fired(&plain.outcome), "watching changed a run");
        plain.outcome.misses = watched.outcome.misses;
        plain.outcome.printed = watched.outcome.printed;
        for (phase, more) in plain.phases.iter_mut().zip(watched.phases) {
            phase.time += more.time;
        }
        Ok(plain)
    }

    fn explain_failure(&self, job: Job<'_>, failure: Failure) -> Message {
        let render = Render { rules: &self.rules, input: job.input.name };
        match failure {
            Failure::Input(error) => render.bad_input(&error),
            // The host may have failed on what an earlier rewrite left invalid.
            Failure::Rules(error @ engine::Error::Host(_)) => {
                render.error(&self.culprit(job).unwrap_or(error))
            }
            Failure::Rules(error) => render.error(&error),
        }
    }

    /// Keeps the bytes only if they are valid and legal, and says why not.
    fn judge(&self, job: Job<'_>, Attempt { outcome, written, losses, text, phases }: Attempt) -> Run {
        let name = job.input.name;
        let render = Render { rules: &self.rules, input: name };
        let loss = |text| Message::new(Level::Warning, format_args!("{name}: {text}")).of(Kind::Input);
        let mut messages: Vec<_> = losses.iter().map(loss).collect();
        messages.extend(self.remarks(&render, &outcome));
        let is_legal = messages.iter().all(|message| message.level != Level::Error);
        if let Err(invalid) = &written {
            messages.push(match self.culprit(job) {
                Some(culprit) => render.error(&culprit),
                None => Message::new(Level::Error, format_args!("{name}: {invalid}")).of(Kind::Rule),
            });
        }
        let is_valid = written.is_ok();
        let bytes = if is_legal { written.ok() } else { None };
        Run { bytes, is_valid, messages, outcome, text, phases }
    }

    /// What there is to say once the rules have come to their end. An error means that the result is illegal.
    fn remarks(&self, render: &Render<'_>, outcome: &Outcome) -> Vec<Message> {
        let mut messages = Vec::from_iter(outcome.out_of_fuel.map(|it| render.out_of_fuel(it.last)));
        // A run that was cut short is expected to leave illegal operations.
        let is_strict = !self.allow_illegal && outcome.out_of_fuel.is_none();
        for violation in &outcome.violations {
            let is_fatal = matches!(self.rules[violation.rule].kind, RuleKind::Illegal { fatal: true, .. });
            messages.push(
                render
                    .violation(violation, if is_strict && is_fatal { Level::Error } else { Level::Warning }),
            );
        }
        messages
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
