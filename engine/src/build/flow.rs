//! The blocks of branches and loops.
//!
//! Until its last edits, a plan treats the root's block as whole. `@a(); if(%c, @b()); @c()` gives:
//!
//! ```text
//! 0  Build(call @a(), before the root)
//! 1  Block
//! 2  Block
//! 3  Build(br %c, New(1), New(2), before the root)
//! 4  Build(call @b(), last in New(1))
//! 5  Build(br New(2), last in New(1))
//! 6  Build(call @c(), before the root)
//! 7  Remove(the root)
//! 8  MoveRest(after New(3), into New(2))
//! ```

use std::ops::Range;

use dsl::Op;

use super::Builder;
use crate::fault::{Decided, Obstacle};
use crate::ir::{Module, Operation, TypeId};
use crate::plan::{Edit, Kinship, Position, Ref, Refs};

/// A terminator in the middle of the root's block, and the block that gets what follows it.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    pub(crate) branch: Ref,
    pub(crate) rest: Ref,
}

/// A `br exit`.
#[derive(Clone, Copy)]
pub(crate) struct Departure {
    /// It is given its successor when the plan is concluded.
    pub(crate) branch: Ref,
    pub(crate) value: Option<Ref>,
}

/// A loop whose body is being built.
struct OpenLoop {
    header: Ref,
    variables: Refs,
    /// The number of its first edit, once it is known to go round.
    start: Option<usize>,
}

/// A branch or a loop that is being built.
pub(crate) struct Fork {
    /// The terminator with which it starts, and where that is.
    branch: Ref,
    at: Position,
}

/// Where an arm goes on from, and its value.
#[derive(Clone, Copy)]
pub(crate) struct Outlet {
    block: Ref,
    value: Option<Ref>,
}

#[derive(Default)]
pub(crate) struct Flow {
    /// The terminator, if the block of the cursor has got one.
    pub(crate) end: Option<Ref>,
    /// The blocks of all arms, joins and loops.
    pub(crate) blocks: Vec<Ref>,
    pub(crate) cuts: Vec<Cut>,
    pub(crate) departures: Vec<Departure>,
    /// The numbers of the edits of each loop that goes round.
    pub(crate) loops: Vec<Range<usize>>,
    /// The accesses in open loops whose alignment was inferred, each with that of its type.
    pub(crate) provisional: Vec<(Ref, u64)>,
    /// How many arms and loops are around the cursor.
    depth: usize,
    open_loops: Vec<OpenLoop>,
}

impl Flow {
    pub(crate) fn is_nested(&self) -> bool {
        self.depth > 0
    }

    pub(crate) fn has_open_loop(&self) -> bool {
        !self.open_loops.is_empty()
    }

    /// Whether a step may run more than once for one run of the root.
    pub(crate) fn repeats(&self, step: Ref) -> bool {
        matches!(step, Ref::New(number) if self.loops.iter().any(|edits| edits.contains(&number)))
    }
}

