//! What a term takes from the root of its rule.

use serde::{Deserialize, Serialize};

use crate::name::Name;
use crate::op::{Op, Traits};
use crate::root::{Root, RootKind};
use crate::rule::{Callee, Node, Operation};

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

impl Likeness {
    pub(crate) fn of(term: &Operation, root: &Root, nodes: &[Node]) -> Likeness {
        let each = root.heads.iter().map(|head| Likeness::to_head(term, &nodes[head.index()]));
        each.reduce(|a, b| if a == b { a } else { Likeness::IfAlike }).unwrap_or(Likeness::Never)
    }

    fn to_head(term: &Operation, head: &Node) -> Likeness {
        let RootKind::Instruction(head_op) = RootKind::of(head) else { return Likeness::Never };
        let Some(op) = term.op else { return Likeness::Always };
        if op.is(Traits::SYMBOL) {
            return Likeness::Never;
        }
        let (Some(head_op), Some(head)) = (head_op, head.operation()) else { return Likeness::IfAlike };
        match (&term.callee, &head.callee) {
            (Callee::Any, _) if op == head_op => Likeness::Always,
            (Callee::Any, _) => Likeness::Never,
            _ if !head_op.is(Traits::CALLS) => Likeness::Never,
            (Callee::Named(own), Callee::Named(matched)) => match (&own.name, &matched.name) {
                (Name::Exact(own), Name::Exact(matched)) if own == matched => Likeness::Always,
                (own, matched) if own.can_meet(matched) => Likeness::IfAlike,
                _ => Likeness::Never,
            },
            _ => Likeness::IfAlike,
        }
    }
}

impl Operation {
    /// Whether this term is like a root with the opcode `root`. A call is like any root with its callee,
    /// so `@f(..)` is like an `invoke` of `@f`; `has_root_callee` is asked only for such a term.
    pub fn is_like(&self, root: Op, has_root_callee: impl FnOnce() -> bool) -> bool {
        match (self.likeness, &self.callee) {
            (Likeness::Never, _) => false,
            (Likeness::Always, _) => true,
            (Likeness::IfAlike, Callee::Any) => self.op.is_none_or(|op| op == root),
            (Likeness::IfAlike, _) => root.is(Traits::CALLS) && has_root_callee(),
        }
    }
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
