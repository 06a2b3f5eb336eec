//! The files to link. `shim/linking.cpp` resolves names and copies definitions; this shows them to the engine.

use std::ffi::c_void;

use engine::Linker;
use engine::ir::{Linkage, Module, Value};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMModuleRef;
use rustc_hash::FxHashMap;

use super::import::name;
use super::live::LiveModule;
use super::shim::{self, Handle, Sink, Text};
use super::{Llvm, process, reader, verifier};
use crate::{Error, IsNamed, LinkFile};

/// A question about a name, for the shim to ask.
#[repr(C)]
struct NameTest<'a>(&'a IsNamed<'a>, extern "C" fn(&IsNamed<'_>, Text<'_>) -> bool);

impl<'a> NameTest<'a> {
    fn new(test: &'a IsNamed<'a>) -> Self {
        extern "C" fn answer(test: &IsNamed<'_>, name: Text<'_>) -> bool {
            test(&name.read())
        }
        NameTest(test, answer)
    }
}

// A `NameTest` is two pointers, and the shim only hands the first back.
#[expect(improper_ctypes)]
unsafe extern "C" {
    fn gpufix_links(module: LLVMModuleRef) -> *mut c_void;
    fn gpufix_drop_links(links: *mut c_void);
    fn gpufix_links_add(links: *mut c_void, file: LLVMModuleRef);
    fn gpufix_links_leave_out(links: *mut c_void, file: usize);
    fn gpufix_links_await(links: *mut c_void, name: Text<'_>) -> bool;
    fn gpufix_links_offer(links: *mut c_void, name: Text<'_>) -> isize;
    fn gpufix_links_may_supply(links: *mut c_void, is_built: NameTest<'_>) -> bool;
    fn gpufix_links_declare(links: *mut c_void, name: Text<'_>, anew: bool) -> Handle;
    fn gpufix_links_set_tailored(links: *mut c_void, functions: *const Handle, count: usize);
    fn gpufix_links_source(links: *mut c_void, symbol: Handle) -> Handle;
    fn gpufix_links_gather(links: *mut c_void);
    fn gpufix_links_next(links: *mut c_void) -> isize;
    fn gpufix_links_define(links: *mut c_void, is_built: NameTest<'_>, complaint: Sink) -> Handle;
    fn gpufix_links_settle(links: *mut c_void, used: Sink);
    fn gpufix_links_prune(links: *mut c_void, linked: *const Handle, count: usize, erased: Sink);
    fn gpufix_links_left_over(links: *mut c_void, complaint: Sink);
}

/// It must be dropped before the module's context.
pub(super) struct Links<'c> {
    raw: *mut c_void,
    files: &'c [LinkFile],
    /// The name of the file that each symbol was defined or declared from.
    sources: FxHashMap<Value, &'c str>,
    /// By a file's definition.
    first_copies: FxHashMap<Handle, Value>,
}

impl<'c> Links<'c> {
    /// Reads what the files define, but of bitcode no body. `None` if they can have nothing for this module.
    pub(super) fn open(
        module: LiveModule<'c>,
        files: &'c [LinkFile],
        is_named: Option<IsNamed<'_>>,
    ) -> Result<Option<Self>, Error> {
        if files.is_empty() {
            return Ok(None);
        }
        let (sources, first_copies) = Default::default();
        // SAFETY: the module is live.
        let links = Links { raw: unsafe { gpufix_links(module.raw()) }, files, sources, first_copies };
        for file in files {
            let read = process::while_linking(&file.name, || reader::read_linked(module, file));
            let read = read.map_err(|why| Error::Link { file: file.name.clone(), why: why.into() })?;
            // SAFETY: nothing else owns what was read, and its bytes outlive `links`.
            unsafe { gpufix_links_add(links.raw, read.raw()) };
        }
        // SAFETY: the shim asks during the call only.
        let may_supply = |is_named| unsafe { gpufix_links_may_supply(links.raw, NameTest::new(&is_named)) };
        Ok(is_named.is_none_or(may_supply).then_some(links))
    }

    pub(super) fn source(&self, symbol: Value) -> Option<&'c str> {
        self.sources.get(&symbol).copied()
    }

    /// The first file that defines a name.
    fn offering(&self, name: &str) -> Option<&'c str> {
        // SAFETY: it only looks the name up.
        let number = usize::try_from(unsafe { gpufix_links_offer(self.raw, name.into()) }).ok()?;
        Some(&self.files[number].name)
    }

    /// Lists the debug information of what has been defined, and returns the symbols that it uses.
    pub(super) fn settle(&self) -> Vec<Handle> {
        // SAFETY: the module and the files are live.
        handles(|sink| unsafe { gpufix_links_settle(self.raw, sink) })
    }

    pub(super) fn awaits(&self, name: &str) -> bool {
        // SAFETY: it only looks the name up.
        unsafe { gpufix_links_await(self.raw, name.into()) }
    }
}

impl Drop for Links<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else has it, and the context is still there.
        unsafe { gpufix_drop_links(self.raw) };
    }
}

