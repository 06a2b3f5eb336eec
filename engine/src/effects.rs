//! What an instruction does besides giving a value. Nothing is worked out until cleanup asks.

use std::rc::Rc;

use dsl::{Class, Datum, Op, Property, Traits};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::host::Behaviour;
use crate::ir::{Cfg, Constant, Linkage, Module, Value};
use crate::program::Context;

type Values = SmallVec<[Value; 2]>;

/// What an instruction does, if it always finishes and at most writes to memory.
#[derive(Default)]
pub(crate) struct Effect {
    /// The pointers that it writes through.
    pub(crate) writes: Values,
    /// Its result points to memory that nothing else does.
    pub(crate) allocates: bool,
    /// Its result points into what one of these points into, and nowhere else.
    pub(crate) sources: Values,
    /// It is a function of its operands alone, wherever it runs.
    pub(crate) movable: bool,
}

/// The behaviour of each function that has been asked about; `None` if it may do anything.
#[derive(Default)]
pub(crate) struct Effects(FxHashMap<Value, Option<Rc<Behaviour>>>);

impl Effects {
    /// `None` if the instruction must stay, whatever becomes of its result and of memory.
    pub(crate) fn of(&mut self, context: Context<'_>, instruction: Value) -> Option<Effect> {
        let module = context.module;
        let operation = module.operation(instruction)?;
        let operand = |index: usize| {
            (index < module.operand_count(instruction)).then(|| module.operand(instruction, index))
        };
        let is_volatile = operation.stated(Property::Volatile).is_some();
        let mut effect = Effect { movable: operation.traits.contains(Traits::MOVABLE), ..Effect::default() };
        match operation.op {
            Op::Call => {
                let declared = operation.function().and_then(|callee| self.behaviour(context, callee));
                let is_overridden =
                    operation.function().is_some_and(|callee| declaration(context, callee).is_some());
                let is_exported = module.origin(instruction).is_none() && !is_overridden;
                let is_intrinsic =
                    operation.function().is_some_and(|it| module.function(it).intrinsic.is_some());
                // A call's own attributes can promise more, and its operands can make an intrinsic volatile.
                let own = || context.host.behaviour(module, instruction).map(Rc::new);
                let behaviour = match (is_exported, is_intrinsic) {
                    (true, true) => own()?,
                    (true, false) => declared.or_else(own)?,
                    (false, true) => declared.filter(|it| is_overridden || it.effects.writes.is_empty())?,
                    (false, false) => declared?,
                };
                let effects = &behaviour.effects;
                effect.writes =
                    effects.writes.iter().map(|&index| operand(index as usize)).collect::<Option<_>>()?;
                effect.sources =
                    effects.aliases.and_then(|index| operand(index as usize)).into_iter().collect();
                (effect.allocates, effect.movable) =
                    (effects.allocates, behaviour.movable && operation.hidden == 0);
            }
            Op::Store if !is_volatile => effect.writes.extend(operand(1)),
            Op::Load if !is_volatile && is_unordered(operation.stated(Property::Ordering)) => {}
            Op::Alloca => effect.allocates = true,
            Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast | Op::Freeze => {
                effect.sources.extend(operand(0))
            }
            Op::Select => effect.sources.extend(module.operands(instruction).skip(1)),
            Op::Phi => effect.sources.extend(module.operands(instruction).step_by(2)),
            Op::Machine if module.has_other_uses(instruction) => return None,
            _ if operation.traits.contains(Traits::PURE) => {}
            _ => return None,
        }
        if !Class::PTRS.admits(module.type_of(instruction)) {
            effect.sources.clear();
        }
        Some(effect)
    }

    /// Forgets what was inferred from a body that changes.
    pub(crate) fn forget(&mut self, module: &Module, function: Value) {
        let mut stale = vec![function];
        while let Some(function) = stale.pop() {
            if self.0.remove(&function).is_some() {
                stale.extend(module.users(function).filter_map(|call| module.home(call)));
            }
        }
    }

