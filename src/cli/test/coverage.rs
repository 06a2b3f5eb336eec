//! Which rules of the files under test no test fires.

use std::collections::HashSet;
use std::path::Path;

use dsl::{Rule, RuleKind, RuleSet};
use engine::Outcome;
use indexmap::IndexMap;

use super::beside::build_beside;
use crate::cli::say;
use crate::message::{Level, Message};
use crate::{Builder, Error, library};

#[derive(Default)]
pub(super) struct Coverage {
    /// The files under test, by their identity.
    files: IndexMap<String, File>,
    /// The identity of a file, and where in it a rule starts.
    fired: HashSet<(String, u32)>,
}

struct File {
    /// As the user would write it.
    name: String,
    /// The line of the warning for each rule, by where it starts. `None` until the file is compiled.
    rules: Option<IndexMap<u32, String>>,
}

impl Coverage {
    /// Puts a pattern file under test, and returns its identity.
    pub(super) fn watch(&mut self, path: &Path) -> Result<String, Error> {
        let name = path.display().to_string();
        let real =
            path.canonicalize().map_err(|error| Error::new(format_args!("cannot read `{name}`: {error}")))?;
        let identity = real.display().to_string();
        // The prelude is part of the binary, and is loaded with every file.
        if library::built_in("prelude.pat").map(|prelude| prelude.text)
            != std::fs::read_to_string(path).ok().map(Into::into)
        {
            self.files.entry(identity.clone()).or_insert(File { name, rules: None });
        }
        Ok(identity)
    }

    pub(super) fn record(&mut self, rules: &RuleSet, outcome: &Outcome) {
        self.learn(rules);
        let fired = rules.iter().filter(|(id, _)| outcome.fired[id.index()] > 0).map(|(id, _)| id);
        for id in fired.chain(outcome.violations.iter().map(|violation| violation.rule)) {
            let span = rules[id].header.span;
            self.fired.insert((rules.sources[span.file.index()].identity.clone(), span.start));
        }
    }

    fn learn(&mut self, rules: &RuleSet) {
        let can_fire = |rule: &&Rule| rule.rewrites() || matches!(rule.kind, RuleKind::Illegal { .. });
        for (index, source) in rules.sources.iter().enumerate() {
            let Some(File { name, rules: known @ None }) = self.files.get_mut(&source.identity) else {
                continue;
            };
            let own =
                rules.rules.iter().filter(can_fire).filter(|rule| rule.header.span.file.index() == index);
            let describe = |rule: &Rule| {
                let span = rule.header.span;
                let text = rules.text(span).lines().next().unwrap_or_default();
                let title = if rule.header.named { rule.name() } else { text };
                (span.start, format!("{name}:{}: {title}", source.line_of(span.start)))
            };
            *known = Some(own.map(describe).collect());
        }
    }

    /// Warns of each rule that did not fire, and returns how many did, and how many there are.
    pub(super) fn report(mut self) -> (usize, usize) {
        for index in 0..self.files.len() {
            let Some((identity, File { name, rules: None })) = self.files.get_index(index) else { continue };
            match build_beside(Path::new(identity), Builder::default().patterns(identity)) {
                Ok(rewriter) => self.learn(&rewriter.rules),
                Err(_) => say(&[Message::new(Level::Warning, format_args!("no test could load `{name}`"))
                    .help(format_args!("`gpufix-rewrite check {name}` shows its errors"))]),
            }
        }
        let rules = self.files.iter().flat_map(|(identity, file)| {
            file.rules.iter().flatten().map(|(&start, line)| ((identity.clone(), start), line))
        });
        let (fired, idle): (Vec<_>, Vec<_>) = rules.partition(|(rule, _)| self.fired.contains(rule));
        if !idle.is_empty() {
            let these =
                if idle.len() == 1 { "this rule".into() } else { format!("these {} rules", idle.len()) };
            let warning = Message::new(Level::Warning, format_args!("no test fires {these}"));
            say(&[idle.iter().fold(warning, |warning, (_, line)| warning.line("-->", line))]);
        }
        (fired.len(), fired.len() + idle.len())
    }
}