/// Calls a function that writes the addresses of values.
fn handles(call: impl FnOnce(Sink)) -> Vec<Handle> {
    let ((), addresses) = shim::bytes(call);
    addresses.as_chunks().0.iter().map(|&bytes| usize::from_ne_bytes(bytes) as Handle).collect()
}

fn is_function(symbol: Handle) -> bool {
    // SAFETY: the symbol is live.
    !unsafe { LLVMIsAFunction(symbol) }.is_null()
}

impl<'c> Llvm<'c> {
    fn links(&self) -> &Links<'c> {
        self.links.as_ref().expect("only a host with files to link is a linker")
    }

    fn note_source(&mut self, module: &mut Module, symbol: Value, file: &'c str) {
        let handle = self.handle(symbol);
        let Some(links) = &mut self.links else { return };
        links.sources.insert(symbol, file);
        // SAFETY: it only looks the address up.
        let source = unsafe { gpufix_links_source(links.raw, handle) };
        if !source.is_null() {
            module.set_first_copy(symbol, *links.first_copies.entry(source).or_insert(symbol));
        }
    }

    /// Unless `anew`, this gives the last declaration or copy that there is.
    fn declare_linked(&mut self, module: &mut Module, name: &str, anew: bool) -> Option<Value> {
        // SAFETY: it adds a declaration at most.
        let symbol = unsafe { gpufix_links_declare(self.links().raw, name.into(), anew) };
        (!symbol.is_null()).then(|| self.import_global(module, symbol, 0))
    }

    /// The shim must be told anew after each export, which may put other functions in their places.
    fn tell_tailored(&self, module: &Module) {
        let functions =
            Vec::from_iter(module.tailored().map(|it| self.handle(it)).filter(|it| !it.is_null()));
        // SAFETY: it only compares the addresses.
        unsafe { gpufix_links_set_tailored(self.links().raw, functions.as_ptr(), functions.len()) };
    }

    /// Defines the next symbol that is needed, if there is one. Returns it and the name of its file.
    fn define_next(&mut self, is_built: IsNamed<'_>) -> Result<Option<(Handle, &'c str)>, String> {
        let &Links { raw, files, .. } = self.links();
        // SAFETY: it only looks at the queue.
        let Ok(number) = usize::try_from(unsafe { gpufix_links_next(raw) }) else { return Ok(None) };
        let file = files[number].name.as_str();
        process::while_linking(file, || {
            // SAFETY: the queue is not empty, and the shim asks during the call only.
            let (symbol, complaint) =
                shim::text(|sink| unsafe { gpufix_links_define(raw, NameTest::new(&is_built), sink) });
            if symbol.is_null() {
                return Err(complaint);
            }
            // As in the input, a target's own rule may be broken until a workaround has mended it.
            if is_function(symbol) && verifier::function(symbol).is_err() {
                self.is_valid = false;
                verifier::without_triple(self.live, || verifier::function(symbol)).map_err(|why| {
                    format!("cannot link `@{}` from `{file}`: it fails LLVM's verifier\n{why}", name(symbol))
                })?;
            }
            Ok(Some((symbol, file)))
        })
    }
}

