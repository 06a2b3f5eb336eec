//! Messages as text, in the manner of rustc: a headline, then lines that explain it.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use engine::Place;

use crate::message::{Level, Message, Part};

pub(crate) const BOLD: Style = Style::new().bold();
const MARGIN: Style = AnsiColor::BrightBlue.on_default().bold();

/// An instruction can hold a constant of any size.
const MAX_COLUMNS: usize = 200;
/// How many of the calls that an instruction was inlined through are shown.
const MAX_FRAMES: usize = 6;

pub(crate) fn cut(instruction: &str) -> String {
    cut_to(instruction, MAX_COLUMNS)
}

pub(crate) fn cut_to(text: &str, columns: usize) -> String {
    match text.char_indices().nth(columns) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

impl Message {
    pub(crate) fn coloured(&self) -> String {
        let (word, colour) = match self.level {
            Level::Error => ("error", AnsiColor::BrightRed),
            Level::Warning => ("warning", AnsiColor::Yellow),
            Level::Note => ("note", AnsiColor::BrightGreen),
        };
        let style = colour.on_default().bold();
        let headline = format!("{style}{word}{style:#}{BOLD}: {}{BOLD:#}", self.headline);
        [headline].into_iter().chain(self.parts.iter().map(part)).collect()
    }

    pub fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.coloured()).to_string()
    }
}

/// Each of its lines comes after a line break.
fn part(part: &Part) -> String {
    match part {
        Part::Line { margin, text } => line(margin, text),
        Part::Note(text) => line("=", format_args!("{BOLD}note{BOLD:#}: {text}")),
        Part::Help(text) => line("=", format_args!("{BOLD}help{BOLD:#}: {text}")),
        Part::Place { input, place } => value(input, place),
        Part::Excerpt { marks, sources } => {
            let rendered = marks.render(sources, true);
            rendered.find('\n').map_or("", |headline| &rendered[headline..]).into()
        }
    }
}

fn line(margin: &str, text: impl Display) -> String {
    format!("\n{MARGIN}{margin:>4}{MARGIN:#} {text}")
}

fn value(input: &str, place: &Place) -> String {
    let block = if place.block.is_empty() { String::new() } else { format!(", block {}", place.block) };
    let mut text = line("-->", format_args!("{input}: {}{block}", place.function));
    text += &line("|", cut(&place.text));
    if let Some(file) = &place.linked_from {
        text += &line("=", format_args!("linked from `{file}`"));
    }
    let skipped = place.source.len().saturating_sub(MAX_FRAMES);
    for (depth, frame) in place.source.iter().enumerate().filter(|(depth, _)| *depth == 0 || *depth > skipped)
    {
        let word = if depth == 0 { "at" } else { "inlined at" };
        text += &match &*frame.function {
            "" => line("=", format_args!("{word} {frame}")),
            function => line("=", format_args!("{word} {frame}, in `{}`", cut(function))),
        };
    }
    text
}
