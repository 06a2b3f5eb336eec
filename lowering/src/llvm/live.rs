//! A module that someone else owns.

use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::ptr::NonNull;

use inkwell::llvm_sys::LLVMModule;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use super::shim;

/// An LLVM module that is lent for `'a`, to this thread alone.
#[derive(Clone, Copy)]
pub struct LiveModule<'a>(NonNull<LLVMModule>, PhantomData<&'a mut LLVMModule>);

impl<'a> LiveModule<'a> {
    /// `None` for a null pointer.
    ///
    /// # Safety
    /// Any other must be an `LLVMModuleRef` of the LLVM that this code is linked to. The module must live for
    /// `'a`, and nothing else may use its context meanwhile.
    pub unsafe fn new(module: *mut c_void) -> Option<Self> {
        NonNull::new(module.cast()).map(|module| LiveModule(module, PhantomData))
    }

    pub(super) fn raw(self) -> LLVMModuleRef {
        self.0.as_ptr()
    }

    pub(super) fn context(self) -> LLVMContextRef {
        // SAFETY: the module is live.
        unsafe { LLVMGetModuleContext(self.raw()) }
    }

    /// What its owner calls it.
    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: the module is live, and its name has this length.
        unsafe { shim::lossy(LLVMGetModuleIdentifier(self.raw(), &mut length).cast(), length) }
    }

    pub(super) fn triple(self) -> CString {
        // SAFETY: the module is live, and the text is copied at once.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw())) }.into()
    }

    pub(super) fn set_triple(self, triple: &CStr) {
        // SAFETY: the module is live, and copies the text.
        unsafe { LLVMSetTarget(self.raw(), triple.as_ptr()) }
    }

    pub(super) fn has_debug_info(self) -> bool {
        // SAFETY: the module is live.
        unsafe { LLVMGetNamedMetadataNumOperands(self.raw(), c"llvm.dbg.cu".as_ptr()) > 0 }
    }

    /// Reads the bodies that its owner has left in a bitcode file so far.
    pub(super) fn read_rest(self) -> Result<(), String> {
        // SAFETY: the module is live.
        let (is_read, complaint) = shim::text(|sink| unsafe { shim::gpufix_read_rest(self.raw(), sink) });
        if is_read { Ok(()) } else { Err(complaint) }
    }

    pub(super) fn text(self) -> Vec<u8> {
        // SAFETY: the module is live, and the text is copied before it is freed.
        unsafe {
            let printed = LLVMPrintModuleToString(self.raw());
            let text = CStr::from_ptr(printed).to_bytes().into();
            LLVMDisposeMessage(printed);
            text
        }
    }

    pub(super) fn bitcode(self) -> Vec<u8> {
        // SAFETY: the module is live.
        shim::bytes(|sink| unsafe { shim::gpufix_write_bitcode(self.raw(), sink) }).1
    }
}
