//! Describes values for messages.

use std::cell::Cell;
use std::ffi::c_void;

use engine::Place;
use inkwell::llvm_sys::prelude::LLVMModuleRef;

use super::shim::{self, Handle};

/// Holds LLVM's numbering of unnamed values, which is made when it is first needed.
pub(super) struct Printer {
    module: LLVMModuleRef,
    tracker: Cell<Option<*mut c_void>>,
}

impl Printer {
    pub(super) fn new(module: LLVMModuleRef) -> Self {
        Printer { module, tracker: Cell::new(None) }
    }

    /// Must be called when the module changes.
    pub(super) fn forget(&self) {
        self.tracker.take().into_iter().for_each(|tracker| unsafe { shim::gpufix_drop_tracker(tracker) });
    }

    pub(super) fn place(&self, function: Handle, block: Option<Handle>, value: Handle) -> Place {
        let tracker = self.tracker.get().unwrap_or_else(|| unsafe { shim::gpufix_tracker(self.module) });
        self.tracker.set(Some(tracker));
        let print =
            |value| shim::text(|sink| unsafe { shim::gpufix_print(tracker, function, value, sink) }).1;
        let (_, source) = shim::text(|sink| unsafe { shim::gpufix_source(function, value, sink) });
        Place {
            function: print(function),
            block: block.map(print).unwrap_or_default(),
            text: print(value).split_whitespace().collect::<Vec<_>>().join(" "),
            source: source.lines().map(String::from).collect(),
        }
    }
}

impl Drop for Printer {
    fn drop(&mut self) {
        self.forget();
    }
}
