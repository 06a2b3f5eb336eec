//! `(X for k in LIST)` as terms or as an expression, and what takes a list of terms.

use super::expression::{Position, Sorted};
use super::names::{Closure, Meaning};
use super::{Elaborated, Elaborator};
use crate::builtin::{Builtin, Query};
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::expr::{Expr, Iteration, ListOperand, MAX_LIST, Variables, evaluate_rows};
use crate::list::Comprehension;
use crate::rule::{NodeId, NodeKind, VarId};
use crate::source::Span;
use crate::syntax::{Form, Loop, Syntax, Word};

/// How deep the lists of an expression can nest. Their lengths multiply.
const MAX_NESTED_LISTS: usize = 2;

/// What a `for` goes through.
struct Rows {
    rows: Expr,
    /// The `..%rest` whose places the rows are.
    operands: Option<NodeId>,
}

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn list_of_terms(
        &mut self,
        element: Closure<'a, 's>,
        each: &'a Loop<'s>,
        span: Span,
    ) -> Elaborated<NodeId> {
        let Rows { rows, operands } = self.list_rows(element.with(&each.rows))?;
        self.check_same_for_entries(&rows, each.rows.span)?;
        let (first_node, first_variable) = (self.nodes.len(), self.variables.len());
        let (iteration, element) = self.conditionally(|this| {
            this.scoped(|this| {
                Ok((this.iteration(element, &each.names, operands)?, this.outside_operands(element)?))
            })
        })?;
        // A type that is asked of a value from outside is the same for all rows.
        let mut shared = self.row_variables.clone();
        for (ty, _) in self.nodes[..first_node].iter().flat_map(|node| &node.ascriptions) {
            ty.binders(&mut |variable| shared.push(variable));
        }
        let declared = (first_variable..self.variables.len()).map(VarId::new);
        let own_variables = declared.filter(|variable| !shared.contains(variable)).collect();
        let list = Comprehension { before: Vec::new(), iteration, rows, element, first_node, own_variables };
        Ok(self.push(NodeKind::Comprehension(Box::new(list)), span))
    }

    pub(super) fn list_of_data(
        &mut self,
        element: Closure<'a, 's>,
        each: &'a Loop<'s>,
        span: Span,
    ) -> Sorted {
        let Rows { rows, operands } = self.list_rows(element.with(&each.rows))?;
        let (iteration, element) = self.scoped(|this| {
            let iteration = this.iteration(element, &each.names, operands)?;
            Ok((iteration, this.expect(element, Position::Value, Sort::Any)?))
        })?;
        if nested_lists(&element) >= MAX_NESTED_LISTS {
            let message = format!("the lists of an expression can be nested at most {MAX_NESTED_LISTS} deep");
            return Err(Diagnostic::error(span, message).help("compute the inner one with `/` and `mod`"));
        }
        Ok((Expr::Each(Box::new(iteration), Box::new([rows, element])), Sort::List))
    }

    /// The matched `..%rest` that `%rest` names, if it names one.
    pub(super) fn matched_list(&mut self, at: Closure<'a, 's>) -> Elaborated<Option<NodeId>> {
        let (at, _) = self.resolve(at);
        let form = if let Form::Rest(Some(inner)) = at.form() { &inner.form } else { at.form() };
        let Form::Value(name) = form else { return Ok(None) };
        let node = self.bound_value(name, at)?;
        match self.kind(node) {
            NodeKind::Rest => Ok(Some(node)),
            _ => Err(Diagnostic::error(at.span(), format!("`{name}` is not a list of matched operands"))
                .help(format!("the lanes of a vector are `extractelement({name}, k) for k in range(0, N)`"))),
        }
    }

    fn list_rows(&mut self, at: Closure<'a, 's>) -> Elaborated<Rows> {
        if let Some(list) = self.matched_list(at)? {
            let bounds = vec![Expr::Const(Datum::int(0)), Expr::Query(Query::Length, Some(list), Vec::new())];
            return Ok(Rows { rows: Expr::Builtin(Builtin::Range, bounds), operands: Some(list) });
        }
        let outer = std::mem::replace(&mut self.is_in_rows, true);
        let rows = self.expect(at, Position::Value, Sort::List);
        self.is_in_rows = outer;
        let rows = rows?;
        let problem = match rows.constant() {
            Some(Datum::Absent) => Some(format!("this list has no value, or more than {MAX_LIST} elements")),
            Some(_) => evaluate_rows(&rows, &mut Variables(Vec::new())).err(),
            None => None,
        };
        match problem {
            Some(message) => {
                Err(Diagnostic::error(at.span(), message).help("for more rounds, build a `loop(…)`"))
            }
            None => Ok(Rows { rows, operands: None }),
        }
    }

    /// The elements of a list that a `for` goes through. As in a table, a word that means nothing is a string.
    pub(super) fn cells(&mut self, at: Closure<'a, 's>, written: &'a [Syntax<'s>]) -> Elaborated<Vec<Expr>> {
        let mut cells = Vec::with_capacity(written.len());
        for cell in written {
            cells.push(match (self.expect(at.with(cell), Position::Value, Sort::Any), cell.word()) {
                (Err(_), Some(word)) if self.is_unknown_word(word, at) => Expr::Const(Datum::text(word)),
                (result, _) => result?,
            });
        }
        Ok(cells)
    }

    /// Declares the names of a `for` in the frame of `at`.
    fn iteration(
        &mut self,
        at: Closure<'a, 's>,
        names: &[Word<'s>],
        operands: Option<NodeId>,
    ) -> Elaborated<Iteration> {
        let is_value = |name: &Word<'s>| name.text.starts_with('%');
        let Some(list) = operands else {
            if let Some(value) = names.iter().find(|name| is_value(name)) {
                return Err(Diagnostic::error(value.span, "only the operands of a `..%rest` are values")
                    .help(format!("name a number, a string or a type without `%`: `{}`", &value.text[1..])));
            }
            let variables = names.iter().map(|&name| self.row_variable(name, Sort::Any, at));
            return Ok(Iteration { variables: variables.collect::<Elaborated<_>>()?, operand: None });
        };
        let can_be_value = |name: &Word<'s>| is_value(name) || name.text == "_";
        let (place, value) = match names {
            [value] if can_be_value(value) => (None, *value),
            [place, value] if !is_value(place) && can_be_value(value) => {
                (self.row_variable(*place, Sort::Int, at)?, *value)
            }
            _ => {
                let span = names[0].span.to(names[names.len() - 1].span);
                return Err(Diagnostic::error(
                    span,
                    "a `for` over operands names a value, or its place and it",
                )
                .help("write `for %a in %rest` or `for (k, %a) in %rest`"));
            }
        };
        let node = self.push(NodeKind::Any, value.span);
        self.bound.add_node(node);
        if is_value(&value) {
            self.check_new_name(value, at.frame)?;
            self.declare(value.text, value.span, Meaning::Node(node), at.frame);
        }
        Ok(Iteration { variables: vec![place], operand: Some(ListOperand { node, list }) })
    }

    fn row_variable(&mut self, name: Word<'s>, sort: Sort, at: Closure<'a, 's>) -> Elaborated<Option<VarId>> {
        if name.text == "_" {
            return Ok(None);
        }
        self.check_new_name(name, at.frame)?;
        let variable = self.declare_variable(name.text, name.span, sort, at.frame);
        self.bound.add_variable(variable);
        self.row_variables.push(variable);
        Ok(Some(variable))
    }

    /// `assemble(PARTS)`.
    pub(super) fn assemble(&mut self, arguments: &[Closure<'a, 's>], span: Span) -> Elaborated<NodeId> {
        let parts = arguments.iter().map(|&at| self.outside_operands(at)).collect::<Elaborated<_>>()?;
        Ok(self.push(NodeKind::Assemble(parts), span))
    }
}

fn nested_lists(expr: &Expr) -> usize {
    match expr {
        Expr::Each(_, parts) => nested_lists(&parts[0]).max(1 + nested_lists(&parts[1])),
        _ => expr.operands().iter().map(nested_lists).max().unwrap_or(0),
    }
}
