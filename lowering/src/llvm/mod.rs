//! LLVM modules. All of the project's `unsafe` is in this module.
//!
//! inkwell owns the context and the module. Its typed values panic on tokens and metadata, so
//! instructions are walked with the C API and the shim. Every call rests on one invariant: a handle
//! that is kept for a value is that of a live LLVM value until the export that removes the value.

#![allow(unsafe_code)]

mod annotations;
mod constants;
mod export;
mod host;
mod import;
mod inlining;
mod intrinsics;
mod links;
mod operations;
mod parts;
mod printer;
pub mod process;
mod reader;
mod shim;
mod symbols;
#[cfg(test)]
mod tests;
mod trial;
mod types;
mod verifier;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use engine::ir::{Module, OperationId, Value};
use inkwell::context::Context;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use rustc_hash::FxHashMap;

pub use inkwell::support::get_llvm_version as version;

use self::shim::{Details, Handle};
use crate::{Document, Error, Format, Input, IsNamed, LinkFile, Timings};

/// Verifying a function walks its debug information anew, so past this many it is quicker to verify
/// a module that has any as a whole.
const MAX_VERIFIED_ALONE: usize = 2;

struct Llvm<'c> {
    parsed: reader::Parsed<'c>,
    context: LLVMContextRef,
    raw: LLVMModuleRef,
    groups: parts::Groups,
    has_kernel_convention: bool,
    /// A change of a symbol reaches further than one function.
    has_changed_symbols: bool,
    /// Whether the functions that changed in earlier parts are valid; `None` if the module must be
    /// verified as a whole to tell.
    verdict: Option<Result<(), String>>,
    /// Declarations that some part no longer uses. They go at the end, unless another does.
    orphans: BTreeSet<Handle>,
    printer: printer::Printer,
    links: Option<links::Links<'c>>,
    timings: Timings,

    // The rest belongs to the present part.
    /// By the index of a value; null for one that LLVM does not have yet.
    handles: Vec<Handle>,
    /// Functions, variables and constants.
    globals: FxHashMap<Handle, Value>,
    /// The arguments, blocks and instructions of the function that was last imported.
    locals: FxHashMap<Handle, Value>,
    types: types::Types,
    operations: FxHashMap<Details, OperationId>,
    /// The functions that have changed.
    changed: BTreeMap<Value, Handle>,
    inlinable: RefCell<FxHashMap<Value, bool>>,
    overloads: intrinsics::Overloads,
    /// The latest first.
    accepted: Vec<engine::Trial>,
}

pub(crate) fn open<T>(
    input: &Input<'_>,
    links: &[LinkFile],
    is_named: Option<IsNamed<'_>>,
    work: impl FnOnce(&mut Module, &mut dyn Document) -> T,
) -> Result<T, Error> {
    with_host(input, links, is_named, |module, host| work(module, host))
}

fn with_host<T>(
    input: &Input<'_>,
    links: &[LinkFile],
    is_named: Option<IsNamed<'_>>,
    work: impl FnOnce(&mut Module, &mut Llvm<'_>) -> T,
) -> Result<T, Error> {
    let context = Context::create();
    let parsed = reader::read(&context, input)?;
    let links = links::Links::open(&context, parsed.module.as_mut_ptr(), links, is_named)?;
    // Any two functions may come to share a linked one.
    let is_named = is_named.filter(|_| links.is_none());
    let (raw, start) = (parsed.module.as_mut_ptr(), Instant::now());
    let (orphans, timings, handles, globals, locals, operations, changed, inlinable) = Default::default();
    let mut llvm = Llvm {
        context: context.raw(),
        raw,
        groups: parts::Groups::new(import::functions(raw, true).collect(), is_named),
        // SAFETY: the module is live.
        has_kernel_convention: unsafe { shim::gpufix_has_kernel_convention(raw) },
        has_changed_symbols: false,
        overloads: Default::default(),
        accepted: Vec::new(),
        verdict: parsed.is_valid.then_some(Ok(())),
        orphans,
        printer: printer::Printer::new(raw),
        links,
        timings,
        handles,
        globals,
        locals,
        types: types::Types::new(context.raw()),
        operations,
        changed,
        inlinable,
        parsed,
    };
    llvm.timings.import = start.elapsed();
    let mut module = llvm.import_part();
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

    /// The verdict once the present part is counted in.
    fn verify_changes(&self) -> Option<Result<(), String>> {
        let has_debug_info = self.parsed.module.get_global_metadata_size("llvm.dbg.cu") > 0;
        if has_debug_info && self.changed.len() > MAX_VERIFIED_ALONE {
            return None;
        }
        let earlier = self.verdict.clone()?;
        Some(
            earlier
                .and_then(|()| self.changed.values().try_for_each(|&function| verifier::function(function))),
        )
    }
}

impl Document for Llvm<'_> {
    fn next_part(&mut self, module: &mut Module) -> bool {
        if self.groups.waiting.is_empty() {
            self.remove_orphans();
            return false;
        }
        let start = Instant::now();
        self.verdict = self.verify_changes();
        self.timings.verify += start.elapsed();
        (self.handles, self.globals, self.operations, self.changed, self.inlinable, self.overloads) =
            Default::default();
        self.accepted.clear();
        self.types = types::Types::new(self.context);
        *module = self.import_part();
        true
    }

    fn write(&self, format: Format) -> Result<Vec<u8>, Error> {
        let module = &self.parsed.module;
        self.verify_changes().unwrap_or_else(|| verifier::module(module)).map_err(Error::InvalidOutput)?;
        Ok(match format {
            Format::Bitcode => shim::bytes(|sink| unsafe { shim::gpufix_write_bitcode(self.raw, sink) }).1,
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
