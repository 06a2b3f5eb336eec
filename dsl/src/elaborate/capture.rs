//! Variables that take a part of a matched name, because nothing else binds them.

use super::Elaborator;
use crate::datum::Sort;
use crate::expr::Expr;
use crate::name::Name;
use crate::rule::{Callee, Node, NodeId, NodeKind};
use crate::source::Span;

impl Elaborator<'_, '_> {
    /// Decides, for each variable in a name of the match `top`, whether it is read or bound there.
    pub(super) fn find_captures(&mut self, top: NodeId) {
        if self.needed.is_empty() || !self.can_capture {
            return;
        }
        let (matched, mut bound_otherwise) = (self.reachable(&[top], 0, true), Vec::new());
        for node in &matched {
            let mut note = |variable| bound_otherwise.push(variable);
            self.nodes[node.index()].for_each_expression(|pattern| pattern.binders(&mut note));
        }
        for node in matched {
            let span = self.nodes[node.index()].span;
            let Some(Name::Computed(Expr::Spell(parts), _)) = name_mut(&mut self.nodes[node.index()]) else {
                continue;
            };
            for part in parts {
                if let Expr::Var(variable) = *part
                    && !bound_otherwise.contains(&variable)
                    && !self.bound.variables.contains(variable.index())
                {
                    *part = Expr::Capture(variable);
                    self.variables[variable.index()].sort = Sort::Text;
                    let is_here = |at: Span| at.file == span.file && span.range().contains(&at.range().start);
                    self.needed.retain(|&(read, at)| read != variable || !is_here(at));
                }
            }
        }
    }
}

fn name_mut(node: &mut Node) -> Option<&mut Name> {
    match &mut node.kind {
        NodeKind::Global(name) => Some(name),
        NodeKind::Operation(operation) => match &mut operation.callee {
            Callee::Named(callee) => Some(&mut callee.name),
            _ => None,
        },
        _ => None,
    }
}
