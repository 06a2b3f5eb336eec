//! The signature that a rule gives a function, and how each part of it comes from the old one.

use dsl::{NodeId, Place, Sides};

use crate::ir::{Annotations, Label, Module, TypeId, Value};
use crate::plan::Written;
use crate::program::Context;

/// For `param(%x): i16 => trunc(param(zext(%x): i32))` at `%b` of `@f(ptr %a, i16 %b)`, the parameters are `%a`, which
/// is `Same` and is passed `Operand(0)`, and a new argument, which is a `Cast` of parameter 1 and is passed the `zext`.
pub(crate) struct Shape {
    pub(crate) function: Value,
    pub(crate) parameters: Vec<Parameter>,
    /// `None` if the rule leaves it alone.
    pub(crate) result: Option<Slot>,
    /// The argument that each `param` term stands for, and each name of a root that stays.
    pub(crate) terms: Vec<(NodeId, Value)>,
}

pub(crate) struct Parameter {
    /// The function does not list a new one yet.
    pub(crate) argument: Value,
    pub(crate) label: Label,
    pub(crate) slot: Slot,
}

/// What a parameter and a result have in common.
#[derive(Clone)]
pub(crate) struct Slot {
    pub(crate) ty: TypeId,
    /// The position of the parameter whose place it takes.
    pub(crate) from: Option<usize>,
    pub(crate) descent: Descent,
    pub(crate) passed: Passed,
    /// Each has the place of a result.
    pub(crate) written: Vec<Written>,
}

/// How a new parameter or result comes from the one whose place it takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Descent {
    /// It has the old value, and the old uses.
    Same,
    /// It is passed the old value, and terms stand between it and the old uses.
    Wrapped,
    /// The old value is a cast of it. It `keeps_bits` if it is defined wherever the old value was.
    Cast {
        keeps_bits: bool,
    },
    Unrelated,
}

/// What a call passes, or a `ret` returns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Passed {
    /// The operand that it had in this place.
    Operand(usize),
    Term(NodeId),
    /// A lane or a field of what it passed for the root.
    Part(u64),
    Nothing,
}

impl Shape {
    /// The one that a function has.
    pub(crate) fn of(context: Context<'_>, function: Value) -> Self {
        let module = context.module;
        let parameter = |(number, &argument): (usize, &Value)| {
            let (ty, passed) = (module.type_id(argument), Passed::Operand(number));
            let slot = Slot { ty, from: Some(number), descent: Descent::Same, passed, written: Vec::new() };
            let unread = || Label { name: context.host.argument_name(argument).into(), sorted_in: None };
            Parameter { argument, label: module.label(argument).cloned().unwrap_or_else(unread), slot }
        };
        let parameters = module.function(function).arguments.iter().enumerate().map(parameter).collect();
        Shape { function, parameters, result: None, terms: Vec::new() }
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.parameters.iter().map(|parameter| &parameter.slot)
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| *parameter.label.name == *name)
    }

    pub(crate) fn result_type(&self, module: &Module) -> TypeId {
        self.result.as_ref().map_or(module.function(self.function).signature.result, |slot| slot.ty)
    }

    /// Whether the function keeps its arguments, and each its name.
    pub(crate) fn keeps_arguments(&self, module: &Module) -> bool {
        let keeps_name =
            |it: &Parameter| module.argument_name(it.argument).is_none_or(|name| *name == it.label.name);
        self.parameters.iter().map(|it| &it.argument).eq(&module.function(self.function).arguments)
            && self.parameters.iter().all(keeps_name)
    }

    /// Whether a call passes or receives anything else, or has terms built around it.
    pub(crate) fn changes_calls(&self, module: &Module, sides: &Sides) -> bool {
        let old = (0..module.function(self.function).arguments.len()).map(Passed::Operand);
        let changes_result = |slot: &Slot| {
            slot.passed != Passed::Operand(0) || slot.descent != Descent::Same || sides.after.terms.len() > 1
        };
        !self.slots().map(|slot| slot.passed).eq(old)
            || !sides.before.terms.is_empty()
            || self.result.as_ref().is_some_and(changes_result)
    }

    /// Whether the function can reach no memory that it could not before, through a call that said `old`.
    pub(crate) fn is_only_cast(&self, old: &Annotations) -> bool {
        self.slots().all(|slot| match (slot.descent, slot.from) {
            (Descent::Same | Descent::Wrapped | Descent::Cast { .. }, Some(from)) => {
                slot.written.is_empty() || !old.operand(from).has("byval")
            }
            _ => false,
        })
    }

    /// The attributes that the terms write, each in its new place.
    pub(crate) fn written(&self) -> Vec<Written> {
        let parameters = self.slots().enumerate().map(|(index, slot)| (Place::Operand(index), slot));
        let slots = parameters.chain(self.result.iter().map(|slot| (Place::Result, slot)));
        slots
            .flat_map(|(place, slot)| slot.written.iter().map(move |it| Written { place, ..it.clone() }))
            .collect()
    }
}
