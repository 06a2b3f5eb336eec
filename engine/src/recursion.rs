//! Keeps rules from making a linked function call itself. Such a function often does its work with the very
//! operation that a rule turns into a call of it, and its author never saw the rule.

use rustc_hash::FxHashSet;

use crate::build::Builder;
use crate::fault::{Decided, Obstacle};
use crate::ir::{Module, Value, Wave};
use crate::outcome::Error;

/// Passes a rule over whose plan would close the circle.
pub(crate) fn check_plan(builder: &Builder<'_>) -> Decided<()> {
    let module = builder.module();
    if module.wave(builder.function) == Wave::INPUT {
        return Ok(());
    }
    let called_before = Vec::from_iter(builder.whole_match().filter_map(|it| module.callee(it)));
    let callees = builder.plan.steps().filter_map(|(_, step)| module[step.operation].function());
    if reaches(module, callees.filter(|callee| !called_before.contains(callee)), builder.function) {
        return Err(Obstacle::Pass("it would make this linked function call itself"));
    }
    Ok(())
}

/// For a callee that had no body yet when the rule fired. Linked code comes with all that it calls, so
/// a call from an earlier wave is one that a rule built.
pub(crate) fn check_linked(module: &Module, callee: Value) -> Result<(), Error> {
    for caller in module.calls_of(callee).map(|call| module.function_of(call)) {
        let is_earlier = module.wave(caller) != Wave::INPUT && module.wave(caller) < module.wave(callee);
        if is_earlier && reaches(module, [callee], caller) {
            let [caller, callee] = [caller, callee].map(|it| &module.function(it).name);
            return Err(Error::Link(format!(
                "a rule makes the linked `@{caller}` call `@{callee}`, which calls it back\n\
                 help: narrow the rule, so that it leaves `@{caller}` alone"
            )));
        }
    }
    Ok(())
}

/// Whether direct calls lead from one of some functions to another. The copies of a definition count as one.
fn reaches(module: &Module, from: impl IntoIterator<Item = Value>, to: Value) -> bool {
    let (mut stack, mut seen) = (Vec::from_iter(from), FxHashSet::default());
    while let Some(function) = stack.pop() {
        if module.first_copy(function) == module.first_copy(to) {
            return true;
        }
        if seen.insert(function) {
            stack.extend(module.instructions(function).filter_map(|it| module.callee(it)));
            stack.push(module.first_copy(function));
        }
    }
    false
}
