//! When each linked definition came into the module, and what a linker may change there.

use super::{Linkage, Module, Value};

/// The definitions that were linked together. Later ones compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wave(pub(crate) u32);

impl Wave {
    /// What was not linked at all.
    pub(crate) const INPUT: Wave = Wave(0);
}

impl Module {
    pub(crate) fn wave(&self, symbol: Value) -> Wave {
        self.waves.get(&symbol).copied().unwrap_or(Wave::INPUT)
    }

    pub(crate) fn add_wave(&mut self, symbols: &[Value]) -> Wave {
        let wave = Wave(self.waves.values().max().map_or(1, |last| last.0 + 1));
        self.waves.extend(symbols.iter().map(|&symbol| (symbol, wave)));
        wave
    }

    /// The functions and variables that were linked and are still there.
    pub fn linked(&self) -> impl Iterator<Item = Value> + '_ {
        self.waves.keys().copied().filter(|&symbol| !self.is_removed(symbol))
    }

    /// The names of the other functions and variables.
    pub(crate) fn unlinked_names(&self) -> impl Iterator<Item = &str> {
        let is_unlinked = |symbol: Value| !self.is_removed(symbol) && self.wave(symbol) == Wave::INPUT;
        self.by_name.iter().filter(move |&(_, &symbol)| is_unlinked(symbol)).map(|(name, _)| &**name)
    }

    /// Forgets what was read of a function or a variable to which the host has given another definition.
    pub fn forget_definition(&mut self, symbol: Value) {
        self.annotations.get_mut().remove(&symbol);
        if self.is_function(symbol) {
            self.clear_body(symbol);
        }
    }

    pub fn set_linkage(&mut self, function: Value, linkage: Linkage) {
        self.function_mut(function).linkage = linkage;
    }

    /// For a function or a variable that the host has erased.
    pub fn forget_symbol(&mut self, symbol: Value) {
        self.forget_definition(symbol);
        self.detach(symbol);
    }
}
