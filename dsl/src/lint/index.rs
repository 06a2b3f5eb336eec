//! Finds the rules whose sketches overlap a given one, without a look at the others.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::bounds::{Bounds, Point};
use super::sketch::{Aspect, Sketch};
use crate::rule::RuleId;

/// So few entries are quicker to go through than to divide.
const LEAF_ENTRIES: usize = 4;
/// Each fact can be an aspect that divides only two rules, so the depth needs a limit of its own.
const MAX_DEPTH: usize = 96;

pub(super) type Entry<'s> = (RuleId, &'s Sketch);

/// A decision tree. Each fork divides its entries by one aspect, into those that lie below a point, those
/// that lie at or above it, and those that can lie on either side.
pub(super) struct Index<'s> {
    /// The last is the root.
    branches: Vec<Branch<'s>>,
}

struct Branch<'s> {
    first: Option<RuleId>,
    /// Bounds that hold for all its entries. A search that is outside them need not go in.
    common: Sketch,
    content: Content<'s>,
}

enum Content<'s> {
    /// In file order.
    Leaf(Vec<Entry<'s>>),
    Fork {
        aspect: Aspect,
        point: &'s Point,
        below: usize,
        above: usize,
        across: usize,
    },
}

struct Division<'s> {
    aspect: Aspect,
    point: &'s Point,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    /// The rule can match an instance of the example.
    Meets,
    /// The rule may be sure to match the example.
    Covers,
}

impl<'s> Index<'s> {
    /// `entries` are in file order.
    pub(super) fn new(entries: Vec<Entry<'s>>) -> Self {
        let mut index = Index { branches: Vec::new() };
        index.grow(entries, None, 0);
        index
    }

    fn grow(&mut self, entries: Vec<Entry<'s>>, parent: Option<Aspect>, depth: usize) -> usize {
        let first = entries.first().map(|entry| entry.0);
        let (mut common, mut division) = (Sketch::default(), None);
        if entries.len() > LEAF_ENTRIES && depth < MAX_DEPTH {
            // The parent's aspect is kept for as long as it divides, which spares a look at the others.
            division = parent.and_then(|aspect| divide(&entries, aspect));
            if division.is_none() {
                let spreads = spreads(&entries);
                common = common_bounds(&spreads, entries.len());
                division = best_aspect(&spreads).and_then(|aspect| divide(&entries, aspect));
            }
        }
        let content = match division {
            None => Content::Leaf(entries),
            Some(Division { aspect, point }) => {
                let (mut below, mut above, mut across) = (Vec::new(), Vec::new(), Vec::new());
                for entry in entries {
                    match entry.1.get(aspect) {
                        Some(bounds) if bounds.high < *point => below.push(entry),
                        Some(bounds) if bounds.low >= *point => above.push(entry),
                        _ => across.push(entry),
                    }
                }
                let [below, above, across] =
                    [below, above, across].map(|part| self.grow(part, Some(aspect), depth + 1));
                Content::Fork { aspect, point, below, above, across }
            }
        };
        self.branches.push(Branch { first, common, content });
        self.branches.len() - 1
    }

    /// The rules that are so related to one of `sketches`, in file order. Each is looked for only when it is
    /// asked for.
    pub(super) fn find<'a>(&'a self, sketches: &'a [Sketch], relation: Relation) -> Found<'a, 's> {
        let mut found = Found { index: self, sketches, relation, pending: BinaryHeap::new(), last: None };
        (0..sketches.len()).for_each(|sketch| found.visit(self.branches.len() - 1, sketch));
        found
    }
}

/// How the bounds on one aspect lie among some entries.
struct Spread<'s> {
    entries: usize,
    least_low: &'s Point,
    greatest_low: &'s Point,
    least_high: &'s Point,
    greatest_high: &'s Point,
}

type Spreads<'s> = FxHashMap<Aspect, Spread<'s>>;

fn spreads<'s>(entries: &[Entry<'s>]) -> Spreads<'s> {
    let mut spreads = Spreads::default();
    for (aspect, Bounds { low, high }) in entries.iter().flat_map(|entry| &entry.1.aspects) {
        let first =
            Spread { entries: 0, least_low: low, greatest_low: low, least_high: high, greatest_high: high };
        let spread = spreads.entry(*aspect).or_insert(first);
        spread.entries += 1;
        spread.least_low = spread.least_low.min(low);
        spread.greatest_low = spread.greatest_low.max(low);
        spread.least_high = spread.least_high.min(high);
        spread.greatest_high = spread.greatest_high.max(high);
    }
    spreads
}

