//! Why a match failed. Nothing here runs unless a rule is being explained.

use dsl::{Datum, Expr, NodeId, Query, RuleSet, Search, Span, World, literal};

use super::Matcher;
use crate::ir::{Constant, Kind, Module, Value};

/// The failure that came after the most had matched.
#[derive(Clone, Debug, Default)]
pub(crate) struct Nearest {
    pub(crate) progress: u32,
    pub(crate) failure: Option<(Span, String)>,
    /// The value that an operation of the rule failed on.
    pub(crate) part: Option<Value>,
}

impl Matcher<'_> {
    /// Notes a failure, and returns `false`.
    #[inline]
    pub(super) fn miss(&mut self, span: Span, why: impl FnOnce(&mut Self) -> String) -> bool {
        self.miss_after(0, span, why)
    }

    /// `clauses` is how many clauses of the guard were tried.
    #[inline]
    pub(super) fn miss_after(
        &mut self,
        clauses: u32,
        span: Span,
        why: impl FnOnce(&mut Self) -> String,
    ) -> bool {
        if let Some(mut nearest) = self.nearest.take() {
            let progress = self.bindings.nodes().iter().flatten().count() as u32 + clauses;
            if progress > nearest.progress {
                let failed = |node: &dsl::Node| node.span == span && node.operation().is_some();
                let nodes = (0..self.rule.nodes.len()).map(NodeId::new).filter(|&it| failed(&self.rule[it]));
                let part = nodes.filter_map(|node| self.bindings.value(node)).next();
                nearest = Nearest { progress, failure: Some((span, why(self))), part };
            }
            self.nearest = Some(nearest);
        }
        false
    }

    pub(super) fn show(&self, value: Value) -> String {
        self.concrete(value).map_or("another value".into(), |value| show(self.context.module, value))
    }

    /// ", where `macos` is 15", for each fact, variable and question in an expression.
    pub(super) fn values_in(&mut self, expr: &Expr) -> String {
        let (rules, rule) = (self.context.program.rules, self.rule);
        let text = |node: NodeId| rules.text(rule[node].span);
        let name = |part: &Expr| match *part {
            Expr::Var(variable) => Some(rule.variables[variable.index()].name.to_string()),
            Expr::Number(node) => Some(text(node).into()),
            Expr::Query(query, Some(node), _) => Some(format!("{}({})", query_name(query), text(node))),
            Expr::Search(Search::Count { .. }, node) => Some(format!("count({})", text(node))),
            _ => closed_name(rules, part),
        };
        Self::values(expr, self, name)
    }

    pub(crate) fn values(
        expr: &Expr,
        world: &mut dyn World,
        name: impl Fn(&Expr) -> Option<String>,
    ) -> String {
        let mut values = Vec::new();
        expr.walk(&mut |part| {
            let Some(name) = name(part) else { return };
            let value = match part {
                Expr::Search(Search::Count { .. }, node) => {
                    Expr::Search(Search::Count { enough: usize::MAX }, *node).evaluate(world)
                }
                _ => part.evaluate(world),
            };
            let line = format!("`{name}` is {value}");
            if !(values.contains(&line) || value == Datum::Absent && matches!(part, Expr::Var(_))) {
                values.push(line);
            }
        });
        if values.is_empty() { String::new() } else { format!(", where {}", values.join(" and ")) }
    }
}

/// A word such as a predicate, without the quotes of a string.
pub(super) fn word(datum: &Datum) -> String {
    if let Datum::Text(text) = datum { text.to_string() } else { datum.to_string() }
}

fn query_name(query: Query) -> String {
    match query {
        Query::FallsThrough => "falls_through".into(),
        Query::ModuleFlag => "module_flag(…)".into(),
        Query::Index => "index(…)".into(),
        _ => format!("{query:?}").to_lowercase(),
    }
}

/// How a question that is about no matched value is written.
pub(crate) fn closed_name(rules: &RuleSet, part: &Expr) -> Option<String> {
    match *part {
        Expr::Fact(fact) => Some(rules.facts[fact.index()].name.clone()),
        Expr::Query(query, None, _) => Some(query_name(query)),
        _ => None,
    }
}

pub(super) fn show(module: &Module, value: Value) -> String {
    let ty = module.type_of(value);
    match (module.kind(value), module.constant(value), module.operation(value)) {
        (_, Some(Constant::Bits(bits)), _) => match literal::decode(bits, ty) {
            Datum::Absent => format!("a `{ty}` constant"),
            number => format!("`{ty} {number}`"),
        },
        (_, Some(Constant::Undef), _) => "`undef`".into(),
        (_, Some(Constant::Poison), _) => "`poison`".into(),
        (_, Some(Constant::Zero), _) => format!("the null `{ty}`"),
        (_, _, Some(operation)) => match module.callee_names(operation).next() {
            Some(name) if operation.function().is_some() => format!("a call of `@{name}`"),
            Some(opcode) => format!("`{opcode}`"),
            None => format!("`{}`", operation.op.name()),
        },
        (Kind::Argument, ..) => "an argument".into(),
        (Kind::Result, ..) => "a result".into(),
        (Kind::Block, ..) => "a block".into(),
        _ => match module.name(value) {
            Some(name) => format!("`{name}`"),
            None if module.is_constant(value) => format!("a `{ty}` constant"),
            None => format!("a `{ty}` value"),
        },
    }
}
