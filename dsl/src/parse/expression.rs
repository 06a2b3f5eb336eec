//! Expressions: operator precedence, and each primary form.

use std::borrow::Cow;

use super::tree::Parts;
use super::{Kind, MAX_NESTING, Node, Parsed, errors};
use crate::diagnostic::Diagnostic;
use crate::expr::{Operator, Shape};
use crate::source::Span;
use crate::syntax::{Apply, Attribute, Form, Loop, Part, Syntax, Word};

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

pub(super) fn word<'s>(node: Node<'_, 's>) -> Word<'s> {
    Word { text: node.text(), span: node.span() }
}

/// What a term, an action or a primary form stands for.
pub(super) fn expression<'s>(node: Node<'_, 's>) -> Parsed<Syntax<'s>> {
    let Word { text, span } = word(node);
    let form = match node.kind() {
        Kind::Value | Kind::Block => Form::Value(text),
        Kind::Name => name(node)?,
        Kind::Callee => Form::Callee(pieces(node, "@".len())?),
        Kind::Number => Form::Number(text),
        Kind::Metadata => Form::Metadata(word(node), None),
        Kind::Register => Form::Register(text),
        Kind::String => Form::String(string(node)?),
        Kind::Rest => Form::Rest(list(node)?.pop().map(Box::new)),
        Kind::Exit => Form::Exit(list(node)?.pop().map(Box::new)),
        Kind::Group if has_punctuation(node, ";") => Form::Sequence(list(node)?),
        Kind::Group if let Some(list) = comprehension(node)? => list.form,
        Kind::Group => match bracketed(node)? {
            Bracketed::One(one) if matches!(one.form, Form::Rest(_)) => Form::List(vec![one]),
            Bracketed::One(one) => return Ok(Syntax { span, ..one }),
            Bracketed::List(elements) => Form::List(elements),
        },
        Kind::Pointer => Form::Shape(Shape::Ptr, list(node.parts().last().expect("it ends in arguments"))?),
        Kind::Array => Form::Shape(Shape::Array, list(node)?),
        Kind::Vector => vector(node)?,
        Kind::Jump => jump(node)?,
        _ => return climb(&mut node.parts(), 0, 0),
    };
    checked(form, span)
}

/// The expressions directly inside a node.
pub(super) fn list<'s>(node: Node<'_, 's>) -> Parsed<Vec<Syntax<'s>>> {
    if let Some(sole) = comprehension(node)? {
        return Ok(vec![sole]);
    }
    let elements = || node.parts().filter(|part| !matches!(part.kind(), Kind::Keyword | Kind::Scalable));
    let mut list = Vec::with_capacity(elements().count());
    for element in elements() {
        list.push(expression(element)?);
    }
    Ok(list)
}

/// `X for k in LIST`, if that is what some parentheses hold.
fn comprehension<'s>(node: Node<'_, 's>) -> Parsed<Option<Syntax<'s>>> {
    let mut parts = node.parts();
    let (Some(element), Some(each)) = (parts.next(), parts.next_of(Kind::Each)) else { return Ok(None) };
    let form = Form::Comprehension(Box::new(expression(element)?), Box::new(for_loop(each)?));
    checked(form, element.span().to(each.span())).map(Some)
}

/// The variables and the rows of a `for`, in a table or in a comprehension.
pub(super) fn for_loop<'s>(node: Node<'_, 's>) -> Parsed<Loop<'s>> {
    let names =
        node.parts().filter(|part| matches!(part.kind(), Kind::Word | Kind::Value)).map(word).collect();
    let rows = node.parts().last().expect("a loop ends in its rows");
    Ok(Loop { names, rows: expression(rows)? })
}

/// Reads an operand, and the operators after it that bind tighter than `floor`.
fn climb<'s>(run: &mut Parts<'_, 's>, floor: u8, depth: usize) -> Parsed<Syntax<'s>> {
    let mut left = operand(run, depth)?;
    while let Some(symbol) = take_operator(run, |symbol| precedence(symbol).0 > floor) {
        left = infix(left, symbol, run, depth + 1)?;
    }
    Ok(left)
}

fn take_operator<'s>(run: &mut Parts<'_, 's>, wanted: impl FnOnce(&str) -> bool) -> Option<&'s str> {
    run.next_if(|node| node.kind() == Kind::Operator && wanted(node.text())).map(Node::text)
}

