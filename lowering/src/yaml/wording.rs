//! The parser's errors in the user's words. It gives them only as text, such as
//! "facts: invalid type: sequence, expected a map at line 2 column 8".

use dsl::{Diagnostic, did_you_mean};

use super::locate::token_at;

/// serde's names for what a file holds, and YAML's.
const NAMES: [(&str, &str); 7] = [
    ("a sequence", "a list, such as `[a, b]`"),
    ("a map", "a map, such as `{name: value}`"),
    ("a string", "a single value"),
    ("u32", "a whole number that is not negative"),
    ("sequence", "a list"),
    ("map", "a map"),
    ("unit value", "nothing"),
];

const QUOTE: &str = "to use it as text, put the whole value in quotes";

/// The start of a problem, and the help for it.
const HINTS: [(&str, &str); 5] = [
    ("found character that cannot start any token", QUOTE),
    ("did not find expected alphabetic or numeric character", QUOTE),
    ("unknown anchor", QUOTE),
    ("mapping values are not allowed", "check the indentation, or put a value that holds `: ` in quotes"),
    ("did not find expected key", "the keys of a map all start in the same column"),
];

pub(super) fn diagnostic(error: &serde_yaml::Error, text: &str) -> Diagnostic {
    let said = error.to_string();
    if said.contains("more than one document") {
        let second = text.rfind("\n---").map_or(0, |line_end| line_end + 1);
        return Diagnostic::error(token_at(text, second), "the file has more than one document");
    }
    let (problem, context) = said.split_once(", while ").unwrap_or((&said, ""));
    let (problem, at) = without_position(problem, text);
    let diagnostic = reworded(problem, text, at);
    let (context, began) = without_position(context, text);
    let opened = match context {
        "parsing a flow sequence" => "this list is still open",
        "parsing a flow mapping" => "this map is still open",
        "scanning a quoted scalar" => "this string is still open",
        "scanning a simple key" => {
            return Diagnostic::error(token_at(text, began), "expected `: ` after this key");
        }
        _ => return diagnostic,
    };
    diagnostic.label(super::span(began..text.ceil_char_boundary(began + 1)), opened)
}

/// Splits " at line L column C" or " at position N" off, as an offset. The start of the file goes unsaid.
fn without_position<'a>(said: &'a str, text: &str) -> (&'a str, usize) {
    let by_line = || {
        let (rest, position) = said.rsplit_once(" at line ")?;
        let (line, column) = position.split_once(" column ")?;
        Some((rest, offset(text, line.parse().ok()?, column.parse().ok()?)))
    };
    let by_offset = || {
        let (rest, position) = said.rsplit_once(" at position ")?;
        Some((rest, text.floor_char_boundary(position.parse().ok()?)))
    };
    by_line().or_else(by_offset).unwrap_or((said, 0))
}

/// Lines and columns count from 1. What lies past the last word is put right behind it.
fn offset(text: &str, line: usize, column: usize) -> usize {
    let is_line_end = |&(at, _): &(usize, &str)| !text[at..].starts_with("\r\n");
    let line_starts = text.match_indices(['\r', '\n']).filter(is_line_end).map(|(end, _)| end + 1);
    let start = [0].into_iter().chain(line_starts).nth(line.saturating_sub(1)).unwrap_or(text.len());
    match text[start..].char_indices().nth(column.saturating_sub(1)) {
        Some((within, _)) => start + within,
        None => text.trim_end().len(),
    }
}

fn reworded(problem: &str, text: &str, at: usize) -> Diagnostic {
    let error = |message: String| Diagnostic::error(token_at(text, at), message);
    if text[at..].starts_with("```") {
        return error("this is a fence of Markdown, not YAML".into()).help("remove the line");
    }
    if let Some((_, rest)) = problem.split_once("unknown field `")
        && let Some((name, known)) = rest.rsplit_once("`, expected one of ")
    {
        let nearest = did_you_mean(name, known.split(", ").map(|field| field.trim_matches('`')));
        return error(format!("unknown field `{name}`"))
            .help(nearest.unwrap_or_else(|| format!("the known ones are {known}")));
    }
    let problem = without_path(problem);
    if let Some(rest) = problem.strip_prefix("invalid type: ").or(problem.strip_prefix("invalid value: "))
        && let Some((found, expected)) = rest.rsplit_once(", expected ")
    {
        return error(format!("expected {}, found {}", renamed(expected), renamed(found)));
    }
    let help = HINTS.iter().find(|(start, _)| problem.starts_with(start)).map(|(_, help)| (*help).into());
    Diagnostic { help, ..error(problem.into()) }
}

/// Drops the `costs.mul: ` before a problem, which the caret makes needless.
fn without_path(problem: &str) -> &str {
    let starts = [": invalid type: ", ": invalid value: ", ": missing field `", ": duplicate field `", ": `"];
    match starts.iter().filter_map(|start| problem.find(start)).min() {
        Some(end) if !problem.starts_with("invalid ") => &problem[end + ": ".len()..],
        _ => problem,
    }
}

fn renamed(name: &str) -> &str {
    NAMES.iter().find(|(theirs, _)| *theirs == name).map_or(name, |(_, ours)| ours)
}
