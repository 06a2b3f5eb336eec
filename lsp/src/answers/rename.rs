//! Renaming. It is tried first, and refused unless every name still means what it did.

use dsl::Source;
use dsl::analysis::{Analysis, Occurrence};
use lsp_server::{ErrorCode, ResponseError};
use serde_json::{Map, Value, json};

use super::uses::Uses;
use super::{Answer, Cursor, error};
use crate::workspace::Workspace;

fn refuse<T>(why: String) -> Result<T, ResponseError> {
    Err(error(ErrorCode::RequestFailed, why))
}

pub(super) fn prepare(workspace: &Workspace<'_>, at: &Cursor) -> Answer {
    let name = renameable(workspace, at)?;
    Ok(workspace.file(at.analysis.source()).lines.range(name.span.range()))
}

pub(super) fn rename(workspace: &mut Workspace<'_>, at: &Cursor, wanted: &str) -> Answer {
    let name = renameable(workspace, at)?;
    let old = at.analysis.rules.text(name.span);
    let new = with_sigil(old, wanted)?;
    let uses = Uses::find(workspace, &at.analysis, name);
    let files = uses.by_file();
    if let Some((library, _)) = files.iter().find(|(source, _)| workspace.built_in.has(source)) {
        return in_library(old, library);
    }
    if new != old && at.analysis.declarations(name).next().is_some() {
        uses.analyses.iter().try_for_each(|analysis| check_is_free(analysis, &new))?;
    }
    let edited: Vec<_> = files.iter().map(|(source, names)| replaced(source, names, &new)).collect();
    for before in &uses.analyses {
        compare(before, &workspace.analysis_after(before.source(), &edited), &new)?;
    }
    let mut changes = Map::new();
    for (source, names) in files {
        let file = workspace.file(source);
        let edits =
            names.iter().map(|name| json!({"range": file.lines.range(name.span.range()), "newText": new}));
        changes.extend(file.uri().map(|uri| (uri.into(), edits.collect::<Value>())));
    }
    Ok(json!({"changes": changes}))
}

fn renameable(
    workspace: &Workspace<'_>,
    Cursor { analysis, offset }: &Cursor,
) -> Result<Occurrence, ResponseError> {
    let Some(name) = analysis.name_at(*offset) else {
        return refuse("only a `def`, an `op`, a fact, a value or a variable can be renamed".into());
    };
    let text = analysis.rules.text(name.span);
    for occurrence in analysis.occurrences(name) {
        let source = &analysis.rules.sources[occurrence.span.file.index()];
        if workspace.built_in.has(source) {
            return in_library(text, source);
        }
        if analysis.is_spelt(occurrence) {
            let place = analysis.rules.place(occurrence.span);
            return refuse(format!("`{text}` at {place} is also spelt into a name, which would change too"));
        }
    }
    Ok(name)
}

fn in_library<T>(name: &str, library: &Source) -> Result<T, ResponseError> {
    refuse(format!("`{name}` belongs to the built-in `{}`, which cannot be changed", library.name))
}

/// The new name. It has the sigil of the old one, whether or not the user typed that.
fn with_sigil(old: &str, wanted: &str) -> Result<String, ResponseError> {
    let sigil = if old.starts_with(['%', '^']) { &old[..1] } else { "" };
    let bare = wanted.strip_prefix(sigil).unwrap_or(wanted);
    let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let is_valid = match sigil {
        "" => bare != "_" && bare.starts_with(|it: char| !it.is_ascii_digit()) && bare.chars().all(is_word),
        _ => bare.starts_with(is_word) && bare.chars().all(|it| is_word(it) || it == '.'),
    };
    if is_valid {
        Ok(format!("{sigil}{bare}"))
    } else {
        refuse(format!("`{wanted}` is not a valid name for `{old}`"))
    }
}

/// A `def`, an `op` or a fact must hide nothing, even if no rule would notice yet.
fn check_is_free(analysis: &Analysis, new: &str) -> Result<(), ResponseError> {
    if dsl::vocabulary().any(|word| word == new) {
        return refuse(format!("`{new}` is a word of the language"));
    }
    match analysis.visible().filter_map(|entry| entry.name).find(|&name| analysis.rules.text(name) == new) {
        Some(name) => refuse(format!("`{new}` is already declared, at {}", analysis.rules.place(name))),
        None => Ok(()),
    }
}

fn replaced(source: &Source, names: &[Occurrence], new: &str) -> Source {
    let mut text = source.text.to_string();
    names.iter().rev().for_each(|name| text.replace_range(name.span.range(), new));
    Source { identity: source.identity.clone(), ..Source::new(source.name.clone(), text) }
}

fn compare(before: &Analysis, after: &Analysis, new: &str) -> Result<(), ResponseError> {
    let (old_names, new_names) = (before.names(), after.names());
    let changed = (0..old_names.len().max(new_names.len()))
        .find(|&at| old_names.get(at).map(|it| it.symbol) != new_names.get(at).map(|it| it.symbol));
    if after.errors.len() > before.errors.len() {
        let is_new = |it: &&dsl::Diagnostic| before.errors.iter().all(|old| old.message != it.message);
        let error = after.errors.iter().find(is_new).unwrap_or(&after.errors[0]);
        return refuse(format!(
            "with `{new}`, {} would be wrong: {}",
            after.rules.place(error.span()),
            error.message
        ));
    }
    let Some(at) = changed else { return Ok(()) };
    let place = match old_names.get(at) {
        Some(name) => before.rules.place(name.span),
        None => after.rules.place(new_names[at].span),
    };
    refuse(format!("`{new}` already means something else, near {place}"))
}
