//! Attributes, metadata and the calling convention, in the brackets of an operation or of an operand.

use super::expression::{Position, check_sort};
use super::names::Closure;
use super::{Elaborated, Elaborator, Mode};
use crate::annotation::{Annotation, Place};
use crate::attribute::{AttributeKind, Places, attribute_names, find_attribute};
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::memory;
use crate::op::{Op, Signature};
use crate::rule::{Node, NodeId, Operation};
use crate::source::Span;
use crate::syntax::{Attribute, Form, Syntax, Word};

/// What LLVM once called an attribute, and how a rule writes it.
const RENAMED: [(&str, &str); 6] = [
    ("nocapture", "captures = none"),
    ("readnone", "memory = none"),
    ("readonly", "memory = read"),
    ("writeonly", "memory = write"),
    ("argmemonly", "memory(argmem: readwrite)"),
    ("inaccessiblememonly", "memory(inaccessiblemem: readwrite)"),
];

/// What follows the name of an attribute.
#[derive(Clone, Copy)]
enum Written<'a, 's> {
    Nothing,
    /// `name = VALUE`, or `name(VALUE)`.
    Value(Closure<'a, 's>),
    /// The whole of `memory(argmem: read)`, and its arguments.
    Accesses(Closure<'a, 's>, &'a [Syntax<'s>]),
}

/// Whether an operation with this opcode can be a call or a function.
pub(crate) fn takes_attributes(op: Option<Op>) -> bool {
    op.is_none_or(|op| op.info().signature == Signature::Call || op == Op::Function)
}

/// Why `name` is no attribute of `place`, if it is known in another place or by another name.
pub(super) fn misplaced_attribute(name: &str, place: Place) -> Option<String> {
    let elsewhere = find_attribute(name).map(|(_, places)| places);
    let renamed = RENAMED.iter().find(|row| row.0 == name);
    Some(match (renamed, elsewhere) {
        (Some((_, spelling)), _) if place == Place::Function && name != "nocapture" => {
            format!("write `{spelling}`")
        }
        (Some((_, spelling)), None) => format!("write `{spelling}`"),
        (_, Some(places)) if places.contains(Places::RESULT) => {
            format!("it belongs to an operand, as in `%p[{name} …]`, or to the result: `result[{name} …]`")
        }
        (_, Some(places)) if places.contains(Places::OPERAND) => {
            format!("it belongs to an operand, as in `%p[{name} …]`")
        }
        (_, Some(_)) => format!("it belongs to the function, as in `@f[{name} …](…)`"),
        _ => return None,
    })
}

impl<'a, 's> Elaborator<'a, 's> {
    /// Takes something in an operation's own brackets if it is an annotation, and says whether it is.
    pub(super) fn annotate_operation(
        &mut self,
        operation: &mut Operation,
        key: Option<Word<'s>>,
        value: Closure<'a, 's>,
        mode: Mode,
    ) -> Elaborated<bool> {
        match (key, value.form()) {
            (None, Form::Metadata(name, node)) => {
                if name.text == "!dbg" {
                    return Err(Diagnostic::error(
                        name.span,
                        "`!dbg` is the source location, which follows the root",
                    )
                    .help("`frames` lists its function, file and line"));
                }
                let (place, kind) = (Place::Metadata, AttributeKind::Metadata);
                let annotation = Annotation { place, name: name.text[1..].into(), kind, value: None };
                let written = node.as_ref().map_or(Written::Nothing, |node| Written::Value(value.with(node)));
                self.add_annotation(operation, annotation, written, name.span, mode)?;
            }
            _ if !takes_attributes(operation.op) => return Ok(false),
            (None, Form::Apply(apply))
                if apply.head.word() == Some("result") && apply.arguments.is_none() =>
            {
                self.annotate_place(operation, Place::Result, value, &apply.attributes, mode)?;
            }
            (None, Form::String(_) | Form::StringAttribute(..)) => {
                self.annotate(operation, Place::Function, key, value, mode)?;
            }
            _ => {
                let found = attribute_name(key, value).and_then(|name| find_attribute(name.text));
                if !found.is_some_and(|(_, places)| places.contains(Places::FUNCTION)) {
                    return Ok(false);
                }
                self.annotate(operation, Place::Function, key, value, mode)?;
            }
        }
        Ok(true)
    }

