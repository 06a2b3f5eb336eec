//! Rules out a rule by a root's operation and type alone.

use dsl::{Callee, Datum, Expr, Fit, NodeId, NodeKind, Rule, Span};

use crate::ir::{Module, Operation, TypeId};
use crate::program::{Closed, Context};

/// Whether a rule could match a root of which only the type and the operation are known.
pub(super) fn could_match(
    context: Context<'_>,
    rule: &Rule,
    ty: TypeId,
    operation: Option<&Operation>,
) -> bool {
    let clauses = rule.guard.as_ref().map_or(&[][..], |guard| &guard.clauses);
    let may_hold = |clauses: &[(Expr, Span)], world: &mut Closed<'_>| {
        clauses.iter().all(|(clause, _)| !world.decides(clause) || clause.holds(world))
    };
    // Most fail before anything is allocated: on the fact that their guard starts with, or on their head.
    let mut world = Closed { context, variables: Vec::new() };
    if !may_hold(clauses.get(..1).unwrap_or_default(), &mut world)
        || !has_head(context.module, rule, rule.root.node, operation)
    {
        return false;
    }
    world.variables.resize(rule.variables.len(), None);
    admits(rule, rule.root.node, &context.module[ty].clone().into(), operation, &mut world)
        && may_hold(clauses, &mut world)
}

/// Whether some alternative of a node takes the opcode, the callee and the flags.
fn has_head(module: &Module, rule: &Rule, node: NodeId, found: Option<&Operation>) -> bool {
    match (&rule[node].kind, found) {
        (NodeKind::Any, _) => true,
        (NodeKind::All(parts), _) => parts.iter().all(|&part| has_head(module, rule, part, found)),
        (NodeKind::Either(choices), _) => choices.iter().any(|&choice| has_head(module, rule, choice, found)),
        (NodeKind::Operation(pattern), Some(found)) => {
            found.flags.contains(pattern.flags) && same_head(module, pattern, found)
        }
        _ => false,
    }
}

/// Whether a node that [`has_head`] takes the type too.
fn admits(rule: &Rule, node: NodeId, ty: &Datum, found: Option<&Operation>, world: &mut Closed<'_>) -> bool {
    let module = world.context.module;
    let shape = match &rule[node].kind {
        NodeKind::All(parts) => parts.iter().all(|&part| admits(rule, part, ty, found, world)),
        NodeKind::Either(choices) => choices.iter().any(|&choice| {
            has_head(module, rule, choice, found) && admits(rule, choice, ty, found, &mut world.clone())
        }),
        _ => true,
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
