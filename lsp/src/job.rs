//! What the server and its workers tell each other, as messages of the protocol itself.
//!
//! A job carries all that the editor has said, so a new worker can take over at any time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A notification that asks for the diagnostics of the URI in its `params`. The worker sends an
/// [`ERRORS`] and then a [`WARNINGS`], each with a [`Report`].
pub(crate) const CHECK: &str = "check";
pub(crate) const ERRORS: &str = "errors";
pub(crate) const WARNINGS: &str = "warnings";

#[derive(Deserialize)]
pub(crate) struct Job {
    pub(crate) editor: Editor,
    pub(crate) params: Value,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Editor {
    /// The text of each open document, by its URI.
    pub(crate) documents: BTreeMap<String, String>,
    /// The URIs of the workspace's folders.
    pub(crate) folders: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub(crate) diagnostics: Vec<Value>,
    /// The identities of the files that were read, or looked for.
    pub(crate) reads: Vec<String>,
}

impl Editor {
    /// A [`Job`].
    pub(crate) fn job(&self, params: Value) -> Value {
        serde_json::json!({"editor": self, "params": params})
    }
}
