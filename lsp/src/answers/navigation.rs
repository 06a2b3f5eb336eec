//! What a name is, where it is declared, and where it is used.

use dsl::Span;
use serde_json::{Value, json};

use super::uses::Uses;
use super::{Cursor, code_block};
use crate::workspace::Workspace;

pub(super) fn hover(workspace: &Workspace<'_>, at: &Cursor) -> Value {
    let Some((span, text)) = at.analysis.describe(at.offset) else { return Value::Null };
    json!({"contents": code_block(&text), "range": workspace.file(at.analysis.source()).lines.range(span.range())})
}

pub(super) fn definition(workspace: &Workspace<'_>, Cursor { analysis, offset }: &Cursor) -> Value {
    let imports = analysis.imports().iter().filter(|(path, _)| path.covers(analysis.cursor(*offset)));
    let mut spans: Vec<_> = imports.map(|&(_, file)| Span { file, start: 0, end: 0 }).collect();
    if let Some(name) = analysis.name_at(*offset) {
        spans.extend(analysis.occurrences(name).filter(|it| it.declares).map(|it| it.span));
    }
    let files = workspace.files(analysis);
    spans.into_iter().filter_map(|span| files[span.file.index()].location(span)).collect()
}

/// The references within the document.
pub(super) fn highlights(workspace: &Workspace<'_>, Cursor { analysis, offset }: &Cursor) -> Value {
    let file = workspace.file(analysis.source());
    let names = analysis.name_at(*offset).into_iter().flat_map(|name| analysis.occurrences(name));
    let here = names.filter(|name| name.span.file == analysis.file);
    here.map(|name| json!({"range": file.lines.range(name.span.range())})).collect()
}

pub(super) fn references(workspace: &mut Workspace<'_>, at: &Cursor, with_declarations: bool) -> Value {
    let Some(name) = at.analysis.name_at(at.offset) else { return Value::Null };
    let mut locations = Vec::new();
    for (source, names) in Uses::find(workspace, &at.analysis, name).by_file() {
        let file = workspace.file(source);
        let wanted = names.iter().filter(|name| with_declarations || !name.declares);
        locations.extend(wanted.filter_map(|name| file.location(name.span)));
    }
    locations.into()
}
