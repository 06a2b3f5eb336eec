//! Reads functions into the engine's IR.

use std::iter::successors;
use std::time::Instant;

use dsl::Level;
use engine::ir::{Function, Kind, Linkage, Module, Value};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMModuleRef;

use super::Llvm;
use super::shim::{self, Handle};

/// A part is full at this many values, and so many more for each that all parts repeat.
const PART_SIZE: (usize, usize) = (20_000, 20);

/// The members of one of LLVM's linked lists.
pub(super) fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |member: *mut T| (!member.is_null()).then_some(member);
    successors(present(first), move |&member| present(unsafe { next(member) }))
}

/// The module's definitions, or its declarations.
pub(super) fn functions(module: LLVMModuleRef, defined: bool) -> impl Iterator<Item = Handle> {
    let all = list(unsafe { LLVMGetFirstFunction(module) }, LLVMGetNextFunction);
    all.filter(move |&function| defined == (unsafe { LLVMIsDeclaration(function) } == 0))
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
    /// The variables, the declarations, and the next groups of functions.
    pub(super) fn import_part(&mut self) -> Module {
        let (raw, start) = (self.raw, Instant::now());
        let triple = self.live.triple();
        let mut part =
            Module::new(Level::Llvm, triple.to_string_lossy().split('-').next().unwrap_or_default());
        let module = &mut part;
        let variables = unsafe {
            list(LLVMGetFirstGlobal(raw), LLVMGetNextGlobal)
                .chain(list(LLVMGetFirstGlobalAlias(raw), LLVMGetNextGlobalAlias))
                .chain(list(LLVMGetFirstGlobalIFunc(raw), LLVMGetNextGlobalIFunc))
        };
        variables.for_each(|variable| _ = self.import_global(module, variable, 0));
        functions(raw, false).for_each(|declaration| _ = self.import_function(module, declaration));
        let limit = PART_SIZE.0 + PART_SIZE.1 * module.value_count();
        while let Some(group) = self.groups.waiting.pop_if(|_| module.value_count() < limit) {
            let group: Vec<_> =
                group.into_iter().map(|function| self.import_global(module, function, 0)).collect();
            group.into_iter().for_each(|function| self.import_body(module, function));
        }
        self.timings.import += start.elapsed();
        part
    }

    pub(super) fn import_function(&mut self, module: &mut Module, handle: Handle) -> Value {
        let name = name(handle);
        let base = super::intrinsics::base_name(&name);
        let signature = self.types.import_signature(module, unsafe { LLVMGlobalGetValueType(handle) });
        let linkage = Linkage::from_bits_retain(unsafe { shim::gpufix_linkage(handle) });
        let mut function = Function::new(name.into(), signature, linkage);
        function.intrinsic = base.map(Into::into);
        let ty = self.types.import(module, unsafe { LLVMTypeOf(handle) });
        let value = module.add_function(function, ty);
        self.globals.insert(handle, value);
        self.record(value, handle);
        value
    }

    pub(super) fn import_body(&mut self, module: &mut Module, function: Value) {
        let handle = self.handle(function);
        let blocks = list(unsafe { LLVMGetFirstBasicBlock(handle) }, LLVMGetNextBasicBlock);
        // Clearing costs as much as the map has ever held.
        self.locals.clear();
        self.locals.shrink_to(1 << 14);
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
