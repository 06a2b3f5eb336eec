//! Brings LLVM's module to the engine's state.
//!
//! New instructions are made while their roots still exist, to take their places, locations and
//! attributes. Then uses move, and only then does anything go.

use engine::ir::{Changes, Module, Origin, Value};
use inkwell::llvm_sys::core::*;

use super::Llvm;
use super::shim::{self, Handle};

impl Llvm<'_> {
    pub(super) fn export_changes(&mut self, module: &mut Module) -> Result<(), String> {
        let mut doomed = Vec::new();
        for (function, changes) in module.take_changes() {
            let handle = self.handle(function);
            self.printer.forget();
            self.inlinable.get_mut().remove(&function);
            if unsafe { LLVMIsDeclaration(handle) } != 0 {
                self.orphans.insert(handle);
            } else if module.is_removed(function) {
                self.changed.remove(&function);
                self.globals.remove(&handle);
                doomed.push(handle);
            } else {
                self.changed.insert(function, handle);
                self.export_function(module, function, changes)?;
            }
        }
        if !doomed.is_empty() {
            // Another function may come to have the address of one that goes.
            self.operations.clear();
            unsafe { shim::gpufix_erase(doomed.as_ptr(), doomed.len()) };
        }
        module.exported();
        Ok(())
    }

    pub(super) fn remove_orphans(&mut self) {
        let orphans = std::mem::take(&mut self.orphans).into_iter();
        let doomed: Vec<_> = orphans.filter(|&orphan| unsafe { LLVMGetFirstUse(orphan) }.is_null()).collect();
        self.printer.forget();
        unsafe { shim::gpufix_erase(doomed.as_ptr(), doomed.len()) };
    }

    fn export_function(
        &mut self,
        module: &mut Module,
        function: Value,
        mut changes: Changes,
    ) -> Result<(), String> {
        self.create_blocks(module, function);
        let is_new = |&instruction: &Value| self.handle(instruction).is_null();
        let new =
            module.instructions(function).filter(is_new).filter_map(|it| Some((it, module.origin(it)?)));
        let new: Vec<_> = new.collect();
        for &(instruction, origin) in &new {
            if !self.create_instruction(module, instruction, origin)? {
                changes.edited.push(instruction);
            }
        }
        changes.edited.sort_unstable();
        changes.edited.dedup();
        for &edited in changes.edited.iter().filter(|&&edited| !module.is_removed(edited)) {
            let (operands, _) = self.operands(module, edited);
            unsafe { shim::gpufix_set_operands(self.handle(edited), operands.as_ptr(), operands.len()) };
        }
        changes.removed.retain(|&removed| !self.handle(removed).is_null());
        self.move_uses(module, &changes.removed);
        for (instruction, origin) in new {
            unsafe {
                shim::gpufix_inherit(self.handle(instruction), self.handle(origin.root), origin.inherits)
            };
            if module.operation(instruction).is_some_and(|operation| operation.is_terminator()) {
                unsafe { shim::gpufix_end_block(self.handle(instruction)) };
            }
        }
        let doomed: Vec<_> =
            changes.removed.iter().map(|it| std::mem::take(&mut self.handles[it.index()])).collect();
        unsafe { shim::gpufix_erase(doomed.as_ptr(), doomed.len()) };
        self.weaken_attributes(module, function, changes);
        Ok(())
    }

    fn create_blocks(&mut self, module: &Module, function: Value) {
        for block in module.children(function) {
            let Some(previous) = module.previous(block).filter(|_| self.handle(block).is_null()) else {
                continue;
            };
            unsafe {
                let raw = LLVMAppendBasicBlockInContext(self.context, self.handle(function), c"".as_ptr());
                LLVMMoveBasicBlockAfter(raw, LLVMValueAsBasicBlock(self.handle(previous)));
                self.record(block, LLVMBasicBlockAsValue(raw));
            }
        }
    }

    /// The handles of the operands, with poison for those not yet made, and whether all are made.
    fn operands(&mut self, module: &Module, instruction: Value) -> (Vec<Handle>, bool) {
        let mut is_complete = true;
        let handles = module.operands(instruction).map(|operand| match self.export_value(module, operand) {
            handle if handle.is_null() => {
                is_complete = false;
                unsafe { LLVMGetPoison(self.types.export(module.type_of(operand))) }
            }
            handle => handle,
        });
        (handles.collect(), is_complete)
    }

    /// Returns whether the instruction has all its operands.
    fn create_instruction(
        &mut self,
        module: &Module,
        instruction: Value,
        origin: Origin,
    ) -> Result<bool, String> {
        let Some(operation) = module.operation(instruction) else { return Ok(true) };
        let (operands, is_complete) = self.operands(module, instruction);
        let like = if origin.inherits { self.handle(origin.root) } else { Handle::default() };
        let before = origin.before.map(|before| self.handle(before)).unwrap_or_default();
        let handle = self.create(
            module,
            operation,
            &operands,
            like,
            (self.handle(module.block_of(instruction)), before),
        );
        if handle.is_null() {
            let version = super::version().0;
            return Err(format!(
                "LLVM {version} has no `{}` with these operands and properties",
                operation.op.name()
            ));
        }
        self.record(instruction, handle);
        Ok(is_complete)
    }

    /// Gives the uses of each removed instruction, debug records included, to what took its place.
    fn move_uses(&mut self, module: &mut Module, removed: &[Value]) {
        let mut heirs = Vec::new();
        for &old in removed {
            if !module.is_instruction(old) || module.type_of(old).is_void() {
                continue;
            }
            let (handle, heir) = (self.handle(old), module.replacement(old));
            let new = match heir {
                Some(heir) => self.export_value(module, heir),
                None => unsafe { LLVMGetPoison(LLVMTypeOf(handle)) },
            };
            unsafe { LLVMReplaceAllUsesWith(handle, new) };
            heirs.extend(
                heir.and_then(|heir| module.origin(heir)).map(|origin| (origin.root != old, new, handle)),
            );
        }
        // A new instruction takes its own root's name before any other.
        heirs.sort_by_key(|heir| heir.0);
        heirs.into_iter().for_each(|(_, new, old)| unsafe { shim::gpufix_take_name(new, old) });
    }

    fn weaken_attributes(&self, module: &Module, function: Value, mut changes: Changes) {
        changes.returning.sort_unstable();
        changes.returning.dedup();
        unsafe {
            for &block in changes.returning.iter().filter(|&&block| !module.is_removed(block)) {
                shim::gpufix_block_returns(self.handle(block));
            }
            if !changes.returning.is_empty() {
                shim::gpufix_function_returns(self.handle(function), changes.undefined_result);
            }
            if changes.new_effects {
                shim::gpufix_function_acts(self.handle(function));
            }
        }
    }
}
