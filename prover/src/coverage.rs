//! The forms of the language that the prover has no model of. To ignore one could prove a wrong rule.

use dsl::{Expr, Node, NodeKind, Rule, RuleSet, Sort};

use crate::verdict::Gap;

pub(crate) fn check(set: &RuleSet, rule: &Rule) -> Result<(), Gap> {
    // The outermost term is the last.
    rule.nodes.iter().rev().try_for_each(check_node)?;
    let mut reason = None;
    let mut look_at = |expr: &Expr| {
        expr.walk(&mut |part| match part {
            Expr::Capture(_) => reason = Some("it takes a name apart".into()),
            Expr::Each(..) => reason = Some("it computes a list".into()),
            Expr::Fact(fact) if set.facts[fact.index()].sort == Sort::Type => {
                reason = Some(format!("the fact `{}` can be any type", set.facts[fact.index()].name));
            }
            _ => {}
        })
    };
    rule.nodes.iter().for_each(|node| node.for_each_expression(&mut look_at));
    rule.guard.iter().flat_map(|guard| &guard.clauses).for_each(|(clause, _)| look_at(clause));
    reason.map_or(Ok(()), |reason| Err(Gap::Value(reason)))
}

fn check_node(node: &Node) -> Result<(), Gap> {
    Err(match &node.kind {
        NodeKind::Loop(_) => Gap::Effect("it builds a loop".into()),
        NodeKind::Exit(_) => Gap::Effect("it changes control flow".into()),
        _ if let Some(op) = node.symbol() => {
            Gap::Effect(format!("`{}` is about more than one instruction", op.name()))
        }
        NodeKind::Entries(_) => Gap::Effect("`phi` is control flow".into()),
        NodeKind::Operation(operation) if let Some(annotation) = operation.annotations.first() => {
            Gap::Value(format!("`{}` is not modelled", annotation.title()))
        }
        _ => return Ok(()),
    })
}
