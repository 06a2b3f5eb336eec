//! Whether a rule is sure to match an example, whatever its unknown parts are.

use super::annotations::States;
use super::example::{Example, Match};
use super::value::{Instruction, Kind, ValueId, implied};
use crate::annotation::{Annotation, Place};
use crate::datum::Datum;
use crate::expr::{Expr, Fit};
use crate::name::{Name, covers_name};
use crate::op::Traits;
use crate::property::Property;
use crate::rule::{Callee, Node, NodeId, NodeKind, Operation, Rule};

/// Alternatives and operand orders multiply; past this many steps, a match is not sure.
const MAX_STEPS: usize = 10_000;

impl<'r> Example<'r> {
    /// A value without a type fits any type, so an untyped example finds the rules worth typing it for.
    pub(super) fn sure_match(&self, rule: &'r Rule, root: ValueId) -> Option<Match<'r>> {
        self.extend_match(Match::new(rule), rule.root.node, root)
    }

    pub(super) fn extend_match(&self, found: Match<'r>, node: NodeId, value: ValueId) -> Option<Match<'r>> {
        let mut matcher = Matcher { example: self, found, steps: 0 };
        matcher.node(node, value).then_some(matcher.found)
    }
}

struct Matcher<'e, 'r> {
    example: &'e Example<'r>,
    found: Match<'r>,
    steps: usize,
}

impl Matcher<'_, '_> {
    fn node(&mut self, node: NodeId, value: ValueId) -> bool {
        let (example, rule, value) = (self.example, self.found.rule, self.example.find(value));
        if let Some(known) = self.found.values[node.index()].replace(value) {
            return example.find(known) == value;
        }
        self.steps += 1;
        let ty = example[value].ty.clone().map(Datum::Type);
        let typed =
            ty.is_none_or(|ty| rule[node].ascriptions.iter().all(|(pattern, _)| self.fits(pattern, &ty)));
        typed
            && self.steps <= MAX_STEPS
            && match (&rule[node].kind, &example[value].kind) {
                (NodeKind::Entries(entries), Kind::Entries(each)) => self.node(entries.each, *each),
                (_, Kind::Rest | Kind::Entries(_)) => false,
                (NodeKind::Any, _) => true,
                (NodeKind::All(parts), _) => parts.iter().all(|&part| self.node(part, value)),
                (NodeKind::Either(choices), _) => {
                    choices.iter().any(|&it| self.attempt(|this| this.node(it, value)))
                }
                (NodeKind::Number(pattern @ Expr::Var(_)), Kind::Number(None)) => self.is_free(pattern),
                (NodeKind::Number(pattern @ Expr::Var(_)), Kind::Number(Some(number))) => {
                    self.fits(pattern, number)
                }
                (NodeKind::Global(pattern), Kind::Global(name)) => self.name(pattern, name),
                (NodeKind::Block(block), Kind::BlockOrEdge(_, blocks)) => self.list(&[*block], blocks),
                (NodeKind::Edge { kind, from, to }, Kind::BlockOrEdge(found, blocks)) => {
                    (kind.is_none() || kind == found) && self.list(&[*from, *to], blocks)
                }
                (NodeKind::Operation(operation), Kind::Instruction(instruction)) => {
                    operation.op.is_none_or(|op| Some(op) == instruction.op)
                        && (self.attempt(|this| this.operation(operation, instruction))
                            || instruction
                                .swapped()
                                .is_some_and(|swapped| self.operation(operation, &swapped)))
                }
                (NodeKind::Number(_) | NodeKind::Special(_), kind) => {
                    Kind::of(&rule[node], |_| value).is_same_constant(kind)
                }
                _ => false,
            }
    }

    /// Undoes what a part binds if it fails.
    fn attempt(&mut self, part: impl FnOnce(&mut Self) -> bool) -> bool {
        let before = self.found.clone();
        let matched = part(self);
        if !matched {
            self.found = before;
        }
        matched
    }

    fn fits(&mut self, pattern: &Expr, datum: &Datum) -> bool {
        pattern.unify(datum, &mut self.found.variables) == Fit::Yes
    }

    /// Whether a pattern fits what is not known: it is `_`, or a variable that must equal nothing else.
    fn is_free(&self, pattern: &Expr) -> bool {
        let places = |node: &Node| match &node.kind {
            NodeKind::Number(number) => usize::from(number == pattern),
            NodeKind::Operation(operation) => {
                let values = operation.annotations.iter().filter_map(|it| it.value.as_ref());
                operation
                    .properties
                    .iter()
                    .map(|(_, it)| it)
                    .chain(values)
                    .filter(|it| *it == pattern)
                    .count()
            }
            _ => 0,
        };
        let rule = self.found.rule;
        match pattern {
            Expr::Var(_) => rule.nodes[..=rule.root.node.index()].iter().map(places).sum::<usize>() <= 1,
            _ => *pattern == Expr::Any,
        }
    }

    fn operation(&mut self, operation: &Operation, instruction: &Instruction) -> bool {
        let is_bare_symbol =
            operation.operands.is_empty() && operation.op.is_some_and(|op| op.is(Traits::SYMBOL));
        let is_off = |property| instruction.choices(property) == Some(&[property.default()]);
        let stated =
            operation.properties.iter().all(|(property, pattern)| match instruction.choices(*property) {
                Some([Datum::Text(name)])
                    if let (Property::Name, Expr::Const(Datum::Text(glob))) = (property, pattern) =>
                {
                    covers_name(glob, name)
                }
                Some([only]) => self.fits(pattern, only),
                _ if self.is_free(pattern) => true,
                choices => choices.is_some_and(|all| all.iter().all(|choice| self.fits(pattern, choice))),
            });
        for flags in &operation.more_flags {
            self.fits(flags, &Datum::Flags(instruction.flags));
        }
        stated
            && instruction.flags.contains(operation.flags)
            && operation.annotations.iter().all(|it| self.annotation(it, operation, instruction))
            && implied(operation).all(is_off)
            && (is_bare_symbol || self.list(&operation.operands, &instruction.operands))
            && operation.successors.as_ref().is_none_or(|blocks| {
                instruction.successors.as_ref().is_some_and(|found| self.list(blocks, found))
            })
            && match (&operation.callee, &instruction.callee) {
                (Callee::Any, _) => true,
                (Callee::Named(callee), Some(name)) => self.name(&callee.name, name),
                _ => false,
            }
    }

    fn annotation(
        &mut self,
        annotation: &Annotation,
        operation: &Operation,
        instruction: &Instruction,
    ) -> bool {
        // After a list, an index does not tell which operand is meant.
        if let Place::Operand(index) = annotation.place
            && (operation.operands[..index].iter().any(|&node| self.found.rule[node].is_list())
                || instruction.operands.iter().take(index + 1).any(|&value| self.example.is_rest(value)))
        {
            return false;
        }
        let (allowed, known) = (States::of(annotation), instruction.states(annotation));
        if !known.map_or(allowed.is_unrestricted(), |known| allowed.includes(known)) {
            return false;
        }
        let is_constant = |pattern: &Expr| pattern.constant().is_some();
        match (&annotation.value, known.and_then(|known| known.readings(annotation)).as_deref()) {
            (None | Some(Expr::Const(_)), _) => true,
            (Some(Expr::OneOf(choices)), _) => choices.iter().all(is_constant),
            (Some(pattern), Some([only])) => self.fits(pattern, only),
            (Some(pattern), _) => self.is_free(pattern),
        }
    }

    fn name(&mut self, pattern: &Name, name: &str) -> bool {
        match pattern {
            Name::Exact(exact) => covers_name(exact, name),
            _ if pattern.captures() && !name.contains('*') => pattern.fits(name, &mut self.found.variables),
            Name::Computed(spelling, _)
                if let Datum::Text(spelt) = spelling.evaluate(&mut self.found.variables) =>
            {
                covers_name(&spelt, name)
            }
            _ => pattern.admits(name),
        }
    }

    fn list(&mut self, nodes: &[NodeId], values: &[ValueId]) -> bool {
        let rule = self.found.rule;
        let Some(rest) = nodes.iter().position(|&node| matches!(rule[node].kind, NodeKind::Rest)) else {
            return nodes.len() == values.len()
                && nodes.iter().zip(values).all(|(&node, &value)| self.node(node, value));
        };
        if values.len() < rest || !self.list(&nodes[..rest], &values[..rest]) {
            return false;
        }
        (rest..=values.len()).any(|end| {
            self.steps += 1;
            // A list of operands is followed only while it is one `..` of the example.
            self.found.values[nodes[rest].index()] = (end == rest + 1).then(|| values[rest]);
            self.steps <= MAX_STEPS && self.attempt(|this| this.list(&nodes[rest + 1..], &values[end..]))
        })
    }
}
