//! Where a space stands within a line.

use crate::parse::{Kind, Node};

/// `left` and `right` are neighbours among the children of `parent`.
pub(super) fn needs_space(parent: Node<'_, '_>, left: Node<'_, '_>, right: Node<'_, '_>) -> bool {
    if right.kind() == Kind::Comment {
        return true;
    }
    let is_one_word = matches!(parent.kind(), Kind::Name | Kind::Callee | Kind::Rest);
    let holds_next = match left.kind() {
        Kind::Punctuation => matches!(left.text(), "(" | "[" | "{" | "<"),
        Kind::Prefix => matches!(left.text(), "!" | "-"),
        _ => false,
    };
    let holds_previous = match right.kind() {
        Kind::Arguments | Kind::Attributes => true,
        Kind::Punctuation => matches!(right.text(), "," | ";" | ":" | ">") || is_closing(right),
        Kind::Operator => right.text() == ":",
        _ => false,
    };
    !(is_one_word || holds_next || holds_previous)
}

/// The `>` of a vector is not counted: in column 1 it would start an item.
pub(super) fn is_closing(token: Node<'_, '_>) -> bool {
    token.kind() == Kind::Punctuation && matches!(token.text(), ")" | "]" | "}")
}
