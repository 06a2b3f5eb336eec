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

    /// Whether a symbol was linked in a wave or later, or has been declared or made since that began.
    pub(crate) fn is_since(&self, symbol: Value, first: Wave) -> bool {
        self.wave(symbol) >= first || symbol.index() >= self.wave_starts[first.0 as usize - 1]
    }

    /// The module had `start` values before the wave.
    pub(crate) fn add_wave(&mut self, symbols: &[Value], start: usize) -> Wave {
        self.wave_starts.push(start);
        let wave = Wave(self.wave_starts.len() as u32);
        self.waves.extend(symbols.iter().map(|&symbol| (symbol, wave)));
        wave
    }

    /// The first function that was linked from the same definition. That is itself, unless it is a second copy.
    pub(crate) fn first_copy(&self, function: Value) -> Value {
        self.first_copies.get(&function).copied().unwrap_or(function)
    }

    pub fn set_first_copy(&mut self, copy: Value, first: Value) {
        self.first_copies.insert(copy, first);
    }

    /// The functions and variables that were linked and are still there.
    pub fn linked(&self) -> impl Iterator<Item = Value> + '_ {
        self.waves.keys().copied().filter(|&symbol| !self.is_removed(symbol) && self.name(symbol).is_some())
    }

    /// The other functions and variables, with their names.
    pub(crate) fn unlinked(&self) -> impl Iterator<Item = (Value, &str)> {
        let is_unlinked = |symbol: Value| !self.is_removed(symbol) && self.wave(symbol) == Wave::INPUT;
        self.by_name
            .iter()
            .filter(move |&(_, &symbol)| is_unlinked(symbol))
            .map(|(name, &symbol)| (symbol, &**name))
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
