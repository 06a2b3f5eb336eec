//! Works around the bugs of GPU back ends in LLVM IR and Machine IR, with rules from `.pat` files.
//!
//! A [`Builder`] gathers patterns and facts and compiles them once. The [`Rewriter`] that it makes
//! takes any number of modules, from any thread.
//!
//! ```
//! use gpufix_rewrite::{Format, Rewriter};
//!
//! let rewriter = Rewriter::builder()
//!     .patterns("metal.pat")
//!     .pattern_text("mine.pat", "rule thaw: freeze(%x) => %x")
//!     .set("macos", "15")
//!     .build()?;
//!
//! let input = "define i32 @f(i32 %x) {\n  %y = freeze i32 %x\n  ret i32 %y\n}";
//! let output = rewriter.rewrite("f.ll", input.as_bytes(), Format::Text)?;
//! assert!(String::from_utf8_lossy(output.bytes()).contains("ret i32 %x"));
//! assert_eq!(output.fired(), [("thaw".to_string(), 1)]);
//! # Ok::<(), gpufix_rewrite::Error>(())
//! ```
//!
//! LLVM's reader can crash on damaged bitcode. The command turns that into a message; a program that
//! uses this library on bitcode that it cannot trust should do so in a process of its own.

#![warn(missing_docs)]
// Some of what a run can tell, only the command shows.
#![cfg_attr(not(feature = "command"), allow(dead_code))]

mod arguments;
mod builder;
#[cfg(feature = "command")]
#[doc(hidden)]
pub mod cli;
#[allow(missing_docs)]
mod drawing;
#[doc(hidden)]
pub mod embedded;
mod facts;
mod library;
mod links;
#[allow(missing_docs)]
mod message;
mod render;
#[cfg(feature = "command")]
mod report;
mod rewriter;
mod target;

pub use builder::Builder;
pub use message::Error;
pub use rewriter::{Format, Rewriter, Rewritten};
