//! The metadata that a new instruction takes from the root.

use dsl::{Op, Property};

use super::alignment::is_within_root;
use super::{OF_MEMORY, OF_OPERANDS, OF_RESULT};
use crate::build::{Builder, Ending};
use crate::effects::footprint;
use crate::ir::{Annotations, Attributes};
use crate::plan::{Kinship, Ref, Step};

/// What says nothing of the bytes that an access touches. A kind that is not known here may.
const HINTS: [&str; 5] = ["annotation", "mmra", "nontemporal", "nosanitize", "pcsections"];

pub(super) fn annotate(builder: &mut Builder<'_>, ending: &Ending) {
    let (mut found, mut has_written) = (Vec::new(), false);
    let writes = |value| footprint(builder.context(), builder.preview(), value).writes();
    // In a loop, every step comes after every other.
    let writing: Vec<_> =
        builder.flow.loops.iter().filter(|&edits| edits.clone().map(Ref::New).any(writes)).collect();
    let result = ending.result.filter(|&result| is_only_result(builder, result));
    for (value, step) in builder.plan.steps() {
        has_written |=
            writing.iter().any(|edits| matches!(value, Ref::New(number) if edits.contains(&number)));
        let operation = &builder.module()[step.operation];
        let is_akin = step.kinship != Kinship::Unrelated;
        if !is_akin && !operation.is_terminator() {
            has_written = has_written || writes(value);
            continue;
        }
        let source = builder.context().annotations(step.source);
        let mut annotations = step.annotations.as_deref().cloned().unwrap_or_default();
        if builder.module().op(step.source) == Some(operation.op) && is_akin {
            let mut inherited = inherited(builder, step, &source.metadata);
            if has_written {
                inherited.remove(&["invariant.load"]);
            }
            if has_written && result != Some(value) {
                inherited.remove(&OF_RESULT);
            }
            if !builder.flow.blocks.is_empty() && inherited.has("llvm.loop") && !is_latch(builder, step) {
                inherited.remove(&["llvm.loop"]);
            }
            annotations.metadata.add(&inherited);
        } else if source.metadata.has("llvm.loop") && is_latch(builder, step) {
            annotations.metadata.add(&source.metadata.only(&["llvm.loop"]));
        }
        if is_akin && (operation.is_call() || operation.op == Op::Alloca) {
            annotations.marks = source.marks;
        }
        if annotations != Annotations::default() {
            found.push((value, annotations));
        }
        has_written = has_written || writes(value);
    }
    found.into_iter().for_each(|(value, annotations)| builder.annotate(value, annotations));
}

/// Whether the step that gives the root's value does so each time that it runs: no branch comes after it.
fn is_only_result(builder: &Builder<'_>, result: Ref) -> bool {
    let mut later = builder.plan.steps().rev().take_while(|&(value, _)| value != result);
    !builder.flow.repeats(result) && later.all(|(_, step)| builder.module()[step.operation].successors < 2)
}

/// What still holds of a step with the root's opcode.
fn inherited(builder: &Builder<'_>, step: &Step, all: &Attributes) -> Attributes {
    let (module, mut metadata) = (builder.module(), all.clone());
    if metadata == Attributes::default() || has_roots_inputs(builder, step) {
        return metadata;
    }
    metadata.remove(&OF_OPERANDS);
    // Weights belong to successors, or to the arms of a select, in their order.
    let (operation, source) = (&module[step.operation], step.source);
    let targets = step.successors(module).iter().copied();
    if !operation.is_terminator() || !targets.eq(module.targets(source).map(Ref::Old)) {
        metadata.remove(&["prof"]);
    }
    if step.kinship != Kinship::Part {
        metadata.remove(&OF_RESULT);
        if !is_within_root(builder, step) {
            metadata.remove(&OF_MEMORY);
            if operation.op.pointer_operand().is_some() {
                metadata = metadata.only(&HINTS);
            }
        }
    }
    metadata
}

/// Whether a step computes from the root's operands what the root did.
fn has_roots_inputs(builder: &Builder<'_>, step: &Step) -> bool {
    let (module, new) = (builder.module(), &builder.module()[step.operation]);
    let Some(old) = module.operation(step.source) else { return false };
    let decisive =
        [Property::Operation, Property::IntPredicate, Property::FloatPredicate, Property::Template];
    old.ty == new.ty
        && decisive.into_iter().all(|property| old.stated(property) == new.stated(property))
        && module.operands(step.source).map(Ref::Old).eq(step.operands.iter().copied())
}

/// Whether a new terminator goes back to the header of a loop that the block of its source is in.
fn is_latch(builder: &Builder<'_>, step: &Step) -> bool {
    let module = builder.module();
    let targets = step.successors(module);
    let block = module.block_of(step.source);
    let is_header = |&target| matches!(target, Ref::Old(it) if module.dominates(it, block) != Some(false));
    targets.iter().any(is_header)
}
