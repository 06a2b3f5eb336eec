//! Reads functions into the engine's IR.

use std::iter::successors;

use engine::ir::{Function, Kind, Linkage, Module, Value};
use inkwell::llvm_sys::core::*;

use super::Llvm;
use super::shim::{self, Handle};

/// The members of one of LLVM's linked lists.
fn list<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |member: *mut T| (!member.is_null()).then_some(member);
    successors(present(first), move |&member| present(unsafe { next(member) }))
}

pub(super) fn name(value: Handle) -> String {
    let mut length = 0;
    unsafe { shim::lossy(LLVMGetValueName2(value, &mut length).cast(), length) }
}

pub(super) fn read_operands(user: Handle, operands: &mut Vec<Handle>) {
    operands.clear();
    loop {
        let count = unsafe { shim::gpufix_operands(user, operands.as_mut_ptr(), operands.capacity()) };
        if count <= operands.capacity() {
            return unsafe { operands.set_len(count) };
        }
        operands.reserve(count);
    }
}

impl Llvm<'_> {
    pub(super) fn import(&mut self, module: &mut Module) {
        let raw = self.raw;
        let variables = unsafe {
            list(LLVMGetFirstGlobal(raw), LLVMGetNextGlobal)
                .chain(list(LLVMGetFirstGlobalAlias(raw), LLVMGetNextGlobalAlias))
                .chain(list(LLVMGetFirstGlobalIFunc(raw), LLVMGetNextGlobalIFunc))
        };
        variables.for_each(|variable| _ = self.import_global(module, variable, 0));
        let functions = list(unsafe { LLVMGetFirstFunction(raw) }, LLVMGetNextFunction);
        for function in functions.map(|function| self.import_function(module, function)).collect::<Vec<_>>() {
            self.import_body(module, function);
        }
    }

    pub(super) fn import_function(&mut self, module: &mut Module, handle: Handle) -> Value {
        let name = name(handle);
        let base = unsafe { shim::gpufix_intrinsic_base(name.as_str().into()) }.read();
        let signature = self.types.import_signature(module, unsafe { LLVMGlobalGetValueType(handle) });
        let linkage = Linkage::from_bits_retain(unsafe { shim::gpufix_linkage(handle) });
        let mut function = Function::new(name.into(), signature, linkage);
        function.intrinsic = (!base.is_empty()).then(|| base.into());
        let ty = self.types.import(module, unsafe { LLVMTypeOf(handle) });
        let value = module.add_function(function, ty);
        self.globals.insert(handle, value);
        self.record(value, handle);
        value
    }

    pub(super) fn import_body(&mut self, module: &mut Module, function: Value) {
        let handle = self.handle(function);
        let blocks = list(unsafe { LLVMGetFirstBasicBlock(handle) }, LLVMGetNextBasicBlock);
        if unsafe { LLVMIsDeclaration(handle) } != 0 {
            return;
        }
        // Clearing costs as much as the map has ever held.
        self.locals.clear();
        self.locals.shrink_to(1 << 10);
        for (number, argument) in list(unsafe { LLVMGetFirstParam(handle) }, LLVMGetNextParam).enumerate() {
            let known = module.function(function).arguments.get(number).copied();
            let ty = module.function(function).signature.parameters[number];
            self.record_local(known.unwrap_or_else(|| module.add_argument(function, ty)), argument);
        }
        let mut instructions = Vec::new();
        for raw in blocks {
            let block = module.add(Kind::Block, Module::LABEL);
            module.append(function, block);
            self.record_local(block, unsafe { LLVMBasicBlockAsValue(raw) });
            for raw in list(unsafe { LLVMGetFirstInstruction(raw) }, LLVMGetNextInstruction) {
                let Some(operation) = self.import_operation(module, raw) else { continue };
                let instruction = module.add_instruction(operation);
                module.append(block, instruction);
                self.record_local(instruction, raw);
                instructions.push(instruction);
            }
        }
        let (mut handles, mut operands) = (Vec::with_capacity(8), Vec::new());
        for instruction in instructions {
            read_operands(self.handle(instruction), &mut handles);
            operands.clear();
            for operand in &handles {
                operands.push(
                    self.locals
                        .get(operand)
                        .copied()
                        .unwrap_or_else(|| self.import_global(module, *operand, 0)),
                );
            }
            module.set_operands(instruction, &operands);
        }
        module.mark_reachable(function);
    }

    fn record_local(&mut self, value: Value, handle: Handle) {
        self.locals.insert(handle, value);
        self.record(value, handle);
    }
}
