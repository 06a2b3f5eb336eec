//! The language server for pattern files. What it knows of the language comes from [`dsl::analysis`].
//!
//! ```text
//! editor ◄─► server ◄─► a worker that answers requests, and keeps its analyses
//!                   ◄── a worker for one file's diagnostics
//! ```
//!
//! The server holds the open documents and analyses nothing. The workers are processes, for two reasons. The
//! command aborts on a panic, which then costs one answer. And the search for warnings can take seconds, so it must
//! hold up no answer and end at the next keystroke.

#![forbid(unsafe_code)]

mod answers;
mod built_in;
mod checks;
mod diagnostics;
mod job;
mod lines;
mod process;
mod server;
mod uri;
mod worker;
mod workspace;

use dsl::{Diagnostic, Loader, RuleSet, Source};
pub use server::serve;
pub use worker::work;

/// What the command knows and the language does not. As a loader, it finds files on disk and built in.
pub trait Host: Loader {
    /// The built-in pattern files, with `prelude.pat`.
    fn libraries(&self) -> Vec<Source>;

    /// The names of LLVM's intrinsics, without type suffixes.
    fn intrinsics(&self) -> Vec<String>;

    /// The errors of the `link` items.
    fn missing_links(&mut self, rules: &RuleSet) -> Vec<Diagnostic>;
}
