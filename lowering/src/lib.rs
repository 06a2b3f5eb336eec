//! Modules in and out of the engine. Export brings the original module to the engine's final state
//! and touches only what changed, so whatever the engine does not model survives.

mod llvm;
mod mir;
pub mod yaml;

use std::time::Duration;

use engine::Host;
use engine::ir::Module;

pub use llvm::{LiveModule, borrow, claim_llvm, intrinsic_names, process, version as llvm_version};
pub use mir::{TableFile, Tables};

/// How an LLVM module is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Bitcode,
    Text,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("the file is saved as UTF-16; save it as UTF-8")]
    Utf16,
    #[error("this is neither LLVM bitcode nor text")]
    Binary,
    #[error("the text is not valid LLVM {major} IR\n{0}", major = llvm_version().0)]
    Syntax(String),
    #[error("the bitcode is truncated or damaged: {0}")]
    Damaged(String),
    #[error(
        "the bitcode was written by LLVM {producer}, which is newer than the LLVM {ours} in this build\n\
         help: use a build with `--no-default-features --features llvm{major}`, or a later one"
    )]
    Newer { producer: String, major: u32, ours: String },
    #[error("the module fails LLVM's verifier\n{0}")]
    InvalidInput(String),
    #[error("the result fails LLVM's verifier\n{0}")]
    InvalidOutput(String),
    #[error("cannot link `{file}`: {why}")]
    Link { file: String, why: Box<Error> },
    #[error("line {line} is not valid Machine IR: {why}")]
    Malformed { line: usize, why: String },
    /// In the YAML around a function of Machine IR.
    #[error("{0}")]
    Header(Box<yaml::Mistake>),
    #[error(
        "there is no opcode table for the architecture `{architecture}`\n\
         help: write one as `DIR/opcodes/{architecture}.yaml` and pass `-I DIR`, or name one under `opcodes:` in a target file\n\
         help: docs/machine-ir.md has the format, and there are tables for `{known}`"
    )]
    NoTable { architecture: String, known: String },
    #[error(
        "the Machine IR has no `target triple` by which to choose an opcode table\n\
         help: name one under `opcodes:` in a target file; there are tables for `{known}`"
    )]
    NoTriple { known: String },
    #[error("{0}")]
    Table(Box<yaml::Mistake>),
}

/// The real module behind the engine's.
pub trait Document: Host {
    /// Called after the rules have run. Puts the next part in the place of `module`, if there is one.
    fn next_part(&mut self, _module: &mut Module) -> bool {
        false
    }

    /// Verifies the module as it was last exported.
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Ends a run that has failed by making the module valid, and says what that cost.
    fn give_up_invalid(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Checks and writes the module as it was last exported. Machine IR has only one format.
    fn write(&self, format: Format) -> Result<Vec<u8>, Error>;

    /// What the input had and the output cannot keep.
    fn losses(&self) -> Vec<String>;

    /// How much of the time so far went to the engine's copy of the module.
    fn timings(&self) -> Timings {
        Timings::default()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Timings {
    pub import: Duration,
    pub export: Duration,
    /// Before the last part is written.
    pub verify: Duration,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    /// The process is about to end, so nothing need be freed.
    pub is_last: bool,
}

/// An LLVM module that defines what another only declares.
pub struct LinkFile {
    /// What messages call it.
    pub name: String,
    pub bytes: Vec<u8>,
    /// The number of the `link` item that names it, if one does.
    pub item: Option<usize>,
}

impl std::fmt::Debug for LinkFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LinkFile").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Whether a rule could build a reference to the function of this name.
pub type IsNamed<'a> = &'a dyn Fn(&str) -> bool;

/// Imports a module, whose format is told by its content, and lends it to `work`. With `is_named`, a
/// large library may be lent in parts, unless `links` have something for it.
pub fn open<T>(
    input: &Input<'_>,
    tables: &Tables,
    links: &[LinkFile],
    is_named: Option<IsNamed<'_>>,
    work: impl FnOnce(&mut Module, &mut dyn Document) -> T,
) -> Result<T, Error> {
    match content(input.bytes)? {
        bytes if mir::is_machine_ir(bytes) => mir::open(input.name, input.bytes, tables, work),
        bytes => llvm::open(&Input { bytes, ..*input }, links, is_named, work),
    }
}

/// A file without its byte-order mark.
fn content(file: &[u8]) -> Result<&[u8], Error> {
    match file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file) {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err(Error::Utf16),
        bytes if bytes.trim_ascii().is_empty() => Err(Error::Empty),
        bytes => Ok(bytes),
    }
}
