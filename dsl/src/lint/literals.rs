//! Gives the variables of one rule the literals that another rule has in their places.

use super::example::Example;
use super::value::{Instruction, Kind};
use crate::datum::Datum;
use crate::expr::{Expr, Fit};
use crate::property::swapped_predicate;
use crate::rule::{NodeKind, Operation, Special};

/// A property with several values gives an example for each, up to this many in all.
const MAX_EXAMPLES: usize = 64;

/// A pattern in one of an example's matches, and the values that the example has for it.
struct Literal<'r> {
    of_match: usize,
    pattern: &'r Expr,
    choices: Vec<Datum>,
}

impl<'r> Example<'r> {
    /// Where `@f(0)` meets `@f(N)`, `N` is 0. There is no example if a variable would need two values.
    pub(super) fn with_literals_bound(&self) -> Vec<Example<'r>> {
        let mut examples = vec![self.clone()];
        for Literal { of_match, pattern, choices } in self.literals() {
            if examples.len() * choices.len() > MAX_EXAMPLES {
                continue;
            }
            let mut bound = Vec::new();
            for (example, choice) in
                examples.iter().flat_map(|it| choices.iter().map(move |choice| (it, choice)))
            {
                let mut example = example.clone();
                if pattern.unify(choice, &mut example.matches[of_match].variables) != Fit::No {
                    bound.push(example);
                }
            }
            examples = bound;
        }
        examples
    }

    fn literals(&self) -> Vec<Literal<'r>> {
        let mut literals = Vec::new();
        for (of_match, found) in self.matches.iter().enumerate() {
            let rule = found.rule;
            for (node, value) in found.bound() {
                match (&rule[node].kind, &self[value].kind) {
                    (NodeKind::Number(pattern @ Expr::Var(_)), kind)
                        if let Some(number) = number_in(kind) =>
                    {
                        literals.push(Literal { of_match, pattern, choices: vec![number] });
                    }
                    (NodeKind::Operation(operation), Kind::Instruction(instruction)) => {
                        for annotation in &operation.annotations {
                            let choices =
                                instruction.states(annotation).and_then(|it| it.readings(annotation));
                            if let (Some(pattern @ Expr::Var(_)), Some(choices)) =
                                (&annotation.value, choices)
                            {
                                literals.push(Literal { of_match, pattern, choices });
                            }
                        }
                        let is_swapped = self.is_swapped(of_match, operation, instruction);
                        for (property, pattern) in &operation.properties {
                            let Some(choices) = instruction.choices(*property) else { continue };
                            let choices = if is_swapped && property.is_predicate() {
                                choices.iter().map(swapped_predicate).collect()
                            } else {
                                choices.to_vec()
                            };
                            if !matches!(pattern, Expr::Const(_) | Expr::OneOf(_) | Expr::Any) {
                                literals.push(Literal { of_match, pattern, choices });
                            }
                        }
                    }
                    _ => {}
                }
            }
        }
        literals
    }

    /// Whether a match has an instruction's operands the other way round.
    fn is_swapped(&self, of_match: usize, operation: &Operation, instruction: &Instruction) -> bool {
        let (&[written, _], &[first, _]) = (&operation.operands[..], &instruction.operands[..]) else {
            return false;
        };
        self.matches[of_match].values[written.index()]
            .is_some_and(|value| self.find(value) != self.find(first))
    }
}

/// The number that a variable gets from a constant.
pub(super) fn number_in(kind: &Kind) -> Option<Datum> {
    match kind {
        // As a signed number, the one bit of `true` is -1.
        Kind::Number(Some(Datum::Bool(value))) => Some(Datum::int(-i8::from(*value))),
        Kind::Number(number) => number.clone(),
        Kind::Special(Special::Nothing) => Some(Datum::int(0)),
        _ => None,
    }
}
