//! Names that end with the parentheses in which they are bound.

use super::mistakes::declared_twice;
use super::names::{Binding, FrameId};
use super::{Elaborated, Elaborator};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::Word;

/// A name that can no longer be used.
pub(super) struct Ended<'a, 's> {
    pub(super) frame: FrameId,
    pub(super) binding: Binding<'a, 's>,
}

impl<'a, 's> Elaborator<'a, 's> {
    /// Runs `work`, and ends the names that it binds. An argument of a `def` binds them in its own frame.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Elaborated<T>) -> Elaborated<T> {
        let known: Vec<usize> = self.frames.iter().map(|frame| frame.bindings.len()).collect();
        let result = work(self);
        for (index, (frame, known)) in self.frames.iter_mut().zip(known).enumerate() {
            let ended = frame.bindings.drain(known..);
            self.ended.extend(ended.map(|binding| Ended { frame: FrameId::new(index), binding }));
        }
        result
    }

    /// The error for a use of `name`, if it is a name that has ended.
    pub(super) fn used_after_end(&self, name: &str, span: Span, frame: FrameId) -> Option<Diagnostic> {
        let home = self.home(frame);
        let ended = self.ended.iter().rfind(|ended| ended.frame == home && ended.binding.name == name)?;
        let error = Diagnostic::error(span, format!("`{name}` is used outside the parentheses that bind it"));
        let help = if name.starts_with('%') {
            format!("bind it before them, or make it their value, as in `{name} = (…; VALUE)`")
        } else {
            "move this inside them".into()
        };
        Some(error.label(ended.binding.span, "bound here").help(help))
    }

    /// Checks that the variable of a loop or a `for` hides no other name.
    pub(super) fn check_new_name(&mut self, name: Word<'s>, frame: FrameId) -> Elaborated<()> {
        match self.bindings(frame).iter().find(|known| known.name == name.text) {
            Some(earlier) => Err(declared_twice(name, earlier.span).help("choose another name")),
            None => Ok(()),
        }
    }
}
