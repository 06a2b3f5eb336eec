//! What a match has bound, with a trail to take it back.

use dsl::{Datum, NodeId, Place, Rule, Symbol, VarId};
use smallvec::SmallVec;

use crate::ir::{Module, OperationId, Value};

pub(crate) type Operands = SmallVec<[Value; 4]>;

/// An operation applied to all its operands: an instruction, or a node of an e-graph.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub(crate) operation: OperationId,
    pub(crate) operands: Operands,
}

/// A derived one would push the operands one by one.
impl Clone for Form {
    fn clone(&self) -> Self {
        Form { operation: self.operation, operands: Operands::from_slice(&self.operands) }
    }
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

/// What `phi(M)` bound for one entry alone, `param(M)` for one call, or `result(M)` for one `ret`.
#[derive(Clone)]
pub(crate) struct Entry {
    /// Or the parameter, or the result.
    pub(crate) phi: Value,
    /// The predecessor, the call or the `ret`.
    pub(crate) block: Value,
    pub(crate) nodes: Vec<(NodeId, Bound)>,
}

/// An attribute or a piece of metadata that the match asked about.
#[derive(Clone)]
pub(crate) struct Listed {
    pub(crate) instruction: Value,
    /// An operand is counted among the instruction's.
    pub(crate) place: Place,
    pub(crate) name: Symbol,
}

/// Room for the steps of most matches.
const USUAL_TRAIL: usize = 16;

enum Undo {
    Entry,
    Listed,
    /// The node was not bound.
    Fresh(NodeId),
    Node(NodeId, Bound),
    Variable(VarId, Option<Datum>),
}

#[derive(Default)]
pub(crate) struct Bindings {
    nodes: Vec<Option<Bound>>,
    variables: Vec<Option<Datum>>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) listed: Vec<Listed>,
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
        Self { nodes, variables, trail: Vec::with_capacity(USUAL_TRAIL), ..Self::default() }
    }

    /// A copy that cannot be taken back.
    pub(crate) fn kept(&self) -> Self {
        let (trail, inspected) = Default::default();
        let (entries, listed) = (self.entries.clone(), self.listed.clone());
        let (nodes, variables) = (self.nodes.clone(), self.variables.clone());
        Self { nodes, variables, entries, listed, trail, inspected, ..*self }
    }

    /// Makes room for the nodes and variables that unfolding has added.
    pub(crate) fn grow(&mut self, unfolded: &Rule) {
        self.nodes.resize(unfolded.nodes.len(), None);
        self.variables.resize(unfolded.variables.len(), None);
    }

    /// How many operands these nodes stand for.
    pub(crate) fn length(&self, nodes: &[NodeId]) -> usize {
        nodes.iter().map(|&node| self.get(node).map_or(1, |bound| bound.values().len())).sum()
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
        let in_entries = self.entries.iter().flat_map(|entry| &entry.nodes);
        let in_entries = in_entries.filter(|(node, _)| rule[*node].operation().is_some());
        nodes
            .filter_map(|node| Some((node, self.value(node)?)))
            .chain(in_entries.filter_map(|(node, bound)| Some((*node, *bound.values().first()?))))
            .chain(self.inspected.iter().copied())
    }

    pub(crate) fn variable(&self, variable: VarId) -> Option<&Datum> {
        self.variables[variable.index()].as_ref()
    }

    pub(crate) fn variables(&self) -> &[Option<Datum>] {
        &self.variables
    }

    pub(crate) fn bind(&mut self, node: NodeId, bound: Bound) {
        self.put(node, Some(bound));
    }

    pub(crate) fn unbind(&mut self, node: NodeId) {
        self.put(node, None);
    }

    /// Changes every value that is bound, for good.
    pub(crate) fn map_values(&mut self, mut change: impl FnMut(Value) -> Value) {
        let in_entries = self.entries.iter_mut().flat_map(|entry| &mut entry.nodes).map(|(_, bound)| bound);
        for bound in self.nodes.iter_mut().flatten().chain(in_entries) {
            match bound {
                Bound::One(value) => *value = change(*value),
                Bound::Many(values) => values.iter_mut().for_each(|value| *value = change(*value)),
            }
        }
    }

    #[inline]
    fn put(&mut self, node: NodeId, bound: Option<Bound>) {
        match std::mem::replace(&mut self.nodes[node.index()], bound) {
            None => self.trail.push(Undo::Fresh(node)),
            Some(old) => self.trail.push(Undo::Node(node, old)),
        }
    }

    /// Binds a node to one of the values of a matched list.
    pub(crate) fn bind_operand(&mut self, operand: dsl::ListOperand, index: usize) {
        let value = self.get(operand.list).and_then(|list| list.values().get(index).copied());
        self.put(operand.node, value.map(Bound::One));
    }

    /// Puts aside what these nodes have bound, so that the next entry of a phi can bind them.
    pub(super) fn close_entry(&mut self, phi: Value, block: Value, own: &[NodeId]) {
        let nodes = own.iter().filter_map(|&node| Some((node, self.get(node)?.clone()))).collect();
        own.iter().for_each(|&node| self.unbind(node));
        self.entries.push(Entry { phi, block, nodes });
        self.trail.push(Undo::Entry);
    }

    /// Binds again what was put aside for an entry.
    pub(crate) fn open_entry(&mut self, number: usize) {
        self.entries[number].nodes.clone().into_iter().for_each(|(node, bound)| self.bind(node, bound));
    }

    pub(super) fn list(&mut self, listed: Listed) {
        self.listed.push(listed);
        self.trail.push(Undo::Listed);
    }

    /// Whether anything but the nodes in `own` has got another value since a mark.
    pub(super) fn has_bound_besides(&self, mark: usize, own: &[NodeId]) -> bool {
        self.trail[mark..].iter().any(|undo| match undo {
            Undo::Fresh(node) | Undo::Node(node, _) => !own.contains(node) && self.get(*node).is_some(),
            Undo::Variable(variable, old) => self.variable(*variable) != old.as_ref(),
            Undo::Entry | Undo::Listed => false,
        })
    }

    pub(crate) fn set(&mut self, variable: VarId, value: Datum) {
        let old = self.variables[variable.index()].replace(value);
        self.trail.push(Undo::Variable(variable, old));
    }

    pub(crate) fn unset(&mut self, variable: VarId) {
        let old = self.variables[variable.index()].take();
        self.trail.push(Undo::Variable(variable, old));
    }

    /// The variables that have got their first value since a mark.
    pub(crate) fn bound_since(&self, mark: usize) -> Vec<VarId> {
        let first =
            |undo: &Undo| if let Undo::Variable(variable, None) = undo { Some(*variable) } else { None };
        self.trail[mark..].iter().filter_map(first).collect()
    }

    pub(crate) fn mark(&self) -> usize {
        self.trail.len()
    }

    #[inline]
    pub(crate) fn undo(&mut self, mark: usize) {
        while self.trail.len() > mark
            && let Some(undo) = self.trail.pop()
        {
            match undo {
                Undo::Entry => _ = self.entries.pop(),
                Undo::Listed => _ = self.listed.pop(),
                Undo::Fresh(node) => self.nodes[node.index()] = None,
                Undo::Node(node, old) => self.nodes[node.index()] = Some(old),
                Undo::Variable(variable, old) => self.variables[variable.index()] = old,
            }
        }
    }
}
