//! What earlier rewrites of a function have settled, so that later ones need not look again.

use rustc_hash::FxHashSet;

use super::{Footprint, Module, Value};

#[derive(Default)]
pub(crate) struct Notes {
    /// The block that `br exit` goes to.
    pub(crate) exit: Option<Value>,
    /// Neither the function's attributes nor its callers' deny any of this.
    admitted: Footprint,
    /// Blocks that go on to a new return, and in which nothing is `noreturn`.
    pub(crate) returning: FxHashSet<Value>,
    /// Nothing claims that its result is defined.
    pub(crate) has_undefined_result: bool,
    pub(crate) has_no_tail_calls: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Note<Block> {
    Exit(Block),
    /// Of a function, or without one of whatever is called indirectly.
    Admitted(Option<Value>, Footprint),
    Returning(Block),
    UndefinedResult(Value),
    NoTailCalls(Value),
    /// A term has written the annotations of a function.
    Restated,
}

impl Module {
    pub(crate) fn notes(&self, function: Value) -> Option<&Notes> {
        self.notes.get(&Some(function))
    }

    pub(crate) fn admitted(&self, callee: Option<Value>) -> Option<&Footprint> {
        self.notes.get(&callee).map(|notes| &notes.admitted)
    }

    /// Forgets what has been admitted, for when there are callers that have not heard of it.
    pub(crate) fn take_admitted(&mut self) -> Vec<(Option<Value>, Footprint)> {
        self.notes.iter_mut().map(|(&callee, notes)| (callee, std::mem::take(&mut notes.admitted))).collect()
    }

    pub(crate) fn note<Block>(&mut self, note: Note<Block>, resolve: impl Fn(Block) -> Value) {
        match note {
            Note::Exit(block) => {
                let block = resolve(block);
                self.notes_mut(self.home(block)).exit = Some(block);
            }
            Note::Admitted(callee, footprint) => self.notes_mut(callee).admitted = footprint,
            Note::Returning(block) => {
                let block = resolve(block);
                self.notes_mut(self.home(block)).returning.insert(block);
            }
            Note::UndefinedResult(function) => self.notes_mut(Some(function)).has_undefined_result = true,
            Note::NoTailCalls(function) => self.notes_mut(Some(function)).has_no_tail_calls = true,
            Note::Restated => self.symbols.changes.is_restated = true,
        }
    }

    /// For a function whose parameters or result have changed.
    pub(super) fn forget_notes(&mut self, function: Value) {
        if let Some(notes) = self.notes.get_mut(&Some(function)) {
            (notes.admitted, notes.has_undefined_result) = Default::default();
        }
    }

    fn notes_mut(&mut self, function: Option<Value>) -> &mut Notes {
        self.notes.entry(function).or_default()
    }
}
