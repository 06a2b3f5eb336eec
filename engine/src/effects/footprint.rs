//! The footprint of an instruction, from its operation and from what attributes and items say.

use std::rc::Rc;

use dsl::{Class, Datum, Op, Property, Traits};

use crate::ir::{Access, Annotations, Behaviour, Footprint, Hazards, Memory, Operation, Value};
use crate::plan::{Preview, Ref};
use crate::program::Context;

/// Each hazard, and the attribute that denies it.
pub(crate) const DENIALS: [(Hazards, &str); 7] = [
    (Hazards::SYNCS, "nosync"),
    (Hazards::FREES, "nofree"),
    (Hazards::UNWINDS, "nounwind"),
    (Hazards::STALLS, "willreturn"),
    (Hazards::RECURSES, "norecurse"),
    (Hazards::RECURSES, "nocallback"),
    (Hazards::TRAPS, "speculatable"),
];

/// Each access, and the attributes of a pointer that deny it.
pub(crate) const POINTER_DENIALS: [(Access, &[&str]); 3] = [
    (Access::READ, &["readnone", "writeonly"]),
    (Access::WRITE, &["readnone", "readonly"]),
    (Access::FREE, &["nofree"]),
];

/// The bundles that LLVM knows to touch no memory.
const INERT_BUNDLES: [&str; 4] = ["convergencectrl", "funclet", "kcfi", "ptrauth"];

/// Their last operand says whether they are volatile.
const TRANSFERS: [&str; 6] = [
    "llvm.memcpy",
    "llvm.memcpy.inline",
    "llvm.memmove",
    "llvm.memset",
    "llvm.memset.inline",
    "llvm.experimental.memset.pattern",
];

/// The bit of `allockind("alloc")`.
const ALLOCATES: u64 = 1;

/// What a call and its callee say.
pub(crate) struct Statements {
    call: Rc<Annotations>,
    callee: Rc<Annotations>,
}

impl Statements {
    pub(crate) fn of(context: Context<'_>, preview: Preview<'_>, call: Ref) -> Self {
        let own = match call {
            Ref::Old(call) => context.annotations(call),
            _ => preview.plan.step(call).and_then(|step| step.annotations.clone()).unwrap_or_default(),
        };
        let callee = preview.operation(call).and_then(Operation::function);
        Statements { call: own, callee: callee.map(|it| context.annotations(it)).unwrap_or_default() }
    }

    pub(super) fn of_function(context: Context<'_>, function: Value) -> Self {
        Statements { call: Rc::default(), callee: context.annotations(function) }
    }

    fn both(&self) -> [&Annotations; 2] {
        [&self.call, &self.callee]
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.both().iter().any(|it| it.function.has(name))
    }

    pub(super) fn has_unknown_bundle(&self) -> bool {
        self.call.bundles.iter().any(|bundle| !INERT_BUNDLES.contains(&&*bundle.tag))
    }

    /// `pointers` says of each operand whether it is one.
    pub(super) fn footprint(&self, pointers: impl Iterator<Item = bool>) -> Footprint {
        let memory = self.call.function.memory() & self.callee.function.memory();
        let denied: Hazards = DENIALS.iter().filter(|it| self.has(it.1)).map(|it| it.0).collect();
        let mut hazards = !denied - Hazards::SPINS;
        hazards.set(Hazards::CONVERGES, self.has("convergent"));
        if self.has("noreturn") {
            hazards |= Hazards::STALLS;
        }
        if !memory.intersects(Memory::WRITES) {
            hazards -= Hazards::FREES;
        }
        if memory.is_empty() && !hazards.contains(Hazards::CONVERGES) {
            hazards -= Hazards::SYNCS;
        }
        let mut footprint = Footprint { memory: memory - Memory::ARGUMENTS, hazards, ..Footprint::default() };
        let mut most = Access::of(memory & Memory::ARGUMENTS) | Access::CAPTURE;
        most.set(Access::FREE, hazards.contains(Hazards::FREES));
        for (index, _) in pointers.enumerate().filter(|(_, is_pointer)| *is_pointer) {
            footprint.add_access(index, self.access(index, most));
        }
        footprint
    }

    fn access(&self, index: usize, mut access: Access) -> Access {
        for attributes in self.both().map(|it| it.operand(index)) {
            if attributes.has("byval") {
                return Access::READ;
            }
            access -= POINTER_DENIALS.iter().filter(|it| attributes.has_any(it.1)).map(|it| it.0).collect();
            if attributes.number("captures") == Some(0) {
                access -= Access::CAPTURE;
            }
        }
        access
    }

    /// `None` unless the footprint is that of a call which returns, and writes through operands at most.
    pub(super) fn behaviour(&self, footprint: &Footprint) -> Option<Behaviour> {
        let kinds = self.both().map(|it| it.function.number("allockind").unwrap_or(0));
        let allocates = kinds.iter().any(|kind| kind & ALLOCATES != 0);
        let own = if allocates { Memory::INACCESSIBLE } else { Memory::empty() };
        if (footprint.memory - own).intersects(Memory::WRITES)
            || footprint.hazards.intersects(Hazards::UNWINDS | Hazards::STALLS)
        {
            return None;
        }
        let written = (0..).zip(&footprint.pointers).filter(|(_, access)| access.contains(Access::WRITE));
        let effects = dsl::Effects { allocates, writes: written.map(|it| it.0).collect(), aliases: None };
        Some(Behaviour { effects, movable: !footprint.depends_on_place() })
    }
}

