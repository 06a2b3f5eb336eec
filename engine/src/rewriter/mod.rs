//! The one place where the IR changes. Fuel, statistics, cleanup and export all hang on it.

mod control;
mod exit;
mod inline;
mod machine;

use std::collections::VecDeque;

use dsl::{RuleId, Span};
use rustc_hash::FxHashMap;

use crate::cleanup::Leftovers;
use crate::effects::Effects;
use crate::host::{Host, Place};
use crate::ir::{Module, OperationId, Value};
use crate::outcome::{Edit, Error, Fault, Options, Outcome};
use crate::plan::{Ending, Plan, Ref};
use crate::program::{Context, Program};

/// How many of the latest rewrites are blamed when rules never stop.
const RECENT: usize = 64;

/// What has happened since the driver last looked, and may let a rule match.
#[derive(Default)]
pub(crate) struct Events {
    pub(crate) created: Vec<Value>,
    /// Instructions with a new operand or a new neighbour.
    pub(crate) changed: Vec<Value>,
    /// Instructions that lost a user.
    pub(crate) loosened: Vec<Value>,
}

pub(crate) struct Rewriter<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) module: &'a mut Module,
    pub(crate) host: &'a mut dyn Host,
    pub(crate) options: &'a Options,
    pub(crate) outcome: Outcome,
    /// The function being rewritten.
    pub(crate) function: Value,
    pub(crate) events: Events,
    pub(crate) effects: Effects,
    pub(crate) leftovers: Leftovers,
    /// How many rewrites there have been.
    pub(crate) count: u64,
    recent: VecDeque<RuleId>,
    /// For each function, the block that `br exit` goes to.
    exits: FxHashMap<Value, Value>,
    /// How many instructions inlining has added, and how many it may.
    inlined: (usize, usize),
}

impl<'a> Rewriter<'a> {
    /// How many users of a replaced value are looked at again at once. A later round finds the rest.
    pub(crate) const MAX_USERS: usize = 64;

    pub(crate) fn new(
        program: &'a Program<'a>,
        module: &'a mut Module,
        host: &'a mut dyn Host,
        options: &'a Options,
    ) -> Self {
        Rewriter {
            program,
            host,
            options,
            outcome: Outcome { fired: vec![0; program.rules.rules.len()], ..Outcome::default() },
            function: Value::new(0),
            events: Events::default(),
            effects: Effects::default(),
            leftovers: Leftovers::default(),
            count: 0,
            recent: VecDeque::new(),
            exits: FxHashMap::default(),
            inlined: (0, inline::allowance(module)),
            module,
        }
    }

