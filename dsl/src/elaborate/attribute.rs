//! What stands in brackets after an opcode: flags and properties.

use super::annotation::{attribute_name, misplaced_attribute, takes_attributes};
use super::expression::Position;
use super::names::Closure;
use super::{Elaborated, Elaborator, Mode};
use crate::annotation::Place;
use crate::attribute::{Places, attribute_names};
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::flags::{FLAG_WORDS, Flags};
use crate::op::Op;
use crate::property::{NOT_ATOMIC, Property};
use crate::rule::Level;
use crate::rule::Operation;
use crate::source::Span;
use crate::syntax::{Form, Word};

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn attribute(
        &mut self,
        operation: &mut Operation,
        key: Option<Word<'s>>,
        value: Closure<'a, 's>,
        mode: Mode,
    ) -> Elaborated<()> {
        let (value, _) = self.resolve(value);
        if self.annotate_operation(operation, key, value, mode)? {
            return Ok(());
        }
        self.flag_or_property(operation, key, value, mode).map_err(|error| {
            let is_property = |name: &str| allowed(operation.op).1.iter().any(|it| it.name() == name);
            match attribute_name(key, value)
                .filter(|name| name.span == error.span() && !is_property(name.text))
            {
                Some(name) if takes_attributes(operation.op) && self.level == Level::Llvm => {
                    with_attribute_help(error, name.text, operation.op)
                }
                _ => error,
            }
        })
    }

    fn flag_or_property(
        &mut self,
        operation: &mut Operation,
        key: Option<Word<'s>>,
        value: Closure<'a, 's>,
        mode: Mode,
    ) -> Elaborated<()> {
        let first_word = match value.form() {
            Form::Either(choices) => self.resolve(value.with(&choices[0])).0.syntax.word(),
            _ => value.syntax.word(),
        };
        let (flags, properties) = allowed(operation.op);
        let (property, fixed) = match (key, value.form(), first_word) {
            (Some(key), ..) => {
                let found = properties.iter().find(|property| property.name() == key.text);
                let known = || properties.iter().map(|property| property.name()).collect();
                (*found.ok_or_else(|| unknown(operation.op, "property", key, known()))?, None)
            }
            (None, Form::Rest(Some(variable)), _) => {
                let bound = self.flags_variable(value.with(variable), mode)?;
                operation.more_flags.push(bound);
                return Ok(());
            }
            (None, Form::List(several), _) => {
                return several.iter().try_for_each(|one| {
                    self.step(one, |this| this.attribute(operation, None, value.with(one), mode))
                });
            }
            (None, Form::Word(word), _)
                if let Some(flag) = Flags::from_word(word).filter(|flag| flags.contains(*flag)) =>
            {
                operation.flags |= flag;
                return Ok(());
            }
            (None, Form::Word("atomic"), _)
                if mode == Mode::Match && properties.contains(&Property::Ordering) =>
            {
                let orderings = Property::Ordering.words().iter().filter(|word| **word != NOT_ATOMIC);
                let choices = orderings.map(|word| Expr::Const(Datum::text(word))).collect();
                (Property::Ordering, Some(Expr::OneOf(choices)))
            }
            (None, Form::Word(word), _)
                if let Some(switch) = switches(properties).find(|it| it.name() == *word) =>
            {
                (switch, Some(Expr::Const(Datum::Bool(true))))
            }
            (None, Form::String(_) | Form::StringAttribute(..), _) if properties.is_empty() => {
                return Err(Diagnostic::error(value.span(), "only a call has attributes")
                    .help("other instructions have flags, properties and metadata"));
            }
            (None, _, Some(word)) => (property_of_word(operation, word, value.span())?, None),
            _ => {
                let error = Diagnostic::error(value.span(), "expected a flag, a property or `name = value`");
                return Err(match properties.iter().find(|property| property.words().is_empty()) {
                    Some(property) => {
                        error.help(format!("write its name, as in `[{} = …]`", property.name()))
                    }
                    None => error,
                });
            }
        };
        if operation.property(property).is_some() {
            return Err(Diagnostic::error(value.span(), format!("`{}` is given twice", property.name())));
        }
        let value = fixed.map_or_else(|| self.property_value(property, value, mode), Ok)?;
        operation.properties.push((property, value));
        Ok(())
    }

    pub(super) fn property_value(
        &mut self,
        property: Property,
        value: Closure<'a, 's>,
        mode: Mode,
    ) -> Elaborated<Expr> {
        let (value, _) = self.resolve(value);
        match value.form() {
            Form::Word(word) if property.words().contains(word) => return Ok(Expr::Const(Datum::text(word))),
            Form::Word(word)
                if !property.words().is_empty()
                    && word.starts_with(char::is_lowercase)
                    && self.lookup(word, value.frame).is_none()
                    && self.declarations.fact(word).is_none() =>
            {
                return Err(Diagnostic::error(
                    value.span(),
                    format!("`{word}` is not a value of `{}`", property.name()),
                )
                .help(format!("it is one of `{}`", property.words().join("`, `")))
                .suggest(word, property.words()));
            }
            Form::Either(choices) if mode == Mode::Match => {
                let each = choices.iter().map(|choice| {
                    self.step(choice, |this| this.property_value(property, value.with(choice), mode))
                });
                return Ok(Expr::OneOf(each.collect::<Result<_, _>>()?));
            }
            _ => {}
        }
        let position = if mode == Mode::Match { Position::Pattern } else { Position::Value };
        self.expect(value, position, property.sort())
    }

    /// `f` in `[..f]`.
    fn flags_variable(&mut self, at: Closure<'a, 's>, mode: Mode) -> Elaborated<Expr> {
        if let Some(word) = at.syntax.word().filter(|word| !self.names(at.frame).any(|known| known == *word))
        {
            if mode == Mode::Term {
                let error = Diagnostic::error(at.span(), format!("`{word}` is not bound by the match"));
                return Err(error.help(format!("bind it in the match, as in `fadd[..{word}](%a, %b)`")));
            }
            return Ok(Expr::Var(self.declare_variable(word, at.span(), Sort::Flags, at.frame)));
        }
        self.expect(at, if mode == Mode::Match { Position::Pattern } else { Position::Value }, Sort::Flags)
    }
}

