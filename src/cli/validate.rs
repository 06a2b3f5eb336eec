//! `--validate`: a verdict on each edit that a run has made.

use std::collections::HashMap;
use std::fmt;
use std::num::NonZeroUsize;
use std::ops::AddAssign;

use dsl::{RuleId, RuleSet};
use engine::Outcome;
use engine::fragment::{Evidence, Fragments};
use indexmap::IndexMap;
use prover::{Edit, Gap, Prover, Verdict};

use crate::Error;
use crate::message::{Level, Message};
use crate::render::Render;

/// How many edits have each verdict.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Tally {
    proved: u64,
    assumed: u64,
    unknown: u64,
    pub(super) refuted: u64,
}

pub(super) struct Validator {
    prover: Prover,
    /// What earlier inputs have shown.
    known: HashMap<Question, Verdict>,
}

/// All that a verdict depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    /// The pattern files, which have the models.
    files: Vec<String>,
    rules: Vec<RuleId>,
    fragments: Fragments,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, more: Tally) {
        self.proved += more.proved;
        self.assumed += more.assumed;
        self.unknown += more.unknown;
        self.refuted += more.refuted;
    }
}

/// A refuted edit has had an error of its own.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} proved, {} assumed, {} unknown", self.proved, self.assumed, self.unknown)
    }
}

impl Validator {
    /// Without `jobs`, it uses every core.
    pub(super) fn new(jobs: Option<NonZeroUsize>) -> Result<Self, Error> {
        let mut prover = Prover::new(prover::DEFAULT_LIMIT).map_err(Error::new)?;
        prover.jobs = jobs.unwrap_or(prover.jobs);
        Ok(Validator { prover, known: HashMap::new() })
    }

    /// Gives an error for each rule that is refuted, and a note for each reason why some edits are unknown.
    pub(super) fn judge(
        &mut self,
        render: &Render<'_>,
        outcome: &Outcome,
    ) -> Result<(Tally, Vec<Message>), Error> {
        self.ask(render.rules, outcome)?;
        let (mut tally, mut refuted, mut unknown) = (Tally::default(), IndexMap::new(), IndexMap::new());
        for ((rules, evidence), edits) in &outcome.evidence {
            let names = render.rule_list(rules);
            match self.verdict(render.rules, rules, evidence) {
                Verdict::Proved(_) => tally.proved += edits.count,
                Verdict::Assumed { .. } => tally.assumed += edits.count,
                Verdict::Unknown(Gap(reason)) => {
                    tally.unknown += edits.count;
                    unknown.entry((names, reason)).or_insert((0, &edits.place)).0 += edits.count;
                }
                Verdict::Refuted(example) => {
                    tally.refuted += edits.count;
                    refuted.entry(names).or_insert((0, rules, &edits.place, example)).0 += edits.count;
                }
            }
        }
        let notes = unknown.into_iter().map(|((names, reason), (count, place))| {
            let edits = if count == 1 { "an edit".into() } else { format!("{count} edits") };
            let note = format_args!(
                "{}: unknown: {edits} by {names}, first in {}: {reason}",
                render.input, place.function
            );
            Message::new(Level::Note, note)
        });
        let errors = refuted.into_values().map(|(count, rules, place, example)| {
            let inputs =
                if example.inputs.is_empty() { "any input".into() } else { example.inputs.join(", ") };
            let message = render.refuted(rules, place).note(format_args!("with {inputs}")).note(
                format_args!("the old code gives {} but the new code {}", example.before, example.after),
            );
            if count == 1 { message } else { message.note(format_args!("{count} of its edits are refuted")) }
        });
        let messages = notes.chain(errors).collect();
        // A counterexample has the names of this module.
        self.known.retain(|_, verdict| !matches!(verdict, Verdict::Refuted(_)));
        Ok((tally, messages))
    }

    /// Puts to the prover the fragments that it has not seen.
    fn ask(&mut self, set: &RuleSet, outcome: &Outcome) -> Result<(), Error> {
        let mut new = IndexMap::new();
        for ((rules, evidence), edits) in &outcome.evidence {
            let Evidence::Fragments(all) = evidence else { continue };
            for (fragments, names) in all.iter().zip(&edits.names) {
                let question = Question::new(set, rules, fragments);
                if !self.known.contains_key(&question) {
                    new.entry(question).or_insert(Edit { set, rules, fragments, names });
                }
            }
        }
        let (questions, edits): (Vec<_>, Vec<_>) = new.into_iter().unzip();
        let bar = super::prove::progress_bar(edits.len());
        self.prover.validate(&edits, |index, verdict| {
            let name = set[edits[index].rules[0]].name();
            let failed = |error| Error::new(format_args!("cannot validate an edit by `{name}`: {error}"));
            self.known.insert(questions[index].clone(), verdict.map_err(failed)?);
            bar.inc(1);
            Ok(())
        })
    }

    /// The worst of those on its fragments.
    fn verdict(&self, set: &RuleSet, rules: &[RuleId], evidence: &Evidence) -> Verdict {
        let all = match evidence {
            Evidence::Assumed => return Verdict::Assumed { reason: String::new(), tried: None },
            Evidence::Missing(why) => return Verdict::Unknown(Gap((*why).into())),
            Evidence::Fragments(all) => all,
        };
        let verdicts = all.iter().map(|fragments| &self.known[&Question::new(set, rules, fragments)]);
        let badness = |verdict: &&Verdict| {
            (matches!(verdict, Verdict::Refuted(_)), matches!(verdict, Verdict::Unknown(_)))
        };
        // A phi in a block that nothing leads to has no fragment.
        verdicts.max_by_key(badness).cloned().unwrap_or(Verdict::Proved(prover::Proof::default()))
    }
}

impl Question {
    fn new(set: &RuleSet, rules: &[RuleId], fragments: &Fragments) -> Self {
        let files = set.sources.iter().map(|source| source.identity.clone()).collect();
        Question { files, rules: rules.into(), fragments: fragments.clone() }
    }
}
