//! The e-graph of a region, as egg and the matcher see it.

use std::ops::Range;

use dsl::RuleId;
use egg::{EGraph, Id, Language};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::region::Entry;
use crate::ir::{Module, OperationId, TypeId, Value};
use crate::matcher::{Form, View};
use crate::outcome::Budget;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Head {
    Known(Value),
    /// An entry of the region that is there whatever becomes of the root.
    Free(usize),
    Apply(OperationId),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node {
    /// When the graph first saw the head. egg keeps nodes sorted, and their order must not depend on
    /// how the module happens to number its operations.
    rank: usize,
    pub(super) head: Head,
    pub(super) ty: TypeId,
    pub(super) children: SmallVec<[Id; 4]>,
}

impl Language for Node {
    type Discriminant = Head;

    fn discriminant(&self) -> Head {
        self.head
    }

    fn matches(&self, other: &Self) -> bool {
        self.head == other.head && self.children.len() == other.children.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

impl Node {
    pub(super) fn leaf(head: Head, ty: TypeId) -> Self {
        Node { rank: 0, head, ty, children: SmallVec::new() }
    }

    pub(super) fn apply(module: &Module, operation: OperationId, children: SmallVec<[Id; 4]>) -> Self {
        Node { children, ..Node::leaf(Head::Apply(operation), module[operation].ty) }
    }

    pub(super) fn form(&self) -> Option<Form> {
        let Head::Apply(operation) = self.head else { return None };
        Some(Form { operation, operands: self.children.iter().map(|&child| as_value(child)).collect() })
    }
}

pub(super) fn as_value(class: Id) -> Value {
    Value::new(class.into())
}

pub(super) fn as_class(value: Value) -> Id {
    value.index().into()
}

/// The equalities that it took to find something.
pub(super) type Ancestry = SmallVec<[RuleId; 4]>;

pub(super) struct Graph {
    pub(super) classes: EGraph<Node, ()>,
    /// The class and the node of each entry.
    entries: Vec<(Id, Node)>,
    ranks: FxHashMap<Head, usize>,
    /// How each node was first found.
    ancestries: FxHashMap<Node, Ancestry>,
    /// Each class that an equality joined with another, in order.
    pub(super) unions: Vec<(Id, Ancestry)>,
    /// Whether a class other than the root's was offered a form that only a root can take.
    pub(super) wants_root: bool,
    /// The budget that ran out before it was saturated.
    pub(super) exhausted: Option<Budget>,
}

impl Graph {
    pub(super) fn new(module: &Module, entries: &[Entry]) -> Self {
        let (classes, ranks, ancestries, unions) = Default::default();
        let mut graph = Graph {
            classes,
            entries: Vec::new(),
            ranks,
            ancestries,
            unions,
            wants_root: false,
            exhausted: None,
        };
        for (index, entry) in entries.iter().enumerate() {
            let node = match entry {
                Entry::Constant(value) => Node::leaf(Head::Known(*value), module.type_id(*value)),
                Entry::Input(ty) => Node::leaf(Head::Free(index), *ty),
                Entry::Instruction { operation, operands, .. } => {
                    let children = operands.iter().map(|&operand| graph.entries[operand].0).collect();
                    Node::apply(module, *operation, children)
                }
            };
            let class = graph.add(node.clone(), &Ancestry::new());
            if let Entry::Instruction { owned: false, exact: true, .. } = entry {
                let free = graph.add(Node::leaf(Head::Free(index), node.ty), &Ancestry::new());
                graph.classes.union(class, free);
            }
            graph.entries.push((class, node));
        }
        graph.rebuild();
        graph
    }

    pub(super) fn add(&mut self, node: Node, ancestry: &Ancestry) -> Id {
        let next = self.ranks.len();
        self.ranks.entry(node.head).or_insert(next);
        let node = self.canonical(&node);
        self.ancestries.entry(node.clone()).or_insert_with(|| ancestry.clone());
        self.classes.add(node)
    }

    pub(super) fn rebuild(&mut self) {
        // egg times itself, and its real clock spins for up to 200 ms when it is first read.
        quanta::with_clock(&quanta::Clock::mock().0, || self.classes.rebuild());
        let mut known: Vec<_> = self.ancestries.drain().collect();
        known.sort_by(|a, b| (b.1.len(), &b.1).cmp(&(a.1.len(), &a.1)));
        self.ancestries =
            known.into_iter().map(|(node, ancestry)| (self.canonical(&node), ancestry)).collect();
    }

    fn canonical(&self, node: &Node) -> Node {
        let children = SmallVec::from_slice(&node.children);
        Node { rank: self.ranks[&node.head], children, ..*node }
            .map_children(|child| self.classes.find(child))
    }

    /// The class of an entry, and its node there.
    pub(super) fn entry(&self, index: usize) -> (Id, Node) {
        (self.classes.find(self.entries[index].0), self.canonical(&self.entries[index].1))
    }

    pub(super) fn root(&self) -> Id {
        self.classes.find(self.entries[self.entries.len() - 1].0)
    }

    pub(super) fn ancestry(&self, node: &Node) -> &[RuleId] {
        self.ancestries.get(node).map_or(&[], |ancestry| ancestry)
    }

    pub(super) fn class_ancestry(&self, class: Id) -> &[RuleId] {
        self.classes[class].iter().map(|node| self.ancestry(node)).min_by_key(|it| it.len()).unwrap_or(&[])
    }
}

/// A graph that is not changing, laid out for the matcher, which asks about each class many times.
pub(super) struct Snapshot {
    /// By id.
    classes: Vec<Option<Class>>,
    forms: Vec<Form>,
}

#[derive(Clone)]
struct Class {
    ty: TypeId,
    constant: Option<Value>,
    /// Its place among the forms of the snapshot.
    forms: Range<usize>,
}

impl Snapshot {
    /// The graph must be rebuilt, so that its nodes name only canonical classes.
    pub(super) fn new(graph: &Graph) -> Self {
        let (mut classes, mut forms) = (Vec::new(), Vec::new());
        for class in graph.classes.classes() {
            let (value, first) = (as_value(class.id), forms.len());
            forms.extend(class.iter().filter_map(Node::form));
            classes.resize(classes.len().max(value.index() + 1), None);
            classes[value.index()] = Some(Class {
                ty: graph.type_id(value),
                constant: graph.value(value),
                forms: first..forms.len(),
            });
        }
        Snapshot { classes, forms }
    }

    fn class(&self, class: Value) -> &Class {
        self.classes[class.index()].as_ref().expect("the class is canonical")
    }
}

impl View for Snapshot {
    fn type_id(&self, class: Value) -> TypeId {
        self.class(class).ty
    }

    fn value(&self, class: Value) -> Option<Value> {
        self.class(class).constant
    }

    fn form(&self, class: Value, number: usize) -> Option<Form> {
        self.forms[self.class(class).forms.clone()].get(number).cloned()
    }

    fn exact_flags(&self) -> bool {
        true
    }
}

impl View for Graph {
    fn type_id(&self, class: Value) -> TypeId {
        self.classes[as_class(class)].nodes[0].ty
    }

    fn value(&self, class: Value) -> Option<Value> {
        let known = |node: &Node| if let Head::Known(value) = node.head { Some(value) } else { None };
        self.classes[as_class(class)].iter().find_map(known)
    }

    fn form(&self, class: Value, number: usize) -> Option<Form> {
        self.classes[as_class(class)]
            .iter()
            .filter(|node| matches!(node.head, Head::Apply(_)))
            .nth(number)?
            .form()
    }

    fn exact_flags(&self) -> bool {
        true
    }
}
