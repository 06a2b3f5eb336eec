//! The functions and variables that rules can bring into a function.

use std::collections::BTreeSet;

use dsl::{Glob, RuleSet};

pub struct BuiltNames<'a> {
    all: &'a BTreeSet<String>,
    computed: Vec<Glob>,
}

impl<'a> BuiltNames<'a> {
    pub fn new(rules: &'a RuleSet) -> Self {
        let all = &rules.built_names;
        BuiltNames {
            all,
            computed: all.iter().filter(|name| name.contains('*')).map(|name| Glob::new(name)).collect(),
        }
    }

    pub fn admits(&self, name: &str) -> bool {
        self.all.contains(name) || self.computed.iter().any(|computed| computed.matches(name))
    }
}