impl Linker for Llvm<'_> {
    fn leave_out(&mut self, item: usize) {
        let &Links { raw, files, .. } = self.links();
        if let Some(number) = files.iter().position(|file| file.item == Some(item)) {
            // SAFETY: there is such a file, and nothing has been linked yet.
            unsafe { gpufix_links_leave_out(raw, number) };
        }
    }

    fn offers(&self, symbol: Value, name: &str) -> bool {
        self.links().source(symbol).is_some() || self.links().offering(name).is_some()
    }

    fn declare(&mut self, module: &mut Module, name: &str) -> Option<Value> {
        let file = self.links().offering(name)?;
        let mut symbol = self.declare_linked(module, name, false)?;
        if module.is_tailored(symbol) {
            symbol = self.declare_linked(module, name, true)?;
        }
        if module.is_removed(symbol) {
            return None;
        }
        self.note_source(module, symbol, file);
        Some(symbol)
    }

    fn link(&mut self, module: &mut Module, is_built: IsNamed<'_>) -> Result<Vec<Value>, String> {
        let (raw, mut defined) = (self.links().raw, Vec::new());
        self.tell_tailored(module);
        // SAFETY: it only fills the queue.
        unsafe { gpufix_links_gather(raw) };
        while let Some((symbol, file)) = self.define_next(is_built)? {
            defined.push(symbol);
            let value = self.import_global(module, symbol, 0);
            self.note_source(module, value, file);
        }
        if defined.is_empty() {
            return Ok(Vec::new());
        }
        let used = self.links().settle();
        self.printer.forget();
        self.verdict = None;
        // A linked variable can hold the address of a function that was there.
        for &symbol in defined.iter().chain(&used) {
            let value = self.import_global(module, symbol, 0);
            module.forget_global(value);
            if is_function(symbol) {
                // SAFETY: the function is live.
                module.set_linkage(value, Linkage::from_bits_retain(unsafe { shim::gpufix_linkage(symbol) }));
            }
        }
        let defined = Vec::from_iter(defined.into_iter().map(|symbol| self.globals[&symbol]));
        for &symbol in &defined {
            module.forget_definition(symbol);
            if module.is_function(symbol) {
                self.import_body(module, symbol);
            }
        }
        Ok(defined)
    }

    fn prune(&mut self, module: &mut Module) {
        self.remove_orphans();
        let (raw, linked) = (self.links().raw, Vec::from_iter(module.linked().map(|it| self.handle(it))));
        // SAFETY: all are live. Of those that are erased, only the addresses are used.
        let erased = handles(|sink| unsafe { gpufix_links_prune(raw, linked.as_ptr(), linked.len(), sink) });
        for symbol in erased.iter().filter_map(|symbol| self.globals.remove(symbol)) {
            module.forget_symbol(symbol);
            self.changed.remove(&symbol);
            self.handles[symbol.index()] = Handle::default();
        }
        if !erased.is_empty() {
            // Constants have gone with the symbols, and another value may come to have the address of one.
            self.globals.retain(|_, &mut value| module.name(value).is_some());
            self.operations.clear();
            self.printer.forget();
        }
    }

    fn finish(&mut self, module: &mut Module) -> Result<(), String> {
        self.prune(module);
        self.tell_tailored(module);
        // SAFETY: it changes nothing.
        let ((), complaint) = shim::text(|sink| unsafe { gpufix_links_left_over(self.links().raw, sink) });
        if complaint.is_empty() { Ok(()) } else { Err(complaint) }
    }
}
