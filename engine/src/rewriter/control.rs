//! Edits of the control-flow graph. A phi always has one entry for each edge into its block.

use std::iter::successors;

use dsl::{EdgeKind, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Rewriter;
use crate::ir::{Kind, Module, Operation, Value};
use crate::plan::{Ending, Plan, Ref};

/// A phi with more entries than this does not keep their order when it loses one.
const MAX_ORDERED_ENTRIES: usize = 64;

impl Rewriter<'_> {
    pub(super) fn old_targets(&self, root: Value, plan: &Plan) -> Vec<Value> {
        self.module
            .successors(self.module.block_of(root))
            .take_while(|_| plan.ending == Ending::Terminate)
            .collect()
    }

    pub(super) fn check_terminator(&self, root: Value, plan: &Plan) -> Result<(), String> {
        let (module, step) = (&*self.module, &plan.steps[plan.steps.len() - 1]);
        let (block, old) = (module.block_of(root), FxHashSet::from_iter(self.old_targets(root, plan)));
        let targets = &step.operands[module[step.operation].successor_range(step.operands.len())];
        for &target in targets {
            match target {
                Ref::Old(target) if old.contains(&target) => {}
                Ref::Old(target) if module.first_child(self.function) == Some(target) => {
                    return Err("nothing can branch to the entry block".into());
                }
                Ref::Old(target)
                    if module.kind(target) == Kind::Block && module.phis(target).next().is_none() => {}
                _ => return Err("the new successor has a phi, which has no value for this edge".into()),
            }
        }
        // Past a branch, code runs on, and may need what the branch drops.
        let is_kept = |target: Value| targets.contains(&Ref::Old(target));
        let is_needed = |dropped: Value| {
            module.uses(dropped).any(|(user, index)| match module.op(user) {
                Some(Op::Phi) if module.operand(user, index + 1) == block => is_kept(module.block_of(user)),
                _ => module.block_of(user) != block,
            })
        };
        let dropped = successors(Some(step.before), |&it| module.next(it));
        let mut lost = dropped.filter(|&dropped| dropped != root || plan.result.is_none());
        match !targets.is_empty() && lost.any(is_needed) {
            true => Err("the branch drops an instruction whose value is used after it".into()),
            false => Ok(()),
        }
    }

    /// Drops what follows a new terminator, and mends the phis of the old and new successors.
    pub(super) fn end_block(&mut self, terminator: Value, old_targets: &[Value]) {
        let block = self.module.block_of(terminator);
        while let Some(last) = self.module.last_child(block).filter(|&last| last != terminator) {
            self.remove(last);
        }
        let mut spare = FxHashMap::<Value, usize>::default();
        old_targets.iter().for_each(|&target| *spare.entry(target).or_default() += 1);
        for target in self.module.targets(terminator).collect::<Vec<_>>() {
            match spare.get_mut(&target) {
                Some(count @ 1..) => *count -= 1,
                _ => self.gain_edge(block, target),
            }
        }
        for &target in old_targets {
            if let Some(count @ 1..) = spare.get_mut(&target) {
                *count -= 1;
                self.lose_edge(block, target);
            }
        }
        if self.module.op(terminator) == Some(Op::Ret) {
            let value = self.module.operands(terminator).next();
            self.note_return(block, value);
        }
        self.events.changed.push(block);
    }

    /// A repeated edge has the values of the first.
    fn gain_edge(&mut self, from: Value, to: Value) {
        for phi in self.module.phis(to).collect::<Vec<_>>() {
            if let Some(entry) = self.module.phi_entry(phi, from) {
                self.add_entry(phi, self.module.operand(phi, entry), from);
            }
        }
        self.leftovers.reachability_changed |=
            self.module.is_reachable(from) && !self.module.is_reachable(to);
    }

    pub(super) fn add_entry(&mut self, phi: Value, value: Value, from: Value) {
        self.module.push_operand(phi, value);
        self.module.push_operand(phi, from);
        self.edited(phi);
    }

    pub(super) fn lose_edge(&mut self, from: Value, to: Value) {
        for phi in self.module.phis(to).collect::<Vec<_>>() {
            let Some(entry) = self.module.phi_entry(phi, from) else { continue };
            let count = self.module.operand_count(phi);
            self.leftovers.release(self.module.operand(phi, entry));
            let moves = match count <= 2 * MAX_ORDERED_ENTRIES {
                true => (entry..count - 2).zip(entry + 2..count),
                false => (entry..entry + 2).zip(count - 2..count),
            };
            moves.for_each(|(to, from)| self.module.set_operand(phi, to, self.module.operand(phi, from)));
            self.module.truncate_operands(phi, count - 2);
            self.edited(phi);
            if count == 2 {
                self.remove(phi);
            }
        }
        if self.module.is_reachable(from) && !self.module.is_removed(to) {
            self.leftovers.less_entered.push(to);
        }
    }

    /// Removes the blocks that have lost their last edge. One that still has an edge may be in a
    /// loop that was cut off, which only [`Self::sweep_blocks`] can tell.
    pub(super) fn remove_cut_off(&mut self) {
        while let Some(block) = self.leftovers.less_entered.pop() {
            if self.module.incoming(block).next().is_some() || self.module.previous(block).is_none() {
                self.leftovers.reachability_changed = true;
            } else if !self.module.is_removed(block) {
                self.remove_block(block);
            }
        }
    }

    fn remove_block(&mut self, block: Value) {
        if self.module.is_machine() {
            self.empty_block(block);
            return self.module.set_reachable(block, false);
        }
        let targets: Vec<_> = self.module.successors(block).collect();
        while let Some(last) = self.module.last_child(block) {
            self.remove(last);
        }
        self.module.detach(block);
        self.module.changes(self.function).removed.push(block);
        targets.into_iter().for_each(|target| self.lose_edge(block, target));
    }

    /// Removes the blocks that the entry reached and no longer does.
    pub(crate) fn sweep_blocks(&mut self) {
        if !self.leftovers.reachability_changed {
            return;
        }
        let mut cut: Vec<_> =
            self.module.children(self.function).filter(|&it| self.module.is_reachable(it)).collect();
        self.module.mark_reachable(self.function);
        cut.retain(|&block| !self.module.is_reachable(block));
        let is_cut = FxHashSet::from_iter(cut.iter().copied());
        for &block in if self.module.is_machine() { &[] } else { &cut[..] } {
            // A block that was dead before stays, but has nowhere to go.
            let sources: Vec<_> = self.module.incoming(block).map(|(source, _)| source).collect();
            for source in sources.into_iter().filter(|source| !is_cut.contains(source)) {
                let Some(old) = self.module.terminator(source) else { continue };
                let targets: Vec<_> = self.module.targets(old).collect();
                let stop = self.terminate(Op::Unreachable, &[], (source, Some(old)), old);
                self.end_block(stop, &targets);
            }
        }
        cut.into_iter().for_each(|block| self.remove_block(block));
        self.leftovers.reachability_changed = false;
    }

    /// Makes a `ret`, an `unreachable` or an unconditional `br`.
    pub(super) fn terminate(
        &mut self,
        op: Op,
        operands: &[Value],
        place: (Value, Option<Value>),
        root: Value,
    ) -> Value {
        let mut operation = Operation::new(op, Module::VOID);
        operation.successors = u32::from(op == Op::Br);
        let operation = self.module.intern_operation(&operation);
        self.create(operation, operands, place, root, op == Op::Ret)
    }

    pub(super) fn add_block_after(&mut self, block: Value) -> Value {
        let new = self.module.add(Kind::Block, Module::LABEL);
        self.module.insert(self.function, new, self.module.next(block));
        self.module.set_reachable(new, self.module.is_reachable(block));
        new
    }

    pub(super) fn check_split(&self, block: Value, edge: usize) -> Result<(), String> {
        let is_goto = self.module.terminator(block).and_then(|it| self.module.op(it)) == Some(Op::CallBr);
        match self.module.edge(block, edge) {
            Some((_, kind)) if kind == EdgeKind::Branch || is_goto => Ok(()),
            _ => Err("an edge to a handler, or from an indirect branch, cannot be split".into()),
        }
    }

    pub(super) fn split_edge(&mut self, block: Value, edge: usize) {
        let Some((terminator, (target, _))) =
            self.module.terminator(block).zip(self.module.edge(block, edge))
        else {
            return;
        };
        let middle = self.add_block_after(block);
        self.terminate(Op::Br, &[target], (middle, None), terminator);
        let count = self.module.operand_count(terminator);
        let first = self.module.operation(terminator).map_or(0, |it| it.successor_range(count).start);
        self.set_operand(terminator, first + edge, middle);
        for phi in self.module.phis(target).collect::<Vec<_>>() {
            self.module
                .phi_entry(phi, block)
                .into_iter()
                .for_each(|entry| self.set_operand(phi, entry + 1, middle));
        }
        self.events.changed.push(middle);
    }

    /// Notes that a block goes on to return `value`, so that nothing claims otherwise.
    pub(super) fn note_return(&mut self, block: Value, value: Option<Value>) {
        let undefined = value.is_some_and(|value| self.module.is_undefined(value));
        let changes = self.module.changes(self.function);
        changes.returning.push(block);
        changes.undefined_result |= undefined;
    }
}
