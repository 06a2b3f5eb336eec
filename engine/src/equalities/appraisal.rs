//! Why an equality that matches was not used. Nothing here runs unless one is being explained.

use dsl::{RuleId, StageId};

use super::region::{Entry, Order};
use super::{Equalities, extract, saturate};
use crate::ir::Value;
use crate::program::Context;
use crate::rewriter::Rewriter;

/// Prices the forms of roots in one function.
pub(crate) struct Appraiser {
    equalities: Equalities,
    order: Order,
}

impl Appraiser {
    pub(crate) fn new(context: Context<'_>, stage: StageId, function: Value) -> Self {
        Appraiser {
            equalities: Equalities::new(context.program, stage),
            order: Order::new(context.module, function),
        }
    }

    /// What speaks against the best form that one of `rules` leads to.
    pub(crate) fn objection(&mut self, rewriter: &mut Rewriter<'_>, rules: &[RuleId], root: Value) -> String {
        if !rewriter.module().is_reachable(root) {
            return "the block is unreachable".into();
        }
        let regions = self.equalities.explore(rewriter, &self.order, root);
        if let Some(budget) = self.equalities.exhausted(&regions) {
            return format!("a budget ran out before a cheaper form was found: {budget}");
        }
        let priced = regions.iter().filter_map(|(region, _)| {
            let graph = saturate::saturate(&mut self.equalities, rewriter, &region.entries, root);
            let prices = extract::rival(
                &graph,
                &region.entries,
                &mut self.equalities.prices,
                rewriter.context(),
                root,
                rules,
            )?;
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
