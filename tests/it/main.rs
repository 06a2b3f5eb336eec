//! Whole runs of the command and of the library. They are one binary, because each links all of LLVM.

mod authoring;
mod batch;
mod check;
mod command;
mod differential;
mod errors;
mod proofs;
mod prove;
mod report;
mod runs;
mod sandbox;
mod test;
mod tutorial;
