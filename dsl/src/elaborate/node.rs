//! Syntax as a match or a term.

use super::expression::Position;
use super::mistakes::{misplaced_type, only_in_terms};
use super::names::{Closure, Meaning, Usage};
use super::words::constant_word;
use super::{Elaborated, Elaborator, Mode};
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::name::Name;
use crate::op::Op;
use crate::rule::{Level, NodeId, NodeKind};
use crate::source::Span;
use crate::syntax::{Form, Item, Syntax, Word};
use crate::types::TypeKind;

/// An error deeper in a term than this ends the operand at this depth.
const MAX_RECOVERY_DEPTH: usize = 8;

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn node(&mut self, at: Closure<'a, 's>, mode: Mode) -> Elaborated<NodeId> {
        let (at, _) = self.resolve(at);
        let node = self.step(at.syntax, |this| this.node_of_form(at, mode))?;
        if mode == Mode::Term {
            self.bound.add_node(node);
        }
        Ok(node)
    }

    pub(super) fn operands(&mut self, operands: &[Closure<'a, 's>], mode: Mode) -> Elaborated<Vec<NodeId>> {
        let mut nodes = Vec::with_capacity(operands.len());
        for &at in operands {
            nodes.push(self.operand(at, mode)?);
        }
        Ok(nodes)
    }

    /// In a term, an error in one operand does not hide those in the others.
    pub(super) fn operand(&mut self, at: Closure<'a, 's>, mode: Mode) -> Elaborated<NodeId> {
        match self.node(at, mode) {
            Err(error)
                if mode == Mode::Term && self.expanding.is_empty() && self.depth < MAX_RECOVERY_DEPTH =>
            {
                self.errors.push(error);
                Ok(self.push(NodeKind::Any, at.span()))
            }
            result => result,
        }
    }

    fn node_of_form(&mut self, at: Closure<'a, 's>, mode: Mode) -> Elaborated<NodeId> {
        let span = at.span();
        match at.form() {
            Form::Value(name) => self.value(name, at, mode, NodeKind::Any),
            Form::Register(name) if self.level == Level::Machine => {
                Ok(self.push(NodeKind::Global(Name::Exact((*name).into())), span))
            }
            Form::String(spelling) if self.level == Level::Machine => {
                let name = spelling.strip_prefix('@').unwrap_or(spelling);
                Ok(self.push(NodeKind::Global(Name::Exact(name.into())), span))
            }
            Form::Register(name) => {
                Err(Diagnostic::error(span, format!("`{name}` is a register, but the rule is for LLVM IR"))
                    .help(format!(
                        "a value is written `%{}`, and a machine rule stands below `level machine`",
                        &name[1..]
                    )))
            }
            Form::Rest(None) => Ok(self.any_values(mode, false, span)),
            Form::Rest(Some(inner)) => match inner.form {
                Form::Value(name) => self.value(name, at, mode, NodeKind::Rest),
                _ => self.spliced_list(at.with(inner), mode, span),
            },
            Form::Sequence(_) if mode == Mode::Match => Err(only_in_terms("a sequence", span)),
            Form::Sequence(steps) => self.sequence(at, steps),
            Form::Comprehension(..) if mode == Mode::Match => Err(only_in_terms("a list with `for`", span)),
            Form::Comprehension(element, each) => self.list_of_terms(at.with(element), each, span),
            Form::Attributed(name, _) if self.attributed_operand.take() == Some(span) => {
                self.value(name.text, at, mode, NodeKind::Any)
            }
            Form::Attributed(..) => Err(Diagnostic::error(span, "only an operand of a call has attributes")
                .help("the properties of an instruction follow its opcode, as in `load[align = 4](%p)`")),
            Form::Named(name, inner) => self.named(*name, at.with(inner), mode),
            Form::Typed(inner, ty) if let Some(name) = self.mistaken_rule_name(at.with(inner), ty) => {
                Err(Diagnostic::error(inner.span, format!("unknown operation `{name}`"))
                    .help(format!("to name a rule, write `rule {name}: …`")))
            }
            Form::Typed(inner, ty) => {
                let first_new = self.nodes.len();
                let node = self.node(at.with(inner), mode)?;
                let is_named =
                    matches!(inner.form, Form::Value(_) | Form::Attributed(..)) || node.index() < first_new;
                self.ascribe(node, at.with(ty), mode, !is_named)
            }
            Form::Either(_) if mode == Mode::Term && self.expanding.is_empty() => {
                Err(Diagnostic::error(span, "alternatives can be matched but not built"))
            }
            Form::Either(choices) => {
                let choices = choices
                    .iter()
                    .map(|choice| self.alternative(|this| this.node(at.with(choice), mode)))
                    .collect::<Result<_, _>>()?;
                Ok(self.push(NodeKind::Either(choices), span))
            }
            Form::Word("_") => Ok(self.any_value(mode, span)),
            Form::Word(word) if let Some(kind) = constant_word(word) => Ok(self.push(kind, span)),
            Form::Word(word) if self.is_number(word, at) => self.number(at, mode),
            Form::Word(_) | Form::Template(_) | Form::Callee(_) | Form::Apply(_) | Form::CallTo(_) => {
                self.operation(at, mode)
            }
            Form::Number(_) | Form::Negate(_) | Form::Computed(_) => self.number(at, mode),
            Form::Binary(..) => Err(Diagnostic::error(span, "an operator cannot stand here")
                .help("an instruction is written `add(%a, %b)`, and a computed constant `{sm * 10}`")),
            Form::Shape(..) => Err(misplaced_type(span)),
            Form::Exit(value) if mode == Mode::Term => {
                self.exit(value.as_deref().map(|it| at.with(it)), span)
            }
            Form::Exit(_) => Err(Diagnostic::error(span, "`br exit` is an action")),
            _ => Err(Diagnostic::error(span, "expected an operation, a value or a constant")),
        }
    }

    /// What follows `..`, if that is no name of operands.
    fn spliced_list(&mut self, list: Closure<'a, 's>, mode: Mode, span: Span) -> Elaborated<NodeId> {
        let can_be_list = match self.resolve(list).0.form() {
            Form::Comprehension(..) => true,
            Form::Apply(_) => mode == Mode::Term,
            Form::Word(word) => self.declarations.def(word, self.file(list.frame)).is_some(),
            _ => false,
        };
        if can_be_list {
            let node = self.node(list, mode)?;
            if self.nodes[node.index()].is_list() {
                return Ok(node);
            }
        }
        Err(Diagnostic::error(span, "the other operands are `..`, or with a name `..%rest`"))
    }

    /// `thaw` in `thaw: freeze(%x)`, which reads as an operation with a type.
    fn mistaken_rule_name(&self, at: Closure<'a, 's>, ty: &Syntax<'s>) -> Option<&'s str> {
        let Form::Apply(apply) = &ty.form else { return None };
        let is_match = apply.head.word().is_none_or(|head| Op::named(head).is_some());
        at.syntax.word().filter(|name| is_match && self.depth == 1 && Op::named(name).is_none())
    }

    /// Whether a bare word is a fact or a variable, and so a number.
    fn is_number(&mut self, word: &'s str, at: Closure<'a, 's>) -> bool {
        if self.lookup(word, at.frame).is_some() {
            return true;
        }
        if Op::named(word).is_some() || self.declarations.def(word, self.file(at.frame)).is_some() {
            return false;
        }
        let is_opcode = word.contains('*') || word.starts_with("G_");
        let is_variable = word.starts_with(char::is_uppercase) && !is_opcode;
        is_variable || self.declarations.fact(word).is_some()
    }

    fn number(&mut self, at: Closure<'a, 's>, mode: Mode) -> Elaborated<NodeId> {
        let position = if mode == Mode::Match { Position::Pattern } else { Position::Value };
        let (number, sort) = self.expression(at, position, Sort::Any)?;
        if !matches!(sort, Sort::Any | Sort::Int | Sort::Decimal | Sort::Bool) {
            return Err(Diagnostic::error(
                at.span(),
                format!("expected a constant, found {}", sort.describe()),
            ));
        }
        let node = self.push(NodeKind::Number(number), at.span());
        if matches!(at.form(), Form::Number(text) if text.starts_with("0x")) {
            self.hexadecimals.push(node);
        }
        Ok(node)
    }

    fn value(
        &mut self,
        name: &'s str,
        at: Closure<'a, 's>,
        mode: Mode,
        kind: NodeKind,
    ) -> Elaborated<NodeId> {
        let node = match mode {
            Mode::Term => self.bound_value(name, at)?,
            Mode::Match if let Some(Meaning::Node(known)) = self.lookup(name, at.frame) => {
                self.check_entry_name(name, known, at.span())?;
                known
            }
            Mode::Match => {
                let node = self.push(kind.clone(), at.span());
                if name.starts_with('^') {
                    let label = Expr::Const(Datum::Type(TypeKind::Label.into()));
                    self.nodes[node.index()].ascriptions.push((label, at.span()));
                }
                self.declare(name, at.span(), Meaning::Node(node), at.frame);
                node
            }
        };
        match (self.nodes[node.index()].is_list(), matches!(kind, NodeKind::Rest)) {
            (true, false) => Err(Diagnostic::error(at.span(), format!("`{name}` is a list of operands"))
                .help(format!("write `..{name}`"))),
            (false, true) => {
                Err(Diagnostic::error(at.span(), format!("`{name}` is one value, not a list of operands")))
            }
            _ => Ok(node),
        }
    }

    fn named(&mut self, name: Word<'s>, inner: Closure<'a, 's>, mode: Mode) -> Elaborated<NodeId> {
        if mode == Mode::Match {
            let value = self.value(name.text, inner, mode, NodeKind::Any)?;
            if let Some(binding) =
                self.bindings(inner.frame).last_mut().filter(|last| last.span == inner.span())
            {
                binding.span = name.span;
                self.nodes[value.index()].span = name.span;
            }
            let pattern = self.node(inner, mode)?;
            return Ok(self.push(NodeKind::All(vec![value, pattern]), name.span.to(inner.span())));
        }
        if self.names(inner.frame).any(|known| known == name.text) {
            return Err(Diagnostic::error(name.span, format!("`{}` is already bound", name.text))
                .help("choose another name"));
        }
        // The name is declared even if its term is wrong, so that its uses are not errors too.
        let node = self.operand(inner, mode)?;
        self.bound.add_node(node);
        self.declare(name.text, name.span, Meaning::Node(node), inner.frame);
        Ok(node)
    }

    /// Writes a type on a node. In a match, a type on a node that others share holds only where it
    /// is written, because that may be one of several alternatives.
    pub(super) fn ascribe(
        &mut self,
        node: NodeId,
        ty: Closure<'a, 's>,
        mode: Mode,
        unshared: bool,
    ) -> Elaborated<NodeId> {
        let written = self.type_pattern(ty)?;
        let span = self.nodes[node.index()].span;
        let node = match (mode, self.kind(node)) {
            (Mode::Match, _) if !unshared => self.push(NodeKind::All(vec![node]), span),
            (Mode::Term, NodeKind::Comprehension(_)) => {
                return Err(Diagnostic::error(ty.span(), "a list of terms has no type")
                    .help("write the type on its element, as in `(zext(%a): i64 for %a in %rest)`"));
            }
            (Mode::Term, NodeKind::Rest | NodeKind::FromRoot(_)) => node,
            // In a list or a static arm, the type holds only if that is built.
            (Mode::Term, _) if node.index() < self.first_conditional => {
                self.push(NodeKind::Sequence(vec![node]), span)
            }
            _ => node,
        };
        if mode == Mode::Term {
            written.binders(&mut |variable| self.bound.add_variable(variable));
        }
        let ascriptions = &mut self.nodes[node.index()].ascriptions;
        ascriptions.reserve_exact(1);
        ascriptions.push((written, ty.span()));
        Ok(node)
    }

    /// A name among the operands of an `op` says what the operand is, so it need not come again.
    fn excuse_name(&mut self, operand: Closure<'a, 's>) {
        let (operand, _) = self.resolve(operand);
        match operand.form() {
            Form::Value(name) => _ = self.lookup(name, operand.frame),
            Form::Typed(value, _) => self.excuse_name(operand.with(value)),
            _ => {}
        }
    }

    /// A use of a source operation: its spellings as alternatives over one set of operands.
    pub(super) fn source_op(
        &mut self,
        items: &[&'a Item<'s>],
        arguments: Option<&[Closure<'a, 's>]>,
        mode: Mode,
        span: Span,
    ) -> Elaborated<NodeId> {
        let (usage, first_node) = ((Usage::Node(mode), span), self.nodes.len());
        let values = self.arguments(items[0], arguments, usage.0, span)?;
        if mode == Mode::Match {
            arguments.into_iter().flatten().for_each(|&argument| self.excuse_name(argument));
        }
        let mut spellings = Vec::new();
        for &item in items {
            for row in self.rows(item)? {
                let node = self.alternative(|this| {
                    this.instantiate(item, &values, usage, &row, |this, body, _| this.node(body, mode))
                })?;
                match self.kind(node) {
                    NodeKind::Either(several) if self.nodes[node.index()].ascriptions.is_empty() => {
                        spellings.extend(several)
                    }
                    _ => spellings.push(node),
                }
            }
        }
        let node = self.push(NodeKind::Either(spellings), span);
        Ok(if mode == Mode::Term { self.after_arguments(first_node, &values, node, span) } else { node })
    }
}
