//! A new call and its callee must agree: a known callee decides, and a new one is declared to fit.

use std::rc::Rc;

use dsl::Place;

use super::{Call, Declared, Replaced, abi};
use crate::build::Builder;
use crate::fault::Decided;
use crate::ir::{Annotations, Attributes, Callee, Constant, Signature, Value};
use crate::plan::{Edit, Ref, Written};
use crate::program::Context;
use crate::promises::{Revisions, written};

/// The function attributes that a call can have and a declaration cannot.
const OF_CALL_SITE: [&str; 2] = ["builtin", "preallocated"];

/// What a parameter cannot claim if a call passes nothing for it.
pub(in crate::promises) const OF_SOMETHING: [&str; 3] = ["dereferenceable", "nonnull", "noundef"];

pub(in crate::promises) fn is_nothing(constant: Option<&Constant>) -> bool {
    matches!(constant, Some(Constant::Undef | Constant::Poison | Constant::Zero))
}

impl Call {
    /// Declares the callee as this call needs it, if the module lacks it. Returns what the callee says.
    pub(super) fn declare(
        &mut self,
        builder: &mut Builder<'_>,
        mut function: Value,
        old: Option<&Replaced>,
        declared: &mut Declared,
    ) -> Decided<Rc<Annotations>> {
        let name = builder.module().function(function).name.clone();
        let known = builder.module().named(&name).map(|known| (known, builder.context().annotations(known)));
        let annotations = match known.or(declared.get(&name).cloned()) {
            _ if !builder.module().is_removed(function) => {
                return Ok(builder.context().annotations(function));
            }
            Some((known, annotations)) => {
                function = known;
                annotations
            }
            None => {
                let mut annotations = builder.context().annotations(function);
                if !self.is_intrinsic {
                    annotations = Rc::new(self.declaration(old));
                }
                if let Some(fixed) = self.annotations.fixed_operands.filter(|_| !self.is_intrinsic) {
                    let Signature { result, parameters, .. } = &builder.module().function(function).signature;
                    let signature =
                        Signature { result: *result, parameters: parameters[..fixed].into(), variadic: true };
                    function = builder.function_named(&name, &signature)?;
                }
                builder.plan.push(Edit::Declare(function, annotations.clone()));
                declared.insert(name, (function, annotations.clone()));
                annotations
            }
        };
        builder.check_call(function, builder.type_id(self.value), &self.operands)?;
        self.function = Some(function);
        self.rebuild(builder, |operation, operands| {
            operation.callee = Callee::Function(function);
            *operands.last_mut().expect("a call has a callee") = Ref::Old(function);
        });
        Ok(annotations)
    }

    fn declaration(&self, old: Option<&Replaced>) -> Annotations {
        // What else a term says of a value holds for this call only.
        let fixed =
            self.annotations.operands.iter().take(self.annotations.fixed_operands.unwrap_or(usize::MAX));
        let mut declaration = Annotations {
            function: old.filter(|_| self.replaces).map(Replaced::restraints).unwrap_or_default(),
            result: abi(&self.annotations.result),
            operands: fixed.map(abi).collect(),
            convention: self.annotations.convention,
            ..Annotations::default()
        };
        let is_shared = |it: &&Written| it.place == Place::Function && !OF_CALL_SITE.contains(&&*it.name);
        written::apply(&Vec::from_iter(self.written.iter().filter(is_shared).cloned()), &mut declaration);
        declaration
    }

    /// A call with another convention than its callee's is undefined behaviour.
    pub(super) fn check_convention(&self, builder: &Builder<'_>, callee: &Annotations) -> Decided<()> {
        let is_written = self.written.iter().any(|written| written.place == Place::Convention);
        match self.function {
            Some(function) if is_written && self.annotations.convention != callee.convention => {
                let name = &builder.module().function(function).name;
                Err(format!("`@{name}` has another calling convention than this `cc`").into())
            }
            _ => Ok(()),
        }
    }

    /// Passes the operands as the callee expects them.
    pub(super) fn follow(
        &mut self,
        builder: &Builder<'_>,
        callee: &Annotations,
        old: Option<&Replaced>,
        revisions: &mut Revisions,
    ) -> Decided<()> {
        let (module, Some(function)) = (builder.module(), self.function) else { return Ok(()) };
        let signature = &module.function(function).signature;
        self.annotations.fixed_operands = signature.variadic.then_some(signature.parameters.len());
        let keeps_own = self.is_same || self.is_intrinsic;
        let take = |own: &mut Attributes, callees: &Attributes| {
            own.retain(|_| keeps_own);
            own.add(&abi(callees));
        };
        take(&mut self.annotations.result, &callee.result);
        if !self.is_same {
            self.annotations.convention = callee.convention;
        }
        for (index, &operand) in self.operands.iter().enumerate().take(signature.parameters.len()) {
            take(self.annotations.operand_mut(index), callee.operand(index));
            let constant = operand.old().and_then(|value| module.constant(value));
            if callee.operand(index).has("immarg") && !matches!(constant, Some(Constant::Bits(_))) {
                let name = &module.function(function).name;
                return Err(format!("operand {} of `@{name}` must be a constant number", index + 1).into());
            }
            // The rule says that the callee can do without this operand.
            let was_passed = self.is_same && old.is_some_and(|it| it.operands.get(index) == Some(&operand));
            if is_nothing(constant)
                && !was_passed
                && !self.is_intrinsic
                && !module.is_removed(function)
                && callee.operand(index).has_any(&OF_SOMETHING)
            {
                revisions
                    .revise(builder.context(), function, |it| it.operand_mut(index).remove(&OF_SOMETHING));
            }
        }
        Ok(())
    }

    pub(super) fn callee_annotations(&self, context: Context<'_>, declared: &Declared) -> Rc<Annotations> {
        let Some(function) = self.function else { return Rc::default() };
        let new = declared.values().find(|(known, _)| *known == function);
        new.map_or_else(|| context.annotations(function), |(_, annotations)| annotations.clone())
    }
}
