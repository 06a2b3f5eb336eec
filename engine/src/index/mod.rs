//! Rules by the roots that they can match.
//!
//! The rules for an operation are sifted once, when it is first seen. Those that ask about operands are sifted
//! again at each instruction. Where many share a head, they are
//! looked up by a number or an operation among the operands, so rules that do not match cost nothing.

mod sieve;

use std::rc::Rc;
use std::sync::Arc;

use dsl::{PreconditionId, RootKind, RuleId};
use smallvec::SmallVec;

pub(crate) use self::sieve::same_head;
use self::sieve::{Known, Sieve};
use crate::heads::{Crowd, Heads, Rank, Ranks};
use crate::ir::{Kind, OperationId, TypeId, Value};
use crate::program::{Context, Program};

pub(crate) type Candidates = SmallVec<[RuleId; 8]>;

/// The rules for one operation.
#[derive(Default)]
struct Bucket {
    /// Each with its precondition, if that asks about operands.
    sifted: Vec<(Rank, Option<PreconditionId>)>,
    crowds: Vec<Arc<Crowd>>,
}

impl Bucket {
    fn is_empty(&self) -> bool {
        self.sifted.is_empty() && self.crowds.is_empty()
    }
}

#[derive(Default)]
pub(crate) struct Index {
    pub(crate) heads: Arc<Heads>,
    operations: Vec<Option<Rc<Bucket>>>,
    nothing: Rc<Bucket>,
    types: Vec<Option<Rc<[RuleId]>>>,
    sieve: Sieve,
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
        !self.bucket(context, operation).is_empty()
    }

    /// Whether any rule could match an instruction.
    #[inline]
    pub(crate) fn has_candidates(&mut self, context: Context<'_>, instruction: Value) -> bool {
        let Some(operation) = context.module.operation_id(instruction) else { return false };
        let bucket = self.bucket(context, operation);
        !bucket.sifted.is_empty()
            || !bucket.crowds.is_empty() && !self.for_value(context, instruction).is_empty()
    }

    /// The rules for an operation, whatever its operands.
    pub(crate) fn for_operation(&mut self, context: Context<'_>, operation: OperationId) -> Candidates {
        let bucket = self.bucket(context, operation);
        let in_crowds = bucket.crowds.iter().flat_map(|crowd| crowd.ranks.iter().copied());
        let ranks = bucket.sifted.iter().map(|&(rank, _)| rank).chain(in_crowds).collect();
        self.in_order(ranks)
    }

    /// The rules to try on a value, in order.
    pub(crate) fn for_value(&mut self, context: Context<'_>, value: Value) -> Candidates {
        let module = context.module;
        let Kind::Instruction(operation) = module.kind(value) else {
            return self.for_type(context, module.type_id(value))[..].into();
        };
        let bucket = self.bucket(context, operation).clone();
        let mut ranks = Ranks::new();
        for &(rank, precondition) in &bucket.sifted {
            if precondition
                .is_none_or(|it| self.sieve.admits(context, it, Known::Instruction(operation, value)))
            {
                ranks.push(rank);
            }
        }
        for crowd in &bucket.crowds {
            module.operands(value).for_each(|operand| crowd.add_for_operand(module, operand, &mut ranks));
        }
        self.in_order(ranks)
    }

    /// The directed rules to try on an instruction, a block, an edge of a block or a symbol, in order.
    pub(crate) fn for_root(&mut self, context: Context<'_>, root: Value, edge: Option<usize>) -> Candidates {
        match context.module.kind(root) {
            Kind::Instruction(_) => self.for_value(context, root),
            Kind::Block => self.for_place(context, edge),
            _ => self.for_symbol(context, root),
        }
    }

    /// The rules to try on an edge, or without one on a block, in order.
    pub(crate) fn for_place(&self, context: Context<'_>, edge: Option<usize>) -> Candidates {
        let kind = if edge.is_some() { RootKind::Edge } else { RootKind::Block };
        let may_match =
            |&rule: &RuleId| context.program.rules[rule].summary.heads.iter().any(|it| it.kind == kind);
        self.heads.places.iter().copied().filter(may_match).collect()
    }

    /// The rules to try on a function, a parameter, a result, a variable or an alias, in order.
    pub(crate) fn for_symbol(&mut self, context: Context<'_>, value: Value) -> Candidates {
        let Some(kind) = context.module.symbol_kind(value).map(RootKind::Symbol) else {
            return Candidates::new();
        };
        let may_match = |&rule: &RuleId| {
            let mut heads = context.program.rules[rule].summary.heads.iter();
            heads.any(|head| {
                head.kind == kind && self.sieve.admits(context, head.precondition, Known::Symbol(value))
            })
        };
        self.heads.symbols.iter().copied().filter(may_match).collect()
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
            let mut rules = Vec::new();
            for &entry in &self.heads.wildcards {
                let head = self.heads.head(context.program.rules, entry);
                if !head.is_operation && self.sieve.admits(context, head.precondition, Known::Type(ty)) {
                    rules.push(self.heads.rules[entry.rank as usize]);
                }
            }
            rules.dedup();
            rules.into()
        })
    }

    fn in_order(&self, mut ranks: Ranks) -> Candidates {
        ranks.sort_unstable();
        ranks.dedup();
        ranks.iter().map(|&rank| self.heads.rules[rank as usize]).collect()
    }

    #[inline]
    fn bucket(&mut self, context: Context<'_>, operation: OperationId) -> &Rc<Bucket> {
        if self.operations.get(operation.index()).is_none_or(Option::is_none) {
            let bucket = self.sift(context, operation);
            self.operations.resize(self.operations.len().max(operation.index() + 1), None);
            self.operations[operation.index()] = Some(bucket);
        }
        self.operations[operation.index()].as_ref().unwrap_or(&self.nothing)
    }

    #[cold]
    fn sift(&mut self, context: Context<'_>, id: OperationId) -> Rc<Bucket> {
        let (module, operation) = (context.module, &context.module[id]);
        let names: SmallVec<[_; 2]> = module.callee_names(operation).collect();
        let mut bucket = Bucket { sifted: Vec::new(), crowds: self.heads.crowds(module, operation) };
        // Most types have no rule such as `%v: T`, and that is known once for all their operations.
        let has_typed = !self.heads.wildcards.is_empty() && !self.for_type(context, operation.ty).is_empty();
        for entry in self.heads.entries(module, operation).chain(self.heads.wildcards.iter().copied()) {
            let head = self.heads.head(context.program.rules, entry);
            if !head.is_operation && !has_typed {
                continue;
            }
            if !head.callee.is_empty() && !names.iter().any(|name| head.may_call(name)) {
                continue;
            }
            self.sieve.lacked_operands = false;
            if self.sieve.admits(context, head.precondition, Known::Operation(id)) {
                bucket.sifted.push((entry.rank, self.sieve.lacked_operands.then_some(head.precondition)));
            }
        }
        if bucket.is_empty() { self.nothing.clone() } else { bucket.into() }
    }
}
