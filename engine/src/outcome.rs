//! What a run is asked for, and what it reports.

use std::collections::BTreeMap;
use std::fmt;

use dsl::{RuleId, RuleSet, Span, StageId};
use indexmap::IndexMap;

use crate::fragment::{Evidence, Names};
use crate::host::Place;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub disabled: Vec<RuleId>,
    /// The stages to run. If there are none, all run.
    pub stages: Vec<StageId>,
    /// The names of the entry points. If there are none, the module says which they are.
    pub kernels: Vec<dsl::Glob>,
    /// Stop after so many rewrites.
    pub fuel: Option<u64>,
    /// Verify after each rewrite, from the one with this number on. The first is 1.
    pub verify_from: Option<u64>,
    /// The rules whose near misses to record, in order.
    pub explain: Vec<RuleId>,
    pub print_after: Vec<StageId>,
    /// Record each edit, and not only how many there were.
    pub trace: bool,
    /// Keep what a prover needs to judge each edit.
    pub keeps_evidence: bool,
    pub missing_links: Vec<MissingLink>,
}

/// One of [`RuleSet::links`] whose file was not found, and what to say if its guards hold.
#[derive(Clone, Debug)]
pub struct MissingLink {
    pub item: usize,
    pub diagnostic: dsl::Diagnostic,
}

impl Options {
    pub(crate) fn runs(&self, stage: StageId) -> bool {
        self.stages.is_empty() || self.stages.contains(&stage)
    }

    /// Whether runs on the parts of a module add up to a run on the whole.
    pub fn allows_parts(&self) -> bool {
        self.fuel.is_none() && self.explain.is_empty() && self.print_after.is_empty()
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// How often each rule fired, by its id.
    pub fired: Vec<u64>,
    pub has_linked: bool,
    /// Empty unless [`Options::trace`] is set.
    pub edits: Vec<Record>,
    /// By the rules that made the edits. Empty unless [`Options::keeps_evidence`] is set.
    pub evidence: IndexMap<(Vec<RuleId>, Evidence), EqualEdits>,
    pub violations: Vec<Violation>,
    /// The nearest first.
    pub misses: Vec<Miss>,
    pub printed: Vec<(StageId, String)>,
    pub out_of_fuel: Option<OutOfFuel>,
    /// At how many roots each budget ran out.
    pub exhausted: BTreeMap<Budget, u64>,
}

/// The fuel ran out before the rules did.
#[derive(Clone, Copy, Debug)]
pub struct OutOfFuel {
    /// The rule of the last rewrite, if there was one.
    pub last: Option<RuleId>,
}

/// A limit on how hard the equalities look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Budget {
    Nodes,
    Iterations,
    Search,
    Region,
    FlagSets,
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Budget::Nodes => "the e-graph's nodes",
            Budget::Iterations => "the e-graph's iterations",
            Budget::Search => "the steps of the search for the cheapest form",
            Budget::Region => "the instructions of one region",
            Budget::FlagSets => "the sets of flags",
        })
    }
}

impl Outcome {
    pub fn is_changed(&self) -> bool {
        self.has_linked || self.fired.iter().any(|&count| count > 0)
    }

    /// Adds the outcome of another part of the module.
    pub fn absorb(&mut self, other: Outcome, rules: &RuleSet) {
        self.fired.iter_mut().zip(other.fired).for_each(|(count, more)| *count += more);
        self.edits.extend(other.edits);
        for (key, more) in other.evidence {
            self.evidence.entry(key).and_modify(|known| known.count += more.count).or_insert(more);
        }
        other
            .exhausted
            .into_iter()
            .for_each(|(budget, more)| *self.exhausted.entry(budget).or_default() += more);
        for more in other.violations {
            let is_same = |known: &&mut Violation| rules[known.rule].item() == rules[more.rule].item();
            match self.violations.iter_mut().find(is_same) {
                Some(known) => {
                    known.count += more.count;
                    known.rewritten_by.extend(more.rewritten_by);
                    known.places.extend(more.places);
                    known.places.truncate(Violation::MAX_PLACES);
                }
                None => self.violations.push(more),
            }
        }
    }
}

/// One rewrite.
#[derive(Clone, Debug)]
pub struct Record {
    /// One directed rule, or the equalities that led to the new form.
    pub rules: Vec<RuleId>,
    /// The root, or the instruction that it stems from.
    pub place: Place,
    /// Whether `place` is not the root itself.
    pub is_derived: bool,
}

/// Edits that have the same evidence.
#[derive(Clone, Debug)]
pub struct EqualEdits {
    pub count: u64,
    /// Of the first.
    pub place: Place,
    /// For each pair of the first's fragments, those of the narrow and of the wide one.
    pub names: Vec<[Names; 2]>,
}

/// The matches of one `illegal` or `warn` item.
#[derive(Clone, Debug)]
pub struct Violation {
    pub rule: RuleId,
    /// The first few. An illegal instruction that a rule built is shown as the one that it stems from.
    pub places: Vec<Place>,
    pub count: usize,
    /// The rules that rewrote any of `places`.
    pub rewritten_by: Vec<RuleId>,
}

impl Violation {
    /// How many matches of one item are described. The others are counted.
    pub(crate) const MAX_PLACES: usize = 10;
}

/// A place where a rule came close to firing.
#[derive(Clone, Debug)]
pub struct Miss {
    pub rule: RuleId,
    /// The root of the first of the misses that failed in this way, and how many did.
    pub place: Place,
    pub count: usize,
    /// The instruction at fault, if that is not the root.
    pub part: Option<String>,
    /// The part of the rule that failed.
    pub span: Span,
    pub why: String,
    /// How much of the rule held.
    pub progress: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a rule cannot be applied: {why}")]
    Rewrite { rule: RuleId, span: Span, why: String, place: Box<Place> },
    #[error("a rewrite made invalid IR: {why}")]
    Invalid { rules: Vec<RuleId>, why: String, place: Box<Place> },
    #[error("the rules never stop rewriting {function}")]
    Endless { rules: Vec<RuleId>, function: String },
    #[error("inlining into {function} grows the module past {limit} instructions")]
    Explosion { rule: RuleId, function: String, limit: usize },
    #[error("{0}")]
    Link(String),
    #[error("{}", .0.message)]
    MissingLink(Box<dsl::Diagnostic>),
    #[error("{0}")]
    Host(String),
}
