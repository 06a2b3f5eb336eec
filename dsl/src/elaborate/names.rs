//! What names stand for: values, variables, the rows of a `for` and the parameters of a `def`.

use smallvec::SmallVec;

use super::mistakes::declared_twice;
use super::{Elaborated, Elaborator, Mode};
use crate::datum::Sort;
use crate::diagnostic::Diagnostic;
use crate::expr::{Expr, Operator};
use crate::op::wrong_count;
use crate::rule::{NodeId, VarId, Variable};
use crate::source::{FileId, Span};
use crate::syntax::{Form, Item, ItemKind, Syntax, Word};
use crate::{Query, id};

id! {
    /// An index into [`Elaborator::frames`].
    pub(super) struct FrameId
}

pub(super) const RULE: FrameId = FrameId::new(0);

/// Syntax, with the frame that gives its names their meaning.
#[derive(Clone, Copy)]
pub(super) struct Closure<'a, 's> {
    pub(super) syntax: &'a Syntax<'s>,
    pub(super) frame: FrameId,
}

pub(super) type Closures<'a, 's> = SmallVec<[Closure<'a, 's>; 4]>;

impl<'a, 's> Closure<'a, 's> {
    /// A part of this syntax.
    pub(super) fn with(self, syntax: &'a Syntax<'s>) -> Self {
        Closure { syntax, frame: self.frame }
    }

    pub(super) fn with_each(self, parts: &'a [Syntax<'s>]) -> Closures<'a, 's> {
        parts.iter().map(|part| self.with(part)).collect()
    }

    pub(super) fn span(self) -> Span {
        self.syntax.span
    }

    pub(super) fn form(self) -> &'a Form<'s> {
        &self.syntax.form
    }
}

#[derive(Clone, Copy)]
pub(super) enum Meaning<'a, 's> {
    Node(NodeId),
    Var(VarId),
    Syntax(Closure<'a, 's>),
}

#[derive(Clone)]
pub(super) struct Binding<'a, 's> {
    pub(super) name: &'s str,
    pub(super) meaning: Meaning<'a, 's>,
    pub(super) span: Span,
    pub(super) used: bool,
}

impl Binding<'_, '_> {
    /// Names are short and mostly differ in their last byte, so that is compared first.
    fn is(&self, name: &str) -> bool {
        self.name.as_bytes().last() == name.as_bytes().last() && self.name == name
    }
}

pub(super) struct Frame<'a, 's> {
    pub(super) file: FileId,
    /// The cells of a `for` see the `for`s before theirs, and share values and variables with the rule.
    pub(super) shares_with_rule: bool,
    pub(super) bindings: Vec<Binding<'a, 's>>,
}

impl Frame<'_, '_> {
    pub(super) fn new(file: FileId) -> Self {
        Frame { file, shares_with_rule: false, bindings: Vec::new() }
    }
}

