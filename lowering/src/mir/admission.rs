//! Whether the instructions of a draft can be written, and leave every live register as it is needed.

use std::borrow::Cow;

use dsl::TypeKind;
use engine::ir::Module;
use engine::machine::{Draft, Machine};

use super::instruction::Roles;
use super::liveness::needs;
use super::{Mir, Record};

/// The types of operands that have neither a type nor a class that a new register could take.
const UNTYPED: [&str; 3] = ["physical", "subregister", "operand"];

impl<'a> Mir<'a> {
    /// As [`Machine::allows`].
    pub(super) fn admits(&self, module: &Module, draft: &Draft) -> Result<bool, String> {
        let Some(root) = self.records.get(&draft.root) else { return Ok(true) };
        let block = &self.blocks[&module.block_of(draft.root)].written;
        if !root.is_new && !draft.keeps_root && block.opens_bundle(root.line) {
            return Err(
                "the root opens a bundle; only the instructions in the braces can be rewritten".into()
            );
        }
        let (mut written, mut kept_results) = (Vec::new(), 1);
        for (step, &operation) in draft.steps.iter().enumerate() {
            let replaces = draft.replacing == Some(step);
            let results = self.check_step(module, draft, step, root)?;
            if replaces {
                kept_results = results.max(1);
            }
            let opcode = self.opcode_of(&module[operation]);
            for (operand, _) in self.implicit(module, &opcode, replaces.then_some(draft.root)) {
                if !operand.roles.contains(Roles::DEF) {
                    continue;
                }
                // What an instruction with a result writes besides is a side effect that nobody asked for.
                let is_needed = if replaces { Self::is_needed_after } else { Self::is_needed_around };
                if results > 0 && is_needed(self, module, draft, &operand.name) {
                    return Ok(false);
                }
                written.push(operand.name);
            }
        }
        Ok(draft.is_deliberate
            || !self.loses_result(module, draft, kept_results)
                && !self.loses_register(module, draft, &written))
    }

    /// Returns how many results the step has.
    fn check_step(
        &self,
        module: &Module,
        draft: &Draft,
        step: usize,
        root: &Record<'a>,
    ) -> Result<usize, String> {
        let operation = &module[draft.steps[step]];
        let (opcode, ty) = (self.opcode_of(operation), &module[operation.ty]);
        let (replaces, name) = (draft.replacing == Some(step), &opcode.name);
        let results = self.result_count(&opcode, replaces.then_some(root), ty.is_void());
        let most = if replaces { root.syntax.results.len() } else { 1 };
        if results > most {
            return Err(format!(
                "`{name}` has {results} results, so it can only replace a root that has as many"
            ));
        }
        let is_allocated = module.home(draft.root).is_some_and(|it| self.functions[&it].is_allocated);
        if !replaces && results == 1 && is_allocated {
            return Err(format!(
                "registers have been allocated, so there is none for the result of `{name}`"
            ));
        }
        if !replaces && matches!(ty.kind(), TypeKind::Other(it) if UNTYPED.contains(&&**it)) {
            return Err(format!(
                "the result of `{name}` needs a type or a register class; write it after a colon"
            ));
        }
        if opcode.is_generic && opcode.accesses_memory && self.memory(draft).is_empty() {
            return Err(format!("`{name}` needs a memory operand, and nothing in the match has one"));
        }
        Ok(results)
    }

    /// Whether a result of the root after the first `kept` is still read.
    fn loses_result(&self, module: &Module, draft: &Draft, kept: usize) -> bool {
        let operands = self.records[&draft.root].syntax.results.iter().skip(1);
        let mut lost = module.other_results(draft.root).iter().zip(operands).skip(kept - 1);
        lost.any(|(&value, operand)| {
            module.use_count(value) > 0 || self.is_mutable(value) && !operand.roles.contains(Roles::DEAD)
        })
    }

    /// Whether the root defines a register implicitly that is still read, and is no longer `written`.
    fn loses_register(&self, module: &Module, draft: &Draft, written: &[Cow<'a, str>]) -> bool {
        self.records[&draft.root].syntax.implicit().iter().any(|it| {
            it.roles & (Roles::DEF | Roles::DEAD) == Roles::DEF
                && !written.contains(&it.name)
                && (it.is_virtual() || self.is_live_after(module, draft.root, &it.name))
        })
    }

    /// Whether what follows the root reads the value that a register had before it.
    fn is_needed_after(&self, module: &Module, draft: &Draft, register: &str) -> bool {
        let mut own = self.records[&draft.root].syntax.definitions();
        (draft.keeps_root || !own.any(|it| it.name == register))
            && self.is_live_after(module, draft.root, register)
    }

    /// The same, or whether what replaces the root does.
    fn is_needed_around(&self, module: &Module, draft: &Draft, register: &str) -> bool {
        self.is_needed_after(module, draft, register)
            || !draft.keeps_root && needs(&self.records[&draft.root].syntax, register) == Some(true)
    }
}
