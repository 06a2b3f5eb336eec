//! Expressions: operator precedence, and each primary form.

use std::borrow::Cow;
use std::iter::Peekable;

use pest::iterators::{Pair, Pairs};
use smallvec::SmallVec;

use super::{MAX_NESTING, Parsed, Reader, Rule, errors, layout};
use crate::diagnostic::Diagnostic;
use crate::expr::{Operator, Shape};
use crate::source::Span;
use crate::syntax::{Apply, Attribute, Form, Part, Syntax, Word};

/// The pairs of some expressions. One ends where no operator follows an operand.
type Run<'s> = Peekable<Pairs<'s, Rule>>;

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
    /// The one expression inside a pair.
    pub(super) fn expression<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Syntax<'s>> {
        self.climb(&mut pair.into_inner().peekable(), 0, 0)
    }

    /// The expressions between a pair's brackets.
    pub(super) fn list<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Vec<Syntax<'s>>> {
        let mut run = pair.into_inner().peekable();
        let mut list = SmallVec::<[_; 4]>::new();
        while run.peek().is_some() {
            list.push(self.climb(&mut run, 0, 0)?);
        }
        let mut exact = Vec::with_capacity(list.len());
        exact.extend(list);
        Ok(exact)
    }

    /// Reads operators that bind tighter than `floor`.
    fn climb<'s>(&self, run: &mut Run<'s>, floor: u8, depth: usize) -> Parsed<Syntax<'s>> {
        let mut left = self.operand(run, depth)?;
        while let Some(symbol) = take_operator(run, |symbol| precedence(symbol).0 > floor) {
            left = self.infix(left, symbol, run, depth + 1)?;
        }
        Ok(left)
    }

    fn infix<'s>(
        &self,
        left: Syntax<'s>,
        symbol: &str,
        run: &mut Run<'s>,
        depth: usize,
    ) -> Parsed<Syntax<'s>> {
        let (tightness, operator) = precedence(symbol);
        let right = self.climb(run, tightness, depth)?;
        let mut span = left.span.to(right.span);
        let chain = match (symbol, operator) {
            (_, Some(operator)) => return checked(Form::Binary(operator, left.into(), right.into()), span),
            (":", _) => return checked(Form::Typed(left.into(), right.into()), span),
            ("||", _) => Form::Or,
            ("&&", _) => Form::And,
            _ => Form::Either,
        };
        // A chain of `|`, `||` or `&&` is one flat list, however long it is.
        let mut operands = vec![left, right];
        while take_operator(run, |next| next == symbol).is_some() {
            let next = self.climb(run, tightness, depth)?;
            span = span.to(next.span);
            operands.push(next);
        }
        checked(chain(operands), span)
    }

    fn operand<'s>(&self, run: &mut Run<'s>, depth: usize) -> Parsed<Syntax<'s>> {
        let pair = run.next().expect("an operator is followed by an operand");
        match pair.as_rule() {
            Rule::naming | Rule::not | Rule::minus | Rule::call_to | Rule::ret => {
                self.prefixed(pair, run, depth)
            }
            Rule::name | Rule::callee => self.apply(self.primary(pair)?, run),
            _ => self.primary(pair),
        }
    }

    fn prefixed<'s>(&self, prefix: Pair<'s, Rule>, run: &mut Run<'s>, depth: usize) -> Parsed<Syntax<'s>> {
        let (rule, start) = (prefix.as_rule(), self.span(&prefix));
        if depth > MAX_NESTING {
            return Err(errors::too_deep(start));
        }
        let floor = if matches!(rule, Rule::not | Rule::minus) { u8::MAX } else { NAMING };
        let operand = self.climb(run, floor, depth + 1)?;
        let span = start.to(operand.span);
        let form = match rule {
            Rule::not => Form::Not(Box::new(operand)),
            Rule::minus => Form::Negate(Box::new(operand)),
            Rule::call_to => Form::CallTo(Box::new(operand)),
            Rule::ret => {
                let arguments = if operand.word() == Some("void") { Vec::new() } else { vec![operand] };
                Form::Apply(Box::new(Apply::new(Syntax::new(Form::Word("ret"), start), Some(arguments))))
            }
            _ => Form::Named(self.word(&first(prefix)), Box::new(operand)),
        };
        checked(form, span)
    }

    fn primary<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Syntax<'s>> {
        let Word { text, span } = self.word(&pair);
        let form = match pair.as_rule() {
            Rule::value | Rule::block => Form::Value(text),
            Rule::name if !text.contains('{') => Form::Word(text),
            Rule::name => self.computed_name(pair)?,
            Rule::callee => Form::Callee(self.parts(pair, "@".len())?),
            Rule::number => Form::Number(text),
            Rule::register => Form::Register(text),
            Rule::string => Form::String(self.string(&pair)?),
            Rule::rest => Form::Rest(self.primaries(pair)?.pop().map(Box::new)),
            Rule::group => match self.bracketed(pair)? {
                (mut one, false) if !matches!(one[0].form, Form::Rest(_)) => {
                    return Ok(Syntax { span, ..one.remove(0) });
                }
                (elements, _) => Form::List(elements),
            },
            Rule::pointer => Form::Shape(Shape::Ptr, self.list(first(pair))?),
            Rule::array => Form::Shape(Shape::Array, self.primaries(pair)?),
            Rule::vector => self.vector(pair)?,
            Rule::jump => self.jump(pair)?,
            _ => return self.expression(pair),
        };
        checked(form, span)
    }

    /// The expressions in brackets, and whether they are a list and not just one in brackets.
    fn bracketed<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<(Vec<Syntax<'s>>, bool)> {
        let text = pair.as_str();
        let elements = self.list(pair)?;
        let is_list = elements.len() != 1 || text[..text.len() - 1].trim_ascii_end().ends_with(',');
        Ok((elements, is_list))
    }

    fn primaries<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Vec<Syntax<'s>>> {
        use Rule::{block, name, number, pointer, rest, term, value};
        let wanted = |pair: &Pair<'_, Rule>| {
            matches!(pair.as_rule(), number | name | pointer | term | value | block | rest)
        };
        pair.into_inner().filter(wanted).map(|pair| self.primary(pair)).collect()
    }

    fn vector<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Form<'s>> {
        let (span, scalable) = (self.span(&pair), first(pair.clone()).as_rule() == Rule::vscale);
        let mut parts = self.primaries(pair)?;
        if parts.len() == 2 {
            return Ok(Form::Shape(Shape::Vector { scalable }, parts));
        }
        let packed = Shape::Struct { packed: true };
        match parts.remove(0).form {
            Form::Shape(_, fields) if !scalable => Ok(Form::Shape(packed, fields)),
            Form::Computed(field) if !scalable => Ok(Form::Shape(packed, vec![*field])),
            _ => Err(Diagnostic::error(span, "a vector type is written `<4 x float>`")),
        }
    }

    /// A name with braces in it, or braces alone.
    fn computed_name<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Form<'s>> {
        let braces = first(pair.clone());
        if braces.as_str().len() < pair.as_str().len() {
            return Ok(Form::Template(self.parts(pair, 0)?));
        }
        Ok(match self.bracketed(braces)? {
            (mut one, false) => Form::Computed(Box::new(one.remove(0))),
            (fields, true) => Form::Shape(Shape::Struct { packed: false }, fields),
        })
    }

    /// The parts of a name from its byte `done` on.
    fn parts<'s>(&self, pair: Pair<'s, Rule>, mut done: usize) -> Parsed<Vec<Part<'s>>> {
        let (text, start) = (pair.as_str(), pair.as_span().start());
        let fixed = |text: &'s str| (!text.is_empty()).then_some(Part::Text(Cow::Borrowed(text)));
        let inner = pair.into_inner();
        let mut parts = Vec::with_capacity(2 * inner.len() + 1);
        for inner in inner.filter(|inner| inner.as_rule() != Rule::opcode_glob) {
            parts.extend(fixed(&text[done..inner.as_span().start() - start]));
            done = inner.as_span().end() - start;
            parts.push(match (inner.as_rule(), self.span(&inner)) {
                (Rule::string, _) => Part::Text(self.string(&inner)?.into()),
                (_, span) => match self.bracketed(inner)? {
                    (mut one, false) => Part::Computed(one.remove(0)),
                    _ => return Err(Diagnostic::error(span, "`{…}` in a name holds one expression")),
                },
            });
        }
        parts.extend(fixed(&text[done..]));
        Ok(parts)
    }

    fn jump<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Form<'s>> {
        let mut run = pair.into_inner().peekable();
        let keyword = self.word(&run.next().expect("a jump starts with its keyword"));
        let operand = self.operand(&mut run, 0)?;
        Ok(Form::Apply(Box::new(match operand.form {
            Form::Value(_) => Apply::new(Syntax::new(Form::Word("br"), keyword.span), Some(vec![operand])),
            Form::Apply(call) => Apply { opcode: Some(keyword), ..*call },
            _ => Apply { opcode: Some(keyword), ..Apply::new(operand, None) },
        })))
    }

    /// `head` with the attributes, operands and successors that follow it.
    fn apply<'s>(&self, head: Syntax<'s>, run: &mut Run<'s>) -> Parsed<Syntax<'s>> {
        let follows = |pair: &Pair<'_, Rule>| {
            matches!(pair.as_rule(), Rule::arguments | Rule::attributes | Rule::successors)
        };
        if !run.peek().is_some_and(follows) {
            return Ok(head);
        }
        let mut span = head.span;
        let mut apply = Box::new(Apply::new(head, None));
        while let Some(pair) = run.next_if(follows) {
            span = span.to(self.span(&pair));
            match pair.as_rule() {
                Rule::arguments => apply.template = apply.arguments.replace(self.list(pair)?),
                Rule::attributes => apply.attributes = self.attributes(pair)?,
                _ => apply.successors = self.primaries(pair)?,
            }
        }
        checked(Form::Apply(apply), span)
    }

    fn attributes<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Vec<Attribute<'s>>> {
        let (mut run, mut attributes) = (pair.into_inner().peekable(), Vec::new());
        while run.peek().is_some() {
            let key = run.next_if(|pair| pair.as_rule() == Rule::key).map(|key| {
                let (text, start) = (layout::first_word(key.as_str()), key.as_span().start());
                Word { text, span: self.span_of(start, start + text.len()) }
            });
            attributes.push(Attribute { key, value: self.climb(&mut run, 0, 0)? });
        }
        Ok(attributes)
    }

    pub(super) fn string(&self, pair: &Pair<'_, Rule>) -> Parsed<String> {
        let quoted = pair.as_str();
        let (mut text, mut rest) = (String::new(), &quoted[1..quoted.len() - 1]);
        while let Some((before, after)) = rest.split_once('\\') {
            let Some((character, length)) = escape(after) else {
                let message = format!("unknown escape `\\{}`", after.chars().next().unwrap_or_default());
                return Err(Diagnostic::error(self.span(pair), message)
                    .help(r#"a string can hold `\n`, `\t`, `\"`, `\\` and `\00` to `\7F`"#));
            };
            text.push_str(before);
            text.push(character);
            rest = &after[length..];
        }
        Ok(text + rest)
    }
}

/// The character that the text after a backslash starts with, and how many bytes spell it.
fn escape(text: &str) -> Option<(char, usize)> {
    match text.as_bytes() {
        [b'n', ..] => Some(('\n', 1)),
        [b't', ..] => Some(('\t', 1)),
        [same @ (b'"' | b'\\'), ..] => Some((char::from(*same), 1)),
        [b'0'..=b'7', ..] => Some((u8::from_str_radix(text.get(..2)?, 16).ok()?.into(), 2)),
        _ => None,
    }
}

fn take_operator<'s>(run: &mut Run<'s>, wanted: impl FnOnce(&str) -> bool) -> Option<&'s str> {
    let symbol = run.peek().filter(|pair| pair.as_rule() == Rule::operator)?.as_str();
    wanted(symbol).then(|| run.next()).map(|_| symbol)
}

fn first(pair: Pair<'_, Rule>) -> Pair<'_, Rule> {
    pair.into_inner().next().expect("the grammar gives this rule a first part")
}
