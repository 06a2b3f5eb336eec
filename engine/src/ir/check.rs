//! The invariants of the IR. A debug build checks them after each stage.

use dsl::{Op, Operand};

use super::{Kind, Module, Operation, Value};

type Checked = Result<(), String>;

fn require(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

impl Module {
    /// What is wrong with the first function that breaks an invariant. Dominance is left to the host.
    pub fn check(&self) -> Checked {
        for function in self.definitions() {
            let named = |why| format!("in @{}: {why}", self.function(function).name);
            self.check_links(function).map_err(named)?;
            self.children(function).try_for_each(|block| self.check_block(block)).map_err(named)?;
        }
        Ok(())
    }

    fn check_links(&self, parent: Value) -> Checked {
        let mut previous = None;
        for child in self.children(parent) {
            require(!self.is_removed(child), "a removed value is still in its place")?;
            require(self.parent(child) == Some(parent), "a value has the wrong parent")?;
            require(self.previous(child) == previous, "two neighbours disagree")?;
            let is_user = |(user, index)| !self.is_removed(user) && self.operand(user, index) == child;
            require(self.uses(child).all(is_user), "a use list has a stale entry")?;
            previous = Some(child);
        }
        require(self.last_child(parent) == previous, "the last child is not the last")
    }

    fn check_block(&self, block: Value) -> Checked {
        self.check_links(block)?;
        // Machine IR comes here to be repaired.
        if self.is_machine() {
            return Ok(());
        }
        require(self.terminator(block).is_some(), "a block has no terminator")?;
        let mut predecessors: Vec<_> = self.predecessors(block).collect();
        predecessors.sort_unstable();
        for instruction in self.children(block) {
            let operation = self.operation(instruction).ok_or("a block holds what is no instruction")?;
            let is_last = self.next(instruction).is_none();
            require(operation.is_terminator() == is_last, "a terminator is not last")?;
            self.check_operands(instruction, operation)?;
            if operation.op == Op::Phi {
                require(self.previous(instruction).is_none_or(|it| self.is_phi(it)), "a phi is not first")?;
                let mut sources: Vec<_> = self.operands(instruction).skip(1).step_by(2).collect();
                sources.sort_unstable();
                require(sources == predecessors, "a phi lacks one entry for each edge")?;
            }
        }
        Ok(())
    }

    fn check_operands(&self, instruction: Value, operation: &Operation) -> Checked {
        for operand in self.operands(instruction) {
            require(!self.is_removed(operand), "an operand has been removed")?;
            let is_local = matches!(self.kind(operand), Kind::Instruction(_) | Kind::Block | Kind::Argument);
            require(!is_local || self.home(operand) == self.home(instruction), "an operand is not at home")?;
        }
        if let Some(callee) = operation.function() {
            require(self.operands(instruction).last() == Some(callee), "a call has two callees")?;
        }
        self.check_signature(operation, self.visible_operands(instruction).map(|it| self.as_operand(it)))
    }

    pub(crate) fn as_operand(&self, value: Value) -> Operand<'_> {
        Operand { ty: self.type_of(value), constant: self.bits(value).and_then(|bits| bits.try_into().ok()) }
    }

    /// Whether an operation can have these visible operands.
    pub(crate) fn check_signature<'a>(
        &self,
        operation: &Operation,
        operands: impl Iterator<Item = Operand<'a>>,
    ) -> Checked {
        let operands: smallvec::SmallVec<[_; 4]> = operands.collect();
        dsl::check_signature(operation.op, &|it| operation.property(it), &self[operation.ty], &operands)
    }
}

#[cfg(test)]
mod tests {
    use dsl::Op;

    use crate::ir::sketch::Sketch;

    const DIAMOND: &[&[usize]] = &[&[1, 2], &[3], &[3], &[]];

    fn fault(edit: impl FnOnce(&mut Sketch)) -> String {
        let mut sketch = Sketch::new(DIAMOND);
        assert_eq!(sketch.module.check(), Ok(()));
        edit(&mut sketch);
        sketch.module.check().unwrap_err()
    }

    #[test]
    fn a_block_needs_a_terminator() {
        let found = fault(|it| it.module.detach(it.module.terminator(it.blocks[3]).unwrap()));
        assert_eq!(found, "in @f: a block has no terminator");
    }

    #[test]
    fn a_phi_needs_an_entry_for_each_edge() {
        let found = fault(|it| _ = it.add(3, Op::Phi, &[it.x, it.blocks[1]]));
        assert_eq!(found, "in @f: a phi lacks one entry for each edge");
    }

    #[test]
    fn phis_come_first() {
        let found = fault(|it| {
            it.add(1, Op::Add, &[it.x, it.x]);
            it.add(1, Op::Phi, &[it.x, it.blocks[0]]);
        });
        assert_eq!(found, "in @f: a phi is not first");
    }

    #[test]
    fn a_removed_value_has_no_users() {
        let found = fault(|it| {
            let sum = it.add(0, Op::Add, &[it.x, it.x]);
            it.add(3, Op::Add, &[sum, sum]);
            it.module.detach(sum);
        });
        assert_eq!(found, "in @f: an operand has been removed");
    }

    #[test]
    fn operands_fit_the_signature() {
        let found = fault(|it| _ = it.add(0, Op::FAdd, &[it.x, it.x]));
        assert!(found.contains("fadd"), "{found}");
    }
}
