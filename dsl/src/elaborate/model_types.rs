//! The types that the models so far give to a call.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{Signatures, spells};
use crate::name::{Name, fixed_start};
use crate::store::Lazy;
use crate::typing::CallTypes;

/// The types of the calls that have a model, by the text before the first `*` of their name.
#[derive(Default)]
pub(super) struct Models {
    by_start: FxHashMap<String, Signatures>,
    start_lengths: BTreeSet<usize>,
    /// Those of stored items, each with how all its names start.
    pub(super) stored: Vec<(&'static str, Lazy<Signatures>)>,
}

impl Models {
    pub(super) fn extend(&mut self, models: &[(Name, Arc<CallTypes>)]) {
        for model in models {
            let start = fixed_start(&model.0.outline()).to_owned();
            self.start_lengths.insert(start.len());
            self.by_start.entry(start).or_default().push(model.clone());
        }
    }

    /// Whether any is not stored.
    pub(super) fn has_new(&self) -> bool {
        !self.by_start.is_empty()
    }

    /// Those that are not stored, and whose names start as this one does.
    pub(super) fn new_for(&self, name: &str) -> impl Iterator<Item = &(Name, Arc<CallTypes>)> {
        let starts = self.start_lengths.iter().filter_map(|&length| name.get(..length));
        starts.filter_map(|start| self.by_start.get(start)).flatten()
    }

    /// The types on which the models that spell a name agree. `name` has `*` for each computed part.
    pub(super) fn types(&self, name: &str) -> Option<Arc<CallTypes>> {
        let stored = self.stored.iter().filter(|(start, _)| name.starts_with(start));
        let candidates = self.new_for(name).chain(stored.flat_map(|(_, models)| models.get()));
        let mut found = candidates.filter(|(model, _)| spells(model, name)).map(|(_, types)| types);
        let first = found.next()?;
        found.all(|other| other == first).then(|| first.clone())
    }
}
