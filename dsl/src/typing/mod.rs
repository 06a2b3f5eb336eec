//! Type inference over the nodes of a rule.
//!
//! One solver serves three callers. The checker runs it before any match, when most types are only
//! known to become known. The engine runs it on the terms of a rule that fires, and the prover on
//! each choice of types that it tries.

mod compound;
mod operation;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::datum::Datum;
use crate::expr::{Expr, Fit, World};
use crate::literal;
use crate::op::{Op, Signature};
use crate::property::Property;
use crate::rule::{Node, NodeId, NodeKind, Special};
use crate::signature::Operand;
use crate::types::{Class, Type};

/// Two things that a rule says about one node's type and that cannot both hold.
#[derive(Debug)]
pub struct Conflict {
    pub node: NodeId,
    pub message: String,
}

type Solved = Result<(), Conflict>;

/// The passes of one solution that all go from operands to users. Most rules need no more.
const FORWARD_PASSES: usize = 8;

/// What the name of a callee says of the types of a call: its parameters, then its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallTypes {
    /// For each, the first position that has the same type, and the type if it is fixed.
    pub(crate) positions: Vec<(usize, Option<Type>)>,
}

#[derive(Clone, PartialEq, Eq)]
struct Slot {
    class: Class,
    ty: Option<Type>,
    /// The type will be known when the rule fires.
    promised: bool,
    /// The least node known to have the same type.
    group: NodeId,
}

impl Slot {
    fn unknown(index: usize) -> Slot {
        Slot { class: Class::all(), ty: None, promised: false, group: NodeId::new(index) }
    }
}

#[derive(Clone)]
pub struct Typing<'r> {
    nodes: &'r [Node],
    slots: Vec<Slot>,
    links: Vec<(NodeId, NodeId)>,
    /// For each variable, whether it will be bound when the rule fires, and a node of its type.
    variables: Vec<(bool, Option<NodeId>)>,
    /// The root's `indices`, for an `extractvalue` or `insertvalue` that inherits them.
    pub inherited_indices: Datum,
    changed: bool,
}

impl<'r> Typing<'r> {
    pub fn new(nodes: &'r [Node], variables: usize) -> Self {
        Self::with_slots(nodes, nodes.len(), variables)
    }

    fn with_slots(nodes: &'r [Node], slots: usize, variables: usize) -> Self {
        Typing {
            nodes,
            slots: (0..slots).map(Slot::unknown).collect(),
            links: Vec::new(),
            variables: vec![(false, None); variables],
            inherited_indices: Datum::Absent,
            changed: false,
        }
    }

