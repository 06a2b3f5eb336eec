//! Source locations, from the metadata of the embedded module.

use super::Mir;
use super::instruction::{Instruction, items};

/// Metadata can have cycles, so at most this many calls are followed.
const MAX_FRAMES: usize = 256;

impl<'a> Mir<'a> {
    /// `file:line:column` of an instruction, then of each call that it was inlined through.
    pub(super) fn source(&self, instruction: &Instruction<'a>) -> Vec<String> {
        let first = instruction.notes.iter().find_map(|note| note.strip_prefix("debug-location"));
        let locations =
            std::iter::successors(first.map(str::trim), |location| self.field(location, "inlinedAt"));
        let describe = |location| {
            let file = self.field(self.field(self.field(location, "scope")?, "file")?, "filename")?;
            let (line, column) =
                (self.field(location, "line")?, self.field(location, "column").unwrap_or("0"));
            Some(format!("{}:{line}:{column}", file.trim_matches('"')))
        };
        locations.take(MAX_FRAMES).filter_map(describe).collect()
    }

    /// A field of a node, which is written out or named as `!7`.
    fn field(&self, node: &'a str, name: &str) -> Option<&'a str> {
        let nodes = self.metadata.get_or_init(|| {
            self.file
                .module_lines()
                .filter(|line| line.starts_with('!'))
                .filter_map(|line| line.split_once(" = "))
                .collect()
        });
        let fields = nodes.get(node).unwrap_or(&node).split_once('(')?.1.strip_suffix(')')?;
        items(fields)
            .ok()?
            .into_iter()
            .find_map(|field| Some(field.strip_prefix(name)?.strip_prefix(':')?.trim()))
    }
}
