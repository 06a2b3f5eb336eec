//! `model` items: what a builtin computes.

use super::item::Output;
use super::names::Closure;
use super::type_check::Terms;
use super::{Elaborated, Elaborator, Mode};
use crate::diagnostic::Diagnostic;
use crate::name::Glob;
use crate::rule::{Callee, Node, NodeId, NodeKind, RuleKind, heads};

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn model(
        &mut self,
        call: Closure<'a, 's>,
        meaning: Closure<'a, 's>,
        out: &mut Output<'_>,
    ) -> Elaborated<()> {
        let left = self.left(call, None, None)?;
        // Another model of this name may be for other types.
        if let NodeKind::Operation(operation) = &mut self.nodes[left.root.node.index()].kind
            && let Callee::Named(callee) = &mut operation.callee
            && callee.intrinsic.is_none()
        {
            callee.types = None;
        }
        let value_of = |node: NodeId| {
            heads(&self.nodes, node).pop().filter(|&head| matches!(self.kind(head), NodeKind::Any))
        };
        let parts =
            self.nodes[left.root.node.index()].operation().and_then(|operation| match &operation.callee {
                Callee::Named(callee) => Some((
                    callee.name.outline(),
                    operation.operands.iter().map(|&it| value_of(it)).collect::<Option<Vec<_>>>()?,
                )),
                _ => None,
            });
        let Some((name, parameters)) = parts else {
            return Err(Diagnostic::error(
                call.span(),
                "a model is of a call with named operands, such as `@f(%a, %b)`",
            ));
        };
        let first_node = self.nodes.len();
        let meaning = self.node(meaning, Mode::Term)?;
        self.check_is_plain("a model")?;
        let commutative = parameters.len() >= 2 && self.commutes(first_node, [parameters[0], parameters[1]]);
        let kind = RuleKind::Model { meaning, callee: Glob::new(&name), commutative };
        self.finish(left, kind, Terms { all: vec![meaning], replacement: Some(meaning), first_node }, out)
    }

    /// Whether the term from `first_node` on uses the two values only as the operands of one commutative operation.
    fn commutes(&self, first_node: usize, pair: [NodeId; 2]) -> bool {
        let mut users =
            self.nodes[first_node..].iter().filter(|node| node.children().iter().any(|it| pair.contains(it)));
        let (Some(only), None) = (users.next().and_then(Node::operation), users.next()) else { return false };
        only.is_commutative()
            && only.properties.is_empty()
            && only.operands.len() >= 2
            && pair.iter().all(|value| only.operands[..2].contains(value))
            && !only.operands[2..].iter().any(|it| pair.contains(it))
    }
}