fn infix<'s>(left: Syntax<'s>, symbol: &str, run: &mut Parts<'_, 's>, depth: usize) -> Parsed<Syntax<'s>> {
    let (tightness, operator) = precedence(symbol);
    let right = climb(run, tightness, depth)?;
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
        let next = climb(run, tightness, depth)?;
        span = span.to(next.span);
        operands.push(next);
    }
    checked(chain(operands), span)
}

fn operand<'s>(run: &mut Parts<'_, 's>, depth: usize) -> Parsed<Syntax<'s>> {
    let node = run.next().expect("an operator is followed by an operand");
    match node.kind() {
        Kind::Naming | Kind::Prefix => prefixed(node, run, depth),
        Kind::Name | Kind::Callee => apply(expression(node)?, run),
        Kind::Value if let Some(brackets) = run.next_of(Kind::Attributes) => {
            checked(Form::Attributed(word(node), attributes(brackets)?), node.span().to(brackets.span()))
        }
        _ => expression(node),
    }
}

fn prefixed<'s>(prefix: Node<'_, 's>, run: &mut Parts<'_, 's>, depth: usize) -> Parsed<Syntax<'s>> {
    let start = prefix.span();
    if depth > MAX_NESTING {
        return Err(errors::too_deep(start));
    }
    let floor = if matches!(prefix.text(), "!" | "-") { u8::MAX } else { NAMING };
    let operand = climb(run, floor, depth + 1)?;
    let span = start.to(operand.span);
    let form = match prefix.text() {
        _ if prefix.kind() == Kind::Naming => Form::Named(word(first(prefix)), Box::new(operand)),
        "!" => Form::Not(Box::new(operand)),
        "-" => Form::Negate(Box::new(operand)),
        "ret" => {
            let arguments = if operand.word() == Some("void") { Vec::new() } else { vec![operand] };
            Form::Apply(Box::new(Apply::new(Syntax::new(Form::Word("ret"), start), Some(arguments))))
        }
        _ => Form::CallTo(Box::new(operand)),
    };
    checked(form, span)
}

