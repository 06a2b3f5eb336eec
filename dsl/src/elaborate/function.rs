//! Calls in a guard: of a `def`, of a built-in function, or of a search for a match.

use super::expression::{Position, Sorted, check_sort};
use super::names::{Closure, Usage};
use super::{Elaborated, Elaborator, Mode};
use crate::builtin::{Builtin, Function, Prototype, Query, SEARCHES};
use crate::datum::Sort;
use crate::dependence::Searched;
use crate::diagnostic::Diagnostic;
use crate::expr::{Expr, Search};
use crate::op::wrong_count;
use crate::rule::{NodeId, NodeKind, VarId, Variable};
use crate::source::Span;
use crate::syntax::Form;

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn call(
        &mut self,
        name: &'s str,
        head: Closure<'a, 's>,
        arguments: Option<&[Closure<'a, 's>]>,
        (position, hint): (Position, Sort),
        span: Span,
    ) -> Sorted {
        let file = self.file(head.frame);
        if let Some(def) = self.declarations.def(name, file) {
            self.note_def(name, def);
            return self.expand(def, arguments, (Usage::Guard, span), |this, body, mut demands| {
                let (body, sort) = this.expression(body, position, hint)?;
                if demands.is_empty() || sort != Sort::Bool {
                    return Ok((body, sort));
                }
                demands.push(body);
                Ok((Expr::And(demands), sort))
            });
        }
        let arguments = arguments.unwrap_or_default();
        if SEARCHES.contains(&name) {
            return self.search(name, arguments, span);
        }
        let Some(&Prototype { function, parameters, result: sort, .. }) = Prototype::named(name) else {
            let error = Diagnostic::error(head.span(), format!("unknown function `{name}`"));
            return Err(match crate::Op::named(name) {
                Some(_) => {
                    error.help("ask for a match with `is(%x, MATCH)`, `follows(MATCH)` or `count(MATCH) > 0`")
                }
                None => error.suggest(name, self.declarations.guard_names(file).chain(SEARCHES)),
            });
        };
        if arguments.len() != parameters.len() {
            return Err(Diagnostic::error(span, wrong_count(name, parameters.len(), arguments.len())));
        }
        match (function, arguments) {
            (Function::Builtin(Builtin::Contains), &[whole, part]) => {
                return Ok((Expr::Builtin(Builtin::Contains, self.whole_and_parts(whole, &[part])?.0), sort));
            }
            (Function::Builtin(Builtin::Replace), &[whole, old, new]) => {
                let (arguments, sort) = self.whole_and_parts(whole, &[old, new])?;
                return Ok((Expr::Builtin(Builtin::Replace, arguments), sort));
            }
            (Function::Builtin(Builtin::Length), &[list]) if let Some(list) = self.matched_list(list)? => {
                return Ok((Expr::Query(Query::Length, Some(list), Vec::new()), sort));
            }
            (Function::Query(Query::Type), &[value]) => return Ok((self.type_of_value(value)?, sort)),
            _ => {}
        }
        let (mut value, mut others) = (None, Vec::with_capacity(parameters.len()));
        for (&argument, &parameter) in arguments.iter().zip(parameters) {
            match (parameter, argument.form()) {
                (Sort::Value, _) => value = Some(self.guard_value(argument)?),
                (Sort::Type, Form::Value(_)) => others.push(self.type_of_value(argument)?),
                _ => others.push(self.expect(argument, Position::Value, parameter)?),
            }
        }
        Ok(match function {
            Function::Builtin(builtin) => (Expr::Builtin(builtin, others), sort),
            Function::Query(query) => (Expr::Query(query, value, others), sort),
        })
    }

    fn type_of_value(&mut self, at: Closure<'a, 's>) -> Elaborated<Expr> {
        let node = self.guard_value(at)?;
        if node.index() < self.first_term || matches!(self.kind(node), NodeKind::Any | NodeKind::FromRoot(_))
        {
            return Ok(Expr::Query(Query::Type, Some(node), Vec::new()));
        }
        // The type of a term is a variable that is written on it, which inference then binds.
        let variable = VarId::new(self.variables.len());
        let name = if let Form::Value(name) = self.resolve(at).0.form() { name } else { "_" };
        self.variables.push(Variable { name: format!("type({name})").into(), sort: Sort::Type });
        self.bound.add_variable(variable);
        self.nodes[node.index()].ascriptions.push((Expr::Var(variable), at.span()));
        Ok(Expr::Var(variable))
    }

    /// The arguments of `contains` or `replace`, which are all types or all strings, and which of the two.
    fn whole_and_parts(
        &mut self,
        whole: Closure<'a, 's>,
        parts: &[Closure<'a, 's>],
    ) -> Elaborated<(Vec<Expr>, Sort)> {
        let (whole, mut sort) = self.type_or_text(whole)?;
        let mut arguments = vec![whole];
        for &part in parts {
            if let (Sort::Any, _) | (Sort::Type, Form::Value(_)) = (sort, part.form()) {
                let (part, found) = self.type_or_text(part)?;
                arguments.push(part);
                sort = found;
            } else {
                arguments.push(self.expect(part, Position::Value, sort)?);
            }
        }
        Ok((arguments, sort))
    }

    fn type_or_text(&mut self, at: Closure<'a, 's>) -> Sorted {
        if let Form::Value(_) = at.form() {
            return Ok((self.type_of_value(at)?, Sort::Type));
        }
        let (expr, sort) = self.expression(at, Position::Value, Sort::Type)?;
        if sort != Sort::Text {
            check_sort(&expr, sort, Sort::Type, at.span())?;
        }
        Ok((expr, sort))
    }

    fn search(&mut self, name: &str, arguments: &[Closure<'a, 's>], span: Span) -> Sorted {
        let (search, pattern) = match (name, arguments) {
            ("count", &[pattern]) => (Search::Count { enough: usize::MAX }, pattern),
            ("follows", &[pattern]) => (Search::Follows, pattern),
            ("precedes", &[pattern]) => (Search::Precedes, pattern),
            ("is", &[value, pattern]) => (Search::Is(self.guard_value(value)?), pattern),
            ("starts_with", &[block, pattern]) => (Search::StartsWith(self.guard_value(block)?), pattern),
            ("ends_with", &[block, pattern]) => (Search::EndsWith(self.guard_value(block)?), pattern),
            _ => {
                let wanted = if matches!(name, "count" | "follows" | "precedes") { 1 } else { 2 };
                return Err(Diagnostic::error(span, wrong_count(name, wanted, arguments.len())));
            }
        };
        Ok((
            Expr::Search(search, self.search_pattern(pattern)?),
            if name == "count" { Sort::Int } else { Sort::Bool },
        ))
    }

    /// A match inside a guard or a scope. It sees the names bound so far, and keeps its own to itself.
    pub(super) fn search_pattern(&mut self, at: Closure<'a, 's>) -> Elaborated<NodeId> {
        let (names, bound) = (self.bindings(at.frame).len(), self.bound.clone());
        let needed = std::mem::take(&mut self.needed);
        let first_node = self.nodes.len();
        let node = self.node(at, Mode::Match)?;
        self.settle_match(node)?;
        self.bindings(at.frame).truncate(names);
        (self.bound, self.needed) = (bound, needed);
        let is_bound = |node| self.bound.has_node(node);
        let search =
            Searched { nodes: &self.nodes, first_node, is_bound: &is_bound, earlier: &self.searches };
        self.searches.push((node, search.dependence(node)));
        Ok(node)
    }

    pub(super) fn guard_value(&mut self, at: Closure<'a, 's>) -> Elaborated<NodeId> {
        let (at, _) = self.resolve(at);
        let node = match at.form() {
            Form::Value(name) => Some(self.bound_value(name, at)?),
            _ => None,
        };
        let node = node.filter(|&node| !self.nodes[node.index()].is_list());
        node.ok_or_else(|| Diagnostic::error(at.span(), "expected the name of a matched value, such as `%x`"))
    }
}