/// How a `def` is used, which says what its `%` arguments are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    Node(Mode),
    Guard,
}

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn lookup(&mut self, name: &str, frame: FrameId) -> Option<Meaning<'a, 's>> {
        let found = self.find(name, frame);
        self.note_binding(name, found.map(|(frame, index)| &self.frames[frame.index()].bindings[index]));
        let (frame, index) = found?;
        let binding = &mut self.frames[frame.index()].bindings[index];
        binding.used = true;
        Some(binding.meaning)
    }

    /// The frame that binds a name, and its place there.
    fn find(&self, name: &str, frame: FrameId) -> Option<(FrameId, usize)> {
        let own = &self.frames[frame.index()];
        match own.bindings.iter().rposition(|binding| binding.is(name)) {
            Some(index) => Some((frame, index)),
            None if own.shares_with_rule => {
                let is_shared =
                    |it: &Binding<'_, '_>| it.is(name) && !matches!(it.meaning, Meaning::Syntax(_));
                Some((RULE, self.frames[RULE.index()].bindings.iter().rposition(is_shared)?))
            }
            None => None,
        }
    }

    /// Whether the rule reads a name, or for the name of a `for`, whether a later `for` does.
    pub(super) fn is_used(&self, name: &Binding<'_, '_>) -> bool {
        let mut in_tables = self.frames[1..]
            .iter()
            .take_while(|frame| frame.shares_with_rule)
            .flat_map(|frame| &frame.bindings);
        name.used
            || matches!(name.meaning, Meaning::Syntax(_))
                && in_tables.any(|it| it.used && it.span == name.span)
    }

    /// The frame that holds the values and variables named in `frame`.
    pub(super) fn home(&self, frame: FrameId) -> FrameId {
        if self.frames[frame.index()].shares_with_rule { RULE } else { frame }
    }

    pub(super) fn bindings(&mut self, frame: FrameId) -> &mut Vec<Binding<'a, 's>> {
        let home = self.home(frame);
        &mut self.frames[home.index()].bindings
    }

    pub(super) fn declare(&mut self, name: &'s str, span: Span, meaning: Meaning<'a, 's>, frame: FrameId) {
        let binding = Binding { name, meaning, span, used: false };
        self.note_binding(name, Some(&binding));
        self.bindings(frame).push(binding);
    }

    pub(super) fn declare_variable(
        &mut self,
        name: &'s str,
        span: Span,
        sort: Sort,
        frame: FrameId,
    ) -> VarId {
        let variable = VarId::new(self.variables.len());
        self.variables.push(Variable { name: name.into(), sort });
        self.declare(name, span, Meaning::Var(variable), frame);
        variable
    }

    pub(super) fn names(&self, frame: FrameId) -> impl Iterator<Item = &'s str> {
        self.frames[self.home(frame).index()].bindings.iter().map(|binding| binding.name)
    }

    pub(super) fn file(&self, frame: FrameId) -> FileId {
        self.frames[frame.index()].file
    }

    pub(super) fn add_frame(&mut self, frame: Frame<'a, 's>) -> FrameId {
        self.frames.push(frame);
        FrameId::new(self.frames.len() - 1)
    }

    /// Follows names that stand for syntax, through `{…}` too. The flag says that it followed one.
    pub(super) fn resolve(&mut self, mut closure: Closure<'a, 's>) -> (Closure<'a, 's>, bool) {
        let mut followed = false;
        loop {
            let word = match closure.form() {
                Form::Computed(inner) => inner.word(),
                _ => closure.syntax.word(),
            };
            match word.and_then(|word| self.lookup(word, closure.frame)) {
                Some(Meaning::Syntax(next)) => (closure, followed) = (next, true),
                _ => return (closure, followed),
            }
        }
    }

    /// The value that `%x` or `^b` names, which must be sure to have one.
    pub(super) fn bound_value(&mut self, name: &str, at: Closure<'a, 's>) -> Elaborated<NodeId> {
        match self.lookup(name, at.frame) {
            Some(Meaning::Node(node)) if self.bound.has_node(node) => {
                self.check_entry_name(name, node, at.span())?;
                Ok(node)
            }
            None if let Some(error) = self.used_after_end(name, at.span(), at.frame) => Err(error),
            Some(_) => Err(Diagnostic::error(
                at.span(),
                format!("`{name}` is not bound by every alternative of the match"),
            )),
            None => {
                let known: Vec<_> = self.names(at.frame).filter(|known| known[..1] == name[..1]).collect();
                let listed = format!("the match binds `{}`", known.join("`, `"));
                let error = Diagnostic::error(at.span(), format!("`{name}` is not bound by the match"));
                Err(match known.len() {
                    0 => error,
                    // Short names are all near each other.
                    _ if name.len() <= 3 => error.help(listed),
                    _ => error.help(listed).suggest(name, known),
                })
            }
        }
    }

    /// Expands a `def` or one `op` item. `body` elaborates the body, and is told what the types of the
    /// parameters demand of a guard.
    pub(super) fn expand<T>(
        &mut self,
        def: &'a Item<'s>,
        arguments: Option<&[Closure<'a, 's>]>,
        (usage, span): (Usage, Span),
        body: impl FnOnce(&mut Self, Closure<'a, 's>, Vec<Expr>) -> Elaborated<T>,
    ) -> Elaborated<T> {
        let values = self.arguments(def, arguments, usage, span)?;
        self.instantiate(def, &values, (usage, span), &[], body)
    }

    /// What each parameter of `def` stands for at one use. A `%` argument is elaborated here, once.
    pub(super) fn arguments(
        &mut self,
        def: &'a Item<'s>,
        arguments: Option<&[Closure<'a, 's>]>,
        usage: Usage,
        span: Span,
    ) -> Elaborated<Vec<Meaning<'a, 's>>> {
        let parameters = parameters(def);
        let arguments = match arguments {
            // As with an opcode, no parentheses means any operands.
            None if let Usage::Node(mode) = usage => {
                return Ok(parameters.iter().map(|_| Meaning::Node(self.any_value(mode, span))).collect());
            }
            given => given.unwrap_or_default(),
        };
        if arguments.len() != parameters.len() {
            let name = def.name.map_or("", |name| name.text);
            let error = Diagnostic::error(span, wrong_count(name, parameters.len(), arguments.len()));
            return Err(error.label(def.name.map_or(def.span, |name| name.span), "declared here"));
        }
        let meaning = |(parameter, &argument): (&Syntax<'s>, _)| match (&parameter.form, usage) {
            (Form::Word(_), _) => Ok(Meaning::Syntax(argument)),
            (_, Usage::Node(mode)) => self.node(argument, mode).map(Meaning::Node),
            (_, Usage::Guard) => self.guard_value(argument).map(Meaning::Node),
        };
        parameters.iter().zip(arguments).map(meaning).collect()
    }

    pub(super) fn instantiate<T>(
        &mut self,
        def: &'a Item<'s>,
        values: &[Meaning<'a, 's>],
        (usage, span): (Usage, Span),
        row: &[Binding<'a, 's>],
        body: impl FnOnce(&mut Self, Closure<'a, 's>, Vec<Expr>) -> Elaborated<T>,
    ) -> Elaborated<T> {
        let ItemKind::Def { body: syntax, .. } = &def.kind else {
            unreachable!("only a `def` or an `op` expands")
        };
        if self.expanding.contains(&syntax.span) {
            let name = def.name.map_or("", |name| name.text);
            return Err(Diagnostic::error(span, format!("`{name}` is defined in terms of itself")));
        }
        if parameters(def).len() != values.len() {
            return Err(Diagnostic::error(
                def.span,
                "every `op` item of one name must have as many operands",
            ));
        }
        let frame = self.add_frame(Frame { bindings: row.to_vec(), ..Frame::new(def.span.file) });
        let mut demands = Vec::new();
        for (parameter, &value) in parameters(def).iter().zip(values) {
            let (name, meaning) = match (&parameter.form, value) {
                (Form::Word(name) | Form::Value(name), _) => (*name, value),
                (Form::Typed(name, ty), Meaning::Node(node)) if let Form::Value(name) = name.form => (
                    name,
                    Meaning::Node(self.typed_argument(
                        node,
                        Closure { syntax: ty, frame },
                        usage,
                        &mut demands,
                    )?),
                ),
                _ => {
                    return Err(Diagnostic::error(
                        parameter.span,
                        "a parameter is `%x`, `%x: TYPE`, `^b` or a plain name",
                    ));
                }
            };
            let is_same = |earlier: &&Binding<'_, '_>| earlier.name == name && name != "_";
            if let Some(earlier) = self.bindings(frame).iter().find(is_same) {
                return Err(declared_twice(Word { text: name, span: parameter.span }, earlier.span));
            }
            self.declare(name, parameter.span, meaning, frame);
        }
        self.expanding.push(syntax.span);
        let result = body(self, Closure { syntax, frame }, demands);
        self.expanding.pop();
        result.map_err(|error| match error.labels.len() {
            1 if self.expanding.is_empty() && error.span() != span && span != def.span => {
                error.label(span, "in this use")
            }
            _ => error,
        })
    }

    fn typed_argument(
        &mut self,
        node: NodeId,
        ty: Closure<'a, 's>,
        usage: Usage,
        demands: &mut Vec<Expr>,
    ) -> Elaborated<NodeId> {
        let Usage::Node(mode) = usage else {
            // A guard binds nothing, so a new variable is bound by the match and any other type is tested.
            let fresh = self.variables.len();
            match self.type_pattern(ty)? {
                Expr::Var(variable) if variable.index() >= fresh => {
                    self.nodes[node.index()].ascriptions.push((Expr::Var(variable), ty.span()));
                    self.bound.add_variable(variable);
                }
                wanted => {
                    wanted.binders(&mut |variable| self.needed.push((variable, ty.span())));
                    let found = Expr::Query(Query::Type, Some(node), Vec::new());
                    demands.push(Expr::Binary(Operator::Eq, Box::new([found, wanted])));
                }
            }
            return Ok(node);
        };
        self.ascribe(node, ty, mode, false)
    }
}

fn parameters<'a, 's>(def: &'a Item<'s>) -> &'a [Syntax<'s>] {
    match &def.kind {
        ItemKind::Def { parameters: Some(parameters), .. } => parameters,
        _ => &[],
    }
}
