//! A rule set as bytes, so that a library can be compiled when the tool is built and not at each start.

use crate::rule::RuleSet;

impl RuleSet {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("every part of a rule set has a known length")
    }

    /// Reads what [`Self::to_bytes`] of this very version of the crate wrote.
    pub fn from_bytes(bytes: &[u8]) -> Option<RuleSet> {
        let mut set: RuleSet = postcard::from_bytes(bytes).ok()?;
        // The instances of an item share one header again.
        for instances in set.rules.chunk_by_mut(|a, b| a.item() == b.item()) {
            let header = instances[0].header.clone();
            instances.iter_mut().for_each(|rule| rule.header = header.clone());
        }
        Some(set)
    }
}
