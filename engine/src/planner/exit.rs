//! `br exit`: one block through which a function returns.

use dsl::Op;

use crate::build::{Builder, Departure, Ending};
use crate::fault::{Decided, IDLE};
use crate::ir::{Module, Note, Operation, Value};
use crate::plan::{Edit, Kinship, Position, Ref, Refs};
use crate::program::Context;
use crate::promises::must_tail_before;

/// The block that holds nothing but a `ret`, and the phi of what that returns.
struct Exit {
    block: Ref,
    phi: Option<Ref>,
}

/// Ends the block of the cursor with a branch to the exit, which then returns `value`.
pub(super) fn branch(builder: &mut Builder<'_>, value: Option<Ref>) -> Decided<Ref> {
    let module = builder.module();
    if value.is_none() && builder.return_type() != Module::VOID {
        let ty = &module[builder.return_type()];
        return Err(format!("the function returns `{ty}`, so `br exit` needs a `phi VALUE`").into());
    }
    if returns(module, builder.function).next().is_none() {
        return Err("the function has no `ret` for `br exit` to go to; add `in fn with ret`".into());
    }
    let branch = match movable_return(builder.context(), builder.function) {
        Some(ret) if ret == builder.root => return Err(IDLE),
        Some(_) => {
            builder.step(&Operation::branch(), [builder.current_block()][..].into(), Kinship::Unrelated)
        }
        // Every `ret` is tied to a `musttail` call, so this one becomes the exit.
        None => {
            builder.plan.push(Edit::Note(Note::Exit(builder.current_block())));
            builder.step(&Operation::new(Op::Ret, Module::VOID), Refs::from_iter(value), Kinship::Unrelated)
        }
    };
    builder.flow.departures.push(Departure { branch, value });
    builder.flow.end = Some(branch);
    Ok(branch)
}

/// Leads each `br exit` of a plan to the exit. That waits until it is known what stays of the root's block.
pub(super) fn connect(builder: &mut Builder<'_>, ending: &mut Ending) {
    let departures = builder.flow.departures.clone();
    ending.exits = departures.iter().any(|departure| Some(departure.branch) == ending.terminator);
    if departures.is_empty() {
        return;
    }
    let Some(ret) = movable_return(builder.context(), builder.function) else { return };
    let exit = exit_of(builder, ending, ret);
    for Departure { branch, value } in departures {
        let own = Ref::Old(builder.root_block());
        let step = builder.plan.step_mut(branch);
        step.operands[0] = exit.block;
        let from = if let Position::End(arm) = step.at { arm } else { own };
        if from != own {
            ending.later.push(Edit::GainEdge { from, to: exit.block });
        }
        if let Some((phi, value)) = exit.phi.zip(value) {
            ending.later.push(Edit::SetEntry { phi, from, value });
        }
    }
    ending.later.push(Edit::Note(Note::Exit(exit.block)));
}

/// That of the known exit, then all from the last to the first.
fn returns(module: &Module, function: Value) -> impl Iterator<Item = Value> {
    let known = module.notes(function).and_then(|notes| notes.exit);
    let terminators =
        known.into_iter().chain(module.children_backwards(function)).filter_map(|it| module.terminator(it));
    terminators.filter(|&terminator| module.op(terminator) == Some(Op::Ret))
}

fn movable_return(context: Context<'_>, function: Value) -> Option<Value> {
    returns(context.module, function).find(|&ret| must_tail_before(context, ret).is_none())
}

/// The block of `ret` if it holds nothing else but the phi that an earlier `br exit` made, else a new one.
fn exit_of(builder: &mut Builder<'_>, ending: &mut Ending, ret: Value) -> Exit {
    let module = builder.module();
    let (block, value) = (module.block_of(ret), module.operands(ret).next());
    let (first, is_own) = (module.first_child(block), block == builder.root_block());
    let is_bare = match value {
        None => first == Some(ret) && !module.is_entry(block),
        Some(phi) => {
            module.notes(builder.function).is_some_and(|notes| notes.exit == Some(block))
                && first == Some(phi)
                && module.is_phi(phi)
                && module.next(phi) == Some(ret)
        }
    };
    if is_bare && !is_own {
        return Exit { block: Ref::Old(block), phi: value.map(Ref::Old) };
    }
    // A new terminator drops a `ret` in the root's own block with the rest of that.
    let stays = !is_own || ending.terminator.is_none();
    let after = match builder.flow.blocks.last() {
        _ if !is_own => Ref::Old(block),
        Some(&last) if !stays => last,
        _ => builder.current_block(),
    };
    let exit = builder.plan.push(Edit::Block { after });
    let phi = value.map(|value| {
        let returned = ending.result.filter(|_| value == builder.root).unwrap_or(Ref::Old(value));
        let entry = [returned, Ref::Old(block)];
        let operation = Operation::new(Op::Phi, builder.module().type_id(value));
        builder.step_for(ret, Position::End(exit), &operation, if stays { &entry } else { &[] })
    });
    let moved =
        builder.step_for(ret, Position::End(exit), &Operation::new(Op::Ret, Module::VOID), phi.as_slice());
    builder.plan.step_mut(moved).kinship = Kinship::Alike;
    if stays {
        builder.step_for(ret, Position::Before(ret), &Operation::branch(), &[exit]);
        ending.later.push(Edit::Remove(ret));
    }
    Exit { block: exit, phi }
}
