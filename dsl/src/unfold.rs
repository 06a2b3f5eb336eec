//! Writes out a rule's lists and static `if`s for one match.

use crate::expr::World;
use crate::list::ListOperand;
use crate::rule::Rule;
use crate::source::Span;

/// The most nodes that the terms of a rule unfold to.
pub const MAX_UNFOLDED: usize = 1 << 16;

/// A rule as it is for one match.
///
/// Its actions reach no `Comprehension`, `Reduction` or `StaticIf`. It starts with all the nodes and variables
/// of the rule that it came from, under the same ids, and has more of both after them. Only the terms that
/// the actions reach are to be typed and built.
#[derive(Debug)]
pub struct Unfolded {
    pub rule: Rule,
    /// New `Any` nodes, each to be bound to the value at that index of its list.
    pub operands: Vec<(ListOperand, usize)>,
}

/// Why a rule cannot be unfolded at a match. The run fails with it.
#[derive(Debug)]
pub struct UnfoldError {
    pub span: Span,
    pub message: String,
}

impl Rule {
    /// Whether its terms must be unfolded before they are typed and built.
    pub fn needs_unfolding(&self) -> bool {
        self.needs_unfolding
    }

    /// `world` is the match. It is asked only about the nodes and variables of this rule.
    pub fn unfold(&self, _world: &mut dyn World) -> Result<Unfolded, UnfoldError> {
        Err(UnfoldError { span: self.header.span, message: "lists are not supported".into() })
    }
}
