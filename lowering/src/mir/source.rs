//! Source locations, from the metadata of the embedded module.

use engine::Frame;

use super::Mir;
use super::instruction::{Instruction, items};

/// Metadata can have cycles, so at most this many calls, or nested scopes, are followed.
const MAX_FRAMES: usize = 256;

impl<'a> Mir<'a> {
    /// The location of an instruction, then of each call that it was inlined through.
    pub(super) fn source(&self, instruction: &Instruction<'a>) -> Vec<Frame> {
        let first = instruction.notes.iter().find_map(|note| note.strip_prefix("debug-location"));
        let locations =
            std::iter::successors(first.map(str::trim), |location| self.field(location, "inlinedAt"));
        let describe = |location| {
            let scope = self.field(location, "scope")?;
            let scopes = std::iter::successors(Some(scope), |scope| self.field(scope, "scope"));
            let function = scopes.take(MAX_FRAMES).find_map(|scope| self.field(scope, "name"));
            Some(Frame {
                function: function.unwrap_or_default().trim_matches('"').into(),
                file: self.field(self.field(scope, "file")?, "filename")?.trim_matches('"').into(),
                line: self.field(location, "line")?.parse().ok()?,
                column: self.field(location, "column").unwrap_or("0").parse().ok()?,
            })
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
