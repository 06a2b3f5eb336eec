//! What the prover makes of the parts of a rule. To ignore one that it has no model of could prove a wrong rule.

use dsl::{Callee, Expr, Node, Op, Operation, Rule, RuleSet, Sort, Traits};

use crate::intrinsics::Signature;
use crate::verdict::{Gap, unmodelled};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nature {
    /// It only computes a value.
    Value,
    /// A phi, a parameter or a result, which hands on what it is given.
    Passage,
    /// A function or a variable.
    Symbol,
    /// It makes a stack slot.
    Slot,
    /// It touches memory, or calls a function that has no `model`.
    Effect,
    Terminator,
}

pub(super) fn of(set: &RuleSet, operation: &Operation) -> Result<Nature, Gap> {
    let Some(op) = operation.op else { return unmodelled("its root can be any instruction") };
    Ok(match (op, &operation.callee) {
        (Op::Call, Callee::Named(callee)) => {
            let outline = callee.name.outline();
            let is_model = |rule: &Rule| {
                rule.modelled()
                    .is_some_and(|own| rule.can_spell(&outline) || callee.name.admits(&own.outline()))
            };
            let is_pure = Signature::named(&outline).is_some_and(|it| it.is_pure);
            match callee.intrinsic.is_some() || is_pure || set.rules.iter().any(is_model) {
                _ if callee.name.has_wildcard() && outline.starts_with("llvm.") => {
                    return unmodelled(format!("`@{outline}` can be many intrinsics"));
                }
                true if !callee.name.has_wildcard() => Nature::Value,
                _ => Nature::Effect,
            }
        }
        (Op::Call, Callee::Value(_) | Callee::Containing(_)) => return unmodelled("its callee is left open"),
        (Op::Call | Op::Asm | Op::Load | Op::Store | Op::Fence | Op::CmpXchg | Op::AtomicRmw, _) => {
            Nature::Effect
        }
        (Op::Function | Op::Variable, _) => Nature::Symbol,
        (Op::Alloca, _) => Nature::Slot,
        (Op::Phi | Op::Parameter | Op::Result, _) => Nature::Passage,
        (Op::Ret | Op::Br | Op::Switch | Op::Unreachable, _) => Nature::Terminator,
        _ if op.is(Traits::MOVABLE) || op == Op::Freeze => Nature::Value,
        _ if op.is(Traits::SYMBOL) => {
            return unmodelled(format!("`{}` is about the whole module", op.name()));
        }
        _ => return unmodelled(format!("`{}` is not modelled", op.name())),
    })
}

/// Checks the expressions of these nodes, and of the rule's guard.
pub(super) fn check_expressions<'n>(
    set: &RuleSet,
    rule: &'n Rule,
    nodes: impl Iterator<Item = &'n Node>,
) -> Result<(), Gap> {
    let mut reason = None;
    let mut look_at = |expr: &Expr| {
        expr.walk(&mut |part| match part {
            Expr::Capture(_) => reason = Some("it takes a name apart".into()),
            Expr::Fact(fact) if set.facts[fact.index()].sort == Sort::Type => {
                reason = Some(format!("the fact `{}` can be any type", set.facts[fact.index()].name));
            }
            _ => {}
        })
    };
    nodes.for_each(|node| node.for_each_expression(&mut look_at));
    rule.guard.iter().flat_map(|guard| &guard.clauses).for_each(|(clause, _)| look_at(clause));
    reason.map_or(Ok(()), |reason| Err(Gap(reason)))
}
