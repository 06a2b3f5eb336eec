//! The C interface. `include/gpufix.h` is generated from these files, whose doc comments are its text.

#![allow(unsafe_code, non_camel_case_types)]
// The header states the one contract for all pointers, and the names in it are C's.
#![allow(clippy::missing_safety_doc, clippy::upper_case_acronyms)]

mod calls;
mod message;
mod result;
#[cfg(test)]
mod tests;

use std::ffi::{c_char, c_uint};

pub use calls::*;
pub use message::*;
pub use result::*;

/// The version of this library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn gpufix_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The major version of the LLVM that it was built for, which is that of the modules that it writes.
#[unsafe(no_mangle)]
pub extern "C" fn gpufix_llvm_version() -> c_uint {
    cfg_select! {
        feature = "llvm18" => 18,
        feature = "llvm19" => 19,
        feature = "llvm20" => 20,
        feature = "llvm21" => 21,
        feature = "llvm22" => 22,
    }
}
