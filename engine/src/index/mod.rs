//! Rules by the roots that they can match.
//!
//! The rules for an operation are sifted once, when it is first seen. Where many share a head, they are
//! looked up by a number or an operation among the operands, so rules that do not match cost nothing.

mod sieve;

use std::rc::Rc;
use std::sync::Arc;

use dsl::{RootKind, RuleId};
use smallvec::SmallVec;

use self::sieve::could_match;
pub(crate) use self::sieve::same_head;
use crate::heads::{Group, Heads, Rank, Ranks};
use crate::ir::{Kind, Operation, OperationId, TypeId, Value};
use crate::program::{Context, Program};

pub(crate) type Candidates = SmallVec<[RuleId; 8]>;

/// The rules for one operation.
#[derive(Default)]
struct Bucket {
    always: Ranks,
    keyed: Vec<Arc<Group>>,
}

#[derive(Default)]
pub(crate) struct Index {
    pub(crate) heads: Arc<Heads>,
    operations: Vec<Option<Rc<Bucket>>>,
    nothing: Rc<Bucket>,
    types: Vec<Option<Rc<[RuleId]>>>,
}

impl Index {
    /// Ties go to the rule that comes first in `rules`.
    pub(crate) fn new(program: &Program<'_>, rules: impl Iterator<Item = RuleId>) -> Self {
        Index { heads: program.cache.heads(program.rules, rules.collect()), ..Index::default() }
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
        !bucket.always.is_empty() || !bucket.keyed.is_empty()
    }

    /// Whether any rule could match an instruction.
    #[inline]
    pub(crate) fn has_candidates(&mut self, context: Context<'_>, instruction: Value) -> bool {
        let Some(operation) = context.module.operation_id(instruction) else { return false };
        let bucket = self.bucket(context, operation);
        !bucket.always.is_empty()
            || !bucket.keyed.is_empty() && !self.for_value(context, instruction).is_empty()
    }

    /// The rules for an operation, whatever its operands.
    pub(crate) fn for_operation(&mut self, context: Context<'_>, operation: OperationId) -> Candidates {
        let bucket = self.bucket(context, operation);
        let ranks =
            bucket.always.iter().chain(bucket.keyed.iter().flat_map(|group| &group.keyed)).copied().collect();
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
        let mut ranks = bucket.always.clone();
        for group in &bucket.keyed {
            module.operands(value).for_each(|operand| group.add_for_operand(module, operand, &mut ranks));
        }
        self.in_order(ranks)
    }

    /// The directed rules to try on an instruction, a block or a symbol, in order.
    pub(crate) fn for_root(&mut self, context: Context<'_>, root: Value) -> Candidates {
        match context.module.kind(root) {
            Kind::Instruction(_) | Kind::Block => self.for_value(context, root),
            _ => self.for_symbol(context, root),
        }
    }

    /// The rules to try on a function, a parameter, a result, a variable or an alias, in order.
    pub(crate) fn for_symbol(&self, context: Context<'_>, value: Value) -> Candidates {
        let Some(kind) = context.module.symbol_kind(value).map(RootKind::Symbol) else {
            return Candidates::new();
        };
        let rules = self.heads.symbols.iter().copied();
        rules.filter(|&rule| context.program.rules[rule].root.kinds.contains(&kind)).collect()
    }

    /// For the calls of a function that has another name.
    pub(crate) fn forget(&mut self, operation: OperationId) {
        self.operations.get_mut(operation.index()).and_then(Option::take);
    }

    pub(crate) fn forget_all(&mut self) {
        self.operations.clear();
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

    fn in_order(&self, mut ranks: Ranks) -> Candidates {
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
        let (heads, mut bucket) = (self.heads.clone(), Bucket::default());
        let rule = |rank: Rank| &context.program.rules[heads.rules[rank as usize]];
        let fits = |&&rank: &&Rank| could_match(context, rule(rank), operation.ty, Some(operation));
        for group in heads.groups.find(context.module, operation) {
            bucket.always.extend(group.always.iter().filter(fits).copied());
            bucket.keyed.extend((!group.keyed.is_empty()).then(|| group.clone()));
        }
        for (rank, &by_type) in heads.wildcards.iter().zip(&heads.by_type) {
            let may_match = if by_type {
                self.for_type(context, operation.ty).contains(&heads.rules[*rank as usize])
            } else {
                fits(&rank)
            };
            bucket.always.extend(may_match.then_some(*rank));
        }
        if bucket.always.is_empty() && bucket.keyed.is_empty() { self.nothing.clone() } else { bucket.into() }
    }
}
