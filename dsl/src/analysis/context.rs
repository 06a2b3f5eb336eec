//! What kind of word belongs at a cursor. The item there seldom parses, so this reads its tokens up to the cursor.

use crate::builtin::SEARCHES;
use crate::parse::{Kind, is_word, tokens};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Context<'s> {
    /// In a comment or a string, or where a new name is made up.
    Nothing,
    /// In the string of an `import`.
    Path,
    /// After `@`.
    Callee,
    /// After `%` or `^`.
    Value(char),
    /// The first word of an item.
    Item,
    /// After `level`, `stage`, `convention` or `fact NAME:`, or the `=` of `effects`.
    After(&'s str),
    /// In the brackets after `head`, and perhaps after `key =`.
    Brackets {
        head: &'s str,
        key: Option<&'s str>,
    },
    Type,
    /// In a guard or in braces.
    Expression,
    /// In a match or a term.
    Operation,
    /// It can be several of the last three.
    Any,
}

/// Where the word starts that `item` ends with, and what belongs there. `item` is cut off at the cursor.
pub(super) fn at_end(item: &str) -> (usize, Context<'_>) {
    match tokens(item, 0..item.len()).last() {
        Some((Kind::Comment, _)) => return (item.len(), Context::Nothing),
        Some((Kind::String, string)) if string.len() == 1 || !item.ends_with('"') => {
            let is_path = item[..string.start].trim_end() == "import";
            return (string.start + 1, if is_path { Context::Path } else { Context::Nothing });
        }
        _ => {}
    }
    let dotted = item.trim_end_matches(|it| is_word(it) || it == '.');
    match dotted.chars().next_back() {
        Some('@') => return (dotted.len(), Context::Callee),
        Some(sigil @ ('%' | '^')) => return (dotted.len() - 1, Context::Value(sigil)),
        Some('$' | '}') => return (item.len(), Context::Nothing),
        _ => {}
    }
    let before = item.trim_end_matches(is_word);
    if item[before.len()..].starts_with(|it: char| it.is_ascii_digit()) {
        return (item.len(), Context::Nothing);
    }
    let words = tokens(before, 0..before.len()).filter(|(kind, _)| !kind.is_trivia());
    let context = match &words.map(|(_, range)| &before[range]).collect::<Vec<_>>()[..] {
        [] => Context::Item,
        _ if before.ends_with('\n') => Context::Item,
        [keyword @ ("level" | "stage" | "convention")] => Context::After(keyword),
        ["fact", _, ":"] => Context::After("fact"),
        ["effects", earlier @ ..] if earlier.contains(&"=") => Context::After("effects"),
        ["rule" | "def" | "op" | "fact"] => Context::Nothing,
        _ => within_item(before),
    };
    (before.len(), context)
}

fn within_item(text: &str) -> Context<'_> {
    // What belongs at the top of the item, and then in each bracket that is open.
    let mut open = vec![if text.starts_with("def") { Context::Any } else { Context::Operation }];
    let (mut previous, mut previous_end) = ("", 0);
    // Whether the last `:` can be that of a heading, after which a match follows and not a type.
    let mut colons = 0;
    for (_, range) in tokens(text, 0..text.len()).filter(|(kind, _)| !kind.is_trivia()) {
        let (token, depth) = (&text[range.clone()], open.len());
        let is_attached =
            range.start == previous_end && previous.ends_with(|it| is_word(it) || "}*\"".contains(it));
        let innermost = &mut open[depth - 1];
        match (token, *innermost) {
            ("where", _) if depth == 1 => *innermost = Context::Expression,
            ("=>" | "<=>", _) => open = vec![Context::Operation],
            (":", _) if depth == 1 => colons += 1,
            ("=", Context::Brackets { head, key: None }) => {
                *innermost = Context::Brackets { head, key: Some(previous) }
            }
            (",", Context::Brackets { head, .. }) => *innermost = Context::Brackets { head, key: None },
            ("[", _) if is_attached => {
                open.push(Context::Brackets { head: head(&text[..range.start]), key: None })
            }
            ("[", _) => open.push(Context::Type),
            ("{", _) => open.push(Context::Expression),
            ("(", _) if previous == ":" && (depth > 1 || colons > 1) => open.push(Context::Type),
            ("(", _) if SEARCHES.contains(&previous) => open.push(Context::Operation),
            ("(", _) if previous == "in" => open.push(Context::Any),
            ("(", Context::Brackets { .. } | Context::Type) => open.push(Context::Expression),
            ("(", outer) => open.push(outer),
            (")" | "]" | "}", _) if depth > 1 => _ = open.pop(),
            _ => {}
        }
        (previous, previous_end) = (token, range.end);
    }
    let follows_times = previous == "x" && text[..previous_end - 1].ends_with(char::is_whitespace);
    match previous {
        ":" if open.len() == 1 && colons == 1 => Context::Any,
        ":" => Context::Type,
        _ if follows_times => Context::Type,
        "in" => Context::Any,
        _ => open[open.len() - 1],
    }
}

/// The opcode that `text` ends with; or `@` for a callee, and `%` for a value.
fn head(text: &str) -> &str {
    let before = text.trim_end_matches(|it| is_word(it) || ".*{}\"".contains(it));
    if before.ends_with(['@', '%']) { &before[before.len() - 1..] } else { &text[before.len()..] }
}
