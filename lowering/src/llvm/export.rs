//! Brings LLVM's module to the engine's state.
//!
//! New instructions are made while their roots still exist, to take their places and locations. Then uses
//! move, and only then does anything go.
//!
//! A block that the engine has split is at first left whole, with the new terminators in its middle. It is cut
//! after each of them once all instructions are made, so nothing moves twice.

use engine::ir::{Changes, Kind, Module, Origin, Value};

use super::annotations::Listed;
use super::handle::{self, Handle};
use super::symbols::claim_name;
use super::{Llvm, shim};

impl Llvm<'_> {
    pub(super) fn export_changes(&mut self, module: &mut Module) -> Result<(), String> {
        for &function in module.changed_functions() {
            if self.known(function).is_none() && !module.is_removed(function) {
                self.declare(module, function);
            }
        }
        let symbols = module.take_symbol_changes();
        let (husks, mut doomed) = (self.export_symbols(module, symbols), Vec::new());
        let mut bodies = Vec::new();
        for (function, changes) in module.take_changes() {
            self.printer.forget();
            self.inlinable.get_mut().remove(&function);
            if !module.is_removed(function) {
                let touched = self.export_function(module, function, changes)?;
                if module.is_defined(function) {
                    bodies.push((function, touched));
                }
                continue;
            }
            let Some(handle) = self.known(function) else { continue };
            if handle.is_declaration() {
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
        bodies.into_iter().for_each(|(function, touched)| self.recheck(function, touched));
        module.exported();
        Ok(())
    }

    fn declare(&mut self, module: &Module, function: Value) {
        let ty = self.types.export_signature(module, &module.function(function).signature);
        let handle = self.live.add_function(c"", ty);
        claim_name(handle, &module.function(function).name);
        self.globals.insert(handle, function);
        self.record(function, handle);
    }

    pub(super) fn remove_orphans(&mut self) {
        let orphans = std::mem::take(&mut self.orphans).into_iter();
        let doomed: Vec<_> = orphans.filter(|orphan| orphan.users().next().is_none()).collect();
        self.printer.forget();
        self.erase(&doomed);
    }

    /// The address of a block goes with it, and LLVM then makes anew each constant that held it.
    fn erase(&mut self, doomed: &[Handle]) {
        let has_address = doomed.iter().any(|&handle| shim::gpufix_has_block_address(handle));
        let (mut handles, values): (Vec<_>, Vec<_>) = if has_address {
            self.globals.drain().map(|(handle, value)| (Some(handle), value)).unzip()
        } else {
            Default::default()
        };
        handle::erase(doomed, &mut handles);
        for (handle, value) in handles.into_iter().zip(values) {
            self.globals.extend(handle.map(|handle| (handle, value)));
            self.handles[value.index()] = handle;
        }
    }

    /// Returns the [touched instructions](Self::touched_instructions).
    fn export_function(
        &mut self,
        module: &mut Module,
        function: Value,
        mut changes: Changes,
    ) -> Result<Option<Vec<Handle>>, String> {
        let blocks = self.create_blocks(module, function);
        let is_new = |&instruction: &Value| self.known(instruction).is_none();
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
            self.handle(edited).set_operands(&operands);
        }
        changes.annotated.sort_unstable();
        changes.annotated.dedup();
        for &annotated in changes.annotated.iter().filter(|&&it| !module.is_removed(it)) {
            self.annotate(module, annotated);
        }
        changes.removed.retain(|&removed| self.known(removed).is_some());
        let touched = self.touched_instructions(module, function, new.iter().map(|it| it.0), &changes);
        for (instruction, origin) in new {
            shim::gpufix_take_location(self.handle(instruction), self.handle(origin.root));
            if module.operation(instruction).is_some_and(|operation| operation.is_terminator()) {
                shim::gpufix_end_block(self.handle(instruction));
            }
        }
        self.move_uses(module, &changes.removed);
        // What was removed after a split may still be in the block that it was split from.
        changes.removed.sort_by_key(|&removed| !module.is_instruction(removed));
        // An argument goes with its husk.
        for argument in changes.removed.extract_if(.., |it| module.kind(*it) == Kind::Argument) {
            self.record(argument, None);
        }
        let doomed: Vec<_> =
            changes.removed.iter().filter_map(|it| self.handles[it.index()].take()).collect();
        self.erase(&doomed);
        Ok(touched)
    }

    pub(super) fn annotate(&self, module: &Module, value: Value) {
        if let Some(annotations) = module.known_annotations(value) {
            Listed::new(&self.types, &annotations).write(self.handle(value));
        }
        if let Some(operation) = module.operation(value) {
            shim::gpufix_set_flags(self.handle(value), operation.flags.bits());
        }
    }

    /// Returns the new ones.
    fn create_blocks(&mut self, module: &Module, function: Value) -> Vec<Value> {
        let mut created = Vec::new();
        for block in module.children(function) {
            let Some(previous) = module.previous(block).filter(|_| self.known(block).is_none()) else {
                continue;
            };
            let handle = self.handle(function).append_block();
            handle.move_block_after(self.handle(previous));
            self.record(block, handle);
            created.push(block);
        }
        created
    }

    /// Gives a new block those of its instructions that are still in the block that it was split from. They are
    /// next to each other there.
    fn fetch_instructions(&self, module: &Module, block: Value) {
        let handle = self.handle(block);
        let home = |instruction: Value| self.handle(instruction).block();
        let Some(last) = module.children(block).filter(|&it| home(it) != handle).last() else { return };
        let before = module.next(last).and_then(|next| self.known(next));
        shim::gpufix_move_run(self.handle(last), handle, before);
    }

    /// The handles of the operands, with poison for those not yet made, and whether all are made.
    fn operands(&mut self, module: &Module, instruction: Value) -> (Vec<Handle>, bool) {
        let mut is_complete = true;
        let handles = module.operands(instruction).map(|operand| {
            self.export_value(module, operand).unwrap_or_else(|| {
                is_complete = false;
                self.types.export(module.type_of(operand)).poison()
            })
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
        let place = (self.handle(module.block_of(instruction)), origin.before.and_then(|it| self.known(it)));
        let handle = self.create(module, operation, &operands, &annotations, place).ok_or_else(|| {
            let (version, op) = (super::version().0, operation.op.name());
            format!("LLVM {version} has no `{op}` with these operands and properties")
        })?;
        annotations.write(handle);
        if module.is_function(origin.root) {
            shim::gpufix_lead_entry(handle);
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
            let new = new.expect("all new instructions are made before uses move");
            handle.replace_uses(new);
            let is_named_after = |origin: Origin| origin.root == old || module.kind(old) == Kind::Argument;
            names.extend(module.origin(replacement).map(|origin| (!is_named_after(origin), new, handle)));
        }
        // A new instruction takes its own root's name before any other.
        names.sort_by_key(|name| name.0);
        names.into_iter().for_each(|(_, new, old)| shim::gpufix_take_name(new, old));
        // Users were removed before their operands, as salvaging needs.
        abandoned.into_iter().for_each(|instruction| shim::gpufix_abandon(instruction));
    }
}
