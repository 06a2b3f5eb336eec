//! The lists that refer to a call by its block and its place there, which rewrites shift.

use std::ops::Range;

use engine::ir::{Module, Value};
use rustc_hash::FxHashMap;

use super::Mir;
use super::export::Patch;

const LISTS: [&str; 2] = ["callSites:", "calledGlobals:"];

/// The number after a key, and where it stands in the line.
fn number(line: &str, key: &str) -> Option<(usize, Range<usize>)> {
    let value = line[line.find(key)? + key.len()..].trim_start();
    let digits = &value[..value.find(|it: char| !it.is_ascii_digit()).unwrap_or(value.len())];
    let start = line.len() - value.len();
    Some((digits.parse().ok()?, start..start + digits.len()))
}

impl Mir<'_> {
    /// Corrects each entry, and drops one whose call is gone. `added` instructions start the function.
    pub(super) fn patch_calls(&self, module: &Module, function: Value, added: usize, patch: &mut Patch) {
        let entries = self.call_entries(self.functions[&function].lines.clone());
        let mut places = FxHashMap::default();
        for block in module.children(function).take_while(|_| !entries.is_empty()) {
            let written = &self.blocks[&block];
            let debug = || written.debug.iter().map(|record| record.line);
            let mut old: Vec<_> = debug().chain(written.instructions.iter().copied()).collect();
            old.sort_unstable();
            let debug: Vec<_> = debug().filter(|line| patch.replaced.get(line) != Some(&None)).collect();
            let first = if module.previous(block).is_none() { added } else { 0 };
            for (place, instruction) in (first..).zip(module.children(block)) {
                let record = &self.records[&instruction];
                if let Some(old) = record.identity.and_then(|line| old.binary_search(&line).ok()) {
                    let new = place + debug.partition_point(|&line| line < record.line);
                    places.insert((written.written.number as usize, old), new);
                }
            }
        }
        for entry in entries {
            let field =
                |key| entry.clone().find_map(|line| Some((line, number(self.file.lines[line], key)?)));
            let Some(((_, (block, _)), (line, (old, digits)))) = field(" bb:").zip(field(" offset:")) else {
                continue;
            };
            match places.get(&(block, old)) {
                Some(&new) if new == old => {}
                Some(new) => {
                    let mut text = self.file.lines[line].trim_end_matches(['\r', '\n']).to_owned();
                    text.replace_range(digits, &new.to_string());
                    patch.replaced.insert(line, Some(text));
                }
                None => patch.replaced.extend(entry.map(|line| (line, None))),
            }
        }
    }

    /// The lines of each entry. The first entry of a list tells how the others start.
    fn call_entries(&self, document: Range<usize>) -> Vec<Range<usize>> {
        let (lines, mut entries) = (&self.file.lines, Vec::<Range<usize>>::new());
        for key in document.clone().filter(|&line| LISTS.contains(&lines[line].trim_end())) {
            let mut list =
                (key + 1..document.end).take_while(|&line| lines[line].starts_with([' ', '-'])).peekable();
            let Some(dash) = list.peek().and_then(|&first| lines[first].split_inclusive('-').next()) else {
                continue;
            };
            for line in list {
                match entries.last_mut() {
                    Some(entry) if !lines[line].starts_with(dash) => entry.end = line + 1,
                    _ => entries.push(line..line + 1),
                }
            }
        }
        entries
    }
}
