//! Syntax errors in the user's words.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::tokens::{first_word, is_line_break, tokens};
use super::{KEYWORDS, MAX_NESTING, Rule};
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::op::Op;
use crate::source::Span;
use crate::types::Type;

/// What can be missing, in the order in which it is offered.
const EXPECTED: [(Rule, &str); 23] = [
    (Rule::comma, "`,`"),
    (Rule::close, "`,`"),
    (Rule::close, "`)`"),
    (Rule::close_bracket, "`]`"),
    (Rule::close_brace, "`}`"),
    (Rule::times, "`x`"),
    (Rule::close_angle, "`>`"),
    (Rule::colon, "`:`"),
    (Rule::equals, "`=`"),
    (Rule::arrow, "`=>`"),
    (Rule::both_ways, "`<=>`"),
    (Rule::semicolon, "`;`"),
    (Rule::bar, "`|`"),
    (Rule::metadata, "the name of metadata, such as `!entry.points`"),
    (Rule::kw_fn, "`fn`"),
    (Rule::kw_kernel, "`kernel`"),
    (Rule::label, "a name"),
    (Rule::word, "a name"),
    (Rule::rows, "a list in parentheses"),
    (Rule::why, "a reason in quotes"),
    (Rule::string, "a string in quotes"),
    (Rule::kw_in, "`in`"),
    (Rule::EOI, "the end of the item"),
];

const ORDER: &str = "the order is `MATCH in SCOPE where GUARD => ACTION`";

pub(super) fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this pattern is nested more than {MAX_NESTING} deep"))
        .help("split it into several rules")
}

/// The error in the item whose `text` stands at `item`.
pub(super) fn syntax_error(error: &Error<Rule>, text: &str, item: Span) -> Diagnostic {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let token = token(&text[at..]);
    let start = item.start.wrapping_add(at as u32);
    let span = Span { start, end: start.wrapping_add(token.len() as u32), ..item };
    let tried = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => &positives[..],
        ErrorVariant::CustomError { message } => return Diagnostic::error(span, message),
    };
    let found = match token {
        "" => "the end of the item".into(),
        _ if token.starts_with(char::is_whitespace) => "white space".into(),
        _ => format!("`{token}`"),
    };
    let message = format!("expected {}, found {found}", expected(tried));
    let starts_line =
        text[..at].rsplit_once(is_line_break).is_some_and(|(_, indent)| indent.trim().is_empty());
    let help = if starts_line && tried.contains(&Rule::EOI) && token != "where" {
        Some("a new item starts in column 1, and the actions of a rule have `;` between them".into())
    } else {
        hint(on_one_line(&text[..at]).trim_end(), token, tried)
    };
    Diagnostic { help, ..Diagnostic::error(span, message) }
}

/// With a space for each blank and each comment.
fn on_one_line(text: &str) -> String {
    tokens(text, 0..text.len())
        .map(|(kind, token)| if kind.is_trivia() { " " } else { &text[token] })
        .collect()
}

fn token(rest: &str) -> &str {
    let sigil = usize::from(rest.starts_with(['%', '@', '^']));
    match ["<=>", "==>", "=>", "->", "//"].into_iter().find(|symbol| rest.starts_with(symbol)) {
        Some(symbol) => symbol,
        None => match sigil + first_word(&rest[sigil..]).len() {
            0 => &rest[..rest.chars().next().map_or(0, char::len_utf8)],
            length => &rest[..length],
        },
    }
}

