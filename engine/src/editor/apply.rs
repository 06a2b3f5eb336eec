//! Carries out a plan.

use super::{Editor, Event};
use crate::ir::Value;
use crate::plan::{Edit, Plan, Position, Ref, Step};

/// What each edit of a plan makes.
pub(crate) struct Made(Vec<Option<Value>>);

impl Made {
    pub(crate) fn get(&self, value: Ref) -> Value {
        match value {
            Ref::Old(value) | Ref::Class(value, _) => value,
            Ref::New(number) => self.0[number].expect("a plan names only what it makes"),
        }
    }
}

impl Editor<'_> {
    pub(crate) fn apply(&mut self, plan: Plan) -> Made {
        let mut made = Made(Vec::with_capacity(plan.edits.len()));
        for edit in &plan.edits {
            made.0.push(match edit {
                Edit::Block { after } => Some(self.add_block(made.get(*after))),
                Edit::Build(step) => Some(self.unit.module.add_instruction(step.operation)),
                _ => None,
            });
        }
        for turn in 0..3 {
            let steps = plan.steps().filter(|(_, step)| step.at.turn() == turn);
            steps.for_each(|(value, step)| self.build(made.get(value), step, &made));
        }
        let new: Vec<_> = plan.steps().map(|(value, _)| made.get(value)).collect();
        plan.edits.into_iter().for_each(|edit| self.edit(edit, &made, &new));
        made
    }

    fn build(&mut self, instruction: Value, step: &Step, made: &Made) {
        let module = &mut *self.unit.module;
        let operands: Vec<_> = step.operands.iter().map(|&operand| made.get(operand)).collect();
        module.set_operands(instruction, &operands);
        if let Some(annotations) = &step.annotations {
            module.keep_annotations(instruction, annotations.clone());
        }
        let (block, next) = match step.at {
            Position::Before(next) | Position::Ahead(next) => (module.block_of(next), Some(next)),
            Position::End(block) => (made.get(block), None),
            Position::Leaving(block) => (block, module.terminator(block)),
        };
        self.place(instruction, block, next, step.source);
    }

    /// `new` has the instructions of the plan.
    fn edit(&mut self, edit: Edit, made: &Made, new: &[Value]) {
        match edit {
            Edit::Block { .. } | Edit::Build(_) => {}
            Edit::Declare(function, annotations) => {
                self.unit.module.declare(function);
                self.annotate(function, annotations);
                self.events.push(Event::Discarded(function));
            }
            Edit::Annotate(value, annotations) => self.annotate(value, annotations),
            Edit::SetFlags(instruction, flags) => self.set_flags(instruction, flags),
            Edit::ReplaceUses(old, new) => self.replace_uses(old, made.get(new)),
            Edit::SetOperand { user, index, value } => self.set_operand(user, index, made.get(value)),
            Edit::SetEntry { phi, from, value } => {
                self.set_entry(made.get(phi), made.get(from), made.get(value))
            }
            Edit::MoveEntry { block, old, new } => self.move_entry(block, old, made.get(new)),
            Edit::MoveRest { after, into } => self.move_rest(made.get(after), made.get(into)),
            Edit::Remove(instruction) if self.module().is_removed(instruction) => {}
            Edit::Remove(instruction) => {
                let neighbours = [self.module().previous(instruction), self.module().next(instruction)];
                self.events.extend(neighbours.into_iter().flatten().map(Event::Changed));
                self.remove(instruction);
            }
            Edit::Discard(value) => self.events.push(Event::Discarded(made.get(value))),
            Edit::Truncate { block, after } => self.truncate(made.get(block), after.map(|it| made.get(it))),
            Edit::GainEdge { from, to } => self.gain_edge(made.get(from), made.get(to)),
            Edit::LoseEdge { from, number, to } => self.lose_edge(from, number, to),
            Edit::Adopt(draft) => {
                self.unit
                    .host
                    .machine()
                    .into_iter()
                    .for_each(|machine| machine.adopt(self.unit.module, &draft, new));
            }
            Edit::Inline(_) => unreachable!("the driver gathers the calls to inline"),
            Edit::Note(note) => self.unit.module.note(note, |block| made.get(block)),
            Edit::Revise(symbol, global) => self.revise(symbol, *global),
            Edit::Retire(symbol, replacement) => self.retire(symbol, replacement),
            Edit::Reshape(function, arguments, result) => self.reshape(function, arguments, result),
        }
    }
}