    /// The operands of a call, of which a name can have attributes. In a list it gives them to each element.
    pub(super) fn call_operands(
        &mut self,
        operation: &mut Operation,
        arguments: &[Closure<'a, 's>],
        mode: Mode,
    ) -> Elaborated<Vec<NodeId>> {
        let mut nodes = Vec::with_capacity(arguments.len());
        for (index, &argument) in arguments.iter().enumerate() {
            let mut inner = self.resolve(argument).0;
            while let Form::Typed(value, _) | Form::Rest(Some(value)) | Form::Comprehension(value, _) =
                inner.form()
            {
                inner = self.resolve(inner.with(value)).0;
            }
            if let Form::Attributed(_, attributes) = inner.form() {
                self.annotate_place(operation, Place::Operand(index), inner, attributes, mode)?;
                self.attributed_operand = Some(inner.span());
            }
            nodes.push(self.operand(argument, mode)?);
        }
        Ok(nodes)
    }

    fn annotate_place(
        &mut self,
        operation: &mut Operation,
        place: Place,
        at: Closure<'a, 's>,
        attributes: &'a [Attribute<'s>],
        mode: Mode,
    ) -> Elaborated<()> {
        for attribute in attributes {
            self.annotate(operation, place, attribute.key, at.with(&attribute.value), mode)?;
        }
        Ok(())
    }

    pub(super) fn annotate(
        &mut self,
        operation: &mut Operation,
        place: Place,
        key: Option<Word<'s>>,
        value: Closure<'a, 's>,
        mode: Mode,
    ) -> Elaborated<()> {
        let (value, _) = self.resolve(value);
        let written = match (key, value.form()) {
            (Some(_), _) => Written::Value(value),
            (_, Form::StringAttribute(_, text)) => Written::Value(value.with(text)),
            (_, Form::Apply(apply)) => match apply.arguments.as_deref() {
                Some(accesses) if apply.head.word() == Some("memory") => Written::Accesses(value, accesses),
                Some([only]) => Written::Value(value.with(only)),
                _ => return Err(expected_attribute(value.span())),
            },
            _ => Written::Nothing,
        };
        if let (None, Form::String(name) | Form::StringAttribute(name, _)) = (key, value.form()) {
            let annotation = Annotation {
                place,
                name: format!("\"{name}\"").into(),
                kind: AttributeKind::Text,
                value: None,
            };
            return self.add_annotation(operation, annotation, written, value.span(), mode);
        }
        let name = attribute_name(key, value).ok_or_else(|| expected_attribute(value.span()))?;
        let (wanted, owner) = match place {
            Place::Result if operation.op == Some(Op::Parameter) => (Places::OPERAND, "a parameter"),
            Place::Result => (Places::RESULT, "a result"),
            Place::Operand(_) => (Places::OPERAND, "an operand"),
            _ => (Places::FUNCTION, "a function"),
        };
        let Some((kind, _)) = find_attribute(name.text).filter(|(_, places)| places.contains(wanted)) else {
            let error = Diagnostic::error(name.span, format!("{owner} has no attribute `{}`", name.text));
            return Err(match misplaced_attribute(name.text, place) {
                Some(help) => error.help(help),
                None => error
                    .help("attributes have LLVM's names, and a string attribute stands in quotes")
                    .suggest(name.text, attribute_names(wanted)),
            });
        };
        let place = if kind == AttributeKind::Convention { Place::Convention } else { place };
        let annotation = Annotation { place, name: name.text.into(), kind, value: None };
        self.add_annotation(operation, annotation, written, name.span, mode)
    }

    fn add_annotation(
        &mut self,
        operation: &mut Operation,
        mut annotation: Annotation,
        written: Written<'a, 's>,
        span: Span,
        mode: Mode,
    ) -> Elaborated<()> {
        let title = annotation.title();
        self.check_is_llvm(&format!("`{title}`"), span)?;
        if operation.annotations.iter().any(|earlier| earlier.is_about_same(&annotation)) {
            return Err(Diagnostic::error(span, format!("`{title}` is given twice")));
        }
        annotation.value = match written {
            Written::Nothing if mode == Mode::Term && annotation.write(&Datum::Bool(true)).is_err() => {
                return Err(Diagnostic::error(span, format!("`{title}` needs a value"))
                    .help(format!("write `{title} = …`")));
            }
            Written::Nothing => None,
            Written::Value(value) => Some(self.annotation_value(&annotation, value, mode)?),
            Written::Accesses(at, accesses) => Some(self.memory_accesses(at, accesses)?),
        };
        operation.annotations.push(annotation);
        Ok(())
    }

    fn annotation_value(&mut self, of: &Annotation, at: Closure<'a, 's>, mode: Mode) -> Elaborated<Expr> {
        let (at, _) = self.resolve(at);
        let words: Vec<&str> = match of.kind {
            AttributeKind::Memory => memory::ACCESSES.into(),
            kind => kind.words().iter().map(|row| row.0).collect(),
        };
        let value = match at.form() {
            Form::Either(choices) if mode == Mode::Match => {
                let each = choices
                    .iter()
                    .map(|it| self.step(it, |this| this.annotation_value(of, at.with(it), mode)));
                return Ok(Expr::OneOf(each.collect::<Elaborated<_>>()?));
            }
            Form::Word(word) if words.contains(word) => Expr::Const(Datum::text(word)),
            Form::Word(word) if !words.is_empty() && self.is_unknown_word(word, at) => {
                let error =
                    Diagnostic::error(at.span(), format!("`{word}` is not a value of `{}`", of.title()));
                let examples = words[..words.len().min(5)].join("`, `");
                return Err(error.help(format!("it can be `{examples}`")).suggest(word, words));
            }
            Form::List(_) | Form::Typed(..) | Form::String(_) if of.kind == AttributeKind::Metadata => {
                if mode == Mode::Match {
                    return Err(Diagnostic::error(at.span(), "a metadata node can be built but not matched")
                        .help(format!("take any node with `{} = N`", of.title())));
                }
                self.metadata_node(at)?
            }
            _ => self.computed_value(of, at, mode)?,
        };
        // A constant gets the one form in which a match reads it.
        match value.constant() {
            Some(Datum::Bool(true)) if mode == Mode::Match => Ok(value),
            Some(Datum::Bool(_)) if of.write(value.constant().unwrap_or(&Datum::Absent)).is_ok() => Ok(value),
            Some(constant) => match of.write(constant) {
                Ok(setting) => Ok(Expr::Const(setting.map_or(Datum::Bool(false), |it| of.read(&it)))),
                Err(message) => Err(Diagnostic::error(at.span(), message).help(of.kind.describe())),
            },
            None => Ok(value),
        }
    }

    pub(super) fn is_unknown_word(&mut self, word: &str, at: Closure<'a, 's>) -> bool {
        word.starts_with(char::is_lowercase)
            && !matches!(word, "true" | "false")
            && self.lookup(word, at.frame).is_none()
            && self.declarations.fact(word).is_none()
            && self.declarations.def(word, self.file(at.frame)).is_none()
    }

    fn computed_value(&mut self, of: &Annotation, at: Closure<'a, 's>, mode: Mode) -> Elaborated<Expr> {
        let position = if mode == Mode::Match { Position::Pattern } else { Position::Value };
        let wanted = of.kind.sort();
        let (value, found) = self.expression(at, position, wanted)?;
        let is_spelt = of.kind == AttributeKind::Text && (mode == Mode::Term || value.constant().is_some());
        if found == Sort::Bool || is_spelt {
            return Ok(value);
        }
        check_sort(&value, found, wanted, at.span()).map_err(|error| error.help(of.kind.describe()))?;
        if wanted == Sort::Opaque && mode == Mode::Term && !self.carries(&value, of) {
            let title = of.title();
            return Err(Diagnostic::error(at.span(), format!("this is not a value of `{title}`"))
                .help(format!("take one in the match, as in `[{title} = R]`")));
        }
        Ok(value)
    }

    /// Whether `value` is a variable that holds what `to` can hold. Only the host can look inside, and it
    /// must not take a range for a node.
    fn carries(&self, value: &Expr, to: &Annotation) -> bool {
        let all = self.nodes.iter().filter_map(Node::operation).flat_map(|operation| &operation.annotations);
        let mut sources = all.filter(|it| it.value.as_ref() == Some(value)).peekable();
        let is_alike =
            |from: &Annotation| from.kind == to.kind && (to.place == Place::Metadata || from.name == to.name);
        matches!(value, Expr::Var(_)) && sources.peek().is_some() && sources.all(is_alike)
    }

    /// `(0: i32, "text", (…))`. One operand needs no comma.
    fn metadata_node(&mut self, at: Closure<'a, 's>) -> Elaborated<Expr> {
        let written = if let Form::List(all) = at.form() { all } else { std::slice::from_ref(at.syntax) };
        let mut operands = Vec::new();
        for operand in written {
            let (operand, _) = self.resolve(at.with(operand));
            operands.push(match operand.form() {
                Form::List(_) => self.step(operand.syntax, |this| this.metadata_node(operand))?,
                Form::Typed(number, ty) => list(vec![
                    self.expect(operand.with(ty), Position::Value, Sort::Type)?,
                    self.expect(operand.with(number), Position::Value, Sort::Any)?,
                ]),
                _ => self
                    .expect(operand, Position::Value, Sort::Text)
                    .map_err(|error| error.help(AttributeKind::Metadata.describe()))?,
            });
        }
        Ok(list(operands))
    }

    /// The arguments of `memory(read, argmem: readwrite)`.
    fn memory_accesses(&mut self, at: Closure<'a, 's>, accesses: &'a [Syntax<'s>]) -> Elaborated<Expr> {
        let mut word = |syntax: &'a Syntax<'s>, what: &str, known: &[&str]| {
            let word = self.resolve(at.with(syntax)).0.syntax.word().unwrap_or_default();
            if known.contains(&word) {
                return Ok(word);
            }
            Err(Diagnostic::error(syntax.span, format!("expected {what}"))
                .help(format!("it is one of `{}`", known.join("`, `")))
                .suggest(word, known))
        };
        let mut parts = Vec::new();
        for access in accesses {
            parts.push(match &access.form {
                Form::Typed(location, access) => {
                    let location = word(location, "a location in memory", &memory::LOCATIONS)?;
                    format!("{location}: {}", word(access, "a kind of access", &memory::ACCESSES)?)
                }
                _ => word(access, "a kind of access", &memory::ACCESSES)?.into(),
            });
        }
        match memory::encode(&parts.join(",")) {
            Some(bits) => Ok(Expr::Const(Datum::text(&memory::decode(bits)))),
            None => {
                Err(Diagnostic::error(at.span(), "`memory` takes one access for all memory, then exceptions")
                    .help(AttributeKind::Memory.describe()))
            }
        }
    }
}

/// The name in `name`, `name = VALUE` or `name(VALUE)`.
pub(super) fn attribute_name<'s>(key: Option<Word<'s>>, value: Closure<'_, 's>) -> Option<Word<'s>> {
    let head = if let Form::Apply(apply) = value.form() { &apply.head } else { value.syntax };
    key.or(head.word().map(|text| Word { text, span: head.span }))
}

fn expected_attribute(span: Span) -> Diagnostic {
    Diagnostic::error(span, "expected an attribute")
        .help(r#"write `name`, `name = value` or `"key" = "value"`"#)
}

fn list(parts: Vec<Expr>) -> Expr {
    match parts.iter().map(|part| part.constant().cloned()).collect() {
        Some(constants) => Expr::Const(Datum::List(constants)),
        None => Expr::List(parts),
    }
}
