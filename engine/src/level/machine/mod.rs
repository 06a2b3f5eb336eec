//! Machine IR: opcodes are the target's, registers may change their values, and a block lists its successors.

mod blocks;
mod types;

use std::borrow::Cow;

use dsl::{Action, ActionKind, NodeId, NodeKind, Op, Rule, Traits, Type, TypeKind};

use super::motion::{REPEATED_EFFECT, Walk};
use super::{Level, Rerouting, Term};
use crate::build::{Builder, Ending, Site};
use crate::fault::{Decided, Fault, Obstacle, Planned};
use crate::ir::{Callee, Module, Operation, Value};
use crate::machine::{Draft, Machine};
use crate::matcher::Bound;
use crate::plan::{Edit, Kinship, Ref, Refs};

pub(super) struct MachineIr;

/// # Panics
/// If the host of a module of Machine IR offers no [`Machine`].
fn machine<'b>(builder: &'b mut Builder<'_>) -> (&'b mut dyn Machine, &'b mut Module) {
    (builder.unit.host.machine().expect("the host of Machine IR knows its opcodes"), builder.unit.module)
}

/// Adds an action, or one for each step if it is a sequence.
fn flatten(rule: &Rule, action: &Action, actions: &mut Vec<Action>) {
    let Some(NodeKind::Sequence(steps)) = action.kind.term().map(|term| &rule[term].kind) else {
        return actions.push(action.clone());
    };
    for (number, &step) in steps.iter().enumerate() {
        let kind = match action.kind {
            ActionKind::Replace(_) if number + 1 == steps.len() => ActionKind::Replace(step),
            ActionKind::Terminate(_) if number + 1 == steps.len() => ActionKind::Terminate(step),
            _ => ActionKind::Build(step),
        };
        flatten(rule, &Action { kind, span: rule[step].span }, actions);
    }
}

impl Level for MachineIr {
    /// Which instruction defines the root's registers is told from the actions, so each must be one.
    fn actions<'r>(&self, rule: &Rule, written: &'r [Action]) -> Cow<'r, [Action]> {
        let mut actions = Vec::new();
        written.iter().for_each(|action| flatten(rule, action, &mut actions));
        actions.into()
    }

    fn infer(&self, site: &mut Site<'_>, actions: &[Action], active: &[NodeId]) -> Planned<()> {
        let tops: Vec<_> = actions.iter().filter_map(|action| action.kind.term()).collect();
        if let Some(node) = carried_mutable_register(site, &tops) {
            let why =
                "it would reread a live register, which may have changed since a matched instruction read it";
            return Err(Fault::new(site.rule[node].span, Obstacle::Pass(why)));
        }
        site.replacement = types::replacement(site, actions);
        types::infer(site, active, &tops);
        Ok(())
    }

    fn build(&self, site: &mut Site<'_>, term: Term<'_>) -> Decided<Ref> {
        let replaces = types::defines_roots_registers(site, term.id);
        let (builder, mut operands) = (&mut site.builder, term.operands);
        let mut operation = Operation::new(Op::Machine, term.operation.ty);
        operation.flags = term.operation.flags;
        operation.callee = match (term.written.op, term.name, builder.root_operation()) {
            (Some(Op::Br), ..) => {
                operands.extend(term.successors);
                if !matches!(operands[..], [target] if builder.type_id(target) == Module::LABEL) {
                    return Err("in Machine IR, `br` takes one block and no condition".into());
                }
                let function = builder.function;
                let (machine, module) = machine(builder);
                Callee::Opcode(machine.branch(module, function)?)
            }
            (_, Some(name), _) => Callee::Opcode(name),
            (None, _, Some(root)) => root.callee.clone(),
            _ => return Err("this name has no value here".into()),
        };
        if operands.iter().any(|&operand| builder.type_id(operand) == Module::VOID) {
            return Err("an operand of this has no result, or one whose type must be written".into());
        }
        Ok(emit(builder, operation, operands, replaces))
    }

    /// The value, or else a copy of it.
    fn stand_in(&self, site: &mut Site<'_>, value: Ref) -> Decided<Option<Ref>> {
        if site.replacement.is_some_and(|term| types::defines_roots_registers(site, term)) {
            return Ok(Some(value));
        }
        let builder = &mut site.builder;
        let (root, ty, keeps_root) = (builder.root, builder.root_type(), builder.keeps_root);
        let (wanted, found) = (builder.module()[ty].clone(), builder.type_of(value).clone());
        let is_class = |ty: &Type| matches!(ty.kind(), TypeKind::Other(_));
        let (machine, module) = machine(builder);
        match value {
            Ref::Old(old) if old == root => return Ok(Some(value)),
            Ref::New(_) if ty == Module::VOID => return Ok(Some(value)),
            _ if ty == Module::VOID => return Err("the root has no result; `erase` removes it".into()),
            Ref::Old(old) if !machine.is_register(old) => {
                return Err("only a register can replace the root, so build an instruction from this".into());
            }
            _ if wanted != found && !is_class(&wanted) && !is_class(&found) => {
                return Err(format!("mismatched types: the root is `{wanted}`, but this is `{found}`").into());
            }
            Ref::Old(old) if machine.can_stand_in(module, root, old) => return Ok(Some(value)),
            _ if keeps_root && machine.is_mutable(root) => {
                return Err("the root stays, and its register cannot be replaced among its readers".into());
            }
            Ref::New(_) if keeps_root && wanted == found => return Ok(Some(value)),
            _ => {}
        }
        let mut copy = Operation::new(Op::Machine, ty);
        copy.callee = Callee::Opcode(machine.copy());
        Ok(Some(emit(builder, copy, [value][..].into(), !keeps_root)))
    }

    fn ends_block(&self, operation: &Operation) -> bool {
        operation.traits.contains(Traits::BARRIER)
    }

    fn rerouting(&self, builder: &Builder<'_>, ending: &Ending) -> Rerouting {
        blocks::rerouting(builder, ending)
    }

    fn finish(&self, builder: &mut Builder<'_>, ending: &mut Ending) -> Decided<()> {
        check_motion(builder)?;
        let (keeps_root, steps) = (builder.keeps_root, || builder.plan.steps());
        let draft = Draft {
            root: builder.root,
            steps: steps().map(|(_, step)| step.operation).collect(),
            replacing: steps().position(|(step, _)| Some(step) == ending.result && !keeps_root),
            stand_in: ending.result.and_then(Ref::old),
            is_deliberate: keeps_root || ending.result.is_none(),
            keeps_root,
            matched: builder.matched.iter().map(|matched| matched.instruction).collect(),
        };
        let (machine, module) = machine(builder);
        if !machine.allows(module, &draft)? {
            return Err(Obstacle::Pass("it would lose or overwrite a live register"));
        }
        blocks::check(builder, ending)?;
        builder.plan.push(Edit::Adopt(draft.into()));
        Ok(())
    }

    fn add_successor(&self, module: &mut Module, block: Value, target: Value) {
        module.push_operand(block, target);
    }

    /// The last successor takes its place.
    fn remove_successor(&self, module: &mut Module, block: Value, number: usize) {
        let last = module.operand_count(block) - 1;
        module.set_operand(block, number, module.operand(block, last));
        module.truncate_operands(block, last);
    }

    fn abandon(&self, module: &mut Module, instruction: Value) -> Option<Value> {
        module.make_opaque(instruction);
        None
    }

    fn keeps_labels(&self) -> bool {
        true
    }
}

