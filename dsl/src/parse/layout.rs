//! Where items begin and end: an item starts in column 1 and goes on over indented lines.

use std::ops::Range;

use super::MAX_NESTING;

/// No item starts with one of these, so a line that does goes on even in column 1.
const CONTINUATIONS: [&str; 10] = [")", "]", "}", "=>", "<=>", "|", "&&", "\"", "where ", "assume "];

/// The place of one item.
pub(super) struct Chunk {
    pub(super) range: Range<usize>,
    pub(super) line: usize,
    /// The comment right above, without its `#`s.
    pub(super) reason: String,
    /// The offset of the first bracket that opens past the limit.
    pub(super) too_deep: Option<usize>,
    depth: usize,
}

/// The items of a file, and a copy of it in which each byte of a comment, a line break or a blank
/// is a space. A string that its line leaves open keeps the line break, which the grammar refuses.
pub(super) fn chunks(text: &str) -> (String, Vec<Chunk>) {
    let mut code = vec![b' '; text.len()];
    let (mut chunks, mut comment, mut end) = (Vec::<Chunk>::new(), Vec::new(), 0);
    for (number, line) in text.split_inclusive('\n').enumerate() {
        end += line.len();
        let content = line.trim_start();
        if let Some(remark) = content.strip_prefix('#') {
            comment.push(remark.strip_prefix(' ').unwrap_or(remark).trim_end());
            continue;
        }
        let start = end - content.len();
        let goes_on = content.len() < line.len() || CONTINUATIONS.iter().any(|it| line.starts_with(it));
        if !content.is_empty() && (chunks.is_empty() || !goes_on) {
            let (range, reason) = (start..start, comment.join("\n"));
            chunks.push(Chunk { range, line: number + 1, reason, too_deep: None, depth: 0 });
        }
        if let Some(chunk) = chunks.last_mut() {
            chunk.add_line(content, start, &mut code);
        }
        comment.clear();
    }
    (String::from_utf8(code).expect("characters are copied whole"), chunks)
}

impl Chunk {
    /// Copies the code of the line that stands at `start`.
    fn add_line(&mut self, line: &str, start: usize, code: &mut [u8]) {
        let (mut string, mut escaped) = (false, false);
        for (index, character) in line.char_indices() {
            match character {
                _ if escaped => escaped = false,
                '"' => string = !string,
                _ if string => escaped = character == '\\',
                '#' => break,
                '(' | '[' | '{' => {
                    self.depth += 1;
                    self.too_deep = self.too_deep.or((self.depth > MAX_NESTING).then_some(start + index));
                }
                ')' | ']' | '}' => self.depth = self.depth.saturating_sub(1),
                _ if character.is_whitespace() => continue,
                _ => {}
            }
            self.range.end = start + index + character.encode_utf8(&mut code[start + index..]).len();
        }
    }
}

pub(super) fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}
