//! Parses and verifies a module.

use std::mem::ManuallyDrop;
use std::sync::Once;

use inkwell::context::Context;
use inkwell::llvm_sys::prelude::LLVMModuleRef;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;

use super::{process, shim, verifier, version};
use crate::{Error, Input, LinkFile};

/// Plain bitcode, and bitcode in Apple's wrapper.
const MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

pub(super) struct Parsed<'c> {
    /// The context frees it. Dropping it would link LLVM's JIT and its back ends, whose static
    /// constructors every run would pay for.
    pub(super) module: ManuallyDrop<Module<'c>>,
    /// Whether it passes the verifier even with its triple.
    pub(super) is_valid: bool,
    pub(super) has_summary: bool,
}

pub(super) fn read<'c>(context: &'c Context, input: &Input<'_>) -> Result<Parsed<'c>, Error> {
    static OPTIONS: Once = Once::new();
    // SAFETY: it sets an option of LLVM's, and every thread that reads waits here until it has.
    OPTIONS.call_once(|| unsafe { shim::gpufix_keep_debug_info() });
    process::while_reading(|| parse_and_verify(context, input))
}

fn parse_and_verify<'c>(context: &'c Context, input: &Input<'_>) -> Result<Parsed<'c>, Error> {
    let is_bitcode = MAGICS.iter().any(|magic| input.bytes.starts_with(magic));
    // SAFETY: the shim reads the bytes during the call only.
    let (has_summary, producer) =
        shim::text(|sink| is_bitcode && unsafe { shim::gpufix_inspect_bitcode(input.bytes.into(), sink) });
    // An older reader may not notice what it misreads.
    if let Some(error) = newer(&producer) {
        return Err(error);
    }
    // The text parser needs the terminating zero that a copy has.
    let buffer = match is_bitcode {
        true => MemoryBuffer::create_from_memory_range(input.bytes, input.name),
        false => MemoryBuffer::create_from_memory_range_copy(input.bytes, input.name),
    };
    let module = context.create_module_from_ir(buffer).map(ManuallyDrop::new).map_err(|complaint| {
        let complaint = complaint.to_string_lossy();
        match is_bitcode {
            true => Error::Damaged(
                complaint.split_once("error: ").map_or(&*complaint, |(_, why)| why).trim().into(),
            ),
            false if input.bytes.contains(&0) => Error::Binary,
            false => Error::Syntax(verifier::excerpt(&complaint)),
        }
    })?;
    let is_valid = module.verify().is_ok();
    if !is_valid {
        verifier::without_triple(&module, || verifier::module(&module)).map_err(Error::InvalidInput)?;
    }
    Ok(Parsed { module, is_valid, has_summary })
}

/// Reads a file to link, of bitcode only the symbols. The caller owns the module, which the file must outlive.
pub(super) fn read_linked(context: &Context, file: &LinkFile) -> Result<LLVMModuleRef, Error> {
    let (name, bytes) = (&*file.name, crate::content(&file.bytes)?);
    if !MAGICS.iter().any(|magic| bytes.starts_with(magic)) {
        return Ok(parse_and_verify(context, &Input { name, bytes, is_last: false })?.module.as_mut_ptr());
    }
    // SAFETY: the shim reads the bytes during the call only.
    let (_, producer) = shim::text(|sink| unsafe { shim::gpufix_inspect_bitcode(bytes.into(), sink) });
    if let Some(error) = newer(&producer) {
        return Err(error);
    }
    // SAFETY: the context is live.
    let (module, complaint) = shim::text(|sink| unsafe {
        shim::gpufix_read_lazily(context.raw(), name.into(), bytes.into(), sink)
    });
    if module.is_null() { Err(Error::Damaged(complaint)) } else { Ok(module) }
}

/// The error for a producer such as `LLVM22.1.2` that is newer than this build.
fn newer(producer: &str) -> Option<Error> {
    let (producer, ours) = (producer.strip_prefix("LLVM")?, version());
    let major = producer.split('.').next()?.parse().ok().filter(|&major| major > ours.0)?;
    Some(Error::Newer { producer: producer.into(), major, ours: format!("{}.{}.{}", ours.0, ours.1, ours.2) })
}
