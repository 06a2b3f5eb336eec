//! Checks that a term which leaves for another block stands where nothing comes after it.

use super::{Elaborated, Elaborator};
use crate::diagnostic::Diagnostic;
use crate::flow::diverges;
use crate::rule::{NodeId, NodeKind};

impl Elaborator<'_, '_> {
    /// `built` are the nodes of the terms.
    pub(super) fn check_flow(&self, built: &[NodeId]) -> Elaborated<()> {
        let mut at_ends = Vec::new();
        for &node in built {
            if let NodeKind::Loop(repeated) = self.kind(node) {
                self.collect_ends(repeated.body, &mut at_ends);
            }
        }
        let is_misplaced =
            |node: &&NodeId| matches!(self.kind(**node), NodeKind::Again(_)) && !at_ends.contains(node);
        if let Some(again) = built.iter().find(is_misplaced) {
            let message = "`again` must be the last thing that the body of its loop does";
            return Err(Diagnostic::error(self.nodes[again.index()].span, message)
                .help("it jumps back and gives no value; carry the result in a variable of the loop"));
        }
        built.iter().try_for_each(|&node| self.check_parts_return(node))
    }

    /// The terms that can be the last that `term` builds.
    fn collect_ends(&self, term: NodeId, ends: &mut Vec<NodeId>) {
        if ends.contains(&term) {
            return;
        }
        ends.push(term);
        let (first, second) = match self.kind(term) {
            NodeKind::Sequence(steps) => (steps.last().copied(), None),
            NodeKind::If(branch) => (Some(branch.then), branch.otherwise),
            NodeKind::StaticIf(choice) => (Some(choice.then), choice.otherwise),
            _ => return,
        };
        first.into_iter().chain(second).for_each(|part| self.collect_ends(part, ends));
    }

    fn check_parts_return(&self, id: NodeId) -> Elaborated<()> {
        let node = &self.nodes[id.index()];
        let span = |part: NodeId| self.nodes[part.index()].span;
        let needed = match &node.kind {
            NodeKind::Sequence(steps) => {
                let Some(pair) = steps.windows(2).find(|pair| diverges(&self.nodes, pair[0])) else {
                    return Ok(());
                };
                return Err(Diagnostic::error(span(pair[0]), "nothing can follow this step")
                    .label(span(pair[1]), "but this does")
                    .help("to leave only sometimes, write `if(%c, …)`"));
            }
            NodeKind::If(branch) => vec![branch.condition],
            NodeKind::Loop(repeated) => repeated.variables.iter().map(|start| start.value).collect(),
            NodeKind::StaticIf(_) | NodeKind::Either(_) => return Ok(()),
            _ => node.children(),
        };
        for part in needed {
            // A call that ends its block has a value, which other instructions can take.
            let is_plain = !node.is_compound() && !self.nodes[part.index()].is_compound();
            if !is_plain && part.index() >= self.first_term && diverges(&self.nodes, part) {
                return Err(Diagnostic::error(
                    span(part),
                    "control never comes back from this, so it has no value",
                )
                .help("a terminator can end a rule, a sequence or an arm of an `if`"));
            }
        }
        Ok(())
    }
}
