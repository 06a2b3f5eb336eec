//! What an instruction does besides giving a value. Nothing is worked out until it is asked for.
//!
//! A [`Footprint`](crate::ir::Footprint) is all that attributes allow an instruction to do. An [`Effect`] is
//! what cleanup needs to know of one that could go, and for that the bodies of callees are read too.

mod footprint;

use std::rc::Rc;

use dsl::{Class, Datum, Op, Property, Traits};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub(crate) use self::footprint::{DENIALS, POINTER_DENIALS, Statements, footprint};
use crate::ir::{Behaviour, Cfg, Constant, Inference, Linkage, Module, Value};
use crate::plan::{Preview, Ref};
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
}

/// `None` if the instruction must stay, whatever becomes of its result and of memory.
pub(crate) fn effect(context: Context<'_>, instruction: Value) -> Option<Effect> {
    let module = context.module;
    let operation = module.operation(instruction)?;
    let operand = |index: u32| module.visible_operands(instruction).nth(index as usize);
    let is_volatile = operation.stated(Property::Volatile).is_some();
    let mut effect = Effect::default();
    match operation.op {
        Op::Call => {
            let effects = &of_call(context, instruction)?.effects;
            effect.writes = effects.writes.iter().map(|&index| operand(index)).collect::<Option<_>>()?;
            effect.sources.extend(effects.aliases.and_then(operand));
            effect.allocates = effects.allocates;
        }
        Op::Store if !is_volatile => effect.writes.extend(operand(1)),
        Op::Load if !is_volatile && is_unordered(operation.stated(Property::Ordering)) => {}
        Op::Alloca => effect.allocates = true,
        Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast | Op::Freeze => effect.sources.extend(operand(0)),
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

/// Whether an instruction can go once nothing uses it.
pub(crate) fn is_removable(context: Context<'_>, instruction: Value) -> bool {
    effect(context, instruction).is_some_and(|effect| effect.writes.is_empty())
}

fn of_call(context: Context<'_>, call: Value) -> Option<Rc<Behaviour>> {
    let (module, preview) = (context.module, Preview::of(context.module));
    let statements = Statements::of(context, preview, Ref::Old(call));
    if statements.has_unknown_bundle() {
        return None;
    }
    // The operands of an intrinsic can make it volatile, and a call's own attributes can promise more.
    let callee = module.callee(call).filter(|&callee| {
        module.function(callee).intrinsic.is_none() || context.declared_behaviour(callee).is_some()
    });
    let stated = || statements.behaviour(&footprint(context, preview, Ref::Old(call))).map(Rc::new);
    callee.and_then(|callee| behaviour(context, callee)).or_else(stated)
}

/// Forgets what was inferred from a function that changes.
pub(crate) fn forget(module: &Module, function: Value) {
    let mut stale: Values = [function][..].into();
    while let Some(function) = stale.pop() {
        if !matches!(module.function(function).inference.take(), Inference::NotAsked) {
            stale.extend(module.users(function).filter_map(|call| module.home(call)));
        }
    }
}

/// `None` if the function may do anything. Callees are worked out first. One that is met again while it
/// is being worked on is recursive, and so may not return.
pub(crate) fn behaviour(context: Context<'_>, function: Value) -> Option<Rc<Behaviour>> {
    let module = context.module;
    let inference = |function| &module.function(function).inference;
    let settle = |function, found: Option<Behaviour>| {
        inference(function).replace(found.map_or(Inference::Anything, |it| Inference::Only(it.into())))
    };
    let mut stack: SmallVec<[_; 2]> = [(function, true)][..].into();
    while let Some((function, is_entering)) = stack.pop() {
        if !is_entering {
            settle(function, infer(context, function).or_else(|| stated(context, function)));
            continue;
        }
        if !matches!(*inference(function).borrow(), Inference::NotAsked) {
            continue;
        }
        let declared = context.declared_behaviour(function);
        let is_exact =
            module.is_defined(function) && !module.function(function).linkage.contains(Linkage::INEXACT);
        if declared.is_some() || !is_exact {
            settle(function, declared.or_else(|| stated(context, function)));
        } else {
            settle(function, None);
            stack.push((function, false));
            let callees = module.instructions(function).filter_map(|it| module.callee(it));
            stack.extend(callees.map(|callee| (callee, true)));
        }
    }
    if let Inference::Only(found) = &*inference(function).borrow() { Some(found.clone()) } else { None }
}

/// What a function's attributes say.
fn stated(context: Context<'_>, function: Value) -> Option<Behaviour> {
    let (module, statements) = (context.module, Statements::of_function(context, function));
    let signature = &module.function(function).signature;
    let pointers = signature.parameters.iter().map(|&ty| Class::PTRS.admits(&module[ty]));
    // What a variadic function does to its other operands is known only at a call.
    let footprint = statements.footprint(pointers.chain(signature.variadic.then_some(true)));
    let behaviour = statements.behaviour(&footprint)?;
    let is_known = behaviour.effects.writes.iter().all(|&it| (it as usize) < signature.parameters.len());
    is_known.then_some(behaviour)
}

/// The behaviour of a body that has no loop and writes only to its arguments and its own allocations.
fn infer(context: Context<'_>, function: Value) -> Option<Behaviour> {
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
            let effect = effect(context, instruction)?;
            writes.extend(union(&targets, &effect.writes)?);
            if effect.allocates || !effect.sources.is_empty() {
                targets.extend(union(&targets, &effect.sources).map(|found| (instruction, found)));
            }
        }
    }
    writes.sort_unstable();
    writes.dedup();
    let movable = stated(context, function).is_some_and(|stated| stated.movable);
    Some(Behaviour { effects: dsl::Effects { allocates: returns_own, writes, aliases: None }, movable })
}

/// Whether a load orders nothing else, so that it can go when its value is not needed.
fn is_unordered(ordering: Option<&Datum>) -> bool {
    ordering.is_none_or(|ordering| matches!(ordering.as_text(), Some("unordered" | "monotonic")))
}