/// What is no flag or property of a call may have been meant as an attribute.
fn with_attribute_help(error: Diagnostic, name: &str, op: Option<Op>) -> Diagnostic {
    let (flags, properties) = allowed(op);
    let flags = FLAG_WORDS.iter().filter(|row| flags.contains(row.1)).map(|row| row.0);
    let known = flags.chain(properties.iter().map(|it| it.name())).chain(attribute_names(Places::FUNCTION));
    let error = Diagnostic { message: format!("{}, and no such attribute", error.message), ..error };
    match misplaced_attribute(name, Place::Function) {
        Some(help) => error.help(help),
        None => error
            .help("attributes have LLVM's names, and a string attribute stands in quotes")
            .suggest(name, known),
    }
}

pub(crate) fn allowed(op: Option<Op>) -> (Flags, &'static [Property]) {
    match op {
        Some(Op::Machine) | None => (Flags::all(), &[]),
        Some(op) => (op.info().flags, op.info().properties),
    }
}

/// The properties that their name alone turns on.
fn switches(properties: &[Property]) -> impl Iterator<Item = Property> {
    properties.iter().copied().filter(|property| property.sort() == Sort::Bool)
}

/// The first property not yet given that a bare word or a variable can be the value of.
fn property_of_word(operation: &Operation, word: &str, span: Span) -> Elaborated<Property> {
    let (flags, properties) = allowed(operation.op);
    let variable = word.starts_with(char::is_uppercase);
    let fitting =
        properties.iter().filter(|it| it.words().contains(&word) || variable && !it.words().is_empty());
    fitting.min_by_key(|property| operation.property(**property).is_some()).copied().ok_or_else(|| {
        let flags = FLAG_WORDS.iter().filter(|row| flags.contains(row.1)).map(|row| row.0);
        let words = properties.iter().filter(|it| **it != Property::Failure).flat_map(|it| it.words());
        let known = flags.chain(words.copied()).chain(switches(properties).map(Property::name));
        unknown(operation.op, "flag or property", Word { text: word, span }, known.collect())
    })
}

fn unknown(op: Option<Op>, what: &str, word: Word<'_>, known: Vec<&str>) -> Diagnostic {
    let name = match op {
        Some(Op::Machine) | None => "this instruction".into(),
        Some(op) => format!("`{}`", op.name()),
    };
    let listed =
        if known.is_empty() { "it has none".into() } else { format!("it has `{}`", known.join("`, `")) };
    let error = Diagnostic::error(word.span, format!("{name} has no {what} `{}`", word.text));
    error.help(listed).suggest(word.text, known)
}
