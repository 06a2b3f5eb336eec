//! `convention` items: the calling convention that a target's functions usually have.

use crate::convention::CONVENTIONS;
use crate::diagnostic::Diagnostic;
use crate::syntax::Word;

pub(super) fn number(name: Word<'_>) -> Result<u32, Diagnostic> {
    match CONVENTIONS.iter().find(|row| row.0 == name.text) {
        Some(&(_, number)) => Ok(number),
        None => Err(Diagnostic::error(name.span, format!("unknown calling convention `{}`", name.text))
            .help("a convention is spelt as in LLVM IR, such as `ccc` or `fastcc`")
            .suggest(name.text, CONVENTIONS.iter().map(|row| row.0))),
    }
}
