//! Inlines calls, and follows the engine's labels through that.
//!
//! LLVM does not say which copy it made of which instruction. It does copy metadata, so each label is attached as
//! a node for as long as the inlining takes.

use engine::Inlining;
use engine::ir::{Module, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::handle::Handle;
use super::{Llvm, shim};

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
    function.blocks().flat_map(Handle::instructions)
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
            in_callees.for_each(|&(value, _)| self.handle(value).set_metadata(labels.own, None));
        }
        module.clear_body(function);
        self.import_body(module, function);
        for value in &mut inlining.kept {
            *value = self.known(*value).and_then(|it| self.locals.get(&it)).copied().unwrap_or(*value);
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
            instructions(self.handle(callee)).for_each(|it| it.set_metadata(kind, Some(node)));
        }
        let (done, why) = shim::text(|sink| shim::gpufix_inline(self.handle(call), sink));
        if let Some((kind, _)) = label {
            instructions(self.handle(callee)).for_each(|it| it.set_metadata(kind, None));
        }
        if done {
            return Ok(());
        }
        let (callee, caller) =
            (&module.function(callee).name, &module.function(module.function_of(call)).name);
        Err(format!("LLVM cannot inline `@{callee}` into `@{caller}`: {why}"))
    }

    fn attach_labels(&self, labelled: &[(Value, u32)]) -> Labels {
        let [own, of_call] = KINDS.map(|name| self.live.metadata_kind(name));
        let mut labels = Labels { own, of_call, by_value: Default::default(), by_node: Default::default() };
        for &(instruction, label) in labelled {
            let node = self.live.number_node(label);
            self.handle(instruction).set_metadata(own, Some(node));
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
                let Some(&label) = instruction.metadata(kind).and_then(|node| labels.by_node.get(&node))
                else {
                    continue;
                };
                instruction.set_metadata(kind, None);
                found.extend(self.locals.get(&instruction).map(|&value| (value, label)));
            }
        }
        found
    }
}
