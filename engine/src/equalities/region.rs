//! The instructions around a root that an e-graph is made from.

use std::collections::VecDeque;

use dsl::{Flags, Op, Traits};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Equalities;
use crate::ir::{Cfg, Kind, Module, OperationId, TypeId, Value};
use crate::program::{Context, Unit};
use crate::{effects, promises};

/// How many instructions a region can replace. It is even, so that a long chain pairs up fully.
const MAX_OWNED: usize = 12;
/// How many others it can look into or reuse.
const MAX_SHARED: usize = 8;
/// The users of a value that has more than this many are not considered for reuse.
const MAX_USERS: usize = 64;
/// How far below its own instructions it looks.
const MAX_SHARED_DEPTH: usize = 2;

/// A value of a region, without its identity, so that equal regions share a finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Entry {
    Constant(Value),
    Input(TypeId),
    Instruction {
        /// With only the flags of the variant.
        operation: OperationId,
        original: OperationId,
        operands: SmallVec<[usize; 4]>,
        /// Only the root needs it, so it goes unless the new form uses it.
        owned: bool,
        /// Neither it nor anything that it is made of lost a flag or another promise.
        exact: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Variant {
    pub(super) flags: Flags,
    /// Whether an operand with other flags is stripped of them, or is an input.
    pub(super) strips: bool,
}

#[derive(Default)]
pub(super) struct Region {
    /// Operands first, and the root last.
    pub(super) entries: Vec<Entry>,
    pub(super) values: Vec<Value>,
    /// The instructions whose own regions would see little that this one does not.
    pub(super) well_covered: Vec<Value>,
    /// Whether any instruction has a flag or another promise.
    pub(super) has_promises: bool,
    /// Whether it would have more instructions of its own, but for the limit.
    pub(super) is_cut_short: bool,
}

/// The order of a function's reachable instructions before any of them was replaced.
pub(super) struct Order {
    cfg: Cfg,
    pub(super) instructions: Vec<Value>,
    positions: FxHashMap<Value, usize>,
}

impl Order {
    pub(super) fn new(module: &Module, function: Value) -> Self {
        let cfg = Cfg::new(module, function);
        let instructions: Vec<_> =
            module.reverse_postorder(function).into_iter().flat_map(|block| module.children(block)).collect();
        Order { cfg, positions: instructions.iter().copied().zip(0..).collect(), instructions }
    }

    fn dominates(&self, module: &Module, earlier: Value, later: Value) -> bool {
        let is_before = self.positions.get(&earlier).is_some_and(|at| Some(at) < self.positions.get(&later));
        if !is_before {
            return false;
        }
        let (first, second) = (module.block_of(earlier), module.block_of(later));
        first == second || self.cfg.dominates(first, second)
    }
}

struct Gather<'g> {
    equalities: &'g mut Equalities,
    unit: Unit<'g>,
    order: &'g Order,
    root: Value,
    variant: Variant,
    owned: Vec<Value>,
    shared: usize,
    places: FxHashMap<Value, usize>,
    region: Region,
}

impl Region {
    pub(super) fn gather(
        equalities: &mut Equalities,
        mut unit: Unit<'_>,
        order: &Order,
        root: Value,
        variant: Variant,
    ) -> Region {
        let (places, region) = Default::default();
        let mut gather = Gather {
            equalities,
            unit: unit.reborrow(),
            order,
            root,
            variant,
            owned: vec![root],
            shared: 0,
            places,
            region,
        };
        gather.own();
        for operand in gather.unit.module.operands(root).collect::<Vec<_>>() {
            gather.place(operand, 0);
        }
        gather.add_siblings();
        gather.place(root, 0);
        let covered = if gather.owned.len() < MAX_OWNED { MAX_OWNED } else { MAX_OWNED / 2 };
        gather.owned.truncate(covered);
        Region { well_covered: gather.owned, ..gather.region }
    }
}

