//! A term as an instruction: what it leaves out is filled in, and the whole is checked before LLVM sees it.

use dsl::{Datum, Op, Operand, Place, Property, Setting, Traits};

use crate::build::{Builder, Site};
use crate::fault::{Decided, Obstacle};
use crate::ir::{Callee, Kind, Module, Operation};
use crate::level::Term;
use crate::plan::{Kinship, Position, Ref, Refs, Written};
use crate::promises::{alignment, expected_alignment};

pub(super) fn build(site: &mut Site<'_>, mut term: Term<'_>) -> Decided<Ref> {
    if term.written.op.is_none() && term.operation.op.info().signature == dsl::Signature::Opaque {
        return Err(Obstacle::Pass("the root's opcode can be matched but not built"));
    }
    let usual_alignment = complete(&mut site.builder, &mut term)?;
    let callee = callee(site, &mut term)?;
    let Term { mut operation, mut operands, successors, written, is_like_root, .. } = term;
    let passed = if operation.is_call() { site.passed(&written.operands) } else { Vec::new() };
    let annotations = evaluate_annotations(site, written)?;
    let builder = &mut site.builder;
    operation.successors = successors.len() as u32;
    check(builder, &operation, &operands, &successors)?;

    let root = builder.root_operation().filter(|root| is_like_root && root.callee == operation.callee);
    if let (Some(root), Some(form)) = (root, &builder.form) {
        operation.hidden = root.hidden;
        operands.extend(form.hidden(builder.module()).iter().map(|&it| builder.bound(it)));
    }
    operands.extend(successors.into_iter().chain(callee));
    let kinship = if is_like_root { Kinship::Alike } else { Kinship::Unrelated };
    let position = position(builder, operation.op, &operands);
    let count = builder.plan.edits.len();
    let value = builder.at(position, |builder| builder.emit(operation, operands, kinship));
    // A term whose result is known has no instruction.
    if !annotations.is_empty() && matches!(value, Ref::New(number) if number >= count) {
        builder.plan.step_mut(value).written = annotations;
    }
    if let Some(usual) = usual_alignment.filter(|_| builder.flow.has_open_loop()) {
        builder.flow.provisional.push((value, usual));
    }
    if !passed.is_empty() {
        builder.plan.step_mut(value).passed = passed;
    }
    Ok(value)
}

pub(crate) fn evaluate_annotations(site: &mut Site<'_>, term: &dsl::Operation) -> Decided<Vec<Written>> {
    let evaluate = |annotation: &dsl::Annotation| {
        let place = match annotation.place {
            Place::Operand(number) => Place::Operand(site.bindings.length(&term.operands[..number])),
            place => place,
        };
        let setting = match site.world(|world| annotation.setting(world))? {
            Some(Setting::Node(operands)) => {
                Some(site.builder.unit.host.node(&operands).ok_or("there is no metadata here")?)
            }
            setting => setting,
        };
        Ok(Written { place, name: annotation.name.clone(), setting })
    };
    term.annotations.iter().map(evaluate).collect()
}

/// If it infers an alignment, it returns that of the type.
fn complete(builder: &mut Builder<'_>, term: &mut Term<'_>) -> Decided<Option<u64>> {
    let Term { operation, operands, successors, .. } = term;
    match operation.op {
        Op::Br if successors.len() == 1 => operands.clear(),
        Op::Alloca if operands.is_empty() => operands.push(builder.integer(32, 1)),
        Op::Load | Op::Store if operation.stated(Property::Ordering).is_none() => {
            operation.set(Property::Scope, Property::Scope.default());
        }
        _ => {}
    }
    let has_alignment = operation.op.info().properties.contains(&Property::Align);
    if !has_alignment || term.written.property(Property::Align).is_some() {
        return Ok(None);
    }
    let accessed = match (operation.op, operation.stated(Property::Type), &operands[..]) {
        (Op::Alloca, ..) if term.is_like_root => return Ok(None),
        (_, Some(Datum::Type(ty)), _) => ty,
        (Op::Store, _, [value, _]) | (Op::CmpXchg, _, [_, value, _]) => builder.type_of(*value),
        _ => &builder.module()[operation.ty],
    };
    let layout = builder.unit.host.layout(accessed).ok_or_else(|| format!("`{accessed}` has no size"))?;
    let pointer = operation.op.pointer_operand().and_then(|index| operands.get(index));
    let bytes = match pointer {
        Some(&pointer) => alignment(builder, pointer, layout.alignment),
        None => layout.alignment.max(expected_alignment(builder)),
    };
    operation.set(Property::Align, Datum::int(bytes));
    Ok(Some(layout.alignment))
}

/// Infers anew the alignment of the accesses in loops, now that all values of their variables are known.
pub(super) fn align_in_loops(builder: &mut Builder<'_>) {
    for (value, usual) in std::mem::take(&mut builder.flow.provisional) {
        let Some(operation) = builder.preview().operation(value).cloned() else { continue };
        let Some(index) = operation.op.pointer_operand() else { continue };
        let bytes = alignment(builder, builder.preview().operands(value)[index], usual);
        let operation = operation.with(Property::Align, Datum::int(bytes));
        builder.plan.step_mut(value).operation = builder.unit.module.intern_operation(&operation);
    }
}

