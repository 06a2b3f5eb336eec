//! `constant_fold`: the value of a root whose operands are constants, or the one way that a branch can go.

use dsl::{Op, Property, Traits, literal};

use crate::build::{Builder, Ending};
use crate::effects::is_removable;
use crate::fault::{Decided, Obstacle};
use crate::ir::{Operation, Value};
use crate::plan::{Kinship, Ref};

const NOT_CONSTANT: Obstacle = Obstacle::Pass("not all its operands are constants");
const UNKNOWN: Obstacle = Obstacle::Pass("LLVM has no constant for it");

pub(super) fn fold(builder: &mut Builder<'_>) -> Decided<Ending> {
    let operation = builder.root_operation().ok_or(UNKNOWN)?.clone();
    if matches!(operation.op, Op::Br | Op::Switch) {
        let target = Ref::Old(target(builder, &operation)?);
        let branch = builder.step(&Operation::branch(), [target][..].into(), Kinship::Unrelated);
        return Ok(Ending { terminator: Some(branch), ..Ending::default() });
    }
    let value = if operation.op == Op::Phi { common_entry(builder)? } else { value(builder, &operation)? };
    Ok(Ending { result: Some(Ref::Old(value)), ..Ending::default() })
}

/// A branch on `undef` or `poison` is undefined behaviour, and is left to be seen.
fn target(builder: &Builder<'_>, operation: &Operation) -> Decided<Value> {
    let (module, root) = (builder.module(), builder.root);
    let condition = module.visible_operands(root).next().ok_or(Obstacle::Pass("it has no condition"))?;
    let bits = module.bits(condition).ok_or(Obstacle::Pass("its condition is no constant number"))?;
    let number = if operation.op == Op::Br {
        usize::from(bits.is_zero())
    } else {
        let is_taken = |case| literal::encode(case, module.type_of(condition)).as_ref() == Some(bits);
        let cases = operation.property(Property::Cases);
        cases.as_list().iter().position(is_taken).map_or(0, |case| case + 1)
    };
    module.targets(root).nth(number).ok_or(UNKNOWN)
}

fn common_entry(builder: &Builder<'_>) -> Decided<Value> {
    let module = builder.module();
    let mut entries = module.operands(builder.root).step_by(2);
    let first = entries.next().filter(|&first| module.is_constant(first)).ok_or(NOT_CONSTANT)?;
    if entries.all(|entry| entry == first) { Ok(first) } else { Err(Obstacle::Pass("its entries differ")) }
}

fn value(builder: &mut Builder<'_>, operation: &Operation) -> Decided<Value> {
    let (module, root) = (builder.module(), builder.root);
    if !module.operands(root).all(|operand| module.is_constant(operand)) {
        return Err(NOT_CONSTANT);
    }
    let is_foldable = match operation.op {
        Op::Call => module.intrinsic(operation).is_some() && operation.hidden == 0,
        Op::Alloca => false,
        Op::Load => operation.stated(Property::Ordering).is_none(),
        op => op.is(Traits::PURE),
    };
    if !is_foldable || !is_removable(builder.context(), root) {
        return Err(UNKNOWN);
    }
    let may_trap = operation.op == Op::Load || operation.traits.contains(Traits::PARTIAL);
    // LLVM reads the initialiser that it has.
    if operation.op == Op::Load && module.has_revised_variables() {
        builder.unit.host.export(builder.unit.module)?;
    }
    let value = builder.unit.host.fold(builder.unit.module, root).ok_or(UNKNOWN)?;
    // LLVM gives poison for a division by zero. That would take the fault out of sight.
    if may_trap && builder.module().is_undefined(value) {
        return Err(Obstacle::Pass("it may be undefined behaviour"));
    }
    Ok(value)
}
