//! LLVM IR: operations have signatures, a block's successors are its terminator's, and promises must stay true.

mod effects;
mod instruction;
mod markers;
mod types;

use dsl::{Action, ActionKind, NodeId};
use rustc_hash::FxHashMap;

pub(crate) use self::effects::check_handover;
pub(crate) use self::instruction::evaluate_annotations;
use super::{Level, Rerouting, Term};
use crate::build::{Builder, Ending, Site};
use crate::fault::{Decided, Planned};
use crate::ir::{Constant, Module, Operation, Value};
use crate::plan::Ref;
use crate::promises;

pub(super) struct Llvm;

impl Level for Llvm {
    fn infer(&self, site: &mut Site<'_>, actions: &[Action], active: &[NodeId]) -> Planned<()> {
        site.replacement = actions.iter().find_map(|action| match action.kind {
            ActionKind::Replace(term) => Some(term),
            _ => None,
        });
        types::infer(site, actions, active)
    }

    fn build(&self, site: &mut Site<'_>, term: Term<'_>) -> Decided<Ref> {
        instruction::build(site, term)
    }

    fn stand_in(&self, site: &mut Site<'_>, value: Ref) -> Decided<Option<Ref>> {
        Ok((site.builder.type_id(value) == site.builder.root_type()).then_some(value))
    }

    fn ends_block(&self, operation: &Operation) -> bool {
        operation.is_terminator()
    }

    fn rerouting(&self, builder: &Builder<'_>, ending: &Ending) -> Rerouting {
        let (module, mut rerouting) = (builder.module(), Rerouting::default());
        let Some(step) = ending.terminator.and_then(|it| builder.plan.step(it)) else { return rerouting };
        let old: Vec<_> = module.successors(builder.root_block()).map(Ref::Old).collect();
        let mut spare = FxHashMap::<Ref, usize>::default();
        old.iter().for_each(|&target| *spare.entry(target).or_default() += 1);
        let mut take = |target: &Ref| match spare.get_mut(target) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        };
        rerouting.gained.extend(step.successors(module).iter().filter(|target| !take(target)));
        rerouting.lost.extend((0..old.len()).filter(|&number| take(&old[number])));
        rerouting
    }

    fn finish(&self, builder: &mut Builder<'_>, ending: &mut Ending) -> Decided<()> {
        let (module, root) = (builder.module(), builder.root);
        if module.operation(root).is_some_and(Operation::is_terminator) && ending.terminator.is_none() {
            return Err("this leaves the block without a terminator".into());
        }
        if module.is_pad(root) && !builder.keeps_root {
            return Err("the root is where unwinding enters its block, so it must stay".into());
        }
        instruction::align_in_loops(builder);
        effects::check(builder, ending)?;
        markers::follow(builder, ending)?;
        promises::settle(builder, ending)
    }

    fn abandon(&self, module: &mut Module, instruction: Value) -> Option<Value> {
        let constant = if module.type_of(instruction).is_token() { Constant::Zero } else { Constant::Poison };
        Some(module.add_constant(module.type_id(instruction), constant))
    }

    fn keeps_labels(&self) -> bool {
        false
    }
}
