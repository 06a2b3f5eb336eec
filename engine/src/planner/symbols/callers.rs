//! Whether a function can take a new shape: its callers must be known, and each must have something to pass.

use dsl::{Class, NodeId, NodeKind, Op, Property, Side, Sides};

use super::Planner;
use crate::build::{Builder, matched};
use crate::fault::{Decided, Fault, Obstacle, Planned, at};
use crate::ir::{Kind, Linkage, Module, Tail, Value};
use crate::level::check_handover;
use crate::matcher::Bindings;
use crate::plan::Ref;
use crate::program::Context;
use crate::promises::{self, must_tail_before};
use crate::shape::{Passed, Shape};

/// A parameter with one of these is tied to the way in which each call sets it up.
const TIED_TO_CALL: [&str; 3] = ["inalloca", "preallocated", "swifterror"];

/// What a new shape changes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Nothing,
    /// Names and attributes that no caller needs to know.
    Function,
    Calls,
}

pub(super) fn has_must_tail(context: Context<'_>, function: Value) -> bool {
    let module = context.module;
    module.calls_of(function).any(|call| context.annotations(call).tail == Tail::Must)
        || module.returns(function).any(|ret| must_tail_before(context, ret).is_some())
}

impl Planner<'_> {
    pub(super) fn check_shape(&mut self, shape: &Shape, sides: &Sides) -> Planned<Extent> {
        let (context, function, span) = (self.site.builder.context(), shape.function, self.span());
        let (module, old) = (context.module, context.annotations(function));
        let new = promises::reshaped(module, shape, &old, None);
        let changes_calls = shape.changes_calls(module, sides);
        let is_defined = module.is_defined(function);
        let keeps_arguments = !is_defined || shape.keeps_arguments(module);
        if !changes_calls && keeps_arguments && new == *old {
            let builds_inside = is_defined
                && sides.inside.has_code()
                && module.kind(self.site.builder.root) == Kind::Argument;
            if builds_inside && !self.site.rule.own_nodes().is_empty() {
                self.require_known_callers(function).map_err(at(span))?;
            }
            return Ok(Extent::Nothing);
        }
        let relies_on_calls =
            module.kind(self.site.builder.root) == Kind::Argument && !self.site.rule.own_nodes().is_empty();
        let needs_callers = changes_calls
            || relies_on_calls
            || !promises::is_passed_alike(&old, &new, shape.parameters.len());
        if needs_callers {
            self.require_known_callers(function).map_err(at(span))?;
            self.require_loose_calls(function).map_err(at(span))?;
        }
        if changes_calls {
            self.check_passed(shape, sides)?;
            self.check_flow(shape, sides)?;
        }
        self.check_entries(shape, sides).map_err(at(span))?;
        if !shape.written().is_empty() {
            let (types, result) =
                (shape.parameters.iter().map(|it| it.slot.ty), shape.result_type(self.site.builder.module()));
            promises::check_function(&mut self.site.builder, types.collect(), result, new)
                .map_err(at(span))?;
        }
        Ok(if needs_callers { Extent::Calls } else { Extent::Function })
    }

    fn require_known_callers(&self, value: Value) -> Decided<()> {
        let (builder, rule) = (&self.site.builder, self.site.rule);
        let (module, function) = (builder.module(), builder.module().function(value));
        let is_declaration = !module.is_defined(value);
        if builder.unit.host.is_intrinsic(&function.name) {
            return Err(Obstacle::Pass("an intrinsic keeps its signature"));
        }
        if function.is_kernel && (!function.is_guessed || rule.asks_for(Property::Kernel, true)) {
            return Ok(());
        }
        let is_exported = !is_declaration && !function.linkage.contains(Linkage::INTERNAL);
        let why = if is_declaration && !rule.asks_for(Property::Declaration, true) {
            "the signature of a declaration changes only under `in fn[declaration]`"
        } else if is_exported && function.is_guessed {
            "the function is only guessed to be a kernel, so its signature changes only if the rule says `kernel`"
        } else if is_exported {
            "other modules can call the function, so its signature must stay"
        } else if !module.is_only_called(value) {
            "the address of the function is taken, or it is called as another type, so its signature must stay"
        } else {
            return Ok(());
        };
        Err(Obstacle::Pass(why))
    }

    /// Nothing may tie the calls to the signature that they have.
    fn require_loose_calls(&self, function: Value) -> Decided<()> {
        let (builder, context) = (&self.site.builder, self.site.builder.context());
        let (module, annotations) = (context.module, context.annotations(function));
        let matches_a_call = || builder.whole_match().any(|it| module.callee(it) == Some(function));
        let why = if has_must_tail(context, function) {
            "both ends of a `musttail` call must keep their signature"
        } else if annotations.function.has("naked") {
            "a `naked` function must keep its signature"
        } else if annotations.operands.iter().any(|it| it.has_any(&TIED_TO_CALL)) {
            "a function with an `inalloca`, `preallocated` or `swifterror` parameter must keep its signature"
        } else if module.calls_of(function).any(|call| module.op(call) == Some(Op::CallBr)) {
            "a `callbr` calls the function, so its signature must stay"
        } else if module.is_instruction(builder.root) && matches_a_call() {
            "it matches a call of the very function whose signature it would change"
        } else {
            return Ok(());
        };
        Err(Obstacle::Pass(why))
    }

    pub(super) fn require_body(&self, function: Value) -> Decided<()> {
        if !self.site.builder.module().is_defined(function) {
            return Err(Obstacle::Pass("the function has no body to build in"));
        }
        if self.site.builder.context().annotations(function).function.has("naked") {
            return Err(Obstacle::Pass("nothing can be built in a `naked` function"));
        }
        Ok(())
    }

    fn check_passed(&self, shape: &Shape, sides: &Sides) -> Planned<()> {
        let (context, rule) = (self.site.builder.context(), self.site.rule);
        let (module, name) = (context.module, &context.module.function(shape.function).name);
        if let Some((term, slot)) = sides.result.zip(shape.result.as_ref())
            && slot.passed == Passed::Nothing
            && slot.ty != Module::VOID
            && module.returns(shape.function).next().is_some()
        {
            let why = format!("`@{name}` has nothing to return for this; write `result(TERM)`");
            return Err(Fault::new(rule[term].span, why));
        }
        let Some(call) = module.calls_of(shape.function).next() else { return Ok(()) };
        if let Some(parameter) = shape.parameters.iter().find(|it| it.slot.passed == Passed::Nothing) {
            let term = shape.terms.iter().find(|(_, argument)| *argument == parameter.argument);
            let place = context.place(call);
            let why = format!(
                "`{}` in `{}` has nothing to pass to `@{name}` for this; write `param(TERM)`",
                place.text, place.function
            );
            return Err(Fault::new(term.map_or(self.span(), |(term, _)| rule[*term].span), why));
        }
        let own = rule.own_nodes();
        let is_foreign = |node: &&NodeId| {
            let mut values = self.site.bindings.get(**node).into_iter().flat_map(|bound| bound.values());
            !own.contains(node) && !values.all(|&value| module.is_constant(value))
        };
        match sides.before.inputs.iter().chain(&sides.after.inputs).find(is_foreign) {
            Some(&node) => {
                let why = format!("this is a value of `@{name}`, so its callers cannot pass it");
                Err(Fault::new(rule[node].span, why))
            }
            None => Ok(()),
        }
    }

    /// A term can leave only the root's own function, and only if that goes on returning what it did.
    fn check_flow(&self, shape: &Shape, sides: &Sides) -> Planned<()> {
        let rule = self.site.rule;
        let leaves = |&&node: &&NodeId| {
            let returns = matches!(rule[node].kind, NodeKind::Exit(_))
                || rule[node].operation().is_some_and(|it| it.op == Some(Op::Ret));
            returns && (shape.result.is_some() || !sides.inside.builds(node))
        };
        match self.active.iter().find(leaves) {
            Some(&node) => {
                Err(Fault::new(rule[node].span, "a term cannot return here while a signature changes"))
            }
            None => Ok(()),
        }
    }

    /// What the match found at each call or `ret` must still hold where the terms use it.
    fn check_entries(&mut self, shape: &Shape, sides: &Sides) -> Decided<()> {
        let rule = self.site.rule;
        let is_pure = |side: &Side| {
            let mut built = self.active.iter().filter(|&&node| side.builds(node));
            built.all(|&node| {
                rule[node].operation().is_none_or(|it| it.op.is_some_and(|op| op.is(dsl::Traits::PURE)))
            })
        };
        let are_pure = [&sides.before, &sides.inside, &sides.returns, &sides.after].into_iter().all(is_pure);
        let module = self.site.builder.module();
        let returns_pointer = shape.result.as_ref().is_some_and(|it| Class::PTRS.admits(&module[it.ty]));
        for number in self.root_entries().collect::<Vec<_>>() {
            let Some((builder, pointers)) = self.entry(number) else { continue };
            check_handover(&builder, are_pure)?;
            let is_return = builder.module().op(builder.root) == Some(Op::Ret);
            if returns_pointer
                && is_return
                && pointers.iter().any(|&it| promises::is_in_frame(builder.context(), it))
            {
                return Err(Obstacle::Pass("the function would return a pointer into its own stack"));
            }
        }
        Ok(())
    }

    /// The least alignment of the pointers in the match at any call or `ret`, if that has an access.
    pub(super) fn handed_alignment(&mut self) -> Option<u64> {
        let mut least = None;
        for number in self.root_entries().collect::<Vec<_>>() {
            let Some((builder, pointers)) = self.entry(number) else { continue };
            let is_access = |it| builder.module().op(it).is_some_and(|op| op.pointer_operand().is_some());
            if builder.below_root().any(is_access) {
                let each = pointers.iter().map(|&it| promises::alignment(&builder, Ref::Old(it), u64::MAX));
                least = each.chain(least).min();
            }
        }
        least
    }

    /// A builder whose root is one call or `ret`, and the pointers in the match there. `None` if that is a mere name.
    fn entry(&mut self, number: usize) -> Option<(Builder<'_>, Vec<Value>)> {
        let (rule, entry) = (self.site.rule, &self.site.bindings.entries[number]);
        if entry.nodes.iter().all(|(node, _)| rule[*node].operation().is_none()) {
            return None;
        }
        let mut bindings = Bindings::new(rule);
        entry.nodes.iter().for_each(|(node, bound)| bindings.bind(*node, bound.clone()));
        let mut builder = Builder::new(self.site.builder.unit.reborrow(), entry.block);
        builder.matched = matched(&builder, rule, &bindings);
        let values = entry.nodes.iter().flat_map(|(_, bound)| bound.values()).copied();
        let pointers = values.filter(|&it| Class::PTR.admits(builder.module().type_of(it))).collect();
        Some((builder, pointers))
    }
}
