//! The files to link. `shim/linking.cpp` resolves their names and copies their definitions.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::NonNull;

use engine::ir::Value;
use rustc_hash::FxHashMap;

use super::handle::{self, Handle};
use super::live::LiveModule;
use super::shim::{self, Sink, Text};
use super::{process, reader};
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

/// The shim's state, which one [`Links`] owns.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Linker(NonNull<c_void>);

// A `NameTest` is two pointers, and the shim only hands the first back.
#[expect(improper_ctypes)]
unsafe extern "C" {
    safe fn gpufix_links(module: LiveModule<'_>) -> Linker;
    fn gpufix_drop_links(links: Linker);
    fn gpufix_links_add(links: Linker, file: LiveModule<'_>);
    safe fn gpufix_links_leave_out(links: Linker, file: usize);
    safe fn gpufix_links_await(links: Linker, name: Text<'_>) -> bool;
    safe fn gpufix_links_offer(links: Linker, name: Text<'_>) -> isize;
    safe fn gpufix_links_may_supply(links: Linker, is_built: NameTest<'_>) -> bool;
    safe fn gpufix_links_declare(links: Linker, name: Text<'_>, anew: bool) -> Option<Handle>;
    fn gpufix_links_set_tailored(links: Linker, functions: *const Handle, count: usize);
    safe fn gpufix_links_source(links: Linker, symbol: Handle) -> Option<Handle>;
    safe fn gpufix_links_gather(links: Linker);
    safe fn gpufix_links_next(links: Linker) -> isize;
    safe fn gpufix_links_define(links: Linker, is_built: NameTest<'_>, complaint: Sink) -> Option<Handle>;
    safe fn gpufix_links_settle(links: Linker, used: Sink);
    fn gpufix_links_prune(links: Linker, linked: *const Handle, count: usize, erased: Sink);
    safe fn gpufix_links_left_over(links: Linker, complaint: Sink);
}

/// It must be dropped before the module's context.
pub(super) struct Links<'c> {
    raw: Linker,
    files: &'c [LinkFile],
    /// The name of the file that each symbol was defined or declared from.
    pub(super) sources: FxHashMap<Value, &'c str>,
    /// By a file's definition.
    pub(super) first_copies: FxHashMap<Handle, Value>,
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
        let links = Links { raw: gpufix_links(module), files, sources, first_copies };
        for file in files {
            let read = process::while_linking(&file.name, || reader::read_linked(module, file));
            let read = read.map_err(|why| Error::Link { file: file.name.clone(), why: why.into() })?;
            // SAFETY: nothing else owns what was read, and its bytes outlive `links`.
            unsafe { gpufix_links_add(links.raw, read) };
        }
        let may_supply = |is_named| gpufix_links_may_supply(links.raw, NameTest::new(&is_named));
        Ok(is_named.is_none_or(may_supply).then_some(links))
    }

    pub(super) fn source(&self, symbol: Value) -> Option<&'c str> {
        self.sources.get(&symbol).copied()
    }

    /// The first file that defines a name.
    pub(super) fn offering(&self, name: &str) -> Option<&'c str> {
        let number = usize::try_from(gpufix_links_offer(self.raw, name.into())).ok()?;
        Some(&self.files[number].name)
    }

    /// Lists the debug information of what has been defined, and returns the symbols that it uses.
    pub(super) fn settle(&self) -> Vec<Handle> {
        handle::collect(|sink| gpufix_links_settle(self.raw, sink)).1
    }

    pub(super) fn awaits(&self, name: &str) -> bool {
        gpufix_links_await(self.raw, name.into())
    }

    /// Leaves out the file of a `link` item. Nothing has been linked yet.
    pub(super) fn leave_out(&self, item: usize) {
        if let Some(number) = self.files.iter().position(|file| file.item == Some(item)) {
            gpufix_links_leave_out(self.raw, number);
        }
    }

    /// The definition in a file that a symbol stems from.
    pub(super) fn original(&self, symbol: Handle) -> Option<Handle> {
        gpufix_links_source(self.raw, symbol)
    }

    /// Unless `anew`, this gives the last declaration or copy that there is.
    pub(super) fn declare(&self, name: &str, anew: bool) -> Option<Handle> {
        gpufix_links_declare(self.raw, name.into(), anew)
    }

    pub(super) fn set_tailored(&self, functions: &[Handle]) {
        // SAFETY: it only compares the addresses.
        unsafe { gpufix_links_set_tailored(self.raw, functions.as_ptr(), functions.len()) };
    }

    /// Queues what the module uses and only declares.
    pub(super) fn gather(&self) {
        gpufix_links_gather(self.raw);
    }

    /// The name of the file that has the next symbol of the queue.
    pub(super) fn next_file(&self) -> Option<&'c str> {
        Some(&self.files[usize::try_from(gpufix_links_next(self.raw)).ok()?].name)
    }

    /// Defines that symbol.
    pub(super) fn define_next(&self, is_built: IsNamed<'_>) -> Result<Handle, String> {
        let (symbol, complaint) =
            shim::text(|sink| gpufix_links_define(self.raw, NameTest::new(&is_built), sink));
        symbol.ok_or(complaint)
    }

    /// Erases those of the linked symbols that nothing needs. Their handles are good only for comparing.
    pub(super) fn prune(&self, linked: &[Handle]) -> Vec<Handle> {
        // SAFETY: the list has this length.
        handle::collect(|sink| unsafe { gpufix_links_prune(self.raw, linked.as_ptr(), linked.len(), sink) }).1
    }

    /// Fails if something that a file defines is still only declared.
    pub(super) fn check_left_over(&self) -> Result<(), String> {
        let ((), complaint) = shim::text(|sink| gpufix_links_left_over(self.raw, sink));
        if complaint.is_empty() { Ok(()) } else { Err(complaint) }
    }
}

impl Drop for Links<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else has it, and the context is still there.
        unsafe { gpufix_drop_links(self.raw) };
    }
}
