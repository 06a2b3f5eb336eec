//! The functions that changed, as blocks of lines, read from a module's text before and after.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;

use super::diff;

pub(super) struct Function<'a> {
    /// As messages name it.
    pub(super) name: &'a str,
    /// Before and after. One is empty if the function was removed.
    pub(super) text: [&'a str; 2],
}

pub(super) struct Block<'a> {
    /// As a branch spells it, without the `%`. Empty for an entry block that has no name.
    pub(super) label: &'a str,
    pub(super) lines: Vec<Line<'a>>,
    pub(super) edges: Vec<Edge>,
    /// The other side has no block with this label.
    pub(super) is_unique: bool,
}

/// Between the blocks with these indices.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: usize,
    pub(super) to: usize,
    /// The other side lacks it.
    pub(super) is_changed: bool,
}

pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    /// The other side lacks it.
    pub(super) is_changed: bool,
}

pub(super) fn changed_functions([before, after]: &[String; 2]) -> Vec<Function<'_>> {
    let (before, after) = (functions(before), functions(after));
    let names = before.keys().chain(after.keys().filter(|name| !before.contains_key(*name)));
    let each =
        names.map(|name| Function { name, text: [&before, &after].map(|it| *it.get(name).unwrap_or(&"")) });
    each.filter(|function| function.text[0] != function.text[1]).collect()
}

/// The lines of LLVM's text for variables, aliases and declarations, and the attributes that functions have.
pub(super) fn symbols(text: &str) -> String {
    let is_symbol =
        |line: &&str| ["@", "declare ", "attributes "].iter().any(|start| line.starts_with(start));
    text.split_inclusive('\n').filter(is_symbol).collect()
}

/// A function of LLVM's text ends at `}`, and one of Machine IR where its YAML document does.
fn functions(text: &str) -> IndexMap<&str, &str> {
    let (mut found, mut open, mut end) = (IndexMap::new(), None, 0);
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        if let Some(name) = diff::function_name(line).filter(|name| !name.is_empty()) {
            open = Some((name, start));
        } else if ["}", "...", "---"].contains(&line.trim_end()) || end == text.len() {
            found.extend(open.take().map(|(name, start)| (name, &text[start..end])));
        }
    }
    found
}

impl<'a> Function<'a> {
    /// The blocks before and after.
    pub(super) fn graphs(&self) -> [Vec<Block<'a>>; 2] {
        let [mut before, mut after] = self.text.map(blocks);
        let (old, new): (HashSet<_>, HashSet<_>) = diff::common(&lines(&before), &lines(&after)).unzip();
        mark_changes(&mut before, &after, &old);
        mark_changes(&mut after, &before, &new);
        [before, after]
    }
}

fn lines<'a>(blocks: &[Block<'a>]) -> Vec<&'a str> {
    blocks.iter().flat_map(|block| &block.lines).map(|line| line.text).collect()
}

/// Marks the lines whose numbers are not among the `common` ones, and the blocks and edges that `other` lacks.
fn mark_changes(blocks: &mut [Block<'_>], other: &[Block<'_>], common: &HashSet<usize>) {
    for (number, line) in blocks.iter_mut().flat_map(|block| &mut block.lines).enumerate() {
        line.is_changed = !common.contains(&number);
    }
    let other_labels: HashSet<_> = other.iter().map(|block| block.label).collect();
    let other_edges = other.iter().flat_map(|block| &block.edges);
    let other_edges: HashSet<_> = other_edges.map(|it| (other[it.from].label, other[it.to].label)).collect();
    let labels: Vec<_> = blocks.iter().map(|block| block.label).collect();
    for block in blocks {
        block.is_unique = !other_labels.contains(block.label);
        for edge in &mut block.edges {
            edge.is_changed = !other_edges.contains(&(block.label, labels[edge.to]));
        }
    }
}

impl Block<'_> {
    pub(super) fn is_changed(&self) -> bool {
        self.is_unique || self.lines.iter().any(|line| line.is_changed)
    }
}

fn blocks(function: &str) -> Vec<Block<'_>> {
    let is_machine = function.starts_with("name:");
    let start = |label| Block { label, lines: Vec::new(), edges: Vec::new(), is_unique: false };
    let mut blocks = Vec::new();
    let body = function.lines().skip_while(|line| is_machine && !line.starts_with("body:")).skip(1);
    for line in body.filter(|line| !["", "}", "...", "---"].contains(&line.trim())) {
        let label = match is_machine {
            true => machine_label(line.trim_start()),
            false => line.strip_suffix(':').filter(|_| !line.starts_with(' ')),
        };
        if label.is_some() || blocks.is_empty() {
            blocks.push(start(label.unwrap_or("")));
        }
        if let (None, Some(block)) = (label, blocks.last_mut()) {
            block.lines.push(Line { text: line.trim(), is_changed: false });
        }
    }
    let labels: IndexMap<_, _> =
        blocks.iter().enumerate().map(|(index, block)| (block.label, index)).collect();
    for (from, block) in blocks.iter_mut().enumerate() {
        let lines = block.lines.iter().map(|line| line.text);
        let named: Vec<_> = match is_machine {
            true => lines
                .filter(|line| !line.contains("PHI "))
                .flat_map(|line| line.split('%').filter_map(machine_label))
                .collect(),
            false => lines.flat_map(|line| line.split("label %").skip(1).map(llvm_label)).collect(),
        };
        let targets: BTreeSet<_> = named.iter().filter_map(|label| labels.get(label)).collect();
        block.edges = targets.into_iter().map(|&to| Edge { from, to, is_changed: false }).collect();
    }
    blocks
}

/// The `bb.N` at the start of some text.
fn machine_label(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("bb.")?.trim_start_matches(|it: char| it.is_ascii_digit());
    Some(&text[..text.len() - rest.len()])
}

/// The name at the start of some text.
fn llvm_label(text: &str) -> &str {
    let end = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|quote| quote + 2),
        None => text.find([',', ' ', ']']),
    };
    &text[..end.unwrap_or(text.len())]
}
