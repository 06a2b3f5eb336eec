//! New code takes from its function, and from all that call it, the attributes that it falsifies.

use dsl::{Class, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{OF_MEMORY, Revisions};
use crate::build::Builder;
use crate::effects::{DENIALS, POINTER_DENIALS, footprint};
use crate::ir::{
    Access, Annotations, Footprint, Hazards, Kind, Linkage, Memory, Module, Note, Setting, Value,
};
use crate::plan::{Edit, Kinship, Preview, Ref, Refs};
use crate::program::Context;

/// How many values are looked at to find what a pointer points into.
const MAX_VISITS: usize = 64;

pub(super) fn admit_steps(builder: &mut Builder<'_>, revisions: &mut Revisions) {
    admit_in(builder, builder.function, gained(builder), revisions);
}

pub(super) fn admit_in(
    builder: &mut Builder<'_>,
    function: Value,
    gained: Footprint,
    revisions: &mut Revisions,
) {
    if gained == Footprint::default() {
        return;
    }
    let notes = spread(builder.context(), vec![(Some(function), gained)], revisions);
    builder.plan.edits.extend(notes);
}

/// Admits a footprint in each of some functions and in all that call it, and returns the notes of that. `None` is
/// whatever an indirect call calls.
pub(super) fn spread(
    context: Context<'_>,
    mut stack: Vec<(Option<Value>, Footprint)>,
    revisions: &mut Revisions,
) -> Vec<Edit> {
    let module = context.module;
    let mut admitted = FxHashMap::<Option<Value>, Footprint>::default();
    while let Some((callee, gained)) = stack.pop() {
        let mut all = admitted.get(&callee).or(module.admitted(callee)).cloned().unwrap_or_default();
        if !all.add(&gained) {
            continue;
        }
        admitted.insert(callee, all);
        let calls: Vec<_> = match callee {
            Some(function) => module.calls_of(function).collect(),
            None => module.indirect_calls().collect(),
        };
        if let Some(function) = callee {
            revisions.revise(context, function, |annotations| admit(annotations, &gained, true));
            let is_held = module.function(function).linkage.contains(Linkage::ADDRESS_TAKEN);
            if is_held || calls.len() < module.use_count(function) {
                stack.push((None, gained.clone()));
            }
        }
        for call in calls {
            revisions.revise(context, call, |annotations| {
                admit(annotations, &gained, callee.is_none());
                if !gained.all_memory().is_empty() {
                    annotations.metadata.remove(&OF_MEMORY);
                }
            });
            stack.push((module.home(call), of_caller(module, call, &gained)));
        }
    }
    admitted.into_iter().map(|(callee, all)| Edit::Note(Note::Admitted(callee, all))).collect()
}

/// The footprint of a callee, as that of the function that calls it.
fn of_caller(module: &Module, call: Value, callee: &Footprint) -> Footprint {
    let (caller, preview) = (module.function_of(call), Preview::of(module));
    let mut footprint = Footprint { pointers: Default::default(), ..*callee };
    for (operand, &access) in preview.operands(Ref::Old(call)).into_iter().zip(&callee.pointers) {
        if !access.is_empty() {
            objects(preview, operand)
                .into_iter()
                .for_each(|it| charge(&mut footprint, preview, caller, it, access));
        }
    }
    footprint
}

/// What the steps may do and the match did not, as the footprint of their function.
fn gained(builder: &Builder<'_>) -> Footprint {
    let (context, preview) = (builder.context(), builder.preview());
    let mut gained = Footprint::default();
    if !builder.flow.loops.is_empty() {
        gained.hazards = Hazards::SPINS | Hazards::STALLS | Hazards::TRAPS;
    }
    let mut before = None;
    for (value, step) in builder.plan.steps() {
        let mut new = footprint(context, preview, value);
        // A callee that did not recurse may be among the callers, and then it does now.
        let callee = builder.module()[step.operation].function();
        if callee.is_some_and(|it| builder.module().is_defined(it)) && step.kinship == Kinship::Unrelated {
            gained.hazards |= Hazards::RECURSES;
        }
        if new == Footprint::default() {
            continue;
        }
        let before = before.get_or_insert_with(|| matched_accesses(builder));
        let operands = preview.operands(value);
        // What the function says of itself allowed for the root, be that an opaque call.
        if step.kinship != Kinship::Unrelated {
            let old = footprint(context, preview, Ref::Old(builder.root));
            (new.memory, new.hazards) = (new.memory - old.memory, new.hazards - old.hazards);
            for (index, own) in builder.root_operands().into_iter().enumerate() {
                if let Some(access) = new.pointers.get_mut(index).filter(|_| operands[index] == own) {
                    *access -= old.through(index);
                }
            }
        }
        // Other memory may hold a pointer to whatever the parameters point to.
        gained.memory |= new.memory | Access::of(new.memory & Memory::OTHER).to(Memory::ARGUMENTS);
        gained.hazards |= new.hazards;
        for (&operand, &access) in operands.iter().zip(&new.pointers).filter(|it| !it.1.is_empty()) {
            for object in objects(preview, operand) {
                let access = access - before.get(&object).copied().unwrap_or_default();
                charge(&mut gained, preview, builder.function, object, access);
            }
        }
    }
    gained
}

/// What the matched instructions are known to do to each object. An opaque call may do less than it could.
fn matched_accesses(builder: &Builder<'_>) -> FxHashMap<Ref, Access> {
    let (preview, mut accesses) = (builder.preview(), FxHashMap::<Ref, Access>::default());
    for value in builder.whole_match().map(Ref::Old) {
        let operation = preview.operation(value);
        if operation.is_none_or(|it| it.is_call() && builder.module().intrinsic(it).is_none()) {
            continue;
        }
        let pointers = footprint(builder.context(), preview, value).pointers;
        for (operand, access) in
            preview.operands(value).into_iter().zip(pointers).filter(|it| !it.1.is_empty())
        {
            objects(preview, operand).into_iter().for_each(|it| *accesses.entry(it).or_default() |= access);
        }
    }
    accesses
}

/// The values that a pointer is made from and that are not themselves made from others, as far as is seen.
pub(super) fn objects(preview: Preview<'_>, pointer: Ref) -> Refs {
    let (mut stack, mut seen, mut found) = (vec![pointer], FxHashSet::default(), Refs::new());
    while let Some(value) = stack.pop() {
        if !Class::PTRS.admits(preview.type_of(value)) || !seen.insert(value) {
            continue;
        }
        let is_derived = preview.operation(value).is_some_and(|operation| match operation.op {
            Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast | Op::Freeze | Op::Select | Op::Phi => true,
            _ => preview.module.intrinsic(operation) == Some("llvm.ptrmask"),
        });
        let operands =
            if is_derived && seen.len() <= MAX_VISITS { preview.operands(value) } else { Refs::new() };
        if operands.is_empty() || operands.len() > MAX_VISITS {
            found.push(value);
        } else {
            stack.extend(operands);
        }
    }
    found
}

/// Adds an access to an object to the footprint of a function.
pub(super) fn charge(
    footprint: &mut Footprint,
    preview: Preview<'_>,
    function: Value,
    object: Ref,
    access: Access,
) {
    let module = preview.module;
    if preview.operation(object).is_some_and(|it| it.op == Op::Alloca) {
        return;
    }
    let arguments = module.function(function).arguments.iter().enumerate();
    let is_argument = matches!(object, Ref::Old(value) if module.kind(value) == Kind::Argument);
    let is_constant = matches!(object, Ref::Old(value) if module.is_constant(value));
    if !is_argument {
        footprint.memory |= access.to(Memory::OTHER);
    }
    // A pointer from anywhere else may be any of the parameters.
    for (index, &argument) in arguments.filter(|(_, it)| Class::PTRS.admits(module.type_of(**it))) {
        if object == Ref::Old(argument) || !is_argument && !is_constant {
            footprint.add_access(index, access);
        }
    }
    if !is_argument && !is_constant {
        footprint.memory |= access.to(Memory::ARGUMENTS);
    }
}

/// Takes from a function or a call all that denies a footprint. A direct call needs no `convergent` of its own.
fn admit(annotations: &mut Annotations, footprint: &Footprint, may_converge: bool) {
    let attributes = &mut annotations.function;
    attributes.retain(|name| !DENIALS.iter().any(|it| it.1 == name && footprint.hazards.contains(it.0)));
    if footprint.hazards.contains(Hazards::SPINS) {
        attributes.remove(&["mustprogress"]);
    }
    if may_converge && footprint.hazards.contains(Hazards::CONVERGES) {
        attributes.set("convergent", Setting::Present);
    }
    let memory = attributes.memory() | footprint.all_memory();
    attributes.set_memory(memory);
    for (index, attributes) in annotations.operands.iter_mut().enumerate() {
        let mut access = footprint.through(index);
        // Any code may use a copy of the pointer.
        if access.contains(Access::CAPTURE) {
            access |= Access::of(memory & Memory::OTHER);
        }
        if attributes.number("captures") != Some(0) {
            access |= Access::of(footprint.memory & Memory::ARGUMENTS);
        }
        POINTER_DENIALS.iter().filter(|it| access.contains(it.0)).for_each(|it| attributes.remove(it.1));
        if access.contains(Access::READ) {
            attributes.remove(&["initializes"]);
        }
        if access.contains(Access::CAPTURE) {
            attributes.remove(&["captures"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claims(function: &[&str], parameters: &[&[&str]]) -> Annotations {
        let mut annotations = Annotations::default();
        let setting =
            |name| if matches!(name, "memory" | "captures") { Setting::Number(0) } else { Setting::Present };
        function.iter().for_each(|&name| annotations.function.set(name, setting(name)));
        for (index, names) in parameters.iter().enumerate() {
            names.iter().for_each(|&name| annotations.operand_mut(index).set(name, setting(name)));
        }
        annotations
    }

    #[test]
    fn a_write_falsifies_the_claims_on_its_own_pointer_alone() {
        let mut annotations = claims(&["memory", "nosync"], &[&["readonly"], &["readonly", "nonnull"]]);
        let mut write = Footprint::default();
        write.add_access(1, Access::WRITE);
        admit(&mut annotations, &write, true);

        let mut expected = claims(&["nosync"], &[&["readonly"], &["nonnull"]]);
        expected.function.set("memory", Setting::Number(0b10));
        assert_eq!(annotations, expected);
    }

    #[test]
    fn unknown_code_reaches_the_pointers_that_may_be_captured() {
        let mut annotations = claims(&["memory"], &[&["readonly"], &["readonly", "captures"]]);
        admit(&mut annotations, &Footprint { memory: Memory::all(), ..Footprint::default() }, true);
        assert_eq!(annotations, claims(&[], &[&[], &["readonly", "captures"]]));
    }

    #[test]
    fn a_barrier_makes_its_function_convergent() {
        let mut annotations = claims(&["nosync", "nounwind"], &[]);
        let hazards = Hazards::SYNCS | Hazards::CONVERGES;
        admit(&mut annotations, &Footprint { hazards, ..Footprint::default() }, true);
        assert_eq!(annotations, claims(&["convergent", "nounwind"], &[]));
    }
}
