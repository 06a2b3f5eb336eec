//! The shape of a block. Its successor list follows the terminators that a rewrite changes, and no others.

use dsl::{EdgeKind, Traits};
use rustc_hash::FxHashSet;

use crate::build::{Builder, Ending};
use crate::fault::{Decided, IDLE};
use crate::ir::{Kind, Module, Value};
use crate::level::Rerouting;
use crate::plan::{Ref, Step};

pub(super) fn check(builder: &Builder<'_>, ending: &Ending) -> Decided<()> {
    if builder.module().is_instruction(builder.root) {
        check_instruction(builder, ending)
    } else {
        check_place(builder, ending)
    }
}

fn check_place(builder: &Builder<'_>, ending: &Ending) -> Decided<()> {
    let (module, block) = (builder.module(), builder.root);
    let last = module.last_child(block);
    let edge = builder.edge.and_then(|edge| module.edge(block, edge));
    match (ending.terminator, edge) {
        (Some(_), _) if module.falls_through(block) => check_order(builder, last, None),
        (Some(_), _) if last.is_some_and(|last| builder.plan.rebuilds(module, last, |_, _| false)) => {
            Err(IDLE)
        }
        (Some(_), _) => {
            Err("the block does not fall through, so no branch can be added; `falls_through(^b)` tells"
                .into())
        }
        _ if builder.plan.steps().next().is_some() => {
            Err("nothing can be built in a block or an edge that is erased".into())
        }
        (_, Some((_, EdgeKind::Branch))) => {
            Err("a terminator names this successor, so rewrite the terminator".into())
        }
        _ if last.is_none() && module.operand_count(block) == 0 => Err(IDLE),
        _ => Ok(()),
    }
}

fn check_instruction(builder: &Builder<'_>, ending: &Ending) -> Decided<()> {
    let (module, root) = (builder.module(), builder.root);
    let is_phi = |step: &&Step| module[step.operation].traits.contains(Traits::PHI);
    let is_misplaced =
        |step: &Step| !module.is_phi(root) || step.operands.iter().any(|it| matches!(it, Ref::New(_)));
    if builder.plan.steps().map(|(_, step)| step).filter(is_phi).any(is_misplaced) {
        return Err("a phi can only replace a phi, and takes only values that are there already".into());
    }
    let previous = if builder.keeps_root { Some(root) } else { module.previous(root) };
    check_order(builder, previous, module.next(root).filter(|_| ending.terminator.is_none()))
}

/// Terminators stay last in their block when the steps go between two instructions.
fn check_order(builder: &Builder<'_>, previous: Option<Value>, next: Option<Value>) -> Decided<()> {
    let module = builder.module();
    let [previous, next] = [previous, next].map(|neighbour| neighbour.map(|it| module.traits(it)));
    let steps = builder.plan.steps().map(|(_, step)| module[step.operation].traits);
    if previous.into_iter().chain(steps).chain(next).map(is_terminator).is_sorted() {
        return Ok(());
    }
    Err("this puts a terminator before an instruction that is none".into())
}

fn is_terminator(traits: Traits) -> bool {
    traits.contains(Traits::TERMINATOR)
}

pub(super) fn rerouting(builder: &Builder<'_>, ending: &Ending) -> Rerouting {
    let (module, root, block) = (builder.module(), builder.root, builder.root_block());
    let steps = || builder.plan.steps().map(|(_, step)| step);
    let new_traits = || steps().map(|step| module[step.operation].traits);
    if !is_terminator(module.traits(root)) && !new_traits().any(is_terminator) {
        return Rerouting::default();
    }
    let mut kept: Vec<_> = module.terminators(block).collect();
    if root != block && ending.terminator.is_some() {
        kept.drain(..kept.iter().position(|&it| it == root).unwrap_or(kept.len()));
    }
    kept.retain(|&it| it != root || builder.keeps_root);
    let traits: Traits = kept.iter().map(|&it| module.traits(it)).chain(new_traits()).collect();

    let old = kept.iter().rev().flat_map(|&it| module.operands(it));
    let mut named: Vec<_> = old.filter(|&it| module.kind(it) == Kind::Block).collect();
    let branches = steps().filter(|step| is_terminator(module[step.operation].traits));
    named.extend(branches.flat_map(|step| named_blocks(module, step)));
    let falls_through = !traits.contains(Traits::BARRIER);
    if falls_through && !module.falls_through(block) {
        named.extend(module.next(block));
    }
    let stays = |edge: usize| match module.edge(block, edge) {
        Some((target, _)) if named.contains(&target) => true,
        Some((target, _)) if falls_through && module.next(block) == Some(target) => true,
        _ if builder.edge == Some(edge) => false,
        Some((target, kind)) => {
            kind == EdgeKind::Lost
                || module.is_marked_indirect(block, target)
                || traits.contains(Traits::INDIRECT)
        }
        None => false,
    };
    let lost = (0..module.operand_count(block)).rev().filter(|&edge| !stays(edge)).collect();
    let mut known = FxHashSet::from_iter(module.operands(block));
    Rerouting { gained: named.iter().copied().filter(|&it| known.insert(it)).map(Ref::Old).collect(), lost }
}

fn named_blocks<'a>(module: &'a Module, step: &'a Step) -> impl Iterator<Item = Value> + 'a {
    step.operands.iter().filter_map(|operand| operand.old()).filter(|&it| module.kind(it) == Kind::Block)
}
