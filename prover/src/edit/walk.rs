//! Walks both sides of a fragment on the encoder.

use dsl::{Flags, Op, RuleSet, Traits, literal};
use engine::fragment::{Block, Choice, Destination, Fragment, Input, Names, PartId, PartKind};

use crate::claim::Claim;
use crate::layout::Layout;
use crate::rule::{execute, is_pure_call};
use crate::semantics::{Instruction, Machine, Promises, Side, Target};
use crate::term::{Sort, Term, Terms};
use crate::value::{Lane, Value, either};
use crate::verdict::{Stop, unmodelled};

const MAX_TERMS: usize = 400_000;

struct Walk<'w, 't> {
    set: &'w RuleSet,
    fragment: &'w Fragment,
    names: &'w Names,
    machine: Machine<'t>,
    values: Vec<Option<Value<'t>>>,
    /// For each part, whether each side uses it.
    used: [Vec<bool>; 2],
    inputs: Vec<(String, Value<'t>)>,
    given: Term<'t>,
}

/// The ways into a block that have not run it yet.
#[derive(Clone)]
struct Arrival<'t> {
    when: Term<'t>,
    arguments: Vec<Value<'t>>,
}

pub(super) fn claim<'t>(
    terms: &'t Terms,
    set: &RuleSet,
    (fragment, names): (&Fragment, &Names),
    rounds: usize,
    checks_alignment: bool,
) -> Result<Claim<'t>, Stop> {
    let mut machine = Machine::new(terms, Layout::Of(fragment.layout.clone()));
    machine.checks_alignment = checks_alignment;
    let (values, used) =
        (vec![None; fragment.parts.len()], fragment.sides.each_ref().map(|it| uses(fragment, it)));
    let mut walk =
        Walk { set, fragment, names, machine, values, used, inputs: Vec::new(), given: terms.bool(true) };
    for (side, blocks) in [Side::Before, Side::After].into_iter().zip(&fragment.sides) {
        walk.machine.start(side);
        walk.run(blocks, rounds)?;
    }
    walk.note_undef();
    Ok(Claim { given: walk.given, ..Claim::new(walk.machine, walk.inputs) })
}

fn operands(kind: &PartKind) -> &[PartId] {
    match kind {
        PartKind::Instruction(it) => &it.operands,
        PartKind::Parts(parts) => parts,
        _ => &[],
    }
}

fn uses(fragment: &Fragment, blocks: &[Block]) -> Vec<bool> {
    let mut used = vec![false; fragment.parts.len()];
    for block in blocks {
        let chosen =
            if let Choice::Branch(it) | Choice::Switch(it, _) = &block.choice { Some(it) } else { None };
        let passed = block.jumps.iter().flat_map(|jump| &jump.arguments);
        block.steps.iter().chain(chosen).chain(passed).for_each(|part| used[part.index()] = true);
    }
    for (index, part) in fragment.parts.iter().enumerate().rev() {
        if used[index] {
            operands(&part.kind).iter().for_each(|operand| used[operand.index()] = true);
        }
    }
    used
}

/// Each block before those that it leads to, but for the edges that close loops.
fn in_order(blocks: &[Block]) -> Vec<usize> {
    let (mut order, mut seen, mut stack) = (Vec::new(), vec![false; blocks.len()], vec![(0, false)]);
    while let Some((block, is_done)) = stack.pop() {
        if is_done {
            order.push(block);
        } else if !std::mem::replace(&mut seen[block], true) {
            stack.push((block, true));
            let inner = |jump: &engine::fragment::Jump| {
                if let Destination::Block(it) = jump.to { Some((it, false)) } else { None }
            };
            stack.extend(blocks[block].jumps.iter().rev().filter_map(inner));
        }
    }
    order.reverse();
    order
}

fn merged<'t>(when: Term<'t>, new: Value<'t>, old: &Value<'t>) -> Value<'t> {
    Value {
        lanes: new.lanes.iter().zip(&old.lanes).map(|(&new, &old)| either(when, new, old)).collect(),
        ..new
    }
}

