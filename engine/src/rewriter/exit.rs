//! `br exit`: one block through which a function returns.

use dsl::Op;

use super::Rewriter;
use crate::ir::{Constant, Operation, Value};

impl Rewriter<'_> {
    /// The `ret` that `br exit` goes to.
    pub(super) fn last_return(&self) -> Result<Value, String> {
        let module = &*self.module;
        let blocks = self
            .exits
            .get(&self.function)
            .copied()
            .into_iter()
            .chain(module.children_backwards(self.function));
        let mut terminators = blocks.filter_map(|block| module.terminator(block));
        let last = terminators.find(|&terminator| module.op(terminator) == Some(Op::Ret));
        last.ok_or_else(|| "the function has no `ret` for `br exit` to go to; add `in fn with ret`".into())
    }

    /// Ends the root's block, before an instruction, with a branch to the exit.
    pub(super) fn exit(&mut self, root: Value, before: Value, value: Option<Value>) {
        let Ok(ret) = self.last_return() else { return };
        let block = self.module.block_of(root);
        let exit = self.exit_block(ret);
        // Making the exit removes a `ret` that was in the same block, and puts a branch in its place.
        let before = Some(before).filter(|&it| !self.module.is_removed(it)).or(self.module.terminator(block));
        let old_targets: Vec<_> = self.module.successors(block).collect();
        let branch = self.terminate(Op::Br, &[exit], (block, before), root);
        self.end_block(branch, &old_targets);
        // A value that went with the rest of the block can only be the root's own.
        let value = value.map(|value| match self.module.is_removed(value) {
            true => self.module.add_constant(self.module.type_id(value), Constant::Poison),
            false => value,
        });
        let phi = self.module.phis(exit).next();
        if let Some((phi, value)) = phi.zip(value) {
            match self.module.phi_entry(phi, block) {
                Some(entry) => self.set_operand(phi, entry, value),
                None => self.add_entry(phi, value, block),
            }
        }
        self.note_return(block, value);
    }

    /// The block of `ret` if it holds nothing else but the phi that an earlier `br exit` made, else a
    /// new one that does.
    fn exit_block(&mut self, ret: Value) -> Value {
        let (block, value) = (self.module.block_of(ret), self.module.operands(ret).next());
        let first = self.module.first_child(block);
        let is_bare = match value {
            None => first == Some(ret) && self.module.previous(block).is_some(),
            Some(phi) => {
                self.exits.get(&self.function) == Some(&block)
                    && first == Some(phi)
                    && self.module.op(phi) == Some(Op::Phi)
                    && self.module.next(phi) == Some(ret)
            }
        };
        let exit = if is_bare { block } else { self.add_block_after(block) };
        if !is_bare {
            let phi = value.map(|value| {
                let operation =
                    self.module.intern_operation(&Operation::new(Op::Phi, self.module.type_id(value)));
                self.create(operation, &[value, block], (exit, None), ret, false)
            });
            self.terminate(Op::Ret, phi.as_slice(), (exit, None), ret);
            self.terminate(Op::Br, &[exit], (block, Some(ret)), ret);
            // The phi goes on using the value, so nothing about it is in doubt.
            let first = self.leftovers.released_count();
            self.remove(ret);
            self.leftovers.spare(first, value.as_slice());
        }
        self.exits.insert(self.function, exit);
        exit
    }
}
