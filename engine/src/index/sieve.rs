//! Rules out a rule by a root's operation and type alone.

use dsl::{Callee, Datum, Expr, Fit, NodeId, NodeKind, Rule};

use crate::ir::{Module, Operation, TypeId};
use crate::program::{Closed, Context};

/// Whether a rule could match a root of which only the type and the operation are known.
pub(super) fn could_match(
    context: Context<'_>,
    rule: &Rule,
    ty: TypeId,
    operation: Option<&Operation>,
) -> bool {
    // Most fail here, before anything is allocated.
    if rule[rule.root.node]
        .operation()
        .zip(operation)
        .is_some_and(|(it, found)| !same_head(context.module, it, found))
    {
        return false;
    }
    let mut world = Closed { context, variables: vec![None; rule.variables.len()] };
    let mut clauses = rule.guard.iter().flat_map(|guard| &guard.clauses);
    admits(rule, rule.root.node, &context.module[ty].clone().into(), operation, &mut world)
        && clauses.all(|(clause, _)| !world.decides(clause) || clause.holds(&mut world))
}

fn admits(rule: &Rule, node: NodeId, ty: &Datum, found: Option<&Operation>, world: &mut Closed<'_>) -> bool {
    let module = world.context.module;
    let shape = match (&rule[node].kind, found) {
        (NodeKind::Any, _) => true,
        (NodeKind::All(parts), _) => parts.iter().all(|&part| admits(rule, part, ty, found, world)),
        (NodeKind::Either(choices), _) => {
            choices.iter().any(|&choice| admits(rule, choice, ty, found, &mut world.clone()))
        }
        (NodeKind::Operation(pattern), Some(found)) => {
            same_head(module, pattern, found) && found.flags.contains(pattern.flags)
        }
        _ => false,
    };
    let mut types =
        rule[node].ascriptions.iter().map(|(written, _)| written).filter(|written| is_plain(written, true));
    shape && types.all(|written| written.unify(ty, world) != Fit::No)
}

/// Whether a type pattern can be judged alone. A choice that binds may bind for the wrong alternative.
fn is_plain(written: &Expr, may_bind: bool) -> bool {
    match written {
        Expr::Const(_) | Expr::Any => true,
        Expr::Var(_) => may_bind,
        Expr::Make(_, parts) => parts.iter().all(|part| is_plain(part, may_bind)),
        Expr::OneOf(choices) => choices.iter().all(|choice| is_plain(choice, false)),
        _ => false,
    }
}

/// Whether an operation has the opcode of a pattern, and a callee that it could name.
pub(crate) fn same_head(module: &Module, pattern: &dsl::Operation, found: &Operation) -> bool {
    pattern.op.is_none_or(|op| op == found.op)
        && match &pattern.callee {
            Callee::Any => true,
            Callee::Named(callee) => module.callee_names(found).any(|name| callee.name.admits(name)),
            Callee::Matched(glob) => module.callee_names(found).any(|name| glob.matches(name)),
            Callee::Value(_) => found.has_callee_operand(),
            Callee::Containing(_) => found.function().is_some_and(|callee| module.is_defined(callee)),
        }
}
