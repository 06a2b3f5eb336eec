//! The items of a lossless tree, as the elaborator reads them.

use super::expression::{expression, list, string, word};
use super::{Kind, Node, Parsed, Tree, tokens};
use crate::diagnostic::Diagnostic;
use crate::op::Op;
use crate::source::Span;
use crate::syntax::{Form, Item, ItemKind, Loop, Scope, Syntax, Word};

/// The items that are well formed. What is wrong with the others goes to `errors`. Lines must end in `\n`.
pub(crate) fn items<'s>(tree: &Tree<'s>, errors: &mut Vec<Diagnostic>) -> Vec<Item<'s>> {
    errors.extend_from_slice(tree.errors());
    let mut items = Vec::new();
    let mut line = 1;
    // The lines that hold only a comment, since the last that was empty or had code.
    let mut above = Vec::new();
    let mut last_code_line = 0;
    for node in tree.root().children() {
        let breaks = node.text().bytes().filter(|&byte| byte == b'\n').count();
        match node.kind() {
            Kind::Comment if line > last_code_line => above.push(remark(node)),
            Kind::Blank if breaks > 1 => above.clear(),
            Kind::Comment | Kind::Blank => {}
            kind => {
                if kind != Kind::Broken {
                    match item(node, above.join("\n"), line) {
                        Ok(item) => items.push(item),
                        Err(error) => errors.push(error),
                    }
                }
                above.clear();
                last_code_line = line + breaks;
            }
        }
        line += breaks;
    }
    items
}

fn remark<'s>(comment: Node<'_, 's>) -> &'s str {
    let text = &comment.text()["#".len()..];
    text.strip_prefix(' ').unwrap_or(text).trim_end()
}

fn item<'s>(node: Node<'_, 's>, reason: String, line: usize) -> Parsed<Item<'s>> {
    let span = node.span();
    let mut contents = Contents::default();
    contents.collect(node)?;
    let Contents { words, expressions, parameters, string, loops, scope, guard, assume, equality } = contents;
    let (mut words, mut expressions) = (words.into_iter(), expressions.into_iter());
    let mut name = words.next();
    let mut next = || expressions.next().expect("the grammar gives the item this expression");
    let (text, text_span) = string.unwrap_or((String::new(), span));
    let kind = match node.kind() {
        Kind::Fact => ItemKind::Fact { sort: words.next(), default: next() },
        Kind::Stage => ItemKind::Stage,
        Kind::Level => ItemKind::Level,
        Kind::Import => ItemKind::Import { path: text, span: text_span },
        Kind::Kernels => ItemKind::Kernels(name.take().into_iter().chain(words).collect()),
        Kind::Convention => ItemKind::Convention(name.take().expect("a convention has a name")),
        Kind::Def => ItemKind::Def { parameters, body: next(), source: false },
        Kind::Op => ItemKind::Def { parameters, body: next(), source: true },
        Kind::Effects => ItemKind::Effects { callee: next(), effects: expressions.collect() },
        Kind::Model => ItemKind::Model { call: next(), meaning: next() },
        Kind::Cost => ItemKind::Cost { pattern: next(), price: next() },
        Kind::Legality => {
            let pattern = if loops.is_empty() { typed_opcode(&mut name, next()) } else { next() };
            ItemKind::Illegal { pattern, why: text, fatal: tokens::first_word(node.text()) == "illegal" }
        }
        _ if equality => ItemKind::Equality([next(), next()]),
        _ => ItemKind::Directed { pattern: next(), actions: expressions.collect() },
    };
    Ok(Item { kind, name, loops, scope, guard, assume, reason, line, span })
}

/// What an item is made of, whichever kind it is.
#[derive(Default)]
struct Contents<'s> {
    words: Vec<Word<'s>>,
    expressions: Vec<Syntax<'s>>,
    parameters: Option<Vec<Syntax<'s>>>,
    string: Option<(String, Span)>,
    loops: Vec<Loop<'s>>,
    scope: Option<Scope<'s>>,
    guard: Option<Syntax<'s>>,
    assume: Option<String>,
    equality: bool,
}

impl<'s> Contents<'s> {
    fn collect(&mut self, node: Node<'_, 's>) -> Parsed<()> {
        for part in node.parts() {
            match part.kind() {
                Kind::Word | Kind::Metadata => self.words.push(word(part)),
                Kind::Term | Kind::Exit => self.expressions.push(expression(part)?),
                Kind::Arguments => self.parameters = Some(list(part)?),
                Kind::String => self.string = Some((string(part)?, part.span())),
                Kind::Loop => self.loops.push(table_loop(part)?),
                Kind::Scope => self.scope = Some(scope(part)?),
                Kind::Guard if self.guard.is_some() => {
                    return Err(
                        Diagnostic::error(part.span(), "a second `where`").help("join the two with `&&`")
                    );
                }
                Kind::Guard => self.guard = part.parts().last().map(expression).transpose()?,
                Kind::Assume => self.assume = part.parts().last().map(string).transpose()?,
                Kind::Table | Kind::Directed => self.collect(part)?,
                Kind::Equality => {
                    self.equality = true;
                    self.collect(part)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn table_loop<'s>(node: Node<'_, 's>) -> Parsed<Loop<'s>> {
    let names = node.parts().filter(|part| part.kind() == Kind::Word).map(word).collect();
    let rows = node.parts().last().expect("a loop ends in its rows");
    Ok(Loop { names, rows: expression(rows)? })
}

fn scope<'s>(node: Node<'_, 's>) -> Parsed<Scope<'s>> {
    let mut scope = Scope { kernel: false, contains: Vec::new(), span: node.span() };
    let mut wanted = true;
    for part in node.parts() {
        match (part.kind(), part.text()) {
            (Kind::Term, _) => scope.contains.push((expression(part)?, wanted)),
            (_, "kernel") => scope.kernel = true,
            (_, keyword) => wanted = keyword != "without",
        }
    }
    Ok(scope)
}

/// `illegal load: i128 "…"` reads like a name and a match, but is an opcode and its type.
fn typed_opcode<'s>(name: &mut Option<Word<'s>>, pattern: Syntax<'s>) -> Syntax<'s> {
    let is_opcode = |name: &mut Word<'_>| name.text == "_" || Op::named(name.text).is_some();
    match name.take_if(|name| is_opcode(name) && pattern.is_type()) {
        Some(Word { text, span }) => {
            let (opcode, whole) = (Syntax::new(Form::Word(text), span), span.to(pattern.span));
            Syntax::new(Form::Typed(opcode.into(), pattern.into()), whole)
        }
        None => pattern,
    }
}
