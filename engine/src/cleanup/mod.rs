//! Removes what rewrites leave unused, and nothing that was dead before.
//!
//! A value that has lost its last use goes at once. Use counts cannot see that an object or a cycle of
//! phis is dead, so those wait for one mark and sweep, when the rules have run dry.

mod functions;
mod objects;

use crate::effects::Effect;
use crate::ir::Value;
use crate::program::Context;
use crate::rewriter::Rewriter;

#[derive(Default)]
pub(crate) struct Leftovers {
    /// Values that have lost a use, and whether that use may have been what kept them needed.
    released: Vec<(Value, bool)>,
    /// Released instructions that still have uses.
    suspects: Vec<Value>,
    /// Blocks that have lost an edge.
    pub(crate) less_entered: Vec<Value>,
    pub(crate) reachability_changed: bool,
    /// Functions that have lost a use, or were declared for a plan.
    pub(crate) functions: Vec<Value>,
}

impl Leftovers {
    pub(crate) fn release(&mut self, value: Value) {
        self.released.push((value, true));
    }

    /// The value goes only if it has no use at all.
    pub(crate) fn release_weakly(&mut self, value: Value) {
        self.released.push((value, false));
    }

    pub(crate) fn released_count(&self) -> usize {
        self.released.len()
    }

    /// Weakens the releases of `values` from the one numbered `first` on.
    pub(crate) fn spare(&mut self, first: usize, values: &[Value]) {
        self.released[first..].iter_mut().for_each(|(value, strong)| *strong &= !values.contains(value));
    }
}

impl Rewriter<'_> {
    pub(crate) fn effect(&mut self, instruction: Value) -> Option<Effect> {
        self.effects.of(Context { program: self.program, module: self.module, host: self.host }, instruction)
    }

    /// Whether an instruction can go once nothing uses it.
    pub(crate) fn is_removable(&mut self, instruction: Value) -> bool {
        self.effect(instruction).is_some_and(|effect| effect.writes.is_empty())
    }

    /// The pointers that an instruction only writes through. Losing a write makes no object dead.
    pub(crate) fn written_operands(&mut self, instruction: Value) -> Vec<Value> {
        let is_object = |operand| {
            dsl::Class::PTRS.admits(self.module.type_of(operand)) && self.module.is_instruction(operand)
        };
        if !self.module.operands(instruction).any(is_object) {
            return Vec::new();
        }
        self.effect(instruction).map(|effect| effect.writes.into_vec()).unwrap_or_default()
    }

    pub(crate) fn remove_unused(&mut self) {
        while let Some((value, strong)) = self.leftovers.released.pop() {
            let value = self.module.definer(value);
            if self.module.is_subregister(value) && self.module.use_count(value) == 0 {
                self.leftovers.released.push((self.module.operand(value, 0), strong));
                self.module.truncate_operands(value, 0);
            } else if self.module.is_function(value) {
                self.leftovers.functions.push(value);
            } else if !self.module.is_instruction(value) || self.module.is_removed(value) {
                continue;
            } else if self.module.use_count(value) == 0 && self.is_removable(value) {
                let first = self.leftovers.released_count();
                self.remove(value);
                self.leftovers.released[first..].iter_mut().for_each(|released| released.1 = strong);
            } else {
                self.events.loosened.push(value);
                self.leftovers.suspects.extend(strong.then_some(value));
            }
        }
    }

    /// Finishes the cleanup of the present function.
    pub(crate) fn settle(&mut self) {
        self.sweep_blocks();
        self.remove_unused();
        self.sweep_objects();
    }
}
