//! What branches and loops mean for the root's block and for the edges out of it.

use dsl::Op;

use crate::build::{Builder, Ending};
use crate::fault::{Decided, Obstacle};
use crate::ir::{Module, Note, Value};
use crate::plan::{Edit, Position, Ref};

/// The intrinsics that LLVM ties to the entry block, or to the header of a loop.
const TIED_TO_BLOCK: [&str; 3] =
    ["llvm.experimental.convergence.entry", "llvm.experimental.convergence.loop", "llvm.localescape"];

/// An edge from a new block to one that the module has.
struct Edge {
    from: Ref,
    to: Value,
}

/// Adds the edits for arms that end in a branch to a matched block. Such an edge brings a phi what the root's did.
pub(super) fn connect_arms(builder: &mut Builder<'_>, ending: &Ending) -> Decided<()> {
    let edges = edges_from_arms(builder);
    if edges.is_empty() {
        return Ok(());
    }
    let (module, block) = (builder.module(), builder.root_block());
    let is_used_later = |value: Value| {
        module.users(value).any(|user| module.parent(user) != Some(block) || module.is_phi(user))
    };
    let is_replaced = ending.result.is_some_and(|result| result != Ref::Old(builder.root));
    if module
        .onwards(first_moved(builder, ending))
        .chain(is_replaced.then_some(builder.root))
        .any(is_used_later)
    {
        return Err(Obstacle::Pass("an arm would branch past an instruction whose value is used after it"));
    }
    let mut edits = Vec::new();
    for Edge { from, to } in edges {
        if module.is_entry(to) {
            return Err("nothing can branch to the entry block".into());
        }
        edits.push(Edit::GainEdge { from, to: Ref::Old(to) });
        for phi in module.phis(to) {
            let entry = module
                .phi_entry(phi, block)
                .ok_or("the new successor has a phi, which has no value for this edge")?;
            edits.push(Edit::SetEntry {
                phi: Ref::Old(phi),
                from,
                value: Ref::Old(module.operand(phi, entry)),
            });
        }
    }
    builder.plan.edits.extend(edits);
    Ok(())
}

fn edges_from_arms(builder: &Builder<'_>) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (value, step) in builder.plan.steps() {
        let Position::End(from @ Ref::New(_)) = step.at else { continue };
        for &target in step.successors(builder.module()) {
            if let Ref::Old(to) = target
                && builder.flow.departures.iter().all(|departure| departure.branch != value)
            {
                edges.push(Edge { from, to });
            }
        }
    }
    edges
}

/// The first of the module's instructions that comes after a new terminator in the root's block.
fn first_moved(builder: &Builder<'_>, ending: &Ending) -> Option<Value> {
    let branch = builder.flow.cuts.first().map(|cut| cut.branch).or(ending.terminator)?;
    if let Position::Before(next) = builder.plan.step(branch)?.at { Some(next) } else { None }
}

/// The module's instructions that go to another block.
fn moved(builder: &Builder<'_>, ending: &Ending) -> impl Iterator<Item = Value> {
    let dropped = ending.terminator.and(builder.rest_of_block());
    let rest = builder.module().onwards(first_moved(builder, ending));
    rest.take_while(move |&it| Some(it) != dropped).filter(|&it| it != builder.root || builder.keeps_root)
}

/// Adds the last edits of a plan, which split the root's block.
pub(super) fn split(builder: &mut Builder<'_>, ending: &Ending) -> Decided<()> {
    let Some(&last) = builder.flow.cuts.last() else { return Ok(()) };
    let (module, block) = (builder.module(), builder.root_block());
    let is_tied = |it| module.called_intrinsic(it).is_some_and(|name| TIED_TO_BLOCK.contains(&name));
    if TIED_TO_BLOCK.iter().any(|name| module.named(name).is_some()) && moved(builder, ending).any(is_tied) {
        return Err(Obstacle::Pass("it would split a block ahead of an instruction that must stay in it"));
    }
    let is_exit = module.notes(builder.function).is_some_and(|notes| notes.exit == Some(block));
    if module.is_entry(block) {
        keep_slots(builder, ending);
    }
    if is_exit && builder.flow.departures.is_empty() {
        builder.plan.push(Edit::Note(Note::Exit(last.rest)));
    }
    // From the last to the first, each instruction moves once.
    let cuts = builder.flow.cuts.iter().rev();
    builder.plan.edits.extend(cuts.map(|cut| Edit::MoveRest { after: cut.branch, into: cut.rest }));
    Ok(())
}

/// Outside the entry block, an `alloca` of fixed size is no longer a part of the frame. Each is made anew at the
/// start, where no later split can move it again.
fn keep_slots(builder: &mut Builder<'_>, ending: &Ending) {
    let Some(first) = builder.module().first_child(builder.root_block()) else { return };
    let slots: Vec<_> = moved(builder, ending).filter(|&it| is_fixed_slot(builder.module(), it)).collect();
    for slot in slots {
        let (module, annotations) = (builder.module(), builder.context().annotations(slot));
        // A slot with a mark has a part in a call, and is not in the frame.
        let Some(operation) = module.operation(slot).filter(|_| annotations.marks == 0).cloned() else {
            continue;
        };
        let count = Ref::Old(module.operand(slot, 0));
        let copy = builder.step_for(slot, Position::Ahead(first), &operation, &[count]);
        builder.plan.step_mut(copy).annotations = Some(annotations);
        builder.plan.edits.extend([Edit::ReplaceUses(slot, copy), Edit::Remove(slot)]);
    }
}

fn is_fixed_slot(module: &Module, instruction: Value) -> bool {
    module.op(instruction) == Some(Op::Alloca) && module.is_constant(module.operand(instruction, 0))
}
