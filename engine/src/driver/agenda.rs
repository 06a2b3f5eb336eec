//! The functions and variables that a stage has still to visit.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::ir::Value;

/// It moves like a lift: on through all that waits in one direction, and only then back. With callees before callers
/// in its order, a change runs up or down a whole chain of calls in one sweep, and what many calls share is visited
/// once in each.
pub(super) struct Agenda {
    order: Vec<Value>,
    /// Made when something first asks to be visited again.
    ranks: FxHashMap<Value, usize>,
    waiting: BTreeSet<usize>,
    at: usize,
    is_rising: bool,
}

impl Agenda {
    pub(super) fn new(order: Vec<Value>) -> Self {
        Agenda {
            waiting: (0..order.len()).collect(),
            order,
            ranks: FxHashMap::default(),
            at: 0,
            is_rising: true,
        }
    }

    /// A symbol that is newer than the agenda waits for the next one.
    pub(super) fn push(&mut self, symbol: Value) {
        if self.ranks.is_empty() {
            self.ranks = self.order.iter().copied().zip(0..).collect();
        }
        self.waiting.extend(self.ranks.get(&symbol));
    }

    pub(super) fn pop(&mut self) -> Option<Value> {
        let (above, below) =
            (self.waiting.range(self.at..).next(), self.waiting.range(..self.at).next_back());
        let &next = if self.is_rising { above.or(below) } else { below.or(above) }?;
        (self.is_rising, self.at) = (next >= self.at, next);
        self.waiting.remove(&next);
        Some(self.order[next])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_turns_only_when_nothing_waits_ahead() {
        let mut agenda = Agenda::new((0..4).map(Value::new).collect());
        let mut visit = |again: &[usize]| {
            again.iter().for_each(|&it| agenda.push(Value::new(it)));
            agenda.pop().map(Value::index)
        };
        let visited = [&[][..], &[], &[0], &[], &[2], &[3, 1], &[], &[], &[]].map(&mut visit);
        assert_eq!(visited, [Some(0), Some(1), Some(2), Some(3), Some(2), Some(1), Some(0), Some(3), None]);
    }
}
