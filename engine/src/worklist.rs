//! The roots that are still to be tried.

use crate::ir::{Module, Value};
use crate::rewriter::{Events, Rewriter};

/// A phi with more operands than this may change with every rewrite, and is costly to match each time.
const MAX_URGENT_OPERANDS: usize = 64;

/// The last in is the first out. Roots go in with operands before users, so a large pattern sees its
/// operands before a small one rewrites them.
#[derive(Default)]
pub(crate) struct Worklist {
    urgent: Vec<Value>,
    /// Those that only lost a user, which a guard may count, and those with very many operands.
    later: Vec<Value>,
    queued: Vec<bool>,
}

impl Worklist {
    fn claim(&mut self, value: Value) -> bool {
        self.queued.resize(self.queued.len().max(value.index() + 1), false);
        !std::mem::replace(&mut self.queued[value.index()], true)
    }

    pub(crate) fn push(&mut self, value: Value) {
        if self.claim(value) {
            self.urgent.push(value);
        }
    }

    pub(crate) fn pop(&mut self) -> Option<Value> {
        let value = self.urgent.pop().or_else(|| self.later.pop())?;
        self.queued[value.index()] = false;
        Some(value)
    }

    /// Queues what a rewrite may have made match. A pattern is at most `depth` operations deep.
    pub(crate) fn absorb(&mut self, module: &Module, events: &mut Events, depth: usize) {
        events.created.drain(..).for_each(|value| self.push(value));
        let mut level = std::mem::take(&mut events.changed);
        for _ in 1..depth.max(2) {
            for &value in &level {
                match module.operand_count(value) > MAX_URGENT_OPERANDS {
                    true => events.loosened.push(value),
                    false => self.push(value),
                }
            }
            let users =
                level.iter().filter(|&&it| module.is_instruction(it)).flat_map(|&it| module.users(it));
            level = users.take(Rewriter::MAX_USERS).collect();
        }
        for value in events.loosened.drain(..) {
            if self.claim(value) {
                self.later.push(value);
            }
        }
    }
}
