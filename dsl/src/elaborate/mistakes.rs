//! The errors that several kinds of syntax have in common.

use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::Word;

pub(super) fn declared_twice(name: Word<'_>, earlier: Span) -> Diagnostic {
    Diagnostic::error(name.span, format!("`{}` is declared twice", name.text))
        .label(earlier, "first declared here")
}

pub(super) fn only_in_terms(what: &str, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("{what} can be built but not matched"))
        .help("it can stand after the `=>` of a rule")
}

pub(super) fn misplaced_type(span: Span) -> Diagnostic {
    Diagnostic::error(span, "expected an operation, a value or a constant, found a type")
        .help("a type follows a colon, as in `%x: i32` or `%x: (half | float)`")
}
