//! Between offsets in bytes and an editor's positions, which count lines and units of UTF-16.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(crate) line: usize,
    pub(crate) character: usize,
}

pub(crate) struct Lines<'s> {
    /// It is normalized, which moves no position but those after a byte-order mark.
    text: &'s str,
    starts: Vec<usize>,
    /// Whether the editor's text starts with a byte-order mark. Most editors hide it.
    has_mark: bool,
}

impl<'s> Lines<'s> {
    pub(crate) fn new(text: &'s str, has_mark: bool) -> Self {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Lines { text, starts, has_mark }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub(crate) fn offset(&self, position: Position) -> u32 {
        let Some(&start) = self.starts.get(position.line) else { return self.text.len() as u32 };
        let mut units = self.hidden_units(position.line);
        let end = self.text[start..].find(|character: char| {
            units += character.len_utf16();
            character == '\n' || units > position.character
        });
        end.map_or(self.text.len(), |length| start + length) as u32
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let units = self.text[self.starts[line]..offset].encode_utf16().count();
        Position { line, character: self.hidden_units(line) + units }
    }

    pub(crate) fn range(&self, range: Range<usize>) -> Value {
        json!({"start": self.position(range.start), "end": self.position(range.end)})
    }

    fn hidden_units(&self, line: usize) -> usize {
        usize::from(self.has_mark && line == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_offset_comes_back() {
        let text = "é😀a\n\n€";
        for lines in [Lines::new(text, false), Lines::new(text, true)] {
            for offset in (0..=text.len()).filter(|&offset| text.is_char_boundary(offset)) {
                assert_eq!(lines.offset(lines.position(offset)) as usize, offset);
            }
        }
    }

    #[test]
    fn a_position_that_the_text_lacks_is_the_nearest_before_it() {
        let lines = Lines::new("é😀a\nb", false);
        let offsets = [(0, 2), (0, 9), (1, 9), (7, 0)]
            .map(|(line, character)| lines.offset(Position { line, character }));
        assert_eq!(offsets, [2, 7, 9, 9]);
    }
}
