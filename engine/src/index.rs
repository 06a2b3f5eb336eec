//! Rules by the roots that they can match.
//!
//! The rules for an operation are sifted once, when it is first seen. What is left is sorted by a
//! literal or an operation that each needs among its operands, so rules that do not match cost nothing.

use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use dashu_int::IBig;
use dsl::{Callee, Datum, Expr, Fit, Name, NodeId, NodeKind, Op, Rule, RuleId, RuleSet, Symbol, literal};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Kind, Module, Operation, OperationId, TypeId, Value};
use crate::program::{Closed, Context, Program};

/// Up to this many rules for one operation are simply tried in turn.
const FEW: usize = 8;

/// A rule's place in the order of trial.
type Rank = u32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Key {
    Op(Op),
    Callee(Symbol),
    Number(IBig),
}

#[derive(Default)]
struct Bucket {
    always: Vec<Rank>,
    by_operand: FxHashMap<Key, Vec<Rank>>,
}

/// The part of an index that is the same for every module.
#[derive(Debug, Default)]
pub(crate) struct Heads {
    /// The most specific first, then in file order.
    rules: Vec<RuleId>,
    by_head: FxHashMap<Key, Vec<Rank>>,
    wildcards: Vec<Rank>,
    /// The rules whose root is a block or an edge.
    places: Vec<RuleId>,
    /// How many operations deep the deepest match is.
    pub(crate) depth: usize,
}

/// What runs with one set of rules have worked out, and need not work out again.
#[derive(Debug, Default)]
pub struct Cache(Mutex<FxHashMap<Vec<RuleId>, Arc<Heads>>>);

#[derive(Default)]
pub(crate) struct Index {
    pub(crate) heads: Arc<Heads>,
    operations: Vec<Option<Rc<Bucket>>>,
    nothing: Rc<Bucket>,
    types: Vec<Option<Rc<[RuleId]>>>,
}

pub(crate) type Candidates = SmallVec<[RuleId; 8]>;

impl Heads {
    fn new(set: &RuleSet, rules: &[RuleId]) -> Self {
        let mut heads = Heads { rules: rules.into(), ..Heads::default() };
        heads.rules.sort_by_key(|&rule| std::cmp::Reverse(set[rule].specificity));
        for (rank, &id) in (0..).zip(&heads.rules) {
            let rule = &set[id];
            heads.depth = heads.depth.max(depth(rule));
            for head in rule.heads(rule.root) {
                match (&rule[head].kind, operation_key(&rule[head].kind)) {
                    (NodeKind::Block(_) | NodeKind::Edge { .. }, _) => heads.places.push(id),
                    (_, Some(key)) => heads.by_head.entry(key).or_default().push(rank),
                    (_, None) => heads.wildcards.push(rank),
                }
            }
        }
        heads.places.dedup();
        heads
    }
}

