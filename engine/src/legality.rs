//! Reports what the `illegal` and `warn` items match once every stage has run, in terms of the input.
//!
//! An illegal instruction that a rule built is shown as the instruction that it stems from. If that one was
//! illegal itself, its own fault is given: an `fp128` that a rule took apart as an `i128` is refused as an `fp128`.

use dsl::{ItemId, Role, RuleId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::host::Place;
use crate::index::{Candidates, Index};
use crate::ir::{Kind, Value};
use crate::matcher::Matcher;
use crate::outcome::Violation;
use crate::program::{Context, Program};

pub(crate) struct Legality {
    index: Index,
    rewritten: FxHashMap<Value, Rewritten>,
    reported: FxHashSet<(ItemId, Value)>,
    violations: Vec<Violation>,
    shown: Vec<Shown>,
}

/// A match that is described, and not only counted.
struct Shown {
    violation: usize,
    value: Value,
    /// The instruction of the input, if `value` was built for one.
    written: Option<Place>,
}

/// What is kept of an instruction of the input once a rule has taken it.
struct Rewritten {
    by: RuleId,
    /// The `illegal` items that matched it, or the type of an operand.
    faults: Vec<RuleId>,
}

fn is_fatal(context: Context<'_>, rule: RuleId) -> bool {
    context.program.rules[rule].summary.role == Role::Illegal
}

fn matches(context: Context<'_>, rule: RuleId, function: Value, value: Value, edge: Option<usize>) -> bool {
    let mut matcher = Matcher::new(context, rule, function, value);
    matcher.bindings.edge = edge;
    matcher.matches()
}

impl Legality {
    pub(crate) fn new(program: &Program<'_>) -> Self {
        let rules =
            program.active().filter(|(_, rule)| matches!(rule.summary.role, Role::Illegal | Role::Warning));
        Legality {
            index: Index::new(program, rules.map(|(id, _)| id)),
            rewritten: FxHashMap::default(),
            reported: FxHashSet::default(),
            violations: Vec::new(),
            shown: Vec::new(),
        }
    }

    /// Looks at a root for the last time, before a rule rewrites it.
    pub(crate) fn remember(&mut self, context: Context<'_>, by: RuleId, root: Value) {
        let module = context.module;
        if self.index.is_empty() || !module.is_instruction(root) || module.origin(root).is_some() {
            return;
        }
        let (function, mut faults) = (module.function_of(root), Vec::new());
        let is_fault = |rule, value| is_fatal(context, rule) && matches(context, rule, function, value, None);
        faults.extend(self.index.for_value(context, root).into_iter().filter(|&rule| is_fault(rule, root)));
        for operand in module.operands(root) {
            let rules = self.index.for_type(context, module.type_id(operand));
            faults.extend(rules.iter().filter(|&&rule| is_fault(rule, operand)));
        }
        self.rewritten.entry(root).or_insert(Rewritten { by, faults });
    }

    /// This comes before the last export, while the host still has the instructions of the input.
    pub(crate) fn check(&mut self, context: Context<'_>) {
        // A callee may have been renamed since its calls were last looked at.
        if context.program.names_symbols {
            self.index.forget_all();
        }
        if !self.index.is_empty() {
            context.module.definitions().for_each(|function| self.function(context, function));
        }
        if !self.index.heads.symbols.is_empty() {
            let module = context.module;
            for symbol in module.variables().chain(module.functions().flat_map(|it| module.symbols_of(it))) {
                let rules = self.index.for_symbol(context, symbol);
                self.try_rules(context, rules, module.owner(symbol), symbol, None, symbol);
            }
        }
    }

    /// The module must have been exported.
    pub(crate) fn violations(&mut self, context: Context<'_>) -> Vec<Violation> {
        for Shown { violation, value, written } in self.shown.drain(..) {
            let now = context.host.describe(context.module, value);
            let place = Place { handle: now.handle, ..written.unwrap_or(now) };
            self.violations[violation].places.push(place);
        }
        std::mem::take(&mut self.violations)
    }

    fn function(&mut self, context: Context<'_>, function: Value) {
        let module = context.module;
        for &argument in &module.function(function).arguments {
            self.value(context, function, argument, argument);
        }
        let mut constants = FxHashSet::default();
        for block in module.children(function) {
            if self.index.has_places() {
                for edge in [None].into_iter().chain(module.edge_numbers(block).map(Some)) {
                    self.try_rules(
                        context,
                        self.index.for_place(context, edge),
                        function,
                        block,
                        edge,
                        block,
                    );
                }
            }
            for instruction in module.children(block) {
                if module.operation_id(instruction).is_some_and(|it| self.index.concerns(context, it)) {
                    self.value(context, function, instruction, instruction);
                }
                if self.index.heads.wildcards.is_empty() {
                    continue;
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
                        self.value(context, function, operand, instruction);
                    }
                }
            }
        }
    }

    fn value(&mut self, context: Context<'_>, function: Value, value: Value, shown: Value) {
        let candidates = self.index.for_value(context, value);
        self.try_rules(context, candidates, function, value, None, shown);
    }

    fn try_rules(
        &mut self,
        context: Context<'_>,
        candidates: Candidates,
        function: Value,
        value: Value,
        edge: Option<usize>,
        shown: Value,
    ) {
        let rules = context.program.rules;
        let mut matched = Candidates::new();
        for rule in candidates {
            let is_known = matched.iter().any(|&earlier| rules[earlier].item() == rules[rule].item());
            if !is_known && matches(context, rule, function, value, edge) {
                matched.push(rule);
                self.report(context, rule, shown);
            }
        }
    }

    fn report(&mut self, context: Context<'_>, mut rule: RuleId, shown: Value) {
        let item = |rule: RuleId| context.program.rules[rule].item();
        // What is built around a call whose callee changes has that call's location, but does not stem from it.
        let origin = context.module.origin(shown).map(|origin| origin.root);
        let origin = origin.filter(|root| is_fatal(context, rule) && self.rewritten.contains_key(root));
        let rewritten = origin.and_then(|root| self.rewritten.get(&root));
        if let Some(Rewritten { faults, .. }) = rewritten
            && let Some(&first) = faults.first()
            && faults.iter().all(|&fault| item(fault) != item(rule))
        {
            rule = first;
        }
        if origin.is_some_and(|root| !self.reported.insert((item(rule), root))) {
            return;
        }
        let known = self.violations.iter().position(|violation| item(violation.rule) == item(rule));
        let index = known.unwrap_or_else(|| {
            self.violations.push(Violation { rule, places: Vec::new(), count: 0, rewritten_by: Vec::new() });
            self.violations.len() - 1
        });
        let violation = &mut self.violations[index];
        violation.count += 1;
        if violation.count <= Violation::MAX_PLACES {
            let written = origin.map(|root| context.place(root));
            self.shown.push(Shown { violation: index, value: shown, written });
            violation.rewritten_by.extend(rewritten.map(|it| it.by));
        }
    }
}
