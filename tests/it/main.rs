//! Whole runs of the command and of the library. They are one binary, because each links all of LLVM.

mod check;
mod prove;
mod sandbox;
