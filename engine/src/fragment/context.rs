//! The old instructions that a fragment shows besides those that the edit replaced.

use std::collections::VecDeque;

use dsl::{Op, Property, Traits};
use rustc_hash::FxHashSet;

use crate::ir::{Module, Value};

/// How many instructions are taken for the addresses of one edit, or for the parts of its operands.
const MAX_TAKEN: usize = 512;
/// How far a matched load may be from the root.
const MAX_DISTANCE: usize = 1024;

/// Adds the instructions from which `starts` are made, nearest first. `through` gives the operands to go on with, or
/// `None` for an instruction that is not taken.
fn follow(
    module: &Module,
    taken: &mut FxHashSet<Value>,
    starts: impl Iterator<Item = Value>,
    through: impl Fn(Value) -> Option<usize>,
) {
    let (mut queue, mut seen): (VecDeque<_>, _) = (starts.collect(), FxHashSet::default());
    while let Some(value) = queue.pop_front().filter(|_| seen.len() < MAX_TAKEN) {
        if let Some(count) = through(value).filter(|_| module.is_instruction(value))
            && seen.insert(value)
        {
            taken.insert(value);
            queue.extend(module.visible_operands(value).take(count));
        }
    }
}

/// `lanewise` and `fieldwise` take the parts that were inserted into an operand.
pub(super) fn add_insertions(module: &Module, taken: &mut FxHashSet<Value>, root: Value) {
    let inserts = |value| matches!(module.op(value), Some(Op::InsertValue | Op::InsertElement)).then_some(1);
    follow(module, taken, module.visible_operands(root), inserts);
}

pub(super) fn add_addresses(
    module: &Module,
    taken: &mut FxHashSet<Value>,
    starts: impl Iterator<Item = Value>,
) {
    use Op::*;
    let bears_on_alignment = |value| match module.op(value)? {
        Alloca | GetElementPtr | AddrSpaceCast | BitCast | Freeze | ExtractElement | PtrToInt | IntToPtr
        | Select | Trunc | ZExt | SExt | Add | Sub | Mul | Shl | And | Or => Some(usize::MAX),
        Call => (module.intrinsic(module.operation(value)?) == Some("llvm.ptrmask")).then_some(usize::MAX),
        _ => None,
    };
    follow(module, taken, starts, bears_on_alignment);
}

/// Whether a matched instruction can be shown as if it ran right before the root. Of a call, the prover decides.
pub(super) fn can_be_shown(module: &Module, instruction: Value, root: Value) -> bool {
    let is_plain_load = |value| {
        let stated = |it: &crate::ir::Operation| {
            [Property::Ordering, Property::Volatile].map(|own| it.stated(own).is_some())
        };
        module.operation(value).is_some_and(|it| it.op == Op::Load && stated(it) == [false; 2])
    };
    match module.op(instruction) {
        Some(Op::Load) if is_plain_load(instruction) && !module.is_phi(root) => {
            let is_quiet =
                |&value: &Value| module.traits(value).contains(Traits::PURE) || is_plain_load(value);
            let mut after = module.onwards(Some(instruction)).take(MAX_DISTANCE);
            after.find(|value| *value == root || !is_quiet(value)) == Some(root)
        }
        Some(Op::Call) => true,
        Some(Op::Phi) | None => false,
        Some(op) => op.is(Traits::PURE),
    }
}
