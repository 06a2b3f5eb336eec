//! Completion: the language's candidates, and those that only LLVM and the disk know.

use std::collections::BTreeSet;
use std::path::Path;

use dsl::analysis::{Candidate, CandidateKind, Completion};
use serde_json::{Value, json};

use super::{Cursor, code_block};
use crate::workspace::Workspace;

/// LLVM has some 15,000 intrinsics. While more callees than this fit, each is offered up to its next dot.
const MAX_CALLEES: usize = 400;

pub(super) fn complete(workspace: &Workspace<'_>, at: &Cursor) -> Value {
    let Completion { span, mut candidates, lacks } = at.analysis.complete(at.offset);
    let typed = at.analysis.rules.text(span);
    match lacks {
        Some(CandidateKind::Callee) => {
            let named = candidates.iter().map(|it| it.word.as_str());
            let all = workspace.host.intrinsics();
            candidates =
                plain(CandidateKind::Callee, callees(all.iter().map(String::as_str).chain(named), typed));
        }
        Some(kind) => candidates = plain(kind, files(workspace, &at.analysis.source().name, typed)),
        None => {}
    }
    let range = workspace.file(at.analysis.source()).lines.range(span.range());
    let items = candidates.into_iter().map(|Candidate { word, kind, description }| {
        let mut item = json!({
            "label": word,
            "kind": icon(kind),
            "sortText": format!("{:02}{word}", kind as u8),
            "textEdit": {"range": range, "newText": word},
        });
        if !description.is_empty() {
            item["documentation"] = code_block(&description);
        }
        item
    });
    json!({"isIncomplete": lacks.is_some(), "items": items.collect::<Vec<_>>()})
}

fn plain(kind: CandidateKind, words: impl IntoIterator<Item = impl Into<String>>) -> Vec<Candidate> {
    words.into_iter().map(|word| Candidate { word: word.into(), kind, description: String::new() }).collect()
}

fn callees<'a>(all: impl Iterator<Item = &'a str>, typed: &str) -> BTreeSet<&'a str> {
    let fitting: Vec<_> = all.filter(|name| name.starts_with(typed)).collect();
    let is_crowded = fitting.len() > MAX_CALLEES;
    let shortened = fitting.into_iter().map(|name| match name[typed.len()..].find('.') {
        Some(dot) if is_crowded => &name[..=typed.len() + dot],
        _ => name,
    });
    shortened.collect()
}

/// The built-in libraries, and the pattern files in the folder that has been typed.
fn files(workspace: &Workspace<'_>, importer: &str, typed: &str) -> BTreeSet<String> {
    let folder = &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)];
    let entries =
        Path::new(importer).with_file_name("").join(folder).read_dir().into_iter().flatten().flatten();
    let names = entries
        .filter(|it| it.path() != Path::new(importer))
        .filter_map(|it| it.file_name().into_string().ok());
    let own = names
        .filter(|name| name.ends_with(".pat"))
        .map(|name| name.replace('\\', r"\\").replace('"', "\\\""));
    let libraries = workspace.built_in.libraries.iter().map(|library| library.name.clone());
    own.map(|name| format!("{folder}{name}")).chain(libraries).collect()
}

/// The protocol's `CompletionItemKind`.
fn icon(kind: CandidateKind) -> u8 {
    match kind {
        CandidateKind::Def | CandidateKind::Function | CandidateKind::Callee => 3,
        CandidateKind::Local => 6,
        CandidateKind::Property => 10,
        CandidateKind::Keyword => 14,
        CandidateKind::File => 17,
        CandidateKind::Constant => 20,
        CandidateKind::Fact => 21,
        CandidateKind::Type => 22,
        CandidateKind::Opcode => 24,
    }
}
