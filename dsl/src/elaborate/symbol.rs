//! `fn`, `kernel`, `param`, `result`, `global` and `alias`, as matches and as terms.

use super::annotation::attribute_name;
use super::expression::Position;
use super::names::Closure;
use super::operation::Application;
use super::{Elaborated, Elaborator, Mode};
use crate::annotation::Place;
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::expr::{Expr, Search};
use crate::op::{Op, Signature, wrong_count};
use crate::property::Property;
use crate::root::{Root, RootKind};
use crate::rule::{Callee, Guard, Node, NodeId, NodeKind, Operation};
use crate::syntax::{Form, Scope, Word};

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn symbol(&mut self, op: Op, it: &Application<'a, 's>, mode: Mode) -> Elaborated<NodeId> {
        let mut symbol = Operation::new(Some(op), Callee::Any);
        if mode == Mode::Match && it.head.syntax.word() == Some("kernel") {
            symbol.properties.push((Property::Kernel, Expr::Const(Datum::Bool(true))));
        }
        for &(key, value) in &it.attributes {
            self.symbol_attribute(op, &mut symbol, key, value, mode)?;
        }
        if mode == Mode::Term
            && let Some(fixed) = [Property::Declaration, Property::Kernel]
                .into_iter()
                .find(|&it| symbol.property(it).is_some())
        {
            return Err(Diagnostic::error(it.span, format!("`{}` can be matched but not set", fixed.name())));
        }
        let (arguments, most) = (it.arguments.as_deref().unwrap_or_default(), op.info().signature.arity().1);
        if arguments.len() > most || !it.template.is_empty() || !it.successors.is_empty() {
            return Err(Diagnostic::error(it.span, wrong_count(op.name(), most, arguments.len())));
        }
        if let Some(&only) = arguments.first() {
            self.symbol_operand(op, &mut symbol, only, mode)?;
        }
        Ok(self.push(NodeKind::Operation(Box::new(symbol)), it.span))
    }

    fn symbol_attribute(
        &mut self,
        op: Op,
        symbol: &mut Operation,
        key: Option<Word<'s>>,
        value: Closure<'a, 's>,
        mode: Mode,
    ) -> Elaborated<()> {
        let (value, _) = self.resolve(value);
        let is_own = |name: Word<'_>| op.info().properties.iter().any(|it| it.name() == name.text);
        let is_text = key.is_none() && matches!(value.form(), Form::String(_) | Form::StringAttribute(..));
        match (op, value.form()) {
            (Op::Parameter | Op::Result | Op::Alias, Form::Metadata(name, _)) => {
                Err(Diagnostic::error(name.span, format!("`{}` has no metadata", op.name())))
            }
            _ if attribute_name(key, value).is_some_and(is_own) => self.attribute(symbol, key, value, mode),
            (Op::Parameter | Op::Result, _) => self.annotate(symbol, Place::Result, key, value, mode),
            (Op::Variable, _) if is_text => self.annotate(symbol, Place::Function, key, value, mode),
            _ => self.attribute(symbol, key, value, mode),
        }
    }

    fn symbol_operand(
        &mut self,
        op: Op,
        symbol: &mut Operation,
        at: Closure<'a, 's>,
        mode: Mode,
    ) -> Elaborated<()> {
        if op == Op::Variable
            && let Some(text) = self.initial_text(at, mode)
        {
            symbol.properties.push((Property::Text, text));
            return Ok(());
        }
        let first_node = self.nodes.len();
        let mut operand = self.operand(at, mode)?;
        self.check_operand(at, operand, mode)?;
        if self.nodes[operand.index()].is_list() {
            let error = Diagnostic::error(at.span(), format!("`{}` takes one value, not a list", op.name()));
            return Err(error.help(format!("for any value, write `{}` alone", op.name())));
        }
        if mode == Mode::Match && op.info().signature == Signature::Passed {
            operand = self.match_entries(operand, first_node, at.span());
        }
        symbol.operands.push(operand);
        Ok(())
    }

    /// An initialiser that is a string, or that may turn out to be one, as the cell of a row may.
    fn initial_text(&mut self, at: Closure<'a, 's>, mode: Mode) -> Option<Expr> {
        let (at, _) = self.resolve(at);
        match at.form() {
            Form::String(text) => Some(Expr::Const(Datum::text(text))),
            Form::Word(_) | Form::Computed(_) if mode == Mode::Term => {
                let (text, sort) = self.expression(at, Position::Value, Sort::Text).ok()?;
                let is_matched_number =
                    |node: &Node| matches!(&node.kind, NodeKind::Number(number) if *number == text);
                let may_be_text = sort == Sort::Any && !self.nodes.iter().any(is_matched_number);
                (sort == Sort::Text || may_be_text).then_some(text)
            }
            _ => None,
        }
    }

    /// The `fn[…]` of a scope. What it binds, the guard and the terms can use.
    pub(super) fn function_of_scope(
        &mut self,
        root: &Root,
        scope: &'a Scope<'s>,
        pattern: Closure<'a, 's>,
    ) -> Elaborated<Option<NodeId>> {
        if !scope.is_introduced && root.kinds.iter().any(|&kind| kind != RootKind::Symbol(Op::Function)) {
            return Err(Diagnostic::error(scope.span, "only a function contains instructions")
                .help("write a scope, as in `in fn with …`"));
        }
        if let Some(op) = outside_functions(root) {
            return Err(Diagnostic::error(scope.span, format!("`{}` is in no function", op.name())));
        }
        let Some(written) = &scope.function else { return Ok(None) };
        self.check_is_llvm("`fn[…]`", written.span)?;
        // No `def` of the same name hides the keyword of a scope.
        let Form::Apply(apply) = &written.form else { return Ok(None) };
        let mut function = Operation::new(Some(Op::Function), Callee::Any);
        for attribute in &apply.attributes {
            self.attribute(&mut function, attribute.key, pattern.with(&attribute.value), Mode::Match)?;
        }
        let node = self.push(NodeKind::Operation(Box::new(function)), written.span);
        self.settle_match(node)?;
        Ok(Some(node))
    }

    /// A variable or an alias has no instructions around it, and a search would find none.
    pub(super) fn check_surroundings(&self, root: &Root, guard: Option<&Guard>) -> Elaborated<()> {
        let Some(op) = outside_functions(root) else { return Ok(()) };
        for (clause, span) in guard.iter().flat_map(|guard| &guard.clauses) {
            let mut searches = false;
            clause.walk(&mut |part| {
                searches |= matches!(part, Expr::Search(search, _) if !matches!(search, Search::Is(_)))
            });
            if searches {
                let message = format!("`{}` is in no function, so there is nothing to search", op.name());
                return Err(Diagnostic::error(*span, message));
            }
        }
        Ok(())
    }

    /// The terms of a directed rule mean one thing for each kind of symbol.
    pub(super) fn check_roots_alike(&self, root: &Root) -> Elaborated<()> {
        let symbol = |head: &NodeId| self.nodes[head.index()].symbol();
        match root.heads.iter().find(|head| symbol(head) != symbol(&root.heads[0])) {
            Some(other) => {
                Err(Diagnostic::error(self.nodes[other.index()].span, "this is another kind of root")
                    .help("write a rule for each kind"))
            }
            None => Ok(()),
        }
    }

    /// `item` is what a message calls the rule.
    pub(super) fn check_has_no_symbol(&self, item: &str) -> Elaborated<()> {
        match self.nodes.iter().find_map(|node| Some((node.symbol()?, node.span))) {
            Some((op, span)) => {
                Err(Diagnostic::error(span, format!("{item} is about instructions, not `{}`", op.name())))
            }
            None => Ok(()),
        }
    }
}

fn outside_functions(root: &Root) -> Option<Op> {
    [Op::Variable, Op::Alias].into_iter().find(|&op| root.kinds.contains(&RootKind::Symbol(op)))
}
