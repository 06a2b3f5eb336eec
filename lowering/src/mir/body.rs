//! The blocks of a function's body, as they are written.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::file::File;
use super::instruction::{self, Instruction, block_number};
use crate::Error;

/// What a label says of a block that control can enter without a branch.
const INDIRECT_TARGETS: [&str; 2] = ["landing-pad", "inlineasm-br-indirect-target"];

#[derive(Default)]
pub(super) struct Block<'a> {
    pub(super) number: u32,
    /// As in `bb.3.loop`.
    pub(super) name: &'a str,
    pub(super) is_indirect_target: bool,
    /// From the label to the last line that is more than a comment.
    pub(super) lines: Range<usize>,
    /// If there are none, LLVM infers the successors.
    pub(super) successor_lines: Vec<usize>,
    /// Each with its line, and as it is written.
    pub(super) successors: Vec<(usize, &'a str)>,
    pub(super) live_in: Vec<&'a str>,
    pub(super) instructions: Vec<Line<'a>>,
    pub(super) bundles: Vec<Bundle>,
}

impl Block<'_> {
    pub(super) fn opens_bundle(&self, line: usize) -> bool {
        self.bundles.binary_search_by_key(&line, |bundle| bundle.opening).is_ok()
    }
}

/// The lines of its `{` and of its `}`.
pub(super) struct Bundle {
    pub(super) opening: usize,
    pub(super) closing: usize,
}

pub(super) struct Line<'a> {
    pub(super) line: usize,
    pub(super) syntax: Instruction<'a>,
    /// Whether it is in a bundle, after the instruction that opens it.
    pub(super) is_bundled: bool,
}

#[derive(Default)]
struct Reader<'a> {
    blocks: Vec<Block<'a>>,
    numbers: FxHashSet<u32>,
    /// The line that opened the present bundle.
    bundle: Option<usize>,
}

pub(super) fn read<'a>(file: &File<'a>, body: Range<usize>) -> Result<Vec<Block<'a>>, Error> {
    let mut reader = Reader::default();
    for line in body {
        reader.line(line, file.lines[line]).map_err(|why| file.error(line, why))?;
    }
    match reader.bundle {
        Some(line) => Err(file.error(line, "this bundle has no `}`")),
        None => Ok(reader.blocks),
    }
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: usize, text: &'a str) -> Result<(), String> {
        let code = instruction::code(text)?;
        if code.is_empty() {
            return Ok(());
        } else if code.starts_with("bb.") {
            self.label(line, code)?;
        }
        let block = self.blocks.last_mut().ok_or("expected the label of a block, such as `bb.0:`")?;
        block.lines.end = line + 1;
        let list = |key: &str| code.strip_prefix(key)?.trim_start().strip_prefix(':');
        if let Some(list) = list("successors") {
            if !block.instructions.is_empty() {
                return Err("`successors:` must come before the instructions".into());
            }
            block.successor_lines.push(line);
            block.successors.extend(instruction::items(list)?.into_iter().map(|item| (line, item)));
        } else if let Some(list) = list("liveins") {
            block.live_in.extend(instruction::items(list)?.into_iter().filter_map(|it| it.split(':').next()));
        } else if code == "}" {
            let opening = self.bundle.take().ok_or("this `}` closes no bundle")?;
            block.bundles.push(Bundle { opening, closing: line });
        } else if line != block.lines.start {
            let (opener, is_bundled) = (code.strip_suffix('{'), self.bundle.is_some());
            if opener.is_some() && self.bundle.replace(line).is_some() {
                return Err("a bundle cannot hold another".into());
            }
            let syntax = Instruction::parse(opener.unwrap_or(code).trim_end())?;
            block.instructions.push(Line { line, syntax, is_bundled });
        }
        Ok(())
    }

    fn label(&mut self, line: usize, code: &'a str) -> Result<(), String> {
        let (number, label) =
            block_number(code).zip(code.strip_suffix(':')).ok_or("expected a label, such as `bb.0:`")?;
        if self.bundle.is_some() {
            return Err("the bundle above has no `}`".into());
        } else if !self.numbers.insert(number) {
            return Err(format!("there is already a block `bb.{number}`"));
        }
        let (name, attributes) = label.split_once('(').unwrap_or((label, ""));
        let attributes = instruction::items(attributes.trim_end().strip_suffix(')').unwrap_or_default())?;
        let is_indirect_target = attributes.iter().any(|attribute| INDIRECT_TARGETS.contains(attribute));
        self.blocks.push(Block {
            number,
            name: name.trim_end(),
            is_indirect_target,
            lines: line..line,
            ..Block::default()
        });
        Ok(())
    }
}
