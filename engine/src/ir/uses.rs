//! Operands and use lists. A use is added and removed in constant time.

use super::{Module, Value};

/// One operand of one user, and a link in the ring of the uses of its value.
#[derive(Clone, Copy)]
pub(super) struct Use {
    list: Value,
    user: Value,
    previous: u32,
    next: u32,
}

impl Module {
    pub fn operand_count(&self, user: Value) -> usize {
        self.slot(user).operand_count as usize
    }

    pub fn operand(&self, user: Value, index: usize) -> Value {
        debug_assert!(index < self.operand_count(user));
        self.slot(self.uses[self.slot(user).first_operand as usize + index].list).list_owner
    }

    pub fn operands(&self, user: Value) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + '_ {
        let uses = &self.uses[self.slot(user).first_operand as usize..][..self.operand_count(user)];
        uses.iter().map(|operand| self.slot(operand.list).list_owner)
    }

    pub fn use_count(&self, value: Value) -> usize {
        self.slot(self.slot(value).list).list_length as usize
    }

    /// Each user, with the place of the value among its operands.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = (Value, usize)> + '_ {
        let mut at = self.slot(self.slot(value).list).list_head;
        (0..self.use_count(value)).map(move |_| {
            let Use { user, next, .. } = self.uses[at as usize];
            (user, (std::mem::replace(&mut at, next) - self.slot(user).first_operand) as usize)
        })
    }

    /// A user comes once for each of its uses.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> + '_ {
        self.uses(value).map(|(user, _)| user)
    }

    pub fn set_operands(&mut self, user: Value, operands: &[Value]) {
        self.truncate_operands(user, 0);
        let first = self.uses.len() as u32;
        let slot = self.slot_mut(user);
        (slot.first_operand, slot.operand_count, slot.roomy) = (first, operands.len() as u32, false);
        for (at, &operand) in (first..).zip(operands) {
            self.uses.push(Use { list: user, user, previous: 0, next: 0 });
            self.link(at, self.slot(operand).list);
        }
    }

    pub(crate) fn set_operand(&mut self, user: Value, index: usize, value: Value) {
        let at = self.slot(user).first_operand + index as u32;
        self.unlink(at);
        self.link(at, self.slot(value).list);
    }

    pub(crate) fn push_operand(&mut self, user: Value, value: Value) {
        let count = self.operand_count(user);
        if !self.slot(user).roomy || count == 0 || count.is_power_of_two() {
            let operands: Vec<_> = self.operands(user).collect();
            self.set_operands(user, &operands);
            let spare = (count + 1).next_power_of_two() - count;
            self.uses.extend(std::iter::repeat_n(Use { list: user, user, previous: 0, next: 0 }, spare));
            self.slot_mut(user).roomy = true;
        }
        self.slot_mut(user).operand_count += 1;
        self.link(self.slot(user).first_operand + count as u32, self.slot(value).list);
    }

    pub(crate) fn truncate_operands(&mut self, user: Value, count: usize) {
        let first = self.slot(user).first_operand;
        (count..self.operand_count(user)).for_each(|index| self.unlink(first + index as u32));
        self.slot_mut(user).operand_count = count as u32;
    }

    /// Gives `new` all the uses of `old`, in time proportional to the fewer of their uses.
    pub(crate) fn move_uses(&mut self, old: Value, new: Value) {
        if self.use_count(old) > self.use_count(new) {
            let (old_list, new_list) = (self.slot(old).list, self.slot(new).list);
            for (value, list) in [(old, new_list), (new, old_list)] {
                self.slot_mut(value).list = list;
                self.slot_mut(list).list_owner = value;
            }
        }
        let (from, to) = (self.slot(old).list, self.slot(new).list);
        for _ in 0..self.use_count(old) {
            let at = self.slot(from).list_head;
            self.unlink(at);
            self.link(at, to);
        }
    }

    #[inline(always)]
    fn link(&mut self, at: u32, list: Value) {
        let slot = self.slot_mut(list);
        if slot.list_length == 0 {
            slot.list_head = at;
        }
        slot.list_length += 1;
        let next = slot.list_head;
        let previous = if next == at { at } else { self.uses[next as usize].previous };
        self.uses[at as usize] = Use { list, previous, next, ..self.uses[at as usize] };
        self.uses[previous as usize].next = at;
        self.uses[next as usize].previous = at;
    }

    fn unlink(&mut self, at: u32) {
        let Use { list, previous, next, .. } = self.uses[at as usize];
        self.uses[previous as usize].next = next;
        self.uses[next as usize].previous = previous;
        let slot = self.slot_mut(list);
        slot.list_length -= 1;
        if slot.list_head == at {
            slot.list_head = next;
        }
    }
}

#[cfg(test)]
mod tests {
    use dsl::Op;
    use proptest::prelude::*;

    use crate::ir::sketch::{Sketch, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn use_lists_follow_every_edit(edits in prop::collection::vec((0..4, 0..6_usize, 0..6_usize), 0..60)) {
            let mut sketch = Sketch::new(&[&[]]);
            let values = [(); 6].map(|()| sketch.add(0, Op::Add, &[]));
            let (module, mut expected) = (&mut sketch.module, vec![Vec::new(); 6]);
            for (edit, a, b) in edits {
                match edit {
                    0 if b < expected[a].len() => {
                        module.set_operand(values[a], b, values[a]);
                        expected[a][b] = values[a];
                    }
                    1 if b < expected[a].len() => {
                        module.truncate_operands(values[a], b);
                        expected[a].truncate(b);
                    }
                    2 if a != b => {
                        module.move_uses(values[a], values[b]);
                        expected.iter_mut().flatten().filter(|it| **it == values[a]).for_each(|it| *it = values[b]);
                    }
                    _ => {
                        module.push_operand(values[a], values[b]);
                        expected[a].push(values[b]);
                    }
                }
            }
            let mut count = 0;
            for (&value, operands) in values.iter().zip(&expected) {
                prop_assert_eq!(&module.operands(value).collect::<Vec<_>>(), operands);
                prop_assert!(module.uses(value).all(|(user, index)| module.operand(user, index) == value));
                count += module.uses(value).collect::<std::collections::BTreeSet<_>>().len();
            }
            prop_assert_eq!(count, expected.iter().flatten().count());
        }
    }
}
