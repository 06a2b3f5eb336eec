//! Removes what rewrites leave unused, and nothing that was dead before.
//!
//! A value that has lost its last use goes at once, and so does a block that has lost its last edge. Counts
//! cannot see that a loop, an object or a cycle of phis is dead, so those wait until the rules have run dry.

mod blocks;
mod functions;
mod objects;

use dsl::Class;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::editor::{Editor, Event};
use crate::effects::{effect, is_removable};
use crate::ir::Value;
use crate::plan::{Edit, Plan};
use crate::program::Context;

/// A value that may have to go.
#[derive(Clone, Copy)]
struct Release {
    value: Value,
    /// What it lost may have been what kept it needed, although it has other uses.
    is_suspect: bool,
}

#[derive(Default)]
pub(crate) struct Cleanup {
    released: Vec<Release>,
    /// By function, the released instructions that still have uses.
    suspects: FxHashMap<Value, Vec<Value>>,
    /// Values that the present rewrite releases, and that are as needed as they were.
    spared: FxHashSet<Value>,
    blocks: blocks::Doubts,
    /// Functions that have lost a use, or were just declared.
    functions: Vec<Value>,
    /// The events that it has heard, for those who listen after it.
    heard: Vec<Event>,
}

impl Cleanup {
    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.heard)
    }

    /// Looks at a plan before it is applied. A value that a step goes on using is in no doubt, and losing a write
    /// makes no object dead.
    pub(crate) fn expect(&mut self, context: Context<'_>, plan: &Plan) {
        let module = context.module;
        let is_object =
            |operand| Class::PTRS.admits(module.type_of(operand)) && module.is_instruction(operand);
        self.spared = FxHashSet::default();
        for edit in &plan.edits {
            match edit {
                Edit::Build(step) => {
                    let old = step.operands.iter().filter_map(|operand| operand.old());
                    self.spared.extend(old.filter(|&it| module.is_instruction(it)));
                }
                Edit::Remove(instruction) if module.operands(*instruction).any(is_object) => {
                    self.spared
                        .extend(effect(context, *instruction).into_iter().flat_map(|effect| effect.writes));
                }
                _ => {}
            }
        }
    }

    /// Hears the editor's events. With `is_suspect`, a release may leave dead what still has uses.
    fn listen(&mut self, editor: &mut Editor<'_>, is_suspect: bool) {
        let events = editor.take_events();
        for &event in &events {
            match event {
                Event::Released(value) => {
                    self.released
                        .push(Release { value, is_suspect: is_suspect && !self.spared.contains(&value) });
                }
                Event::Discarded(value) => self.discard(value),
                _ => self.blocks.notice(event),
            }
        }
        self.heard.extend(events);
    }

    /// The value goes if it has no use at all.
    pub(crate) fn discard(&mut self, value: Value) {
        self.released.push(Release { value, is_suspect: false });
    }

    /// Removes what the last edits left without a use or an edge.
    pub(crate) fn tidy(&mut self, editor: &mut Editor<'_>) {
        self.listen(editor, true);
        self.spared = FxHashSet::default();
        while self.blocks.remove_unentered(editor) {
            self.listen(editor, true);
        }
        self.remove_unused(editor);
    }

    fn remove_unused(&mut self, editor: &mut Editor<'_>) {
        while let Some(Release { value, is_suspect }) = self.released.pop() {
            let module = editor.module();
            let value = module.definer(value);
            if module.is_subregister(value) && module.use_count(value) == 0 {
                self.released.push(Release { value: module.operand(value, 0), is_suspect });
                editor.unit.module.truncate_operands(value, 0);
            } else if module.is_function(value) {
                self.functions.push(value);
            } else if !module.is_instruction(value) || module.is_removed(value) {
                continue;
            } else if module.use_count(value) == 0 && is_removable(editor.context(), value) {
                editor.remove(value);
                self.listen(editor, is_suspect);
            } else if is_suspect {
                self.suspects.entry(module.function_of(value)).or_default().push(value);
            }
        }
    }

    /// Takes the cheapest step that removes something from a function. Returns whether there was one.
    pub(crate) fn sweep(&mut self, editor: &mut Editor<'_>, function: Value) -> bool {
        if self.blocks.remove_small_loops(editor) || self.blocks.sweep(editor, function) {
            self.tidy(editor);
            return true;
        }
        let has_removed =
            objects::sweep(editor, function, self.suspects.remove(&function).unwrap_or_default());
        self.listen(editor, false);
        self.remove_unused(editor);
        has_removed
    }

    /// For a function whose blocks were not cut off by an edit.
    pub(crate) fn doubt_reachability(&mut self) {
        self.blocks.needs_sweep = true;
    }

    /// Until the run `is_over`, a function that a rule may yet call stays.
    pub(crate) fn remove_functions(&mut self, editor: &mut Editor<'_>, is_over: bool) {
        self.functions = functions::remove(editor, std::mem::take(&mut self.functions), is_over);
    }
}
