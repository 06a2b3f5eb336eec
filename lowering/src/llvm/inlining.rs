//! Inlines calls, and follows the engine's labels through that.
//!
//! LLVM does not say which copy it made of which instruction. It does copy metadata, so each label is attached as
//! a node for as long as the inlining takes.

use engine::Inlining;
use engine::ir::{Module, Value};
use inkwell::llvm_sys::core::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Llvm;
use super::import::list;
use super::shim::{self, Handle};

/// The kinds of metadata for an instruction's own label, and for that of the call that it was inlined at.
const KINDS: [&str; 2] = ["gpufix.label", "gpufix.label.of.call"];

/// The nodes that stand for labels.
struct Labels {
    own: u32,
    of_call: u32,
    by_value: FxHashMap<Value, Handle>,
    by_node: FxHashMap<Handle, u32>,
}

fn instructions(function: Handle) -> impl Iterator<Item = Handle> {
    // SAFETY: the function is live, and does not change during the walk.
    let blocks = list(unsafe { LLVMGetFirstBasicBlock(function) }, LLVMGetNextBasicBlock);
    // SAFETY: the same.
    blocks.flat_map(|block| list(unsafe { LLVMGetFirstInstruction(block) }, LLVMGetNextInstruction))
}

/// A null node takes the metadata away.
fn attach(instruction: Handle, kind: u32, node: Handle) {
    // SAFETY: the instruction is live, and the node is of its context.
    unsafe { LLVMSetMetadata(instruction, kind, node) }
}

impl Llvm<'_> {
    pub(super) fn inline_calls(
        &mut self,
        module: &mut Module,
        inlining: &mut Inlining<'_>,
    ) -> Result<(), String> {
        let Some(function) = module.home(inlining.calls[0]) else { return Ok(()) };
        self.export_changes(module)?;
        self.printer.forget();
        self.changed.insert(function, self.handle(function));
        self.inlinable.get_mut().remove(&function);
        let labelled = std::mem::take(&mut inlining.labels);
        let labels = (!labelled.is_empty()).then(|| self.attach_labels(&labelled));
        // Inlining moves the rest of the block, so the last call goes first.
        let is_call = FxHashSet::from_iter(inlining.calls);
        let calls: Vec<_> = module.instructions(function).filter(|call| is_call.contains(call)).collect();
        calls.iter().rev().try_for_each(|&call| self.inline_call(module, call, labels.as_ref()))?;
        if let Some(labels) = &labels {
            let in_callees = labelled.iter().filter(|(value, _)| module.home(*value) != Some(function));
            in_callees.for_each(|&(value, _)| attach(self.handle(value), labels.own, Handle::default()));
        }
        module.clear_body(function);
        self.import_body(module, function);
        for value in &mut inlining.kept {
            *value = self.locals.get(&self.handle(*value)).copied().unwrap_or(*value);
        }
        if let Some(labels) = &labels {
            inlining.labels = self.take_labels(function, labels);
        }
        Ok(())
    }

    fn inline_call(&self, module: &Module, call: Value, labels: Option<&Labels>) -> Result<(), String> {
        let Some(callee) = module.callee(call) else { return Ok(()) };
        let label = labels.and_then(|labels| Some((labels.of_call, *labels.by_value.get(&call)?)));
        if let Some((kind, node)) = label {
            instructions(self.handle(callee)).for_each(|it| attach(it, kind, node));
        }
        // SAFETY: the call is live, and the engine has checked that it can be inlined.
        let (done, why) = shim::text(|sink| unsafe { shim::gpufix_inline(self.handle(call), sink) });
        if let Some((kind, _)) = label {
            instructions(self.handle(callee)).for_each(|it| attach(it, kind, Handle::default()));
        }
        if done {
            return Ok(());
        }
        let (callee, caller) =
            (&module.function(callee).name, &module.function(module.function_of(call)).name);
        Err(format!("LLVM cannot inline `@{callee}` into `@{caller}`: {why}"))
    }

    fn attach_labels(&self, labelled: &[(Value, u32)]) -> Labels {
        // SAFETY: the context is live, and each name has the length given.
        let [own, of_call] = KINDS
            .map(|it| unsafe { LLVMGetMDKindIDInContext(self.context, it.as_ptr().cast(), it.len() as u32) });
        let mut labels = Labels { own, of_call, by_value: Default::default(), by_node: Default::default() };
        for &(instruction, label) in labelled {
            // SAFETY: the context is live, and the node has the one operand that is given.
            let node = unsafe {
                let number = LLVMConstInt(LLVMInt32TypeInContext(self.context), label.into(), 0);
                let node = LLVMMDNodeInContext2(self.context, &mut LLVMValueAsMetadata(number), 1);
                LLVMMetadataAsValue(self.context, node)
            };
            attach(self.handle(instruction), own, node);
            labels.by_value.insert(instruction, node);
            labels.by_node.insert(node, label);
        }
        labels
    }

    /// For the function that was last imported.
    fn take_labels(&self, function: Value, labels: &Labels) -> Vec<(Value, u32)> {
        let mut found = Vec::new();
        for instruction in instructions(self.handle(function)) {
            for kind in [labels.own, labels.of_call] {
                // SAFETY: the instruction is live.
                let node = unsafe { LLVMGetMetadata(instruction, kind) };
                let Some(&label) = labels.by_node.get(&node) else { continue };
                attach(instruction, kind, Handle::default());
                found.extend(self.locals.get(&instruction).map(|&value| (value, label)));
            }
        }
        found
    }
}
