//! The metadata that a new instruction takes from the root.

use dsl::{Op, Property};
use rustc_hash::FxHashSet;

use super::alignment::is_within_root;
use super::{OF_MEMORY, OF_OPERANDS, OF_RESULT};
use crate::build::{Builder, Ending};
use crate::effects::footprint;
use crate::ir::{Annotations, Attributes, Module, Value};
use crate::plan::{Kinship, Ref, Step};

/// How many blocks are walked to tell that an edge is no back edge.
const MAX_BLOCKS: usize = 4096;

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
    targets.iter().any(|&target| matches!(target, Ref::Old(header) if may_dominate(module, header, block)))
}

fn may_dominate(module: &Module, header: Value, block: Value) -> bool {
    let (mut stack, mut seen) = (vec![block], FxHashSet::from_iter([header]));
    while let Some(block) = stack.pop() {
        if seen.len() > MAX_BLOCKS {
            break;
        }
        if seen.insert(block) {
            if module.is_entry(block) {
                return false;
            }
            stack.extend(module.predecessors(block));
        }
    }
    true
}
