//! Follows control through one side of an edit, as the module has it.

use dsl::{Op, Property, Type};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::parts::{Captured, Parts};
use super::{Block, Choice, Destination, Input, Jump, PartId, PartKind};
use crate::ir::{Module, Value};
use crate::program::Context;

/// Where control comes to the root from.
#[derive(Clone, Copy)]
pub(super) enum Start {
    /// From this instruction of its block, or without one from the block's beginning.
    After(Option<Value>),
    /// The root is a phi, and this is the terminator and the number of an edge to it.
    Edge(Value, usize),
}

/// What both sides of an edit have in common.
pub(super) struct Frame {
    pub(super) block: Value,
    /// The first instruction after the root that the edit leaves alone.
    pub(super) next: Option<Value>,
    /// Whether to go on through `next` if that is a `ret`, since the other side may return by another way.
    pub(super) follows_next: bool,
}

pub(super) struct Paths<'p> {
    pub(super) context: Context<'p>,
    pub(super) frame: &'p Frame,
    pub(super) parts: &'p mut Parts,
    /// The blocks that only this side has.
    pub(super) new_blocks: &'p FxHashSet<Value>,
    /// The instructions that it has put at the ends of the root's predecessors.
    pub(super) leaving: &'p FxHashSet<Value>,
    pub(super) outside: &'p mut IndexSet<Value, FxBuildHasher>,
}

/// The blocks of a side after its first, in the order in which they are found.
#[derive(Default)]
struct Found {
    blocks: IndexSet<Value, FxBuildHasher>,
    /// Whether control is still on an edge into the root's block.
    is_earlier: bool,
}

fn ends_function(module: &Module, instruction: Value) -> bool {
    matches!(module.op(instruction), Some(Op::Ret | Op::Unreachable))
}

impl Paths<'_> {
    pub(super) fn follow(&mut self, start: Start) -> Captured<Vec<Block>> {
        let module = self.context.module;
        let mut found = Found { is_earlier: matches!(start, Start::Edge(..)), ..Found::default() };
        let mut blocks = vec![match start {
            Start::After(previous) => {
                let first = previous.map_or(module.first_child(self.frame.block), |it| module.next(it));
                self.run(first, Block::default(), &mut found)?
            }
            Start::Edge(terminator, number) => self.edge(terminator, number, &mut found)?,
        }];
        while let Some(&block) = found.blocks.get_index(blocks.len() - 1) {
            found.is_earlier &= block != self.frame.block;
            let mut parameters = Vec::new();
            for phi in self.phis(block) {
                let flags = module.operation(phi).map(|it| it.flags).unwrap_or_default();
                let part = self.parts.add(phi, module.type_of(phi), PartKind::Parameter(flags))?;
                self.parts.known.insert(phi, part);
                parameters.push(part);
            }
            let first = module.children(block).find(|&it| !module.is_phi(it));
            blocks.push(self.run(first, Block { parameters, ..Block::default() }, &mut found)?);
        }
        Ok(blocks)
    }

    /// Of a block whose other phis the edit leaves alone, only its own.
    fn phis(&self, block: Value) -> Vec<Value> {
        let is_shared = block == self.frame.block;
        self.context
            .module
            .phis(block)
            .filter(|phi| !is_shared || self.parts.code.own.contains(phi))
            .collect()
    }

    /// What stands before the terminator of a predecessor also runs when that goes elsewhere.
    fn edge(&mut self, terminator: Value, number: usize, found: &mut Found) -> Captured<Block> {
        let (context, module) = (self.context, self.context.module);
        let earlier = std::iter::successors(module.previous(terminator), |&it| module.previous(it));
        let steps: Vec<_> = earlier.take_while(|it| self.leaving.contains(it)).collect();
        let steps = steps.into_iter().rev().map(|step| self.parts.instruction(context, step, true));
        let mut block = Block { steps: steps.collect::<Captured<_>>()?, ..Block::default() };
        let target = module.targets(terminator).nth(number).ok_or("it removes an edge")?;
        block.jumps.push(self.enter(module.block_of(terminator), target, found)?);
        if module.targets(terminator).nth(1).is_some() {
            let input = Input { is_constant: true, is_opaque: false, alignment: 1 };
            block.choice =
                Choice::Branch(self.parts.add(terminator, &Type::int(1), PartKind::Input(input))?);
            block.jumps.push(Jump {
                to: Destination::Outside(self.outside.insert_full(terminator).0),
                arguments: Vec::new(),
            });
        }
        Ok(block)
    }

    fn run(&mut self, first: Option<Value>, mut block: Block, found: &mut Found) -> Captured<Block> {
        let (context, module) = (self.context, self.context.module);
        for instruction in module.onwards(first) {
            let (is_own, is_next) =
                (self.parts.code.own.contains(&instruction), Some(instruction) == self.frame.next);
            if is_own && module.traits(instruction).contains(dsl::Traits::TERMINATOR)
                || ends_function(module, instruction) && (self.frame.follows_next || !is_next)
            {
                return self.end(instruction, block, found);
            } else if is_own {
                block.steps.push(self.parts.instruction(context, instruction, found.is_earlier)?);
            } else if is_next {
                let values: Vec<_> = self.parts.code.replaced.iter().map(|it| it[1]).collect();
                let arguments = self.parts.each(context, values.into_iter(), false)?;
                block.jumps.push(Jump { to: Destination::Next, arguments });
                return Ok(block);
            } else {
                break;
            }
        }
        Err("it builds code away from its root")
    }

    fn end(&mut self, terminator: Value, mut block: Block, found: &mut Found) -> Captured<Block> {
        let (context, module) = (self.context, self.context.module);
        let operation = module.operation(terminator).ok_or("it is no instruction")?;
        let operands = self.parts.each(context, module.visible_operands(terminator), found.is_earlier)?;
        block.choice = match (operation.op, &operands[..]) {
            (Op::Ret, _) => {
                block.jumps.push(Jump { to: Destination::Return, arguments: operands });
                return Ok(block);
            }
            (Op::Unreachable | Op::Br, []) => Choice::Only,
            (Op::Br, &[condition]) => Choice::Branch(condition),
            (Op::Switch, &[value]) => {
                Choice::Switch(value, operation.property(Property::Cases).as_list().into())
            }
            _ => return Err("its terminator is not modelled"),
        };
        for target in module.targets(terminator) {
            let is_end = module
                .children(target)
                .find(|&it| !module.is_phi(it))
                .is_some_and(|it| ends_function(module, it));
            let is_followed = self.new_blocks.contains(&target)
                || if target == self.frame.block { found.is_earlier } else { is_end };
            let from = module.block_of(terminator);
            block.jumps.push(if is_followed {
                self.enter(from, target, found)?
            } else {
                let arguments = self.entries(module.phis(target).collect(), from, found)?;
                Jump { to: Destination::Outside(self.outside.insert_full(target).0), arguments }
            });
        }
        Ok(block)
    }

    fn enter(&mut self, from: Value, target: Value, found: &mut Found) -> Captured<Jump> {
        let arguments = self.entries(self.phis(target), from, found)?;
        Ok(Jump { to: Destination::Block(found.blocks.insert_full(target).0 + 1), arguments })
    }

    fn entries(&mut self, phis: Vec<Value>, from: Value, found: &Found) -> Captured<Vec<PartId>> {
        let (context, module) = (self.context, self.context.module);
        let entry = |phi| {
            let place = module.phi_entry(phi, from).ok_or("a phi lacks an entry")?;
            self.parts.of(context, module.operand(phi, place), found.is_earlier)
        };
        phis.into_iter().map(entry).collect()
    }
}
