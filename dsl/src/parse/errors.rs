//! Syntax errors in the user's words.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::{KEYWORDS, MAX_NESTING, Reader, Rule, layout};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// What can be missing, in the order in which it is offered.
const EXPECTED: [(Rule, &str); 20] = [
    (Rule::comma, "`,`"),
    (Rule::close, "`)`"),
    (Rule::close_bracket, "`]`"),
    (Rule::close_brace, "`}`"),
    (Rule::close_angle, "`>`"),
    (Rule::times, "`x`"),
    (Rule::colon, "`:`"),
    (Rule::equals, "`=`"),
    (Rule::arrow, "`=>`"),
    (Rule::both_ways, "`<=>`"),
    (Rule::semicolon, "`;`"),
    (Rule::kw_fn, "`fn`"),
    (Rule::kw_kernel, "`kernel`"),
    (Rule::label, "a name"),
    (Rule::word, "a name"),
    (Rule::why, "a reason in quotes"),
    (Rule::string, "a string in quotes"),
    (Rule::kw_in, "`in`"),
    (Rule::arguments, "`(`"),
    (Rule::EOI, "the end of the item"),
];

pub(super) fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this pattern is nested more than {MAX_NESTING} deep"))
        .help("split it into several rules")
}

impl Reader {
    pub(super) fn syntax_error(&self, error: &Error<Rule>, text: &str) -> Diagnostic {
        let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
        let tried = match &error.variant {
            ErrorVariant::ParsingError { positives, .. } => &positives[..],
            ErrorVariant::CustomError { message } => return Diagnostic::error(self.span_of(at, at), message),
        };
        let rest = &text[at..];
        let token = match layout::first_word(rest) {
            "" if rest.starts_with("=>") || rest.starts_with("->") => &rest[..2],
            "" => &rest[..rest.chars().next().map_or(0, char::len_utf8)],
            word => word,
        };
        let (span, found) = match token {
            "" => (
                self.span_of(layout::code_length(text), layout::code_length(text)),
                "the end of the item".into(),
            ),
            _ => (self.span_of(at, at + token.len()), format!("`{token}`")),
        };
        let error = Diagnostic::error(span, format!("expected {}, found {found}", expected(tried)));

        let first = layout::first_word(text);
        if text[first.len()..at.max(first.len())].trim().is_empty()
            && !KEYWORDS.iter().any(|row| row.0 == first)
        {
            let error = match token {
                "" => error,
                _ => error.help("a rule is `MATCH => ACTION`, or with a name `rule NAME: MATCH => ACTION`"),
            };
            return error.suggest(first, KEYWORDS.map(|row| row.0));
        }
        match token {
            "" => error.help("an item goes on over indented lines only"),
            "\"" if tried.iter().any(|rule| matches!(rule, Rule::string | Rule::why | Rule::expr)) => {
                error.help("a string ends with `\"` on the same line")
            }
            "->" | "=" if tried.contains(&Rule::arrow) => error.help("a rule's arrow is `=>`"),
            "if" | "when" => error.help("a guard starts with `where`"),
            _ if KEYWORDS.iter().any(|row| row.0 == token) => error.help("a new item starts in column 1"),
            _ => error.suggest(
                token,
                ["where", "assume", "with", "without", "kernel"].iter().filter(|w| **w != token),
            ),
        }
    }
}

fn expected(tried: &[Rule]) -> String {
    if tried.iter().any(|rule| matches!(rule, Rule::expr | Rule::value | Rule::rewrite)) {
        return "an operation, a value or a constant".into();
    }
    let mut names: Vec<&str> = Vec::new();
    for (rule, name) in EXPECTED {
        // `in` and `(` are often possible, but seldom what is missing.
        let unlikely = matches!(rule, Rule::kw_in | Rule::arguments | Rule::string) && !names.is_empty();
        if tried.contains(&rule) && !unlikely && !names.contains(&name) {
            names.push(name);
        }
    }
    match names.split_last() {
        None => "a name".into(),
        Some((only, [])) => (*only).into(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}
