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
        let (mut string, mut length) = (false, line.len());
        let copy = &mut code[start..start + line.len()];
        copy.copy_from_slice(line.as_bytes());
        for (index, byte) in line.bytes().enumerate().filter(|(_, byte)| is_mark(*byte)) {
            match byte {
                b'"' if string
                    && line[..index].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1 => {}
                b'"' => string = !string,
                _ if string => {}
                b'#' => {
                    length = index;
                    break;
                }
                b'(' | b'[' | b'{' => {
                    self.depth += 1;
                    self.too_deep = self.too_deep.or((self.depth > MAX_NESTING).then_some(start + index));
                }
                b')' | b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {
                    let blank = line[index..].chars().next().filter(|character| character.is_whitespace());
                    copy[index..][..blank.map_or(0, char::len_utf8)].fill(b' ');
                }
            }
        }
        copy[length..].fill(b' ');
        if let Some(code) = Some(line[..length].trim_end()).filter(|code| !code.is_empty()) {
            self.range.end = start + code.len();
        }
    }
}

/// Whether a byte can be a quote, a bracket, or the start of a comment or of a blank that is no space.
fn is_mark(byte: u8) -> bool {
    matches!(byte, b'"' | b'#' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | ..b' ' | 0xc0..)
}

pub(super) fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}
