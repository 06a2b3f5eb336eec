//! Asks LLVM about an instruction that it may not have, by making one and taking it away again.

use std::ffi::CString;

use engine::ir::{Annotations, Module, Operation, Value};
use inkwell::llvm_sys::core::*;

use super::annotations::Listed;
use super::shim::{self, Handle};
use super::Llvm;

impl Llvm<'_> {
    /// The value of an instruction whose operands are constants.
    pub(super) fn fold_instruction(&mut self, module: &mut Module, instruction: Value) -> Option<Value> {
        let operation = module.operation(instruction)?.clone();
        let annotations = module.known_annotations(instruction).unwrap_or_default();
        let undeclared = operation.function().filter(|&callee| self.handle(callee).is_null());
        if let Some(callee) = undeclared {
            let name = CString::new(&*module.function(callee).name).ok()?;
            let ty = self.types.export_signature(module, &module.function(callee).signature);
            // SAFETY: the module and the type are live.
            self.record(callee, unsafe { LLVMAddFunction(self.raw, name.as_ptr(), ty) });
        }
        let operands: Vec<_> = module.operands(instruction).map(|it| self.export_value(module, it)).collect();
        let folded = self.fold_in(module, module.function_of(instruction), &operation, &operands, &annotations);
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
