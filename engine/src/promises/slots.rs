//! A new stack slot that takes the place of a pointer must give what the code around it counts on.

use dsl::{Class, Op, Property};
use rustc_hash::FxHashSet;

use super::Revisions;
use super::functions::objects;
use crate::build::{Builder, Ending};
use crate::ir::{Note, Tail, Value};
use crate::plan::{Edit, Kinship, Ref};

/// The most that is claimed of the alignment of the root, or of a pointer made from it.
pub(crate) fn expected_alignment(builder: &Builder<'_>) -> u64 {
    let (module, root) = (builder.module(), builder.root);
    if builder.view.is_some() || !Class::PTR.admits(module.type_of(root)) {
        return builder.claimed_alignment;
    }
    let statements = |value: Value| {
        let callee = module.operation(value).and_then(|it| it.function());
        callee.into_iter().chain([value]).map(|it| builder.context().annotations(it))
    };
    let mut most = statements(root).filter_map(|it| it.result.number("align")).max();
    let (mut stack, mut seen) = (vec![root], FxHashSet::default());
    while let Some(pointer) = stack.pop() {
        for (user, index) in module.uses(pointer) {
            let Some(operation) = module.operation(user) else { continue };
            if operation.op.pointer_operand() == Some(index) {
                most = most.max(operation.property(Property::Align).to());
            } else if operation.is_call() {
                most = most.max(statements(user).filter_map(|it| it.operand(index).number("align")).max());
            } else if Class::PTRS.admits(module.type_of(user)) && seen.insert(user) {
                stack.push(user);
            }
        }
    }
    most.unwrap_or(1)
}

/// The memory behind a parameter may have been constant, and outside the stack. A copy that the entry makes is neither.
fn admit_writes(builder: &Builder<'_>, revisions: &mut Revisions) {
    let (context, module) = (builder.context(), builder.module());
    let (mut stack, mut seen) = (vec![builder.root], FxHashSet::default());
    while let Some(pointer) = stack.pop() {
        for (user, index) in module.uses(pointer) {
            revisions.revise(context, user, |annotations| {
                let metadata = &mut annotations.metadata;
                metadata.remove(&["invariant.load", "noalias.addrspace"]);
                if metadata.get("tbaa").is_some_and(|tag| context.host.is_immutable(tag)) {
                    metadata.remove(&["tbaa"]);
                }
            });
            let parameter =
                module.callee(user).and_then(|it| module.function(it).arguments.get(index).copied());
            let is_derived = module.op(user) != Some(Op::Load) && Class::PTRS.admits(module.type_of(user));
            if let Some(parameter) = parameter
                && seen.insert(parameter)
            {
                stack.push(parameter);
            }
            if is_derived && seen.insert(user) {
                stack.push(user);
            }
        }
    }
}

/// `tail` promises that a call touches no slot of its caller, and any call may come by the root's value.
pub(super) fn admit_slot(builder: &mut Builder<'_>, ending: &Ending, revisions: &mut Revisions) {
    let (module, function) = (builder.module(), builder.function);
    let is_new_slot = |object: Ref| {
        let step = builder.plan.step(object);
        step.is_some_and(|it| module[it.operation].op == Op::Alloca && it.kinship == Kinship::Unrelated)
    };
    let mut given = ending.result.iter().chain(&ending.handed_on);
    if !given.any(|&it| objects(builder.preview(), it).into_iter().any(is_new_slot)) {
        return;
    }
    if builder.is_placeholder {
        admit_writes(builder, revisions);
    }
    if module.notes(function).is_some_and(|notes| notes.has_no_tail_calls) {
        return;
    }
    for call in module.instructions(function).filter(|&it| module.op(it) == Some(Op::Call)) {
        if builder.context().annotations(call).tail == Tail::May {
            revisions.revise(builder.context(), call, |it| it.tail = Tail::Unmarked);
        }
    }
    builder.plan.push(Edit::Note(Note::NoTailCalls(function)));
}
