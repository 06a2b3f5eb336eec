//! The functions and variables that rules can bring into a function.

use dsl::{Glob, RuleSet};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct BuiltNames<'a> {
    exact: FxHashSet<&'a str>,
    /// Each with the text before its first `*`, on which most names fail.
    computed: FxHashSet<(&'a str, &'a str)>,
}

impl<'a> BuiltNames<'a> {
    pub fn new(rules: &'a RuleSet) -> Self {
        let mut names = BuiltNames::default();
        for name in rules.built_names() {
            match name.split_once('*') {
                Some((start, _)) => names.computed.insert((start, name)),
                None => names.exact.insert(name),
            };
        }
        names
    }

    pub fn admits(&self, name: &str) -> bool {
        let fits = |&(start, whole): &(&str, &str)| name.starts_with(start) && Glob::new(whole).matches(name);
        self.exact.contains(name) || self.computed.iter().any(fits)
    }
}
