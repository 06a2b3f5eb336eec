//! How a new call passes its operands, and what a new declaration says.

mod callee;
mod replaced;
mod restraints;
mod tail;

use std::rc::Rc;

use dsl::Symbol;
use rustc_hash::FxHashMap;

pub(super) use self::callee::{OF_SOMETHING, is_nothing};
use self::replaced::Replaced;
pub(crate) use self::tail::must_tail_before;
use super::{OF_CALL, OF_VALUE, Revisions, written};
use crate::build::{Builder, Ending};
use crate::fault::{Decided, Obstacle};
use crate::ir::{Annotations, Attributes, Operation, Value};
use crate::plan::{Forwarded, Kinship, Ref, Refs, Written};

/// The attributes on which a call and its callee must agree.
pub(super) const ABI: [&str; 14] = [
    "alignstack",
    "byref",
    "byval",
    "inalloca",
    "inreg",
    "nest",
    "noext",
    "preallocated",
    "signext",
    "sret",
    "swiftasync",
    "swifterror",
    "swiftself",
    "zeroext",
];

/// Whether an operand points to memory that the call lays out, so that its `align` is a part of the ABI.
pub(super) fn is_copied(operand: &Attributes) -> bool {
    operand.has_any(&["byref", "byval", "inalloca", "preallocated"])
}

pub(super) fn abi(attributes: &Attributes) -> Attributes {
    let mut abi = attributes.only(&ABI);
    if is_copied(attributes) {
        abi.add(&attributes.only(&["align"]));
    }
    abi
}

/// Gives an operand or the result of a call the ABI attributes of its callee's, and no others.
pub(super) fn take_abi(own: &mut Attributes, callees: &Attributes) {
    own.remove(&ABI);
    own.add(&abi(callees));
}

/// A step that is a call.
struct Call {
    value: Ref,
    function: Option<Value>,
    is_intrinsic: bool,
    operands: Refs,
    passed: Vec<Forwarded>,
    /// For each operand, its place in the old call if it is one of that call's.
    sources: Vec<Option<usize>>,
    /// It has the old call's very callee.
    is_same: bool,
    replaces: bool,
    written: Vec<Written>,
    annotations: Annotations,
}

/// The functions that a plan declares, by name.
type Declared = FxHashMap<Symbol, (Value, Rc<Annotations>)>;

pub(super) fn annotate(builder: &mut Builder<'_>, ending: &Ending, revisions: &mut Revisions) -> Decided<()> {
    let is_call = |value: &Ref| builder.preview().operation(*value).is_some_and(|it| it.is_call());
    let steps: Vec<_> = builder.plan.steps().map(|(value, _)| value).filter(is_call).collect();
    let old = if steps.is_empty() { None } else { Replaced::of(builder, ending) };
    let mut calls: Vec<_> = steps.into_iter().map(|value| Call::new(builder, old.as_ref(), value)).collect();
    if let Some(old) = &old {
        old.mark_replacing(builder, ending, &mut calls);
    }
    let mut declared = Declared::default();
    for mut call in calls {
        call.annotations.convention = builder.context().usual_convention();
        match &old {
            Some(old) if call.is_same => call.repeat(builder, old),
            Some(old) if call.replaces => call.replace(builder, old),
            _ => {}
        }
        written::apply(&call.written, &mut call.annotations);
        if let Some(function) = call.function {
            let callee = call.declare(builder, function, old.as_ref(), &mut declared)?;
            call.check_convention(builder, &callee)?;
            call.follow(builder, &callee, old.as_ref(), revisions)?;
            written::apply(&call.written, &mut call.annotations);
        }
        if let Some(old) = &old {
            call.take_restraints(builder, old, &declared);
            call.take_tail(builder, old, ending, &declared)?;
        }
        call.check_convergence(builder, &declared)?;
        if (0..call.operands.len()).rev().skip(1).any(|it| call.annotations.operand(it).has("inalloca")) {
            return Err(Obstacle::Pass("an `inalloca` operand must stay the last"));
        }
        if builder.preview().operation(call.value).is_some_and(|it| !it.has_callee_operand()) && !call.is_same
        {
            call.annotations.convention = 0;
        }
        builder.annotate(call.value, call.annotations);
    }
    tail::check_position(builder, ending)
}

impl Call {
    fn new(builder: &Builder<'_>, old: Option<&Replaced>, value: Ref) -> Call {
        let (preview, module) = (builder.preview(), builder.module());
        let step = builder.plan.step(value).expect("a call is a step");
        let (operation, operands) = (&module[step.operation], preview.operands(value));
        let mut sources = vec![None; operands.len()];
        let passed =
            if old.is_some_and(|it| it.value == builder.root) { step.passed.clone() } else { Vec::new() };
        if let Some(old) = old {
            for run in &passed {
                (0..run.length).for_each(|offset| sources[run.to + offset] = Some(run.from + offset));
            }
            // A constant that was matched and is built again is passed on too.
            let mut is_free = vec![true; old.operands.len()];
            sources.iter().flatten().for_each(|&source| is_free[source] = false);
            for index in 0..operands.len() {
                let is_source =
                    |&at: &usize| is_free.get(at) == Some(&true) && old.operands[at] == operands[index];
                if sources[index].is_none() {
                    sources[index] = [index].into_iter().chain(0..old.operands.len()).find(is_source);
                    sources[index].into_iter().for_each(|source| is_free[source] = false);
                }
            }
        }
        let is_same =
            step.kinship == Kinship::Alike && old.is_some_and(|it| it.function == operation.function());
        let (function, is_intrinsic) = (operation.function(), module.intrinsic(operation).is_some());
        let annotations = Annotations::default();
        Call {
            value,
            function,
            is_intrinsic,
            operands,
            passed,
            sources,
            is_same,
            replaces: false,
            written: step.written.clone(),
            annotations,
        }
    }

