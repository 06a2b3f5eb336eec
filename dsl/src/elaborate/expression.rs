//! Syntax as a guard, a type or a computed part.

use super::names::{Closure, Meaning};
use super::words::{constant_word, number};
use super::{Elaborated, Elaborator};
use crate::builtin::Prototype;
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::expr::{Expr, Operator, Search, Shape, Variables};
use crate::property::Property;
use crate::rule::{Guard, Level};
use crate::source::Span;
use crate::syntax::{Form, Part, Syntax};
use crate::types::{Float, Type, TypeKind};

/// Whether an expression is compared with something, and so can bind, or is computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    Pattern,
    Value,
}

pub(super) type Sorted = Elaborated<(Expr, Sort)>;

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn guard(&mut self, at: Closure<'a, 's>) -> Elaborated<Guard> {
        let parts = if let Form::And(parts) = at.form() { parts } else { std::slice::from_ref(at.syntax) };
        let clauses = self.each(parts, at, Position::Value, Sort::Bool)?;
        let clauses = clauses.into_iter().zip(parts.iter().map(|part| part.span)).collect();
        self.check_needed()?;
        Ok(Guard { clauses })
    }

    pub(super) fn type_pattern(&mut self, at: Closure<'a, 's>) -> Elaborated<Expr> {
        self.expect(at, Position::Pattern, Sort::Type)
    }

    /// An expression of the given sort.
    pub(super) fn expect(
        &mut self,
        at: Closure<'a, 's>,
        position: Position,
        wanted: Sort,
    ) -> Elaborated<Expr> {
        let (expr, found) = self.expression(at, position, wanted)?;
        check_sort(&expr, found, wanted, at.span())?;
        Ok(expr)
    }

    /// `hint` is the sort that a new variable gets, and says what an unknown name was meant to be.
    pub(super) fn expression(&mut self, at: Closure<'a, 's>, position: Position, hint: Sort) -> Sorted {
        let (at, substituted) = self.resolve(at);
        let (expr, sort) = self.step(at.syntax, |this| match at.form() {
            Form::Word(word) => this.word(word, at, position, hint, substituted),
            _ => this.compound(at, position, hint),
        })?;
        // A struct pattern must still match a named struct, and a splice must stay one.
        let folds = !matches!(
            expr,
            Expr::Make(Shape::Struct { .. }, _)
                | Expr::OneOf(_)
                | Expr::Splice(_)
                | Expr::Query(..)
                | Expr::Each(..)
        );
        let operands = expr.operands();
        if folds && !operands.is_empty() && operands.iter().all(|operand| operand.constant().is_some()) {
            return match expr.evaluate(&mut Variables(Vec::new())) {
                Datum::Absent if sort == Sort::Type => {
                    Err(Diagnostic::error(at.span(), "there is no such type"))
                }
                value => Ok((Expr::Const(value), sort)),
            };
        }
        Ok((expr, sort))
    }

    fn each(
        &mut self,
        parts: &'a [Syntax<'s>],
        at: Closure<'a, 's>,
        position: Position,
        sort: Sort,
    ) -> Elaborated<Vec<Expr>> {
        let mut each = Vec::with_capacity(parts.len());
        for part in parts {
            each.push(self.expect(at.with(part), position, sort)?);
        }
        Ok(each)
    }

    fn compound(&mut self, at: Closure<'a, 's>, position: Position, hint: Sort) -> Sorted {
        let constant = |datum: Datum| Ok((Expr::Const(datum.clone()), datum.sort()));
        match at.form() {
            Form::Number(text) => constant(number(text)),
            Form::String(text) => constant(Datum::text(text)),
            Form::Value(name) => Ok((Expr::Number(self.bound_value(name, at)?), Sort::Any)),
            Form::Computed(inner) => self.expression(at.with(inner), Position::Value, hint),
            Form::Template(parts) => match &parts[..] {
                [Part::Text(i), Part::Computed(bits)] if i == "i" && hint != Sort::Text => Ok((
                    Expr::Make(Shape::Int, vec![self.expect(at.with(bits), position, Sort::Int)?]),
                    Sort::Type,
                )),
                _ => Ok((self.spelling(parts, at)?, Sort::Text)),
            },
            Form::Shape(shape, parts) => {
                let counts = if matches!(shape, Shape::Struct { .. }) { 0 } else { 1 };
                let (numbers, types) = parts.split_at(counts.min(parts.len()));
                let parts = [
                    self.each(numbers, at, position, Sort::Int)?,
                    self.each(types, at, position, Sort::Type)?,
                ];
                Ok((Expr::Make(*shape, parts.concat()), Sort::Type))
            }
            Form::List(parts) if parts.is_empty() => constant(Datum::List([].into())),
            Form::List(parts) if self.is_in_rows => Ok((Expr::List(self.cells(at, parts)?), Sort::List)),
            Form::List(parts) => Ok((Expr::List(self.each(parts, at, position, Sort::Any)?), Sort::List)),
            Form::Comprehension(element, each) => self.list_of_data(at.with(element), each, at.span()),
            Form::Rest(None) if position == Position::Pattern => {
                Ok((Expr::Splice(Box::new(Expr::Any)), Sort::Any))
            }
            Form::Rest(Some(list)) => {
                Ok((Expr::Splice(Box::new(self.expect(at.with(list), position, Sort::List)?)), Sort::Any))
            }
            Form::Either(choices) if position == Position::Pattern => {
                Ok((Expr::OneOf(self.each(choices, at, position, hint)?), hint))
            }
            Form::Either(_) => Err(Diagnostic::error(at.span(), "`|` is for alternatives in a match")
                .help("in a guard, write `||`")),
            Form::Not(inner) => Ok((
                Expr::Not(Box::new(self.expect(at.with(inner), Position::Value, Sort::Bool)?)),
                Sort::Bool,
            )),
            Form::And(parts) => {
                Ok((Expr::And(self.each(parts, at, Position::Value, Sort::Bool)?), Sort::Bool))
            }
            Form::Or(parts) => Ok((Expr::Or(self.each(parts, at, Position::Value, Sort::Bool)?), Sort::Bool)),
            Form::Negate(inner) => match self.expression(at.with(inner), Position::Value, Sort::Int)? {
                (Expr::Const(Datum::Decimal(text)), _) => constant(Datum::Decimal(
                    text.strip_prefix('-').map_or(format!("-{text}"), Into::into).into(),
                )),
                (value, Sort::Int | Sort::Any) => Ok((
                    Expr::Binary(Operator::Sub, Box::new([Expr::Const(Datum::int(0)), value])),
                    Sort::Int,
                )),
                (_, sort) => Err(Diagnostic::error(at.span(), format!("cannot negate {}", sort.describe()))),
            },
            Form::Binary(operator, left, right) => self.binary(*operator, [at.with(left), at.with(right)]),
            Form::Apply(apply)
                if let (Some(name), Some(arguments)) = (apply.head.word(), &apply.arguments) =>
            {
                self.call(
                    name,
                    at.with(&apply.head),
                    Some(&at.with_each(arguments)),
                    (position, hint),
                    at.span(),
                )
            }
            Form::Named(..) => {
                Err(Diagnostic::error(at.span(), "`=` names a part of a match")
                    .help("to compare, write `==`"))
            }
            Form::Register(_) => Err(Diagnostic::error(at.span(), "a register is a match, not a number")
                .help("ask for it with `is(%x, $name)`")),
            _ if hint == Sort::Bool => Err(Diagnostic::error(at.span(), "a match is not a condition")
                .help("ask for it with `is(%x, MATCH)`, `follows(MATCH)` or `count(MATCH) > 0`")),
            _ => Err(Diagnostic::error(
                at.span(),
                format!("expected {}", if hint == Sort::Any { "a constant" } else { hint.describe() }),
            )),
        }
    }

    /// `substituted` says that the word comes from a `for` or an argument, where any word is text.
    fn word(
        &mut self,
        word: &'s str,
        at: Closure<'a, 's>,
        position: Position,
        hint: Sort,
        substituted: bool,
    ) -> Sorted {
        let variable = match self.lookup(word, at.frame) {
            Some(Meaning::Var(variable)) => variable,
            _ if let Some(ty) = self.named_type(word) => return Ok((Expr::Const(ty.into()), Sort::Type)),
            _ if substituted && hint == Sort::Text => {
                return Ok((Expr::Const(Datum::text(word)), Sort::Text));
            }
            _ if word == "_" && position == Position::Pattern => return Ok((Expr::Any, Sort::Any)),
            _ if matches!(word, "true" | "false") => {
                return Ok((Expr::Const(Datum::Bool(word == "true")), Sort::Bool));
            }
            _ if matches!(word, "inf" | "nan") => {
                return Ok((Expr::Const(Datum::Decimal(word.into())), Sort::Decimal));
            }
            _ if let Some((fact, sort)) = self.declarations.fact(word) => {
                self.note_fact(word);
                return Ok((Expr::Fact(fact), sort));
            }
            // In a table, `frames` is a word like any other unless a list is wanted.
            _ if self.is_function(word, at, !substituted || hint == Sort::List) => {
                return self.call(word, at, None, (position, hint), at.span());
            }
            _ if substituted && hint != Sort::Type || Property::is_word(word) => {
                return Ok((Expr::Const(Datum::text(word)), Sort::Text));
            }
            _ if word.starts_with(char::is_uppercase) => {
                self.declare_variable(word, at.span(), hint, at.frame)
            }
            _ if hint == Sort::Type && self.level == Level::Machine => {
                return Ok((Expr::Const(Type::from(TypeKind::Other(word.into())).into()), Sort::Type));
            }
            _ => return Err(self.unknown_word(word, at, hint)),
        };
        if position == Position::Value {
            self.needed.push((variable, at.span()));
        }
        Ok((Expr::Var(variable), self.variables[variable.index()].sort))
    }

    /// Machine IR spells a scalar `s32` and a pointer `p1`.
    fn named_type(&self, word: &str) -> Option<Type> {
        match (self.level, word.split_at_checked(1)) {
            (Level::Machine, Some(("s", bits))) => Type::named(&format!("i{bits}")),
            (Level::Machine, Some(("p", space))) if let Ok(space) = space.parse() => Some(Type::ptr(space)),
            _ => Type::named(word),
        }
    }

    fn is_function(&self, word: &'s str, at: Closure<'a, 's>, can_be_list: bool) -> bool {
        let takes_nothing = Prototype::named(word)
            .is_some_and(|it| it.parameters.is_empty() && (can_be_list || it.result != Sort::List));
        takes_nothing || self.declarations.def(word, self.file(at.frame)).is_some()
    }

    fn unknown_word(&self, word: &str, at: Closure<'a, 's>, hint: Sort) -> Diagnostic {
        if let Some(error) = self.used_after_end(word, at.span(), at.frame) {
            return error;
        }
        if hint == Sort::Type {
            let mangled =
                [("f16", "half"), ("bf16", "bfloat"), ("f32", "float"), ("f64", "double"), ("bool", "i1")];
            let error = Diagnostic::error(at.span(), format!("unknown type `{word}`"))
                .help("types are spelt as in LLVM IR, and a variable starts with a capital");
            return match mangled.iter().find(|row| row.0 == word) {
                Some((_, name)) => error.help(format!("did you mean `{name}`?")),
                None => error.suggest(
                    word,
                    Float::ALL.map(Float::name).into_iter().chain(["ptr", "i8", "i16", "i32", "i64"]),
                ),
            };
        }
        if word != "_" && constant_word(word).is_some() {
            return Diagnostic::error(at.span(), format!("`{word}` is a match, not a number"))
                .help(format!("ask for it with `is(%x, {word})`"));
        }
        if hint == Sort::Text && word.len() > 1 {
            let error = Diagnostic::error(at.span(), format!("unknown name `{word}`"));
            return error.help(format!("a string stands in quotes: `\"{word}\"`")).suggest(
                word,
                self.declarations.guard_names(self.file(at.frame)).chain(self.names(at.frame)),
            );
        }
        let known = self.declarations.guard_names(self.file(at.frame)).chain(self.names(at.frame));
        Diagnostic::error(at.span(), format!("unknown fact `{word}`"))
            .help(format!(
                "declare it, as in `fact {word} = {}`",
                if hint == Sort::Bool { "false" } else { "0" }
            ))
            .suggest(word, known)
    }

    /// The name that the parts spell: a constant if all of them are.
    pub(super) fn spelling(&mut self, parts: &'a [Part<'s>], at: Closure<'a, 's>) -> Elaborated<Expr> {
        let (mut spelt, mut text) = (Vec::new(), String::with_capacity(64));
        for part in parts {
            match part {
                Part::Text(fixed) => text.push_str(fixed),
                Part::Computed(syntax) if let Some(word) = self.substituted_text(at.with(syntax)) => {
                    self.note_spelt(word);
                    text.push_str(word)
                }
                Part::Computed(syntax) => {
                    let known = self.variables.len();
                    let (value, _) = self.expression(at.with(syntax), Position::Value, Sort::Text)?;
                    // A variable that first appears in a name gets its sort where it is bound.
                    self.variables[known..].iter_mut().for_each(|variable| variable.sort = Sort::Any);
                    if value.constant().and_then(|constant| constant.spell(&mut text)).is_none() {
                        spelt.extend([Expr::Const(Datum::text(&std::mem::take(&mut text))), value]);
                    }
                }
            }
        }
        let last = Expr::Const(Datum::text(&text));
        if spelt.is_empty() {
            return Ok(last);
        }
        spelt.push(last);
        Ok(Expr::Spell(spelt))
    }

    /// The plain word that a `for` or an argument puts in a name.
    fn substituted_text(&mut self, at: Closure<'a, 's>) -> Option<&'s str> {
        let (at, substituted) = self.resolve(at);
        let word = at.syntax.word().filter(|_| substituted)?;
        (self.lookup(word, at.frame).is_none() && self.named_type(word).is_none()).then_some(word)
    }

    fn binary(&mut self, operator: Operator, sides: [Closure<'a, 's>; 2]) -> Sorted {
        let (mut left, left_sort) = self.expression(sides[0], Position::Value, Sort::Any)?;
        let hint = if matches!(left_sort, Sort::Type | Sort::Text) { left_sort } else { Sort::Any };
        let (mut right, mut right_sort) = self.expression(sides[1], Position::Value, hint)?;
        if left_sort == Sort::Version && right.constant().and_then(Datum::to_version).is_some() {
            right_sort = Sort::Version;
        }
        let numeric = |sort: Sort| matches!(sort, Sort::Int | Sort::Decimal | Sort::Version);
        let sort = if left_sort == Sort::Any { right_sort } else { left_sort };
        let agree = [sort, Sort::Any].contains(&right_sort)
            || operator.is_comparison() && (numeric(sort) && numeric(right_sort) || sort == Sort::List);
        let defined = match operator {
            Operator::Eq | Operator::Ne => true,
            _ if operator.is_comparison() => numeric(sort) || sort == Sort::Any,
            _ => matches!(
                (operator, sort),
                (_, Sort::Int | Sort::Any) | (Operator::Add, Sort::Text) | (Operator::And, Sort::Flags)
            ),
        };
        if !agree || !defined {
            let odd = if matches!(left_sort, Sort::Int | Sort::Any) { right_sort } else { left_sort };
            let message = match operator.is_comparison() {
                true => format!(
                    "cannot compare {} with {} in this way",
                    left_sort.describe(),
                    right_sort.describe()
                ),
                false => format!("arithmetic is on integers, not on {}", odd.describe()),
            };
            let error = Diagnostic::error(sides[0].span().to(sides[1].span()), message);
            return Err(if (operator, sort) == (Operator::And, Sort::Bool) {
                error.help("write `&&`")
            } else {
                error
            });
        }
        if !operator.is_comparison() {
            return Ok((Expr::Binary(operator, Box::new([left, right])), sort));
        }
        match (&mut left, &mut right) {
            (&mut Expr::Number(a), &mut Expr::Number(b))
                if matches!(operator, Operator::Eq | Operator::Ne) =>
            {
                let same = Expr::Identical(a, b);
                return Ok((
                    if operator == Operator::Eq { same } else { Expr::Not(Box::new(same)) },
                    Sort::Bool,
                ));
            }
            (Expr::Search(Search::Count { enough }, _), Expr::Const(limit))
            | (Expr::Const(limit), Expr::Search(Search::Count { enough }, _)) => {
                *enough = limit.to::<u32>().map_or(usize::MAX, |limit| limit as usize + 1);
            }
            _ => {}
        }
        Ok((Expr::Binary(operator, Box::new([left, right])), Sort::Bool))
    }
}

pub(super) fn check_sort(expr: &Expr, found: Sort, wanted: Sort, span: Span) -> Elaborated<()> {
    if let (Expr::Number(_), Sort::Bool | Sort::Type | Sort::Text) = (expr, wanted) {
        let error = Diagnostic::error(span, format!("expected {}, found a matched value", wanted.describe()));
        return Err(error.help("ask about it, as in `constant(%x)`, `%x == 0` or `type(%x)`"));
    }
    if found == wanted || found == Sort::Any || matches!(wanted, Sort::Any | Sort::List) {
        return Ok(());
    }
    Err(Diagnostic::error(span, format!("expected {}, found {}", wanted.describe(), found.describe())))
}
