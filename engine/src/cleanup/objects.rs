//! Mark and sweep: objects that nothing live reads, with the code that fills them.

use dsl::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::editor::Editor;
use crate::effects::{Effect, effect};
use crate::ir::{Constant, Module, Value};
use crate::program::Context;

/// The effect of each instruction that could go.
type Optional = FxHashMap<Value, Effect>;

/// Returns whether it removed anything.
pub(super) fn sweep(editor: &mut Editor<'_>, function: Value, mut suspects: Vec<Value>) -> bool {
    let (context, module) = (editor.context(), editor.module());
    suspects.retain(|&suspect| !module.is_removed(suspect));
    if !may_be_dead(context, &suspects) {
        return false;
    }
    let instructions: Vec<_> = module.instructions(function).collect();
    let mut dead: Optional = instructions.iter().filter_map(|&it| Some((it, effect(context, it)?))).collect();
    let live = mark(module, &instructions, &dead);
    dead.retain(|instruction, _| !live.contains(instruction));
    let doomed = left_behind(module, suspects, &dead);
    instructions
        .iter()
        .rev()
        .filter(|it| doomed.contains(it))
        .for_each(|&instruction| editor.remove(instruction));
    !doomed.is_empty()
}

/// Whether the suspects lead to anything that can be dead while it has uses.
fn may_be_dead(context: Context<'_>, suspects: &[Value]) -> bool {
    let (module, mut stack, mut seen) = (context.module, suspects.to_vec(), FxHashSet::default());
    while let Some(value) = stack.pop() {
        if !module.is_instruction(value) || !seen.insert(value) {
            continue;
        }
        let Some(effect) = effect(context, value) else { continue };
        if effect.allocates || !effect.writes.is_empty() || module.op(value) == Some(Op::Phi) {
            return true;
        }
        stack.extend(module.operands(value));
    }
    false
}

/// The instructions that are needed. A pointer is exposed if it may point to memory that is live or
/// not this function's own, and a write is needed if it goes through an exposed pointer.
fn mark(module: &Module, instructions: &[Value], optional: &Optional) -> FxHashSet<Value> {
    let is_own = |pointer: &Value| match optional.get(pointer) {
        Some(effect) => effect.allocates || !effect.sources.is_empty(),
        None => matches!(module.constant(*pointer), Some(Constant::Undef | Constant::Poison)),
    };
    let (mut needed, mut exposing) = (Vec::new(), Vec::new());
    // For each pointer: the pointers derived from it, and the writes through it.
    let mut dependants = FxHashMap::<Value, Vec<(Value, bool)>>::default();
    for &instruction in instructions {
        let Some(effect) = optional.get(&instruction) else {
            needed.push(instruction);
            continue;
        };
        for (pointers, writes) in [(&effect.sources, false), (&effect.writes, true)] {
            for pointer in pointers {
                dependants.entry(*pointer).or_default().push((instruction, writes));
                if !is_own(pointer) {
                    exposing.push(*pointer);
                }
            }
        }
    }
    let mut live = FxHashSet::default();
    loop {
        if let Some(instruction) = needed.pop() {
            if live.insert(instruction) {
                needed.extend(module.operands(instruction).filter(|&operand| module.is_instruction(operand)));
                if optional.get(&instruction).is_some_and(|effect| effect.allocates) {
                    exposing.push(instruction);
                }
            }
        } else if let Some(pointer) = exposing.pop() {
            for (dependant, writes) in dependants.remove(&pointer).unwrap_or_default() {
                if writes {
                    needed.push(dependant);
                } else {
                    exposing.push(dependant);
                }
            }
        } else {
            return live;
        }
    }
}

/// The dead instructions that the suspects account for: what they use, and all that uses an object
/// among those. One that other dead code uses stays with that code.
fn left_behind(module: &Module, suspects: Vec<Value>, dead: &Optional) -> FxHashSet<Value> {
    let mut stack: Vec<_> = suspects.into_iter().map(|suspect| (suspect, false)).collect();
    let (mut doomed, mut with_users) = (FxHashSet::default(), FxHashSet::default());
    while let Some((value, from_object)) = stack.pop() {
        let Some(effect) = dead.get(&value) else { continue };
        if doomed.insert(value) {
            stack.extend(module.operands(value).map(|operand| (operand, false)));
        }
        if (from_object || effect.allocates) && with_users.insert(value) {
            stack.extend(module.users(value).map(|user| (user, true)));
        }
    }
    let has_other_user = |&value: &Value| module.users(value).any(|user| !doomed.contains(&user));
    let mut kept: Vec<_> = doomed.iter().copied().filter(has_other_user).collect();
    while let Some(value) = kept.pop() {
        if doomed.remove(&value) {
            kept.extend(module.operands(value));
        }
    }
    doomed
}
