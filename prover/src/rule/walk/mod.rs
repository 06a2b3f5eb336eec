//! Walks the nodes of a case on the encoder.

mod flow;
mod guard;
mod models;
mod parts;
mod statement;
mod symbols;

use dsl::{Class, Datum, Expr, Flags, Fold, Intrinsic, NodeId, NodeKind, Op, Operation, Special, VarId};
use engine::fragment::Attribute;
use rustc_hash::FxHashMap;

use self::flow::Flow;
use self::guard::Context;
pub(crate) use self::models::{execute, is_pure_call};
pub(super) use self::statement::claim;
use crate::rule::case::Case;
use crate::rule::nature::Nature;
use crate::rule::variant::Replacement;
use crate::semantics::{Instruction, Machine, Promises, Side};
use crate::term::Sort;
use crate::value::{Lane, Value, scalars};
use crate::verdict::{Stop, unmodelled};

/// A value made from `undef` is encoded again at each use, and a loop for each round.
const MAX_TERMS: usize = 200_000;

struct Walk<'w, 't> {
    case: &'w Case<'w>,
    machine: &'w mut Machine<'t>,
    context: Context<'t>,
    flow: Flow<'t>,
    /// The values that a counterexample shows, with their names.
    inputs: Vec<(String, Value<'t>)>,
    /// The flags of each operation that was encoded, by side.
    flags: FxHashMap<NodeId, (Side, Promises<'t>)>,
    flag_variables: Vec<(VarId, Promises<'t>)>,
    /// The instruction that is replaced.
    top: NodeId,
    values: Vec<Option<Value<'t>>>,
    kept: Vec<bool>,
    unsteady: Vec<bool>,
    /// How many models deep this case is.
    depth: usize,
}

impl<'w, 't> Walk<'w, 't> {
    fn new(case: &'w Case<'w>, machine: &'w mut Machine<'t>, top: NodeId) -> Self {
        Walk {
            case,
            machine,
            context: Context::default(),
            flow: Flow::default(),
            inputs: Vec::new(),
            flags: FxHashMap::default(),
            flag_variables: Vec::new(),
            top: case.variant.definition(top),
            values: vec![None; case.variant.nodes.len()],
            kept: case.variant.kept(),
            unsteady: case.variant.unsteady(),
            depth: 0,
        }
    }

    fn value(&mut self, node: NodeId) -> Result<Value<'t>, Stop> {
        let variant = self.case.variant;
        let node = variant.definition(node);
        if let Some(known) = &self.values[node.index()] {
            return Ok(known.clone());
        }
        if self.machine.terms.len() > MAX_TERMS {
            return unmodelled("it is too large");
        }
        // A matched instruction that stays has one value on both sides. So has a matched `freeze` or `alloca`,
        // which other users may already have seen. A root with an effect runs where each side has it.
        let (side, steady) = (self.machine.side, !self.unsteady[node.index()]);
        let is_found = side != Side::After && node != self.top && self.depth == 0;
        let seen = is_found && matches!(variant.op(node), Some(Op::Freeze | Op::Alloca));
        let stays = variant.matched[node.index()] && self.kept[node.index()];
        if steady && (seen || stays && !(node == self.top && variant.has_effect(node))) {
            self.machine.side = Side::Shared;
        }
        let effects = self.machine.effects();
        let value = self.compute(node)?;
        if !steady
            && matches!(variant.kind(node), NodeKind::If(_) | NodeKind::Loop(_))
            && self.machine.effects() != effects
        {
            return unmodelled("an arm that has an effect gives `undef`");
        }
        self.machine.side = side;
        if seen || matches!(variant.kind(node), NodeKind::Any) {
            self.inputs.push((variant.name(node), value.clone()));
        }
        self.values[node.index()] = steady.then(|| value.clone());
        Ok(value)
    }

    fn compute(&mut self, node: NodeId) -> Result<Value<'t>, Stop> {
        let (variant, terms) = (self.case.variant, self.machine.terms);
        let ty = self.case.type_of(node)?;
        let lanes = match variant.kind(node) {
            NodeKind::Any if let Some(number @ Datum::Int(_)) = self.case.known.number(node) => {
                return self.constant(node, &Expr::Const(number.clone()));
            }
            NodeKind::Any if variant.matched[node.index()] => {
                return self.input(node, variant.opaque.contains(&node));
            }
            NodeKind::Special(special) => {
                return self.machine.fill(ty, |machine, scalar| Lane {
                    bits: match special {
                        Special::Undef => {
                            machine.choose("undef", Sort::Bits(machine.layout.lane_width(scalar)))
                        }
                        _ => machine.zero(scalar),
                    },
                    poison: terms.bool(*special == Special::Poison),
                });
            }
            NodeKind::Number(number) => return self.constant(node, number),
            NodeKind::Operation(operation) => return self.operation(node, operation),
            NodeKind::Fold(fold) => return self.fold(fold),
            NodeKind::Entries(entries) => return self.value(entries.each),
            NodeKind::Sequence(steps) => self.in_order(steps)?.pop().map_or(Vec::new(), |last| last.lanes),
            NodeKind::Assemble(parts) => {
                self.in_order(parts)?.into_iter().flat_map(|part| part.lanes).collect()
            }
            NodeKind::If(branch) => self.branch(branch)?,
            NodeKind::Loop(repeated) => self.repeat(repeated)?,
            NodeKind::Again(next) => self.again(next).map(|()| Vec::new())?,
            NodeKind::Exit(value) => self.exit(*value).map(|()| Vec::new())?,
            _ => return unmodelled(format!("{} is not modelled", variant.name(node))),
        };
        if lanes.len() == scalars(ty)?.len() {
            return Ok(Value { ty: ty.clone(), lanes });
        }
        // It has no value, or control never comes back from it.
        self.machine.fill(ty, |machine, scalar| Lane { bits: machine.zero(scalar), poison: terms.bool(true) })
    }

    fn input(&mut self, node: NodeId, is_opaque: bool) -> Result<Value<'t>, Stop> {
        let reason = format!("it depends on what {} gives", self.case.variant.name(node));
        self.machine.doubt(self.machine.terms.bool(is_opaque), reason);
        self.machine.input(self.case.type_of(node)?)
    }

