//! Text to items. Each item is parsed by itself, so one run finds every syntax error in a file.

mod errors;
mod expression;
mod layout;

use pest::Parser;
use pest::iterators::Pair;
use typed_arena::Arena;

use crate::diagnostic::Diagnostic;
use crate::op::Op;
use crate::source::{FileId, Span};
use crate::syntax::{Form, Item, ItemKind, Loop, Scope, Syntax, Word};
use grammar::{Grammar, Rule};
use layout::Chunk;

/// How deep a pattern can nest. Every walk over a pattern recurses, and this bounds them all.
pub const MAX_NESTING: usize = 256;

mod grammar {
    #![allow(unreachable_pub)]

    #[derive(pest_derive::Parser)]
    #[grammar = "grammar.pest"]
    pub(super) struct Grammar;
}

type Parsed<T> = Result<T, Diagnostic>;

pub(crate) const KEYWORDS: [(&str, Rule); 14] = [
    ("rule", Rule::rewrite),
    ("fact", Rule::fact),
    ("stage", Rule::stage),
    ("level", Rule::level),
    ("import", Rule::import),
    ("def", Rule::def),
    ("op", Rule::op),
    ("effects", Rule::effects),
    ("model", Rule::model),
    ("cost", Rule::cost),
    ("illegal", Rule::legality),
    ("warn", Rule::legality),
    ("kernels", Rule::kernels),
    ("convention", Rule::convention),
];

/// The rule of the grammar for an item. `kernels` and `convention` are not reserved: before an arrow, they
/// are the name of a `def` or an `op`.
fn entry(text: &str) -> Rule {
    let keyword = layout::first_word(text);
    let has_arrow = || text.split('"').step_by(2).any(|code| code.contains("=>"));
    match KEYWORDS.iter().find(|row| row.0 == keyword) {
        Some((_, Rule::kernels | Rule::convention)) if has_arrow() => Rule::rewrite,
        Some(&(_, entry)) => entry,
        None => Rule::rewrite,
    }
}

/// The items of a file that parse. The others go to `errors`.
pub(crate) fn items<'s>(
    file: FileId,
    written: &str,
    texts: &'s Arena<String>,
    errors: &mut Vec<Diagnostic>,
) -> impl Iterator<Item = Box<Item<'s>>> + use<'s> {
    let (code, chunks) = layout::chunks(written);
    let code: &'s str = texts.alloc(code);
    let mut items = Vec::with_capacity(chunks.len());
    for chunk in chunks {
        let (text, written) = (&code[chunk.range.clone()], &written[chunk.range.clone()]);
        match (Reader { file, offset: chunk.range.start }).item(text, written, chunk) {
            Ok(item) => items.push(Box::new(item)),
            Err(error) => errors.push(error),
        }
    }
    items.into_iter()
}

/// Turns the pairs of one item into syntax.
struct Reader {
    file: FileId,
    /// Where the item starts in its file.
    offset: usize,
}

impl Reader {
    fn span_of(&self, start: usize, end: usize) -> Span {
        Span { file: self.file, start: (self.offset + start) as u32, end: (self.offset + end) as u32 }
    }

    fn span(&self, pair: &Pair<'_, Rule>) -> Span {
        self.word(pair).span
    }

