//! Where items begin and end: an item starts in column 1 and goes on over indented lines.

use super::MAX_NESTING;

pub(super) struct Chunk<'s> {
    pub(super) text: &'s str,
    pub(super) offset: usize,
    pub(super) line: usize,
    /// The comment right above, without its `#`s.
    pub(super) reason: String,
}

pub(super) fn chunks(text: &str) -> Vec<Chunk<'_>> {
    let mut chunks: Vec<Chunk<'_>> = Vec::new();
    let mut comment: Vec<&str> = Vec::new();
    let mut end = 0;
    for (number, line) in text.split_inclusive('\n').enumerate() {
        end += line.len();
        let content = line.trim();
        if let Some(remark) = content.strip_prefix('#') {
            comment.push(remark.strip_prefix(' ').unwrap_or(remark));
            continue;
        }
        // Nothing starts with a closing bracket, so one in column 1 can only go on.
        let continues = line.starts_with(|first: char| first.is_whitespace() || ")]}".contains(first));
        match chunks.last_mut() {
            _ if content.is_empty() => {}
            Some(chunk) if continues => chunk.text = text[chunk.offset..end].trim_end(),
            _ => {
                let offset = end - line.trim_start().len();
                chunks.push(Chunk { text: content, offset, line: number + 1, reason: comment.join("\n") });
            }
        }
        comment.clear();
    }
    chunks
}

pub(super) fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// The bytes outside comments, with their offsets and whether each is inside a string.
fn code(text: &str) -> impl Iterator<Item = (usize, u8, bool)> {
    let (mut comment, mut string, mut escaped) = (false, false, false);
    text.bytes().enumerate().filter_map(move |(offset, byte)| {
        match byte {
            _ if escaped => escaped = false,
            b'\n' => (comment, string) = (false, false),
            b'\\' if string => escaped = true,
            b'"' if !comment => string = !string,
            b'#' if !string => comment = true,
            _ => {}
        }
        (!comment).then_some((offset, byte, string))
    })
}

/// The length of `text` without the blanks and comments at its end.
pub(super) fn code_length(text: &str) -> usize {
    if !text.contains('#') {
        return text.trim_end().len();
    }
    code(text).filter(|(_, byte, _)| !byte.is_ascii_whitespace()).last().map_or(0, |(offset, ..)| offset + 1)
}

/// The offset of the first bracket that opens past the limit.
pub(super) fn too_deep(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    let found = code(text).find(|&(_, byte, string)| {
        match byte {
            b'(' | b'[' | b'{' if !string => depth += 1,
            b')' | b']' | b'}' if !string => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_NESTING
    });
    found.map(|(offset, ..)| offset)
}
