//! LLVM's types, behind a handle that is never null, and the constants of each.

#![allow(unsafe_code)]

use std::ptr::NonNull;

use dashu_int::UBig;
use dsl::Op;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMTypeRef;
use inkwell::llvm_sys::{LLVMType, LLVMTypeKind};

use super::handle::Handle;
use super::shim;

/// A type lives as long as its context. The engine has checked the operands of each constant against its type.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TypeHandle(NonNull<LLVMType>);

impl TypeHandle {
    /// # Safety
    /// `raw` is null or a type of a live context.
    pub(super) unsafe fn new(raw: LLVMTypeRef) -> Self {
        TypeHandle(NonNull::new(raw).expect("LLVM gives a type here"))
    }

    pub(super) fn raw(self) -> LLVMTypeRef {
        self.0.as_ptr()
    }

    /// The type of the functions that return this one.
    pub(super) fn function(self, parameters: &[TypeHandle], is_variadic: bool) -> TypeHandle {
        let (start, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        unsafe { TypeHandle::new(LLVMFunctionType(self.raw(), start, count, is_variadic.into())) }
    }

    pub(super) fn zero(self) -> Handle {
        unsafe { Handle::new(LLVMConstNull(self.raw())) }
    }

    pub(super) fn undef(self) -> Handle {
        unsafe { Handle::new(LLVMGetUndef(self.raw())) }
    }

    pub(super) fn poison(self) -> Handle {
        unsafe { Handle::new(LLVMGetPoison(self.raw())) }
    }

    /// An integer or a float with these bits, or a vector with them in each lane.
    pub(super) fn number(self, bits: &UBig) -> Handle {
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let words: Vec<_> = bits.to_le_bytes().chunks(8).map(word).chain([0]).collect();
        unsafe { shim::gpufix_number(self, words.as_ptr(), words.len()) }
    }

    /// A vector, an array or a struct.
    pub(super) fn of_parts(self, parts: &[Handle]) -> Handle {
        let (start, count) = (parts.as_ptr().cast_mut().cast(), parts.len());
        unsafe {
            Handle::new(match LLVMGetTypeKind(self.raw()) {
                LLVMTypeKind::LLVMStructTypeKind => LLVMConstNamedStruct(self.raw(), start, count as u32),
                LLVMTypeKind::LLVMArrayTypeKind => {
                    LLVMConstArray2(LLVMGetElementType(self.raw()), start, count as u64)
                }
                _ => LLVMConstVector(start, count as u32),
            })
        }
    }

    /// A constant expression that gives this type. `None` if LLVM has none for the operation.
    pub(super) fn expression(self, op: Op, operands: &[Handle]) -> Option<Handle> {
        let (first, ty) = (operands[0].raw(), self.raw());
        unsafe {
            Handle::maybe(match op {
                Op::Add => LLVMConstAdd(first, operands[1].raw()),
                Op::Sub => LLVMConstSub(first, operands[1].raw()),
                Op::Xor => LLVMConstXor(first, operands[1].raw()),
                Op::Trunc => LLVMConstTrunc(first, ty),
                Op::PtrToInt => LLVMConstPtrToInt(first, ty),
                Op::IntToPtr => LLVMConstIntToPtr(first, ty),
                Op::AddrSpaceCast => LLVMConstAddrSpaceCast(first, ty),
                Op::BitCast => LLVMConstBitCast(first, ty),
                _ => return None,
            })
        }
    }

    /// A constant `getelementptr` over this type.
    pub(super) fn address(self, base: Handle, indices: &[Handle], is_inbounds: bool) -> Handle {
        let make = if is_inbounds { LLVMConstInBoundsGEP2 } else { LLVMConstGEP2 };
        let (start, count) = (indices.as_ptr().cast_mut().cast(), indices.len() as u32);
        unsafe { Handle::new(make(self.raw(), base.raw(), start, count)) }
    }
}
