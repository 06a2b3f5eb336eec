//! Checks that a term says everything that it cannot take from the root.

use super::names::Meaning;
use super::{Elaborated, Elaborator};
use crate::datum::Datum;
use crate::diagnostic::Diagnostic;
use crate::name::{Glob, Name};
use crate::op::{Op, Signature, Traits};
use crate::property::Property;
use crate::root::Root;
use crate::rule::{Callee, Level, NodeId, NodeKind, Operation};

impl Elaborator<'_, '_> {
    pub(super) fn check_buildable(&self, id: NodeId, root: &Root) -> Elaborated<()> {
        let node = &self.nodes[id.index()];
        let Some(operation @ Operation { op: Some(op), .. }) = node.operation() else { return Ok(()) };
        let fail = |message: String| Diagnostic::error(node.span, message);
        if matches!(op.info().signature, Signature::Opaque) {
            return Err(fail(format!("`{}` can be matched but not built", op.name())));
        }
        if root.can_be(*op) || op.is(Traits::SYMBOL) || self.level == Level::Machine {
            return Ok(());
        }
        let is_required = |property: Property| match property {
            Property::Align => false,
            Property::Ordering => !matches!(op, Op::Load | Op::Store),
            _ => property.default() == Datum::Absent,
        };
        let is_missing =
            |property: &Property| is_required(*property) && operation.property(*property).is_none();
        if let Some(missing) = op.info().properties.iter().copied().find(is_missing) {
            let example =
                missing.words().get(2).map_or(format!("{} = …", missing.name()), |word| (*word).into());
            return Err(fail(format!("this `{}` needs its `{}`", op.name(), missing.name()))
                .help(format!("write it in brackets, as in `{}[{example}](…)`", op.name())));
        }
        if self.leaves_part_to_root(*op, operation, root) {
            return Err(fail(format!("this takes a part from the root, but the root is no `{}`", op.name()))
                .help("in a term, `_`, `..`, `*` and whatever is left out stand for the root's own"));
        }
        Ok(())
    }

    fn leaves_part_to_root(&self, op: Op, term: &Operation, root: &Root) -> bool {
        let is_roots = |&operand: &NodeId| {
            matches!(self.kind(operand), NodeKind::FromRoot(_)) && self.is_anonymous(operand)
        };
        let leaves_callee = match &term.callee {
            Callee::Matched(glob) => !self.can_match_call(root, glob),
            Callee::Any => op.is(Traits::CALLS),
            _ => false,
        };
        let leaves_operand = !matches!(op, Op::Alloca | Op::Ret)
            && !op.is(Traits::CALLS)
            && term.operands.iter().any(is_roots);
        let leaves_successors =
            matches!(op, Op::Br | Op::Switch | Op::Invoke | Op::CallBr) && term.successors.is_none();
        leaves_callee || leaves_operand || leaves_successors || op == Op::Phi
    }

    fn is_anonymous(&self, node: NodeId) -> bool {
        let mut bindings = self.frames.iter().flat_map(|frame| &frame.bindings);
        !bindings.any(|binding| matches!(binding.meaning, Meaning::Node(named) if named == node))
    }

    /// Whether some operation of the match can be a call of a function with such a name.
    fn can_match_call(&self, root: &Root, glob: &Glob) -> bool {
        let wanted = Name::Glob(glob.clone());
        let matched = self.reachable(&[root.node], 0, true);
        matched.iter().filter_map(|node| self.nodes[node.index()].operation()).any(|call| {
            match &call.callee {
                Callee::Named(callee) => callee.name.can_meet(&wanted),
                _ => call.op.is_none_or(|op| op.is(Traits::CALLS)),
            }
        })
    }
}
