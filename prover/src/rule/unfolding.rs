//! Writes out a rule's lists and static `if`s for one case of its match, as the engine does for one match.

use dsl::{Datum, Expr, ListOperand, NodeId, Query, Unfolded, VarId, World};

use super::case::Case;
use super::known::Known;
use crate::verdict::{Gap, unmodelled};

/// What is known of a case, as a match. Whatever else it is asked would come out absent, and pick an arm that
/// a real match need not pick, so it takes note.
struct Cautious {
    known: Known,
    /// The nodes whose types the terms ask for. Unfolding itself asks about every node of the match.
    read: Vec<NodeId>,
    has_guessed: bool,
}

impl World for Cautious {
    fn variable(&self, variable: VarId) -> Option<&Datum> {
        self.known.variable(variable)
    }

    fn bind(&mut self, variable: VarId, value: Datum) {
        self.known.bind(variable, value);
    }

    fn bind_operand(&mut self, operand: ListOperand, index: usize) {
        self.known.bind_operand(operand, index);
    }

    fn ask(&mut self, question: &Expr) -> Datum {
        let answer = self.known.answer(question);
        let is_idle =
            matches!(question, Expr::Query(Query::Type, Some(node), _) if !self.read.contains(node));
        self.has_guessed |= answer.is_none() && !is_idle;
        answer.into()
    }
}

pub(super) fn unfold(case: &Case<'_>) -> Result<Unfolded, Gap> {
    let rule = case.variant.rule;
    let mut read = Vec::new();
    for term in rule.terms() {
        term.for_each_expression(|expr| {
            expr.walk(&mut |part| {
                if let Expr::Query(Query::Type, Some(node), _) = part {
                    read.push(*node);
                }
            })
        });
    }
    let mut world = Cautious { known: case.known.clone(), read, has_guessed: false };
    match rule.unfold(&mut world) {
        Ok(unfolded) if !world.has_guessed => Ok(unfolded),
        _ => unmodelled(format!("the types of its match do not settle what it builds{}", case.place())),
    }
}
