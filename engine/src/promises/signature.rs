//! The attributes of a function and of its calls, once a rule has changed the function or its signature.

use std::rc::Rc;

use dsl::{Class, Op, Place, Setting};

use super::calls::{ABI, abi, take_abi};
use super::{OF_RESULT, Revisions, functions, written};
use crate::build::{Builder, Ending};
use crate::fault::Decided;
use crate::host::{Trial, TrialOperand};
use crate::ir::{
    Access, Annotations, Attributes, Callee, Footprint, Hazards, Kind, Memory, Module, Note, Operation,
    Signature, Tail, TypeId, Value,
};
use crate::plan::{Edit, Preview, Ref, Written};
use crate::program::Context;
use crate::shape::{Descent, Passed, Shape, Slot};

/// Gives a function or a variable what terms write. Its calls lose what they would otherwise still claim.
pub(crate) fn annotate_symbol(builder: &mut Builder<'_>, symbol: Value, written: &[Written]) -> Decided<()> {
    let old = builder.context().annotations(symbol);
    let mut new = Annotations::clone(&old);
    written::apply(written, &mut new);
    if new == *old {
        return Ok(());
    }
    if !builder.module().is_function(symbol) {
        builder.plan.push(Edit::Annotate(symbol, Rc::new(new.clone())));
        return check_function(
            builder,
            Vec::new(),
            Module::VOID,
            Annotations { result: Attributes::default(), ..new },
        );
    }
    let (context, mut revisions) = (builder.context(), Revisions::default());
    revisions.revise(context, symbol, |annotations| annotations.clone_from(&new));
    for call in context.module.calls_of(symbol) {
        revisions.revise(context, call, |annotations| follow(written, annotations));
    }
    if new.function.has("convergent") && !old.function.has("convergent") {
        let gained = Footprint { hazards: Hazards::CONVERGES, ..Footprint::default() };
        functions::admit_in(builder, symbol, gained, &mut revisions);
    }
    revisions.add_to(builder)?;
    builder.plan.push(Edit::Note(Note::Restated));
    let Signature { result, parameters, .. } = builder.module().function(symbol).signature.clone();
    check_function(builder, parameters, result, new)
}

/// Has the host judge the attributes and the metadata of a function. A convention has rules of its own, which the
/// function may break until other rewrites have been made.
pub(crate) fn check_function(
    builder: &mut Builder<'_>,
    parameters: Vec<TypeId>,
    result: TypeId,
    mut callee: Annotations,
) -> Decided<()> {
    callee.convention = 0;
    callee.operands.iter_mut().for_each(|operand| operand.remove(&written::OF_INTRINSICS));
    let mut operation = Operation::new(Op::Call, result);
    operation.callee = Callee::Indirect;
    // These must be on the call too.
    let annotations =
        Annotations { operands: callee.operands.iter().map(abi).collect(), ..Annotations::default() };
    let trial = Trial {
        operation,
        operands: parameters.into_iter().map(TrialOperand::AnyOf).collect(),
        annotations,
        callee,
    };
    Ok(builder.unit.host.check_annotations(builder.unit.module, trial)?)
}

/// A call takes a new convention, and of new attributes those that it must repeat or states itself.
fn follow(written: &[Written], call: &mut Annotations) {
    let concerns = |it: &&Written| {
        let is_abi = it.place != Place::Function && ABI.contains(&&*it.name);
        it.place != Place::Metadata && (is_abi || call.get(it.place, &it.name).is_some())
    };
    written::apply(&Vec::from_iter(written.iter().filter(concerns).cloned()), call);
}

/// Whether a pointer may be to memory that is gone when its function has returned.
pub(crate) fn is_in_frame(context: Context<'_>, pointer: Value) -> bool {
    let module = context.module;
    let is_copy =
        |argument, position| context.annotations(module.owner(argument)).operand(position).has("byval");
    functions::objects(Preview::of(module), Ref::Old(pointer)).into_iter().any(|object| match object {
        Ref::Old(it) if module.kind(it) == Kind::Argument => {
            module.position(it).is_some_and(|at| is_copy(it, at))
        }
        Ref::Old(it) => module.op(it) == Some(Op::Alloca),
        _ => false,
    })
}

/// A pointer that a `ret` is handed is captured.
pub(super) fn admit_returned(builder: &mut Builder<'_>, ending: &Ending, revisions: &mut Revisions) {
    let (preview, mut gained) = (builder.preview(), Footprint::default());
    for edit in &ending.later {
        if let Edit::SetOperand { user, value, .. } = *edit
            && builder.module().op(user) == Some(Op::Ret)
        {
            for object in functions::objects(preview, value) {
                functions::charge(&mut gained, preview, builder.function, object, Access::CAPTURE);
            }
        }
    }
    functions::admit_in(builder, builder.function, gained, revisions);
}

/// Whether callers that do not know of a change pass and receive what they did.
pub(crate) fn is_passed_alike(old: &Annotations, new: &Annotations, parameters: usize) -> bool {
    abi(&old.result) == abi(&new.result)
        && (0..parameters).all(|it| abi(old.operand(it)) == abi(new.operand(it)))
}

