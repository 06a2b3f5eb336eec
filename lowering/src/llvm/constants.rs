//! Values that belong to no function, from LLVM and back.

use dashu_int::UBig;
use dsl::{Datum, Flags, Op, Property, Type};
use engine::ir::{Constant, Kind, Module, Operation, Value};
use inkwell::llvm_sys::LLVMValueKind::*;

use super::handle::Handle;
use super::{Llvm, shim};

/// A constant with more parts, or nested deeper, is one that rules can only pass along.
const MAX_PARTS: u64 = 256;
const MAX_DEPTH: usize = 64;

pub(super) fn bits(constant: Handle) -> Option<UBig> {
    let (is_number, bytes) = shim::bytes(|sink| shim::gpufix_bits(constant, sink));
    is_number.then(|| UBig::from_le_bytes(&bytes))
}

impl Llvm<'_> {
    pub(super) fn import_global(&mut self, module: &mut Module, handle: Handle, depth: usize) -> Value {
        if let Some(&known) = self.globals.get(&handle) {
            return known;
        }
        let ty = self.types.import(module, handle.ty());
        let value = match handle.kind() {
            LLVMFunctionValueKind => return self.import_function(module, handle),
            LLVMGlobalVariableValueKind | LLVMGlobalAliasValueKind | LLVMGlobalIFuncValueKind => {
                module.add_named(&handle.name(), ty)
            }
            // Metadata can wrap an instruction and go with it, so it is not remembered.
            _ if !handle.is_constant() => {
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
        Some(match handle.kind() {
            LLVMPoisonValueKind => Constant::Poison,
            LLVMUndefValueValueKind => Constant::Undef,
            _ if handle.is_zero() => Constant::Zero,
            _ if let Some(bits) = bits(handle) => Constant::Bits(bits),
            _ => {
                let count = ty.lanes().map(u64::from).or(ty.field_count());
                let part = |at| Some(self.import_global(module, handle.element(at as u32)?, depth + 1));
                let count = count.filter(|&count| count <= MAX_PARTS && depth < MAX_DEPTH)?;
                Constant::Parts((0..count).map(part).collect::<Option<_>>()?)
            }
        })
    }

    /// `None` for the comparisons and shuffles that LLVM 18 still has.
    fn import_expression(&mut self, module: &mut Module, handle: Handle, depth: usize) -> Option<Value> {
        let operation = self.import_operation(module, handle)?;
        let mut operands = Vec::new();
        handle.read_operands(&mut operands);
        let operands: Vec<_> =
            operands.into_iter().map(|operand| self.import_global(module, operand, depth + 1)).collect();
        let value = module.add(Kind::Expression(operation), module[operation].ty);
        module.set_operands(value, &operands);
        Some(value)
    }

    /// The handle of a value, which is made if it is a new constant. `None` for a new instruction or symbol.
    pub(super) fn export_value(&mut self, module: &Module, value: Value) -> Option<Handle> {
        if self.known(value).is_some() || !module.is_constant(value) {
            return self.known(value);
        }
        let parts: Vec<_> = match module.constant(value) {
            Some(Constant::Parts(parts)) if module.operand_count(value) == 0 => parts.clone(),
            _ => module.operands(value).collect(),
        };
        let parts =
            parts.into_iter().map(|part| self.export_value(module, part)).collect::<Option<Vec<_>>>()?;
        let ty = || self.types.export(module.type_of(value));
        let handle = match module.constant(value) {
            Some(Constant::Bits(bits)) => ty().number(bits),
            Some(Constant::Zero) => ty().zero(),
            Some(Constant::Undef) => ty().undef(),
            Some(Constant::Poison) => ty().poison(),
            Some(Constant::Parts(_)) => ty().of_parts(&parts),
            None => self.export_expression(module, module.operation(value)?, &parts)?,
        };
        self.record(value, handle);
        Some(handle)
    }

    /// Flags but `inbounds` are left out, which is always sound.
    fn export_expression(
        &self,
        module: &Module,
        operation: &Operation,
        operands: &[Handle],
    ) -> Option<Handle> {
        match (operation.op, operation.property(Property::Type)) {
            (Op::GetElementPtr, Datum::Type(over)) => {
                let is_inbounds = operation.flags.contains(Flags::INBOUNDS);
                Some(self.types.export(&over).address(operands[0], &operands[1..], is_inbounds))
            }
            (op, _) => self.types.export(&module[operation.ty]).expression(op, operands),
        }
    }
}
