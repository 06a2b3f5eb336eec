//! A function that has a new way to return loses the claims that it does not, and those about its result.
//! LLVM would use them to restore the `unreachable` that a rule took away.

use std::rc::Rc;

use dsl::Op;

use super::{OF_CALL, OF_VALUE, Revisions};
use crate::build::{Builder, Ending};
use crate::ir::{Annotations, Module, Note, Value};
use crate::plan::{Edit, Ref, Step};

const NO_RETURN: [&str; 1] = ["noreturn"];

pub(super) fn admit_return(builder: &mut Builder<'_>, ending: &Ending, revisions: &mut Revisions) {
    let (function, block, preview) = (builder.function, builder.root_block(), builder.preview());
    let notes = builder.module().notes(function);
    let is_noted = |block: &Value| notes.is_some_and(|notes| notes.returning.contains(block));
    let ret = ending.terminator.filter(|&it| preview.operation(it).is_some_and(|it| it.op == Op::Ret));
    let returns = ending.exits || ret.is_some();
    if !returns && !is_noted(&block) {
        return;
    }
    let mut edits = Vec::new();
    let blocks = if returns { leading_to(builder.module(), block, is_noted) } else { Vec::new() };
    for block in blocks {
        let (module, rest) = (builder.module(), builder.rest_of_block());
        let calls = module.children(block).take_while(|&it| Some(it) != rest);
        for call in calls.filter(|&it| module.operation(it).is_some_and(|it| it.is_call())) {
            revisions.revise(builder.context(), call, |it| it.function.remove(&NO_RETURN));
            let_return(builder, module.callee(call), revisions);
        }
        edits.push(Edit::Note(Note::Returning(block)));
    }
    for (_, step) in builder.plan.steps() {
        let_return(builder, builder.module()[step.operation].function(), revisions);
    }

    let returned = ending.returned.or(ret.and_then(|ret| preview.operands(ret).first().copied()));
    let is_undefined = matches!(returned, Some(Ref::Old(value)) if builder.module().is_undefined(value));
    let is_first = notes.is_none_or(|notes| notes.returning.is_empty());
    if returns && (is_first || is_undefined && notes.is_some_and(|notes| !notes.has_undefined_result)) {
        for value in builder.module().calls_of(function).chain([function]) {
            revisions.revise(builder.context(), value, |it| forget_result(it, is_undefined));
        }
        edits.extend(is_undefined.then_some(Edit::Note(Note::UndefinedResult(function))));
    }
    builder.plan.edits.extend(edits);
    for edit in &mut builder.plan.edits {
        if let Edit::Build(Step { annotations: Some(annotations), .. }) = edit {
            Rc::make_mut(annotations).function.remove(&NO_RETURN);
        }
    }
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
            let is_invoke = module.terminator(source).and_then(|it| module.op(it)) == Some(Op::Invoke);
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

fn forget_result(annotations: &mut Annotations, is_undefined: bool) {
    annotations.function.remove(&NO_RETURN);
    annotations.result.retain(|name| {
        name == "noundef" && !is_undefined || !OF_VALUE.contains(&name) && !OF_CALL.contains(&name)
    });
    annotations.operands.iter_mut().for_each(|operand| operand.remove(&["returned"]));
    annotations
        .metadata
        .retain(|name| name == "noundef" && !is_undefined || !super::OF_RESULT.contains(&name));
}
