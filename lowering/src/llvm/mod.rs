//! LLVM modules. All of the project's `unsafe` is in this module.
//!
//! inkwell owns the context and the module. Its typed values panic on tokens and metadata, so
//! instructions are walked with the C API and the shim. Every call rests on one invariant: a handle
//! that is kept for a value is that of a live LLVM value until the export that removes the value.

#![allow(unsafe_code)]

mod constants;
mod export;
mod host;
mod import;
mod intrinsics;
mod operations;
mod printer;
pub mod process;
mod reader;
mod shim;
mod types;
mod verifier;

use std::cell::RefCell;
use std::time::Instant;

use dsl::Level;
use engine::ir::{Module, OperationId, Value};
use inkwell::context::Context;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use rustc_hash::FxHashMap;

pub use inkwell::support::get_llvm_version as version;

use self::shim::{Details, Handle};
use crate::{Document, Error, Format, Input, Timings};

/// Verifying a function walks its debug information anew, so past this many it is quicker to verify
/// a module that has any as a whole.
const MAX_VERIFIED_ALONE: usize = 2;

struct Llvm<'c> {
    parsed: reader::Parsed<'c>,
    context: LLVMContextRef,
    raw: LLVMModuleRef,
    /// By the index of a value; null for one that LLVM does not have yet.
    handles: Vec<Handle>,
    /// Functions, variables and constants.
    globals: FxHashMap<Handle, Value>,
    /// The arguments, blocks and instructions of the function that was last imported.
    locals: FxHashMap<Handle, Value>,
    types: types::Types,
    operations: FxHashMap<Details, OperationId>,
    /// The functions that have changed, in order; `None` for one that has since been removed.
    changed: std::collections::BTreeMap<Value, Option<Handle>>,
    inlinable: RefCell<FxHashMap<Value, bool>>,
    printer: printer::Printer,
    timings: Timings,
}

pub(crate) fn open<T>(
    input: &Input<'_>,
    work: impl FnOnce(&mut Module, &mut dyn Document) -> T,
) -> Result<T, Error> {
    let context = Context::create();
    let parsed = reader::read(&context, input)?;
    let triple = parsed.module.get_triple().as_str().to_string_lossy().into_owned();
    let mut module = Module::new(Level::Llvm, triple.split('-').next().unwrap_or_default());
    let raw = parsed.module.as_mut_ptr();
    let (handles, globals, locals, operations, changed, inlinable) = Default::default();
    let (types, printer) = (types::Types::new(context.raw()), printer::Printer::new(raw));
    let mut llvm = Llvm {
        parsed,
        context: context.raw(),
        raw,
        handles,
        globals,
        locals,
        types,
        operations,
        changed,
        inlinable,
        printer,
        timings: Timings::default(),
    };
    let start = Instant::now();
    llvm.import(&mut module);
    llvm.timings.import = start.elapsed();
    let result = work(&mut module, &mut llvm);
    if input.is_last {
        std::mem::forget((llvm, module));
        std::mem::forget(context);
    }
    Ok(result)
}

impl Llvm<'_> {
    /// Null if LLVM does not have the value.
    fn handle(&self, value: Value) -> Handle {
        self.handles.get(value.index()).copied().unwrap_or_default()
    }

    fn record(&mut self, value: Value, handle: Handle) {
        if self.handles.len() <= value.index() {
            self.handles.resize(value.index() + 1, Handle::default());
        }
        self.handles[value.index()] = handle;
    }
}

impl Document for Llvm<'_> {
    fn write(&self, format: Format) -> Result<Vec<u8>, Error> {
        let module = &self.parsed.module;
        let is_cheap =
            self.changed.len() <= MAX_VERIFIED_ALONE || module.get_global_metadata_size("llvm.dbg.cu") == 0;
        match self.parsed.is_valid && is_cheap {
            true => self.changed.values().flatten().try_for_each(|&function| verifier::function(function)),
            false => verifier::module(module),
        }
        .map_err(Error::InvalidOutput)?;
        Ok(match format {
            Format::Bitcode => module.write_bitcode_to_memory().as_slice().into(),
            Format::Text => module.print_to_string().to_bytes().into(),
        })
    }

    fn timings(&self) -> Timings {
        self.timings
    }

    fn losses(&self) -> Vec<String> {
        let summary = "the ThinLTO summary is dropped; `opt --thinlto-bc` writes a new one";
        self.parsed.has_summary.then(|| summary.into()).into_iter().collect()
    }
}