/// What a function says in its new shape. With `callee`, which is that, what one of its calls says.
pub(crate) fn reshaped(
    module: &Module,
    shape: &Shape,
    old: &Annotations,
    callee: Option<&Annotations>,
) -> Annotations {
    let signature = &module.function(shape.function).signature;
    let (count, old_result) = (signature.parameters.len(), signature.result);
    let mut new = old.clone();
    new.operands = shape
        .slots()
        .map(|slot| {
            slot.from.map_or_else(Attributes::default, |from| {
                inherited(module, slot, old.operand(from), signature.parameters[from])
            })
        })
        .collect();
    new.operands.extend(old.operands.iter().skip(count).cloned());
    new.fixed_operands = old.fixed_operands.map(|_| shape.parameters.len());
    if let Some(slot) = &shape.result {
        new.result = inherited(module, slot, &old.result, old_result);
    }
    if shape.result.as_ref().is_some_and(|slot| slot.descent != Descent::Same) {
        new.operands.iter_mut().for_each(|operand| operand.remove(&["returned", "allocalign", "allocptr"]));
        new.function.remove(&["allocsize", "allockind", "\"alloc-family\""]);
        if callee.is_some() {
            new.metadata.remove(&OF_RESULT);
        }
    }
    renumber_allocsize(shape, &mut new.function);
    if !shape.slots().map(|slot| slot.passed).eq((0..count).map(Passed::Operand)) {
        new.metadata.remove(&["callback"]);
    }
    if !shape.slots().map(|slot| slot.from).eq((0..count).map(Some)) {
        // OpenCL's lists have an entry for each parameter.
        new.metadata.retain(|name| !name.starts_with("kernel_arg_"));
    }
    // A pointer that the caller kept to itself may point where another parameter does.
    let is_handed_in = |slot: &Slot| {
        let is_new = slot.descent == Descent::Unrelated && matches!(slot.passed, Passed::Term(_));
        is_new && slot.from.is_some() && Class::PTRS.admits(&module[slot.ty])
    };
    if shape.slots().any(is_handed_in) && module.use_count(shape.function) > 0 {
        new.operands.iter_mut().for_each(|operand| operand.remove(&["noalias"]));
    }
    if moves_pointers(module, shape) {
        mix_memory(&mut new.function);
    }
    if new.tail == Tail::May && !shape.is_only_cast(old) {
        new.tail = Tail::Unmarked;
    }

    let written = shape.written();
    match callee {
        None => written::apply(&written, &mut new),
        Some(callee) => {
            follow(&written, &mut new);
            let places =
                (0..shape.parameters.len()).map(|index| (Place::Operand(index), callee.operand(index)));
            for (place, callees) in places.chain([(Place::Result, &callee.result)]) {
                if let Some(own) = new.at_mut(place) {
                    take_abi(own, callees);
                }
            }
        }
    }
    // LLVM allows `sret` only in the first two places, and in a function without a result.
    let has_result = shape.result_type(module) != Module::VOID;
    for (index, operand) in new.operands.iter_mut().enumerate() {
        let is_written = written.iter().any(|it| it.place == Place::Operand(index) && &*it.name == "sret");
        if (index > 1 || has_result) && !is_written {
            operand.remove(&["sret"]);
        }
    }
    while new.operands.last() == Some(&Attributes::default()) {
        new.operands.pop();
    }
    new
}

/// What still holds of a parameter or a result whose type was `before`.
fn inherited(module: &Module, slot: &Slot, old: &Attributes, before: TypeId) -> Attributes {
    let both = |class: Class| class.admits(&module[before]) && class.admits(&module[slot.ty]);
    let mut kept = old.clone();
    match slot.descent {
        Descent::Same => {}
        Descent::Wrapped => kept.remove(&["noalias", "returned"]),
        // `null` need not be the same address in two spaces.
        Descent::Cast { .. } if both(Class::PTRS) => {
            kept.remove(&["dereferenceable_or_null", "nonnull", "returned"])
        }
        Descent::Cast { keeps_bits } => kept.retain(|name| match name {
            "noundef" => keeps_bits,
            "signext" | "zeroext" | "noext" => both(Class::INT),
            _ => name == "inreg" || name.starts_with('"'),
        }),
        Descent::Unrelated => kept.retain(|name| name.starts_with('"') && slot.ty != Module::VOID),
    }
    kept
}

/// LLVM packs the positions of the size and of the count, which may be absent, into one number.
fn renumber_allocsize(shape: &Shape, function: &mut Attributes) {
    let Some(packed) = function.number("allocsize") else { return };
    let renumber = |old: u64| match old as u32 {
        u32::MAX => Some(u64::from(u32::MAX)),
        old => {
            let is_it = |slot: &Slot| slot.passed == Passed::Operand(old as usize);
            shape.slots().position(is_it).map(|new| new as u64)
        }
    };
    match renumber(packed >> 32).zip(renumber(packed)) {
        Some((size, count)) => function.set("allocsize", Setting::Number(size << 32 | count)),
        None => function.remove(&["allocsize"]),
    }
}

/// Whether a pointer that was a parameter is now had in another way, or the reverse.
fn moves_pointers(module: &Module, shape: &Shape) -> bool {
    let is_pointer = |ty: TypeId| Class::PTRS.admits(&module[ty]);
    let old = &module.function(shape.function).signature.parameters;
    let continues = |slot: &Slot| {
        let is_akin = slot.descent != Descent::Unrelated;
        slot.from.filter(|&from| is_akin && is_pointer(slot.ty) && is_pointer(old[from]))
    };
    let continued = shape.slots().filter_map(continues).count();
    continued != old.iter().filter(|&&ty| is_pointer(ty)).count()
        || continued != shape.slots().filter(|slot| is_pointer(slot.ty)).count()
}

/// What was done through parameters may now be done to other memory, and the reverse.
fn mix_memory(function: &mut Attributes) {
    let (memory, both) = (function.memory(), Memory::ARGUMENTS | Memory::OTHER);
    function.set_memory(memory | Access::of(memory & both).to(both));
}
