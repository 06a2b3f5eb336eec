//! Describes values for messages.

#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::ffi::c_void;

use engine::{Frame, Place};

use super::handle::Handle;
use super::live::LiveModule;
use super::shim;

/// Holds LLVM's numbering of unnamed values, which is made when it is first needed. It must be
/// dropped before the module's context.
pub(super) struct Printer<'c> {
    module: LiveModule<'c>,
    tracker: OnceCell<*mut c_void>,
}

impl<'c> Printer<'c> {
    pub(super) fn new(module: LiveModule<'c>) -> Self {
        Printer { module, tracker: OnceCell::new() }
    }

    /// Must be called when a function changes or goes. It takes no time to speak of, but the next place
    /// has its function numbered anew.
    pub(super) fn forget(&self) {
        if let Some(&tracker) = self.tracker.get() {
            // SAFETY: the tracker lives as long as `self`, and does not read the function that it forgets.
            unsafe { shim::gpufix_forget_locals(tracker) };
        }
    }

    /// The value is in `function`, if there is one.
    fn print(&self, function: Option<Handle>, value: Handle) -> String {
        // SAFETY: the module outlives the printer.
        let tracker = *self.tracker.get_or_init(|| unsafe { shim::gpufix_tracker(self.module) });
        // SAFETY: the handles are live, and the shim leaves the module as it found it.
        shim::text(|sink| unsafe { shim::gpufix_print(tracker, function, value, sink) }).1
    }

    /// The name or the number of a live symbol.
    pub(super) fn symbol(&self, symbol: Handle) -> String {
        self.print(None, symbol)
    }

    /// `block` and `value` are in `function`.
    pub(super) fn place(&self, function: Handle, block: Option<Handle>, value: Handle) -> Place {
        let print = |value| self.print(Some(function), value);
        Place {
            function: print(function),
            block: block.map(print).unwrap_or_default(),
            text: print(value).split_whitespace().collect::<Vec<_>>().join(" "),
            source: frames(Some(function), value),
            linked_from: None,
            handle: value.raw().expose_provenance(),
        }
    }
}

/// The source location of a live value, then those that it was inlined into. A value without one has the first
/// line of `function`, if there is one.
pub(super) fn frames(function: Option<Handle>, value: Handle) -> Vec<Frame> {
    let ((), text) = shim::text(|sink| shim::gpufix_frames(function, value, sink));
    let fields: Vec<_> = text.split('\0').collect();
    let frame = |&[function, file, line, column]: &[&str; 4]| Frame {
        function: function.into(),
        file: file.into(),
        line: line.parse().unwrap_or(0),
        column: column.parse().unwrap_or(0),
    };
    fields.as_chunks().0.iter().map(frame).collect()
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        if let Some(tracker) = self.tracker.take() {
            // SAFETY: nothing else has the tracker, and the context is still there.
            unsafe { shim::gpufix_drop_tracker(tracker) };
        }
    }
}
