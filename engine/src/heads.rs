//! The part of an index that is the same for every module.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, PoisonError};

use dashu_int::UBig;
use dsl::{
    Callee, Datum, Expr, Head, Name, NodeKind, Op, RootKind, Rule, RuleId, RuleSet, Traits, Type, literal,
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::ir::{Module, Operation, Value};

/// A rule's place in the order of trial.
pub(crate) type Rank = u32;
pub(crate) type Ranks = SmallVec<[Rank; 8]>;

/// Up to this many rules with one head are not told apart by their operands.
const FEW: usize = 32;

/// What runs with one set of rules have worked out, and need not work out again.
#[derive(Debug, Default)]
pub struct Cache(Mutex<FxHashMap<Vec<RuleId>, Arc<Heads>>>);

#[derive(Debug, Default)]
pub(crate) struct Heads {
    /// The most specific first, then in file order.
    pub(crate) rules: Vec<RuleId>,
    /// Sorted by key.
    entries: Vec<Entry>,
    /// The rules that are not among the entries, because too many have their key.
    crowds: FxHashMap<Key, Arc<Crowd>>,
    /// The heads that can have any opcode.
    pub(crate) wildcards: Vec<Entry>,
    /// The rules whose root is a block or an edge.
    pub(crate) places: Vec<RuleId>,
    /// Those whose root is a symbol.
    pub(crate) symbols: Vec<RuleId>,
    /// How many operations deep the deepest match is.
    pub(crate) depth: usize,
}

/// An opcode, or for a call of one name the hash of that. Two that collide only share their candidates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Key(u64);

/// One head of a rule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    key: Key,
    pub(crate) rank: Rank,
    head: u32,
}

/// Rules with one head, each of which needs a certain operation or number among its operands.
#[derive(Debug, Default)]
pub(crate) struct Crowd {
    pub(crate) ranks: Vec<Rank>,
    by_operation: FxHashMap<Key, Vec<Rank>>,
    numbers: Vec<(Datum, Rank)>,
    /// The numbers as the bits of each type that has been met.
    encoded: Mutex<FxHashMap<Type, FxHashMap<UBig, Vec<Rank>>>>,
}

impl Cache {
    pub(crate) fn heads(&self, set: &RuleSet, rules: Vec<RuleId>) -> Arc<Heads> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(rules).or_insert_with_key(|rules| Heads::new(set, rules).into()).clone()
    }
}

impl Key {
    /// `None` for a pattern that can be any operation.
    fn new(op: Option<Op>, callee: Option<&str>) -> Option<Key> {
        callee.map(|name| FxBuildHasher.hash_one(name)).or(op.map(|op| op as u64)).map(Key)
    }

    /// Those under which the rules for an operation are.
    fn all<'a>(module: &'a Module, operation: &'a Operation) -> impl Iterator<Item = Key> {
        let names = module.callee_names(operation).map(|name| Some(&**name));
        names.chain([None]).filter_map(|name| Key::new(Some(operation.op), name))
    }
}

impl Heads {
    fn new(set: &RuleSet, rules: &[RuleId]) -> Self {
        let mut heads = Heads { rules: rules.into(), ..Heads::default() };
        heads.rules.sort_by_key(|&rule| std::cmp::Reverse(set[rule].specificity));
        heads.entries.reserve(rules.len());
        for (rank, &id) in (0..).zip(&heads.rules) {
            let summary = &set[id].summary;
            heads.depth = heads.depth.max(summary.depth.into());
            for (head, &Head { kind, ref callee, is_exact, .. }) in (0..).zip(&summary.heads) {
                match kind {
                    RootKind::Block | RootKind::Edge => heads.places.push(id),
                    RootKind::Symbol(_) => heads.symbols.push(id),
                    RootKind::Instruction(op) => match Key::new(op, is_exact.then_some(callee)) {
                        Some(key) => heads.entries.push(Entry { key, rank, head }),
                        None => heads.wildcards.push(Entry { key: Key::default(), rank, head }),
                    },
                }
            }
        }
        heads.places.dedup();
        heads.symbols.dedup();
        heads.entries.sort_unstable_by_key(|entry| entry.key);
        heads.find_crowds(set);
        heads
    }

