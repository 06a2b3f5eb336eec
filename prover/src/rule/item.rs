//! What gets one verdict.

use dsl::{Rule, RuleKind, RuleSet};

/// A rule as it was written: all the instances of its `for`, and both directions of an equality.
#[derive(Clone, Copy)]
pub struct Item<'r> {
    pub(crate) set: &'r RuleSet,
    pub(crate) instances: &'r [Rule],
}

/// The directed rules and equalities of a set, in file order.
pub fn items(set: &RuleSet) -> impl Iterator<Item = Item<'_>> {
    set.items().filter(|instances| instances[0].rewrites()).map(move |instances| Item { set, instances })
}

impl<'r> Item<'r> {
    pub fn name(&self) -> &'r str {
        self.instances[0].name()
    }

    /// `file:line`.
    pub fn place(&self) -> String {
        self.set.place(self.instances[0].header.span)
    }

    /// Whether `rule` is an equality whose other direction cannot be matched, and so is no instance.
    pub(crate) fn lacks_converse(&self, rule: &Rule) -> bool {
        let direction = |rule: &Rule| match rule.kind {
            RuleKind::Equality { reversed, .. } => Some(reversed),
            _ => None,
        };
        let is_converse =
            |other: &Rule| other.instance == rule.instance && direction(other) != direction(rule);
        direction(rule).is_some() && !self.instances.iter().any(is_converse)
    }
}
