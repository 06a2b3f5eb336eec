//! Whole runs of the command and of the library. They are one binary, because each links all of LLVM.

mod authoring;
mod batch;
mod catalogue;
mod check;
mod command;
mod differential;
mod errors;
mod libraries;
mod machine;
mod proofs;
mod prove;
mod recipes;
mod report;
mod runs;
mod sandbox;
mod test;
mod tutorial;
