//! `br exit`: one block through which a function returns.

use dsl::Op;

use crate::build::{Builder, Ending};
use crate::fault::{Decided, IDLE};
use crate::ir::{Module, Note, Operation, Value};
use crate::plan::{Edit, Kinship, Position, Ref};
use crate::program::Context;
use crate::promises::must_tail_before;

/// The block that holds nothing but a `ret`, and the phi of what that returns.
struct Exit {
    block: Ref,
    phi: Option<Ref>,
}

/// Ends the root's block with a branch to the exit, which then returns `value`.
pub(super) fn branch(builder: &mut Builder<'_>, ending: &mut Ending, value: Option<Ref>) -> Decided<()> {
    let (module, from) = (builder.module(), Ref::Old(builder.root_block()));
    if value.is_none() && builder.return_type() != Module::VOID {
        let ty = &module[builder.return_type()];
        return Err(format!("the function returns `{ty}`, so `br exit` needs a `phi VALUE`").into());
    }
    if returns(module, builder.function).next().is_none() {
        return Err("the function has no `ret` for `br exit` to go to; add `in fn with ret`".into());
    }
    let exit = match movable_return(builder.context(), builder.function) {
        Some(ret) if ret == builder.root => return Err(IDLE),
        Some(ret) => Some(exit_of(builder, ret)),
        None => None,
    };
    ending.terminator = Some(match &exit {
        Some(exit) => builder.step(&Operation::branch(), [exit.block][..].into(), Kinship::Unrelated),
        // Every `ret` is tied to a `musttail` call, so this one becomes the exit.
        None => builder.step(
            &Operation::new(Op::Ret, Module::VOID),
            value.into_iter().collect(),
            Kinship::Unrelated,
        ),
    });
    (ending.exits, ending.returned) = (true, value);
    if let Some((phi, value)) = exit.as_ref().and_then(|exit| exit.phi).zip(value) {
        ending.later.push(Edit::SetEntry { phi, from, value });
    }
    ending.later.push(Edit::Note(Note::Exit(exit.map_or(from, |exit| exit.block))));
    Ok(())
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
fn exit_of(builder: &mut Builder<'_>, ret: Value) -> Exit {
    let module = builder.module();
    let (block, value) = (module.block_of(ret), module.operands(ret).next());
    let first = module.first_child(block);
    let is_bare = match value {
        None => first == Some(ret) && !module.is_entry(block),
        Some(phi) => {
            module.notes(builder.function).is_some_and(|notes| notes.exit == Some(block))
                && first == Some(phi)
                && module.is_phi(phi)
                && module.next(phi) == Some(ret)
        }
    };
    if is_bare && block != builder.root_block() {
        return Exit { block: Ref::Old(block), phi: value.map(Ref::Old) };
    }
    // A `ret` in the root's own block goes with the rest of that.
    let stays = block != builder.root_block();
    let exit = builder.plan.push(Edit::Block { after: Ref::Old(block) });
    let phi = value.map(|value| {
        let entry = [Ref::Old(value), Ref::Old(block)];
        let operation = Operation::new(Op::Phi, builder.module().type_id(value));
        builder.step_for(ret, Position::End(exit), &operation, if stays { &entry } else { &[] })
    });
    let moved =
        builder.step_for(ret, Position::End(exit), &Operation::new(Op::Ret, Module::VOID), phi.as_slice());
    builder.plan.step_mut(moved).kinship = Kinship::Alike;
    if stays {
        builder.step_for(ret, Position::Before(ret), &Operation::branch(), &[exit]);
        builder.plan.push(Edit::Remove(ret));
    }
    Exit { block: exit, phi }
}