pub(crate) fn footprint(context: Context<'_>, preview: Preview<'_>, instruction: Ref) -> Footprint {
    let Some(operation) = preview.operation(instruction) else { return Footprint::default() };
    if operation.is_call() {
        return of_call(context, preview, instruction, operation);
    }
    let mut footprint = Footprint::default();
    match operation.op {
        _ if operation.is_placeholder() => return footprint,
        Op::Load | Op::Store | Op::CmpXchg | Op::AtomicRmw | Op::Fence => footprint = of_access(operation),
        Op::VaArg => footprint = Footprint { pointers: [Access::all()][..].into(), ..anything() },
        Op::Unreachable => footprint.hazards = Hazards::TRAPS,
        _ if operation.traits.contains(Traits::PARTIAL) => footprint.hazards = Hazards::TRAPS,
        Op::Br | Op::Switch | Op::Ret => {}
        _ if operation.traits.contains(Traits::PURE) => {}
        _ => footprint = anything(),
    }
    // A pointer escapes unless it is the address, or the result is known to be made from it.
    let derives = Class::PTRS.admits(&preview.module[operation.ty])
        && !matches!(operation.op, Op::AtomicRmw | Op::InsertElement);
    for (index, operand) in preview.operands(instruction).into_iter().enumerate() {
        let is_address = operation.op.pointer_operand() == Some(index);
        if Class::PTRS.admits(preview.type_of(operand)) && !is_address && !derives {
            footprint.add_access(index, Access::CAPTURE);
        }
    }
    footprint
}

fn anything() -> Footprint {
    let (memory, hazards) = (!Memory::ARGUMENTS, !Hazards::CONVERGES - Hazards::SPINS);
    Footprint { memory, hazards, ..Footprint::default() }
}

/// As LLVM infers attributes: an atomic access both reads and writes, and an ordered one touches all memory.
fn of_access(operation: &Operation) -> Footprint {
    let mut footprint = Footprint { hazards: Hazards::TRAPS, ..Footprint::default() };
    let mut access = if operation.op == Op::Load { Access::READ } else { Access::WRITE };
    for property in [Property::Ordering, Property::Failure] {
        let ordering = operation.stated(property).and_then(Datum::as_text);
        if matches!(ordering, None | Some("unordered")) {
            continue;
        }
        access = Access::READ | Access::WRITE;
        footprint.hazards |= Hazards::SYNCS;
        if ordering != Some("monotonic") {
            footprint.memory = !Memory::ARGUMENTS;
        }
    }
    if let Some(index) = operation.op.pointer_operand() {
        footprint.add_access(index, access);
    }
    if operation.stated(Property::Volatile).is_some() {
        make_volatile(&mut footprint);
    }
    footprint
}

fn make_volatile(footprint: &mut Footprint) {
    footprint.memory |= Memory::INACCESSIBLE;
    footprint.hazards |= Hazards::SYNCS | Hazards::STALLS;
    for access in footprint.pointers.iter_mut().filter(|access| !access.is_empty()) {
        *access |= Access::READ | Access::WRITE | Access::CAPTURE;
    }
}

fn of_call(context: Context<'_>, preview: Preview<'_>, call: Ref, operation: &Operation) -> Footprint {
    let (statements, operands) = (Statements::of(context, preview, call), preview.operands(call));
    let pointers = || operands.iter().map(|&operand| Class::PTRS.admits(preview.type_of(operand)));
    let mut footprint = statements.footprint(pointers());
    if let Some(declared) = operation.function().and_then(|callee| context.declared_behaviour(callee)) {
        let hazards = footprint.hazards & Hazards::CONVERGES;
        footprint = Footprint { hazards, ..Footprint::default() };
        footprint.add(&of_declared(&declared, pointers()));
    }
    let intrinsic = preview.module.intrinsic(operation);
    if intrinsic.is_some_and(|name| TRANSFERS.contains(&name))
        && operands.last().is_some_and(|&flag| preview.integer(flag) != Some(0))
    {
        make_volatile(&mut footprint);
    }
    // The bundles of an `assume` are what it assumes.
    if statements.has_unknown_bundle() && intrinsic != Some("llvm.assume")
        || operation.stated(Property::SideEffect).is_some()
    {
        footprint.memory = !Memory::ARGUMENTS;
    }
    footprint
}

/// An `effects` item says what a function changes, and nothing of what it reads or keeps.
fn of_declared(declared: &Behaviour, pointers: impl Iterator<Item = bool>) -> Footprint {
    let mut footprint = Footprint::default();
    if declared.movable {
        return footprint;
    }
    footprint.hazards = Hazards::TRAPS;
    footprint.memory = Memory::READS - Memory::ARGUMENTS;
    if declared.effects.allocates {
        footprint.memory |= Memory::INACCESSIBLE;
    }
    for (index, _) in pointers.enumerate().filter(|(_, is_pointer)| *is_pointer) {
        let mut access = Access::READ | Access::CAPTURE;
        access.set(Access::WRITE, declared.effects.writes.contains(&(index as u32)));
        footprint.add_access(index, access);
    }
    footprint
}