    /// The place in the old call of an operand, or of the one that it stands in for.
    fn counterpart(&self, builder: &Builder<'_>, old: &Replaced, index: usize) -> Option<usize> {
        self.sources[index].or_else(|| {
            let stands_in = builder.type_id(*old.operands.get(index)?)
                == builder.type_id(self.operands[index])
                && !self.sources.contains(&Some(index))
                && (self.is_same || self.operands.len() == old.operands.len());
            stands_in.then_some(index)
        })
    }

    /// Takes all that stays true from an old call with the same callee.
    fn repeat(&mut self, builder: &Builder<'_>, old: &Replaced) {
        let has_changed = self.operands != old.operands;
        let fixed = old.call.fixed_operands.unwrap_or(usize::MAX);
        let mut annotations = Annotations { function: old.call.function.clone(), ..Annotations::default() };
        (annotations.convention, annotations.fixed_operands) = (old.call.convention, old.call.fixed_operands);
        for index in 0..self.operands.len() {
            // What the callee does with an operand goes with the place, unless it is one of the `...`.
            let has_type = |at: &usize| {
                old.operands
                    .get(*at)
                    .is_some_and(|&it| builder.type_id(it) == builder.type_id(self.operands[index]))
            };
            let place = if index < fixed {
                Some(index).filter(has_type)
            } else {
                self.counterpart(builder, old, index)
            };
            let Some(place) = place else { continue };
            let (before, attributes) = (old.call.operand(place), annotations.operand_mut(index));
            attributes.clone_from(before);
            if old.operands[place] != self.operands[index] {
                attributes.remove(&OF_VALUE);
                attributes.add(&abi(before));
            }
            if has_changed {
                attributes.remove(&OF_CALL);
            }
        }
        if builder.type_id(self.value) == builder.root_type() {
            annotations.result = old.call.result.clone();
        }
        if has_changed || builder.flow.repeats(self.value) {
            annotations.result.remove(&OF_VALUE);
            annotations.result.remove(&OF_CALL);
        }
        if self.operands.len() != old.operands.len() {
            annotations.function.remove(&["allocsize"]);
        }
        self.annotations = annotations;
    }

    /// Passes the operands as an old call with another callee did.
    fn replace(&mut self, builder: &Builder<'_>, old: &Replaced) {
        if self.is_intrinsic {
            let kept =
                self.sources.iter().enumerate().filter_map(|(index, source)| Some((index, (*source)?)));
            for (index, source) in kept.filter(|_| old.is_intrinsic) {
                *self.annotations.operand_mut(index) =
                    old.call.operand(source).only(&["align", "elementtype"]);
            }
            return;
        }
        if old.is_intrinsic || old.is_assembly {
            return;
        }
        let result = builder.type_id(self.value);
        if result == builder.type_id(Ref::Old(old.value)) {
            self.annotations.result = old.abi(|it| &it.result);
        }
        let mut is_taken = vec![false; old.operands.len()];
        for index in 0..self.operands.len() {
            let Some(place) = self.counterpart(builder, old, index) else { continue };
            let mut attributes = old.abi(|it| it.operand(place));
            // LLVM allows each of these once, and `sret` only as it would be returned.
            if std::mem::replace(&mut is_taken[place], true) {
                attributes.remove(&["nest", "sret", "swiftasync", "swifterror", "swiftself"]);
            }
            if index > 1 || !builder.module()[result].is_void() {
                attributes.remove(&["sret"]);
            }
            *self.annotations.operand_mut(index) = attributes;
        }
        self.annotations.convention = old.call.convention;
        self.annotations.fixed_operands = old.call.fixed_operands.map(|fixed| self.fixed_count(fixed));
    }

    /// How many operands come before those that were among the old call's `...`.
    fn fixed_count(&self, fixed: usize) -> usize {
        let lists = self.passed.iter().filter(|run| run.is_list && run.from + run.length >= fixed);
        let in_list = lists.map(|run| run.to + fixed.saturating_sub(run.from));
        let alone = self.sources.iter().position(|source| source.is_some_and(|source| source >= fixed));
        in_list.chain(alone).min().unwrap_or(self.operands.len())
    }

    fn rebuild(&self, builder: &mut Builder<'_>, change: impl FnOnce(&mut Operation, &mut Refs)) {
        let step = builder.plan.step_mut(self.value);
        let mut operation = builder.unit.module[step.operation].clone();
        change(&mut operation, &mut step.operands);
        step.operation = builder.unit.module.intern_operation(&operation);
    }
}
