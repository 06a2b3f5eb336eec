//! The part of an index that is the same for every module.

use std::sync::{Arc, Mutex, PoisonError};

use dashu_int::UBig;
use dsl::{
    Callee, Datum, Expr, Name, NodeKind, Op, RootKind, Rule, RuleId, RuleSet, Symbol, Traits, Type, literal,
};
use rustc_hash::FxHashMap;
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
    pub(crate) groups: ByHead<Arc<Group>>,
    pub(crate) wildcards: Vec<Rank>,
    /// For each of those, whether it has no operation in it, and so goes by the type alone.
    pub(crate) by_type: Vec<bool>,
    /// The rules whose root is a block or an edge.
    pub(crate) places: Vec<RuleId>,
    /// Those whose root is a symbol.
    pub(crate) symbols: Vec<RuleId>,
    /// How many operations deep the deepest match is.
    pub(crate) depth: usize,
}

/// A table by opcode, or for a call of one name by that name.
#[derive(Debug, Default)]
pub(crate) struct ByHead<T> {
    ops: FxHashMap<Op, T>,
    callees: FxHashMap<Symbol, T>,
}

/// The rules with one head.
#[derive(Debug, Default)]
pub(crate) struct Group {
    pub(crate) always: Vec<Rank>,
    /// The others, each of which needs a certain operation or number among its operands.
    pub(crate) keyed: Vec<Rank>,
    by_operation: ByHead<Vec<Rank>>,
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

impl<T: Default> ByHead<T> {
    /// `None` for a pattern that can be any operation.
    fn entry(&mut self, op: Option<Op>, callee: Option<&Symbol>) -> Option<&mut T> {
        Some(match callee {
            Some(name) => self.callees.entry(name.clone()).or_default(),
            None => self.ops.entry(op?).or_default(),
        })
    }

    pub(crate) fn find<'a>(
        &'a self,
        module: &'a Module,
        operation: &'a Operation,
    ) -> impl Iterator<Item = &'a T> {
        let names = module.callee_names(operation).take_while(|_| !self.callees.is_empty());
        names.filter_map(|name| self.callees.get(name)).chain(self.ops.get(&operation.op))
    }
}

impl Heads {
    fn new(set: &RuleSet, rules: &[RuleId]) -> Self {
        let (mut heads, mut ranks) =
            (Heads { rules: rules.into(), ..Heads::default() }, ByHead::<Vec<Rank>>::default());
        heads.rules.sort_by_key(|&rule| std::cmp::Reverse(set[rule].specificity));
        for (rank, &id) in (0..).zip(&heads.rules) {
            let rule = &set[id];
            heads.depth = heads.depth.max(rule.root.depth);
            for (&kind, callee) in rule.root.kinds.iter().zip(&rule.root.callees) {
                match kind {
                    RootKind::Block | RootKind::Edge => heads.places.push(id),
                    RootKind::Symbol(_) => heads.symbols.push(id),
                    RootKind::Instruction(op) => {
                        ranks.entry(op, callee.as_ref()).unwrap_or(&mut heads.wildcards).push(rank)
                    }
                }
            }
        }
        let by_type = |rule: &Rule| {
            rule.specificity.operations == 0
                && !rule.nodes.iter().any(|node| matches!(node.kind, NodeKind::Either(_)))
        };
        heads.by_type =
            heads.wildcards.iter().map(|&rank| by_type(&set[heads.rules[rank as usize]])).collect();
        heads.places.dedup();
        heads.symbols.dedup();
        let group = |ranks: Vec<Rank>| Arc::new(Group::new(ranks, |rank| &set[heads.rules[rank as usize]]));
        heads.groups = ByHead {
            ops: ranks.ops.into_iter().map(|(op, ranks)| (op, group(ranks))).collect(),
            callees: ranks.callees.into_iter().map(|(name, ranks)| (name, group(ranks))).collect(),
        };
        heads
    }
}

impl Group {
    fn new<'a>(ranks: Vec<Rank>, rule: impl Fn(Rank) -> &'a Rule) -> Self {
        if ranks.len() <= FEW {
            return Group { always: ranks, ..Group::default() };
        }
        let mut group = Group::default();
        for rank in ranks {
            let key = match needed_operand(rule(rank)) {
                Some(NodeKind::Number(Expr::Const(number))) => {
                    group.numbers.push((number.clone(), rank));
                    Some(())
                }
                Some(NodeKind::Operation(it)) if !it.op.is_some_and(|op| op.is(Traits::SYMBOL)) => {
                    group.by_operation.entry(it.op, it.exact_callee()).map(|ranks| ranks.push(rank))
                }
                _ => None,
            };
            (if key.is_some() { &mut group.keyed } else { &mut group.always }).push(rank);
        }
        group
    }

    /// Adds the rules that need an operand like this one.
    pub(crate) fn add_for_operand(&self, module: &Module, operand: Value, ranks: &mut Ranks) {
        if let Some(operation) = module.operation(operand) {
            ranks.extend(self.by_operation.find(module, operation).flatten().copied());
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
