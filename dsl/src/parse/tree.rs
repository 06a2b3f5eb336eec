//! The lossless tree of a pattern file.

use std::fmt;
use std::ops::Range;

use pest::Parser;
use pest::Token;

use super::layout::{self, Chunk};
use super::tokens::tokens;
use super::{Grammar, Kind, entry, errors};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

/// A pattern file as it is written, with its comments, its white space and the items that do not parse.
/// Any text has a tree, and the tree's tokens spell that text.
///
/// ```
/// use gpufix_dsl::FileId;
/// use gpufix_dsl::tree::{Kind, Tree};
///
/// let text = "stage early # First.\nfreeze(%x =>\n";
/// let tree = Tree::parse(FileId::new(0), text);
/// let kinds: Vec<_> = tree.root().children().iter().map(|node| node.kind()).collect();
/// assert_eq!(kinds, [Kind::Stage, Kind::Blank, Kind::Comment, Kind::Blank, Kind::Broken, Kind::Blank]);
/// assert_eq!(tree.errors().len(), 1);
/// assert_eq!(tree.root().tokens().iter().map(|token| token.text()).collect::<String>(), text);
/// ```
pub struct Tree<'s> {
    file: FileId,
    text: &'s str,
    /// The nodes that the grammar names, each before its descendants. Blanks, comments and punctuation are
    /// what lies between them, and are divided only for those who ask.
    entries: Vec<Entry>,
    errors: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: Kind,
    start: usize,
    end: usize,
    descendants: usize,
}

/// A part of a [`Tree`]. Unless it is the file or trivia, it neither starts nor ends with trivia.
#[derive(Clone, Copy)]
pub struct Node<'t, 's> {
    tree: &'t Tree<'s>,
    kind: Kind,
    start: usize,
    end: usize,
    descendants: &'t [Entry],
}

/// The children of a node that carry its meaning: all but trivia, punctuation and the fixed pieces of names.
#[derive(Clone)]
pub(crate) struct Parts<'t, 's> {
    tree: &'t Tree<'s>,
    entries: &'t [Entry],
}

impl<'s> Tree<'s> {
    /// Each item is parsed by itself, so a mistake costs only the item that it is in.
    pub fn parse(file: FileId, text: &'s str) -> Self {
        let mut tree = Tree { file, text, entries: Vec::new(), errors: Vec::new() };
        for chunk in layout::chunks(text) {
            if let Err(error) = tree.add_item(&chunk) {
                let Range { start, end } = chunk.range;
                tree.entries.push(Entry { kind: Kind::Broken, start, end, descendants: 0 });
                tree.errors.push(error);
            }
        }
        tree
    }

    /// A tree that has only the item at `span`, and is good only for its [`Node::parts`].
    pub(super) fn of_item(text: &'s str, span: Span) -> Result<Self, Diagnostic> {
        let mut tree = Tree { file: span.file, text, entries: Vec::new(), errors: Vec::new() };
        tree.add_item(&Chunk::at(span.range()))?;
        Ok(tree)
    }

    /// The whole file.
    pub fn root(&self) -> Node<'_, 's> {
        Node { tree: self, kind: Kind::File, start: 0, end: self.text.len(), descendants: &self.entries }
    }

    /// One for each broken item, in order.
    pub fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    fn add_item(&mut self, chunk: &Chunk) -> Result<(), Diagnostic> {
        if let Some(at) = chunk.too_deep {
            return Err(errors::too_deep(self.span(at..at + 1)));
        }
        let item = &self.text[chunk.range.clone()];
        let pairs = Grammar::parse(entry(item), item)
            .map_err(|error| errors::syntax_error(&error, item, self.span(chunk.range.clone())))?;
        let mut open = Vec::new();
        // The end of the last token so far.
        let mut done = chunk.range.start;
        for token in pairs.tokens() {
            match token {
                Token::Start { rule, pos } => {
                    done = chunk.range.start + pos.pos();
                    if let Some(kind) = Kind::of(rule) {
                        open.push(self.entries.len());
                        self.entries.push(Entry { kind, start: done, end: done, descendants: 0 });
                    }
                }
                Token::End { rule, pos } => {
                    let (kind, end) = (Kind::of(rule), chunk.range.start + pos.pos());
                    done = if kind.is_none_or(Kind::is_token) { end } else { self.trim(done..end) };
                    if kind.is_some()
                        && let Some(index) = open.pop()
                    {
                        self.entries[index].descendants = self.entries.len() - index - 1;
                        self.entries[index].end = done;
                    }
                }
            }
        }
        Ok(())
    }

