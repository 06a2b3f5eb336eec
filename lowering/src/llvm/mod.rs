//! LLVM modules.
//!
//! The host borrows its module, from the reader or from another compiler. inkwell's typed values panic on
//! tokens and metadata, so instructions are walked with the C API and the shim, through handles that are never
//! null. Only the files that wrap LLVM's own pointers allow `unsafe`. They rest on one invariant: a handle that
//! is kept for a value is that of a live LLVM value until the export that removes the value.

mod annotations;
mod constants;
mod export;
mod handle;
mod host;
mod import;
mod inlining;
mod intrinsics;
mod link_files;
mod links;
mod live;
mod operations;
mod parts;
mod printer;
pub mod process;
mod reader;
mod recheck;
mod shim;
mod symbols;
#[cfg(test)]
mod tests;
mod trial;
mod type_handle;
mod types;
mod verifier;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use engine::ir::{Module, OperationId, Value};
use inkwell::context::Context;
use rustc_hash::FxHashMap;

pub use inkwell::support::get_llvm_version as version;

use self::handle::Handle;
pub use self::intrinsics::intrinsic_names;
pub use self::live::LiveModule;
pub use self::reader::claim_llvm;
use self::shim::Details;
use crate::{Document, Error, Format, Input, IsNamed, LinkFile, Timings};

struct Llvm<'c> {
    live: LiveModule<'c>,
    /// Whether it came in valid even with its triple.
    is_valid: bool,
    /// Whether its file had a ThinLTO summary.
    has_summary: bool,
    groups: parts::Groups,
    has_kernel_convention: bool,
    /// A change of a symbol reaches further than one function.
    has_changed_symbols: bool,
    /// Whether the functions that changed in earlier parts are valid; `None` if the module must be
    /// verified as a whole to tell.
    validity: Option<Result<(), String>>,
    /// Declarations that some part no longer uses. They go at the end, unless another does.
    orphans: BTreeSet<Handle>,
    printer: printer::Printer<'c>,
    links: Option<link_files::Links<'c>>,
    timings: Timings,

    // The rest belongs to the present part.
    /// By the index of a value; `None` for one that LLVM does not have yet.
    handles: Vec<Option<Handle>>,
    /// Functions, variables and constants.
    globals: FxHashMap<Handle, Value>,
    /// The arguments, blocks and instructions of the function that was last imported.
    locals: FxHashMap<Handle, Value>,
    types: types::Types,
    annotations: annotations::Shared,
    operations: FxHashMap<Details, OperationId>,
    /// The functions that have changed, and are still to be verified.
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
    let mut llvm = Llvm::new(parsed.module, parsed.is_valid, links, is_named)?;
    llvm.has_summary = parsed.has_summary;
    let mut module = llvm.import_first_part();
    let result = work(&mut module, &mut llvm);
    if input.is_last {
        std::mem::forget((llvm, module));
        std::mem::forget(context);
    }
    Ok(result)
}

/// Verifies a module that another compiler owns, imports it, and lends it to `work`. A panic leaves it valid.
pub fn borrow<T>(
    live: LiveModule<'_>,
    links: &[LinkFile],
    is_named: Option<IsNamed<'_>>,
    work: impl FnOnce(&mut Module, &mut dyn Document) -> T,
) -> Result<T, Error> {
    live.read_rest().map_err(Error::Damaged)?;
    let mut llvm = Llvm::new(live, verifier::input(live)?, links, is_named)?;
    let mut module = llvm.import_first_part();
    match panic::catch_unwind(AssertUnwindSafe(|| work(&mut module, &mut llvm))) {
        Ok(result) => Ok(result),
        Err(panic) => {
            llvm.give_up_invalid();
            panic::resume_unwind(panic)
        }
    }
}

impl<'c> Llvm<'c> {
    fn new(
        live: LiveModule<'c>,
        is_valid: bool,
        links: &'c [LinkFile],
        is_named: Option<IsNamed<'_>>,
    ) -> Result<Self, Error> {
        let links = link_files::Links::open(live, links, is_named)?;
        // Any two functions may come to share a linked one.
        let is_named = is_named.filter(|_| links.is_none());
        let start = Instant::now();
        let (orphans, timings, globals, operations, changed, inlinable) = Default::default();
        let mut llvm = Llvm {
            live,
            is_valid,
            has_summary: false,
            groups: parts::Groups::new(live.functions(true).collect(), is_named),
            has_kernel_convention: shim::gpufix_has_kernel_convention(live),
            has_changed_symbols: false,
            overloads: Default::default(),
            accepted: Vec::new(),
            validity: is_valid.then_some(Ok(())),
            orphans,
            printer: printer::Printer::new(live),
            links,
            annotations: Default::default(),
            timings,
            handles: Vec::with_capacity(Module::USUAL_VALUES),
            globals,
            locals: Default::default(),
            types: types::Types::new(live),
            operations,
            changed,
            inlinable,
        };
        llvm.timings.import = start.elapsed();
        Ok(llvm)
    }

    /// `None` if LLVM does not have the value.
    fn known(&self, value: Value) -> Option<Handle> {
        *self.handles.get(value.index())?
    }

    fn handle(&self, value: Value) -> Handle {
        self.known(value).expect("the value has been imported or exported")
    }

    fn record(&mut self, value: Value, handle: impl Into<Option<Handle>>) {
        if self.handles.len() == value.index() {
            return self.handles.push(handle.into());
        }
        if self.handles.len() < value.index() {
            self.handles.resize(value.index() + 1, None);
        }
        self.handles[value.index()] = handle.into();
    }
}

impl Document for Llvm<'_> {
    fn next_part(&mut self, module: &mut Module) -> bool {
        if self.groups.waiting.is_empty() {
            self.remove_orphans();
            return false;
        }
        let start = Instant::now();
        self.validity = self.verify_changes();
        self.timings.verify += start.elapsed();
        (self.changed, self.inlinable, self.overloads, self.annotations) = Default::default();
        self.handles.clear();
        self.globals.clear();
        self.operations.clear();
        self.accepted.clear();
        self.types = types::Types::new(self.live);
        module.clear();
        self.import_part(module);
        true
    }

    fn check(&self) -> Result<(), Error> {
        self.verify_changes().unwrap_or_else(|| verifier::module(self.live)).map_err(Error::InvalidOutput)
    }

    fn give_up_invalid(&mut self) -> Vec<String> {
        self.printer.forget();
        if let Some(links) = &self.links {
            links.settle();
        }
        let give_up = || verifier::give_up_invalid(self.live);
        if self.is_valid { give_up() } else { verifier::without_triple(self.live, give_up) }
    }

    fn write(&self, format: Format) -> Result<Vec<u8>, Error> {
        self.check()?;
        Ok(match format {
            Format::Bitcode => self.live.bitcode(),
            Format::Text => self.live.text(),
        })
    }

    fn timings(&self) -> Timings {
        self.timings
    }

    fn losses(&self) -> Vec<String> {
        let summary = "the ThinLTO summary is dropped; `opt --thinlto-bc` writes a new one";
        self.has_summary.then(|| summary.into()).into_iter().collect()
    }
}
