//! Expressions: operator precedence, and each primary form.

use std::iter::Peekable;

use pest::iterators::{Pair, Pairs};

use super::{MAX_NESTING, Parsed, Reader, Rule, errors};
use crate::diagnostic::Diagnostic;
use crate::expr::{Operator, Shape};
use crate::source::Span;
use crate::syntax::{Apply, Attribute, Form, Part, Syntax, Word};

/// How tightly a name holds what follows it: `:` is tighter and `|` looser.
const NAMING: u8 = 9;

fn precedence(operator: &str) -> (u8, Option<Operator>) {
    match operator {
        "||" => (1, None),
        "&&" => (2, None),
        "==" => (3, Some(Operator::Eq)),
        "!=" => (3, Some(Operator::Ne)),
        "<" => (3, Some(Operator::Lt)),
        "<=" => (3, Some(Operator::Le)),
        ">" => (3, Some(Operator::Gt)),
        ">=" => (3, Some(Operator::Ge)),
        "&" => (4, Some(Operator::And)),
        "<<" => (5, Some(Operator::Shl)),
        ">>" => (5, Some(Operator::Shr)),
        "+" => (6, Some(Operator::Add)),
        "-" => (6, Some(Operator::Sub)),
        "*" => (7, Some(Operator::Mul)),
        "/" => (7, Some(Operator::Div)),
        "|" => (8, None),
        _ => (NAMING + 1, None),
    }
}

