//! A function that has a new way to return loses the claims that it does not, and those about its result.
//! LLVM would use them to restore the `unreachable` that a rule took away.

use std::rc::Rc;

use dsl::Op;
use rustc_hash::FxHashSet;

use super::{OF_CALL, OF_VALUE, Revisions};
use crate::build::{Builder, Departure, Ending};
use crate::ir::{Annotations, Module, Note, Value};
use crate::plan::{Edit, Position, Ref, Step};

const NO_RETURN: [&str; 1] = ["noreturn"];

pub(super) fn admit_return(builder: &mut Builder<'_>, ending: &Ending, revisions: &mut Revisions) {
    let (function, block, module) = (builder.function, builder.root_block(), builder.module());
    let notes = module.notes(function);
    let is_noted = |block: &Value| notes.is_some_and(|notes| notes.returning.contains(block));
    let departures = new_returns(builder);
    let returns = !departures.is_empty();
    if !returns && !is_noted(&block) {
        return;
    }
    let mut edits = Vec::new();
    let blocks = if returns { leading_to(module, block, is_noted) } else { Vec::new() };
    for block in blocks {
        let calls = module.children(block).take_while(|&it| Some(it) != builder.rest_of_block());
        for call in calls.filter(|&it| module.operation(it).is_some_and(|it| it.is_call())) {
            revisions.revise(builder.context(), call, |it| it.function.remove(&NO_RETURN));
            let_return(builder, module.callee(call), revisions);
        }
        edits.push(Edit::Note(Note::Returning(Ref::Old(block))));
    }
    let mut exempt = dead_ends(builder);
    let leads_on = |exempt: &FxHashSet<Ref>, at| !matches!(at, Position::End(arm) if exempt.contains(&arm));
    let is_written = |step: &Step| step.written.iter().any(|written| NO_RETURN.contains(&&*written.name));
    let steps = builder.plan.steps().filter(|(_, step)| leads_on(&exempt, step.at) && !is_written(step));
    let steps: Vec<_> = steps.map(|(value, _)| value).collect();
    for &step in &steps {
        let_return(builder, builder.preview().operation(step).and_then(|it| it.function()), revisions);
    }
    // Where only arms return, the rest of the root's block has not been looked at.
    if !is_noted(&block) && departures.iter().all(|it| Some(it.branch) != ending.terminator) {
        exempt.extend(builder.flow.cuts.last().map(|cut| cut.rest));
    }
    let returning = builder.flow.blocks.iter().filter(|&block| !exempt.contains(block));
    edits.extend(returning.map(|&block| Edit::Note(Note::Returning(block))));

    let is_undefined =
        departures.iter().any(|it| matches!(it.value, Some(Ref::Old(value)) if module.is_undefined(value)));
    let is_first = notes.is_none_or(|notes| notes.returning.is_empty());
    if returns && (is_first || is_undefined && notes.is_some_and(|notes| !notes.has_undefined_result)) {
        for value in module.calls_of(function).chain([function]) {
            revisions.revise(builder.context(), value, |it| forget_result(it, is_undefined));
        }
        if is_undefined {
            edits.push(Edit::Note(Note::UndefinedResult(function)));
        }
    }
    builder.plan.edits.extend(edits);
    for step in steps {
        if let Some(annotations) = &mut builder.plan.step_mut(step).annotations {
            Rc::make_mut(annotations).function.remove(&NO_RETURN);
        }
    }
}

/// Each `ret` and each `br exit` of the terms.
fn new_returns(builder: &Builder<'_>) -> Vec<Departure> {
    let is_ret = |step: &Step| builder.module()[step.operation].op == Op::Ret && step.source == builder.root;
    let rets = builder.plan.steps().filter(|(_, step)| is_ret(step));
    let rets = rets.map(|(branch, step)| Departure { branch, value: step.operands.first().copied() });
    rets.chain(builder.flow.departures.iter().copied()).collect()
}

/// The new blocks that end in `unreachable`.
fn dead_ends(builder: &Builder<'_>) -> FxHashSet<Ref> {
    let ends =
        builder.plan.steps().filter(|(_, step)| builder.module()[step.operation].op == Op::Unreachable);
    let block = |(_, step): (Ref, &Step)| match step.at {
        Position::End(block @ Ref::New(_)) => Some(block),
        _ => None,
    };
    ends.filter_map(block).collect()
}

/// A block, and those from which control can only go on to it, but for those that are `done`.
fn leading_to(module: &Module, last: Value, is_done: impl Fn(&Value) -> bool) -> Vec<Value> {
    let (mut stack, mut found) = (vec![last], Vec::new());
    while let Some(block) = stack.pop() {
        if is_done(&block) {
            continue;
        }
        found.push(block);
        let goes_on = |&(source, edge): &(Value, usize)| {
            let is_invoke = module.ends_in(source, Op::Invoke);
            source != last && edge == 0 && (is_invoke || module.edge(source, 1).is_none())
        };
        stack.extend(module.incoming(block).filter(goes_on).map(|(source, _)| source));
    }
    found
}

fn let_return(builder: &Builder<'_>, callee: Option<Value>, revisions: &mut Revisions) {
    let module = builder.module();
    if let Some(callee) =
        callee.filter(|&it| !module.is_removed(it) && module.function(it).intrinsic.is_none())
    {
        revisions.revise(builder.context(), callee, |it| it.function.remove(&NO_RETURN));
    }
}

pub(super) fn forget_result(annotations: &mut Annotations, is_undefined: bool) {
    annotations.function.remove(&NO_RETURN);
    annotations.result.retain(|name| {
        name == "noundef" && !is_undefined || !OF_VALUE.contains(&name) && !OF_CALL.contains(&name)
    });
    annotations.operands.iter_mut().for_each(|operand| operand.remove(&["returned"]));
    annotations
        .metadata
        .retain(|name| name == "noundef" && !is_undefined || !super::OF_RESULT.contains(&name));
}
