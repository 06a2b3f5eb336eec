//! Text to a lossless tree, and that to the items which the elaborator reads.

mod errors;
mod expression;
mod item;
mod kind;
mod layout;
mod tokens;
mod tree;

use crate::diagnostic::Diagnostic;
use grammar::{Grammar, Rule};
pub(crate) use item::{item_at, items};
pub use kind::Kind;
pub(crate) use tokens::{BYTE_ORDER_MARK, is_word, tokens};
pub use tree::{Node, Tree};

/// How deep a pattern can nest. Every walk over a pattern recurses, and this bounds them all.
pub const MAX_NESTING: usize = 256;

mod grammar {
    #![allow(unreachable_pub)]

    #[derive(pest_derive::Parser)]
    #[grammar = "grammar.pest"]
    pub(super) struct Grammar;
}

type Parsed<T> = Result<T, Diagnostic>;

pub(crate) const KEYWORDS: [(&str, Rule); 15] = [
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
    ("link", Rule::link),
];

/// The rule of the grammar for an item. `kernels`, `convention` and `link` are not reserved: before an arrow,
/// they are the name of a `def` or an `op`.
fn entry(text: &str) -> Rule {
    let keyword = tokens::first_word(text);
    let has_arrow =
        || tokens::tokens(text, 0..text.len()).any(|(_, token)| matches!(&text[token], "=>" | "<=>"));
    match KEYWORDS.iter().find(|row| row.0 == keyword) {
        Some((_, Rule::kernels | Rule::convention | Rule::link)) if has_arrow() => Rule::rewrite,
        Some(&(_, entry)) => entry,
        None => Rule::rewrite,
    }
}
