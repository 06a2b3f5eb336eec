//! A rule set as bytes, so that a library can be compiled when the tool is built and not at each start.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::root::Root;
use crate::rule::{Header, LazyBody, Rule, RuleKind, RuleSet, Specificity};

#[derive(Serialize, Deserialize)]
struct StoredRule<'a> {
    /// Only the first instance of an item has it.
    header: Option<Arc<Header>>,
    kind: RuleKind,
    root: Root,
    specificity: Specificity,
    has_symbols: bool,
    looks_into_callees: bool,
    body: &'a [u8],
}

impl RuleSet {
    /// All but the rules, then how many those are, and each of them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = encode(&(self, self.rules.len()));
        for (number, rule) in self.items().flat_map(|instances| instances.iter().enumerate()) {
            bytes.extend(encode(&StoredRule {
                header: (number == 0).then(|| rule.header.clone()),
                kind: rule.kind.clone(),
                root: rule.root.clone(),
                specificity: rule.specificity,
                has_symbols: rule.has_symbols,
                looks_into_callees: rule.looks_into_callees,
                body: &rule.body.to_bytes(),
            }));
        }
        bytes
    }

    /// Reads what [`Self::to_bytes`] of this very version of the crate wrote.
    pub fn from_bytes(bytes: &'static [u8]) -> Option<RuleSet> {
        let mut reader = postcard::Deserializer::from_bytes(bytes);
        let (mut set, count) = <(RuleSet, usize)>::deserialize(&mut reader).ok()?;
        set.rules.reserve_exact(count);
        for _ in 0..count {
            let StoredRule { header, kind, root, specificity, has_symbols, looks_into_callees, body } =
                StoredRule::deserialize(&mut reader).ok()?;
            let header = header.or_else(|| Some(set.rules.last()?.header.clone()))?;
            let body = LazyBody::from_bytes(body);
            set.rules.push(Rule { header, kind, root, specificity, has_symbols, looks_into_callees, body });
        }
        Some(set)
    }
}

fn encode(part: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(part).expect("every part of a rule set has a known length")
}