/// Sets the kind of callee, and returns the operand that names it.
fn callee(site: &mut Site<'_>, term: &mut Term<'_>) -> Decided<Option<Ref>> {
    let (result, operands) = (term.operation.ty, &term.operands);
    let roots = site.builder.root_operation().filter(|root| term.is_like_root && root.has_callee_operand());
    let callee = match (&term.written.callee, &term.name) {
        (dsl::Callee::Matched(glob), _) => match site.matched_call(glob).and_then(Operation::function) {
            Some(function) if site.builder.module().function(function).intrinsic.is_none() => {
                site.builder.check_call(function, result, operands)?;
                Ref::Old(function)
            }
            _ => {
                let name = term.name.as_ref().ok_or("no matched call has this name")?;
                Ref::Old(site.builder.callee(name, result, operands)?)
            }
        },
        (dsl::Callee::Named(_), None) => return Err("this name has no value here".into()),
        (_, Some(name)) => Ref::Old(site.builder.callee(name, result, operands)?),
        (dsl::Callee::Value(_), _) => term.callee.ok_or("this call has no callee")?,
        _ if roots.is_some() => {
            let own = site.builder.form.as_ref().and_then(|form| form.operands.last());
            let callee = site.builder.bound(*own.ok_or("this call has no callee")?);
            if let Some(function) = roots.and_then(Operation::function) {
                site.builder.check_call(function, result, operands)?;
            }
            callee
        }
        _ if term.operation.op.is(Traits::CALLS) && term.operation.stated(Property::Template).is_none() => {
            return Err("this call has no callee".into());
        }
        _ => return Ok(None),
    };
    let builder = &site.builder;
    term.operation.callee = match callee {
        Ref::Old(it)
            if builder.module().is_function(it) && builder.check_call(it, result, operands).is_ok() =>
        {
            Callee::Function(it)
        }
        _ if dsl::Class::PTR.admits(builder.type_of(callee)) => Callee::Indirect,
        _ => return Err(format!("a callee is a pointer, not `{}`", builder.type_of(callee)).into()),
    };
    Ok(Some(callee))
}

fn check(
    builder: &Builder<'_>,
    operation: &Operation,
    operands: &Refs,
    successors: &Refs,
) -> Result<(), String> {
    let (module, op) = (builder.module(), operation.op);
    let wanted = match op {
        Op::Br => operands.len() + 1,
        Op::Switch => operation.property(Property::Cases).as_list().len() + 1,
        Op::Invoke => 2,
        Op::CallBr | Op::IndirectBr | Op::CatchSwitch | Op::CatchRet | Op::CleanupRet => successors.len(),
        _ => 0,
    };
    let is_block = |&block: &Ref| matches!(block, Ref::Old(it) if module.kind(it) == Kind::Block);
    if op.info().signature == dsl::Signature::Opaque {
        return Err(format!("`{}` can be matched but not built", op.name()));
    } else if op == Op::Switch && successors.len() != wanted {
        return Err("a `switch` needs one successor for each case, and a default".into());
    } else if successors.len() != wanted || !successors.iter().all(is_block) {
        return Err(format!("this `{}` needs {wanted} blocks as its successors", op.name()));
    }
    if operands.iter().any(|&operand| builder.type_id(operand) == Module::VOID) {
        return Err("an operand of this has no value".into());
    }
    match (op, builder.return_type(), operands.first().map(|&it| builder.type_id(it))) {
        (Op::Ret, Module::VOID, None) => {}
        (Op::Ret, _, None) => {
            return Err("the function returns a value; `ret undef` fits any function".into());
        }
        (Op::Ret, wanted, Some(found)) if wanted != found => {
            return Err(format!("the function returns `{}`, not `{}`", module[wanted], module[found]));
        }
        _ => {}
    }
    // A cast between equal types is left out.
    if op.is(Traits::PSEUDO)
        || op.is_cast() && matches!(operands[..], [only] if builder.type_id(only) == operation.ty)
    {
        return Ok(());
    }
    let operand = |&value: &Ref| match value {
        Ref::Old(value) => module.as_operand(value),
        _ => Operand { ty: builder.type_of(value), constant: None },
    };
    module.check_signature(operation, operands.iter().map(operand))
}

/// A new stack slot of fixed size goes to the start of the function, or a loop would grow the stack on every turn.
fn position(builder: &Builder<'_>, op: Op, operands: &[Ref]) -> Position {
    let module = builder.module();
    if op != Op::Alloca || !matches!(operands, [Ref::Old(count)] if module.is_constant(*count)) {
        return builder.cursor;
    }
    let has_branched = !builder.flow.blocks.is_empty();
    let replaces_slot = builder.root_operation().is_some_and(|root| root.op == Op::Alloca);
    match module.first_child(builder.function).and_then(|entry| module.first_child(entry)) {
        Some(_) if replaces_slot && !(has_branched && module.is_entry(builder.root_block())) => {
            builder.cursor
        }
        Some(start) if has_branched => Position::Ahead(start),
        Some(start) => Position::Before(start),
        None => builder.cursor,
    }
}