fn common_bounds(spreads: &Spreads<'_>, entries: usize) -> Sketch {
    let mut common = Sketch::default();
    for (aspect, spread) in spreads.iter().filter(|(_, spread)| spread.entries == entries) {
        common.add(*aspect, Bounds { low: spread.least_low.clone(), high: spread.greatest_high.clone() });
    }
    common
}

/// Of the aspects that divide, the one that a search is likeliest to have bounds for.
fn best_aspect(spreads: &Spreads<'_>) -> Option<Aspect> {
    let dividing = spreads.iter().filter(|(_, spread)| spread.least_high < spread.greatest_low);
    dividing
        .max_by_key(|(aspect, spread)| (aspect.is_required, spread.entries, **aspect))
        .map(|(aspect, _)| *aspect)
}

/// The division nearest to the median that has entries on both sides.
fn divide<'s>(entries: &[Entry<'s>], aspect: Aspect) -> Option<Division<'s>> {
    let bounds: Vec<_> = entries.iter().filter_map(|entry| entry.1.get(aspect)).collect();
    let least_high = bounds.iter().map(|it| &it.high).min()?;
    let mut lows: Vec<_> = bounds.iter().map(|it| &it.low).collect();
    let (_, &mut median, higher) = lows.select_nth_unstable(bounds.len() / 2);
    if median > least_high {
        return Some(Division { aspect, point: median });
    }
    let point = higher.iter().copied().filter(|low| *low > least_high).min()?;
    Some(Division { aspect, point })
}

pub(super) struct Found<'a, 's> {
    index: &'a Index<'s>,
    sketches: &'a [Sketch],
    relation: Relation,
    pending: BinaryHeap<Reverse<Pending>>,
    last: Option<RuleId>,
}

/// A branch that is still to be searched for one sketch.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pending {
    first: RuleId,
    branch: usize,
    /// Where to go on in a leaf.
    entry: usize,
    sketch: usize,
}

impl Found<'_, '_> {
    fn visit(&mut self, branch: usize, sketch: usize) {
        let Branch { first, common, .. } = &self.index.branches[branch];
        if let Some(first) = *first
            && self.is_related(common, &self.sketches[sketch])
        {
            self.pending.push(Reverse(Pending { first, branch, entry: 0, sketch }));
        }
    }

    /// Whether a rule that bounds `aspect` is out of the question for a sketch that does not.
    fn needs(&self, aspect: Aspect, sketch: &Sketch) -> bool {
        self.relation == Relation::Covers && aspect.is_required && !sketch.is_partial
    }

    fn is_related(&self, rule: &Sketch, sketch: &Sketch) -> bool {
        rule.aspects.iter().all(|(aspect, bounds)| match sketch.get(*aspect) {
            Some(own) => own.overlap(bounds),
            None => !self.needs(*aspect, sketch),
        })
    }
}

impl Iterator for Found<'_, '_> {
    type Item = RuleId;

    fn next(&mut self) -> Option<RuleId> {
        while let Some(Reverse(at)) = self.pending.pop() {
            let sketch = &self.sketches[at.sketch];
            match self.index.branches[at.branch].content {
                Content::Leaf(ref entries) => {
                    if let Some(next) = entries.get(at.entry + 1) {
                        self.pending.push(Reverse(Pending { first: next.0, entry: at.entry + 1, ..at }));
                    }
                    if self.last != Some(at.first) && self.is_related(entries[at.entry].1, sketch) {
                        self.last = Some(at.first);
                        return self.last;
                    }
                }
                Content::Fork { aspect, point, below, above, across } => {
                    let own = sketch.get(aspect);
                    let is_open = own.is_none() && !self.needs(aspect, sketch);
                    if is_open || own.is_some_and(|own| own.low < *point) {
                        self.visit(below, at.sketch);
                    }
                    if is_open || own.is_some_and(|own| own.high >= *point) {
                        self.visit(above, at.sketch);
                    }
                    self.visit(across, at.sketch);
                }
            }
        }
        None
    }
}
