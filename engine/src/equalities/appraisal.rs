//! Why an equality that matches was not used. Nothing here runs unless one is being explained.

use dsl::{RuleId, RuleKind, StageId};

use super::region::{Entry, Layout};
use super::{Equalities, extract, saturate};
use crate::ir::Value;
use crate::rewriter::Rewriter;

/// Prices the forms of roots in the present function.
pub(crate) struct Appraiser {
    equalities: Equalities,
    layout: Layout,
}

impl Appraiser {
    pub(crate) fn new(rewriter: &Rewriter<'_>, stage: StageId) -> Self {
        let rules = rewriter.program.active().filter(|(_, rule)| {
            rule.header.stage == Some(stage) && matches!(rule.kind, RuleKind::Equality { .. })
        });
        Appraiser {
            equalities: Equalities::new(rewriter.program, rules.map(|(id, _)| id)),
            layout: Layout::new(rewriter.module, rewriter.function),
        }
    }

    /// What speaks against the best form that one of `rules` leads to.
    pub(crate) fn objection(&mut self, rewriter: &mut Rewriter<'_>, rules: &[RuleId], root: Value) -> String {
        if !rewriter.module.is_reachable(root) {
            return "the block is unreachable".into();
        }
        let regions = self.equalities.explore(rewriter, &self.layout, root);
        let priced = regions.iter().filter_map(|(region, _)| {
            let graph = saturate::saturate(&mut self.equalities, rewriter, &region.entries, root);
            let prices =
                extract::rival(&graph, &region.entries, &mut self.equalities.prices, rewriter, rules)?;
            let shares =
                region.entries.iter().any(|it| matches!(it, Entry::Instruction { owned: false, .. }));
            Some((prices, shares))
        });
        match priced.min_by_key(|&([_, other], _)| other) {
            None => "it gives no other form that can stand here".into(),
            Some(([present, other], _)) if other.illegal > present.illegal => {
                "the other form is illegal".into()
            }
            Some(([present, other], shares)) => format!(
                "the other form is not cheaper: it costs {}, and this one {}{}",
                other.cost,
                present.cost,
                if shares { ", leaving out what is needed anyway" } else { "" }
            ),
        }
    }
}
