//! What has changed since the host last saw the module.

use super::{Module, Value};

/// What a host must do to a function, besides making the blocks and instructions that it lacks.
#[derive(Default)]
pub struct Changes {
    /// Blocks, instructions and arguments. [`Module::replacement`] says what took the place of each.
    pub removed: Vec<Value>,
    /// Those whose operands were set one by one.
    pub edited: Vec<Value>,
    /// The instructions whose flags or annotations changed, and the function if its own did.
    pub annotated: Vec<Value>,
}

/// Where an instruction that the host lacks comes from. Each value here is one that the host has.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The root of the rewrite, which gives it its source location. For code at an entry, that is the function.
    pub root: Value,
    /// It goes right before this instruction, which may itself be removed; else last in its block. Where a block
    /// was split, that is its place in the block as the host has it, whole.
    pub before: Option<Value>,
}

impl Module {
    pub(crate) fn changes(&mut self, function: Value) -> &mut Changes {
        if self.function(function).changes.is_none() {
            self.changed_functions.push(function);
        }
        self.function_mut(function).changes.get_or_insert_default()
    }

    /// Hands the host the functions that were declared, changed or removed. It calls [`Self::exported`] when
    /// it has caught up with them.
    pub fn take_changes(&mut self) -> Vec<(Value, Changes)> {
        let changed = std::mem::take(&mut self.changed_functions).into_iter();
        changed
            .filter_map(|function| Some((function, *self.function_mut(function).changes.take()?)))
            .collect()
    }

    /// The arguments that a function has lost, until its changes are taken.
    pub fn removed_arguments(&self, function: Value) -> impl Iterator<Item = Value> + '_ {
        let removed = self.function(function).changes.iter().flat_map(|changes| &changes.removed);
        removed.copied().filter(|&value| self.kind(value) == super::Kind::Argument)
    }

    /// Those whose changes have not been taken.
    pub fn changed_functions(&self) -> &[Value] {
        &self.changed_functions
    }

    pub fn exported(&mut self) {
        self.origins = Default::default();
        self.replacements = Default::default();
    }

    /// `None` for a value that the host has.
    pub fn origin(&self, instruction: Value) -> Option<Origin> {
        self.origins.get(&instruction).copied()
    }

    /// Records that a new instruction, already in its place, was made for `root`.
    pub(crate) fn set_origin(&mut self, instruction: Value, root: Value) {
        let next = self.next(instruction);
        let before = next.and_then(|next| self.origin(next).map_or(Some(next), |origin| origin.before));
        let root = self.origin(root).map_or(root, |older| older.root);
        self.origins.insert(instruction, Origin { root, before });
    }

    pub(crate) fn set_replacement(&mut self, old: Value, new: Value) {
        self.replacements.insert(old, new);
    }

    /// What stands in the place of a removed value, after any number of rewrites.
    pub fn replacement(&mut self, removed: Value) -> Option<Value> {
        let chain: Vec<_> =
            std::iter::successors(Some(removed), |link| self.replacements.get(link).copied()).collect();
        let (&last, earlier) = chain.split_last()?;
        self.replacements.extend(earlier.iter().map(|&link| (link, last)));
        (!self.is_removed(last)).then_some(last)
    }
}