    pub(crate) fn context(&self) -> Context<'_> {
        Context { program: self.program, module: self.module, host: self.host }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.outcome.out_of_fuel.is_some()
    }

    /// Where a value is, or the one that it stems from if the host does not have it yet.
    pub(crate) fn place(&self, value: Value) -> Place {
        self.host.describe(self.module, self.module.origin(value).map_or(value, |origin| origin.root))
    }

    pub(crate) fn export(&mut self) -> Result<(), Error> {
        self.host.export(self.module).map_err(Error::Host)
    }

    pub(crate) fn error(&self, rule: RuleId, root: Value, Fault { span, why }: Fault) -> Error {
        Error::Rewrite { rule, span, why, place: self.place(root).into() }
    }

    pub(crate) fn endless(&self) -> Error {
        let mut rules = Vec::from(self.recent.clone());
        rules.sort_unstable();
        rules.dedup();
        Error::Endless { rules, function: format!("@{}", self.module.function(self.function).name) }
    }

    /// Counts a rewrite that is about to be made; `false` if there is no fuel for it.
    pub(crate) fn admit(&mut self, rules: &[RuleId], root: Value) -> bool {
        if self.options.fuel == Some(self.count) {
            self.outcome.out_of_fuel = Some(self.recent.back().copied());
            return false;
        }
        self.count += 1;
        rules.iter().for_each(|rule| self.outcome.fired[rule.index()] += 1);
        self.recent.extend(rules);
        self.recent.drain(..self.recent.len().saturating_sub(RECENT));
        if self.options.trace {
            let is_derived = self.module.origin(root).is_some();
            self.outcome.edits.push(Edit { rules: rules.into(), place: self.place(root), is_derived });
        }
        self.effects.forget(self.module, self.function);
        true
    }

    /// Makes one rewrite, cleans up after it, and verifies the result if that was asked for.
    pub(crate) fn rewrite(
        &mut self,
        rules: &[RuleId],
        root: Value,
        change: impl FnOnce(&mut Self),
    ) -> Result<(), Error> {
        if self.admit(rules, root) {
            let place = self.verifies().then(|| self.place(root));
            change(self);
            self.remove_cut_off();
            self.remove_unused();
            place.map_or(Ok(()), |place| self.verify(rules, place))?;
        }
        Ok(())
    }

    fn verifies(&self) -> bool {
        self.options.verify_from.is_some_and(|first| self.count >= first)
    }

    fn verify(&mut self, rules: &[RuleId], place: Place) -> Result<(), Error> {
        let verified =
            self.host.export(self.module).and_then(|()| self.host.verify(self.module, self.function));
        verified.map_err(|why| Error::Invalid { rules: rules.into(), why, place: place.into() })
    }

    /// Whether a plan can be carried out; `false` if it has nothing to do.
    pub(crate) fn check(&mut self, root: Value, plan: &Plan, span: Span) -> Result<bool, Fault> {
        let module = &*self.module;
        let checked = match plan.ending {
            _ if module.is_machine() => self.check_machine(root, plan),
            _ if module.is_instruction(root) && plan.is_idle(module, root) => Ok(false),
            Ending::Erase if module.operation(root).is_some_and(|it| it.is_terminator()) => {
                Err("this leaves the block without a terminator".into())
            }
            Ending::Erase if plan.result.is_none() && module.use_count(root) > plan.users.len() => {
                Err("the value of the root is still used, so something must take its place".into())
            }
            Ending::Erase | Ending::Keep => Ok(true),
            Ending::Terminate => self.check_terminator(root, plan).map(|()| true),
            Ending::Exit(..) => self.last_return().map(|last| last != root),
            Ending::Split(edge) => self.check_split(root, edge).map(|()| true),
            Ending::Inline => Ok(self.can_inline(root)),
        };
        checked.map_err(|why| Fault { span, why })
    }

    /// Carries out a plan that has been checked.
    pub(crate) fn apply(&mut self, root: Value, plan: &Plan) {
        if self.module.is_machine() {
            return self.apply_machine(root, plan);
        } else if let Ending::Split(edge) = plan.ending {
            return self.split_edge(root, edge);
        }
        let old_targets = self.old_targets(root, plan);
        // A root that stays keeps only its new users, so its old ones are noted first.
        let old_uses: Vec<_> = self.module.uses(root).take_while(|_| plan.keeps_root).collect();
        let new = self.build(root, plan);
        let resolve = |value| resolve(value, &new);
        for &(user, part) in &plan.users {
            part.into_iter().for_each(|part| self.replace_uses(user, resolve(part)));
            self.remove(user);
        }
        for &statement in &plan.statements {
            self.note_statement(root, resolve(statement));
        }
        match (plan.keeps_root, plan.result.map(resolve)) {
            (true, Some(result)) if result != root => {
                old_uses.into_iter().for_each(|(user, index)| self.set_operand(user, index, result));
            }
            (_, Some(result)) if result != root => self.replace_uses(root, result),
            _ => {}
        }
        let first_released = self.leftovers.released_count();
        match plan.ending {
            Ending::Terminate => self.end_block(new[new.len() - 1], &old_targets),
            Ending::Exit(before, value) => self.exit(root, before, value.map(resolve)),
            Ending::Erase => {
                self.events
                    .changed
                    .extend(self.module.previous(root).into_iter().chain(self.module.next(root)));
                let written = self.written_operands(root);
                self.remove(root);
                self.leftovers.spare(first_released, &written);
            }
            _ => {}
        }
        let reused = plan.steps.iter().flat_map(|step| &step.operands).filter(|it| matches!(it, Ref::Old(_)));
        if self.leftovers.released_count() - first_released <= Self::MAX_USERS {
            self.leftovers.spare(first_released, &reused.map(|&it| resolve(it)).collect::<Vec<_>>());
        }
    }

    /// Makes the instructions of a plan.
    pub(crate) fn build(&mut self, root: Value, plan: &Plan) -> Vec<Value> {
        let mut new = Vec::with_capacity(plan.steps.len());
        for step in &plan.steps {
            let operands: Vec<_> = step.operands.iter().map(|&operand| resolve(operand, &new)).collect();
            let block = self.module.block_of(step.before);
            new.push(self.create(step.operation, &operands, (block, Some(step.before)), root, step.inherits));
        }
        new
    }

    /// `place` is a block, and the instruction before which the new one goes, if it is not last.
    fn create(
        &mut self,
        operation: OperationId,
        operands: &[Value],
        place: (Value, Option<Value>),
        root: Value,
        inherits: bool,
    ) -> Value {
        let instruction = self.module.add_instruction(operation);
        self.module.set_operands(instruction, operands);
        self.module.insert(place.0, instruction, place.1);
        self.module.set_origin(instruction, root, inherits);
        self.module.changes(self.function);
        self.module.function_mut(self.function).added.push(instruction);
        self.events.created.push(instruction);
        instruction
    }

    /// A term that is built for its effect goes if it has none. If it has one that the root had not,
    /// the function's attributes may no longer hold.
    fn note_statement(&mut self, root: Value, statement: Value) {
        if self.module.origin(statement).is_some() && self.module.use_count(statement) == 0 {
            self.leftovers.release_weakly(statement);
            let is_like_root = self.module.origin(statement).is_some_and(|origin| origin.inherits)
                || self.module.op(root).is_some_and(|op| op.is(dsl::Traits::CALLS));
            if !is_like_root && !self.is_removable(statement) {
                self.module.changes(self.function).new_effects = true;
            }
        }
    }

    pub(crate) fn replace_uses(&mut self, old: Value, new: Value) {
        self.events.changed.extend(self.module.users(old).take(Self::MAX_USERS));
        self.module.move_uses(old, new);
        self.module.set_replacement(old, new);
    }

    pub(crate) fn set_operand(&mut self, user: Value, index: usize, value: Value) {
        self.leftovers.release(self.module.operand(user, index));
        self.module.set_operand(user, index, value);
        self.edited(user);
    }

    fn edited(&mut self, user: Value) {
        self.module.changes(self.function).edited.push(user);
        self.events.changed.push(user);
    }

    /// Removes an instruction. A use that remains is in code that can no longer run, and becomes poison.
    pub(crate) fn remove(&mut self, instruction: Value) {
        if self.module.use_count(instruction) > 0 && self.module.is_machine() {
            self.module.make_opaque(instruction);
        } else if self.module.use_count(instruction) > 0 {
            let poison =
                self.module.add_constant(self.module.type_id(instruction), crate::ir::Constant::Poison);
            self.module.move_uses(instruction, poison);
        }
        self.module.operands(instruction).for_each(|operand| self.leftovers.release(operand));
        self.module.detach(instruction);
        self.module.changes(self.function).removed.push(instruction);
    }
}

pub(crate) fn resolve(value: Ref, new: &[Value]) -> Value {
    match value {
        Ref::Old(value) | Ref::Class(value) => value,
        Ref::New(step) => new[step],
    }
}
