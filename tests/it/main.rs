//! Whole runs of the command and of the library. They are one binary, because each links all of LLVM.

mod authoring;
mod check;
mod prove;
mod report;
mod sandbox;
mod test;
mod tutorial;