fn checked(form: Form<'_>, span: Span) -> Parsed<Syntax<'_>> {
    let syntax = Syntax::new(form, span);
    if syntax.depth > MAX_NESTING { Err(errors::too_deep(span)) } else { Ok(syntax) }
}

impl Reader {
    pub(super) fn expression<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Syntax<'s>> {
        self.climb(&mut pair.into_inner().peekable(), 0, 0)
    }

    /// The expressions directly inside a pair.
    pub(super) fn list<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Vec<Syntax<'s>>> {
        pair.into_inner()
            .filter(|pair| pair.as_rule() == Rule::expr)
            .map(|pair| self.expression(pair))
            .collect()
    }

    /// Reads operators that bind tighter than `floor`.
    fn climb<'s>(
        &self,
        pairs: &mut Peekable<Pairs<'s, Rule>>,
        floor: u8,
        depth: usize,
    ) -> Parsed<Syntax<'s>> {
        let mut left = self.prefixed(pairs, depth)?;
        while let Some(pair) = pairs.next_if(|pair| precedence(pair.as_str()).0 > floor) {
            let (tightness, operator) = precedence(pair.as_str());
            let right = self.climb(pairs, tightness, depth + 1)?;
            let (mut span, mut operands) = (left.span.to(right.span), vec![left, right]);
            // A chain of `|`, `||` or `&&` is one flat list, however long it is.
            let flat = operator.is_none() && pair.as_str() != ":";
            while flat && pairs.next_if(|next| next.as_str() == pair.as_str()).is_some() {
                let next = self.climb(pairs, tightness, depth + 1)?;
                span = span.to(next.span);
                operands.push(next);
            }
            let form = match pair.as_str() {
                "||" => Form::Or(operands),
                "&&" => Form::And(operands),
                "|" => Form::Either(operands),
                _ => {
                    let (left, right) = (Box::new(operands.remove(0)), Box::new(operands.remove(0)));
                    match operator {
                        Some(operator) => Form::Binary(operator, left, right),
                        None => Form::Typed(left, right),
                    }
                }
            };
            left = checked(form, span)?;
        }
        Ok(left)
    }

    fn prefixed<'s>(&self, pairs: &mut Peekable<Pairs<'s, Rule>>, depth: usize) -> Parsed<Syntax<'s>> {
        let pair = pairs.next().expect("an operator is followed by an operand");
        let rule = pair.as_rule();
        if !matches!(rule, Rule::naming | Rule::not | Rule::minus | Rule::call_to | Rule::ret) {
            return self.primary(pair);
        }
        let start = self.span(&pair);
        if depth > MAX_NESTING {
            return Err(errors::too_deep(start));
        }
        let floor = if matches!(rule, Rule::not | Rule::minus) { u8::MAX } else { NAMING };
        let operand = self.climb(pairs, floor, depth + 1)?;
        let span = start.to(operand.span);
        let form = match rule {
            Rule::not => Form::Not(Box::new(operand)),
            Rule::minus => Form::Negate(Box::new(operand)),
            Rule::call_to => Form::CallTo(Box::new(operand)),
            Rule::ret => {
                let arguments = if operand.word() == Some("void") { Vec::new() } else { vec![operand] };
                Form::Apply(Box::new(Apply::new(Syntax::new(Form::Word("ret"), start), Some(arguments))))
            }
            _ => Form::Named(self.word(&first(pair)), Box::new(operand)),
        };
        checked(form, span)
    }

    pub(super) fn primary<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Syntax<'s>> {
        let span = self.span(&pair);
        let form = match pair.as_rule() {
            Rule::value | Rule::block => Form::Value(pair.as_str()),
            Rule::number => Form::Number(pair.as_str()),
            Rule::string => Form::String(self.string(&pair)?),
            Rule::rest => {
                Form::Rest(pair.into_inner().next().map(|name| self.primary(name)).transpose()?.map(Box::new))
            }
            Rule::expr => return self.expression(pair),
            Rule::arguments => match self.bracketed(pair)? {
                (mut one, false) if !matches!(one[0].form, Form::Rest(_)) => {
                    return Ok(Syntax { span, ..one.remove(0) });
                }
                (elements, _) => Form::List(elements),
            },
            Rule::packed => Form::Shape(Shape::Struct { packed: true }, self.list(first(pair))?),
            Rule::pointer => Form::Shape(Shape::Ptr, self.list(first(pair))?),
            Rule::vector | Rule::array => {
                let shape = match pair.as_rule() {
                    Rule::array => Shape::Array,
                    _ => Shape::Vector { scalable: first(pair.clone()).as_rule() == Rule::vscale },
                };
                Form::Shape(shape, self.primaries(pair)?)
            }
            Rule::callee => Form::Callee(self.parts(pair)?),
            Rule::name => self.name(pair)?,
            Rule::jump => self.jump(pair)?,
            _ if pair.clone().into_inner().len() == 1 => return self.primary(first(pair)),
            _ => Form::Apply(self.apply(pair)?),
        };
        checked(form, span)
    }

    /// The expressions in brackets, and whether they are a list and not just one in brackets.
    fn bracketed<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<(Vec<Syntax<'s>>, bool)> {
        let trailing = pair.clone().into_inner().any(|pair| pair.as_rule() == Rule::trailing);
        let elements = self.list(pair)?;
        let is_list = trailing || elements.len() != 1;
        Ok((elements, is_list))
    }

    fn primaries<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Vec<Syntax<'s>>> {
        use Rule::{block, expr, name, number, pointer, rest};
        let wanted =
            |pair: &Pair<'_, Rule>| matches!(pair.as_rule(), number | name | pointer | expr | block | rest);
        pair.into_inner().filter(wanted).map(|pair| self.primary(pair)).collect()
    }

    fn name<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Form<'s>> {
        if !pair.as_str().contains('{') {
            return Ok(Form::Word(pair.as_str()));
        }
        if pair.clone().into_inner().len() > 1 {
            return Ok(Form::Template(self.parts(pair)?));
        }
        Ok(match self.bracketed(first(pair))? {
            (mut one, false) => Form::Computed(Box::new(one.remove(0))),
            (fields, true) => Form::Shape(Shape::Struct { packed: false }, fields),
        })
    }

    fn parts<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Vec<Part<'s>>> {
        let part = |pair: Pair<'s, Rule>| match pair.as_rule() {
            Rule::string => Ok(Part::Text(self.string(&pair)?)),
            Rule::braces => match (self.span(&pair), self.bracketed(pair)?) {
                (_, (mut one, false)) => Ok(Part::Computed(one.remove(0))),
                (span, _) => Err(Diagnostic::error(span, "`{…}` in a name holds one expression")),
            },
            _ => Ok(Part::Text(pair.as_str().into())),
        };
        pair.into_inner().map(part).collect()
    }

    fn jump<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Form<'s>> {
        let mut inner = pair.into_inner();
        let (Some(keyword), Some(operand)) = (inner.next(), inner.next()) else {
            unreachable!("a jump has two parts")
        };
        let keyword = self.word(&keyword);
        Ok(Form::Apply(if operand.as_rule() == Rule::block {
            Box::new(Apply::new(
                Syntax::new(Form::Word("br"), keyword.span),
                Some(vec![self.primary(operand)?]),
            ))
        } else {
            Box::new(Apply { opcode: Some(keyword), ..*self.apply(operand)? })
        }))
    }

    fn apply<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Box<Apply<'s>>> {
        let mut inner = pair.into_inner();
        let mut apply =
            Box::new(Apply::new(self.primary(inner.next().expect("an application has a head"))?, None));
        for pair in inner {
            match pair.as_rule() {
                Rule::arguments => apply.template = apply.arguments.replace(self.list(pair)?),
                Rule::successors => apply.successors = self.primaries(pair)?,
                _ => {
                    for attribute in pair.into_inner().filter(|pair| pair.as_rule() == Rule::attribute) {
                        let mut inner = attribute.into_inner();
                        let value = self.expression(inner.next_back().expect("an attribute has a value"))?;
                        let key: Option<Word<'s>> = inner.next().map(|key| self.word(&first(key)));
                        apply.attributes.push(Attribute { key, value });
                    }
                }
            }
        }
        Ok(apply)
    }

    pub(super) fn string(&self, pair: &Pair<'_, Rule>) -> Parsed<String> {
        let quoted = pair.as_str();
        let (mut text, mut characters) = (String::new(), quoted[1..quoted.len() - 1].chars());
        while let Some(character) = characters.next() {
            text.push(match (character == '\\').then(|| characters.next()).flatten() {
                None => character,
                Some('n') => '\n',
                Some('t') => '\t',
                Some(same @ ('"' | '\\')) => same,
                Some(other) => {
                    return Err(Diagnostic::error(self.span(pair), format!("unknown escape `\\{other}`"))
                        .help(r#"a string can hold `\n`, `\t`, `\"` and `\\`"#));
                }
            });
        }
        Ok(text)
    }
}

fn first(pair: Pair<'_, Rule>) -> Pair<'_, Rule> {
    pair.into_inner().next().expect("the grammar gives this rule a first part")
}