    /// All that is known so far, for a rule that has grown to these nodes and variables.
    pub(crate) fn extended(self, nodes: &[Node], variables: usize) -> Typing<'_> {
        let Typing { mut slots, variables: mut known, inherited_indices, .. } = self;
        slots.extend((slots.len()..nodes.len()).map(Slot::unknown));
        known.resize(known.len().max(variables), (false, None));
        Typing { nodes, slots, links: Vec::new(), variables: known, inherited_indices, changed: false }
    }

    /// Checks the types of an instruction that is no call. It needs no nodes, since all is known.
    pub(crate) fn check_instruction(
        op: Op,
        property: &dyn Fn(Property) -> Datum,
        result: &Type,
        operands: &[Operand<'_>],
    ) -> Result<(), String> {
        let (id, signature) = (NodeId::new(operands.len()), op.info().signature);
        let places: SmallVec<[NodeId; 8]> = (0..operands.len()).map(NodeId::new).collect();
        let mut typing = Typing::with_slots(&[], operands.len() + 1, 0);
        for (slot, ty) in typing.slots.iter_mut().zip(operands.iter().map(|it| it.ty).chain([result])) {
            (slot.class, slot.ty) = (Class::of(ty), Some(ty.clone()));
        }
        typing.relate(id, signature, &places, &mut |wanted| property(wanted)).map_err(
            |Conflict { node, message }| {
                if node == id {
                    format!("in the result of `{}`, {message}", op.name())
                } else {
                    format!("in operand {} of `{}`, {message}", node.index() + 1, op.name())
                }
            },
        )
    }

    pub fn type_of(&self, node: NodeId) -> Option<&Type> {
        self.slots[node.index()].ty.as_ref()
    }

    pub fn class_of(&self, node: NodeId) -> Class {
        self.slots[node.index()].class
    }

    /// Whether two nodes are known to have one type.
    pub(crate) fn are_tied(&self, a: NodeId, b: NodeId) -> bool {
        self.slots[a.index()].group == self.slots[b.index()].group
    }

    /// Whether the type is known, or will be when the rule fires.
    pub(crate) fn is_determined(&self, node: NodeId) -> bool {
        self.slots[node.index()].promised || self.type_of(node).is_some()
    }

    pub(crate) fn promise(&mut self, node: NodeId) {
        self.changed |= !std::mem::replace(&mut self.slots[node.index()].promised, true);
    }

    pub(crate) fn promise_variable(&mut self, index: usize) {
        self.changed |= !std::mem::replace(&mut self.variables[index].0, true);
    }

    pub(crate) fn model_types(&self, nodes: &[NodeId]) -> CallTypes {
        let group = |node: &NodeId| self.slots[node.index()].group;
        let first = |node| nodes.iter().position(|other| group(other) == group(node)).unwrap_or(0);
        CallTypes {
            positions: nodes.iter().map(|node| (first(node), self.type_of(*node).cloned())).collect(),
        }
    }

    /// Says that two nodes have one type.
    pub fn link(&mut self, a: NodeId, b: NodeId) {
        self.links.push((a, b));
    }

    pub fn assign(&mut self, node: NodeId, ty: &Type) -> Solved {
        let slot = &mut self.slots[node.index()];
        match &slot.ty {
            Some(known) if known == ty => return Ok(()),
            None if slot.class.admits(ty) => (slot.class, slot.ty) = (Class::of(ty), Some(ty.clone())),
            _ => return Err(self.mismatch(node, &format!("`{ty}`"))),
        }
        self.changed = true;
        Ok(())
    }

    /// Draws every conclusion from what the `active` nodes say about types.
    pub fn solve(&mut self, active: &[NodeId], world: &mut dyn World) -> Solved {
        let mut passes = 0;
        loop {
            self.changed = false;
            active.iter().try_for_each(|&node| self.visit(node, world))?;
            // A type that comes from the end of a long chain would otherwise move one link in each pass.
            passes += 1;
            if passes > FORWARD_PASSES {
                active.iter().rev().try_for_each(|&node| self.visit(node, world))?;
            }
            for index in 0..self.links.len() {
                self.same(self.links[index].0, self.links[index].1)?;
            }
            if !self.changed {
                return Ok(());
            }
        }
    }

    /// Gives the usual type to each literal index or count that nothing else types.
    pub fn default_indices(&mut self, active: &[NodeId]) -> Solved {
        for (node, operation) in
            active.iter().filter_map(|&node| Some((node, self.nodes[node.index()].operation()?)))
        {
            let first = match self.signature(node) {
                Some(Signature::Alloca) => 0,
                Some(Signature::Gep | Signature::ExtractElement | Signature::Scaled) => 1,
                Some(Signature::InsertElement) => 2,
                _ => continue,
            };
            for (position, &operand) in operation.operands.iter().enumerate().skip(first) {
                let literal = matches!(self.nodes[operand.index()].kind, NodeKind::Number(_));
                // A struct's fields are numbered in `i32`; only the first step can be wide.
                let wide = operation.op == Some(Op::GetElementPtr) && position == 1;
                if literal && !self.is_determined(operand) {
                    self.assign(operand, &Type::int(if wide { 64 } else { 32 }))?;
                }
            }
        }
        Ok(())
    }

    /// The constants among `matched` that bind the variable which the term `number` is, as the `N` of
    /// `@f(N) => @g(N)`. Where nothing else types the term, it has their type.
    pub fn constants_behind(&self, number: NodeId, matched: &[NodeId]) -> Vec<NodeId> {
        let variable = |node: NodeId| match self.nodes[node.index()].kind {
            NodeKind::Number(Expr::Var(variable)) => Some(variable),
            _ => None,
        };
        let Some(wanted) = variable(number) else { return Vec::new() };
        matched.iter().copied().filter(|&node| variable(node) == Some(wanted)).collect()
    }

    /// The signature of an operation, or of the intrinsic that it calls.
    fn signature(&self, node: NodeId) -> Option<Signature> {
        self.nodes[node.index()].operation()?.signature()
    }

    fn mismatch(&self, node: NodeId, expected: &str) -> Conflict {
        let found = self.type_of(node).map_or(self.class_of(node).describe().into(), |ty| format!("`{ty}`"));
        Conflict { node, message: format!("expected {expected}, found {found}") }
    }

    pub fn restrict(&mut self, node: NodeId, class: Class) -> Solved {
        let known = self.class_of(node);
        if !known.intersects(class) {
            return Err(self.mismatch(node, class.describe()));
        }
        self.changed |= !class.contains(known);
        self.slots[node.index()].class &= class;
        Ok(())
    }

    fn same(&mut self, a: NodeId, b: NodeId) -> Solved {
        if self.slots[a.index()] == self.slots[b.index()] {
            return Ok(());
        }
        for (from, to) in [(a, b), (b, a)] {
            let Slot { class, ty, promised, group } = self.slots[from.index()].clone();
            match ty {
                Some(ty) => self.assign(to, &ty)?,
                None => self.restrict(to, class)?,
            }
            if promised {
                self.promise(to);
            }
            let other = &mut self.slots[to.index()].group;
            self.changed |= group < *other;
            *other = group.min(*other);
        }
        Ok(())
    }

    /// Types `to` by a function of the type of `from`. The function gives `None` for a type that
    /// does not belong there.
    fn derive(&mut self, to: NodeId, from: NodeId, function: impl FnOnce(&Type) -> Option<Type>) -> Solved {
        match self.type_of(from).map(function) {
            Some(Some(ty)) => self.assign(to, &ty),
            Some(None) => Err(self.mismatch(from, "a type that has this part")),
            None => {
                if self.is_determined(from) {
                    self.promise(to);
                }
                Ok(())
            }
        }
    }

    fn visit(&mut self, id: NodeId, world: &mut dyn World) -> Solved {
        let node = &self.nodes[id.index()];
        node.ascriptions.iter().try_for_each(|(ty, _)| self.ascribe(id, ty, world))?;
        match &node.kind {
            NodeKind::Number(number) => self.number(id, number),
            NodeKind::Special(Special::Null) => self.restrict(id, Class::PTRS),
            NodeKind::Special(_) => self.restrict(id, Class::VALUE),
            NodeKind::Global(_) => self.restrict(id, Class::PTR),
            NodeKind::All(parts) => parts.iter().try_for_each(|&part| self.same(id, part)),
            NodeKind::Fold(fold) => {
                self.restrict(fold.vector, Class::VECTOR)?;
                self.derive(id, fold.vector, |vector| Some(vector.scalar().clone()))?;
                let mut parts = fold.start.into_iter().chain([fold.so_far, fold.lane, fold.step]);
                parts.try_for_each(|part| self.same(id, part))
            }
            NodeKind::Operation(operation) => self.operation(id, operation, world),
            kind => self.compound(id, kind),
        }
    }

    fn number(&mut self, id: NodeId, number: &Expr) -> Solved {
        let Some(number) = number.constant() else { return self.restrict(id, Class::NUMBERS) };
        let class = match number {
            Datum::Bool(_) => Class::INTS,
            Datum::Decimal(_) => Class::FLOATS,
            _ => Class::NUMBERS,
        };
        self.restrict(id, class)?;
        match self.type_of(id) {
            Some(ty) if literal::encode(number, ty).is_none() => Err(Conflict {
                node: id,
                message: format!("`{}` does not fit in `{ty}`", literal::abbreviate(number)),
            }),
            _ => Ok(()),
        }
    }

    fn ascribe(&mut self, id: NodeId, written: &Expr, world: &mut dyn World) -> Solved {
        if let Expr::Var(variable) = written {
            let first = *self.variables[variable.index()].1.get_or_insert(id);
            self.same(first, id)?;
            // The commonest case before a match: all that is known is whether the type will be.
            if self.type_of(id).is_none() && world.variable(*variable).is_none() {
                if self.variables[variable.index()].0 || self.is_determined(id) {
                    self.promise(id);
                    self.promise_variable(variable.index());
                }
                return Ok(());
            }
        }
        if let Some(ty) = self.type_of(id) {
            let mut unbound = false;
            written.binders(&mut |variable| unbound |= world.variable(variable).is_none());
            return match written.unify(&Datum::Type(ty.clone()), world) {
                Fit::No => Err(match written.evaluate(world) {
                    Datum::Absent => self.mismatch(id, "the type that is written on it"),
                    wanted => self.mismatch(id, &format!("`{wanted}`")),
                }),
                fit => {
                    self.changed |= unbound && fit == Fit::Yes;
                    Ok(())
                }
            };
        }
        if let Datum::Type(ty) = written.evaluate(world) {
            return self.assign(id, &ty);
        }
        if let Expr::Make(shape, _) = written {
            self.restrict(id, shape.class())?;
        }
        let mut computable = true;
        written.walk(&mut |part| match part {
            Expr::Any | Expr::OneOf(_) => computable = false,
            Expr::Var(variable) => {
                computable &= self.variables[variable.index()].0 || world.variable(*variable).is_some();
            }
            _ => {}
        });
        if computable {
            self.promise(id);
        }
        if self.is_determined(id) {
            written.binders(&mut |variable| self.promise_variable(variable.index()));
        }
        Ok(())
    }
}
