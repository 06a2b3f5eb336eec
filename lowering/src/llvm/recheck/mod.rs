//! Verifies again as little as will do: the instructions that changed, else their functions, else the module.

#[cfg(test)]
mod tests;

use std::time::Instant;

use dsl::Class;
use engine::ir::{Changes, Kind, Module, Value};

use super::handle::Handle;
use super::{Llvm, verifier};

/// Verifying a function walks its debug information anew, so past this many it is quicker to verify
/// a module that has any as a whole.
const MAX_VERIFIED_ALONE: usize = 2;

/// Judging a copy of an instruction costs about as much as verifying this many in place. A few are made regardless.
const COST_OF_A_COPY: usize = 4;
const FEW_COPIES: usize = 16;

impl Llvm<'_> {
    /// The instructions that are new or changed, if they are few and nothing else can have made their function
    /// invalid. LLVM must have the `new` ones, and still have those that are removed.
    pub(super) fn touched_instructions(
        &mut self,
        module: &mut Module,
        function: Value,
        new: impl Iterator<Item = Value>,
        changes: &Changes,
    ) -> Option<Vec<Handle>> {
        if self.validity.is_none() || self.changed.contains_key(&function) {
            return None;
        }
        for &removed in &changes.removed {
            if module.kind(removed) == Kind::Block || module.type_of(removed).is_void() {
                continue;
            }
            if !Class::NUMBERS.admits(module.type_of(removed)) {
                return None;
            }
            if let Some(replacement) = module.replacement(removed)
                && self.export_value(module, replacement)?.ty() != self.handle(removed).ty()
            {
                return None;
            }
        }
        let changed = changes.edited.iter().chain(&changes.annotated).copied();
        let changed = changed.filter(|&it| it != function && !module.is_removed(it));
        let touched: Vec<_> = new.chain(changed).map(|it| self.handle(it)).collect();
        let worthwhile_size = touched.len().saturating_sub(FEW_COPIES) * COST_OF_A_COPY;
        if module.instructions(function).nth(worthwhile_size).is_some() { Some(touched) } else { None }
    }

    /// Leaves a function to be verified, unless the instructions that were `touched` show that it is valid.
    pub(super) fn recheck(&mut self, function: Value, touched: Option<Vec<Handle>>) {
        let (start, handle) = (Instant::now(), self.handle(function));
        if touched.is_some_and(|touched| handle.is_still_valid(&touched)) {
            debug_assert_eq!(verifier::function(handle), Ok(()));
        } else {
            self.changed.insert(function, handle);
        }
        self.timings.verify += start.elapsed();
    }

    /// The `validity` once the present part is counted in.
    pub(super) fn verify_changes(&self) -> Option<Result<(), String>> {
        if self.live.has_debug_info() && self.changed.len() > MAX_VERIFIED_ALONE {
            return None;
        }
        let earlier = self.validity.clone()?;
        Some(
            earlier
                .and_then(|()| self.changed.values().try_for_each(|&function| verifier::function(function))),
        )
    }
}
