//! Draws a control-flow graph as SVG.

use std::collections::{BTreeSet, HashMap};

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, Point};
use maud::{Markup, html};

use super::listing::{Block, Edge, Line};
use crate::drawing::cut_to;

/// A graph with more blocks is drawn without those that are far from a change.
const MAX_WHOLE: usize = 30;
const MAX_BLOCKS: usize = 80;
/// Layout puts a point on an edge for each row that it crosses, and takes worse than linear time in them.
const MAX_WORK: usize = 3000;
/// A block with more lines is drawn without those that are far from a change, and then cut off.
const MAX_SHORT: usize = 8;
const MAX_ROWS: usize = 60;
const MAX_COLUMNS: usize = 56;

/// The size of a character of the style sheet's 12px monospace font, and the margin in a block.
const COLUMN: f64 = 7.25;
const ROW: f64 = 16.0;
const PADDING: f64 = 6.0;

#[derive(Clone, Copy)]
pub(super) struct EditLink<'a> {
    pub(super) number: usize,
    pub(super) rule: &'a str,
}

/// The edit that was made at a line, by the label of its block and its text.
pub(super) type Anchors<'a> = HashMap<(&'a str, &'a str), EditLink<'a>>;

pub(super) struct Drawing {
    pub(super) svg: Markup,
    /// How many blocks it shows.
    pub(super) blocks: usize,
    /// Its blocks, and for each edge those that it may pass.
    pub(super) work: usize,
    /// The edits whose place it shows.
    pub(super) edits: Vec<usize>,
}

struct Row<'a> {
    text: String,
    /// `None` for a label, or for lines that are left out.
    line: Option<&'a Line<'a>>,
    edit: Option<EditLink<'a>>,
}