impl<'t> Walk<'_, 't> {
    /// Goes through the blocks once for each round.
    fn run(&mut self, blocks: &[Block], rounds: usize) -> Result<(), Stop> {
        let (order, mut arrivals) = (in_order(blocks), vec![None; blocks.len()]);
        arrivals[0] = Some(Arrival { when: self.machine.reached, arguments: Vec::new() });
        let mut defined = vec![false; self.values.len()];
        for &index in std::iter::repeat_n(&order, rounds).flatten() {
            let (block, Some(Arrival { when, arguments })) = (&blocks[index], arrivals[index].take()) else {
                continue;
            };
            self.machine.reached = when;
            for (&parameter, argument) in block.parameters.iter().zip(arguments) {
                let flags = if let PartKind::Parameter(flags) = self.kind(parameter) {
                    *flags
                } else {
                    Flags::empty()
                };
                let value = self.machine.promised(argument, &Promises::exactly(self.machine.terms, flags))?;
                self.define(parameter, value, when, &mut defined);
            }
            for &step in &block.steps {
                let value = self.step(step)?;
                self.define(step, value, when, &mut defined);
            }
            self.jump(block, &mut arrivals)?;
        }
        let waiting = arrivals.into_iter().flatten().map(|arrival| arrival.when);
        self.machine.runs_on = self.machine.runs_on | self.machine.terms.any(waiting);
        Ok(())
    }

    /// A path that has left a loop keeps the values of its last round.
    fn define(&mut self, part: PartId, value: Value<'t>, when: Term<'t>, defined: &mut [bool]) {
        let slot = &mut self.values[part.index()];
        *slot = Some(match slot.as_ref().filter(|_| std::mem::replace(&mut defined[part.index()], true)) {
            Some(earlier) => merged(when, value, earlier),
            None => value,
        });
        defined[part.index()] = true;
    }

    fn jump(&mut self, block: &Block, arrivals: &mut [Option<Arrival<'t>>]) -> Result<(), Stop> {
        let terms = self.machine.terms;
        let taken = match &block.choice {
            Choice::Only if block.jumps.is_empty() => {
                self.machine.unreachable();
                Vec::new()
            }
            Choice::Only => vec![terms.bool(true)],
            Choice::Branch(condition) => {
                let condition = self.value(*condition)?.lanes[0];
                self.machine.branch(condition).into()
            }
            Choice::Switch(value, cases) => {
                let value = self.value(*value)?;
                let case = |case| Some(value.lanes[0].bits.with_value(literal::encode(case, &value.ty)?));
                let cases: Vec<_> = cases.iter().map(case).collect::<Option<_>>().ok_or(Stop::Impossible)?;
                self.machine.switch(value.lanes[0], &cases)
            }
        };
        for (jump, taken) in block.jumps.iter().zip(taken) {
            let when = self.machine.reached & taken;
            // Each use of an `undef` can see another value.
            let uses = if jump.to == Destination::Next { 2 } else { 1 };
            let parts = std::iter::repeat_n(&jump.arguments, uses).flatten();
            let arguments: Vec<_> = parts.map(|&part| self.value(part)).collect::<Result<_, _>>()?;
            let target = match jump.to {
                Destination::Block(_) if when.truth() == Some(false) => continue,
                Destination::Block(index) => {
                    arrivals[index] = Some(match arrivals[index].take() {
                        None => Arrival { when, arguments },
                        Some(other) => {
                            let pairs = arguments.into_iter().zip(&other.arguments);
                            Arrival {
                                when: other.when | when,
                                arguments: pairs.map(|(new, old)| merged(when, new, old)).collect(),
                            }
                        }
                    });
                    continue;
                }
                Destination::Next => Target::Next,
                Destination::Return => Target::Return,
                Destination::Outside(number) => Target::Block {
                    identity: terms.bits(number, 32),
                    name: self.names.blocks[number].clone(),
                },
            };
            self.machine.when(taken, |machine| machine.leave(target, arguments));
        }
        Ok(())
    }

    fn kind(&self, part: PartId) -> &PartKind {
        &self.fragment.parts[part.index()].kind
    }

    fn is_shared(&self, part: PartId) -> bool {
        self.used.iter().all(|used| used[part.index()])
    }

    fn instruction(&mut self, part: PartId) -> Result<Instruction<'t>, Stop> {
        let own = &self.fragment.parts[part.index()];
        let PartKind::Instruction(it) = &own.kind else { return Err(Stop::Impossible) };
        if self.machine.terms.len() > MAX_TERMS {
            return unmodelled("it is too large");
        } else if !it.op.is(Traits::PURE)
            && it.op.pointer_operand().is_none()
            && !matches!(it.op, Op::Call | Op::Asm | Op::Fence)
        {
            return unmodelled(format!("`{}` is not modelled", it.op.name()));
        }
        Ok(Instruction {
            op: it.op,
            name: it.name.to_string(),
            flags: Promises::exactly(self.machine.terms, it.flags),
            properties: it.properties.clone(),
            attributes: it.attributes.clone(),
            operands: it.operands.iter().map(|&operand| self.value(operand)).collect::<Result<_, _>>()?,
            ty: own.ty.clone(),
        })
    }

    fn is_pure(&self, it: &Instruction<'t>) -> bool {
        it.op.is(Traits::PURE) || it.op == Op::Call && is_pure_call(self.set, it)
    }

    /// A root that stays has one value on both sides, unless it has an effect.
    fn step(&mut self, part: PartId) -> Result<Value<'t>, Stop> {
        let it = self.instruction(part)?;
        match &self.values[part.index()] {
            _ if !self.is_shared(part) || !self.is_pure(&it) => execute(&mut self.machine, self.set, &it),
            Some(value) => Ok(value.clone()),
            None => self.earlier(Side::Shared, &it),
        }
    }

    /// Runs an instruction that every path has run.
    fn earlier(&mut self, side: Side, it: &Instruction<'t>) -> Result<Value<'t>, Stop> {
        let (own, reached) = (self.machine.side, self.machine.reached);
        self.machine.start(side);
        let value = execute(&mut self.machine, self.set, it);
        (self.machine.side, self.machine.reached) = (own, reached);
        value
    }

    fn value(&mut self, part: PartId) -> Result<Value<'t>, Stop> {
        if let Some(known) = &self.values[part.index()] {
            return Ok(known.clone());
        }
        let (own, terms) = (&self.fragment.parts[part.index()], self.machine.terms);
        let mut constant = |bits: &dyn Fn(&mut Machine<'t>, &dsl::Type) -> Term<'t>| {
            let poison = terms.bool(own.kind == PartKind::Poison);
            self.machine.fill(&own.ty, |machine, scalar| Lane { bits: bits(machine, scalar), poison })
        };
        let value = match &own.kind {
            PartKind::Bits(bits) => {
                return constant(&|machine, scalar| machine.zero(scalar).with_value(bits.clone()));
            }
            PartKind::Zero | PartKind::Poison => return constant(&|machine, scalar| machine.zero(scalar)),
            PartKind::Undef => {
                return constant(&|machine, scalar| {
                    machine.choose("undef", Sort::Bits(machine.layout.lane_width(scalar)))
                });
            }
            PartKind::Parts(parts) => {
                crate::value::scalars(&own.ty)?;
                let parts: Vec<_> = parts.iter().map(|&part| self.value(part)).collect::<Result<_, _>>()?;
                return Ok(Value {
                    ty: own.ty.clone(),
                    lanes: parts.into_iter().flat_map(|it| it.lanes).collect(),
                });
            }
            PartKind::Parameter(_) => return unmodelled("it uses a phi before its block"),
            PartKind::Input(input) => self.input(part, *input)?,
            PartKind::Instruction(_) => self.floating(part)?,
        };
        self.values[part.index()] = Some(value.clone());
        Ok(value)
    }

    /// An instruction that no block runs. Others may have seen a matched `freeze` or `alloca`, so the old code
    /// cannot choose its value.
    fn floating(&mut self, part: PartId) -> Result<Value<'t>, Stop> {
        let it = self.instruction(part)?;
        let is_matched = self.names.inputs.contains_key(&part);
        if it.op != Op::Load && !self.is_pure(&it) {
            return self.input(part, Input { is_constant: false, is_opaque: true, alignment: 1 });
        }
        // A load that has lost a promise read the same memory as before.
        let is_seen = is_matched && matches!(it.op, Op::Freeze | Op::Alloca);
        let is_shared =
            is_seen || self.is_shared(part) || it.op == Op::Load && self.machine.side == Side::After;
        let value = self.earlier(if is_shared { Side::Shared } else { self.machine.side }, &it)?;
        if is_seen {
            self.inputs.push((self.names.inputs[&part].clone(), value.clone()));
        }
        Ok(value)
    }

    fn input(&mut self, part: PartId, input: Input) -> Result<Value<'t>, Stop> {
        let (name, terms) = (self.names.inputs.get(&part).cloned().unwrap_or_default(), self.machine.terms);
        let mut value = self.machine.input(&self.fragment.parts[part.index()].ty)?;
        self.machine.doubt(terms.bool(input.is_opaque), format!("it depends on what {name} gives"));
        for lane in &mut value.lanes {
            if input.is_constant {
                lane.poison = terms.bool(false);
            }
            if input.alignment > 1 {
                self.given =
                    self.given & lane.bits.slice(0, input.alignment.ilog2().min(lane.bits.width() / 3)).is(0);
            }
        }
        self.inputs.push((name, value.clone()));
        Ok(value)
    }

    /// An instruction is encoded once, which makes its `undef` as good as frozen. That matters only where the old
    /// code froze one.
    fn note_undef(&mut self) {
        let parts = || self.fragment.parts.iter().enumerate();
        let is_freeze = |kind: &PartKind| matches!(kind, PartKind::Instruction(it) if it.op == Op::Freeze);
        let mut has_undef = vec![false; self.fragment.parts.len()];
        for (index, part) in parts() {
            let inherits =
                !is_freeze(&part.kind) && operands(&part.kind).iter().any(|it| has_undef[it.index()]);
            has_undef[index] = part.kind == PartKind::Undef || inherits;
        }
        let froze =
            parts().any(|(index, part)| is_freeze(&part.kind) && self.used[0][index] && !self.used[1][index]);
        let spreads = parts().any(|(index, part)| {
            has_undef[index] && self.used[1][index] && matches!(part.kind, PartKind::Instruction(_))
        });
        self.machine.reserve(
            self.machine.terms.bool(froze && spreads),
            "it computes with an `undef` that was frozen",
        );
    }
}