impl Builder<'_> {
    /// The block that a step at the cursor will end up in.
    pub(crate) fn current_block(&self) -> Ref {
        match (self.cursor, self.flow.cuts.last()) {
            (Position::End(block), _) => block,
            (_, Some(cut)) => cut.rest,
            _ => Ref::Old(self.root_block()),
        }
    }

    fn add_block(&mut self, after: Ref) -> Ref {
        let block = self.plan.push(Edit::Block { after });
        self.flow.blocks.push(block);
        block
    }

    fn jump(&mut self, from: Ref, to: Ref) -> Ref {
        self.step_for(self.root, Position::End(from), &Operation::branch(), &[to])
    }

    fn phi(&mut self, block: Ref, ty: TypeId, entries: &[Ref]) -> Ref {
        self.step_for(self.root, Position::End(block), &Operation::new(Op::Phi, ty), entries)
    }

    /// Ends the block of the cursor with a `br`.
    fn fork(&mut self, successors: u32, operands: &[Ref]) -> Decided<Fork> {
        match self.cursor {
            Position::Leaving(_) => return Err(Obstacle::Pass("a term on the edge of a phi cannot branch")),
            _ if self.flow.is_nested() => {}
            Position::Before(next) if self.module().op(next) != Some(Op::CatchSwitch) => {}
            _ => return Err(Obstacle::Pass("its block has no place where a term could branch")),
        }
        let mut operation = Operation::new(Op::Br, Module::VOID);
        operation.successors = successors;
        let fork =
            Fork { at: self.cursor, branch: self.step(&operation, operands.into(), Kinship::Unrelated) };
        self.flow.depth += 1;
        Ok(fork)
    }

    /// Goes on after a fork, in a block if any of its ways leads on.
    fn resume(&mut self, fork: Fork, block: Option<Ref>) {
        self.flow.depth -= 1;
        self.cursor = fork.at;
        match block {
            None => self.flow.end = Some(fork.branch),
            Some(block) if self.flow.is_nested() => self.cursor = Position::End(block),
            Some(rest) => self.flow.cuts.push(Cut { branch: fork.branch, rest }),
        }
    }

    /// Returns the first block of each arm. If only the first `goes_on`, it is laid out last, as what follows will be
    /// in it.
    pub(crate) fn open_branch(&mut self, condition: Ref, goes_on: [bool; 2]) -> Decided<(Fork, [Ref; 2])> {
        let taken = self.add_block(self.current_block());
        let other = self.add_block(if goes_on == [true, false] { self.current_block() } else { taken });
        Ok((self.fork(2, &[condition, taken, other])?, [taken, other]))
    }

    /// Leaves the arm that the cursor is in. `None` if that does not go on.
    pub(crate) fn close_arm(&mut self, value: Option<Ref>) -> Option<Outlet> {
        match self.flow.end.take() {
            Some(_) => None,
            None => Some(Outlet { block: self.current_block(), value }),
        }
    }

    /// Joins the arms that go on. If both do, their values meet only where one `is_wanted`.
    pub(crate) fn close_branch(
        &mut self,
        fork: Fork,
        arms: [Option<Outlet>; 2],
        is_wanted: bool,
    ) -> Option<Ref> {
        let [Some(first), Some(second)] = arms else {
            let only = arms[0].or(arms[1]);
            self.resume(fork, only.map(|arm| arm.block));
            return only?.value;
        };
        let values = first.value.zip(second.value).filter(|_| is_wanted);
        let values =
            values.filter(|&(a, b)| self.type_id(a) == self.type_id(b) && self.type_id(a) != Module::VOID);
        // An arm that has built nothing is itself the place to meet.
        let is_empty = self.plan.step(fork.branch).is_some_and(|step| step.operands[2] == second.block)
            && second.value.is_none()
            && self.is_empty_since(fork.branch, second.block);
        let join = if is_empty { second.block } else { self.add_block(second.block) };
        for arm in [first, second].into_iter().filter(|arm| arm.block != join) {
            self.jump(arm.block, join);
        }
        let value = values.map(|(a, b)| self.phi(join, self.type_id(a), &[a, first.block, b, second.block]));
        self.resume(fork, Some(join));
        value
    }

    fn is_empty_since(&self, earlier: Ref, block: Ref) -> bool {
        let mut later = self.plan.steps().rev().take_while(|&(value, _)| value != earlier);
        later.all(|(_, step)| step.at != Position::End(block))
    }

    /// Puts the cursor in the body of a new loop, and returns its variables.
    pub(crate) fn open_loop(&mut self, starts: &[Ref]) -> Decided<(Fork, Refs)> {
        let outside = self.current_block();
        let header = self.add_block(outside);
        let fork = self.fork(1, &[header])?;
        let variables: Refs =
            starts.iter().map(|&it| self.phi(header, self.type_id(it), &[it, outside])).collect();
        self.flow.open_loops.push(OpenLoop { header, variables: variables.clone(), start: None });
        self.cursor = Position::End(header);
        Ok((fork, variables))
    }

    /// Starts the innermost loop anew.
    pub(crate) fn again(&mut self, values: &[Ref]) -> Decided<Ref> {
        let latch = self.current_block();
        let open = self.flow.open_loops.last_mut().ok_or("`again` is in no loop")?;
        let (header, variables) = (open.header, open.variables.clone());
        if let Ref::New(number) = header {
            open.start = Some(number);
        }
        for (variable, &value) in variables.into_iter().zip(values) {
            if self.type_id(variable) != self.type_id(value) {
                let (wanted, found) = (self.type_of(variable), self.type_of(value));
                return Err(
                    format!("mismatched types: the variable is `{wanted}`, but this is `{found}`").into()
                );
            }
            self.plan.step_mut(variable).operands.extend([value, latch]);
        }
        let branch = self.jump(latch, header);
        self.flow.end = Some(branch);
        Ok(branch)
    }

    pub(crate) fn close_loop(&mut self, fork: Fork) {
        if let Some(OpenLoop { start: Some(start), .. }) = self.flow.open_loops.pop() {
            self.flow.loops.push(start..self.plan.edits.len());
        }
        let outlet = self.close_arm(None);
        self.resume(fork, outlet.map(|outlet| outlet.block));
    }
}
