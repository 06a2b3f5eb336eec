//! Whole runs of the command and of the library. They are one binary, because each links all of LLVM.

mod prove;
mod sandbox;