impl Gather<'_> {
    /// Whether an instruction can be a node of the e-graph, apart from the root.
    fn is_open(&mut self, value: Value) -> bool {
        let (context, module) = (self.unit.context(), &*self.unit.module);
        let Kind::Instruction(operation) = module.kind(value) else { return false };
        if !self.equalities.mentions(context, operation) || !is_movable(context, operation) {
            return false;
        }
        let (annotations, flags) = (context.annotations(value), module[operation].flags);
        let is_marked = promises::has_any(&annotations);
        self.region.has_promises |= is_marked || !flags.is_empty();
        annotations.bundles.is_empty()
            && !annotations.function.has("convergent")
            && (self.variant.strips || self.variant.flags.contains(flags) && !is_marked)
    }

    /// Takes in the operands that nothing outside the region uses, nearest first.
    fn own(&mut self) {
        let mut queue = VecDeque::from([self.root]);
        let mut uses = FxHashMap::<Value, usize>::default();
        let home = self.unit.module.block_of(self.root);
        while let Some(user) = queue.pop_front() {
            for operand in self.unit.module.operands(user).collect::<Vec<_>>() {
                let seen = uses.entry(operand).or_default();
                *seen += 1;
                if *seen < self.unit.module.use_count(operand) || !self.is_open(operand) {
                    continue;
                }
                if self.owned.len() == MAX_OWNED {
                    self.region.is_cut_short = true;
                    continue;
                }
                // A new form is built at the root, which must not pull work into a loop or move a division.
                let (module, cfg) = (&*self.unit.module, &self.order.cfg);
                let block = module.block_of(operand);
                let can_sink = || {
                    !module.op(operand).is_some_and(|op| op.is(Traits::PARTIAL))
                        && cfg.cycle(home).is_none_or(|cycle| cfg.cycle(block) == Some(cycle))
                };
                if block == home || can_sink() {
                    self.owned.push(operand);
                    queue.push_back(operand);
                }
            }
        }
    }

    /// The entry of a value that lies `depth` below the region's own instructions.
    fn place(&mut self, value: Value, depth: usize) -> usize {
        if let Some(&known) = self.places.get(&value) {
            return known;
        }
        let owned = self.owned.contains(&value);
        let is_node = owned || depth < MAX_SHARED_DEPTH && self.shared < MAX_SHARED && self.is_open(value);
        let module = &*self.unit.module;
        let entry = match module.operation_id(value) {
            Some(original) if is_node => {
                self.shared += usize::from(!owned);
                self.instruction(value, original, owned, depth + usize::from(!owned))
            }
            _ if module.bits(value).is_some() && !self.equalities.sees_numbers => {
                Entry::Input(module.type_id(value))
            }
            _ if module.is_constant(value) => Entry::Constant(value),
            _ => Entry::Input(module.type_id(value)),
        };
        self.places.insert(value, self.region.entries.len());
        self.region.entries.push(entry);
        self.region.values.push(value);
        self.region.entries.len() - 1
    }

    fn instruction(&mut self, value: Value, original: OperationId, owned: bool, depth: usize) -> Entry {
        let operands: SmallVec<[Value; 4]> = self.unit.module.operands(value).collect();
        let operands: SmallVec<_> = operands.into_iter().map(|operand| self.place(operand, depth)).collect();
        let is_marked = promises::has_any(&self.unit.context().annotations(value));
        let module = &mut *self.unit.module;
        self.region.has_promises |= !module[original].flags.is_empty();
        let operation = match self.variant.flags.contains(module[original].flags) {
            true => original,
            false => {
                let mut stripped = module[original].clone();
                stripped.flags &= self.variant.flags;
                module.intern_operation(&stripped)
            }
        };
        let lost_flag = |&operand: &usize| {
            matches!(self.region.entries[operand], Entry::Instruction { exact: false, .. })
        };
        let exact = operation == original && !is_marked && !operands.iter().any(lost_flag);
        Entry::Instruction { operation, original, operands, owned, exact }
    }

    /// Adds the instructions that are computed from the region's values anyway, before the root.
    fn add_siblings(&mut self) {
        let mut next = 0;
        while next < self.region.values.len() && self.shared < MAX_SHARED {
            let (module, value) = (&*self.unit.module, self.region.values[next]);
            next += 1;
            if module.is_constant(value) || module.use_count(value) > MAX_USERS {
                continue;
            }
            let fits = |&user: &Value| {
                user != self.root
                    && !self.places.contains_key(&user)
                    && module.use_count(user) > 0
                    && module.operation(user).is_some_and(|it| it.op != Op::Phi && it.flags.is_empty())
                    && module.operands(user).all(|it| module.is_constant(it) || self.places.contains_key(&it))
                    && self.order.dominates(module, user, self.root)
            };
            // The order of a use list depends on the edits so far, and a second run must choose the same.
            let mut siblings: Vec<_> = module.users(value).filter(fits).collect();
            siblings.sort_by_key(|sibling| std::cmp::Reverse(self.order.positions.get(sibling)));
            for sibling in siblings {
                if self.shared < MAX_SHARED && self.is_open(sibling) {
                    self.place(sibling, 0);
                }
            }
        }
    }
}

/// Whether an operation is a function of its operands alone.
pub(super) fn is_movable(context: Context<'_>, operation: OperationId) -> bool {
    let operation = &context.module[operation];
    match operation.function().filter(|_| operation.op == Op::Call && operation.hidden == 0) {
        Some(callee) => effects::behaviour(context, callee).is_some_and(|behaviour| behaviour.movable),
        None => operation.traits.contains(Traits::MOVABLE),
    }
}
