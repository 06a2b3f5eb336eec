//! Errors and warnings, placed in the file that is open.

use dsl::analysis::Analysis;
use dsl::{Diagnostic, FileId, Severity, Span};
use serde_json::{Value, json};

use crate::workspace::Workspace;

/// An error that lies wholly in another file is shown at the `import` that leads there. Such a warning is left
/// for that file.
pub(crate) fn in_file(workspace: &Workspace<'_>, analysis: &Analysis, found: &[Diagnostic]) -> Vec<Value> {
    let files = workspace.files(analysis);
    let mut placed = Vec::new();
    for diagnostic in found {
        let is_error = diagnostic.severity == Severity::Error;
        let span = match diagnostic.labels.iter().find(|(span, _)| span.file == analysis.file) {
            Some(&(span, _)) => span,
            None if is_error => {
                import_towards(analysis, diagnostic.span().file).unwrap_or(analysis.cursor(0))
            }
            None => continue,
        };
        let related =
            diagnostic.labels.iter().filter(|(other, _)| *other != span).filter_map(|(other, text)| {
                let location = files[other.file.index()].location(*other)?;
                Some(json!({"location": location, "message": if text.is_empty() { "here" } else { text }}))
            });
        placed.push(json!({
            "range": files[span.file.index()].lines.range(span.range()),
            "severity": if is_error { 1 } else { 2 },
            "source": "gpufix-rewrite",
            "message": message(analysis, diagnostic, span),
            "relatedInformation": related.collect::<Vec<_>>(),
        }));
    }
    placed
}

fn message(analysis: &Analysis, diagnostic: &Diagnostic, shown_at: Span) -> String {
    let mut lines = vec![match diagnostic.span() {
        span if span == shown_at => diagnostic.message.clone(),
        span => format!("{}: {}", analysis.rules.place(span), diagnostic.message),
    }];
    let here = diagnostic.labels.iter().filter(|(span, text)| *span == shown_at && !text.is_empty());
    lines.extend(here.map(|(_, text)| text.clone()));
    lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
    lines.join("\n")
}

/// The `import` of the open file through which `file` was first read. Files are numbered as they are read.
fn import_towards(analysis: &Analysis, mut file: FileId) -> Option<Span> {
    loop {
        let &(import, _) =
            analysis.imports().iter().find(|(by, imported)| *imported == file && by.file < file)?;
        if import.file == analysis.file {
            return Some(import);
        }
        file = import.file;
    }
}
