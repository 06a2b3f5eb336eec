//! Sequences, `if`, `loop` and `again`.

use super::expression::Position;
use super::names::{Closure, Meaning};
use super::{Elaborated, Elaborator, Mode};
use crate::control::{Assignment, If, Loop};
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::flow::diverges;
use crate::rule::{Level, NodeId, NodeKind};
use crate::source::Span;
use crate::syntax::{Form, Syntax};

impl<'a, 's> Elaborator<'a, 's> {
    /// One of [`COMPOUND_TERMS`].
    pub(super) fn compound_term(
        &mut self,
        word: &str,
        arguments: &[Closure<'a, 's>],
        span: Span,
    ) -> Elaborated<NodeId> {
        if word == "if" && arguments.first().is_some_and(|&condition| self.is_in_braces(condition)) {
            return self.static_if(arguments, span);
        }
        self.check_is_llvm(&format!("`{word}`"), span)?;
        match word {
            "if" => self.branch(arguments, span),
            "loop" => self.scoped(|this| this.repetition(arguments, span)),
            "again" => self.again(arguments, span),
            _ => self.assemble(arguments, span),
        }
    }

    pub(super) fn check_is_llvm(&self, what: &str, span: Span) -> Elaborated<()> {
        if self.level == Level::Llvm {
            return Ok(());
        }
        Err(Diagnostic::error(span, format!("{what} is for LLVM IR, but the rule is at `level machine`"))
            .help("put `level llvm` above the rule"))
    }

