//! A module that someone else owns.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::ptr::NonNull;

use inkwell::llvm_sys::LLVMModule;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use inkwell::llvm_sys::target::{LLVMGetModuleDataLayout, LLVMSetModuleDataLayout};

use super::handle::{Handle, list};
use super::shim;
use super::type_handle::TypeHandle;

/// An LLVM module that is lent for `'a`, to this thread alone.
#[repr(transparent)]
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
        unsafe { shim::lossy(LLVMGetModuleIdentifier(self.raw(), &mut length).cast(), length) }.into()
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
        let (is_read, complaint) = shim::text(|sink| shim::gpufix_read_rest(self, sink));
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
        shim::bytes(|sink| shim::gpufix_write_bitcode(self, sink)).1
    }

    /// Its definitions, or its declarations.
    pub(super) fn functions(self, defined: bool) -> impl Iterator<Item = Handle> + use<> {
        // SAFETY: the module is live.
        let all =
            unsafe { list(LLVMGetFirstFunction(self.raw()), LLVMGetNextFunction).map(|it| Handle::new(it)) };
        all.filter(move |function| function.is_declaration() != defined)
    }

    /// Its other symbols.
    pub(super) fn variables(self) -> impl Iterator<Item = Handle> + use<> {
        // SAFETY: the module is live.
        unsafe {
            list(LLVMGetFirstGlobal(self.raw()), LLVMGetNextGlobal)
                .chain(list(LLVMGetFirstGlobalAlias(self.raw()), LLVMGetNextGlobalAlias))
                .chain(list(LLVMGetFirstGlobalIFunc(self.raw()), LLVMGetNextGlobalIFunc))
                .map(|it| Handle::new(it))
        }
    }

    pub(super) fn add_function(self, name: &CStr, ty: TypeHandle) -> Handle {
        // SAFETY: the module is live, and copies the name.
        unsafe { Handle::new(LLVMAddFunction(self.raw(), name.as_ptr(), ty.raw())) }
    }

    /// Lends an empty module with the same context and data layout. No handle into it may be kept.
    pub(super) fn with_scratch<T>(self, work: impl FnOnce(LiveModule<'_>) -> T) -> T {
        // SAFETY: the context is live, and the new module is disposed of only after it was lent.
        unsafe {
            let scratch = LLVMModuleCreateWithNameInContext(c"".as_ptr(), self.context());
            LLVMSetModuleDataLayout(scratch, LLVMGetModuleDataLayout(self.raw()));
            let result = work(LiveModule(NonNull::new_unchecked(scratch), PhantomData));
            LLVMDisposeModule(scratch);
            result
        }
    }

    pub(super) fn scope_name(self, scope: u8) -> String {
        // SAFETY: the context is live.
        unsafe { shim::gpufix_scope_name(self.context(), scope) }.read()
    }

    pub(super) fn scope(self, name: &str) -> u8 {
        // SAFETY: the context is live.
        unsafe { shim::gpufix_scope(self.context(), name.into()) }
    }

    pub(super) fn metadata_kind(self, name: &str) -> u32 {
        // SAFETY: the context is live, and the name has this length.
        unsafe { LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32) }
    }

    /// The node of metadata that holds just this number.
    pub(super) fn number_node(self, number: u32) -> Handle {
        let context = self.context();
        // SAFETY: the context is live, and the node has the one operand that is given.
        unsafe {
            let number = LLVMConstInt(LLVMInt32TypeInContext(context), number.into(), 0);
            let node = LLVMMDNodeInContext2(context, &mut LLVMValueAsMetadata(number), 1);
            Handle::new(LLVMMetadataAsValue(context, node))
        }
    }
}
