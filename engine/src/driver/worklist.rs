//! The roots that are still to be tried.

use crate::editor::{Event, Listener, MAX_USERS};
use crate::ir::{Module, Value};

/// A phi with more operands than this may change with every rewrite, and is costly to match each time.
const MAX_URGENT_OPERANDS: usize = 64;

/// The last in is the first out. Roots go in with operands before users, so a large pattern sees its
/// operands before a small one rewrites them.
#[derive(Default)]
pub(super) struct Worklist {
    urgent: Vec<Value>,
    /// Those that only lost a user, which a guard may count, and those with very many operands.
    later: Vec<Value>,
    queued: Vec<bool>,
    /// What it has heard of since it last [spread](Self::spread).
    changed: Vec<Value>,
    released: Vec<Value>,
}

impl Worklist {
    fn claim(&mut self, value: Value) -> bool {
        self.queued.resize(self.queued.len().max(value.index() + 1), false);
        !std::mem::replace(&mut self.queued[value.index()], true)
    }

    pub(super) fn push(&mut self, value: Value) {
        if self.claim(value) {
            self.urgent.push(value);
        }
    }

    pub(super) fn pop(&mut self) -> Option<Value> {
        let value = self.urgent.pop().or_else(|| self.later.pop())?;
        self.queued[value.index()] = false;
        Some(value)
    }

    /// Queues what has changed, and the users that a pattern of so many operations deep could see it from.
    pub(super) fn spread(&mut self, module: &Module, depth: usize) {
        let mut level = std::mem::take(&mut self.changed);
        for _ in 1..depth.max(2) {
            for &value in &level {
                if module.operand_count(value) > MAX_URGENT_OPERANDS {
                    self.released.push(value);
                } else {
                    self.push(value);
                }
            }
            let users =
                level.iter().filter(|&&it| module.is_instruction(it)).flat_map(|&it| module.users(it));
            level = users.take(MAX_USERS).collect();
        }
        for value in std::mem::take(&mut self.released) {
            if self.claim(value) {
                self.later.push(value);
            }
        }
    }
}

impl Listener for Worklist {
    fn notice(&mut self, module: &Module, event: Event) {
        match event {
            Event::Created(value) => self.push(value),
            Event::Changed(value) => self.changed.push(value),
            Event::Released(value) if module.is_instruction(module.definer(value)) => {
                self.released.push(module.definer(value));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use dsl::Op;

    use super::*;
    use crate::ir::sketch::Sketch;

    #[test]
    fn a_change_is_tried_from_as_far_up_as_a_pattern_reaches() {
        let mut sketch = Sketch::new(&[&[]]);
        let mut chain = vec![sketch.x];
        (0..4).for_each(|index| chain.push(sketch.add(0, Op::Add, &[chain[index], chain[index]])));
        let mut worklist = Worklist::default();
        worklist.notice(&sketch.module, Event::Released(chain[4]));
        worklist.notice(&sketch.module, Event::Changed(chain[1]));
        worklist.spread(&sketch.module, 3);
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| worklist.pop())), [chain[2], chain[1], chain[4]]);
    }
}
