//! LLVM's values, behind a handle that is never null.

#![allow(unsafe_code)]

use std::ffi::c_char;
use std::iter::successors;
use std::ptr::{NonNull, null_mut, with_exposed_provenance_mut};

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMUnnamedAddr, LLVMValue, LLVMValueKind};

use super::shim::{self, Details, Extras, Sink};
use super::type_handle::TypeHandle;

/// A live value. Whoever erases a value drops its handles, and a method whose name or comment says what kind of
/// value it is for is called on no other. The `unsafe` of this file rests on those two rules.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Handle(NonNull<LLVMValue>);

/// The members of one of LLVM's linked lists.
///
/// # Safety
/// `first` is null or live, and the list does not lose a member during the walk.
pub(super) unsafe fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    successors(NonNull::new(first), move |member| NonNull::new(unsafe { next(member.as_ptr()) }))
        .map(NonNull::as_ptr)
}

/// Calls a function of the shim that writes the addresses of values.
pub(super) fn collect<T>(call: impl FnOnce(Sink) -> T) -> (T, Vec<Handle>) {
    let (result, addresses) = shim::bytes(call);
    let handle = |&bytes| NonNull::new(with_exposed_provenance_mut(usize::from_ne_bytes(bytes))).map(Handle);
    (result, addresses.as_chunks().0.iter().filter_map(handle).collect())
}

/// Erases values that nothing else uses. Each of `followed` becomes what LLVM has put in its place.
pub(super) fn erase(doomed: &[Handle], followed: &mut [Option<Handle>]) {
    unsafe { shim::gpufix_erase(doomed.as_ptr(), doomed.len(), followed.as_mut_ptr(), followed.len()) }
}

/// Gives each symbol's uses to a constant of its type, or else erases it. `followed` is as for [`erase`].
pub(super) fn replace_symbols(replacements: &[(Handle, Option<Handle>)], followed: &mut [Option<Handle>]) {
    let (olds, news): (Vec<_>, Vec<_>) = replacements.iter().copied().unzip();
    let (start, count) = (followed.as_mut_ptr(), followed.len());
    unsafe { shim::gpufix_replace_symbols(olds.as_ptr(), news.as_ptr(), olds.len(), start, count) }
}

impl Handle {
    /// # Safety
    /// `raw` is null or a live value.
    pub(super) unsafe fn maybe(raw: LLVMValueRef) -> Option<Self> {
        NonNull::new(raw).map(Handle)
    }

    /// # Safety
    /// The same.
    pub(super) unsafe fn new(raw: LLVMValueRef) -> Self {
        Handle(NonNull::new(raw).expect("LLVM gives a value here"))
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0.as_ptr()
    }

    pub(super) fn name(self) -> String {
        self.text(LLVMGetValueName2)
    }

    fn text(self, get: unsafe extern "C" fn(LLVMValueRef, *mut usize) -> *const c_char) -> String {
        let mut length = 0;
        unsafe { shim::lossy(get(self.raw(), &mut length).cast(), length) }.into()
    }

    pub(super) fn kind(self) -> LLVMValueKind {
        unsafe { LLVMGetValueKind(self.raw()) }
    }

    pub(super) fn ty(self) -> TypeHandle {
        unsafe { TypeHandle::new(LLVMTypeOf(self.raw())) }
    }

    pub(super) fn is_function(self) -> bool {
        self.kind() == LLVMValueKind::LLVMFunctionValueKind
    }

    pub(super) fn is_constant(self) -> bool {
        unsafe { LLVMIsConstant(self.raw()) != 0 }
    }

    pub(super) fn is_zero(self) -> bool {
        unsafe { LLVMIsNull(self.raw()) != 0 }
    }

    pub(super) fn users(self) -> impl Iterator<Item = Handle> {
        unsafe { list(LLVMGetFirstUse(self.raw()), LLVMGetNextUse).map(|it| Handle::new(LLVMGetUser(it))) }
    }

    /// Both have one type.
    pub(super) fn replace_uses(self, new: Handle) {
        unsafe { LLVMReplaceAllUsesWith(self.raw(), new.raw()) }
    }

    /// Of a constant vector or aggregate.
    pub(super) fn element(self, at: u32) -> Option<Handle> {
        unsafe { Handle::maybe(LLVMGetAggregateElement(self.raw(), at)) }
    }

    /// The template, the constraints, and whether there are side effects. `None` if this is no inline assembly.
    pub(super) fn assembly(self) -> Option<(String, String, bool)> {
        (self.kind() == LLVMValueKind::LLVMInlineAsmValueKind).then(|| {
            let has_side_effects = unsafe { LLVMGetInlineAsmHasSideEffects(self.raw()) != 0 };
            (
                self.text(LLVMGetInlineAsmAsmString),
                self.text(LLVMGetInlineAsmConstraintString),
                has_side_effects,
            )
        })
    }
}

/// For functions, variables and aliases.
impl Handle {
    /// A function's signature, or what a variable holds.
    pub(super) fn contents(self) -> TypeHandle {
        unsafe { TypeHandle::new(LLVMGlobalGetValueType(self.raw())) }
    }

