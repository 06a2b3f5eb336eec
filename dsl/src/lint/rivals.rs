//! The examples and sketches of all rules, from which each check makes the indexes that it needs.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::example::Example;
use super::index::{Entry, Index, Relation};
use super::sketch::{Aspect, Sketch};
use crate::op::Op;
use crate::rule::{Rule, RuleId, RuleKind, RuleSet, StageId};

pub(super) struct Rivals<'r> {
    pub(super) set: &'r RuleSet,
    rules: Vec<Rival<'r>>,
}

pub(super) struct Rival<'r> {
    pub(super) id: RuleId,
    pub(super) rule: &'r Rule,
    /// `None` if there are too many.
    pub(super) examples: Option<Vec<Example<'r>>>,
    /// Those of its examples.
    pub(super) sketches: Vec<Sketch>,
    /// Those of the instructions that its terms build.
    pub(super) built: Vec<Sketch>,
}

impl<'r> Rival<'r> {
    pub(super) fn new(set: &'r RuleSet, id: RuleId) -> Self {
        let rule = &set[id];
        let examples = Example::of(rule);
        let sketches = match &examples {
            Some(examples) => examples.iter().flat_map(|it| it.sketches(set, it.root())).collect(),
            None => vec![Sketch { is_partial: true, ..Sketch::default() }],
        };
        let (terms, instructions) = Example::of_terms(rule);
        let mut built: Vec<_> = instructions.into_iter().flat_map(|it| terms.sketches(set, it)).collect();
        if let Some(stage) = rule.header.stage {
            built.iter_mut().for_each(|sketch| sketch.add(Aspect::STAGE, stages(stage, stage)));
        }
        Rival { id, rule, examples, sketches, built }
    }
}

pub(super) fn stages(first: StageId, last: StageId) -> Bounds {
    Bounds::between(first.index(), last.index())
}

impl<'r> Rivals<'r> {
    pub(super) fn new(set: &'r RuleSet) -> Self {
        Rivals { set, rules: set.iter().map(|(id, _)| Rival::new(set, id)).collect() }
    }

    pub(super) fn all(&self) -> &[Rival<'r>] {
        &self.rules
    }

    pub(super) fn directed(&self) -> impl Iterator<Item = &Rival<'r>> {
        self.rules.iter().filter(|rival| matches!(rival.rule.kind, RuleKind::Directed(_)))
    }
}

impl<'r> std::ops::Index<RuleId> for Rivals<'r> {
    type Output = Rival<'r>;

    fn index(&self, id: RuleId) -> &Rival<'r> {
        &self.rules[id.index()]
    }
}

/// An index of matches for each group of rules that can be rivals, such as those of one stage. Rules for one kind
/// of symbol are rivals only of each other.
pub(super) struct Groups<'s, Key> {
    key: fn(&Rule) -> Key,
    indexes: FxHashMap<(Key, Option<Op>), Index<'s>>,
}

impl<'s, Key: Hash + Eq> Groups<'s, Key> {
    /// `rivals` are in file order.
    pub(super) fn new<'r: 's>(rivals: impl Iterator<Item = &'s Rival<'r>>, key: fn(&Rule) -> Key) -> Self {
        let mut groups = FxHashMap::<_, Vec<Entry<'s>>>::default();
        for rival in rivals {
            groups
                .entry((key(rival.rule), rival.rule.root.symbol()))
                .or_default()
                .extend(rival.sketches.iter().map(|it| (rival.id, it)));
        }
        Groups { key, indexes: groups.into_iter().map(|(key, entries)| (key, Index::new(entries))).collect() }
    }

    /// The rules in the group of `rule` that are so related to one of `sketches`, in file order.
    pub(super) fn find<'a>(
        &'a self,
        rule: &Rule,
        sketches: &'a [Sketch],
        relation: Relation,
    ) -> impl Iterator<Item = RuleId> + use<'a, 's, Key> {
        self.indexes
            .get(&((self.key)(rule), rule.root.symbol()))
            .into_iter()
            .flat_map(move |index| index.find(sketches, relation))
    }
}