/// What stands in parentheses or braces. A comma makes a list even of one element.
enum Bracketed<'s> {
    One(Syntax<'s>),
    List(Vec<Syntax<'s>>),
}

fn bracketed<'s>(node: Node<'_, 's>) -> Parsed<Bracketed<'s>> {
    if node.parts().count() == 1 && !has_punctuation(node, ",") {
        Ok(Bracketed::One(expression(first(node))?))
    } else {
        Ok(Bracketed::List(list(node)?))
    }
}

fn has_punctuation(node: Node<'_, '_>, mark: &str) -> bool {
    let is_mark = |child: &Node<'_, '_>| child.kind() == Kind::Punctuation && child.text() == mark;
    node.text().contains(mark) && node.children().iter().any(is_mark)
}

fn vector<'s>(node: Node<'_, 's>) -> Parsed<Form<'s>> {
    let scalable = first(node).kind() == Kind::Scalable;
    let mut parts = list(node)?;
    if parts.len() == 2 {
        return Ok(Form::Shape(Shape::Vector { scalable }, parts));
    }
    let packed = Shape::Struct { packed: true };
    match parts.remove(0).form {
        Form::Shape(_, fields) if !scalable => Ok(Form::Shape(packed, fields)),
        Form::Computed(field) if !scalable => Ok(Form::Shape(packed, vec![*field])),
        _ => Err(Diagnostic::error(node.span(), "a vector type is written `<4 x float>`")),
    }
}

/// A word, a name with braces in it, or braces alone.
fn name<'s>(node: Node<'_, 's>) -> Parsed<Form<'s>> {
    let Some(braces) = node.parts().next() else { return Ok(Form::Word(node.text())) };
    if braces.span() != node.span() {
        return Ok(Form::Template(pieces(node, 0)?));
    }
    Ok(match bracketed(braces)? {
        Bracketed::One(one) => Form::Computed(Box::new(one)),
        Bracketed::List(fields) => Form::Shape(Shape::Struct { packed: false }, fields),
    })
}

/// The pieces of a name from its byte `done` on.
fn pieces<'s>(node: Node<'_, 's>, mut done: usize) -> Parsed<Vec<Part<'s>>> {
    let Word { text, span } = word(node);
    let fixed = |text: &'s str| (!text.is_empty()).then_some(Part::Text(Cow::Borrowed(text)));
    let mut pieces = Vec::with_capacity(2 * node.parts().count() + 1);
    for part in node.parts() {
        pieces.extend(fixed(&text[done..(part.span().start - span.start) as usize]));
        done = (part.span().end - span.start) as usize;
        if part.kind() == Kind::String {
            pieces.push(Part::Text(string(part)?.into()));
        } else if let Bracketed::One(one) = bracketed(part)? {
            pieces.push(Part::Computed(one));
        } else {
            return Err(Diagnostic::error(part.span(), "`{…}` in a name holds one expression"));
        }
    }
    pieces.extend(fixed(&text[done..]));
    Ok(pieces)
}

fn jump<'s>(node: Node<'_, 's>) -> Parsed<Form<'s>> {
    let mut run = node.parts();
    let keyword = word(run.next().expect("a jump starts with its keyword"));
    let operand = operand(&mut run, 0)?;
    Ok(Form::Apply(Box::new(match operand.form {
        Form::Value(_) => Apply::new(Syntax::new(Form::Word("br"), keyword.span), Some(vec![operand])),
        Form::Apply(call) => Apply { opcode: Some(keyword), ..*call },
        _ => Apply { opcode: Some(keyword), ..Apply::new(operand, None) },
    })))
}

/// `head` with the attributes, operands and successors that follow it.
fn apply<'s>(head: Syntax<'s>, run: &mut Parts<'_, 's>) -> Parsed<Syntax<'s>> {
    let is_suffix =
        |node: Node<'_, '_>| matches!(node.kind(), Kind::Arguments | Kind::Attributes | Kind::Successors);
    if !run.clone().next().is_some_and(is_suffix) {
        return Ok(head);
    }
    let mut span = head.span;
    let mut apply = Box::new(Apply::new(head, None));
    while let Some(suffix) = run.next_if(is_suffix) {
        span = span.to(suffix.span());
        match suffix.kind() {
            Kind::Arguments => apply.template = apply.arguments.replace(list(suffix)?),
            Kind::Attributes => apply.attributes = attributes(suffix)?,
            _ => apply.successors = list(suffix)?,
        }
    }
    checked(Form::Apply(apply), span)
}

pub(super) fn attributes<'s>(node: Node<'_, 's>) -> Parsed<Vec<Attribute<'s>>> {
    let (mut run, mut attributes) = (node.parts(), Vec::new());
    loop {
        let key = run.next_of(Kind::Key).map(first);
        let Some(value) = run.next() else { return Ok(attributes) };
        attributes.push(attribute(key, expression(value)?)?);
    }
}

fn attribute<'s>(key: Option<Node<'_, 's>>, value: Syntax<'s>) -> Parsed<Attribute<'s>> {
    let Some(key) = key else { return Ok(Attribute { key: None, value }) };
    let span = key.span().to(value.span);
    let form = match key.kind() {
        Kind::String => Form::StringAttribute(string(key)?, Box::new(value)),
        Kind::Metadata => Form::Metadata(word(key), Some(Box::new(value))),
        _ => return Ok(Attribute { key: Some(word(key)), value }),
    };
    Ok(Attribute { key: None, value: checked(form, span)? })
}

pub(super) fn string(node: Node<'_, '_>) -> Parsed<String> {
    let quoted = node.text();
    let (mut text, mut rest) = (String::new(), &quoted[1..quoted.len() - 1]);
    while let Some((before, after)) = rest.split_once('\\') {
        let Some((character, length)) = escape(after) else {
            let message = format!("unknown escape `\\{}`", after.chars().next().unwrap_or_default());
            return Err(Diagnostic::error(node.span(), message)
                .help(r#"a string can hold `\n`, `\t`, `\"`, `\\` and `\00` to `\7F`"#));
        };
        text.push_str(before);
        text.push(character);
        rest = &after[length..];
    }
    Ok(text + rest)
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

fn first<'t, 's>(node: Node<'t, 's>) -> Node<'t, 's> {
    node.parts().next().expect("the grammar gives this node a first part")
}
