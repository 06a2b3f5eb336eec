//! The items of a lossless tree, as the elaborator reads them.

use super::expression::{attributes, expression, for_loop, list, string, word};
use super::{Kind, Node, Parsed, Tree, tokens};
use crate::diagnostic::Diagnostic;
use crate::op::Op;
use crate::source::Span;
use crate::syntax::{Apply, Form, Item, ItemKind, Loop, Scope, Syntax, Word};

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

/// One of the [`items`] of a text, without the cost of the others.
pub(crate) fn item_at(text: &str, span: Span, reason: String, line: usize) -> Parsed<Item<'_>> {
    let tree = Tree::of_item(text, span)?;
    item(tree.root().parts().next().expect("the tree has the item"), reason, line)
}

fn remark<'s>(comment: Node<'_, 's>) -> &'s str {
    let text = &comment.text()["#".len()..];
    text.strip_prefix(' ').unwrap_or(text).trim_end()
}

fn item<'s>(node: Node<'_, 's>, reason: String, line: usize) -> Parsed<Item<'s>> {
    let span = node.span();
    let mut contents = Contents::default();
    contents.collect(node)?;
    let Contents { words, expressions, parameters, string, once, loops, scope, guard, assume, equality } =
        contents;
    let (mut words, mut expressions) = (words.into_iter(), expressions.into_iter());
    let mut name = words.next();
    let mut next = || expressions.next().expect("the grammar gives the item this expression");
    let (text, text_span) = string.unwrap_or((String::new(), span));
    let kind = match node.kind() {
        Kind::Fact => ItemKind::Fact { sort: words.next(), default: next() },
        Kind::Stage => ItemKind::Stage,
        Kind::Level => ItemKind::Level,
        Kind::Import => ItemKind::Import { path: text, span: text_span },
        Kind::Link => ItemKind::Link { path: text, span: text_span },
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
    Ok(Item { kind, name, once, loops, scope, guard, assume, reason, line, text: node.text(), span })
}

/// What an item is made of, whichever kind it is.
#[derive(Default)]
struct Contents<'s> {
    words: Vec<Word<'s>>,
    expressions: Vec<Syntax<'s>>,
    parameters: Option<Vec<Syntax<'s>>>,
    string: Option<(String, Span)>,
    once: Option<Span>,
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
                Kind::Keyword if part.text() == "once" => self.once = Some(part.span()),
                Kind::Loop => self.loops.push(for_loop(part)?),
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

fn scope<'s>(node: Node<'_, 's>) -> Parsed<Scope<'s>> {
    let span = node.span();
    let mut scope = Scope { is_introduced: false, kernel: false, function: None, contains: Vec::new(), span };
    let mut wanted = true;
    for part in node.parts() {
        match (part.kind(), part.text()) {
            (Kind::Term, _) => scope.contains.push((expression(part)?, wanted)),
            (Kind::Attributes, _) => {
                let head = Syntax::new(Form::Word("fn"), part.span());
                let function = Apply { attributes: attributes(part)?, ..Apply::new(head, None) };
                scope.function = Some(Syntax::new(Form::Apply(function.into()), part.span()));
            }
            (_, "in") => scope.is_introduced = true,
            (_, "kernel") => scope.kernel = true,
            (_, keyword) => wanted = keyword != "without",
        }
    }
    Ok(scope)
}

/// `illegal load: i128 "…"` reads like a name and a match, but is an opcode and its type.
fn typed_opcode<'s>(name: &mut Option<Word<'s>>, pattern: Syntax<'s>) -> Syntax<'s> {
    let is_opcode = |name: &mut Word<'_>| {
        name.text == "_" || Op::named(name.text).or(Op::symbol_named(name.text)).is_some()
    };
    match name.take_if(|name| is_opcode(name) && pattern.is_type()) {
        Some(Word { text, span }) => {
            let (opcode, whole) = (Syntax::new(Form::Word(text), span), span.to(pattern.span));
            Syntax::new(Form::Typed(opcode.into(), pattern.into()), whole)
        }
        None => pattern,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::FileId;
    use crate::syntax::Attribute;

    fn read(text: &str) -> Item<'_> {
        let mut errors = Vec::new();
        let mut items = items(&Tree::parse(FileId::new(0), text), &mut errors);
        assert_eq!(errors, []);
        items.remove(0)
    }

    /// The actions of a rule, with the name of each form that holds others.
    fn actions(written: &str) -> String {
        let text = format!("_ => {written}");
        let ItemKind::Directed { actions, .. } = read(&text).kind else { panic!("it is no directed rule") };
        Outline(&text).all(&actions)
    }

    struct Outline<'a>(&'a str);

    impl Outline<'_> {
        fn one(&self, syntax: &Syntax<'_>) -> String {
            match &syntax.form {
                Form::Sequence(steps) => format!("Sequence({})", self.all(steps)),
                Form::List(elements) => format!("List({})", self.all(elements)),
                Form::Rest(list) => format!("Rest({})", self.all(list.as_deref())),
                Form::Exit(value) => format!("Exit({})", self.all(value.as_deref())),
                Form::Named(name, value) => format!("Named({} {})", name.text, self.one(value)),
                Form::Typed(value, ty) => format!("Typed({})", self.all([&**value, ty])),
                Form::Comprehension(element, each) => {
                    let names: Vec<_> = each.names.iter().map(|name| name.text).collect();
                    format!("Each({} {names:?} {})", self.one(element), self.one(&each.rows))
                }
                Form::Attributed(name, attributes) => format!("{}{}", name.text, self.brackets(attributes)),
                Form::Metadata(name, node) => {
                    format!("Metadata({} {})", name.text, self.all(node.as_deref()))
                }
                Form::StringAttribute(key, value) => format!("String({key} {})", self.one(value)),
                Form::Apply(apply) => {
                    let arguments = self.all(apply.arguments.iter().flatten());
                    format!("{}{}({arguments})", self.one(&apply.head), self.brackets(&apply.attributes))
                }
                _ => self.0[syntax.span.range()].into(),
            }
        }

        fn all<'a, 's: 'a>(&self, all: impl IntoIterator<Item = &'a Syntax<'s>>) -> String {
            all.into_iter().map(|syntax| self.one(syntax)).collect::<Vec<_>>().join(" ")
        }

        fn brackets(&self, attributes: &[Attribute<'_>]) -> String {
            let one = |Attribute { key, value }: &Attribute<'_>| match key {
                Some(key) => format!("[{}={}]", key.text, self.one(value)),
                None => format!("[{}]", self.one(value)),
            };
            attributes.iter().map(one).collect()
        }
    }

    #[test]
    fn sequences() {
        assert_eq!(actions("(a; %x = b; c); d"), "Sequence(a Named(%x b) c) d");
        assert_eq!(
            actions("(a;); (a; b;); (a # ;\n ); (a,)"),
            "Sequence(a) Sequence(a b) (a # ;\n ) List(a)"
        );
        assert_eq!(actions("(a; br exit; phi %v)"), "Sequence(a Exit(%v))");
        assert_eq!(actions("if(%c, br exit, (br exit; phi 1))"), "if(%c Exit() Exit(1))");
    }

    #[test]
    fn comprehensions() {
        assert_eq!(actions("f(k / 4 for k in K)"), r#"f(Each(k / 4 ["k"] K))"#);
        assert_eq!(
            actions("f(or, (%a: i8 for (k, %a) in %r))"),
            r#"f(or Each(Typed(%a i8) ["k", "%a"] %r))"#
        );
        assert_eq!(actions("..((a; b) for k in g(0, N))"), r#"Rest(Each(Sequence(a b) ["k"] g(0 N)))"#);
        assert_eq!(actions("f(1, ..( a for _ in (1, 2) ))"), r#"f(1 Rest(Each(a ["_"] List(1 2))))"#);
    }

    #[test]
    fn attributes() {
        assert_eq!(actions("f(%d[align = A, readonly]: ptr)"), "f(Typed(%d[align=A][readonly] ptr))");
        assert_eq!(actions(r#"f["a\"" = "b", "c"]"#), r#"f[String(a" "b")]["c"]()"#);
        assert_eq!(actions("f[!a.b, !c = R, k = !x]"), "f[Metadata(!a.b )][Metadata(!c R)][k=!x]()");
        assert_eq!(
            actions("f[result[noundef, align = 4], memory(argmem: read)]"),
            "f[result[noundef][align=4]()][memory(Typed(argmem read))]()"
        );
    }

    #[test]
    fn once() {
        let heading = |text| {
            let item = read(text);
            (item.name.map(|name| name.text), item.once.is_some(), item.loops.len())
        };
        assert_eq!(heading("rule a once: _ => b"), (Some("a"), true, 0));
        assert_eq!(heading("rule once once for k in K: _ => b"), (Some("once"), true, 1));
        assert_eq!(heading("rule once: _ => b"), (Some("once"), false, 0));
    }

    #[test]
    fn a_fact_can_be_a_type() {
        let ItemKind::Fact { sort, default } = read("fact state: type = void").kind else {
            panic!("no fact")
        };
        assert_eq!((sort.map(|sort| sort.text), default.word()), (Some("type"), Some("void")));
    }
}
