//! The directed rules by their root, to find those that may match one instruction.

use rustc_hash::FxHashMap;

use super::value::{Kind, ValueId};
use crate::intrinsic::Intrinsic;
use crate::op::Op;
use crate::rule::{Level, Rule, RuleId, RuleKind, RuleSet};

/// The opcode and the exact callee of a root, where they are known.
type Key = (Option<Op>, Option<String>);

pub(super) struct Rivals<'r> {
    set: &'r RuleSet,
    by_key: FxHashMap<Key, Vec<RuleId>>,
    by_op: FxHashMap<Option<Op>, Vec<RuleId>>,
}

fn key(root: &Kind) -> Key {
    let Kind::Instruction(instruction) = root else { return (None, None) };
    let exact = instruction.callee.as_deref().filter(|name| !name.contains('*'));
    (instruction.op, exact.map(|name| Intrinsic::base_name(name).into()))
}

impl<'r> Rivals<'r> {
    pub(super) fn new(set: &'r RuleSet) -> Self {
        let mut rivals = Rivals { set, by_key: FxHashMap::default(), by_op: FxHashMap::default() };
        for (id, rule) in rivals.all() {
            for &head in &rule.root.heads {
                let key = key(&Kind::of(&rule[head], |_| ValueId::new(0)));
                rivals.by_op.entry(key.0).or_default().push(id);
                rivals.by_key.entry(key).or_default().push(id);
            }
        }
        rivals
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (RuleId, &'r Rule)> + use<'r> {
        self.set.iter().filter(|(_, rule)| matches!(rule.kind, RuleKind::Directed(_)))
    }

    /// The rules of any stage that may match `root`, in file order.
    pub(super) fn at(&self, level: Level, root: &Kind) -> impl Iterator<Item = (RuleId, &'r Rule)> + use<'r> {
        let lists = match key(root) {
            (None, _) => self.by_op.values().collect(),
            (op, None) => [self.by_op.get(&op), self.by_op.get(&None)].into_iter().flatten().collect(),
            (op, callee) => [(op, callee), (op, None), (None, None)]
                .iter()
                .filter_map(|key| self.by_key.get(key))
                .collect::<Vec<_>>(),
        };
        let mut ids: Vec<RuleId> = lists.into_iter().flatten().copied().collect();
        ids.sort_unstable();
        ids.dedup();
        let set = self.set;
        ids.into_iter().map(move |id| (id, &set[id])).filter(move |(_, rule)| rule.header.level == level)
    }
}
