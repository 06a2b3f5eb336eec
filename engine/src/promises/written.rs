//! The attributes and metadata that a term writes. They are the rule's own claims, and win over all others.

use dsl::{Op, Place, Setting};

use crate::build::Builder;
use crate::fault::Decided;
use crate::host::{Trial, TrialOperand};
use crate::ir::{Annotations, Callee, Operation};
use crate::plan::{Edit, Ref, Step, Written};

/// LLVM allows at most one attribute of each group in one place.
const EXCLUSIVE: [&[&str]; 9] = [
    &["readnone", "readonly", "writeonly"],
    &["readnone", "writable"],
    &["readonly", "writable"],
    &["noext", "signext", "zeroext"],
    &["byref", "byval", "inalloca", "inreg", "nest", "preallocated"],
    &["byref", "byval", "inalloca", "nest", "preallocated", "sret"],
    &["returned", "sret"],
    &["alwaysinline", "noinline"],
    &["minsize", "optdebug"],
];

/// Only the operands of intrinsics and of inline assembly can have these.
pub(super) const OF_INTRINSICS: [&str; 2] = ["elementtype", "immarg"];

pub(super) fn apply(written: &[Written], annotations: &mut Annotations) {
    // What gives way goes first, so that two written ones that clash are both there to be refused.
    for Written { place, name, setting } in written {
        let Some(attributes) = annotations.at_mut(*place) else { continue };
        attributes.remove(&[name]);
        if setting.is_some() && *place != Place::Metadata {
            EXCLUSIVE
                .iter()
                .filter(|group| group.contains(&&**name))
                .for_each(|group| attributes.remove(group));
        }
    }
    for Written { place, name, setting } in written {
        match (annotations.at_mut(*place), setting) {
            (Some(attributes), Some(setting)) => attributes.set(name, setting.clone()),
            (None, Some(Setting::Number(convention))) => annotations.convention = *convention as u32,
            _ => {}
        }
    }
}

/// Gives each step what its term writes, once it has all that it inherits.
pub(super) fn annotate(builder: &mut Builder<'_>) -> Decided<()> {
    let steps = builder.plan.steps().filter(|(_, step)| !step.written.is_empty());
    for (value, step) in steps.map(|(value, step)| (value, step.clone())).collect::<Vec<_>>() {
        let trial = trial(builder, value, &step);
        builder.unit.host.check_annotations(builder.unit.module, trial)?;
        let mut annotations = step.annotations.as_deref().cloned().unwrap_or_default();
        apply(&step.written, &mut annotations);
        builder.annotate(value, annotations);
    }
    Ok(())
}

fn trial(builder: &Builder<'_>, value: Ref, step: &Step) -> Trial {
    let (module, mut operands) = (builder.module(), builder.preview().operands(value));
    let mut operation = module[step.operation].clone();
    let (mut annotations, mut callee) = Default::default();
    apply(&step.written, &mut annotations);
    if operation.is_call() {
        if module.intrinsic(&operation).is_some() || !operation.has_callee_operand() {
            annotations.operands.iter_mut().for_each(|operand| operand.remove(&OF_INTRINSICS));
        }
        callee = callee_annotations(builder, &operation, &annotations);
        operation = Operation::new(Op::Call, operation.ty);
        operation.callee = Callee::Indirect;
    } else if operation.op == Op::Phi {
        // A phi cannot stand alone, and may have what any other plain value may.
        operation = Operation::new(Op::Freeze, operation.ty);
        operands.truncate(1);
    }
    let operand = |operand| match operand {
        Ref::Old(number) if module.bits(number).is_some() => TrialOperand::Number(number),
        _ => TrialOperand::AnyOf(builder.type_id(operand)),
    };
    Trial { operation, operands: operands.into_iter().map(operand).collect(), annotations, callee }
}

/// Of the function attributes that a call writes, those that its callee has or is about to be declared with.
fn callee_annotations(builder: &Builder<'_>, call: &Operation, written: &Annotations) -> Annotations {
    let mut annotations = Annotations { convention: written.convention, ..Annotations::default() };
    let Some(callee) = call.function() else { return annotations };
    if builder.module().is_removed(callee) {
        let declared = builder.plan.edits.iter().find_map(|edit| match edit {
            Edit::Declare(function, annotations) if *function == callee => Some(&annotations.function),
            _ => None,
        });
        annotations.function = declared.cloned().unwrap_or_default();
        annotations.function.retain(|name| written.function.has(name));
    } else {
        annotations.function = builder.context().annotations(callee).function.only(&["speculatable"]);
    }
    annotations
}
