//! One test: its `TEST:` lines, and the text that they give.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use indexmap::IndexMap;
use lowering::Input;

use super::beside::build_beside;
use super::coverage::Coverage;
use super::portable;
use crate::cli::args::Rules;
use crate::cli::validate::{Tally, Validator};
use crate::cli::{blame, say};
use crate::render::Render;
use crate::report::diff;
use crate::rewriter::Job;
use crate::{Error, Format, Rewriter};

/// What may follow `TEST:`.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Line {
    #[command(flatten)]
    rules: Rules,
}

/// What `--validate` has found in the tests so far.
pub(super) struct Validation {
    pub(super) validator: Validator,
    pub(super) tally: Tally,
}

pub(super) struct Case {
    /// As the user would write it.
    pub(super) name: String,
    /// Canonical.
    pub(super) path: PathBuf,
    text: String,
    /// The options of each run.
    lines: Vec<String>,
}

impl Case {
    /// `None` if the file is no test.
    pub(super) fn read(path: &Path) -> Result<Option<Self>, Error> {
        let name = path.display().to_string();
        let unreadable = |error| Error::new(format_args!("cannot read `{name}`: {error}"));
        let bytes = fs::read(path).map_err(unreadable)?;
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let options = |line: &str| {
            let comment = line.trim_start().strip_prefix([';', '#'])?.trim_start_matches([';', '#']);
            let (word, options) = comment.split_once(':')?;
            (word.trim() == "TEST").then(|| options.trim().to_owned())
        };
        let lines: Vec<_> = text.lines().filter_map(options).collect();
        let path = path.canonicalize().map_err(unreadable)?;
        Ok((!lines.is_empty()).then_some(Case { name, path, text, lines }))
    }

    pub(super) fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().display().to_string()
    }

    /// Whether a run loads the pattern file that has this canonical path.
    pub(super) fn reads(&self, file: &str) -> Result<bool, Error> {
        self.lines.iter().try_fold(false, |found, line| {
            Ok(found || self.rewriter(line)?.rules.sources.iter().any(|source| source.identity == file))
        })
    }

    /// The text of the snapshot. A broken input, pattern or result, or a refuted edit, is an error and cannot be blessed;
    /// an illegal operation is a result like any other.
    pub(super) fn run(
        &self,
        coverage: &mut Coverage,
        mut validation: Option<&mut Validation>,
    ) -> Result<String, Error> {
        blame::working_on(&self.name);
        let runs = self.lines.iter().map(|line| self.run_line(line, coverage, validation.as_deref_mut()));
        Ok(runs.collect::<Result<Vec<_>, _>>()?.join("\n\n"))
    }

    fn run_line(
        &self,
        line: &str,
        coverage: &mut Coverage,
        validation: Option<&mut Validation>,
    ) -> Result<String, Error> {
        let (mut rewriter, name) = (self.rewriter(line)?, self.file_name());
        rewriter.options.keeps_evidence = validation.is_some();
        let input = Input { name: &name, bytes: self.text.as_bytes(), is_last: false };
        let run =
            rewriter.run(Job { input, facts: &rewriter.facts, format: Format::Text, keep_text: true })?;
        if !run.is_valid {
            return Err(Error(run.messages));
        }
        let rules = &rewriter.rules;
        coverage.record(rules, &run.outcome);
        if let Some(Validation { validator, tally }) = validation {
            let (own, messages) = validator.judge(&Render { rules, input: &name }, &run.outcome)?;
            *tally += own;
            if own.refuted > 0 {
                return Err(Error(messages));
            }
            say(&messages);
        }

        let mut fired = IndexMap::<String, u64>::new();
        for (rule, &count) in rules.rules.iter().zip(&run.outcome.fired).filter(|(_, count)| **count > 0) {
            // The name of an unnamed rule is its line number, which changes when lines are added above it.
            let words: Vec<_> = rules.text(rule.header.span).split_whitespace().collect();
            *fired
                .entry(if rule.header.named { rule.name().into() } else { words.join(" ") })
                .or_default() += count;
        }
        let fired: String = fired.iter().map(|(rule, count)| format!("\n{count:>4}  {rule}")).collect();
        let mut parts =
            vec![format!("TEST: {line}{}", if fired.is_empty() { "\nno rule fired" } else { &fired })];
        parts.extend(run.messages.iter().map(|message| portable::message(&message.plain(), rules)));
        let is_llvm = self.path.extension().is_some_and(|extension| extension == "ll");
        let [before, after] =
            run.text.unwrap_or_default().map(|text| if is_llvm { portable::module(&text) } else { text });
        parts.extend((before != after).then(|| diff::by_function(&before, &after).trim_end().into()));
        Ok(parts.join("\n\n"))
    }

    fn rewriter(&self, line: &str) -> Result<Rewriter, Error> {
        let bad = |why: &str| {
            Error::new(format_args!(
                "{why}\nTEST: {line}\nhelp: a test takes the options that `--help` lists under \"Rules\""
            ))
        };
        let words = shlex::split(line).ok_or_else(|| bad("a quote is not closed"))?;
        let Line { rules } = Line::try_parse_from(words).map_err(|error| {
            bad(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
        })?;
        if rules.is_empty() {
            return Err(bad(crate::arguments::NO_RULES));
        }
        build_beside(&self.path, rules.builder())
    }
}
