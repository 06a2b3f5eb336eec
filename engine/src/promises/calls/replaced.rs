//! Which call a rewrite replaces, and which of its new calls do that.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Call, abi};
use crate::build::{Builder, Ending};
use crate::ir::{Annotations, Attributes, Module, Operation, Value};
use crate::plan::{Kinship, Ref, Refs};
use crate::promises::used_by_terms;

/// What forbids LLVM to move, copy or fold a call, and so must hold for whatever does its work.
const RESTRAINTS: [&str; 4] = ["convergent", "noduplicate", "returns_twice", "strictfp"];

/// The root if it is a call, or else the one call of the match that the terms do without.
pub(super) struct Replaced {
    pub(super) value: Value,
    pub(super) call: Rc<Annotations>,
    callee: Rc<Annotations>,
    pub(super) function: Option<Value>,
    pub(super) is_intrinsic: bool,
    pub(super) is_assembly: bool,
    pub(super) operands: Refs,
    /// Those of its bundles.
    pub(super) hidden: Refs,
}

impl Replaced {
    pub(super) fn of(builder: &Builder<'_>, ending: &Ending) -> Option<Self> {
        let (context, module) = (builder.context(), builder.module());
        let is_call = |value: &Value| module.operation(*value).is_some_and(Operation::is_call);
        let value = Some(builder.root).filter(is_call).or_else(|| {
            let kept = used_by_terms(builder, ending);
            let matched = builder.below_root();
            let mut calls = matched.filter(|it| is_call(it) && !kept.contains(it));
            calls.next().filter(|_| calls.next().is_none())
        })?;
        let (operation, operands) = (module.operation(value)?, builder.preview().operands(Ref::Old(value)));
        let hidden = module.operands(value).skip(operands.len()).take(operation.hidden as usize);
        Some(Replaced {
            value,
            call: context.annotations(value),
            callee: operation.function().map(|it| context.annotations(it)).unwrap_or_default(),
            function: operation.function(),
            is_intrinsic: module.intrinsic(operation).is_some(),
            is_assembly: !operation.has_callee_operand(),
            hidden: hidden.map(Ref::Old).collect(),
            operands,
        })
    }

    pub(super) fn abi(&self, part: impl Fn(&Annotations) -> &Attributes) -> Attributes {
        let mut both = abi(part(&self.callee));
        both.add(&abi(part(&self.call)));
        both
    }

    pub(super) fn restraints(&self) -> Attributes {
        let mut both = self.callee.function.only(&RESTRAINTS);
        both.add(&self.call.function.only(&RESTRAINTS));
        both
    }

    /// A call with the same callee replaces this one. Without such a call, and if the root goes, those do that
    /// make its value from its operands; failing that, the last of those that pass on most of its operands,
    /// in each arm that has one.
    pub(super) fn mark_replacing(&self, builder: &Builder<'_>, ending: &Ending, calls: &mut [Call]) {
        let is_akin =
            |call: &Call| builder.plan.step(call.value).is_some_and(|it| it.kinship != Kinship::Unrelated);
        if builder.keeps_root || calls.iter().any(is_akin) {
            return calls.iter_mut().for_each(|call| call.replaces = is_akin(call));
        }
        let has_value = |value| builder.type_id(value) != Module::VOID;
        let gives = |call: &Call| has_value(Ref::Old(self.value)) && has_value(call.value);
        let passed = |call: &Call| call.sources.iter().flatten().count();
        for call in calls.iter_mut() {
            call.replaces = gives(call) && ending.result == Some(call.value)
                || (gives(call) || call.is_intrinsic) && passed(call) > 0;
        }
        if calls.iter().all(|call| !call.replaces || call.is_intrinsic) {
            let likeness = |call: &Call| (!call.is_intrinsic, gives(call), passed(call));
            let (most, mut places) = (calls.iter().map(likeness).max(), FxHashSet::default());
            for call in calls.iter_mut().rev() {
                let place = builder.plan.step(call.value).map(|step| step.at);
                call.replaces |= Some(likeness(call)) == most && places.insert(place);
            }
        }
    }
}
