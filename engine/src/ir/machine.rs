//! What Machine IR has and LLVM IR has not.
//!
//! A block's operands are its successor list, which may disagree with its terminators. An
//! instruction's value is its first result, and any others are opaque values.

use dsl::{EdgeKind, Level, Traits};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Module, Value};

#[derive(Default)]
pub(super) struct Tables {
    indirect_edges: FxHashSet<(Value, Value)>,
    selected: FxHashSet<Value>,
    other_results: FxHashMap<Value, Vec<Value>>,
    definers: FxHashMap<Value, Value>,
}

impl Module {
    pub(crate) fn is_machine(&self) -> bool {
        self.level == Level::Machine
    }

    /// None for a value that is no instruction.
    pub fn traits(&self, value: Value) -> Traits {
        self.operation(value).map_or(Traits::empty(), |operation| operation.traits)
    }

    /// Says that control can take an edge without a terminator, as a call does to its landing pad.
    pub fn mark_indirect(&mut self, from: Value, to: Value) {
        self.machine.indirect_edges.insert((from, to));
    }

    pub(crate) fn is_marked_indirect(&self, from: Value, to: Value) -> bool {
        self.machine.indirect_edges.contains(&(from, to))
    }

    /// Says that a function has been through instruction selection.
    pub fn mark_selected(&mut self, function: Value) {
        self.machine.selected.insert(function);
    }

    pub fn is_selected(&self, function: Value) -> bool {
        self.machine.selected.contains(&function)
    }

    pub fn set_other_results(&mut self, instruction: Value, results: Vec<Value>) {
        self.machine.definers.extend(results.iter().map(|&result| (result, instruction)));
        self.machine.other_results.insert(instruction, results);
    }

    pub fn other_results(&self, instruction: Value) -> &[Value] {
        self.machine.other_results.get(&instruction).map_or(&[], Vec::as_slice)
    }

    /// The instruction that has `value` among its other results, or else `value`.
    pub fn definer(&self, value: Value) -> Value {
        self.machine.definers.get(&value).copied().unwrap_or(value)
    }

    /// Whether anything uses a result of an instruction after its first.
    pub(crate) fn has_other_uses(&self, instruction: Value) -> bool {
        let is_used = |&result: &Value| self.use_count(result) > 0 && self.definer(result) == instruction;
        self.other_results(instruction).iter().any(is_used)
    }

    /// Whether a value is a part of a register. The register is its one operand.
    pub(crate) fn is_subregister(&self, value: Value) -> bool {
        matches!(self.kind(value), Kind::Opaque { .. }) && self.operand_count(value) == 1
    }

    /// Leaves a removed instruction to its users as a register that nothing defines.
    pub(crate) fn make_opaque(&mut self, instruction: Value) {
        self.slot_mut(instruction).kind = Kind::Opaque { constant: false };
    }

    /// The terminators at the end of a block, the last first.
    pub fn terminators(&self, block: Value) -> impl Iterator<Item = Value> + '_ {
        self.children_backwards(block).take_while(|&it| self.traits(it).contains(Traits::TERMINATOR))
    }

    /// Whether control can run off the end of a block.
    pub fn falls_through(&self, block: Value) -> bool {
        let mut ending = self.terminators(block).chain(self.last_child(block));
        self.is_machine() && !ending.any(|it| self.traits(it).contains(Traits::BARRIER))
    }

    /// What accounts for a successor.
    pub(super) fn machine_edge(&self, from: Value, to: Value) -> EdgeKind {
        let mut is_indirect = self.is_marked_indirect(from, to);
        for terminator in self.terminators(from) {
            if self.operands(terminator).any(|operand| operand == to) {
                return EdgeKind::Branch;
            }
            is_indirect |= self.traits(terminator).contains(Traits::INDIRECT);
        }
        if is_indirect {
            EdgeKind::Indirect
        } else if self.next(from) == Some(to) && self.falls_through(from) {
            EdgeKind::Fallthrough
        } else {
            EdgeKind::Lost
        }
    }
}
