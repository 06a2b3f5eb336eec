//! Finishes a plan whose terms are built: the root's uses, the rest of its block, and the edges out of that.

use dsl::Traits;

use super::{cuts, edges, exit};
use crate::build::{Builder, Companion, Ending};
use crate::fault::{Decided, IDLE};
use crate::ir::{Kind, Module, Value};
use crate::level::{self, Rerouting};
use crate::plan::{Edit, Plan, Position, Ref, Written};
use crate::recursion;

pub(crate) fn conclude(mut builder: Builder<'_>, mut ending: Ending) -> Decided<Plan> {
    let (level, root) = (level::of(builder.module()), builder.root);
    builder.keeps_root |= ending.result == Some(Ref::Old(root));
    if !builder.is_placeholder && is_idle(&builder, &ending) {
        return Err(IDLE);
    }
    check_uses(&builder, &ending)?;
    recursion::check_plan(&builder)?;
    cuts::connect_arms(&mut builder, &ending)?;
    exit::connect(&mut builder, &mut ending);
    let mut rerouting = match builder.edge {
        _ if ending.terminator.is_some() || builder.form.is_some() => level.rerouting(&builder, &ending),
        Some(edge) => Rerouting { lost: vec![edge], ..Rerouting::default() },
        None => Rerouting {
            lost: (0..builder.module().operand_count(root)).rev().collect(),
            ..Rerouting::default()
        },
    };
    // The phis of the plan's own blocks have their entries.
    rerouting.gained.retain(|block| !builder.flow.blocks.contains(block));
    if !ending.exits {
        check_successors(&builder, &rerouting)?;
        check_dropped(&builder, &ending, &rerouting)?;
    }
    edges::isolate_steps(&mut builder)?;
    level.finish(&mut builder, &mut ending)?;

    let edits = last_edits(&builder, &ending, rerouting);
    builder.plan.edits.extend(edits.into_iter().chain(ending.later.drain(..)));
    cuts::split(&mut builder, &ending)?;
    Ok(Plan { matched: builder.below_root().collect(), ..builder.plan })
}

fn is_idle(builder: &Builder<'_>, ending: &Ending) -> bool {
    let Some((top, _)) = builder.plan.steps().next_back() else {
        return builder.keeps_root && ending.result.is_none_or(|result| result == Ref::Old(builder.root));
    };
    let has = |instruction, written: &Written| {
        builder.context().annotations(instruction).get(written.place, &written.name) == written.setting
    };
    !builder.keeps_root
        && builder.flow.departures.is_empty()
        && builder.flow.blocks.is_empty()
        && ending.result.is_none_or(|result| result == top)
        && builder.plan.rebuilds(builder.module(), builder.root, has)
}

fn check_uses(builder: &Builder<'_>, ending: &Ending) -> Decided<()> {
    let (module, root) = (builder.module(), builder.root);
    let is_used = module.use_count(root) > ending.companions.len() || module.has_other_uses(root);
    let is_replaced = ending.result.is_some() || builder.keeps_root;
    if builder.form.is_some() && is_used && !is_replaced && ending.terminator.is_none() {
        return Err("the value of the root is still used, so something must take its place".into());
    }
    if builder.keeps_root && !module.is_machine() && module.traits(root).contains(Traits::TERMINATOR) {
        return Err("the root ends its block, so nothing can be built after it".into());
    }
    Ok(())
}

fn check_successors(builder: &Builder<'_>, rerouting: &Rerouting) -> Decided<()> {
    let module = builder.module();
    for &target in &rerouting.gained {
        let Ref::Old(target) = target else { continue };
        if module.is_entry(target) && !module.is_machine() {
            return Err("nothing can branch to the entry block".into());
        }
        if module.phis(target).any(|phi| module.phi_entry(phi, builder.root_block()).is_none()) {
            return Err("the new successor has a phi, which has no value for this edge".into());
        }
    }
    Ok(())
}

/// Past a branch, code runs on, and may need what the branch drops.
fn check_dropped(builder: &Builder<'_>, ending: &Ending, rerouting: &Rerouting) -> Decided<()> {
    let (module, block) = (builder.module(), builder.root_block());
    if ending.terminator.is_none() {
        return Ok(());
    }
    let mut kept: Vec<_> = module.successors(block).map(Some).collect();
    rerouting.lost.iter().for_each(|&edge| kept[edge] = None);
    if rerouting.gained.is_empty() && kept.iter().all(Option::is_none) {
        return Ok(());
    }
    let is_needed = |(user, index): (Value, usize)| match module.parent(user) {
        home if module.is_phi(user) && module.operand(user, index + 1) == block => kept.contains(&home),
        home => home != Some(block),
    };
    let dropped =
        module.onwards(builder.rest_of_block()).filter(|&it| it != builder.root || ending.result.is_none());
    let mut values = dropped.flat_map(|it| module.other_results(it).iter().copied().chain([it]));
    if values.any(|value| module.uses(value).any(is_needed)) {
        return Err("the branch drops an instruction whose value is used after it".into());
    }
    Ok(())
}

fn last_edits(builder: &Builder<'_>, ending: &Ending, rerouting: Rerouting) -> Vec<Edit> {
    let (module, root, block) = (builder.module(), builder.root, builder.root_block());
    let mut edits = Vec::new();
    for &Companion { user, replacement } in &ending.companions {
        edits.extend(replacement.map(|replacement| Edit::ReplaceUses(user, replacement)));
        edits.push(Edit::Remove(user));
    }
    match ending.result.filter(|&result| result != Ref::Old(root) && builder.root_type() != Module::VOID) {
        // A root that stays keeps its new users.
        Some(value) if builder.keeps_root => {
            let uses =
                module.uses(root).filter(|(user, _)| ending.companions.iter().all(|it| it.user != *user));
            edits.extend(uses.map(|(user, index)| Edit::SetOperand { user, index, value }));
        }
        Some(value) => edits.push(Edit::ReplaceUses(root, value)),
        None => {}
    }
    let is_erased_block = module.kind(root) == Kind::Block && builder.edge.is_none();
    if ending.terminator.is_some() || is_erased_block {
        edits.push(Edit::Truncate { block: Ref::Old(block), after: ending.terminator });
    }
    // A phi stands before a new terminator, and stays there for the users that have nothing else.
    let is_left =
        ending.terminator.is_some() && ending.result.is_none() && builder.cursor != Position::Before(root);
    if builder.form.is_some() && !builder.keeps_root && !is_left {
        edits.push(Edit::Remove(root));
    }
    edits.extend(rerouting.gained.into_iter().map(|to| Edit::GainEdge { from: Ref::Old(block), to }));
    let lose = |number| Some(Edit::LoseEdge { from: block, number, to: module.edge(block, number)?.0 });
    edits.extend(rerouting.lost.into_iter().filter_map(lose));
    edits
}
