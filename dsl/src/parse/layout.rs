//! Where items begin and end: an item starts in column 1 and goes on over indented lines.

use std::ops::Range;

use super::MAX_NESTING;
use super::tokens::{BYTE_ORDER_MARK, is_line_break, string_length};

/// No item starts with one of these, so a line that does goes on even in column 1.
const CONTINUATIONS: [&str; 10] = [")", "]", "}", "=>", "<=>", "|", "&&", "\"", "where ", "assume "];

/// The place of one item.
pub(super) struct Chunk {
    /// From its first token to its last.
    pub(super) range: Range<usize>,
    /// The offset of the first bracket that opens past the limit.
    pub(super) too_deep: Option<usize>,
    depth: usize,
}

/// Between the chunks there are only blanks and comments.
pub(super) fn chunks(text: &str) -> Vec<Chunk> {
    let mut chunks = Vec::<Chunk>::new();
    let mut end = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 };
    for line in text[end..].split_inclusive(is_line_break) {
        end += line.len();
        let content = line.trim_start();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        let start = end - content.len();
        let goes_on = content.len() < line.len() || CONTINUATIONS.iter().any(|it| line.starts_with(it));
        if chunks.is_empty() || !goes_on {
            chunks.push(Chunk { range: start..start, too_deep: None, depth: 0 });
        }
        if let Some(chunk) = chunks.last_mut() {
            chunk.add_line(content, start);
        }
    }
    chunks
}

impl Chunk {
    /// The place of an item that is known to be well formed.
    pub(super) fn at(range: Range<usize>) -> Self {
        Chunk { range, too_deep: None, depth: 0 }
    }

    /// Takes in the line that stands at `start`, up to its comment.
    fn add_line(&mut self, line: &str, start: usize) {
        let mut at = 0;
        while let Some(&byte) = line.as_bytes().get(at) {
            match byte {
                b'#' => break,
                b'"' => at += string_length(&line[at..]) - 1,
                b'(' | b'[' | b'{' => {
                    self.depth += 1;
                    if self.depth > MAX_NESTING {
                        self.too_deep.get_or_insert(start + at);
                    }
                }
                b')' | b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            at += 1;
        }
        self.range.end = start + line[..at].trim_end().len();
    }
}