/// `None` if the graph is too dense.
pub(super) fn draw(blocks: &[Block<'_>], anchors: &Anchors<'_>) -> Option<Drawing> {
    let shown = shown_blocks(blocks);
    let edges = shown.iter().flat_map(|&block| blocks[block].edges.iter().copied());
    let edges: Vec<_> = edges.filter(|edge| shown.contains(&edge.to)).collect();
    let span = |&Edge { from, to, .. }: &Edge| shown.range(from.min(to)..from.max(to)).count();
    let work = shown.len() + edges.iter().map(span).sum::<usize>();
    if work > MAX_WORK {
        return None;
    }
    let rows: Vec<_> = shown.iter().map(|&block| (block, rows(&blocks[block], anchors))).collect();
    // dagre turns back edges around, and needs a multigraph to keep them apart from the edges beside them.
    let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
    for (block, rows) in &rows {
        let columns =
            |row: &Row<'_>| row.text.chars().count() + row.edit.map_or(0, |edit| edit.rule.len() + 2);
        let width = rows.iter().map(columns).max().unwrap_or(0) as f64 * COLUMN + 2.0 * PADDING;
        let height = rows.len() as f64 * ROW + PADDING;
        graph.set_node(block.to_string(), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    for Edge { from, to, .. } in &edges {
        // A block stays by its only predecessor, and so in its place when it gains an edge to a far exit.
        let is_only = edges.iter().filter(|other| other.to == *to).count() == 1;
        let edge = EdgeLabel { weight: if is_only { 4 } else { 1 }, ..EdgeLabel::default() };
        graph.set_edge(from.to_string(), to.to_string(), Some(edge), None);
    }
    let options = LayoutOptions { nodesep: 20.0, edgesep: 8.0, ranksep: 32.0, ..LayoutOptions::default() };
    dagre::layout(&mut graph, Some(options));

    // An edge can pass to the left of every block.
    let (mut left, mut right, mut bottom) = (0.0_f64, 0.0_f64, 0.0_f64);
    let mut reach = |x: f64, y: f64| (left, right, bottom) = (left.min(x), right.max(x), bottom.max(y));
    let mut parts = Vec::new();
    for Edge { from, to, is_changed } in edges {
        let points = &graph.edge(&from.to_string(), &to.to_string(), None)?.points;
        points.iter().for_each(|point| reach(point.x, point.y));
        parts.push(html! { path.edge.changed[is_changed] d=(curve(points)) {} });
    }
    for (block, rows) in &rows {
        let node = graph.node(&block.to_string())?;
        let (x, y) = (node.x? - node.width / 2.0, node.y? - node.height / 2.0);
        reach(x + node.width, y + node.height);
        parts.push(html! {
            g.block.changed[blocks[*block].is_unique] transform=(format!("translate({x:.0} {y:.0})")) {
                rect.frame width=(node.width) height=(node.height) rx="4" {}
                @for (index, row) in rows.iter().enumerate() { (row.draw(index, node.width)) }
            }
        });
    }
    let (width, height) = ((right - left + 2.0 * PADDING).ceil(), (bottom + 2.0 * PADDING).ceil());
    let left = (left - PADDING).floor();
    let svg = html! {
        svg viewBox=(format!("{left} -{PADDING} {width} {height}")) style=(format!("--width: {width}px")) {
            @for part in parts { (part) }
        }
    };
    let edits = rows.iter().flat_map(|(_, rows)| rows).filter_map(|row| Some(row.edit?.number)).collect();
    Some(Drawing { svg, blocks: shown.len(), work, edits })
}

/// Of a large graph, the first blocks that changed, each with its neighbours.
fn shown_blocks(blocks: &[Block<'_>]) -> BTreeSet<usize> {
    if blocks.len() <= MAX_WHOLE {
        return (0..blocks.len()).collect();
    }
    let mut neighbours = vec![Vec::new(); blocks.len()];
    for &Edge { from, to, .. } in blocks.iter().flat_map(|block| &block.edges) {
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    let changed = (0..blocks.len()).filter(|&block| blocks[block].is_changed());
    let mut shown = BTreeSet::new();
    // An exit can have hundreds of neighbours, which would crowd out the other changes.
    for block in
        changed.flat_map(|block| [block].into_iter().chain(neighbours[block].iter().copied().take(4)))
    {
        if shown.len() < MAX_BLOCKS {
            shown.insert(block);
        }
    }
    shown
}

fn rows<'a>(block: &'a Block<'a>, anchors: &Anchors<'a>) -> Vec<Row<'a>> {
    let plain = |text| Row { text, line: None, edit: None };
    let gap = |count: usize| (count > 0).then(|| plain(format!("… {count} more")));
    let (lines, mut skipped) = (&block.lines, 0);
    let label = if block.label.is_empty() {
        "(entry)".into()
    } else {
        format!("{}:", cut_to(block.label, MAX_COLUMNS))
    };
    let mut rows = vec![plain(label)];
    for (index, line) in lines.iter().enumerate() {
        let near = &lines[index.saturating_sub(1)..lines.len().min(index + 2)];
        let matters = lines.len() <= MAX_SHORT || near.iter().any(|line| line.is_changed);
        if index + 1 == lines.len() || matters && rows.len() < MAX_ROWS {
            rows.extend(gap(std::mem::take(&mut skipped)));
            let key = anchor(line.text);
            let edit = [block.label, ""].iter().find_map(|label| anchors.get(&(*label, key)));
            rows.push(Row {
                text: cut_to(key, MAX_COLUMNS),
                line: Some(line),
                edit: edit.copied().filter(|_| line.is_changed),
            });
        } else {
            skipped += 1;
        }
    }
    rows
}

/// An instruction without its attribute group and metadata, whose numbers depend on what is printed with it.
pub(super) fn anchor(instruction: &str) -> &str {
    let metadata = instruction.find(", !");
    let attributes = instruction.find(") #").map(|parenthesis| parenthesis + 1);
    &instruction[..metadata.into_iter().chain(attributes).min().unwrap_or(instruction.len())]
}

impl Row<'_> {
    fn draw(&self, index: usize, width: f64) -> Markup {
        let (top, is_changed) =
            (index as f64 * ROW + PADDING / 2.0, self.line.is_some_and(|it| it.is_changed));
        html! {
            g id=[self.edit.map(|edit| format!("place-{}", edit.number))] {
                @if let Some(line) = self.line.filter(|line| line.text != self.text) { title { (line.text) } }
                @if is_changed { rect.mark x="1" y=(top) width=(width - 2.0) height=(ROW) {} }
                text.label[index == 0].gap[index > 0 && self.line.is_none()] x=(PADDING) y=(top + 12.0) { (self.text) }
                @if let Some(EditLink { number, rule }) = self.edit {
                    a href={ "#edit-" (number) } { text.rule x=(width - PADDING) y=(top + 12.0) { (rule) } }
                }
            }
        }
    }
}

/// A path from the first point to the last that bends at the others.
fn curve(points: &[Point]) -> String {
    let [first, .., last] = points else { return String::new() };
    let bends = points[1..].windows(2).map(|pair| {
        let (x, y) = (pair[0].x.midpoint(pair[1].x), pair[0].y.midpoint(pair[1].y));
        format!("Q{:.0} {:.0} {x:.0} {y:.0}", pair[0].x, pair[0].y)
    });
    format!("M{:.0} {:.0}{}L{:.0} {:.0}", first.x, first.y, bends.collect::<String>(), last.x, last.y)
}
