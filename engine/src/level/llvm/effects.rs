//! Rules whose match looks through an instruction that reads memory or has an effect.
//!
//! `trunc(load(%p)) => load(%p)` reads later than the match did, so nothing may write in between.
//! `zext(@next32()) => @next64()` does the work of the matched call, which must therefore go.

use dsl::Op;
use rustc_hash::FxHashSet;

use crate::build::{Builder, Ending};
use crate::effects::{footprint, is_removable};
use crate::fault::{Decided, Obstacle};
use crate::ir::{Footprint, Hazards, Value};
use crate::level::motion::{REPEATED_EFFECT, Walk};
use crate::plan::{Edit, Kinship, Ref};
use crate::promises::used_by_terms;

pub(super) fn check(builder: &Builder<'_>, ending: &mut Ending) -> Decided<()> {
    let (context, module) = (builder.context(), builder.module());
    let of = |value: Ref| footprint(context, builder.preview(), value);
    let is_placed = |footprint: Footprint| footprint.depends_on_place() || footprint.has_effect();
    let matched = builder.below_root();
    let placed: Vec<_> = matched.filter(|&it| is_placed(of(Ref::Old(it)))).collect();
    if placed.is_empty() {
        return Ok(());
    }
    let kept = used_by_terms(builder, ending);
    let mut replaced = Vec::new();
    if has_new_effect(builder) {
        replaced.extend(placed.iter().filter(|&it| !kept.contains(it) && !is_removable(context, *it)));
    }
    // Two matched reads may be taken to see the same memory, unless both values are still used.
    let relates_two = placed.len() + usize::from(is_placed(of(Ref::Old(builder.root)))) > 1
        && placed.iter().any(|it| !kept.contains(it));
    if !relates_two && !builder.plan.steps().any(|(step, _)| is_placed(of(step))) {
        return Ok(());
    }

    let mut walk = Walk::new(builder);
    for &instruction in
        placed.iter().filter(|&&it| replaced.contains(&it) || !has_private_address(builder, it))
    {
        let is_replaced = replaced.contains(&instruction);
        let is_tied = is_replaced || of(Ref::Old(instruction)).hazards.contains(Hazards::CONVERGES);
        if is_tied && (module.block_of(instruction) != builder.root_block() || module.is_phi(builder.root)) {
            return Err(Obstacle::Pass("an instruction that it looks through cannot leave its block"));
        }
        walk.require_clear(instruction, &|other| match of(Ref::Old(other)) {
            footprint if is_replaced => is_placed(footprint),
            footprint => footprint.writes() && !is_removable(context, other),
        })?;
    }
    if !replaced.is_empty() {
        ending.later.extend(giving_way(builder, &kept, &replaced)?.into_iter().map(Edit::Remove));
    }
    Ok(())
}

/// The same for the match of what a call passes or a `ret` returns, which is the root of `builder`. Its terms are not
/// built yet, and may do anything unless they `are_pure`.
pub(crate) fn check_handover(builder: &Builder<'_>, are_pure: bool) -> Decided<()> {
    let of = |value| footprint(builder.context(), builder.preview(), Ref::Old(value));
    if builder.below_root().any(|it| builder.module().is_phi(it)) {
        return Err(Obstacle::Pass("what it finds behind a phi cannot be handed to another function"));
    }
    let placed: Vec<_> =
        builder.below_root().filter(|&it| of(it).depends_on_place() || of(it).has_effect()).collect();
    if are_pure && placed.len() < 2 {
        return Ok(());
    }
    let mut walk = Walk::new(builder);
    for instruction in placed {
        if !is_removable(builder.context(), instruction)
            || of(instruction).hazards.contains(Hazards::CONVERGES)
        {
            return Err(REPEATED_EFFECT);
        }
        walk.require_clear(instruction, &|other| {
            of(other).writes() && !is_removable(builder.context(), other)
        })?;
    }
    Ok(())
}

/// Whether the terms have an effect besides the root's own.
fn has_new_effect(builder: &Builder<'_>) -> bool {
    let has_effect = |value| footprint(builder.context(), builder.preview(), value).has_effect();
    let mut effects =
        builder.plan.steps().filter(|(value, step)| step.kinship != Kinship::Part && has_effect(*value));
    let Some((_, first)) = effects.next() else { return false };
    first.kinship != Kinship::Alike || !has_effect(Ref::Old(builder.root)) || effects.next().is_some()
}

/// Whether an instruction is a load through a pointer of which the rule knows nothing else. Then the rule
/// cannot depend on what the memory holds later.
fn has_private_address(builder: &Builder<'_>, load: Value) -> bool {
    let module = builder.module();
    if module.op(load) != Some(Op::Load) {
        return false;
    }
    let pointer = module.operand(load, 0);
    let mut others = builder.whole_match().filter(|&it| it != load);
    !module.is_constant(pointer)
        && !others.any(|other| other == pointer || module.operands(other).any(|operand| operand == pointer))
        && !builder.plan.steps().any(|(_, step)| step.operands.contains(&Ref::Old(pointer)))
}

/// The effects that the terms replace and the matched instructions that use them, users first.
fn giving_way(builder: &Builder<'_>, kept: &FxHashSet<Value>, replaced: &[Value]) -> Decided<Vec<Value>> {
    let (module, mut stack, mut going) = (builder.module(), replaced.to_vec(), FxHashSet::default());
    while let Some(value) = stack.pop() {
        let is_matched = builder.matched.iter().any(|it| it.instruction == value);
        if !is_matched || kept.contains(&value) {
            return Err(REPEATED_EFFECT);
        }
        if going.insert(value) {
            stack.extend(module.users(value).filter(|&user| user != builder.root));
        }
    }
    let earlier = std::iter::successors(Some(builder.root), |&it| module.previous(it));
    Ok(earlier.filter(|it| going.contains(it)).take(going.len()).collect())
}
