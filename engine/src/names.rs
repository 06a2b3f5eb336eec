//! The functions and variables that rules can bring into a function.

use dsl::{Callee, Name, NodeKind, RuleSet};
use rustc_hash::FxHashSet;

pub struct BuiltNames<'a> {
    exact: FxHashSet<&'a str>,
    computed: Vec<&'a Name>,
}

impl<'a> BuiltNames<'a> {
    pub fn new(rules: &'a RuleSet) -> Self {
        let (mut exact, mut computed) = (FxHashSet::default(), Vec::new());
        let rewriting = rules.rules.iter().filter(|rule| rule.rewrites());
        for node in rewriting.flat_map(|rule| rule.terms()) {
            let name = match &node.kind {
                NodeKind::Operation(operation) if let Callee::Named(callee) = &operation.callee => {
                    &callee.name
                }
                NodeKind::Global(name) => name,
                _ => continue,
            };
            match name {
                Name::Exact(name) => _ = exact.insert(&**name),
                _ => computed.push(name),
            }
        }
        BuiltNames { exact, computed }
    }

    pub fn admits(&self, name: &str) -> bool {
        self.exact.contains(name) || self.computed.iter().any(|computed| computed.admits(name))
    }
}
