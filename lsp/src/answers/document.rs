//! The requests that need only a document's own text.

use dsl::analysis::{Entry, entries};
use dsl::tree::{Kind, Tree};
use dsl::{FileId, Source};
use serde_json::{Value, json};

use crate::workspace::Workspace;

/// The characters shown of an item that has no name.
const MAX_TITLE: usize = 60;

pub(super) fn symbols(workspace: &Workspace<'_>, mut source: Source) -> Value {
    source.normalize();
    let (file, text) = (workspace.file(&source), &*source.text);
    let symbol = |Entry { kind, span, name }| {
        let keyword = text[span.range()].split(char::is_whitespace).next().filter(|_| name.is_some());
        let title = text[name.unwrap_or(span).range()].lines().next().unwrap_or_default();
        json!({
            "name": title.chars().take(MAX_TITLE).collect::<String>(),
            "detail": keyword.unwrap_or_default(),
            "kind": icon(kind),
            "range": file.lines.range(span.range()),
            "selectionRange": file.lines.range(name.unwrap_or(span).range()),
        })
    };
    entries(&Tree::parse(FileId::new(0), text)).into_iter().map(symbol).collect()
}

/// The protocol's `SymbolKind`.
fn icon(kind: Kind) -> u8 {
    match kind {
        Kind::Import | Kind::Link => 1,
        Kind::Stage | Kind::Level => 3,
        Kind::Rewrite | Kind::Broken => 6,
        Kind::Def | Kind::Op => 12,
        Kind::Fact => 14,
        Kind::Legality => 24,
        _ => 7,
    }
}

/// A file with a syntax error is left alone. The diagnostics show why.
pub(super) fn format(workspace: &Workspace<'_>, mut source: Source) -> Value {
    let Ok(tidy) = dsl::format(&source) else { return Value::Null };
    if tidy == *source.text {
        return json!([]);
    }
    source.normalize();
    // The range starts after a byte-order mark.
    let range = workspace.file(&source).lines.range(0..source.text.len());
    json!([{"range": range, "newText": tidy.trim_start_matches('\u{feff}')}])
}
