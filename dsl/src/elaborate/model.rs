//! `model` items: what a builtin computes.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::item::Output;
use super::names::Closure;
use super::type_check::Terms;
use super::{Elaborated, Elaborator, Mode};
use crate::diagnostic::Diagnostic;
use crate::model::{Signatures, spells};
use crate::name::{Glob, Name, fixed_start};
use crate::rule::{Callee, Node, NodeId, NodeKind, RuleKind, heads};
use crate::store::Lazy;
use crate::typing::CallTypes;

/// The types of the calls that have a model, by the text before the first `*` of their name.
#[derive(Default)]
pub(super) struct Models {
    by_start: FxHashMap<String, Signatures>,
    start_lengths: BTreeSet<usize>,
    /// Those of stored items, each with how all its names start.
    pub(super) stored: Vec<(&'static str, Lazy<Signatures>)>,
}

impl Models {
    pub(super) fn extend(&mut self, models: &[(Name, Arc<CallTypes>)]) {
        for model in models {
            let start = fixed_start(&model.0.outline()).to_owned();
            self.start_lengths.insert(start.len());
            self.by_start.entry(start).or_default().push(model.clone());
        }
    }

    /// Whether any is not stored.
    pub(super) fn has_new(&self) -> bool {
        !self.by_start.is_empty()
    }

    /// Those that are not stored, and whose names start as this one does.
    pub(super) fn new_for(&self, name: &str) -> impl Iterator<Item = &(Name, Arc<CallTypes>)> {
        let starts = self.start_lengths.iter().filter_map(|&length| name.get(..length));
        starts.filter_map(|start| self.by_start.get(start)).flatten()
    }

    /// The types on which the models that spell a name agree. `name` has `*` for each computed part.
    pub(super) fn types(&self, name: &str) -> Option<Arc<CallTypes>> {
        let stored = self.stored.iter().filter(|(start, _)| name.starts_with(start));
        let candidates = self.new_for(name).chain(stored.flat_map(|(_, models)| models.get()));
        let mut found = candidates.filter(|(model, _)| spells(model, name)).map(|(_, types)| types);
        let first = found.next()?;
        found.all(|other| other == first).then(|| first.clone())
    }
}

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