impl Index {
    /// Ties go to the rule that comes first in `rules`.
    pub(crate) fn new(program: &Program<'_>, rules: impl Iterator<Item = RuleId>) -> Self {
        let mut cache = program.cache.0.lock().unwrap_or_else(PoisonError::into_inner);
        let heads =
            cache.entry(rules.collect()).or_insert_with_key(|rules| Heads::new(program.rules, rules).into());
        Index { heads: heads.clone(), ..Index::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.heads.rules.is_empty()
    }

    pub(crate) fn rules(&self) -> &[RuleId] {
        &self.heads.rules
    }

    pub(crate) fn has_places(&self) -> bool {
        !self.heads.places.is_empty()
    }

    /// Whether any rule could match a root with this operation.
    pub(crate) fn concerns(&mut self, context: Context<'_>, operation: OperationId) -> bool {
        let bucket = self.bucket(context, operation);
        !bucket.always.is_empty() || !bucket.by_operand.is_empty()
    }

    /// The rules for an operation, whatever its operands.
    pub(crate) fn for_operation(&mut self, context: Context<'_>, operation: OperationId) -> Candidates {
        let bucket = self.bucket(context, operation);
        let ranks = bucket.always.iter().chain(bucket.by_operand.values().flatten()).copied().collect();
        self.in_order(ranks)
    }

    /// The rules to try on a value, in order.
    pub(crate) fn for_value(&mut self, context: Context<'_>, value: Value) -> Candidates {
        let module = context.module;
        let operation = match module.kind(value) {
            Kind::Instruction(operation) => operation,
            Kind::Block => return self.heads.places[..].into(),
            _ => return self.for_type(context, module.type_id(value))[..].into(),
        };
        let bucket = self.bucket(context, operation);
        let mut ranks = SmallVec::from_slice(&bucket.always);
        for operand in module.operands(value).take_while(|_| !bucket.by_operand.is_empty()) {
            let Some(keys) = operand_keys(module, operand) else {
                return self.for_operation(context, operation);
            };
            ranks.extend(keys.iter().filter_map(|key| bucket.by_operand.get(key)).flatten().copied());
        }
        self.in_order(ranks)
    }

    /// The rules such as `%v: T` that can match a value that is no instruction.
    pub(crate) fn for_type(&mut self, context: Context<'_>, ty: TypeId) -> &[RuleId] {
        self.types.resize(self.types.len().max(ty.index() + 1), None);
        self.types[ty.index()].get_or_insert_with(|| {
            let mut rules: Vec<_> =
                self.heads.wildcards.iter().map(|&rank| self.heads.rules[rank as usize]).collect();
            rules.dedup();
            rules.retain(|&rule| could_match(context, &context.program.rules[rule], ty, None));
            rules.into()
        })
    }

    fn in_order(&self, mut ranks: SmallVec<[Rank; 8]>) -> Candidates {
        ranks.sort_unstable();
        ranks.dedup();
        ranks.iter().map(|&rank| self.heads.rules[rank as usize]).collect()
    }

    #[inline]
    fn bucket(&mut self, context: Context<'_>, operation: OperationId) -> &Bucket {
        if self.operations.get(operation.index()).is_none_or(Option::is_none) {
            let bucket = self.sift(context, &context.module[operation]);
            self.operations.resize(self.operations.len().max(operation.index() + 1), None);
            self.operations[operation.index()] = Some(bucket);
        }
        self.operations[operation.index()].as_ref().unwrap_or(&self.nothing)
    }

    #[cold]
    fn sift(&mut self, context: Context<'_>, operation: &Operation) -> Rc<Bucket> {
        let heads = self.heads.clone();
        let rule = |rank: Rank| &context.program.rules[heads.rules[rank as usize]];
        let keys = keys_of(context.module, operation);
        // A rule with no operation in it goes by the type alone, and that answer is kept.
        let mut fits = |&rank: &Rank| match rule(rank).specificity.operations == 0
            && !rule(rank).nodes.iter().any(is_choice)
        {
            true => self.for_type(context, operation.ty).contains(&heads.rules[rank as usize]),
            false => could_match(context, rule(rank), operation.ty, Some(operation)),
        };
        let ranks = keys.iter().filter_map(|key| heads.by_head.get(key)).flatten().chain(&heads.wildcards);
        let ranks: SmallVec<[Rank; 8]> = ranks.copied().filter(&mut fits).collect();
        if ranks.is_empty() {
            return self.nothing.clone();
        }
        let mut bucket = Bucket::default();
        for &rank in &ranks {
            match needed_operand(rule(rank)).filter(|_| ranks.len() > FEW) {
                Some(key) => bucket.by_operand.entry(key).or_default().push(rank),
                None => bucket.always.push(rank),
            }
        }
        bucket.into()
    }
}

fn depth(rule: &Rule) -> usize {
    let mut depths = Vec::with_capacity(rule.root.index() + 1);
    for node in &rule.nodes[..=rule.root.index()] {
        let below = node.children().iter().map(|child| depths[child.index()]).max().unwrap_or(0);
        depths.push(below + usize::from(node.operation().is_some()));
    }
    depths[rule.root.index()]
}

fn is_choice(node: &dsl::Node) -> bool {
    matches!(node.kind, NodeKind::Either(_))
}

fn operation_key(node: &NodeKind) -> Option<Key> {
    let NodeKind::Operation(pattern) = node else { return None };
    match &pattern.callee {
        Callee::Named(callee) if let Name::Exact(name) = &callee.name => Some(Key::Callee(name.clone())),
        _ => pattern.op.map(Key::Op),
    }
}

fn keys_of(module: &Module, operation: &Operation) -> SmallVec<[Key; 3]> {
    module.callee_names(operation).cloned().map(Key::Callee).chain([Key::Op(operation.op)]).collect()
}

/// `None` for a float, which integer literals of many values can round to.
fn operand_keys(module: &Module, operand: Value) -> Option<SmallVec<[Key; 3]>> {
    let Some(bits) = module.bits(operand) else {
        return Some(
            module.operation(operand).map(|operation| keys_of(module, operation)).unwrap_or_default(),
        );
    };
    let Datum::Int(signed) = literal::decode(bits, module.type_of(operand)) else { return None };
    Some([Key::Number(signed), Key::Number(bits.clone().into())].into_iter().collect())
}

/// The rarest thing that the root of a rule needs as an operand.
fn needed_operand(rule: &Rule) -> Option<Key> {
    let only_head = |node| if let [head] = rule.heads(node)[..] { Some(&rule[head]) } else { None };
    let operands =
        only_head(rule.root)?.operation()?.operands.iter().filter_map(|&operand| only_head(operand));
    let keys = operands.filter_map(|operand| match &operand.kind {
        NodeKind::Number(Expr::Const(Datum::Int(number))) => Some(Key::Number(number.clone())),
        other => operation_key(other),
    });
    keys.min_by_key(|key| matches!(key, Key::Op(_)))
}

/// Whether a rule could match a root of which only the type and the operation are known.
fn could_match(context: Context<'_>, rule: &Rule, ty: TypeId, operation: Option<&Operation>) -> bool {
    let mut world = Closed { context, variables: vec![None; rule.variables.len()] };
    let mut clauses = rule.guard.iter().flat_map(|guard| &guard.clauses);
    admits(rule, rule.root, &context.module[ty].clone().into(), operation, &mut world)
        && clauses.all(|(clause, _)| !world.decides(clause) || clause.holds(&mut world))
}

fn admits(rule: &Rule, node: NodeId, ty: &Datum, found: Option<&Operation>, world: &mut Closed<'_>) -> bool {
    let module = world.context.module;
    let shape = match (&rule[node].kind, found) {
        (NodeKind::Any, _) => true,
        (NodeKind::All(parts), _) => parts.iter().all(|&part| admits(rule, part, ty, found, world)),
        (NodeKind::Either(choices), _) => {
            choices.iter().any(|&choice| admits(rule, choice, ty, found, &mut world.clone()))
        }
        (NodeKind::Operation(pattern), Some(found)) => {
            same_head(module, pattern, found) && found.flags.contains(pattern.flags)
        }
        _ => false,
    };
    let mut types =
        rule[node].ascriptions.iter().map(|(written, _)| written).filter(|written| is_plain(written, true));
    shape && types.all(|written| written.unify(ty, world) != Fit::No)
}

/// Whether a type pattern can be judged alone. A choice that binds may bind for the wrong alternative.
fn is_plain(written: &Expr, may_bind: bool) -> bool {
    match written {
        Expr::Const(_) | Expr::Any => true,
        Expr::Var(_) => may_bind,
        Expr::Make(_, parts) => parts.iter().all(|part| is_plain(part, may_bind)),
        Expr::OneOf(choices) => choices.iter().all(|choice| is_plain(choice, false)),
        _ => false,
    }
}

/// Whether an operation has the opcode of a pattern, and a callee that it could name.
pub(crate) fn same_head(module: &Module, pattern: &dsl::Operation, found: &Operation) -> bool {
    pattern.op.is_none_or(|op| op == found.op)
        && match &pattern.callee {
            Callee::Any => true,
            Callee::Named(callee) => module.callee_names(found).any(|name| callee.name.admits(name)),
            Callee::Value(_) => found.has_callee_operand(),
            Callee::Containing(_) => found.function().is_some_and(|callee| module.is_defined(callee)),
        }
}
