//! Differences between two texts, line by line.

use std::fmt::Write;
use std::hash::Hash;

use anstyle::{AnsiColor, Style};
use similar::{Algorithm, DiffTag, TextDiff};

/// The indices of the lines that two texts have in common, in order.
pub(super) fn common<T: Eq + Hash + Ord>(
    before: &[T],
    after: &[T],
) -> impl Iterator<Item = (usize, usize)> + use<T> {
    let ops = similar::capture_diff_slices(Algorithm::Patience, before, after).into_iter();
    ops.filter(|op| op.tag() == DiffTag::Equal).flat_map(|op| op.old_range().zip(op.new_range()))
}

/// As `diff -u` prints it, with the function in the heading of each hunk.
pub(crate) fn unified(before: &str, after: &str, [old, new]: [&str; 2]) -> String {
    format!("--- {old}\n+++ {new}\n{}", hunks(before, after, true))
}

/// Without line numbers, so that a change in one function leaves the hunks of the others as they are.
pub(crate) fn by_function(before: &str, after: &str) -> String {
    hunks(before, after, false)
}

fn hunks(before: &str, after: &str, numbered: bool) -> String {
    let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(before, after);
    let mut functions = Vec::new();
    for line in before.lines() {
        functions.push(function_name(line).or(functions.last().copied()).unwrap_or(""));
    }
    let mut text = String::new();
    for hunk in diff.unified_diff().iter_hunks() {
        let first = hunk.ops().iter().find(|op| op.tag() != DiffTag::Equal);
        let function = first.and_then(|op| functions.get(op.old_range().start)).unwrap_or(&"");
        let heading =
            if numbered { format!("{} {function}", hunk.header()) } else { format!("@@ {function}") };
        let _ = writeln!(text, "{}", heading.trim_end());
        for change in hunk.iter_changes() {
            let _ = writeln!(text, "{}{}", change.tag(), change.value().trim_end_matches(['\n', '\r']));
        }
    }
    text
}

/// The function that starts at a line of LLVM's text or of Machine IR; empty at a line outside any.
pub(super) fn function_name(line: &str) -> Option<&str> {
    if line.starts_with("define ") {
        let name = &line[line.find('@')?..];
        let end = match name.strip_prefix("@\"") {
            Some(quoted) => quoted.find('"')? + 3,
            None => name.find('(')?,
        };
        Some(&name[..end])
    } else if ["declare ", "attributes ", "!"].iter().any(|start| line.starts_with(start)) {
        Some("")
    } else {
        line.strip_prefix("name:").map(str::trim)
    }
}

pub(crate) fn coloured(diff: &str) -> String {
    let lines = diff.lines().map(|line| {
        let style = match line.as_bytes().first() {
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        format!("{style}{line}{style:#}")
    });
    lines.collect::<Vec<_>>().join("\n")
}
