//! Runs an instruction. A call of a function that has a `model` runs that.

use dsl::{Intrinsic, Op, RuleKind, RuleSet, Type};

use super::Walk;
use crate::intrinsics::Signature;
use crate::layout::Layout;
use crate::rule::case::Case;
use crate::rule::variant::Variant;
use crate::semantics::{Instruction, LICENCES, Machine};
use crate::value::Value;
use crate::verdict::{Stop, unmodelled};

const MAX_DEPTH: usize = 8;

fn is_intrinsic(name: &str) -> bool {
    Intrinsic::named(name).is_some() || Signature::named(name).is_some()
}

/// Gives `work` the model of a call, if there is one at its types.
fn with_model<T>(
    set: &RuleSet,
    it: &Instruction<'_>,
    layout: &Layout,
    work: impl FnOnce(&Case<'_>) -> T,
) -> Option<T> {
    let types: Vec<Type> = it.operands.iter().map(|operand| &operand.ty).chain([&it.ty]).cloned().collect();
    for model in set.rules.iter().filter(|model| model.can_spell(&it.name)) {
        let Ok(variant) = Variant::of_model(set, model) else { continue };
        if let Some(case) = Case::of_call(&variant, &it.name, &types, layout.clone()) {
            return Some(work(&case));
        }
    }
    None
}

/// Whether a call is known to do nothing but compute a value.
pub(crate) fn is_pure_call(set: &RuleSet, it: &Instruction<'_>) -> bool {
    Intrinsic::named(&it.name).is_some()
        || Signature::named(&it.name).is_some_and(|it| it.is_pure)
        || with_model(set, it, &Layout::Wide, |model| model.variant.rule.touches_memory()) == Some(false)
}

/// Anything but a terminator or a phi.
pub(crate) fn execute<'t>(
    machine: &mut Machine<'t>,
    set: &RuleSet,
    it: &Instruction<'t>,
) -> Result<Value<'t>, Stop> {
    machine.note_licences(it);
    execute_at(machine, set, it, 0)
}

/// The same, inside so many models.
pub(super) fn execute_at<'t>(
    machine: &mut Machine<'t>,
    set: &RuleSet,
    it: &Instruction<'t>,
    depth: usize,
) -> Result<Value<'t>, Stop> {
    machine.with_attributes(it, |machine, it| match it.op {
        Op::Asm => machine.unknown_call(it, "inline assembly"),
        Op::Call if !is_intrinsic(&it.name) => {
            let modelled =
                with_model(set, it, &machine.layout.clone(), |case| call(machine, case, it, depth));
            modelled.unwrap_or_else(|| machine.unknown_call(it, &format!("`@{}`", it.name)))
        }
        _ => machine.run(it),
    })
}

fn call<'t>(
    machine: &mut Machine<'t>,
    model: &Case<'_>,
    it: &Instruction<'t>,
    depth: usize,
) -> Result<Value<'t>, Stop> {
    let RuleKind::Model { meaning, .. } = model.variant.rule.kind else { return Err(Stop::Impossible) };
    let mut inner = Walk::new(model, machine, meaning);
    inner.depth = depth + 1;
    if inner.depth > MAX_DEPTH || inner.unsteady.contains(&true) {
        return unmodelled(format!("the `model` of `@{}` is recursive or uses `undef`", it.name));
    }
    let parameters = model.variant.nodes[model.variant.root().index()].children();
    for (parameter, operand) in parameters.into_iter().zip(&it.operands) {
        let argument = inner.machine.promised(operand.clone(), &it.flags)?;
        if inner.values[model.variant.definition(parameter).index()].replace(argument).is_some() {
            return unmodelled(format!("the `model` of `@{}` names an operand twice", it.name));
        }
    }
    let result = inner.value(meaning)?;
    let approximate = inner.flags.values().any(|(_, flags)| flags.may_have(LICENCES));
    if approximate || !inner.context.is_empty() {
        return unmodelled(format!("the `model` of `@{}` is approximate or reads a fact", it.name));
    }
    machine.promised(result, &it.flags)
}
