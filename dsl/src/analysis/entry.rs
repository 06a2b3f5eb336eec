//! The items of a file, as its table of contents shows them.

use crate::parse::{KEYWORDS, Kind, Node, Tree};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: Kind,
    pub span: Span,
    /// Of a broken item, it is the word after the keyword.
    pub name: Option<Span>,
}

/// One for each item, broken or not.
pub fn entries(tree: &Tree<'_>) -> Vec<Entry> {
    tree.root().parts().map(|item| Entry { kind: item.kind(), span: item.span(), name: name(item) }).collect()
}

pub(super) fn name(item: Node<'_, '_>) -> Option<Span> {
    if item.kind() != Kind::Broken {
        return item.parts().find(|part| part.kind() == Kind::Word).map(Node::span);
    }
    let mut tokens = item.children().into_iter().filter(|token| !token.kind().is_trivia());
    tokens.next().filter(|first| KEYWORDS.iter().any(|row| row.0 == first.text()))?;
    tokens.next().filter(|word| word.kind() == Kind::Text && word.text() != "for").map(Node::span)
}
