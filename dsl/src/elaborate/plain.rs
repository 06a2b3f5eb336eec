//! An equality or a model is about values alone, which have no order, no attributes and no source location.

use super::{Elaborated, Elaborator};
use crate::builtin::Query;
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::source::Span;

impl Elaborator<'_, '_> {
    /// Checks the nodes so far. `item` is what a message calls their rule.
    pub(super) fn check_is_plain(&self, item: &str) -> Elaborated<()> {
        let help = "write a directed rule, with `=>`";
        // The outermost is the last.
        if let Some(node) = self.nodes.iter().rfind(|node| node.is_compound()) {
            let message = format!("{item} cannot have a sequence, a branch, a loop or a list");
            return Err(
                Diagnostic::error(node.span, message).help(format!("choose with `select`, or {help}"))
            );
        }
        self.check_has_no_symbol(item)?;
        for node in &self.nodes {
            let mut has_frames = false;
            node.for_each_expression(|expr| has_frames |= asks_for_frames(expr));
            if has_frames {
                return Err(without_location(item, node.span));
            }
            if let Some(annotation) = node.operation().and_then(|operation| operation.annotations.first()) {
                let message = format!("{item} is about values, so it cannot name `{}`", annotation.title());
                return Err(Diagnostic::error(node.span, message).help(help));
            }
        }
        Ok(())
    }
}

pub(super) fn asks_for_frames(expr: &Expr) -> bool {
    matches!(expr, Expr::Query(Query::Frames, ..)) || expr.operands().iter().any(asks_for_frames)
}

pub(super) fn without_location(item: &str, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("{item} has no source location, so it cannot ask for `frames`"))
        .help("write a directed rule, with `=>`")
}
