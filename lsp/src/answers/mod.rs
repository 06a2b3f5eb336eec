//! The requests that the server takes.

mod completion;
mod document;
mod navigation;
mod rename;
mod uses;

use std::rc::Rc;

use dsl::Source;
use dsl::analysis::Analysis;
use lsp_server::{ErrorCode, ResponseError};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::lines::Position;
use crate::workspace::Workspace;

type Answer = Result<Value, ResponseError>;

pub(crate) fn capabilities() -> Value {
    json!({
        "completionProvider": {"triggerCharacters": ["@", ".", "%", "^", "[", "\""]},
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "hoverProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
    })
}

pub(crate) fn answer(workspace: &mut Workspace<'_>, method: &str, params: Value) -> Answer {
    let mut cursor = || Cursor::new(workspace, &params);
    match method.strip_prefix("textDocument/") {
        Some("completion") => cursor().map(|at| completion::complete(workspace, &at)),
        Some("definition") => cursor().map(|at| navigation::definition(workspace, &at)),
        Some("documentHighlight") => cursor().map(|at| navigation::highlights(workspace, &at)),
        Some("documentSymbol") => Ok(document::symbols(workspace, source(workspace, &params)?)),
        Some("formatting") => Ok(document::format(workspace, source(workspace, &params)?)),
        Some("hover") => cursor().map(|at| navigation::hover(workspace, &at)),
        Some("prepareRename") => cursor().and_then(|at| rename::prepare(workspace, &at)),
        Some("references") => {
            let with_declarations = params["context"]["includeDeclaration"] != false;
            cursor().map(|at| navigation::references(workspace, &at, with_declarations))
        }
        Some("rename") => cursor().and_then(|at| rename::rename(workspace, &at, field(&params, "newName")?)),
        _ => Err(error(ErrorCode::MethodNotFound, format!("unknown request `{method}`"))),
    }
}

/// A place in a document, with that document's analysis.
struct Cursor {
    analysis: Rc<Analysis>,
    offset: u32,
}

impl Cursor {
    fn new(workspace: &mut Workspace<'_>, params: &Value) -> Result<Self, ResponseError> {
        let position: Position = field(params, "position")?;
        let analysis = workspace.analysis(&source(workspace, params)?);
        let offset = workspace.file(analysis.source()).lines.offset(position);
        Ok(Cursor { analysis, offset })
    }
}

fn source(workspace: &Workspace<'_>, params: &Value) -> Result<Source, ResponseError> {
    let uri: &str = field(&params["textDocument"], "uri")?;
    workspace
        .source(uri)
        .map_err(|why| error(ErrorCode::RequestFailed, format!("cannot read `{uri}`: {why}")))
}

fn field<'v, T: Deserialize<'v>>(object: &'v Value, name: &str) -> Result<T, ResponseError> {
    T::deserialize(&object[name])
        .map_err(|why| error(ErrorCode::InvalidParams, format!("bad `{name}`: {why}")))
}

fn error(code: ErrorCode, message: String) -> ResponseError {
    ResponseError { code: code as i32, message, data: None }
}

/// Markdown that shows pattern text as it is. Nothing in the text can close the fence.
fn code_block(text: &str) -> Value {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    json!({"kind": "markdown", "value": format!("{fence}pat\n{text}\n{fence}")})
}
