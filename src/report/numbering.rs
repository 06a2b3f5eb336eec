//! Gives the unnamed values of a rewritten module the numbers that they had before.
//!
//! LLVM numbers values, metadata and attribute groups afresh each time it prints, so one new
//! instruction would make every later line differ. The new numbers are a one-to-one renaming, so a
//! bad guess can make a diff longer but never hide a change.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::diff;

/// The function that a number belongs to, if it is local, and its sigil.
type Space<'a> = (&'a str, u8);

struct Line<'a> {
    text: &'a str,
    numbers: Vec<(Range<usize>, Space<'a>, u64)>,
    /// Whether its first number is that of the value or block that it defines.
    defines: bool,
}

#[derive(Default)]
struct Renaming<'a> {
    old: HashMap<(Space<'a>, u64), u64>,
    taken: HashSet<(Space<'a>, u64)>,
    /// A number that the old module does not use.
    fresh: HashMap<Space<'a>, u64>,
}

/// Both texts without LLVM's lists of predecessors, and the second with the numbers of the first.
/// Machine IR keeps its numbers anyway.
pub(crate) fn comparable([before, after]: &[String; 2]) -> [String; 2] {
    if !before.starts_with("; ModuleID") {
        return [before.clone(), after.clone()];
    }
    // A type without a name is spelled like a value.
    let has_numbered_types = before.contains("\n%0 = type ");
    let [old, new] = [before, after].map(|text| lines(text, has_numbered_types));
    let [old_shapes, new_shapes] =
        [&old, &new].map(|lines| lines.iter().map(|line| line.with(|_, _| 0)).collect::<Vec<_>>());
    let pairs: Vec<_> = diff::common(&old_shapes, &new_shapes).map(|(a, b)| (&old[a], &new[b])).collect();

    let mut renaming = Renaming::default();
    for &(_, space, number) in old.iter().flat_map(|line| &line.numbers) {
        let fresh = renaming.fresh.entry(space).or_default();
        *fresh = number.saturating_add(1).max(*fresh);
    }
    // Definitions are the better evidence: a use may have been given another operand.
    let numbers = |(old, new): &(&'_ Line<'_>, &'_ Line<'_>)| old.numbers.len().min(new.numbers.len());
    let definitions = pairs.iter().filter(|(old, _)| old.defines).map(|pair| (pair, numbers(pair).min(1)));
    for ((old, new), count) in definitions.chain(pairs.iter().map(|pair| (pair, numbers(pair)))) {
        for ((_, space, old), (_, new_space, new)) in old.numbers.iter().zip(&new.numbers).take(count) {
            let is_free = space == new_space && !renaming.old.contains_key(&(*space, *new));
            if is_free && renaming.taken.insert((*space, *old)) {
                renaming.old.insert((*space, *new), *old);
            }
        }
    }
    let mut renamed: Vec<_> = new.iter().map(|line| line.with(|space, it| renaming.get(space, it))).collect();
    for start in ["!", "attributes #"] {
        let number = |line: &String| line.strip_prefix(start)?.split_once(" = ")?.0.parse::<u64>().ok();
        renamed.split_mut(|line| number(line).is_none()).for_each(|table| table.sort_by_cached_key(number));
    }
    [old.iter().map(|line| format!("{}\n", line.text)).collect(), renamed.join("\n") + "\n"]
}

impl<'a> Renaming<'a> {
    fn get(&mut self, space: Space<'a>, number: u64) -> u64 {
        *self.old.entry((space, number)).or_insert_with(|| {
            let fresh = self.fresh.entry(space).or_default();
            std::mem::replace(fresh, fresh.saturating_add(1))
        })
    }
}

impl<'a> Line<'a> {
    fn with(&self, mut rename: impl FnMut(Space<'a>, u64) -> u64) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for (range, space, number) in &self.numbers {
            text += &self.text[done..range.start];
            text += &rename(*space, *number).to_string();
            done = range.end;
        }
        text + &self.text[done..]
    }
}

fn lines(text: &str, has_numbered_types: bool) -> Vec<Line<'_>> {
    let mut function = "";
    let line = |text| {
        function = diff::function_name(text).unwrap_or(function);
        let text = without_predecessors(text);
        let (bytes, mut is_quoted, mut numbers) = (text.as_bytes(), false, Vec::new());
        for start in 0..bytes.len() {
            // A label at the start of a line has no sigil.
            let sigil = if start == 0 { b'%' } else { bytes[start - 1] };
            is_quoted ^= sigil == b'"';
            if is_quoted || !b"%!#".contains(&sigil) || sigil == b'%' && has_numbered_types {
                continue;
            }
            let end = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            let space = (if sigil == b'%' { function } else { "" }, sigil);
            numbers.extend(text[start..end].parse().map(|number| (start..end, space, number)));
        }
        let defines =
            numbers.first().is_some_and(|(range, (_, sigil), _)| range.start <= 3 && *sigil == b'%');
        Line { text, numbers, defines }
    };
    text.lines().map(line).collect()
}

fn without_predecessors(line: &str) -> &str {
    let comment = [" ; preds = ", " ; No predecessors!"].iter().find_map(|comment| line.rsplit_once(comment));
    comment.map(|(label, _)| label.trim_end()).filter(|label| label.ends_with(':')).unwrap_or(line)
}