    pub(super) fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.raw()) != 0 }
    }

    pub(super) fn visibility(self) -> usize {
        unsafe { LLVMGetVisibility(self.raw()) as usize }
    }

    pub(super) fn set_unnamed_address(self) {
        unsafe { LLVMSetUnnamedAddress(self.raw(), LLVMUnnamedAddr::LLVMGlobalUnnamedAddr) }
    }

    pub(super) fn aliasee(self) -> Option<Handle> {
        unsafe { Handle::maybe(LLVMAliasGetAliasee(self.raw())) }
    }

    pub(super) fn set_aliasee(self, target: Handle) {
        unsafe { LLVMAliasSetAliasee(self.raw(), target.raw()) }
    }

    pub(super) fn initializer(self) -> Option<Handle> {
        unsafe { Handle::maybe(LLVMGetInitializer(self.raw())) }
    }

    pub(super) fn is_constant_variable(self) -> bool {
        unsafe { LLVMIsGlobalConstant(self.raw()) != 0 }
    }

    /// Of a variable; 0 if it states none.
    pub(super) fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.raw()) }
    }

    pub(super) fn set_variable(self, initializer: Option<Handle>, is_constant: bool, alignment: u32) {
        unsafe {
            LLVMSetInitializer(self.raw(), initializer.map_or(null_mut(), Handle::raw));
            LLVMSetGlobalConstant(self.raw(), is_constant.into());
            LLVMSetAlignment(self.raw(), alignment);
        }
    }

    pub(super) fn parameters(self) -> impl Iterator<Item = Handle> {
        unsafe { list(LLVMGetFirstParam(self.raw()), LLVMGetNextParam).map(|it| Handle::new(it)) }
    }

    pub(super) fn blocks(self) -> impl Iterator<Item = Handle> {
        unsafe {
            list(LLVMGetFirstBasicBlock(self.raw()), LLVMGetNextBasicBlock).map(|it| Handle::of_block(it))
        }
    }

    pub(super) fn append_block(self) -> Handle {
        unsafe {
            let context = LLVMGetTypeContext(self.ty().raw());
            Handle::of_block(LLVMAppendBasicBlockInContext(context, self.raw(), c"".as_ptr()))
        }
    }

    /// For a function whose only new or changed instructions are these. False leaves the question open.
    pub(super) fn is_still_valid(self, touched: &[Handle]) -> bool {
        unsafe { shim::gpufix_is_still_valid(self, touched.as_ptr(), touched.len()) }
    }

    pub(super) fn delete_function(self) {
        unsafe { LLVMDeleteFunction(self.raw()) }
    }
}

/// For blocks.
impl Handle {
    unsafe fn of_block(raw: LLVMBasicBlockRef) -> Self {
        unsafe { Handle::new(LLVMBasicBlockAsValue(raw)) }
    }

    fn as_block(self) -> LLVMBasicBlockRef {
        unsafe { LLVMValueAsBasicBlock(self.raw()) }
    }

    pub(super) fn instructions(self) -> impl Iterator<Item = Handle> {
        unsafe {
            list(LLVMGetFirstInstruction(self.as_block()), LLVMGetNextInstruction).map(|it| Handle::new(it))
        }
    }

    pub(super) fn has_terminator(self) -> bool {
        unsafe { !LLVMGetBasicBlockTerminator(self.as_block()).is_null() }
    }

    pub(super) fn move_block_after(self, previous: Handle) {
        unsafe { LLVMMoveBasicBlockAfter(self.as_block(), previous.as_block()) }
    }

    pub(super) fn delete_block(self) {
        unsafe { LLVMDeleteBasicBlock(self.as_block()) }
    }

    /// Makes an instruction before another, or else at the end. `None` if LLVM has no such instruction.
    pub(super) fn insert(
        self,
        before: Option<Handle>,
        details: &Details,
        operands: &[Handle],
        extras: &Extras<'_>,
    ) -> Option<Handle> {
        unsafe { shim::gpufix_create(details, operands.as_ptr(), operands.len(), extras, self, before) }
    }
}

/// For instructions, each of which is put in a block as it is made.
impl Handle {
    pub(super) fn block(self) -> Handle {
        unsafe { Handle::of_block(LLVMGetInstructionParent(self.raw())) }
    }

    /// `None` for a value that is no instruction.
    pub(super) fn function(self) -> Option<Handle> {
        (self.kind() == LLVMValueKind::LLVMInstructionValueKind)
            .then(|| unsafe { Handle::new(LLVMGetBasicBlockParent(self.block().as_block())) })
    }

    /// Also for a constant expression.
    pub(super) fn read_operands(self, operands: &mut Vec<Handle>) {
        operands.clear();
        loop {
            let count = unsafe { shim::gpufix_operands(self, operands.as_mut_ptr(), operands.capacity()) };
            if count <= operands.capacity() {
                // SAFETY: the shim has written so many.
                return unsafe { operands.set_len(count) };
            }
            operands.reserve(count);
        }
    }

    pub(super) fn set_operands(self, operands: &[Handle]) {
        unsafe { shim::gpufix_set_operands(self, operands.as_ptr(), operands.len()) }
    }

    /// Of an `extractvalue` or an `insertvalue`.
    pub(super) fn indices(self) -> impl Iterator<Item = u32> {
        unsafe {
            (0..LLVMGetNumIndices(self.raw())).map(move |at| *LLVMGetIndices(self.raw()).add(at as usize))
        }
    }

    /// Of a `shufflevector`.
    pub(super) fn mask(self) -> impl Iterator<Item = i32> {
        unsafe { (0..LLVMGetNumMaskElements(self.raw())).map(move |at| LLVMGetMaskValue(self.raw(), at)) }
    }

    pub(super) fn metadata(self, kind: u32) -> Option<Handle> {
        unsafe { Handle::maybe(LLVMGetMetadata(self.raw(), kind)) }
    }

    pub(super) fn set_metadata(self, kind: u32, node: Option<Handle>) {
        unsafe { LLVMSetMetadata(self.raw(), kind, node.map_or(null_mut(), Handle::raw)) }
    }
}
