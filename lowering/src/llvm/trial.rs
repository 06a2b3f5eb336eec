//! Asks LLVM about an instruction that it may not have, by making one and taking it away again.

use std::ffi::CString;

use dsl::{Class, MetadataOperand, Op, Type};
use engine::ir::{Annotations, Module, Operation, Value};
use engine::{Host, Trial, TrialOperand};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMMetadataRef, LLVMModuleRef};
use inkwell::llvm_sys::target::{LLVMGetModuleDataLayout, LLVMSetModuleDataLayout};

use super::Llvm;
use super::annotations::{self, Listed};
use super::import::list;
use super::shim::{self, Handle};

/// So many trials that LLVM has accepted are remembered. A rule mostly asks the same at each of its roots.
const MAX_ACCEPTED: usize = 32;

impl Llvm<'_> {
    pub(super) fn make_node(&mut self, operands: &[MetadataOperand]) -> LLVMMetadataRef {
        let mut made = Vec::new();
        for operand in operands {
            made.push(match operand {
                // SAFETY: the context is live, and the text has this length.
                MetadataOperand::Text(text) => unsafe {
                    LLVMMDStringInContext2(self.context, text.as_ptr().cast(), text.len())
                },
                // SAFETY: the number is a live constant.
                MetadataOperand::Constant(ty, bits) => unsafe {
                    LLVMValueAsMetadata(self.export_number(ty, bits))
                },
                MetadataOperand::Node(inner) => self.make_node(inner),
            });
        }
        // SAFETY: all are of this context.
        unsafe { LLVMMDNodeInContext2(self.context, made.as_mut_ptr(), made.len()) }
    }

    /// Has LLVM's verifier judge an instruction in a module of its own.
    pub(super) fn run_trial(&mut self, module: &Module, trial: Trial) -> Result<(), String> {
        if self.accepted.contains(&trial) {
            return Ok(());
        }
        [&trial.annotations, &trial.callee].into_iter().try_for_each(annotations::check_foreign)?;
        // SAFETY: the context and the real module are live. Nothing of the new module is kept past its disposal.
        unsafe {
            let scratch = LLVMModuleCreateWithNameInContext(c"".as_ptr(), self.context);
            LLVMSetModuleDataLayout(scratch, LLVMGetModuleDataLayout(self.raw));
            let functions = self.build_trial(module, scratch, &trial);
            let verdict = functions.into_iter().try_for_each(verify);
            LLVMDisposeModule(scratch);
            verdict?;
        }
        self.accepted.truncate(MAX_ACCEPTED - 1);
        self.accepted.insert(0, trial);
        Ok(())
    }

    /// Returns the functions that it has defined: one with the instruction, and its callee if it has one.
    ///
    /// # Safety
    /// `scratch` must be a live module of this context.
    unsafe fn build_trial(&mut self, module: &Module, scratch: LLVMModuleRef, trial: &Trial) -> Vec<Handle> {
        // Only an intrinsic can take or give metadata or a token, and no attribute is about those.
        let is_plain = |ty: &Type| !trial.operation.is_call() || !Class::OTHER.admits(ty);
        let plain = |ty: &Type| if is_plain(ty) { ty.clone() } else { Type::int(8) };
        let operand_type = |operand: &TrialOperand| match *operand {
            TrialOperand::Number(number) => module.type_of(number),
            TrialOperand::AnyOf(ty) => &module[ty],
        };
        let mut types: Vec<_> =
            trial.operands.iter().map(|it| self.types.export(&plain(operand_type(it)))).collect();
        let returned = trial.operands.first().filter(|_| trial.operation.op == Op::Ret).map(operand_type);
        let (context, mut operation) = (self.context, trial.operation.clone());
        if !is_plain(&module[operation.ty]) {
            operation.ty = Module::VOID;
        }
        // SAFETY: all is made here, in a live module, and each operand has the type that the operation takes.
        unsafe {
            let mut define = |result| {
                let ty = LLVMFunctionType(result, types.as_mut_ptr(), types.len() as u32, 0);
                let function = LLVMAddFunction(scratch, c"f".as_ptr(), ty);
                LLVMAppendBasicBlockInContext(context, function, c"".as_ptr());
                function
            };
            let mut functions = vec![define(self.types.export(returned.unwrap_or(&Type::void())))];
            let mut operands = Vec::new();
            for (index, operand) in (0..).zip(&trial.operands) {
                operands.push(match *operand {
                    TrialOperand::Number(number) => self.export_value(module, number),
                    TrialOperand::AnyOf(_) => LLVMGetParam(functions[0], index),
                });
            }
            for _ in 0..operation.successors {
                operands.push(LLVMBasicBlockAsValue(LLVMAppendBasicBlockInContext(
                    context,
                    functions[0],
                    c"".as_ptr(),
                )));
            }
            if operation.is_call() {
                let callee = define(self.types.export(&module[operation.ty]));
                Listed::new(&self.types, &trial.callee).write(callee);
                operands.push(callee);
                functions.push(callee);
            }
            let entry = LLVMBasicBlockAsValue(LLVMGetFirstBasicBlock(functions[0]));
            let listed = Listed::new(&self.types, &trial.annotations);
            let made = self.create(module, &operation, &operands, &listed, (entry, Handle::default()));
            if !made.is_null() {
                listed.write(made);
            }
            functions.iter().for_each(|&function| self.end_blocks(module, function));
            functions
        }
    }

    /// Gives an `unreachable` to each block of a function that lacks a terminator.
    fn end_blocks(&mut self, module: &Module, function: Handle) {
        let (stop, none) = (Operation::new(Op::Unreachable, Module::VOID), Annotations::default());
        let none = Listed::new(&self.types, &none);
        // SAFETY: the function is live, and keeps its blocks.
        unsafe {
            for block in list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock) {
                if LLVMGetBasicBlockTerminator(block).is_null() {
                    self.create(module, &stop, &[], &none, (LLVMBasicBlockAsValue(block), Handle::default()));
                }
            }
        }
    }

    /// The value of an instruction whose operands are constants.
    pub(super) fn fold_instruction(&mut self, module: &mut Module, instruction: Value) -> Option<Value> {
        let operation = module.operation(instruction)?.clone();
        let annotations =
            module.known_annotations(instruction).unwrap_or_else(|| self.annotations(instruction).into());
        let undeclared = operation.function().filter(|&callee| self.handle(callee).is_null());
        if let Some(callee) = undeclared {
            let name = CString::new(&*module.function(callee).name).ok()?;
            let ty = self.types.export_signature(module, &module.function(callee).signature);
            // SAFETY: the module and the type are live.
            self.record(callee, unsafe { LLVMAddFunction(self.raw, name.as_ptr(), ty) });
        }
        let operands: Vec<_> = module.operands(instruction).map(|it| self.export_value(module, it)).collect();
        let folded =
            self.fold_in(module, module.function_of(instruction), &operation, &operands, &annotations);
        if let Some(callee) = undeclared {
            // SAFETY: it was made above, and its only call is gone.
            unsafe { LLVMDeleteFunction(std::mem::take(&mut self.handles[callee.index()])) };
        }
        Some(self.import_global(module, folded?, 0))
    }

    /// The attributes of the function say what becomes of denormal numbers.
    fn fold_in(
        &mut self,
        module: &Module,
        function: Value,
        operation: &Operation,
        operands: &[Handle],
        annotations: &Annotations,
    ) -> Option<Handle> {
        if operands.iter().any(|operand| operand.is_null()) {
            return None;
        }
        let annotations = Annotations { function: annotations.function.clone(), ..Annotations::default() };
        let annotations = Listed::new(&self.types, &annotations);
        // SAFETY: the function and the operands are live. The block is deleted with all that was made in it.
        unsafe {
            let block = LLVMAppendBasicBlockInContext(self.context, self.handle(function), c"".as_ptr());
            let place = (LLVMBasicBlockAsValue(block), Handle::default());
            let made = self.create(module, operation, operands, &annotations, place);
            let mut folded = Handle::default();
            if !made.is_null() {
                annotations.write(made);
                folded = shim::gpufix_fold(made);
            }
            LLVMDeleteBasicBlock(block);
            (!folded.is_null()).then_some(folded)
        }
    }
}

/// The rest of a complaint quotes the made-up function.
fn verify(function: Handle) -> Result<(), String> {
    // SAFETY: the function is live, and has a body.
    let (is_valid, complaint) = shim::text(|sink| unsafe { shim::gpufix_verify_function(function, sink) });
    if is_valid {
        return Ok(());
    }
    Err(format!(
        "LLVM refuses an attribute or metadata of this: {}",
        complaint.lines().next().unwrap_or_default()
    ))
}
