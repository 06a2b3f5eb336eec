//! The one place where the IR changes. Cleanup, the worklist and the limits listen to its events.
//!
//! A phi always has one entry for each edge into its block.

mod apply;
mod symbols;

use std::rc::Rc;

use dsl::Flags;

pub(crate) use self::apply::Made;
use crate::effects;
use crate::ir::{Annotations, Kind, Module, Value};
use crate::level::{self, Level};
use crate::program::{Context, Unit};

/// How many users of a replaced value are announced. A later round finds the rest.
pub(crate) const MAX_USERS: usize = 64;

/// A phi with more entries than this does not keep their order when it loses one.
const MAX_ORDERED_ENTRIES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Created(Value),
    /// An instruction has a new operand or a new neighbour, or a block has other edges.
    Changed(Value),
    /// A value has lost a use.
    Released(Value),
    /// A value is needed only if it has a use or an effect.
    Discarded(Value),
    /// A block has lost an edge from one that the entry reached.
    LessEntered(Value),
    /// A block that the entry did not reach has an edge from one that it does.
    Revived(Value),
    /// A function, a variable or an alias has other properties, attributes or parameters, or is gone.
    Revised(Value),
}

pub(crate) trait Listener {
    fn notice(&mut self, module: &Module, event: Event);
}

pub(crate) struct Editor<'a> {
    pub(crate) unit: Unit<'a>,
    level: &'static dyn Level,
    events: Vec<Event>,
}

impl<'a> Editor<'a> {
    pub(crate) fn new(unit: Unit<'a>) -> Self {
        Editor { level: level::of(unit.module), unit, events: Vec::new() }
    }

    pub(crate) fn module(&self) -> &Module {
        self.unit.module
    }

