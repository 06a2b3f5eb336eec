//! Divides a large library into parts that the engine takes one after another, so that its copy stays
//! small and in the cache.
//!
//! Functions that refer to each other, or may call each other, are in one part. A rewrite reaches no
//! further, so the result is that of a run on the whole.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::handle::Handle;
use super::shim;
use crate::IsNamed;

/// A module with no more functions than this is one part.
const MAX_UNDIVIDED: usize = 256;

pub(super) struct Groups {
    /// The functions that are still to be imported, the next group last.
    pub(super) waiting: Vec<Vec<Handle>>,
}

impl Groups {
    pub(super) fn new(definitions: Vec<Handle>, is_named: Option<IsNamed<'_>>) -> Self {
        // A rule that calls a function by name could tie any other to it.
        let is_apart =
            |is_named: IsNamed<'_>| !definitions.iter().any(|&function| is_named(&function.name()));
        if definitions.len() <= MAX_UNDIVIDED || !is_named.is_some_and(is_apart) {
            return Groups { waiting: vec![definitions] };
        }
        let numbers: FxHashMap<_, usize> = definitions.iter().copied().zip(0..).collect();
        let mut sets = UnionFind::new(definitions.len());
        for (number, &function) in definitions.iter().enumerate() {
            for user in function.users().filter_map(Handle::function) {
                sets.union(number, numbers[&user]);
            }
        }
        let tied = tied_by_pointers(&definitions);
        tied.iter().for_each(|function| _ = sets.union(numbers[&tied[0]], numbers[function]));
        let (mut waiting, mut places) = (Vec::<Vec<Handle>>::new(), FxHashMap::default());
        for (&function, set) in definitions.iter().zip(sets.into_labeling()) {
            let place = *places.entry(set).or_insert(waiting.len());
            waiting.resize(waiting.len().max(place + 1), Vec::new());
            waiting[place].push(function);
        }
        waiting.reverse();
        Groups { waiting }
    }
}

/// The functions that call through a pointer, and those that they may call.
fn tied_by_pointers(definitions: &[Handle]) -> Vec<Handle> {
    let those = |test: extern "C" fn(Handle) -> bool| {
        Vec::from_iter(definitions.iter().copied().filter(|&it| test(it)))
    };
    let callees = those(shim::gpufix_has_address_taken);
    let callers = if callees.is_empty() { Vec::new() } else { those(shim::gpufix_calls_indirectly) };
    if callers.is_empty() { callers } else { [callers, callees].concat() }
}
