//! Code that has just been linked and the code that was there were each written without sight of the other.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::calls::{OF_SOMETHING, abi, is_nothing, take_abi};
use super::returns::forget_result;
use super::{Revisions, functions};
use crate::ir::{Annotations, Footprint, Hazards, Value, Wave};
use crate::plan::Plan;
use crate::program::{Context, Unit};

/// Makes the calls of a wave's functions, and the calls in them, agree with their callees.
pub(crate) fn admit_linked(unit: Unit<'_>, linked: &[Value], wave: Wave) -> Plan {
    // What rewrites have made of a function is news to its new callers.
    let mut footprints = unit.module.take_admitted();
    let (context, module) = (unit.context(), &*unit.module);
    footprints.retain(|(callee, _)| callee.is_none_or(|it| !module.is_removed(it)));

    let (mut revisions, mut calls) = (Revisions::default(), IndexSet::<_, FxBuildHasher>::default());
    for &function in linked {
        calls.extend(module.instructions(function).filter(|&it| module.callee(it).is_some()));
        for call in module.calls_of(function) {
            calls.insert(call);
            if module.wave(module.function_of(call)) == wave {
                continue;
            }
            admit_operands(context, call, function, &mut revisions);
            if context.annotations(function).function.has("convergent") {
                let converges = Footprint { hazards: Hazards::CONVERGES, ..Footprint::default() };
                footprints.push((Some(function), converges));
            }
        }
    }
    for call in calls {
        let Some(callee) = module.callee(call).filter(|&it| module.function(it).intrinsic.is_none()) else {
            continue;
        };
        revisions.revise(context, call, |call| follow(context, call, callee));
    }
    let mut edits = functions::spread(context, footprints, &mut revisions);
    edits.extend(revisions.into_edits());
    Plan::of(edits)
}

/// A rule may have passed nothing where the declaration asked for nothing.
fn admit_operands(context: Context<'_>, call: Value, callee: Value, revisions: &mut Revisions) {
    let module = context.module;
    for (index, operand) in module.visible_operands(call).enumerate() {
        if is_nothing(module.constant(operand))
            && context.annotations(callee).operand(index).has_any(&OF_SOMETHING)
            && !context.annotations(call).operand(index).has("noundef")
        {
            revisions.revise(context, callee, |it| it.operand_mut(index).remove(&OF_SOMETHING));
        }
    }
}

/// Only a definition is sure to state all its ABI attributes.
fn follow(context: Context<'_>, call: &mut Annotations, callee: Value) {
    let (module, stated) = (context.module, context.annotations(callee));
    call.convention = stated.convention;
    if !module.is_defined(callee) {
        return;
    }
    take_abi(&mut call.result, &stated.result);
    for index in 0..module.function(callee).signature.parameters.len() {
        if abi(call.operand(index)) != abi(stated.operand(index)) {
            take_abi(call.operand_mut(index), stated.operand(index));
        }
    }
    if let Some(notes) = module.notes(callee).filter(|notes| !notes.returning.is_empty()) {
        forget_result(call, notes.has_undefined_result);
    }
}
