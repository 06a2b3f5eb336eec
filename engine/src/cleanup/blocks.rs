//! Removes the blocks that the entry reached and no longer does.

use dsl::Op;
use rustc_hash::FxHashSet;

use crate::editor::{Editor, Event};
use crate::ir::{Module, Operation, Value};
use crate::level;

/// How many blocks are walked back from one that lost an edge. A larger loop waits for a walk of the function.
const MAX_NEARBY: usize = 256;

#[derive(Default)]
pub(super) struct Doubts {
    /// Blocks that have lost an edge.
    less_entered: Vec<Value>,
    /// Those that still have one, which may come from a loop that was cut off.
    still_entered: Vec<Value>,
    pub(super) needs_sweep: bool,
    /// A block that counts as unreachable may no longer be.
    has_revived: bool,
}

enum Surroundings {
    CutOff(Vec<Value>),
    Reached,
    TooLarge,
}

impl Doubts {
    pub(super) fn notice(&mut self, event: Event) {
        match event {
            Event::LessEntered(block) => self.less_entered.push(block),
            Event::Revived(_) => (self.needs_sweep, self.has_revived) = (true, true),
            _ => {}
        }
    }

    /// Removes one block that has lost its last edge. Returns whether there was any to look at.
    pub(super) fn remove_unentered(&mut self, editor: &mut Editor<'_>) -> bool {
        let (module, Some(block)) = (editor.module(), self.less_entered.pop()) else { return false };
        if module.is_removed(block) || module.is_entry(block) {
            return true;
        }
        if module.incoming(block).next().is_some() || token_users(module, block).next().is_some() {
            self.still_entered.push(block);
        } else {
            editor.remove_block(block);
        }
        true
    }

    /// Returns whether it removed any.
    pub(super) fn remove_small_loops(&mut self, editor: &mut Editor<'_>) -> bool {
        let mut has_removed = false;
        for block in std::mem::take(&mut self.still_entered) {
            if self.has_revived || !editor.module().is_reachable(block) {
                continue;
            }
            match surroundings(editor.module(), block) {
                Surroundings::CutOff(blocks) => has_removed |= remove(editor, blocks),
                Surroundings::Reached => {}
                Surroundings::TooLarge => self.needs_sweep = true,
            }
        }
        has_removed
    }

    /// Returns whether it removed any.
    pub(super) fn sweep(&mut self, editor: &mut Editor<'_>, function: Value) -> bool {
        if !std::mem::take(self).needs_sweep {
            return false;
        }
        let module = &mut *editor.unit.module;
        let mut cut: Vec<_> = module.children(function).filter(|&it| module.is_reachable(it)).collect();
        module.mark_reachable(function);
        cut.retain(|&block| !module.is_reachable(block));
        remove(editor, cut)
    }
}

/// Walks back from a block.
fn surroundings(module: &Module, block: Value) -> Surroundings {
    let (mut found, mut seen, mut edges) = (vec![block], FxHashSet::from_iter([block]), 0);
    let mut next = 0;
    while let Some(&block) = found.get(next) {
        if module.is_entry(block) {
            return Surroundings::Reached;
        }
        for source in module.predecessors(block) {
            edges += 1;
            if edges > MAX_NEARBY {
                return Surroundings::TooLarge;
            }
            if module.is_reachable(source) && seen.insert(source) {
                found.push(source);
            }
        }
        next += 1;
    }
    Surroundings::CutOff(found)
}

/// The other blocks that use a token of this one. Nothing can stand in for a token, so they must go with it.
fn token_users(module: &Module, block: Value) -> impl Iterator<Item = Value> {
    let tokens = module.children(block).filter(|&it| module.type_of(it).is_token());
    tokens
        .flat_map(|token| module.users(token))
        .filter_map(|user| module.parent(user))
        .filter(move |&it| it != block)
}

/// Returns whether there were any.
fn remove(editor: &mut Editor<'_>, mut cut: Vec<Value>) -> bool {
    let mut is_cut = FxHashSet::from_iter(cut.iter().copied());
    let mut next = 0;
    while let Some(&block) = cut.get(next) {
        cut.extend(token_users(editor.module(), block).filter(|&user| is_cut.insert(user)));
        next += 1;
    }
    if !level::of(editor.module()).keeps_labels() {
        for &block in &cut {
            let mut sources: Vec<_> =
                editor.module().predecessors(block).filter(|it| !is_cut.contains(it)).collect();
            sources.sort_unstable();
            sources.dedup();
            sources.into_iter().for_each(|source| strand(editor, source));
        }
    }
    cut.iter().for_each(|&block| editor.remove_block(block));
    !cut.is_empty()
}

/// A block that was dead before stays, but has nowhere to go.
fn strand(editor: &mut Editor<'_>, block: Value) {
    let module = &mut *editor.unit.module;
    let Some(old) = module.terminator(block) else { return };
    let targets: Vec<_> = module.targets(old).collect();
    let operation = module.intern_operation(&Operation::new(Op::Unreachable, Module::VOID));
    let stop = module.add_instruction(operation);
    editor.place(stop, block, Some(old), old);
    editor.truncate(block, Some(stop));
    targets.into_iter().enumerate().for_each(|(number, target)| editor.lose_edge(block, number, target));
}