    pub(crate) fn context(&self) -> Context<'_> {
        self.unit.context()
    }

    /// What has happened since this was last called.
    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// Nothing that was worked out from a value may be used as it is.
    fn touch(&mut self, value: Value) {
        let module = &mut *self.unit.module;
        let function = module.owner(value);
        if !module.is_function(function) {
            return;
        }
        module.changes(function);
        effects::forget(module, function);
        self.unit.program.answers.touch(module, value);
    }

    fn edited(&mut self, user: Value) {
        // A part of a machine register is in no function.
        if let Some(function) = self.module().home(user) {
            self.unit.module.changes(function).edited.push(user);
            self.touch(user);
        }
        self.events.push(Event::Changed(user));
    }

    pub(crate) fn add_block(&mut self, after: Value) -> Value {
        let module = &mut *self.unit.module;
        let block = module.add(Kind::Block, Module::LABEL);
        module.insert(module.function_of(after), block, module.next(after));
        module.set_reachable(block, module.is_reachable(after));
        self.events.push(Event::Changed(block));
        block
    }

    /// Puts a new instruction before `next`, or last in its block. It takes the location of `source`.
    pub(crate) fn place(&mut self, instruction: Value, block: Value, next: Option<Value>, source: Value) {
        self.unit.module.insert(block, instruction, next);
        self.unit.module.set_origin(instruction, source);
        self.unit.program.marks.pass_on(source, instruction);
        self.touch(instruction);
        self.events.push(Event::Created(instruction));
    }

    fn annotate(&mut self, value: Value, annotations: Rc<Annotations>) {
        self.unit.module.set_annotations(value, annotations);
        self.touch(value);
        // A call is matched with the attributes of its callee.
        let (module, answers) = (self.module(), &self.unit.program.answers);
        if module.is_function(value) {
            module.calls_of(value).for_each(|call| answers.touch(module, call));
        } else {
            self.touch_users(value);
        }
    }

    fn set_flags(&mut self, instruction: Value, flags: Flags) {
        self.unit.module.set_flags(instruction, flags);
        self.touch(instruction);
        self.touch_users(instruction);
    }

    fn touch_users(&mut self, value: Value) {
        let (module, answers) = (self.module(), &self.unit.program.answers);
        if answers.sees_operands(module.owner(value)) {
            module.users(value).for_each(|user| answers.touch(module, user));
        }
    }

    fn replace_uses(&mut self, old: Value, new: Value) {
        self.events.extend(self.unit.module.users(old).take(MAX_USERS).map(Event::Changed));
        self.touch_users(old);
        self.touch(old);
        self.unit.module.move_uses(old, new);
        self.unit.module.set_replacement(old, new);
    }

    fn set_operand(&mut self, user: Value, index: usize, value: Value) {
        self.events.push(Event::Released(self.module().operand(user, index)));
        self.unit.module.set_operand(user, index, value);
        self.edited(user);
    }

    /// Removes an instruction. A use that remains is in code that can no longer run.
    pub(crate) fn remove(&mut self, instruction: Value) {
        self.touch(instruction);
        if self.module().use_count(instruction) > 0 {
            self.touch_users(instruction);
            let module = &mut *self.unit.module;
            self.level
                .abandon(module, instruction)
                .into_iter()
                .for_each(|left| module.move_uses(instruction, left));
        }
        let module = &mut *self.unit.module;
        self.events.extend(module.operands(instruction).map(Event::Released));
        module.detach(instruction);
        module.changes(module.function_of(instruction)).removed.push(instruction);
    }

    /// Removes the instructions after one; without one, all of the block's.
    pub(crate) fn truncate(&mut self, block: Value, after: Option<Value>) {
        while let Some(last) = self.module().last_child(block).filter(|&last| Some(last) != after) {
            self.remove(last);
        }
        self.events.push(Event::Changed(block));
    }

    /// Removes a block that the entry no longer reaches.
    pub(crate) fn remove_block(&mut self, block: Value) {
        let targets: Vec<_> = self.module().successors(block).collect();
        self.truncate(block, None);
        targets
            .into_iter()
            .enumerate()
            .rev()
            .for_each(|(number, target)| self.lose_edge(block, number, target));
        self.touch(block);
        let module = &mut *self.unit.module;
        module.set_reachable(block, false);
        if !self.level.keeps_labels() {
            module.detach(block);
            module.changes(module.function_of(block)).removed.push(block);
        }
    }

    fn set_entry(&mut self, phi: Value, from: Value, value: Value) {
        match self.module().phi_entry(phi, from) {
            Some(entry) => self.set_operand(phi, entry, value),
            None => self.add_entry(phi, from, value),
        }
    }

    fn add_entry(&mut self, phi: Value, from: Value, value: Value) {
        self.unit.module.push_operand(phi, value);
        self.unit.module.push_operand(phi, from);
        self.edited(phi);
    }

    /// Each phi of a block that has an entry for the edge from another, and where that entry is.
    fn entries(&self, from: Value, to: Value) -> Vec<(Value, usize)> {
        let module = self.module();
        module.phis(to).filter_map(|phi| Some((phi, module.phi_entry(phi, from)?))).collect()
    }

    fn move_entry(&mut self, block: Value, old: Value, new: Value) {
        self.entries(old, block).into_iter().for_each(|(phi, entry)| self.set_operand(phi, entry + 1, new));
    }

    fn move_rest(&mut self, after: Value, into: Value) {
        let block = self.module().block_of(after);
        self.events.extend(self.module().next(after).map(Event::Changed));
        self.unit.module.move_rest(after, into);
        for target in self.module().successors(into).collect::<Vec<_>>() {
            self.move_entry(target, block, into);
        }
        self.rerouted(block);
        self.rerouted(into);
    }

    fn gain_edge(&mut self, from: Value, to: Value) {
        self.level.add_successor(self.unit.module, from, to);
        self.rerouted(from);
        for (phi, entry) in self.entries(from, to) {
            self.add_entry(phi, from, self.module().operand(phi, entry));
        }
        if self.module().is_reachable(from) && !self.module().is_reachable(to) {
            self.events.push(Event::Revived(to));
        }
    }

    pub(crate) fn lose_edge(&mut self, from: Value, number: usize, to: Value) {
        self.level.remove_successor(self.unit.module, from, number);
        self.rerouted(from);
        self.entries(from, to).into_iter().for_each(|(phi, entry)| self.remove_entry(phi, entry));
        if self.module().is_reachable(from) && !self.module().is_removed(to) {
            self.events.push(Event::LessEntered(to));
        }
    }

    fn rerouted(&mut self, block: Value) {
        self.touch(block);
        self.events.push(Event::Changed(block));
    }

    fn remove_entry(&mut self, phi: Value, entry: usize) {
        let module = &mut *self.unit.module;
        let count = module.operand_count(phi);
        self.events.push(Event::Released(module.operand(phi, entry)));
        let moves = if count <= 2 * MAX_ORDERED_ENTRIES {
            (entry..count - 2).zip(entry + 2..count)
        } else {
            (entry..entry + 2).zip(count - 2..count)
        };
        moves.for_each(|(to, from)| module.set_operand(phi, to, module.operand(phi, from)));
        module.truncate_operands(phi, count - 2);
        self.edited(phi);
        if count == 2 {
            self.remove(phi);
        }
    }

    /// For a function whose body the host has replaced.
    pub(crate) fn forget_body(&mut self, function: Value) {
        effects::forget(self.module(), function);
        self.unit.program.answers.forget(self.module(), function);
    }

    pub(crate) fn remove_function(&mut self, function: Value) {
        let module = &mut *self.unit.module;
        module.clear_body(function);
        module.detach(function);
        module.changes(function);
    }
}
