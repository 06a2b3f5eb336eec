//! Rewrites of Machine IR. A successor list follows the terminators that a rewrite changes, and no others.

use std::iter::successors;

use dsl::{EdgeKind, Traits};
use rustc_hash::FxHashSet;

use super::{Rewriter, resolve};
use crate::ir::{Kind, Module, Value};
use crate::plan::{Ending, Plan, Ref, Step};

/// How a successor list changes.
#[derive(Default)]
struct Rerouting {
    gained: Vec<Value>,
    /// Places in the list, in order.
    lost: Vec<usize>,
}

impl Rewriter<'_> {
    pub(super) fn check_machine(&self, root: Value, plan: &Plan) -> Result<bool, String> {
        let module = &*self.module;
        let is_instruction = module.is_instruction(root);
        let has_work =
            if is_instruction { self.check_instruction(root, plan) } else { self.check_place(root, plan) };
        if !has_work? {
            return Ok(false);
        }
        for target in self.rerouting(root, plan).gained {
            if module.phis(target).next().is_some() {
                return Err("the new successor has a phi, which has no value for this edge".into());
            }
        }
        Ok(true)
    }

    fn check_place(&self, block: Value, plan: &Plan) -> Result<bool, String> {
        let module = &*self.module;
        let edge = plan.edge.and_then(|edge| module.edge(block, edge));
        match (plan.ending, edge, plan.steps.last()) {
            (Ending::Keep, ..) => Ok(false),
            (Ending::Terminate, _, Some(branch)) if !module.falls_through(block) => {
                let is_there = module.last_child(block).is_some_and(|last| {
                    module.operation_id(last) == Some(branch.operation)
                        && module.operands(last).map(Ref::Old).eq(branch.operands.iter().copied())
                });
                let why =
                    "the block does not fall through, so no branch can be added; `falls_through(^b)` tells";
                if is_there { Ok(false) } else { Err(why.into()) }
            }
            (Ending::Terminate, ..) => {
                check_order(module, module.last_child(block), &plan.steps, None).map(|()| true)
            }
            (_, _, Some(_)) => Err("nothing can be built in a block or an edge that is erased".into()),
            (_, Some((_, EdgeKind::Branch)), _) => {
                Err("a terminator names this successor, so rewrite the terminator".into())
            }
            _ => Ok(module.first_child(block).is_some() || module.operand_count(block) > 0),
        }
    }

    fn check_instruction(&self, root: Value, plan: &Plan) -> Result<bool, String> {
        let module = &*self.module;
        if plan.is_idle(module, root) {
            return Ok(false);
        }
        let is_replaced = plan.result.is_some() || plan.ending == Ending::Keep;
        if !is_replaced && (module.use_count(root) > 0 || module.has_other_uses(root)) {
            return Err("the value of the root is still used, so something must take its place".into());
        }
        let block = module.block_of(root);
        let is_needed = |dropped: Value| {
            let results = module.other_results(dropped).iter().chain([&dropped]);
            results.flat_map(|&result| module.users(result)).any(|user| module.parent(user) != Some(block))
        };
        let branches = plan.steps.iter().any(|step| named_blocks(module, step).next().is_some());
        let mut dropped = successors(module.next(root), |&it| module.next(it));
        if plan.ending == Ending::Terminate && branches && dropped.any(is_needed) {
            return Err("the branch drops an instruction whose value is used after it".into());
        }
        let is_phi = |step: &Step| module[step.operation].traits.contains(Traits::PHI);
        let misplaced = |step: &Step| {
            !module.traits(root).contains(Traits::PHI)
                || step.operands.iter().any(|it| matches!(it, Ref::New(_)))
        };
        if plan.steps.iter().any(|step| is_phi(step) && misplaced(step)) {
            return Err("a phi can only replace a phi, and takes only values that are there already".into());
        }
        let previous = if plan.ending == Ending::Keep { Some(root) } else { module.previous(root) };
        let next = module.next(root).filter(|_| plan.ending != Ending::Terminate);
        check_order(module, previous, &plan.steps, next).map(|()| true)
    }

    /// The successors that a plan gives the root's block, and those that it takes away.
    fn rerouting(&self, root: Value, plan: &Plan) -> Rerouting {
        let module = &*self.module;
        let is_terminator = |traits: Traits| traits.contains(Traits::TERMINATOR);
        let new_traits = || plan.steps.iter().map(|step| module[step.operation].traits);
        let is_instruction = module.is_instruction(root);
        if !is_terminator(module.traits(root)) && !new_traits().any(is_terminator) {
            return Rerouting::default();
        }
        let block = if is_instruction { module.block_of(root) } else { root };
        let mut kept: Vec<_> = module.terminators(block).collect();
        if is_instruction && plan.ending == Ending::Terminate {
            kept.drain(..kept.iter().position(|&it| it == root).unwrap_or(kept.len()));
        }
        kept.retain(|&it| it != root || plan.ending == Ending::Keep);
        let traits: Traits = kept.iter().map(|&it| module.traits(it)).chain(new_traits()).collect();

        let branches = plan.steps.iter().filter(|step| is_terminator(module[step.operation].traits));
        let old = kept.iter().rev().flat_map(|&it| module.operands(it));
        let mut named: Vec<_> = old.filter(|&it| module.kind(it) == Kind::Block).collect();
        named.extend(branches.flat_map(|step| named_blocks(module, step)));
        let falls_through = !traits.contains(Traits::BARRIER);
        named.extend(module.next(block).filter(|_| falls_through && !module.falls_through(block)));

        let stays = |edge: usize| match module.edge(block, edge) {
            Some((target, _)) if named.contains(&target) => true,
            Some((target, _)) if falls_through && module.next(block) == Some(target) => true,
            _ if plan.edge == Some(edge) => false,
            Some((target, kind)) => {
                kind == EdgeKind::Lost
                    || module.is_marked_indirect(block, target)
                    || traits.contains(Traits::INDIRECT)
            }
            None => false,
        };
        let lost = (0..module.operand_count(block)).filter(|&edge| !stays(edge)).collect();
        let mut known = FxHashSet::from_iter(module.operands(block));
        Rerouting { gained: named.iter().copied().filter(|&it| known.insert(it)).collect(), lost }
    }

    pub(super) fn apply_machine(&mut self, root: Value, plan: &Plan) {
        let is_instruction = self.module.is_instruction(root);
        let block = if is_instruction { self.module.block_of(root) } else { root };
        match (is_instruction, plan.ending, plan.edge) {
            (false, Ending::Erase, Some(edge)) => return self.drop_successor(block, edge),
            (false, Ending::Erase, None) => return self.empty_block(block),
            _ => {}
        }
        let rerouting = self.rerouting(root, plan);
        let old_uses: Vec<_> = self.module.uses(root).take_while(|_| plan.ending == Ending::Keep).collect();
        let new = self.build_machine(block, root, plan);
        plan.statements.iter().for_each(|&it| self.leftovers.release_weakly(resolve(it, &new)));
        match plan.result.map(|result| resolve(result, &new)).filter(|&result| result != root) {
            Some(result) if plan.ending == Ending::Keep => {
                old_uses.into_iter().for_each(|(user, index)| self.set_operand(user, index, result));
            }
            Some(result) => self.replace_uses(root, result),
            None => {}
        }
        if let (Ending::Terminate, Some(branch)) = (plan.ending, new.last()) {
            while let Some(last) = self.module.last_child(block).filter(|last| last != branch) {
                self.remove(last);
            }
        } else if plan.ending == Ending::Erase {
            self.events.changed.extend(self.module.previous(root).into_iter().chain(self.module.next(root)));
            self.remove(root);
        }
        for &target in &rerouting.gained {
            self.module.push_operand(block, target);
            self.leftovers.reachability_changed |=
                self.module.is_reachable(block) && !self.module.is_reachable(target);
            self.edited(block);
        }
        rerouting.lost.iter().rev().for_each(|&edge| self.drop_successor(block, edge));
    }

    fn build_machine(&mut self, block: Value, root: Value, plan: &Plan) -> Vec<Value> {
        let mut new = Vec::with_capacity(plan.steps.len());
        let body = self.module.traits(root).contains(Traits::PHI).then(|| self.module.after_phis(root));
        for step in &plan.steps {
            let operands: Vec<_> = step.operands.iter().map(|&operand| resolve(operand, &new)).collect();
            let before = match body {
                _ if self.module[step.operation].traits.contains(Traits::PHI) => Some(root),
                Some(body) => body,
                None => Some(step.before).filter(|&before| before != block),
            };
            new.push(self.create(step.operation, &operands, (block, before), root, step.inherits));
        }
        if let Some((machine, draft)) = self.host.machine().zip(plan.draft.as_ref()) {
            machine.adopt(self.module, draft, &new);
        }
        new
    }

    /// Leaves a block only its label, which a jump table or an address may still name.
    pub(super) fn empty_block(&mut self, block: Value) {
        while let Some(last) = self.module.last_child(block) {
            self.remove(last);
        }
        (0..self.module.operand_count(block)).rev().for_each(|edge| self.drop_successor(block, edge));
    }

    /// The last successor takes its place.
    fn drop_successor(&mut self, block: Value, edge: usize) {
        let (target, last) = (self.module.operand(block, edge), self.module.operand_count(block) - 1);
        self.module.set_operand(block, edge, self.module.operand(block, last));
        self.module.truncate_operands(block, last);
        self.edited(block);
        self.lose_edge(block, target);
    }
}

fn named_blocks<'a>(module: &'a Module, step: &'a Step) -> impl Iterator<Item = Value> + 'a {
    step.operands.iter().filter_map(|operand| match *operand {
        Ref::Old(block) if module.kind(block) == Kind::Block => Some(block),
        _ => None,
    })
}

/// Terminators stay last in their block when steps go between two instructions.
fn check_order(
    module: &Module,
    previous: Option<Value>,
    steps: &[Step],
    next: Option<Value>,
) -> Result<(), String> {
    let [previous, next] = [previous, next].map(|neighbour| neighbour.map(|it| module.traits(it)));
    let all = previous.into_iter().chain(steps.iter().map(|step| module[step.operation].traits)).chain(next);
    match all.map(|traits| traits.contains(Traits::TERMINATOR)).is_sorted() {
        true => Ok(()),
        false => Err("this puts a terminator before an instruction that is none".into()),
    }
}
