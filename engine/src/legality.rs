//! Reports what the `illegal` and `warn` items match once every stage has run.

use dsl::{RuleId, RuleKind};
use rustc_hash::FxHashSet;

use crate::index::Index;
use crate::ir::{Kind, Value};
use crate::matcher::Matcher;
use crate::outcome::Violation;
use crate::program::Context;

struct Check<'a> {
    context: Context<'a>,
    index: Index,
    violations: Vec<Violation>,
}

/// The module must have been exported.
pub(crate) fn check(context: Context<'_>) -> Vec<Violation> {
    let (module, program) = (context.module, context.program);
    let rules = program.active().filter(|(_, rule)| matches!(rule.kind, RuleKind::Illegal { .. }));
    let mut check =
        Check { context, index: Index::new(program, rules.map(|(id, _)| id)), violations: Vec::new() };
    if !check.index.is_empty() {
        module.definitions().for_each(|function| check.function(function));
    }
    check.violations
}

impl Check<'_> {
    fn function(&mut self, function: Value) {
        let (context, module) = (self.context, self.context.module);
        for &argument in &module.function(function).arguments {
            self.value(function, argument, None, argument);
        }
        let mut constants = FxHashSet::default();
        for block in module.children(function) {
            if self.index.has_places() {
                let edges = module.edge_numbers(block).map(Some);
                [None].into_iter().chain(edges).for_each(|edge| self.value(function, block, edge, block));
            }
            for instruction in module.children(block) {
                if module.operation_id(instruction).is_some_and(|it| self.index.concerns(context, it)) {
                    self.value(function, instruction, None, instruction);
                }
                // A constant is reported at its first user, unless that gives a value of the same type.
                for operand in module.operands(instruction) {
                    if matches!(
                        module.kind(operand),
                        Kind::Constant(_) | Kind::Expression(_) | Kind::Opaque { constant: true }
                    ) && !self.index.for_type(context, module.type_id(operand)).is_empty()
                        && module.type_id(operand) != module.type_id(instruction)
                        && constants.insert(operand)
                    {
                        self.value(function, operand, None, instruction);
                    }
                }
            }
        }
    }

    fn value(&mut self, function: Value, value: Value, edge: Option<usize>, shown: Value) {
        let (context, rules) = (self.context, self.context.program.rules);
        let same_item = |a: RuleId, b: RuleId| rules[a].item() == rules[b].item();
        let mut matched = Vec::new();
        for rule in self.index.for_value(context, value) {
            let mut matcher = Matcher::new(context, rule, function, value);
            matcher.bindings.edge = edge;
            if matched.iter().any(|&earlier| same_item(earlier, rule)) || !matcher.matches() {
                continue;
            }
            matched.push(rule);
            let known = self.violations.iter().position(|violation| same_item(violation.rule, rule));
            let index = known.unwrap_or_else(|| {
                self.violations.push(Violation { rule, places: Vec::new(), count: 0 });
                self.violations.len() - 1
            });
            let violation = &mut self.violations[index];
            violation.count += 1;
            if violation.places.len() < Violation::MAX_PLACES {
                violation.places.push(context.host.describe(context.module, shown));
            }
        }
    }
}
