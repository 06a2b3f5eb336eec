//! What a term takes from the root of its rule.

use serde::{Deserialize, Serialize};

use crate::op::Op;

/// Whether a term is like the root, and so takes from it the properties that it leaves out.
///
/// In `load(%p) | store(_, %p) => …`, a `_(…)` always is, a `fence` never, and a `load` if the root
/// turns out to be the load. An operation of a match is never.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Likeness {
    Never,
    Always,
    IfAlike,
}

/// Operands or successors of the root, which a term writes as `_` or `..`, or leaves out.
///
/// In `@f(_, 0, .., _)` these are the root's first operand, those from its third to its last but one,
/// and its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FromRoot {
    /// No parentheses were written.
    pub is_bare: bool,
    pub(crate) among: Among,
    pub(crate) extent: Extent,
}

/// The list of the root that a [`FromRoot`] takes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Among {
    Operands,
    /// The operands of a root with this opcode. Any other root gives none.
    OperandsOf(Op),
    Successors,
    /// It stands in no list, as the `_` of `fold(add, _)`.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Extent {
    /// The one with so many before it.
    FromStart(usize),
    /// The one with so many after it.
    FromEnd(usize),
    /// All but so many at each end.
    Between { before: usize, after: usize },
}

impl FromRoot {
    /// A `_` that is not yet in a list.
    pub(crate) const ONE: FromRoot =
        FromRoot { is_bare: false, among: Among::Nothing, extent: Extent::FromStart(0) };
    /// A `..` that is not yet in a list.
    pub(crate) const LIST: FromRoot =
        FromRoot { extent: Extent::Between { before: 0, after: 0 }, ..FromRoot::ONE };

    /// Whether it stands for any number of values, and not for one.
    pub fn is_list(&self) -> bool {
        matches!(self.extent, Extent::Between { .. })
    }

    /// What it stands for at a root with this opcode, and with these operands and successors as the match
    /// saw them. `None` if the root has no operand there.
    pub fn pick<'a, T>(&self, root: Option<Op>, operands: &'a [T], successors: &'a [T]) -> Option<&'a [T]> {
        let own = match self.among {
            Among::Operands => operands,
            Among::OperandsOf(op) if root == Some(op) => operands,
            Among::OperandsOf(_) => &[],
            Among::Successors => successors,
            Among::Nothing => return None,
        };
        match self.extent {
            Extent::FromStart(before) => own.get(before).map(std::slice::from_ref),
            Extent::FromEnd(after) => own.iter().nth_back(after).map(std::slice::from_ref),
            Extent::Between { before, after } => {
                Some(own.get(before..own.len().saturating_sub(after)).unwrap_or_default())
            }
        }
    }
}
