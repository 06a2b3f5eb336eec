//! `tail`, `notail` and `musttail`.

use dsl::Op;

use super::{Call, Declared, Replaced, abi};
use crate::build::{Builder, Ending};
use crate::fault::{Decided, Obstacle};
use crate::ir::{Tail, Value};
use crate::plan::{Position, Ref};
use crate::program::Context;

impl Call {
    pub(super) fn take_tail(
        &mut self,
        builder: &Builder<'_>,
        old: &Replaced,
        ending: &Ending,
        declared: &Declared,
    ) -> Decided<()> {
        let op = builder.preview().operation(self.value).map(|it| it.op);
        if old.value != builder.root || !matches!(op, Some(Op::Call | Op::Asm)) {
            return Ok(());
        }
        self.annotations.tail = match old.call.tail {
            Tail::Never if self.replaces => Tail::Never,
            // A new operand may point into the caller's stack.
            Tail::May if self.is_same && self.operands == old.operands => Tail::May,
            Tail::Must if self.replaces && !self.is_intrinsic && ending.terminator.is_none() => Tail::Must,
            _ => Tail::Unmarked,
        };
        if self.annotations.tail != Tail::Must {
            return Ok(());
        }
        let types = |operands: &[Ref]| Vec::from_iter(operands.iter().map(|&it| builder.type_id(it)));
        let callee = self.callee_annotations(builder.context(), declared);
        let passes_alike = |index| {
            let mut own = abi(callee.operand(index));
            own.add(&abi(self.annotations.operand(index)));
            own == old.abi(|it| it.operand(index))
        };
        let is_possible = builder.plan.steps().next_back().is_some_and(|(last, _)| last == self.value)
            && builder.type_id(self.value) == builder.root_type()
            && ending.result.is_none_or(|result| result == self.value)
            && types(&self.operands) == types(&old.operands)
            && (0..self.operands.len()).all(passes_alike)
            && self.annotations.convention == old.call.convention
            && self.annotations.fixed_operands == old.call.fixed_operands;
        if is_possible {
            Ok(())
        } else {
            Err(Obstacle::Pass("the new call could not be `musttail`, as the root is"))
        }
    }
}

/// Nothing may come between a `musttail` call and its `ret`.
pub(super) fn check_position(builder: &Builder<'_>, ending: &Ending) -> Decided<()> {
    let module = builder.module();
    let is_after_call = |next: Value| {
        let is_dropped = |&call: &Value| call == builder.root && !builder.keeps_root;
        must_tail_before(builder.context(), next).is_some_and(|call| !is_dropped(&call))
    };
    let intrudes =
        builder.plan.steps().any(|(_, step)| matches!(step.at, Position::Before(it) if is_after_call(it)));
    let is_moved = module.op(builder.root) == Some(Op::BitCast) && ending.result.is_some();
    if intrudes || is_moved && is_after_call(builder.root) {
        return Err(Obstacle::Pass("nothing may come between a `musttail` call and its `ret`"));
    }
    Ok(())
}

/// The `musttail` call whose `ret`, or whose cast on the way there, an instruction is.
pub(crate) fn must_tail_before(context: Context<'_>, instruction: Value) -> Option<Value> {
    let module = context.module;
    if !matches!(module.op(instruction)?, Op::Ret | Op::BitCast) {
        return None;
    }
    let mut call = module.previous(instruction)?;
    if module.op(call) == Some(Op::BitCast) {
        call = module.previous(call)?;
    }
    (module.op(call) == Some(Op::Call) && context.annotations(call).tail == Tail::Must).then_some(call)
}
