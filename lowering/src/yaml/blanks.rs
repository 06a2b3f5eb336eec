//! Tabs and no-break spaces, which look like spaces and are none to YAML.

use std::ops::Range;

use dsl::{Diagnostic, Span};

/// Each costs another reading of the file.
const MAX_SUSPECTS: usize = 16;

fn is_odd(blank: char) -> bool {
    blank.is_whitespace() && !matches!(blank, ' ' | '\n' | '\r')
}

fn name(blank: char) -> String {
    match blank {
        '\t' => "a tab".into(),
        '\u{a0}' | '\u{2007}' | '\u{202f}' => format!("a no-break space (U+{:04X})", u32::from(blank)),
        _ => format!("a special space (U+{:04X})", u32::from(blank)),
    }
}

/// What is shown for a character.
fn symbol(character: char) -> char {
    match character {
        '\t' => '→',
        _ if is_odd(character) => '␣',
        _ => character,
    }
}

/// The runs of odd blanks in `text`.
fn runs(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (start, blank) in text.match_indices(is_odd) {
        match runs.last_mut() {
            Some(run) if run.end == start => run.end += blank.len(),
            _ => runs.push(start..start + blank.len()),
        }
    }
    runs
}

/// The blank that causes the error at `place`, if one does. The parser may stumble only lines later,
/// so a blank is to blame if a space in its stead changes what `error_in` says of the text.
pub(super) fn cause(
    text: &str,
    place: Span,
    error_in: impl Fn(&str) -> Option<String>,
) -> Option<Diagnostic> {
    let spaced = |text: &str| text.replace(is_odd, " ");
    let error = error_in(text).as_deref().map(spaced);
    let is_cause = |run: &Range<usize>| {
        let mended = [&text[..run.start], &spaced(&text[run.clone()]), &text[run.end..]].concat();
        error_in(&mended).as_deref().map(spaced) != error
    };
    let start = place.range().start;
    let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
    let mut suspects = runs(&text[..line_end]);
    suspects.sort_by_key(|run| run.start.abs_diff(start));
    let run = suspects.into_iter().take(MAX_SUSPECTS).find(is_cause)?;
    let blank = name(text[run.clone()].chars().next()?);
    let message = format!("{blank} stands where YAML needs a plain space");
    Some(Diagnostic::error(super::span(run), message).help("replace it with spaces"))
}

/// The text with a symbol for each odd blank, and the diagnostic as it fits that text.
pub(super) fn reveal(text: &str, mut diagnostic: Diagnostic) -> (String, Diagnostic) {
    let moved = |offset: u32| text[..offset as usize].chars().map(|it| symbol(it).len_utf8() as u32).sum();
    for (span, label) in &mut diagnostic.labels {
        if let Some(blank) = text[span.range()].chars().find(|&it| is_odd(it))
            && label.is_empty()
        {
            *label = format!("`{}` is {}", symbol(blank), name(blank));
        }
        *span = Span { start: moved(span.start), end: moved(span.end), ..*span };
    }
    diagnostic.message = diagnostic.message.chars().map(symbol).collect();
    // The renderer ends a line only at LF. Both replacements keep the offsets.
    let shown: String = text.chars().map(symbol).collect();
    (shown.replace("\r\n", " \n").replace('\r', "\n"), diagnostic)
}