    fn constant(&mut self, node: NodeId, number: &Expr) -> Result<Value<'t>, Stop> {
        let (ty, never) = (self.case.type_of(node)?, self.machine.terms.bool(false));
        let bits = self.number(node, number, ty)?;
        self.machine.fill(ty, |_, _| Lane { bits, poison: never })
    }

    fn in_order(&mut self, nodes: &[NodeId]) -> Result<Vec<Value<'t>>, Stop> {
        nodes.iter().map(|&node| self.value(node)).collect()
    }

    fn operation(&mut self, node: NodeId, operation: &Operation) -> Result<Value<'t>, Stop> {
        let variant = self.case.variant;
        if variant.has_effect(node) {
            self.hand_over(&operation.operands);
        }
        // The engine lets a write come between two loads that both stay.
        let is_kept_load = |&it: &NodeId| {
            variant.op(it) == Some(Op::Load) && variant.matched[it.index()] && self.kept[it.index()]
        };
        if node != self.top
            && is_kept_load(&node)
            && variant.active().into_iter().find(is_kept_load) != Some(node)
        {
            return self.input(node, true);
        }
        if variant.nature(node) == Some(Nature::Terminator) {
            self.terminator(node, operation)?;
            return Ok(Value { ty: self.case.type_of(node)?.clone(), lanes: Vec::new() });
        }
        if variant.nature(node) == Some(Nature::Symbol) {
            return self.symbol(node, operation);
        }
        let mut it = self.instruction(node, operation)?;
        if variant.nature(node) == Some(Nature::Passage) {
            self.pointee(node, &mut it)?;
            return self
                .machine
                .with_attributes(&it, |machine, it| machine.promised(it.operands[0].clone(), &it.flags));
        }
        // The name of a matched call picks its types out of those that are tried.
        let has_model = variant.nature(node) == Some(Nature::Value) && it.op == Op::Call;
        if has_model && variant.matched[node.index()] && !super::is_pure_call(variant.set, &it) {
            return Err(Stop::Impossible);
        }
        if self.depth == 0 {
            self.machine.note_licences(&it);
        }
        models::execute_at(self.machine, variant.set, &it, self.depth)
    }

    /// An `undef` that goes to memory or to other code can differ at each later use, which is not modelled.
    fn hand_over(&mut self, values: &[NodeId]) {
        if self.machine.side == Side::After && values.iter().any(|it| self.unsteady[it.index()]) {
            self.machine.reserve(self.machine.reached, "it hands `undef` on to memory or to other code");
        }
    }

    fn instruction(&mut self, node: NodeId, operation: &Operation) -> Result<Instruction<'t>, Stop> {
        let (case, op) = (self.case, operation.op.unwrap_or(Op::Call));
        let operands = self.in_order(&operation.operands)?;
        let name = if op == Op::Call { case.callee(node) } else { Some(op.name().into()) };
        let property = |&property| Some((property, case.property(node, property)?));
        let properties = if op.is(dsl::Traits::SYMBOL) { &[] } else { op.info().properties };
        let (Some(mut name), Some(properties)) = (name, properties.iter().map(property).collect()) else {
            return unmodelled(format!("{} depends on a fact or a value", case.variant.name(node)));
        };
        let ty = case.type_of(node)?.clone();
        if let Some(intrinsic) = Intrinsic::named(&name) {
            let types: Vec<_> = operands.iter().map(|it| &it.ty).chain([&ty]).collect();
            if !intrinsic.has_suffixes_for(&name, &types) {
                return Err(Stop::Impossible);
            }
        }
        name.truncate(Intrinsic::base_name(&name).len());
        let attribute = |it: &dsl::Annotation| {
            let value =
                it.value.as_ref().map_or(Datum::Bool(true), |value| case.known.evaluate(value).into());
            Attribute { place: it.place, name: it.name.clone(), value }
        };
        let attributes = operation.annotations.iter().map(attribute).collect();
        Ok(Instruction {
            op,
            name,
            flags: self.flags_of(node, operation)?,
            properties,
            attributes,
            operands,
            ty,
        })
    }

    /// The flags that an operation can carry at its type.
    fn carries(&self, node: NodeId) -> Result<Flags, Stop> {
        let Some(op) = self.case.variant.nodes[node.index()].operation().and_then(|it| it.op) else {
            return Ok(Flags::empty());
        };
        let scalars = scalars(self.case.type_of(node)?)?;
        let of_floats = !scalars.is_empty() && scalars.iter().all(|ty| Class::FLOAT.admits(ty));
        Ok(if matches!(op, Op::Select | Op::Call | Op::Phi | Op::Asm) && !of_floats {
            Flags::empty()
        } else {
            op.info().flags
        })
    }

    /// More flags on a matched instruction only make a rule easier to prove, unless the new code
    /// gets them too: through `..f`, or by keeping or repeating the instruction.
    fn flags_of(&mut self, node: NodeId, operation: &Operation) -> Result<Promises<'t>, Stop> {
        if let Some((_, known)) = self.flags.get(&node) {
            return Ok(*known);
        }
        let (variant, terms, carries) = (self.case.variant, self.machine.terms, self.carries(node)?);
        let matched = variant.matched[node.index()];
        if matched && !carries.contains(operation.flags) {
            return Err(Stop::Impossible);
        }
        let mut flags = Promises::exactly(terms, operation.flags);
        for more in &operation.more_flags {
            flags = flags | self.flag_set(more)?;
        }
        let repeated = node == variant.root()
            && matches!(variant.replacement, Replacement::Lanewise | Replacement::Fieldwise);
        if matched && (repeated || self.kept[node.index()]) {
            flags = flags | Promises::among(terms, carries);
        }
        flags = flags & Promises::exactly(terms, carries);
        self.flags.insert(node, (self.machine.side, flags));
        Ok(flags)
    }

    fn flag_set(&mut self, set: &Expr) -> Result<Promises<'t>, Stop> {
        let (variant, terms) = (self.case.variant, self.machine.terms);
        match set {
            Expr::Const(Datum::Flags(flags)) => Ok(Promises::exactly(terms, *flags)),
            Expr::Binary(dsl::Operator::And, sides) => {
                Ok(self.flag_set(&sides[0])? & self.flag_set(&sides[1])?)
            }
            Expr::Var(variable) => {
                if let Some((_, known)) = self.flag_variables.iter().find(|it| it.0 == *variable) {
                    return Ok(*known);
                }
                let mut possible = Flags::all();
                for node in variant.active().into_iter().filter(|node| variant.matched[node.index()]) {
                    if variant.nodes[node.index()].operation().is_some_and(|it| it.more_flags.contains(set)) {
                        possible &= self.carries(node)?;
                    }
                }
                let flags = Promises::among(terms, possible);
                self.flag_variables.push((*variable, flags));
                Ok(flags)
            }
            _ => unmodelled("its computed flags are not modelled"),
        }
    }

    fn fold(&mut self, fold: &Fold) -> Result<Value<'t>, Stop> {
        let start = fold.start.map(|start| self.value(start)).transpose()?;
        let vector = self.value(fold.vector)?;
        let lanes =
            vector.lanes.iter().map(|&lane| Value { ty: vector.ty.scalar().clone(), lanes: vec![lane] });
        let mut values = start.into_iter().chain(lanes);
        let first = values.next().ok_or(Stop::Impossible)?;
        values.try_fold(first, |so_far, lane| {
            self.values[fold.so_far.index()] = Some(so_far);
            self.values[fold.lane.index()] = Some(lane);
            self.compute(fold.step)
        })
    }
}
