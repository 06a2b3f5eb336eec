//! Brings LLVM's module to the engine's state.
//!
//! New instructions are made while their roots still exist, to take their places and locations. Then uses
//! move, and only then does anything go.
//!
//! A block that the engine has split is at first left whole, with the new terminators in its middle. It is cut
//! after each of them once all instructions are made, so nothing moves twice.

use engine::ir::{Changes, Kind, Module, Origin, Value};
use inkwell::llvm_sys::core::*;

use super::Llvm;
use super::annotations::Listed;
use super::shim::{self, Handle};
use super::symbols::claim_name;

pub(super) fn block_of(instruction: Handle) -> Handle {
    // SAFETY: the instruction is live, and each is put in a block as it is made.
    unsafe { LLVMBasicBlockAsValue(LLVMGetInstructionParent(instruction)) }
}

impl Llvm<'_> {
    pub(super) fn export_changes(&mut self, module: &mut Module) -> Result<(), String> {
        for &function in module.changed_functions() {
            if self.handle(function).is_null() && !module.is_removed(function) {
                self.declare(module, function);
            }
        }
        let symbols = module.take_symbol_changes();
        let (husks, mut doomed) = (self.export_symbols(module, symbols), Vec::new());
        for (function, changes) in module.take_changes() {
            let handle = self.handle(function);
            self.printer.forget();
            self.inlinable.get_mut().remove(&function);
            if !module.is_removed(function) {
                self.export_function(module, function, changes)?;
                self.changed.extend(module.is_defined(function).then_some((function, handle)));
            } else if handle.is_null() {
                continue;
            // SAFETY: the function is live until it is erased below.
            } else if unsafe { LLVMIsDeclaration(handle) } != 0 {
                self.orphans.insert(handle);
            } else {
                self.changed.remove(&function);
                self.globals.remove(&handle);
                doomed.push(handle);
            }
        }
        if !doomed.is_empty() {
            // Another function may come to have the address of one that goes.
            self.operations.clear();
            self.erase(&doomed);
        }
        self.erase_husks(module, husks);
        module.exported();
        Ok(())
    }

    fn declare(&mut self, module: &Module, function: Value) {
        let ty = self.types.export_signature(module, &module.function(function).signature);
        // SAFETY: the module and the type are live.
        let handle = unsafe { LLVMAddFunction(self.raw, c"".as_ptr(), ty) };
        claim_name(handle, &module.function(function).name);
        self.globals.insert(handle, function);
        self.record(function, handle);
    }

    pub(super) fn remove_orphans(&mut self) {
        let orphans = std::mem::take(&mut self.orphans).into_iter();
        // SAFETY: an orphan is live until it is erased here.
        let doomed: Vec<_> = orphans.filter(|&orphan| unsafe { LLVMGetFirstUse(orphan) }.is_null()).collect();
        self.printer.forget();
        self.erase(&doomed);
    }

    /// The address of a block goes with it, and LLVM then makes anew each constant that held it.
    fn erase(&mut self, doomed: &[Handle]) {
        // SAFETY: these are live, and nothing that stays uses them.
        let has_address = doomed.iter().any(|&handle| unsafe { shim::gpufix_has_block_address(handle) });
        let (mut handles, values): (Vec<_>, Vec<_>) =
            if has_address { self.globals.drain().unzip() } else { Default::default() };
        // SAFETY: the same.
        unsafe { shim::gpufix_erase(doomed.as_ptr(), doomed.len(), handles.as_mut_ptr(), handles.len()) };
        for (handle, value) in handles.into_iter().zip(values) {
            self.globals.insert(handle, value);
            self.handles[value.index()] = handle;
        }
    }

    fn export_function(
        &mut self,
        module: &mut Module,
        function: Value,
        mut changes: Changes,
    ) -> Result<(), String> {
        let blocks = self.create_blocks(module, function);
        let is_new = |&instruction: &Value| self.handle(instruction).is_null();
        let new =
            module.instructions(function).filter(is_new).filter_map(|it| Some((it, module.origin(it)?)));
        let new: Vec<_> = new.collect();
        for &(instruction, origin) in &new {
            if !self.create_instruction(module, instruction, origin)? {
                changes.edited.push(instruction);
            }
        }
        blocks.into_iter().for_each(|block| self.fetch_instructions(module, block));
        changes.edited.sort_unstable();
        changes.edited.dedup();
        for &edited in changes.edited.iter().filter(|&&edited| !module.is_removed(edited)) {
            let (operands, _) = self.operands(module, edited);
            unsafe { shim::gpufix_set_operands(self.handle(edited), operands.as_ptr(), operands.len()) };
        }
        changes.annotated.sort_unstable();
        changes.annotated.dedup();
        changes
            .annotated
            .into_iter()
            .filter(|&it| !module.is_removed(it))
            .for_each(|it| self.annotate(module, it));
        changes.removed.retain(|&removed| !self.handle(removed).is_null());
        for (instruction, origin) in new {
            // SAFETY: the root is erased only below.
            unsafe { shim::gpufix_take_location(self.handle(instruction), self.handle(origin.root)) };
            if module.operation(instruction).is_some_and(|operation| operation.is_terminator()) {
                // SAFETY: it is in its block.
                unsafe { shim::gpufix_end_block(self.handle(instruction)) };
            }
        }
        self.move_uses(module, &changes.removed);
        // What was removed after a split may still be in the block that it was split from.
        changes.removed.sort_by_key(|&removed| !module.is_instruction(removed));
        // An argument goes with its husk.
        for argument in changes.removed.extract_if(.., |it| module.kind(*it) == Kind::Argument) {
            self.record(argument, Handle::default());
        }
        let doomed: Vec<_> =
            changes.removed.iter().map(|it| std::mem::take(&mut self.handles[it.index()])).collect();
        self.erase(&doomed);
        Ok(())
    }

    pub(super) fn annotate(&self, module: &Module, value: Value) {
        if let Some(annotations) = module.known_annotations(value) {
            Listed::new(&self.types, &annotations).write(self.handle(value));
        }
        if let Some(operation) = module.operation(value) {
            // SAFETY: the instruction is live.
            unsafe { shim::gpufix_set_flags(self.handle(value), operation.flags.bits()) };
        }
    }

    /// Returns the new ones.
    fn create_blocks(&mut self, module: &Module, function: Value) -> Vec<Value> {
        let mut created = Vec::new();
        for block in module.children(function) {
            let Some(previous) = module.previous(block).filter(|_| self.handle(block).is_null()) else {
                continue;
            };
            unsafe {
                let raw = LLVMAppendBasicBlockInContext(self.context, self.handle(function), c"".as_ptr());
                LLVMMoveBasicBlockAfter(raw, LLVMValueAsBasicBlock(self.handle(previous)));
                self.record(block, LLVMBasicBlockAsValue(raw));
            }
            created.push(block);
        }
        created
    }

    /// Gives a new block those of its instructions that are still in the block that it was split from. They are
    /// next to each other there.
    fn fetch_instructions(&self, module: &Module, block: Value) {
        let handle = self.handle(block);
        let home = |instruction: Value| block_of(self.handle(instruction));
        let Some(last) = module.children(block).filter(|&it| home(it) != handle).last() else { return };
        let before = module.next(last).map(|next| self.handle(next)).unwrap_or_default();
        // SAFETY: all are live, and `before` is null or in the block.
        unsafe { shim::gpufix_move_run(self.handle(last), handle, before) };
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
        let annotations = module.known_annotations(instruction).unwrap_or_default();
        let annotations = Listed::new(&self.types, &annotations);
        let before = origin.before.map(|before| self.handle(before)).unwrap_or_default();
        let handle = self.create(
            module,
            operation,
            &operands,
            &annotations,
            (self.handle(module.block_of(instruction)), before),
        );
        if handle.is_null() {
            let version = super::version().0;
            return Err(format!(
                "LLVM {version} has no `{}` with these operands and properties",
                operation.op.name()
            ));
        }
        annotations.write(handle);
        if module.is_function(origin.root) {
            // SAFETY: it was made above.
            unsafe { shim::gpufix_lead_entry(handle) };
        }
        self.record(instruction, handle);
        Ok(is_complete)
    }

    /// Gives the uses of each removed instruction or argument, debug records included, to what took its place.
    fn move_uses(&mut self, module: &mut Module, removed: &[Value]) {
        let (mut names, mut abandoned) = (Vec::new(), Vec::new());
        for &old in removed {
            if module.kind(old) == Kind::Block || module.type_of(old).is_void() {
                continue;
            }
            let Some(replacement) = module.replacement(old) else {
                abandoned.push(self.handle(old));
                continue;
            };
            let (handle, new) = (self.handle(old), self.export_value(module, replacement));
            // SAFETY: both are live, and have one type.
            unsafe { LLVMReplaceAllUsesWith(handle, new) };
            let is_named_after = |origin: Origin| origin.root == old || module.kind(old) == Kind::Argument;
            names.extend(module.origin(replacement).map(|origin| (!is_named_after(origin), new, handle)));
        }
        // A new instruction takes its own root's name before any other.
        names.sort_by_key(|name| name.0);
        // SAFETY: all are live. Users were removed before their operands, as salvaging needs.
        unsafe {
            names.into_iter().for_each(|(_, new, old)| shim::gpufix_take_name(new, old));
            abandoned.into_iter().for_each(|instruction| shim::gpufix_abandon(instruction));
        }
    }
}