fn emit(builder: &mut Builder<'_>, mut operation: Operation, mut operands: Refs, replaces: bool) -> Ref {
    let replaced = replaces.then_some(builder.root);
    let (machine, module) = machine(builder);
    let implicit = machine.complete(module, &mut operation, replaced);
    operation.hidden = implicit.len() as u32;
    operands.extend(implicit.into_iter().map(Ref::Old));
    builder.emit(operation, operands, Kinship::Unrelated)
}

/// A register that the rule takes to be the same elsewhere as where a matched instruction read it.
fn carried_mutable_register(site: &mut Site<'_>, tops: &[NodeId]) -> Option<NodeId> {
    let (rule, root) = (site.rule, site.builder.root);
    let below = site.bindings.operations(rule).filter(|&(_, instruction)| instruction != root);
    let mut parts: Vec<_> = below.flat_map(|(node, _)| rule[node].children()).collect();
    while let Some(part) = parts.pop() {
        if let NodeKind::All(inner) | NodeKind::Either(inner) = &rule[part].kind {
            parts.extend(inner);
        }
        let values = site.bindings.get(part).map_or(&[][..], Bound::values);
        let mentions = rule.nodes.iter().flat_map(|node| node.children()).chain(tops.iter().copied());
        if values.iter().any(|&value| machine(&mut site.builder).0.is_mutable(value))
            && mentions.filter(|&node| node == part).count() > 1
        {
            return Some(part);
        }
    }
    None
}

/// A new access may be a matched one done again. Nothing is known of what a machine instruction writes, so any
/// that is not pure interferes, and no effect can give way.
fn check_motion(builder: &mut Builder<'_>) -> Decided<()> {
    let steps: Vec<_> = builder.plan.steps().map(|(_, step)| step.operation).collect();
    let (matched, root) = (Vec::from_iter(builder.below_root()), builder.root);
    let (machine, module) = machine(builder);
    let is_access =
        |it: &Operation| matches!(&it.callee, Callee::Opcode(name) if machine.accesses_memory(name));
    let accesses: Vec<_> =
        matched.into_iter().filter(|&it| module.operation(it).is_some_and(is_access)).collect();
    let new = steps.iter().filter(|&&step| is_access(&module[step])).count();
    if new <= usize::from(module.operation(root).is_some_and(is_access)) {
        return Ok(());
    }
    let has_effect = |instruction| !builder.module().traits(instruction).contains(Traits::PURE);
    let mut walk = Walk::new(builder);
    accesses.into_iter().try_for_each(|access| match has_effect(access) {
        true => Err(REPEATED_EFFECT),
        false => walk.require_clear(access, &has_effect),
    })
}