/// What the user may have meant by `token`, which follows `before`.
fn hint(before: &str, token: &str, tried: &[Rule]) -> Option<String> {
    let previous = before.rsplit(|c: char| !c.is_alphanumeric() && !"_%@.".contains(c)).next()?;
    let in_guard = before.contains(" where ") && !before.contains("=>");
    let is_item = |word: &str| KEYWORDS.iter().any(|row| row.0 == word);
    let is_operand = token.starts_with(|c: char| c.is_alphanumeric() || "%@^".contains(c));
    let text = match (previous, token) {
        (_, "//") | ("", ";") if token == "//" || before.is_empty() => "a comment starts with `#`",
        (_, "") if tried.contains(&Rule::why) => r#"say why, as in `illegal frem "no remainder"`"#,
        (_, "") => "an item goes on over indented lines only",
        (_, "\"") if tried.iter().any(|rule| matches!(rule, Rule::string | Rule::why | Rule::term)) => {
            "a string ends with `\"` on the same line"
        }
        (_, "'" | "“" | "”" | "‘") => "a string stands between two `\"`",
        (_, "=") if in_guard => "to compare, write `==`",
        (_, "->" | "=" | "==>" | "⇒" | "→") if tried.contains(&Rule::arrow) => "a rule's arrow is `=>`",
        (_, "for") if tried.contains(&Rule::close) => {
            "a list has one `for`, and beside other operands its own parentheses: `f(%a, (X for k in LIST))`"
        }
        (_, ";")
            if tried.contains(&Rule::close) && tried.contains(&Rule::operator) && before.contains('=') =>
        {
            "close the parenthesis, or give a sequence its own: `f(%a, (A; B))`"
        }
        (_, "once") if tried.contains(&Rule::colon) => {
            "`once` follows the name of a rule: `rule NAME once for …:`"
        }
        (_, "if" | "when") => "a guard starts with `where`",
        (_, "where") if in_guard => "join two guards with `&&`",
        (_, "where" | "in") => ORDER,
        (_, "and" | "or") | ("not", _) if in_guard => "a guard is written with `&&`, `||` and `!`",
        (_, "%") if in_guard => "the remainder is `mod(a, b)`",
        _ if before.ends_with('*') => "a pointer type is `ptr` or `ptr addrspace(N)`",
        _ if is_operand && tried.contains(&Rule::close_bracket) => "put `,` between flags",
        ("br", _) if is_operand => "a branch is `br ^next`, `br(%c, ^yes, ^no)` or `br exit`",
        ("phi", _) if is_operand => "`phi VALUE` follows `br exit;`",
        ("call", _) if token.starts_with('@') => "a call is written `@name(operands)`, without `call`",
        _ if is_operand && Type::named(previous).is_some() && tried.contains(&Rule::close) => {
            "a type comes after its value, as in `%x: i32`"
        }
        _ if is_operand && Op::named(previous).is_some() && tried.contains(&Rule::arrow) => {
            "an instruction is written `opcode[flags](operands)`, as in `add[nsw](%x: i32, 1)`"
        }
        _ if before == previous && !is_item(previous) => {
            let shape = "a rule is `MATCH => ACTION`, or with a name `rule NAME: MATCH => ACTION`";
            return did_you_mean(previous, KEYWORDS.map(|row| row.0)).or(Some(shape.into()));
        }
        _ => {
            let words = ["where", "assume", "with", "without", "kernel"];
            return did_you_mean(token, words.into_iter().filter(|word| *word != token));
        }
    };
    Some(text.into())
}

fn expected(tried: &[Rule]) -> String {
    if tried.iter().any(|rule| matches!(rule, Rule::term | Rule::value | Rule::rewrite)) {
        return "an operation, a value or a constant".into();
    }
    let mut names: Vec<&str> = Vec::new();
    for (rule, name) in EXPECTED {
        // `in` is often possible, but seldom what is missing.
        let unlikely = matches!(rule, Rule::kw_in | Rule::string) && !names.is_empty();
        if tried.contains(&rule) && !unlikely && !names.contains(&name) {
            names.push(name);
        }
    }
    match names.split_last() {
        None if tried.contains(&Rule::number) => "a number or a variable".into(),
        None if tried.contains(&Rule::block) => "a block".into(),
        None if tried.contains(&Rule::kw_with) => "`with`".into(),
        None if tried.contains(&Rule::arguments) => "`(`".into(),
        None => "a name".into(),
        Some((only, [])) => (*only).into(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}
