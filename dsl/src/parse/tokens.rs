//! Divides text that no rule of the grammar has named: what stands between nodes, and broken items.

use std::ops::Range;

use super::Kind;

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

/// The punctuation of more than one character.
const SYMBOLS: [&str; 3] = ["<=>", "=>", ".."];

/// The tokens of `text[range]`, which together cover it. A word is [`Kind::Text`].
pub(crate) fn tokens(text: &str, range: Range<usize>) -> impl Iterator<Item = (Kind, Range<usize>)> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let rest = &text[start..range.end];
        let (kind, length) = if start == 0 && rest.starts_with(BYTE_ORDER_MARK) {
            (Kind::Blank, BYTE_ORDER_MARK.len_utf8())
        } else {
            first_token(rest)?
        };
        start += length;
        Some((kind, start - length..start))
    })
}

fn first_token(text: &str) -> Option<(Kind, usize)> {
    let run = |belongs: fn(char) -> bool| text.find(|it| !belongs(it)).unwrap_or(text.len());
    Some(match text.chars().next()? {
        '#' => (Kind::Comment, run(|it| !is_line_break(it))),
        '"' => (Kind::String, string_length(text)),
        first if first.is_whitespace() => (Kind::Blank, run(char::is_whitespace)),
        first if is_word(first) => (Kind::Text, run(is_word)),
        first => {
            let symbol = SYMBOLS.iter().find(|symbol| text.starts_with(**symbol));
            (Kind::Punctuation, symbol.map_or(first.len_utf8(), |symbol| symbol.len()))
        }
    })
}

/// Of the string that `text` starts with. One that is not closed ends with its line.
pub(super) fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            b'\n' | b'\r' => return at,
            b'"' if !is_escaped => return at + 1,
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    text.len()
}

pub(super) fn first_word(text: &str) -> &str {
    text.split(|it| !is_word(it)).next().unwrap_or_default()
}

pub(super) fn is_line_break(character: char) -> bool {
    character == '\n' || character == '\r'
}

pub(crate) fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
