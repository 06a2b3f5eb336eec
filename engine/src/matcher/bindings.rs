//! What a match has bound, with a trail to take it back.

use dsl::{Datum, NodeId, Rule, VarId};
use smallvec::SmallVec;

use crate::ir::{Module, OperationId, Value};

pub(crate) type Operands = SmallVec<[Value; 4]>;

/// An operation applied to all its operands: an instruction, or a node of an e-graph.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub(crate) operation: OperationId,
    pub(crate) operands: Operands,
}

impl Form {
    pub(crate) fn of(module: &Module, value: Value) -> Option<Form> {
        Some(Form { operation: module.operation_id(value)?, operands: module.operands(value).collect() })
    }

    /// The operands that rules see.
    pub(crate) fn visible(&self, module: &Module) -> &[Value] {
        &self.operands[..module[self.operation].visible(self.operands.len())]
    }

    pub(crate) fn hidden(&self, module: &Module) -> &[Value] {
        &self.operands[self.visible(module).len()..][..module[self.operation].hidden as usize]
    }

    pub(crate) fn successors(&self, module: &Module) -> &[Value] {
        &self.operands[module[self.operation].successor_range(self.operands.len())]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bound {
    One(Value),
    Many(Operands),
}

impl Bound {
    pub(crate) fn values(&self) -> &[Value] {
        match self {
            Bound::One(value) => std::slice::from_ref(value),
            Bound::Many(values) => values,
        }
    }
}

enum Undo {
    Node(NodeId),
    Variable(VarId, Option<Datum>),
}

#[derive(Default)]
pub(crate) struct Bindings {
    nodes: Vec<Option<Bound>>,
    variables: Vec<Option<Datum>>,
    trail: Vec<Undo>,
    /// Whether the root matched with its first two operands in each other's place.
    pub(crate) swapped: bool,
    /// If the root is an edge, its number in its block.
    pub(crate) edge: Option<usize>,
    /// The operations that an `is` of the guard matched, and no longer binds.
    pub(super) inspected: Vec<(NodeId, Value)>,
}

impl Bindings {
    pub(crate) fn new(rule: &Rule) -> Self {
        let (nodes, variables) = (vec![None; rule.nodes.len()], vec![None; rule.variables.len()]);
        Self { nodes, variables, ..Self::default() }
    }

    /// A copy that cannot be taken back.
    pub(crate) fn kept(&self) -> Self {
        let (trail, inspected) = Default::default();
        Self { nodes: self.nodes.clone(), variables: self.variables.clone(), trail, inspected, ..*self }
    }

    pub(crate) fn get(&self, node: NodeId) -> Option<&Bound> {
        self.nodes[node.index()].as_ref()
    }

    pub(crate) fn value(&self, node: NodeId) -> Option<Value> {
        if let Some(Bound::One(value)) = self.get(node) { Some(*value) } else { None }
    }

    pub(crate) fn nodes(&self) -> &[Option<Bound>] {
        &self.nodes
    }

    /// Each operation of the match and of the guard's `is`, with what it matched.
    pub(crate) fn operations(&self, rule: &Rule) -> impl Iterator<Item = (NodeId, Value)> {
        let nodes = (0..self.nodes.len()).map(NodeId::new).filter(|&node| rule[node].operation().is_some());
        nodes.filter_map(|node| Some((node, self.value(node)?))).chain(self.inspected.iter().copied())
    }

    pub(crate) fn variable(&self, variable: VarId) -> Option<&Datum> {
        self.variables[variable.index()].as_ref()
    }

    pub(crate) fn variables(&self) -> &[Option<Datum>] {
        &self.variables
    }

    pub(crate) fn bind(&mut self, node: NodeId, bound: Bound) {
        self.nodes[node.index()] = Some(bound);
        self.trail.push(Undo::Node(node));
    }

    pub(crate) fn set(&mut self, variable: VarId, value: Datum) {
        let old = self.variables[variable.index()].replace(value);
        self.trail.push(Undo::Variable(variable, old));
    }

    pub(super) fn mark(&self) -> usize {
        self.trail.len()
    }

    pub(super) fn undo(&mut self, mark: usize) {
        for undo in self.trail.drain(mark..).rev() {
            match undo {
                Undo::Node(node) => self.nodes[node.index()] = None,
                Undo::Variable(variable, old) => self.variables[variable.index()] = old,
            }
        }
    }
}
