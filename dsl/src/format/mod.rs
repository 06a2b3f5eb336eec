//! The formatter. It decides spaces and indentation, and leaves it to the author where lines break.

mod layout;
mod spacing;

use crate::Errors;
use crate::diagnostic::Diagnostic;
use crate::parse::{self, BYTE_ORDER_MARK, Kind, Node, Tree};
use crate::source::{FileId, Source};

const FILE: FileId = FileId::new(0);

/// The text of a file, tidied. It keeps a byte-order mark, and all its lines end as the first one did.
///
/// ```
/// use gpufix_dsl::{Source, format};
///
/// let tidy = format(&Source::new("a.pat", "rule  thaw :freeze( %x )\n=>%x   # Why not?")).unwrap();
/// assert_eq!(tidy, "rule thaw: freeze(%x)\n  => %x # Why not?\n");
/// ```
///
/// # Errors
/// The file's syntax errors, or an item whose meaning hangs on its odd spacing.
pub fn format(source: &Source) -> Result<String, Errors> {
    let mut plain = source.clone();
    plain.normalize();
    let tidy = match tidy(&plain.text) {
        Ok(tidy) => tidy,
        Err(diagnostics) => return Err(Errors { sources: vec![plain], diagnostics }),
    };
    let mut saved = tidy.replace('\n', line_ending(&source.text));
    if source.text.starts_with(BYTE_ORDER_MARK) {
        saved.insert(0, BYTE_ORDER_MARK);
    }
    Ok(saved)
}

fn line_ending(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text.as_bytes()[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

fn tidy(text: &str) -> Result<String, Vec<Diagnostic>> {
    let (tree, mut errors) = (Tree::parse(FILE, text), Vec::new());
    parse::items(&tree, &mut errors);
    if !errors.is_empty() {
        errors.sort_by_key(Diagnostic::span);
        return Err(errors);
    }
    let tidy = layout::file(tree.root());
    match first_change(tree.root(), Tree::parse(FILE, &tidy).root()) {
        None => Ok(tidy),
        Some(item) => Err(vec![
            Diagnostic::error(item.span(), "with the usual spaces, this would mean something else")
                .help("make it plain with parentheses, as in `!(x)` or `(ret) - 1`"),
        ]),
    }
}

/// The first item or comment of `before` that `after` does not have in its place.
fn first_change<'t, 's>(before: Node<'t, 's>, after: Node<'_, '_>) -> Option<Node<'t, 's>> {
    let (old, mut new) = (contents(before), contents(after).into_iter());
    let changed = old.into_iter().find(|&old| !new.next().is_some_and(|new| is_same(old, new)));
    changed.or(new.next().map(|_| before))
}

/// Whether two nodes have the same shape, tokens and comments.
fn is_same(before: Node<'_, '_>, after: Node<'_, '_>) -> bool {
    match before.kind() {
        kind if kind != after.kind() => false,
        Kind::Comment => before.text().trim_end() == after.text(),
        _ if before.children().is_empty() => before.text() == after.text(),
        _ => first_change(before, after).is_none(),
    }
}

fn contents<'t, 's>(node: Node<'t, 's>) -> Vec<Node<'t, 's>> {
    let mut children = node.children();
    children.retain(|child| child.kind() != Kind::Blank);
    children
}
