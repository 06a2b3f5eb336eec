//! The edits of functions, variables and aliases.

use super::{Editor, Event};
use crate::ir::{Global, Label, TypeId, Value};

impl Editor<'_> {
    pub(super) fn revise(&mut self, symbol: Value, global: Global) {
        self.unit.module.revise(symbol, global);
        self.announce(symbol);
    }

    pub(super) fn retire(&mut self, symbol: Value, replacement: Option<Value>) {
        self.announce(symbol);
        let users: Vec<_> =
            self.module().users(symbol).filter(|&it| self.module().is_instruction(it)).collect();
        if let Some(replacement) = replacement {
            self.unit.module.move_uses(symbol, replacement);
        }
        for user in users {
            let fixed_operands = self.context().annotations(user).fixed_operands;
            self.unit.module.resolve_callee(user, fixed_operands);
            self.touch(user);
            self.events.push(Event::Changed(user));
        }
        if self.module().is_function(symbol) {
            let module = &*self.unit.module;
            let mentioned = module.instructions(symbol).flat_map(|it| module.operands(it));
            self.events.extend(mentioned.filter(|&it| module.is_function(it)).map(Event::Released));
            self.remove_function(symbol);
        } else {
            self.unit.module.retire(symbol, replacement);
        }
    }

    pub(super) fn reshape(&mut self, function: Value, arguments: Vec<(Value, Label)>, result: TypeId) {
        let module = &mut *self.unit.module;
        let values: Vec<_> = arguments.iter().map(|(argument, _)| *argument).collect();
        for (argument, label) in arguments {
            if module.label(argument).is_none() {
                self.events.push(Event::Created(argument));
            }
            module.keep_label(argument, label);
        }
        module.reshape(function, values, result);
        self.announce(function);
    }

    /// An instruction is matched by the names of the symbols that it uses.
    fn announce(&mut self, symbol: Value) {
        self.touch(symbol);
        let (module, answers) = (self.module(), &self.unit.program.answers);
        module.users(symbol).for_each(|user| answers.touch(module, user));
        self.events.push(Event::Revised(symbol));
    }
}