    fn find_crowds(&mut self, set: &RuleSet) {
        let mut others = Vec::with_capacity(self.entries.len());
        for alike in self.entries.chunk_by(|a, b| a.key == b.key) {
            if alike.len() <= FEW {
                others.extend_from_slice(alike);
                continue;
            }
            let mut crowd = Crowd::default();
            others.extend(alike.iter().filter(|it| !crowd.add(it.rank, &set[self.rules[it.rank as usize]])));
            if !crowd.ranks.is_empty() {
                self.crowds.insert(alike[0].key, crowd.into());
            }
        }
        self.entries = others;
    }

    pub(crate) fn head<'s>(&self, set: &'s RuleSet, entry: Entry) -> &'s Head {
        &set[self.rules[entry.rank as usize]].summary.heads[entry.head as usize]
    }

    /// The heads that have the opcode or the callee of an operation, but for those in crowds.
    pub(crate) fn entries<'a>(
        &'a self,
        module: &'a Module,
        operation: &'a Operation,
    ) -> impl Iterator<Item = Entry> {
        Key::all(module, operation).flat_map(|key| {
            let first = self.entries.partition_point(|entry| entry.key < key);
            self.entries[first..].iter().copied().take_while(move |entry| entry.key == key)
        })
    }

    pub(crate) fn crowds(&self, module: &Module, operation: &Operation) -> Vec<Arc<Crowd>> {
        if self.crowds.is_empty() {
            return Vec::new();
        }
        Key::all(module, operation).filter_map(|key| self.crowds.get(&key).cloned()).collect()
    }
}

impl Crowd {
    /// Returns false for a rule that needs no particular operand.
    fn add(&mut self, rank: Rank, rule: &Rule) -> bool {
        match needed_operand(rule) {
            Some(NodeKind::Number(Expr::Const(number))) => self.numbers.push((number.clone(), rank)),
            Some(NodeKind::Operation(it)) if !it.op.is_some_and(|op| op.is(Traits::SYMBOL)) => {
                let Some(key) = Key::new(it.op, it.exact_callee().map(|name| &**name)) else { return false };
                self.by_operation.entry(key).or_default().push(rank);
            }
            _ => return false,
        }
        self.ranks.push(rank);
        true
    }

    /// Adds the rules that need an operand like this one.
    pub(crate) fn add_for_operand(&self, module: &Module, operand: Value, ranks: &mut Ranks) {
        if let Some(operation) = module.operation(operand) {
            ranks.extend(
                Key::all(module, operation).filter_map(|key| self.by_operation.get(&key)).flatten().copied(),
            );
        } else if let Some(bits) = module.bits(operand).filter(|_| !self.numbers.is_empty()) {
            let mut encoded = self.encoded.lock().unwrap_or_else(PoisonError::into_inner);
            let by_bits = encoded.entry(module.type_of(operand).scalar().clone()).or_insert_with_key(|ty| {
                let mut by_bits = FxHashMap::<UBig, Vec<Rank>>::default();
                for (bits, rank) in
                    self.numbers.iter().filter_map(|(it, rank)| Some((literal::encode(it, ty)?, rank)))
                {
                    by_bits.entry(bits).or_default().push(*rank);
                }
                by_bits
            });
            ranks.extend(by_bits.get(bits).into_iter().flatten().copied());
        }
    }
}

/// The rarest thing that the root of a rule needs as an operand. A root whose callee is a pattern is
/// told apart better by that.
fn needed_operand(rule: &Rule) -> Option<&NodeKind> {
    // This much is known without the rule's body.
    if !matches!(&rule.summary.heads[..], [head] if head.is_exact || head.callee.is_empty()) {
        return None;
    }
    let only_head = |node| if let [head] = rule.heads(node)[..] { Some(&rule[head]) } else { None };
    let callee = |pattern: &dsl::Operation| match &pattern.callee {
        Callee::Named(callee) => Some(matches!(callee.name, Name::Exact(_))),
        _ => None,
    };
    let root = only_head(rule.root.node)?.operation().filter(|root| callee(root) != Some(false))?;
    let rarity = |operand: &NodeKind| match operand {
        NodeKind::Number(Expr::Const(_)) => 2,
        NodeKind::Operation(pattern) if pattern.op.is_some() => {
            1 + 2 * usize::from(callee(pattern) == Some(true))
        }
        _ => 0,
    };
    root.operands.iter().filter_map(|&operand| Some(&only_head(operand)?.kind)).max_by_key(|it| rarity(it))
}
