//! Values that belong to no function, from LLVM and back.

use dashu_int::UBig;
use dsl::{Datum, Flags, Op, Property, Type, TypeKind};
use engine::ir::{Constant, Kind, Module, Value};
use inkwell::llvm_sys::LLVMValueKind::*;
use inkwell::llvm_sys::core::*;

use super::Llvm;
use super::shim::{self, Handle};

/// A constant with more parts, or nested deeper, is one that rules can only pass along.
const MAX_PARTS: u64 = 256;
const MAX_DEPTH: usize = 64;

pub(super) fn bits(constant: Handle) -> Option<UBig> {
    let (is_number, bytes) = shim::bytes(|sink| unsafe { shim::gpufix_bits(constant, sink) });
    is_number.then(|| UBig::from_le_bytes(&bytes))
}

impl Llvm<'_> {
    pub(super) fn import_global(&mut self, module: &mut Module, handle: Handle, depth: usize) -> Value {
        if let Some(&known) = self.globals.get(&handle) {
            return known;
        }
        let ty = self.types.import(module, unsafe { LLVMTypeOf(handle) });
        let value = match unsafe { LLVMGetValueKind(handle) } {
            LLVMFunctionValueKind => return self.import_function(module, handle),
            LLVMGlobalVariableValueKind | LLVMGlobalAliasValueKind | LLVMGlobalIFuncValueKind => {
                module.add_named(&super::import::name(handle), ty)
            }
            // Metadata can wrap an instruction and go with it, so it is not remembered.
            _ if unsafe { LLVMIsConstant(handle) } == 0 => {
                let opaque = module.add(Kind::Opaque { constant: false }, ty);
                self.record(opaque, handle);
                return opaque;
            }
            LLVMConstantExprValueKind if depth < MAX_DEPTH && bits(handle).is_none() => self
                .import_expression(module, handle, depth)
                .unwrap_or_else(|| module.add(Kind::Opaque { constant: true }, ty)),
            _ => match self.constant(module, handle, &module[ty].clone(), depth) {
                Some(constant) => module.add_constant(ty, constant),
                None => module.add(Kind::Opaque { constant: true }, ty),
            },
        };
        self.globals.insert(handle, value);
        self.record(value, handle);
        value
    }

    fn constant(&mut self, module: &mut Module, handle: Handle, ty: &Type, depth: usize) -> Option<Constant> {
        Some(match unsafe { LLVMGetValueKind(handle) } {
            LLVMPoisonValueKind => Constant::Poison,
            LLVMUndefValueValueKind => Constant::Undef,
            _ if unsafe { LLVMIsNull(handle) } != 0 => Constant::Zero,
            _ if let Some(bits) = bits(handle) => Constant::Bits(bits),
            _ => {
                let count = ty.lanes().map(u64::from).or(ty.field_count());
                let part = |at| {
                    let part = unsafe { LLVMGetAggregateElement(handle, at as u32) };
                    (!part.is_null()).then(|| self.import_global(module, part, depth + 1))
                };
                let count = count.filter(|&count| count <= MAX_PARTS && depth < MAX_DEPTH)?;
                Constant::Parts((0..count).map(part).collect::<Option<_>>()?)
            }
        })
    }

    /// `None` for the comparisons and shuffles that LLVM 18 still has.
    fn import_expression(&mut self, module: &mut Module, handle: Handle, depth: usize) -> Option<Value> {
        let operation = self.import_operation(module, handle)?;
        let mut operands = Vec::new();
        super::import::read_operands(handle, &mut operands);
        let operands: Vec<_> =
            operands.into_iter().map(|operand| self.import_global(module, operand, depth + 1)).collect();
        let value = module.add(Kind::Expression(operation), module[operation].ty);
        module.set_operands(value, &operands);
        Some(value)
    }

    /// The handle of a value, which is made if it is a new constant. Null for a new instruction or symbol.
    pub(super) fn export_value(&mut self, module: &Module, value: Value) -> Handle {
        if !self.handle(value).is_null() || !module.is_constant(value) {
            return self.handle(value);
        }
        let mut parts: Vec<_> = match module.constant(value) {
            Some(Constant::Parts(parts)) if module.operand_count(value) == 0 => parts.clone(),
            _ => module.operands(value).collect(),
        }
        .into_iter()
        .map(|part| self.export_value(module, part))
        .collect();
        if parts.contains(&Handle::default()) {
            return Handle::default();
        }
        let Some(constant) = module.constant(value) else {
            return self.export_expression(module, value, &mut parts);
        };
        let (ty, raw) = (module.type_of(value), self.types.export(module.type_of(value)));
        let handle = unsafe {
            match constant {
                Constant::Bits(bits) => self.export_number(ty, bits),
                Constant::Zero => LLVMConstNull(raw),
                Constant::Undef => LLVMGetUndef(raw),
                Constant::Poison => LLVMGetPoison(raw),
                Constant::Parts(_) => {
                    let (start, count) = (parts.as_mut_ptr(), parts.len());
                    match ty.kind() {
                        TypeKind::Vector { .. } => LLVMConstVector(start, count as u32),
                        TypeKind::Array { element, .. } => {
                            LLVMConstArray2(self.types.export(element), start, count as u64)
                        }
                        _ => LLVMConstNamedStruct(raw, start, count as u32),
                    }
                }
            }
        };
        self.record(value, handle);
        handle
    }

    /// Flags but `inbounds` are left out, which is always sound.
    fn export_expression(&mut self, module: &Module, value: Value, operands: &mut [Handle]) -> Handle {
        let Some(operation) = module.operation(value) else { return Handle::default() };
        let (first, ty) = (operands[0], self.types.export(module.type_of(value)));
        // SAFETY: the operands are live constants, and the engine has checked them against the operation.
        let handle = unsafe {
            match (operation.op, operation.property(Property::Type)) {
                (Op::Add, _) => LLVMConstAdd(first, operands[1]),
                (Op::Sub, _) => LLVMConstSub(first, operands[1]),
                (Op::Xor, _) => LLVMConstXor(first, operands[1]),
                (Op::Trunc, _) => LLVMConstTrunc(first, ty),
                (Op::PtrToInt, _) => LLVMConstPtrToInt(first, ty),
                (Op::IntToPtr, _) => LLVMConstIntToPtr(first, ty),
                (Op::AddrSpaceCast, _) => LLVMConstAddrSpaceCast(first, ty),
                (Op::BitCast, _) => LLVMConstBitCast(first, ty),
                (Op::GetElementPtr, Datum::Type(over)) => {
                    let make = if operation.flags.contains(Flags::INBOUNDS) {
                        LLVMConstInBoundsGEP2
                    } else {
                        LLVMConstGEP2
                    };
                    make(
                        self.types.export(&over),
                        first,
                        operands[1..].as_mut_ptr(),
                        operands.len() as u32 - 1,
                    )
                }
                _ => Handle::default(),
            }
        };
        self.record(value, handle);
        handle
    }

    pub(super) fn export_number(&mut self, ty: &Type, bits: &UBig) -> Handle {
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let words: Vec<_> = bits.to_le_bytes().chunks(8).map(word).chain([0]).collect();
        unsafe { shim::gpufix_number(self.types.export(ty), words.as_ptr(), words.len()) }
    }
}
