//! Whole runs of the command and of the library. They are one binary, because each links all of LLVM.
//! Those that depend on what a back end does are written for LLVM 22.

mod authoring;
mod batch;
mod catalogue;
mod check;
mod command;
mod compared;
mod differential;
mod errors;
mod execution;
#[cfg(feature = "llvm22")]
mod floats;
mod format;
mod generated;
mod guarantees;
#[cfg(feature = "llvm22")]
mod libraries;
mod linking;
mod lsp;
mod machine;
mod manual;
mod options;
mod outputs;
mod preconditions;
mod proofs;
mod prove;
#[cfg(feature = "llvm22")]
mod recipes;
mod report;
mod runs;
mod sandbox;
#[cfg(target_os = "linux")]
mod signals;
mod test;
mod tutorial;
mod usage;
mod validate;
mod yaml;
