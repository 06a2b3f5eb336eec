//! Gives a function its new shape, and makes its calls and its `ret`s anew to fit.
//!
//! What a term must give is `poison` at first, and a placeholder stands where that term will be built.

use std::rc::Rc;

use dsl::{Op, Sides};

use crate::build::Builder;
use crate::ir::{Annotations, Constant, Module, Operation, Value};
use crate::plan::{Edit, Kinship, Plan, Position, Ref, Refs};
use crate::promises::reshaped;
use crate::shape::{Passed, Shape};

pub(crate) struct Reshaping {
    pub(crate) plan: Plan,
    pub(crate) calls: Vec<Remade>,
    pub(crate) returns: Vec<Remade>,
}

/// A call or a `ret`, the one that takes its place, and the placeholders ahead of that and behind it.
pub(crate) struct Remade {
    pub(crate) old: Value,
    pub(crate) new: Ref,
    pub(crate) before: Option<Ref>,
    pub(crate) after: Option<Ref>,
}

/// The root of `builder` is that of the rule.
pub(crate) fn reshape(mut builder: Builder<'_>, shape: &Shape, sides: &Sides) -> Reshaping {
    let (module, function) = (builder.module(), shape.function);
    let callee = Rc::new(reshaped(module, shape, &builder.context().annotations(function), None));
    let (result, changes_calls) = (shape.result_type(module), shape.changes_calls(module, sides));
    let changes_returns = shape.result.as_ref().is_some_and(|slot| slot.passed != Passed::Operand(0));
    let old_calls: Vec<_> = module.calls_of(function).collect();
    let old_returns: Vec<_> = module.returns(function).filter(|_| changes_returns).collect();

    let mut calls = Vec::new();
    for call in old_calls {
        let old = builder.context().annotations(call);
        let annotations = reshaped(builder.module(), shape, &old, Some(&callee));
        if changes_calls {
            calls.push(remake_call(&mut builder, call, annotations, shape, sides));
        } else if annotations != *old {
            builder.plan.push(Edit::Annotate(call, Rc::new(annotations)));
        }
    }
    let returns = old_returns.into_iter().map(|ret| remake_return(&mut builder, ret, shape)).collect();
    let arguments = shape.parameters.iter().map(|it| (it.argument, it.label.clone())).collect();
    builder.plan.edits.extend([Edit::Reshape(function, arguments, result), Edit::Annotate(function, callee)]);
    Reshaping { plan: builder.plan, calls, returns }
}

fn remake_call(
    builder: &mut Builder<'_>,
    old: Value,
    annotations: Annotations,
    shape: &Shape,
    sides: &Sides,
) -> Remade {
    let has_terms = shape.parameters.iter().any(|it| matches!(it.slot.passed, Passed::Term(_)));
    let before = (has_terms || !sides.before.terms.is_empty()).then(|| placeholder_ahead(builder, old));
    let operands = builder.for_source(old, Position::Before(old), |builder| operands(builder, old, shape));
    let module = builder.module();
    let mut operation = module.operation(old).expect("a call is an operation").clone();
    let old_type = std::mem::replace(&mut operation.ty, shape.result_type(module));
    let new =
        builder.for_source(old, Position::Before(old), |it| it.emit(operation, operands, Kinship::Unrelated));
    builder.annotate(new, annotations);

    let after = sides.builds_after().then(|| placeholder_behind(builder, old, new));
    let value = after.unwrap_or(new);
    if old_type != Module::VOID && builder.type_id(value) == old_type {
        builder.plan.push(Edit::ReplaceUses(old, value));
    }
    builder.plan.push(Edit::Remove(old));
    Remade { old, new, before, after }
}

fn operands(builder: &mut Builder<'_>, call: Value, shape: &Shape) -> Refs {
    let old: Vec<_> = builder.module().operands(call).collect();
    let (mut operands, mut parts) = (Refs::new(), None);
    for slot in shape.parameters.iter().map(|it| &it.slot) {
        operands.push(match (slot.passed, slot.from) {
            (Passed::Operand(number), _) => Ref::Old(old[number]),
            (Passed::Part(index), Some(from)) => {
                parts.get_or_insert_with(|| builder.parts_of(old[from]))[index as usize]
            }
            _ => builder.constant(slot.ty, Constant::Poison),
        });
    }
    let fixed = builder.module().function(shape.function).signature.parameters.len();
    operands.extend(old[fixed..].iter().copied().map(Ref::Old));
    operands
}

/// A root that is a call lends its callee to the placeholder. A term that repeats the root is then known to do
/// nothing that the caller did not already do by way of the root.
fn placeholder_ahead(builder: &mut Builder<'_>, call: Value) -> Ref {
    let is_plain_call = |it: &&Operation| it.op == Op::Call && it.function().is_some() && it.hidden == 0;
    let Some(root) = builder.root_operation().filter(is_plain_call).cloned() else {
        return builder.step_for(call, Position::Before(call), &Operation::placeholder(Module::VOID), &[]);
    };
    let mut operands = Refs::new();
    for operand in builder.module().operands(builder.root).collect::<Vec<_>>() {
        let (ty, is_constant) = (builder.module().type_id(operand), builder.module().is_constant(operand));
        operands.push(if is_constant { Ref::Old(operand) } else { builder.constant(ty, Constant::Poison) });
    }
    let placeholder = builder.step_for(call, Position::Before(call), &root, &operands);
    let own = builder.context().annotations(builder.root);
    let (function, convention, fixed_operands) = (own.function.clone(), own.convention, own.fixed_operands);
    builder.annotate(
        placeholder,
        Annotations { function, convention, fixed_operands, ..Annotations::default() },
    );
    placeholder
}

/// An `invoke` has its result only on its first edge, which gets a block for it.
fn placeholder_behind(builder: &mut Builder<'_>, old: Value, new: Ref) -> Ref {
    let module = builder.module();
    let (placeholder, block) = (Operation::placeholder(module.type_id(old)), module.block_of(old));
    let Some(target) = module.targets(old).next() else {
        return builder.step_for(old, Position::Before(old), &placeholder, &[]);
    };
    let middle = builder.plan.push(Edit::Block { after: Ref::Old(block) });
    let operands = &mut builder.plan.step_mut(new).operands;
    // The two successors and the callee come last.
    let first_edge = operands.len() - 3;
    operands[first_edge] = middle;
    let placeholder = builder.step_for(old, Position::End(middle), &placeholder, &[]);
    builder.step_for(old, Position::End(middle), &Operation::branch(), &[Ref::Old(target)]);
    builder.plan.push(Edit::MoveEntry { block: target, old: block, new: middle });
    placeholder
}

fn remake_return(builder: &mut Builder<'_>, old: Value, shape: &Shape) -> Remade {
    let (at, ty) = (Position::Before(old), shape.result_type(builder.module()));
    let has_term = shape.result.as_ref().is_some_and(|slot| matches!(slot.passed, Passed::Term(_)));
    let before = has_term.then(|| builder.step_for(old, at, &Operation::placeholder(Module::VOID), &[]));
    let value = (ty != Module::VOID).then(|| builder.constant(ty, Constant::Poison));
    let new = builder.step_for(old, at, &Operation::new(Op::Ret, Module::VOID), value.as_slice());
    builder.plan.step_mut(new).annotations = Some(builder.context().annotations(old));
    builder.plan.push(Edit::Remove(old));
    Remade { old, new, before, after: None }
}
