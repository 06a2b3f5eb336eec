//! LLVM wants the operand of a lifetime marker to be an `alloca` itself.

use dsl::Op;

use crate::build::{Builder, Companion, Ending};
use crate::ir::{Module, Operation};
use crate::plan::{Kinship, Position, Ref};

const MARKERS: [&str; 2] = ["llvm.lifetime.start", "llvm.lifetime.end"];

/// When something replaces an `alloca`, its markers move to the `alloca` behind that, or go.
pub(super) fn follow(builder: &mut Builder<'_>, ending: &mut Ending) -> Result<(), String> {
    let (module, preview, root) = (builder.module(), builder.preview(), builder.root);
    let op = |value| preview.plan.step(value).map(|step| module[step.operation].op);
    let Some(mut slot) = ending.result.filter(|&slot| slot != Ref::Old(root)) else { return Ok(()) };
    if module.op(root) != Some(Op::Alloca) || op(slot) == Some(Op::Alloca) {
        return Ok(());
    }
    while op(slot) == Some(Op::AddrSpaceCast) {
        slot = preview.operands(slot)[0];
    }
    let is_slot = op(slot) == Some(Op::Alloca);
    let marker = |user| {
        let name = module.called_intrinsic(user)?;
        MARKERS.into_iter().find(|&marker| marker == name).map(|name| (user, name))
    };
    for (user, name) in module.users(root).filter_map(marker).collect::<Vec<_>>() {
        ending.companions.push(Companion { user, replacement: None });
        if is_slot {
            let moved = |operand| if operand == root { slot } else { Ref::Old(operand) };
            let operands = builder.module().visible_operands(user).map(moved).collect();
            let call = Operation::new(Op::Call, Module::VOID);
            builder.at(Position::Before(user), |it| it.call(name, call, operands, Kinship::Unrelated))?;
        }
    }
    Ok(())
}