    /// The end of some text without strings, less the trivia there. pest counts that as a rule's own
    /// if it went on to look for an optional part.
    fn trim(&self, range: Range<usize>) -> usize {
        let text = &self.text[range.clone()];
        if !text.contains('#') {
            return range.start + text.trim_end().len();
        }
        let last = tokens(self.text, range.clone()).filter(|(kind, _)| !kind.is_trivia()).last();
        last.map_or(range.start, |(_, token)| token.end)
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }
}

impl<'t, 's> Node<'t, 's> {
    pub fn kind(self) -> Kind {
        self.kind
    }

    pub fn text(self) -> &'s str {
        &self.tree.text[self.start..self.end]
    }

    pub fn span(self) -> Span {
        self.tree.span(self.start..self.end)
    }

    /// In order. They cover the node, unless it is a token and has none.
    pub fn children(self) -> Vec<Self> {
        let mut children = Vec::new();
        if self.kind.is_token() || self.is_name() && self.descendants.is_empty() {
            return children;
        }
        let mut done = self.start;
        for part in self.parts() {
            self.divide(done..part.start, &mut children);
            children.push(part);
            done = part.end;
        }
        self.divide(done..self.end, &mut children);
        children
    }

    /// The nodes below this one that have no children, in order; or itself, if it has none.
    pub fn tokens(self) -> Vec<Self> {
        let (mut found, mut stack) = (Vec::new(), vec![self]);
        while let Some(node) = stack.pop() {
            match node.children() {
                children if children.is_empty() => found.push(node),
                children => stack.extend(children.into_iter().rev()),
            }
        }
        found
    }

    pub(crate) fn parts(self) -> Parts<'t, 's> {
        Parts { tree: self.tree, entries: self.descendants }
    }

    fn is_name(self) -> bool {
        matches!(self.kind, Kind::Name | Kind::Callee)
    }

    /// Adds the tokens of a gap between this node's parts.
    fn divide(self, gap: Range<usize>, children: &mut Vec<Self>) {
        let token = |kind, Range { start, end }| Node { tree: self.tree, kind, start, end, descendants: &[] };
        if self.is_name() && !gap.is_empty() {
            return children.push(token(Kind::Text, gap));
        }
        children.extend(tokens(self.tree.text, gap).map(|(kind, range)| match kind {
            Kind::Text if self.kind != Kind::Broken => token(Kind::Keyword, range),
            _ => token(kind, range),
        }));
    }
}

/// The outline of a node: its kind, and its children or its text.
impl fmt::Debug for Node<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.children() {
            children if children.is_empty() => write!(f, "{:?} {:?}", self.kind, self.text()),
            children => {
                write!(f, "{:?} ", self.kind)?;
                f.debug_list().entries(children).finish()
            }
        }
    }
}

impl<'t, 's> Parts<'t, 's> {
    /// The next part, if it is `wanted`.
    pub(super) fn next_if(&mut self, wanted: impl FnOnce(Node<'t, 's>) -> bool) -> Option<Node<'t, 's>> {
        let (&Entry { kind, start, end, descendants }, rest) = self.entries.split_first()?;
        let (descendants, rest) = rest.split_at(descendants);
        let node = Node { tree: self.tree, kind, start, end, descendants };
        if !wanted(node) {
            return None;
        }
        self.entries = rest;
        Some(node)
    }

    pub(super) fn next_of(&mut self, kind: Kind) -> Option<Node<'t, 's>> {
        self.next_if(|node| node.kind == kind)
    }
}

impl<'t, 's> Iterator for Parts<'t, 's> {
    type Item = Node<'t, 's>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_if(|_| true)
    }
}