    /// `(A; B)`.
    pub(super) fn sequence(&mut self, at: Closure<'a, 's>, written: &'a [Syntax<'s>]) -> Elaborated<NodeId> {
        let mut steps = Vec::with_capacity(written.len());
        self.scoped(|this| {
            for step in written {
                steps.push(this.statement(at.with(step))?);
            }
            Ok(())
        })?;
        let is_idle = |step: &&Syntax<'s>| matches!(step.form, Form::Value(_) | Form::Number(_));
        if let Some(idle) = written[..written.len() - 1].iter().find(is_idle) {
            return Err(Diagnostic::error(idle.span, "this step does nothing")
                .help("only the last step gives the value of a sequence"));
        }
        Ok(self.push(NodeKind::Sequence(steps), at.span()))
    }

    /// A term that stands on its own. A list there is built in order, and has no value.
    pub(super) fn statement(&mut self, at: Closure<'a, 's>) -> Elaborated<NodeId> {
        let term = self.outside_operands(at)?;
        match self.kind(term) {
            NodeKind::Comprehension(_) => Ok(self.without_value(vec![term], at.span())),
            _ => self.check_is_one(term, at.span()),
        }
    }

    fn without_value(&mut self, mut steps: Vec<NodeId>, span: Span) -> NodeId {
        steps.push(self.push(NodeKind::Sequence(Vec::new()), span));
        self.push(NodeKind::Sequence(steps), span)
    }

    /// A term that gives one value, and is no operand of an instruction.
    pub(super) fn single(&mut self, at: Closure<'a, 's>) -> Elaborated<NodeId> {
        let term = self.outside_operands(at)?;
        self.check_is_one(term, at.span())
    }

    pub(super) fn outside_operands(&mut self, at: Closure<'a, 's>) -> Elaborated<NodeId> {
        match self.resolve(at).0.form() {
            Form::Word("_") | Form::Rest(None) => Err(only_among_operands(at.span())),
            _ => self.operand(at, Mode::Term),
        }
    }

    fn check_is_one(&self, term: NodeId, span: Span) -> Elaborated<NodeId> {
        if !self.nodes[term.index()].is_list() {
            return Ok(term);
        }
        Err(Diagnostic::error(span, "expected one value, found a list")
            .help("make one of it with `assemble(…)` or `fold(OP, …)`"))
    }

    /// Whether a condition is written in braces, here or where it is passed to a `def`.
    fn is_in_braces(&mut self, mut at: Closure<'a, 's>) -> bool {
        while let Some(Meaning::Syntax(passed)) = at.syntax.word().and_then(|it| self.lookup(it, at.frame)) {
            at = passed;
        }
        matches!(at.form(), Form::Computed(_))
    }

    fn arm(&mut self, at: Closure<'a, 's>) -> Elaborated<NodeId> {
        self.scoped(|this| this.statement(at))
    }

    fn branch(&mut self, arguments: &[Closure<'a, 's>], span: Span) -> Elaborated<NodeId> {
        let written = parts_of_if(arguments, span)?;
        if let Form::Binary(..) | Form::And(_) | Form::Or(_) | Form::Not(_) = written.condition.form() {
            return Err(Diagnostic::error(written.condition.span(), "an operator cannot stand here").help(
                "a branch tests an `i1` such as `icmp[eq](%a, 0)`, and a condition on the match stands in braces",
            ));
        }
        let condition = self.single(written.condition)?;
        let then = self.arm(written.then)?;
        let otherwise = written.otherwise.map(|arm| self.arm(arm)).transpose()?;
        Ok(self.push(NodeKind::If(If { condition, then, otherwise }), span))
    }

    fn static_if(&mut self, arguments: &[Closure<'a, 's>], span: Span) -> Elaborated<NodeId> {
        let written = parts_of_if(arguments, span)?;
        let condition = self.expect(written.condition, Position::Value, Sort::Bool)?;
        self.check_same_for_entries(&condition, written.condition.span())?;
        if let Some(known) = condition.constant() {
            return self.decided_if(known, &written, span);
        }
        let then = self.conditionally(|this| this.arm(written.then))?;
        let otherwise = written.otherwise.map(|arm| self.conditionally(|this| this.arm(arm))).transpose()?;
        Ok(self.push(NodeKind::StaticIf(Box::new(If::<Expr> { condition, then, otherwise })), span))
    }

    /// An `if` whose condition the row of a table or the argument of a `def` decides.
    fn decided_if(&mut self, known: &Datum, written: &WrittenIf<'a, 's>, span: Span) -> Elaborated<NodeId> {
        let (chosen, other) = if known.is_true() {
            (Some(written.then), written.otherwise)
        } else {
            (written.otherwise, Some(written.then))
        };
        if let Some(other) = other {
            self.note_names(other);
        }
        let Some(chosen) = chosen else { return Ok(self.push(NodeKind::Sequence(Vec::new()), span)) };
        let arm = self.conditionally(|this| this.arm(chosen))?;
        if written.otherwise.is_some() || diverges(&self.nodes, arm) {
            return Ok(arm);
        }
        Ok(self.without_value(vec![arm], span))
    }

    /// Counts the names in an arm as used, and keeps nothing else of it.
    fn note_names(&mut self, arm: Closure<'a, 's>) {
        let (nodes, errors, needed) = (self.nodes.len(), self.errors.len(), self.needed.len());
        _ = self.conditionally(|this| this.alternative(|this| this.arm(arm)));
        self.nodes.truncate(nodes);
        self.errors.truncate(errors);
        self.needed.truncate(needed);
        self.hexadecimals.retain(|node| node.index() < nodes);
        self.searches.retain(|(node, _)| node.index() < nodes);
        self.matched_entries.retain(|node| node.index() < nodes);
        self.note_lost_nodes();
    }

    /// Elaborates a term that a match may build never or often.
    pub(super) fn conditionally<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.first_conditional, self.nodes.len());
        let result = work(self);
        self.first_conditional = outer;
        result
    }

    fn repetition(&mut self, arguments: &[Closure<'a, 's>], span: Span) -> Elaborated<NodeId> {
        let usage = "a loop is `loop(%x = START, …, BODY)`";
        let Some((&body, written)) = arguments.split_last() else {
            return Err(Diagnostic::error(span, "this `loop` has no body").help(usage));
        };
        let mut starts = Vec::new();
        for &at in written {
            let Form::Named(name, start) = at.form() else {
                return Err(Diagnostic::error(at.span(), "expected a variable and its start").help(usage));
            };
            starts.push((*name, at.frame, self.single(at.with(start))?));
        }
        let mut variables = Vec::new();
        for (name, frame, value) in starts {
            self.check_new_name(name, frame)?;
            let variable = self.push(NodeKind::LoopVariable, name.span);
            self.bound.add_node(variable);
            self.declare(name.text, name.span, Meaning::Node(variable), frame);
            variables.push(Assignment { variable, value });
        }
        self.loops.push(variables.iter().map(|start| start.variable).collect());
        let body = self.statement(body);
        self.loops.pop();
        Ok(self.push(NodeKind::Loop(Loop { variables, body: body? }), span))
    }

    fn again(&mut self, arguments: &[Closure<'a, 's>], span: Span) -> Elaborated<NodeId> {
        let Some(variables) = self.loops.last().cloned() else {
            return Err(Diagnostic::error(span, "`again` is outside any loop")
                .help("it starts the next round of a `loop(%x = START, …, BODY)`"));
        };
        if arguments.len() != variables.len() {
            let (wanted, given) = (variables.len(), arguments.len());
            let values = if wanted == 1 { "value" } else { "values" };
            let mut error =
                Diagnostic::error(span, format!("this `again` takes {wanted} {values}, not {given}"));
            if let Some(missing) = variables.get(given) {
                error = error.label(self.nodes[missing.index()].span, "this gets none");
            }
            return Err(error.help("give one for each variable of the innermost loop, in order"));
        }
        let mut next = Vec::new();
        for (&at, variable) in arguments.iter().zip(variables) {
            next.push(Assignment { variable, value: self.single(at)? });
        }
        Ok(self.push(NodeKind::Again(next), span))
    }

    /// `br exit` inside a term.
    pub(super) fn exit(&mut self, value: Option<Closure<'a, 's>>, span: Span) -> Elaborated<NodeId> {
        self.check_is_llvm("`br exit`", span)?;
        let value = value.map(|value| self.single(value)).transpose()?;
        Ok(self.push(NodeKind::Exit(value), span))
    }

    /// Puts the `%` arguments of a `def` before its body, if either could build them too late or too often.
    /// `first_node` is where the use of the `def` starts.
    pub(super) fn after_arguments(
        &mut self,
        first_node: usize,
        arguments: &[Meaning<'a, 's>],
        body: NodeId,
        span: Span,
    ) -> NodeId {
        if !self.nodes[first_node..].iter().any(|node| node.is_compound()) {
            return body;
        }
        let mut steps = Vec::new();
        for argument in arguments {
            if let Meaning::Node(node) = *argument
                && node.index() >= first_node
                && (self.nodes[node.index()].is_compound()
                    || matches!(
                        self.kind(node),
                        NodeKind::Operation(_) | NodeKind::Either(_) | NodeKind::Fold(_)
                    ))
            {
                steps.push(node);
            }
        }
        if steps.is_empty() {
            return body;
        }
        if let NodeKind::Comprehension(list) = &mut self.nodes[body.index()].kind {
            steps.retain(|&step| step < body);
            list.before.splice(0..0, steps);
            return body;
        }
        steps.push(body);
        self.push(NodeKind::Sequence(steps), span)
    }
}

struct WrittenIf<'a, 's> {
    condition: Closure<'a, 's>,
    then: Closure<'a, 's>,
    otherwise: Option<Closure<'a, 's>>,
}

fn parts_of_if<'a, 's>(arguments: &[Closure<'a, 's>], span: Span) -> Elaborated<WrittenIf<'a, 's>> {
    match *arguments {
        [condition, then] => Ok(WrittenIf { condition, then, otherwise: None }),
        [condition, then, otherwise] => Ok(WrittenIf { condition, then, otherwise: Some(otherwise) }),
        _ => Err(Diagnostic::error(span, "`if` takes a condition and one or two arms")
            .help("several steps in one arm are a sequence: `if(%c, (A; B))`")),
    }
}

pub(super) fn only_among_operands(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this stands for operands of the root, and so only among operands")
        .help("name the value in the match, as in `%x`")
}