    /// Works out the behaviour of a function's callees first. One that is met again while it is being
    /// worked on is recursive, and so may not return.
    pub(crate) fn behaviour(&mut self, context: Context<'_>, function: Value) -> Option<Rc<Behaviour>> {
        let module = context.module;
        let mut stack = vec![(function, true)];
        while let Some((function, entering)) = stack.pop() {
            if !entering {
                let inferred =
                    self.infer(context, function).or_else(|| context.host.behaviour(module, function));
                self.0.insert(function, inferred.map(Rc::new));
            } else if !self.0.contains_key(&function) {
                let stated = declaration(context, function);
                let is_exact = module.is_defined(function)
                    && !module.function(function).linkage.contains(Linkage::INEXACT);
                if stated.is_some() || !is_exact {
                    self.0.insert(
                        function,
                        stated.or_else(|| context.host.behaviour(module, function)).map(Rc::new),
                    );
                    continue;
                }
                self.0.insert(function, None);
                stack.push((function, false));
                stack.extend(
                    module.instructions(function).filter_map(|it| module.callee(it)).map(|it| (it, true)),
                );
            }
        }
        self.0[&function].clone()
    }

    /// The behaviour of a body that has no loop and writes only to its arguments and its own allocations.
    fn infer(&mut self, context: Context<'_>, function: Value) -> Option<Behaviour> {
        let module = context.module;
        let arguments = &module.function(function).arguments;
        // For each pointer whose target is known: the arguments that it may point into.
        let mut targets: FxHashMap<Value, FxHashSet<u32>> = arguments
            .iter()
            .zip(0..)
            .map(|(&argument, index)| (argument, FxHashSet::from_iter([index])))
            .collect();
        let (mut writes, mut returns_own) =
            (Vec::new(), Class::PTR.admits(&module[module.function(function).signature.result]));
        let union = |targets: &FxHashMap<Value, FxHashSet<u32>>, pointers: &[Value]| {
            let real = pointers
                .iter()
                .filter(|&&it| !matches!(module.constant(it), Some(Constant::Undef | Constant::Poison)));
            real.map(|pointer| targets.get(pointer))
                .try_fold(FxHashSet::default(), |all, more| Some(&all | more?))
        };
        for block in Cfg::new(module, function).topological_order()? {
            for instruction in module.children(block) {
                match module.op(instruction)? {
                    Op::Br | Op::Switch => continue,
                    Op::Ret => {
                        let returned: Vec<_> = module.operands(instruction).collect();
                        returns_own &= union(&targets, &returned).is_some_and(|it| it.is_empty());
                        continue;
                    }
                    _ => {}
                }
                let effect = self.of(context, instruction)?;
                writes.extend(union(&targets, &effect.writes)?);
                if effect.allocates || !effect.sources.is_empty() {
                    targets.extend(union(&targets, &effect.sources).map(|found| (instruction, found)));
                }
            }
        }
        writes.sort_unstable();
        writes.dedup();
        let movable = context.host.behaviour(module, function).is_some_and(|stated| stated.movable);
        Some(Behaviour { effects: dsl::Effects { allocates: returns_own, writes, aliases: None }, movable })
    }
}

/// What an `effects` or a `model` item says of a function.
fn declaration(context: Context<'_>, function: Value) -> Option<Behaviour> {
    let (program, names) = (context.program, context.module.function(function));
    let declared = program.rules.effects.iter().rfind(|item| {
        program.includes(item.span.file)
            && [&names.name].into_iter().chain(&names.intrinsic).any(|name| item.callee.matches(name))
    });
    match declared {
        Some(item) => {
            let movable = item.effects == dsl::Effects::default() && context.model(function).is_some();
            Some(Behaviour { effects: item.effects.clone(), movable })
        }
        None => {
            context.model(function).map(|_| Behaviour { effects: dsl::Effects::default(), movable: true })
        }
    }
}

/// Whether a load orders nothing else, so that it can go when its value is not needed.
fn is_unordered(ordering: Option<&Datum>) -> bool {
    ordering.is_none_or(|ordering| matches!(ordering.as_text(), Some("unordered" | "monotonic")))
}
