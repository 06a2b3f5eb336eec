//! Parses and verifies a module.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering};

use inkwell::context::Context;
use inkwell::llvm_sys::core::LLVMDisposeModule;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use super::live::LiveModule;
use super::shim::{self, Sink};
use super::{process, verifier, version};
use crate::{Error, Input, LinkFile};

/// Plain bitcode, and bitcode in Apple's wrapper.
const MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

pub(super) struct Parsed<'c> {
    /// The context frees it.
    pub(super) module: LiveModule<'c>,
    /// Whether it passes the verifier with its triple, and not only without.
    pub(super) is_valid: bool,
    /// Whether the file had a ThinLTO summary.
    pub(super) has_summary: bool,
}

/// Whether [`claim_llvm`] has been called.
static IS_CLAIMED: AtomicBool = AtomicBool::new(false);

/// Sets an option of LLVM's that spares bitcode with debug information two runs of the verifier. Only
/// a program that has LLVM to itself may call this, once, before it starts a thread.
pub fn claim_llvm() {
    // SAFETY: no other thread reads the option yet.
    unsafe { shim::gpufix_keep_debug_info() };
    IS_CLAIMED.store(true, Ordering::Relaxed);
}

pub(super) fn read<'c>(context: &'c Context, input: &Input<'c>) -> Result<Parsed<'c>, Error> {
    let (context, Input { name, bytes, .. }) = (context.raw(), *input);
    process::while_reading(|| {
        let (module, has_summary) = if is_bitcode(bytes) {
            let (has_summary, is_claimed) = (inspect(bytes)?, IS_CLAIMED.load(Ordering::Relaxed));
            // SAFETY: the context is ours, and is done with the bytes when the module goes.
            let read = |sink| unsafe {
                shim::gpufix_read_bitcode(context, name.into(), bytes.into(), is_claimed, sink)
            };
            (module_from(read).map_err(Error::Damaged)?, has_summary)
        } else {
            (read_text(context, name, bytes)?, false)
        };
        Ok(Parsed { module, is_valid: verifier::input(module)?, has_summary })
    })
}

/// Reads a file to link into the context of `beside`, of bitcode only the symbols. The caller owns the module.
pub(super) fn read_linked<'c>(beside: LiveModule<'c>, file: &'c LinkFile) -> Result<LiveModule<'c>, Error> {
    let (context, name, bytes) = (beside.context(), &*file.name, crate::content(&file.bytes)?);
    if !is_bitcode(bytes) {
        let module = read_text(context, name, bytes)?;
        // SAFETY: nothing else has the module.
        verifier::input(module).inspect_err(|_| unsafe { LLVMDisposeModule(module.raw()) })?;
        return Ok(module);
    }
    inspect(bytes)?;
    // SAFETY: the context is live, and the file outlives the module.
    module_from(|sink| unsafe { shim::gpufix_read_lazily(context, name.into(), bytes.into(), sink) })
        .map_err(Error::Damaged)
}

fn is_bitcode(bytes: &[u8]) -> bool {
    MAGICS.iter().any(|magic| bytes.starts_with(magic))
}

/// Refuses bitcode that is newer than this build, and tells whether it has a ThinLTO summary.
fn inspect(bitcode: &[u8]) -> Result<bool, Error> {
    let (has_summary, producer) = shim::text(|sink| shim::gpufix_inspect_bitcode(bitcode.into(), sink));
    // An older reader may well parse it, and drop what it does not know.
    newer(&producer).map_or(Ok(has_summary), Err)
}

fn read_text<'c>(context: LLVMContextRef, name: &str, text: &[u8]) -> Result<LiveModule<'c>, Error> {
    // SAFETY: the context is live, and the text is copied.
    module_from(|sink| unsafe { shim::gpufix_read_text(context, name.into(), text.into(), sink) }).map_err(
        |complaint| {
            if text.contains(&0) { Error::Binary } else { Error::Syntax(verifier::excerpt(&complaint)) }
        },
    )
}

/// Calls one of the shim's readers, which gives null after a complaint.
fn module_from<'c>(read: impl FnOnce(Sink) -> LLVMModuleRef) -> Result<LiveModule<'c>, String> {
    let (module, complaint) = shim::text(read);
    // SAFETY: the module is new, and lives as long as its context.
    unsafe { LiveModule::new(module.cast()) }.ok_or(complaint)
}

/// The error for a producer such as `LLVM22.1.2` that is newer than this build.
fn newer(producer: &str) -> Option<Error> {
    let (producer, ours) = (producer.strip_prefix("LLVM")?, version());
    let major = producer.split('.').next()?.parse().ok().filter(|&major| major > ours.0)?;
    Some(Error::Newer { producer: producer.into(), major, ours: format!("{}.{}.{}", ours.0, ours.1, ours.2) })
}