    /// pest counts the blanks after a rule's last token as the rule's; they are left out.
    fn word<'s>(&self, pair: &Pair<'s, Rule>) -> Word<'s> {
        let span = pair.as_span();
        let text = span.as_str().trim_ascii_end();
        Word { text, span: self.span_of(span.start(), span.start() + text.len()) }
    }

    fn item<'s>(&self, text: &'s str, written: &str, chunk: Chunk) -> Parsed<Item<'s>> {
        if let Some(at) = chunk.too_deep.map(|at| at - self.offset) {
            return Err(errors::too_deep(self.span_of(at, at + 1)));
        }
        let (keyword, entry) = (layout::first_word(text), entry(text));
        let mut pairs =
            Grammar::parse(entry, text).map_err(|error| self.syntax_error(&error, text, written))?;
        let pair = pairs.next().expect("a parse that succeeds has its entry rule");
        let span = self.span(&pair);

        let mut parts = Parts::default();
        pair.into_inner().try_for_each(|pair| self.collect(pair, &mut parts))?;
        let Parts { words, expressions, parameters, string, loops, scope, guard, assume, equality } = parts;
        let (mut words, mut expressions) = (words.into_iter(), expressions.into_iter());
        let mut name = words.next();
        let mut next = || expressions.next().expect("the grammar gives the item this expression");
        let (text, text_span) = string.unwrap_or((String::new(), span));
        let kind = match entry {
            Rule::fact => ItemKind::Fact { sort: words.next(), default: next() },
            Rule::stage => ItemKind::Stage,
            Rule::level => ItemKind::Level,
            Rule::import => ItemKind::Import { path: text, span: text_span },
            Rule::kernels => ItemKind::Kernels(name.take().into_iter().chain(words).collect()),
            Rule::convention => ItemKind::Convention(name.take().expect("a convention has a name")),
            Rule::def | Rule::op => ItemKind::Def { parameters, body: next(), source: entry == Rule::op },
            Rule::effects => ItemKind::Effects { callee: next(), effects: expressions.collect() },
            Rule::model => ItemKind::Model { call: next(), meaning: next() },
            Rule::cost => ItemKind::Cost { pattern: next(), price: next() },
            Rule::legality => {
                let pattern = if loops.is_empty() { typed_opcode(&mut name, next()) } else { next() };
                ItemKind::Illegal { pattern, why: text, fatal: keyword == "illegal" }
            }
            _ if equality => ItemKind::Equality([next(), next()]),
            _ => ItemKind::Directed { pattern: next(), actions: expressions.collect() },
        };
        Ok(Item { kind, name, loops, scope, guard, assume, reason: chunk.reason, line: chunk.line, span })
    }

    fn collect<'s>(&self, pair: Pair<'s, Rule>, parts: &mut Parts<'s>) -> Parsed<()> {
        match pair.as_rule() {
            Rule::word | Rule::label | Rule::metadata => parts.words.push(self.word(&pair)),
            Rule::term => parts.expressions.push(self.expression(pair)?),
            Rule::arguments => parts.parameters = Some(self.list(pair)?),
            Rule::string | Rule::why => parts.string = Some((self.string(&pair)?, self.span(&pair))),
            Rule::loop_ => parts.loops.push(self.table_loop(pair)?),
            Rule::scope => parts.scope = Some(self.scope(pair)?),
            Rule::guard if parts.guard.is_some() => {
                return Err(
                    Diagnostic::error(self.span(&pair), "a second `where`").help("join the two with `&&`")
                );
            }
            Rule::guard => parts.guard = self.last_term(pair)?,
            Rule::assume => {
                parts.assume = pair.into_inner().last().map(|why| self.string(&why)).transpose()?
            }
            Rule::both_ways => parts.equality = true,
            Rule::exit => {
                let span = self.span(&pair);
                parts.expressions.push(Syntax::new(Form::Exit(self.last_term(pair)?.map(Box::new)), span));
            }
            Rule::table | Rule::directed | Rule::equality => {
                pair.into_inner().try_for_each(|pair| self.collect(pair, parts))?
            }
            _ => {}
        }
        Ok(())
    }

    fn last_term<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Option<Syntax<'s>>> {
        let term = pair.into_inner().find(|pair| pair.as_rule() == Rule::term);
        term.map(|term| self.expression(term)).transpose()
    }

    fn table_loop<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Loop<'s>> {
        let mut inner = pair.into_inner();
        let rows = self.expression(inner.next_back().expect("a loop ends in its rows"))?;
        let names = inner.filter(|pair| pair.as_rule() == Rule::word).map(|pair| self.word(&pair)).collect();
        Ok(Loop { names, rows })
    }

    fn scope<'s>(&self, pair: Pair<'s, Rule>) -> Parsed<Scope<'s>> {
        let mut scope = Scope { kernel: false, contains: Vec::new(), span: self.span(&pair) };
        let mut wanted = true;
        for pair in pair.into_inner() {
            match pair.as_rule() {
                Rule::kw_kernel => scope.kernel = true,
                Rule::term => scope.contains.push((self.expression(pair)?, wanted)),
                rule => wanted = rule != Rule::kw_without,
            }
        }
        Ok(scope)
    }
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

/// What an item is made of, whichever kind it is.
#[derive(Default)]
struct Parts<'s> {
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
