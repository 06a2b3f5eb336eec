//! The order of blocks in a function, and of instructions in a block.

use std::iter::successors;

use super::{Kind, Module, Value};

impl Module {
    /// An instruction's block, or the function of a block or an argument. A removed value keeps it,
    /// or has a block that was split from it.
    pub fn parent(&self, value: Value) -> Option<Value> {
        Some(self.slot(self.slot(value).parent?).family_owner)
    }

    /// The function that holds an instruction, a block or an argument.
    pub fn home(&self, value: Value) -> Option<Value> {
        let parent = self.parent(value)?;
        if self.kind(parent) == Kind::Block { self.parent(parent) } else { Some(parent) }
    }

    /// That function, or the value itself if it is in none.
    pub fn owner(&self, value: Value) -> Value {
        self.home(value).unwrap_or(value)
    }

    /// # Panics
    /// If the value is no instruction of a block.
    pub fn block_of(&self, instruction: Value) -> Value {
        self.parent(instruction).expect("an instruction is in a block")
    }

    /// # Panics
    /// If the value is in no function.
    pub fn function_of(&self, value: Value) -> Value {
        self.home(value).expect("the value is in a function")
    }

    /// The block of an instruction, or a block itself.
    pub(crate) fn block_at(&self, value: Value) -> Value {
        if self.kind(value) == Kind::Block { value } else { self.block_of(value) }
    }

    /// An instruction and those after it in its block.
    pub(crate) fn onwards(&self, first: Option<Value>) -> impl Iterator<Item = Value> + '_ {
        successors(first, |&instruction| self.next(instruction))
    }

    pub fn previous(&self, value: Value) -> Option<Value> {
        self.slot(value).previous
    }

    pub fn next(&self, value: Value) -> Option<Value> {
        self.slot(value).next
    }

    pub fn first_child(&self, parent: Value) -> Option<Value> {
        self.slot(parent).first_child
    }

    pub fn last_child(&self, parent: Value) -> Option<Value> {
        self.slot(parent).last_child
    }

    /// The blocks of a function, or the instructions of a block.
    pub fn children(&self, parent: Value) -> impl Iterator<Item = Value> + '_ {
        self.onwards(self.first_child(parent))
    }

    pub(crate) fn children_backwards(&self, parent: Value) -> impl Iterator<Item = Value> + '_ {
        successors(self.last_child(parent), |&child| self.previous(child))
    }

    pub fn instructions(&self, function: Value) -> impl Iterator<Item = Value> + '_ {
        self.children(function).flat_map(|block| self.children(block))
    }

    pub fn is_removed(&self, value: Value) -> bool {
        self.slot(value).removed
    }

    pub fn append(&mut self, parent: Value, child: Value) {
        self.insert(parent, child, None);
    }

    /// Puts `child` before `next`, or last.
    pub(crate) fn insert(&mut self, parent: Value, child: Value, next: Option<Value>) {
        let previous = next.map_or(self.last_child(parent), |next| self.previous(next));
        self.slot_mut(child).parent = Some(self.slot(parent).family);
        self.join(parent, previous, Some(child));
        self.join(parent, Some(child), next);
    }

    /// Moves what follows an instruction to the end of another block, in time proportional to the shorter half.
    pub(crate) fn move_rest(&mut self, after: Value, into: Value) {
        let block = self.block_of(after);
        let (Some(first), Some(last)) = (self.next(after), self.last_child(block)) else { return };
        let is_rest_longer = {
            let mut rest = self.onwards(Some(first));
            self.children(block).take_while(|&it| it != first).all(|_| rest.next().is_some())
        };
        self.join(block, Some(after), None);
        if is_rest_longer {
            let (own, other) = (self.slot(block).family, self.slot(into).family);
            for (owner, family) in [(block, other), (into, own)] {
                self.slot_mut(owner).family = family;
                self.slot_mut(family).family_owner = owner;
                self.adopt(owner, self.first_child(owner));
            }
        } else {
            self.adopt(into, Some(first));
        }
        self.join(into, self.last_child(into), Some(first));
        self.join(into, Some(last), None);
        self.last_phi.set(None);
    }

    /// Makes a block the parent of an instruction and of those after it.
    fn adopt(&mut self, block: Value, mut next: Option<Value>) {
        while let Some(instruction) = next {
            self.slot_mut(instruction).parent = Some(self.slot(block).family);
            next = self.next(instruction);
        }
    }

    /// Takes a value out of its parent, and drops its operands.
    pub(crate) fn detach(&mut self, value: Value) {
        self.truncate_operands(value, 0);
        self.slot_mut(value).removed = true;
        if let Some(parent) = self.parent(value) {
            self.join(parent, self.previous(value), self.next(value));
        }
    }

    fn join(&mut self, parent: Value, first: Option<Value>, second: Option<Value>) {
        match first {
            Some(first) => self.slot_mut(first).next = second,
            None => self.slot_mut(parent).first_child = second,
        }
        match second {
            Some(second) => self.slot_mut(second).previous = first,
            None => self.slot_mut(parent).last_child = first,
        }
    }
}
