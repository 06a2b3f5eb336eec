//! A matched instruction that the terms use may now be used where its promises made it poison.
//!
//! `select(icmp[eq](%x, 127), -128, %n = add(%x, 1)) => %n` is right for an `add` without flags. With `nsw`,
//! the `select` was what kept the poison at 127 from the root.

use dsl::{Intrinsic, Op, Place, Traits};
use rustc_hash::FxHashSet;

use super::{OF_RESULT, OF_VALUE, Revisions};
use crate::build::{Builder, Ending};
use crate::ir::{Attributes, Module, Value};
use crate::plan::{Edit, Kinship, Ref};

/// The matched instructions that the terms use, directly or by way of others.
pub(crate) fn used_by_terms(builder: &Builder<'_>, ending: &Ending) -> FxHashSet<Value> {
    let operands = builder.plan.steps().flat_map(|(_, step)| step.operands.iter().copied());
    let operands = operands.chain(builder.flow.departures.iter().filter_map(|departure| departure.value));
    let used = operands
        .chain(ending.handed_on.iter().copied())
        .chain(ending.result)
        .chain(builder.keeps_root.then_some(Ref::Old(builder.root)));
    below(builder, used, |_, _| true)
}

/// Of the root and the matched instructions, those that `starts` lead to along the operands that `follows` picks.
fn below(
    builder: &Builder<'_>,
    starts: impl Iterator<Item = Ref>,
    follows: impl Fn(Value, usize) -> bool,
) -> FxHashSet<Value> {
    let matched: FxHashSet<_> = builder.whole_match().collect();
    let (mut stack, mut found) = (Vec::from_iter(starts.filter_map(Ref::old)), FxHashSet::default());
    while let Some(value) = stack.pop() {
        if matched.contains(&value) && found.insert(value) {
            let operands = builder.module().operands(value).enumerate();
            stack.extend(operands.filter(|&(index, _)| follows(value, index)).map(|(_, operand)| operand));
        }
    }
    found
}

pub(super) fn strip(builder: &mut Builder<'_>, ending: &Ending, revisions: &mut Revisions) {
    if builder.matched.is_empty() {
        return;
    }
    let module = builder.module();
    let root = [Ref::Old(builder.root)].into_iter();
    let reached_root = below(builder, root, |user, index| spreads_poison(module, user, index));
    let uses = new_uses(builder).into_iter().chain(ending.handed_on.iter().copied()).chain(ending.result);
    let mut exposed = below(builder, uses, |user, _| user != builder.root);
    exposed.retain(|instruction| !reached_root.contains(instruction));

    let mut edits = Vec::new();
    for matched in builder.matched.iter().filter(|it| exposed.contains(&it.instruction)) {
        let flags = module.operation(matched.instruction).map(|it| it.flags).unwrap_or_default();
        if !matched.listed.contains(flags) {
            edits.push(Edit::SetFlags(matched.instruction, flags & matched.listed));
        }
        revisions.revise(builder.context(), matched.instruction, |annotations| {
            let strip = |place: Place, attributes: &mut Attributes, promises: &[&str]| {
                let is_listed =
                    |name: &str| matched.annotations.iter().any(|it| it.0 == place && *it.1 == *name);
                attributes.retain(|name| !promises.contains(&name) || is_listed(name));
            };
            strip(Place::Metadata, &mut annotations.metadata, &OF_RESULT);
            strip(Place::Result, &mut annotations.result, &OF_VALUE);
            for (index, operand) in annotations.operands.iter_mut().enumerate() {
                if !super::calls::is_copied(operand) {
                    strip(Place::Operand(index), operand, &OF_VALUE);
                }
            }
        });
    }
    builder.plan.edits.extend(edits);
}

/// The operands of the steps, but for those that a call passes on to the root's callee as the root did.
fn new_uses(builder: &Builder<'_>) -> Vec<Ref> {
    let (own, mut uses) = (builder.root_operands(), Vec::new());
    for (_, step) in builder.plan.steps() {
        let is_same_call = step.kinship == Kinship::Alike && builder.module()[step.operation].is_call();
        let operands = step.operands.iter().enumerate();
        uses.extend(
            operands.filter(|&(index, it)| !is_same_call || own.get(index) != Some(it)).map(|it| *it.1),
        );
    }
    uses.extend(builder.flow.departures.iter().filter_map(|departure| departure.value));
    uses
}

/// Whether poison in an operand makes all of the result poison, or the instruction undefined, or is stored.
fn spreads_poison(module: &Module, user: Value, index: usize) -> bool {
    let Some(operation) = module.operation(user) else { return false };
    match operation.op {
        Op::Select => index == 0,
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector | Op::ExtractValue | Op::InsertValue => {
            false
        }
        Op::Load | Op::Store | Op::Ret | Op::Br | Op::Switch => true,
        Op::Call => module.intrinsic(operation).and_then(Intrinsic::named).is_some(),
        op => op.is(Traits::MOVABLE),
    }
}
