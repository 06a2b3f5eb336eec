//! The nodes that the matches and the terms of a rule are made of.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::Symbol;
use crate::annotation::Annotation;
use crate::control::{Assignment, Entries, If, Loop, StaticIf};
use crate::expr::Expr;
use crate::flags::Flags;
use crate::ids::NodeId;
use crate::inheritance::{FromRoot, Likeness};
use crate::intrinsic::{CallTypes, Intrinsic};
use crate::list::{Comprehension, Reduction};
use crate::name::{Glob, Name};
use crate::op::{Op, Signature, Traits};
use crate::property::Property;
use crate::source::Span;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    pub kind: NodeKind,
    /// The types written on it.
    pub ascriptions: Vec<(Expr, Span)>,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum NodeKind {
    /// `%x`, `^b` or `_` in a match, one of the two operands of a fold's step, or the `%a` of a `for`.
    Any,
    /// `..` or `..%rest` in a match.
    Rest,
    /// `_`, `..` or operands that are left out, in a term.
    FromRoot(FromRoot),
    /// A number or a boolean, written or computed.
    Number(Expr),
    Special(Special),
    /// The address of a function or a variable. In Machine IR, also a physical register, with its `$`.
    Global(Name),
    Operation(Box<Operation>),
    /// Each of these matches the same value.
    All(Vec<NodeId>),
    /// One of these matches. In a term, these are the spellings of a source operation.
    Either(Vec<NodeId>),
    /// The root is this block.
    Block(NodeId),
    Edge {
        kind: Option<EdgeKind>,
        from: NodeId,
        to: NodeId,
    },
    Fold(Fold),
    /// Builds each in order. Its value is the last one's; an empty one has the type `void`.
    Sequence(Vec<NodeId>),
    If(If<NodeId>),
    Loop(Loop),
    /// The phi of a [`Loop`]. It is a child of its loop, and comes before the body.
    LoopVariable,
    /// Builds all the values, and jumps to the header of the innermost loop. There is one for each of the
    /// loop's variables, in order. It is always the last thing that the body does.
    Again(Vec<Assignment>),
    /// `br exit` inside a term, with the value to return.
    Exit(Option<NodeId>),
    Entries(Entries),
    /// A vector, array or struct of the node's type, from one term for each of its parts.
    Assemble(Vec<NodeId>),
    /// Gone once the rule is unfolded, as are the next two.
    StaticIf(Box<StaticIf>),
    Comprehension(Box<Comprehension>),
    Reduction(Box<Reduction>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Special {
    Null,
    Undef,
    Poison,
    /// The null value of any type.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EdgeKind {
    /// A terminator names the successor.
    Branch,
    /// The successor is a landing pad or the target of an indirect branch.
    Indirect,
    /// The successor is next in the text, and the block can fall into it.
    Fallthrough,
    /// Nothing accounts for the successor.
    Lost,
}

impl EdgeKind {
    pub const WORDS: [(&str, EdgeKind); 4] = [
        ("branch", Self::Branch),
        ("indirect", Self::Indirect),
        ("fallthrough", Self::Fallthrough),
        ("lost", Self::Lost),
    ];
}

/// `step` applied to the lanes of `vector` in order, with `so_far` and `lane` as its operands.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fold {
    pub step: NodeId,
    pub so_far: NodeId,
    pub lane: NodeId,
    pub start: Option<NodeId>,
    pub vector: NodeId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    /// `None` for `_(…)`: any opcode in a match, and the root's in a term.
    pub op: Option<Op>,
    pub callee: Callee,
    pub flags: Flags,
    /// `..f`. A variable that two instructions bind holds the flags that both have.
    pub more_flags: Vec<Expr>,
    pub properties: Vec<(Property, Expr)>,
    /// Attributes, metadata and the calling convention. In a term they apply after all that it inherits.
    pub annotations: Vec<Annotation>,
    pub operands: Vec<NodeId>,
    /// The blocks of a terminator. If they are not written, they are any in a match and the root's
    /// in a term.
    pub successors: Option<Vec<NodeId>>,
    pub likeness: Likeness,
}

impl Operation {
    /// One that says nothing else.
    pub(crate) fn new(op: Option<Op>, callee: Callee) -> Self {
        Operation {
            op,
            callee,
            flags: Flags::empty(),
            more_flags: Vec::new(),
            properties: Vec::new(),
            annotations: Vec::new(),
            operands: Vec::new(),
            successors: None,
            likeness: Likeness::Never,
        }
    }

    /// The known intrinsic that it calls.
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        if let Callee::Named(callee) = &self.callee { callee.intrinsic } else { None }
    }

    /// The name that it calls, unless that is a pattern or is computed.
    pub fn exact_callee(&self) -> Option<&Symbol> {
        match &self.callee {
            Callee::Named(callee) if let Name::Exact(name) = &callee.name => Some(name),
            _ => None,
        }
    }

    /// The signature of the intrinsic that it calls, or else of its opcode.
    pub fn signature(&self) -> Option<Signature> {
        match self.intrinsic() {
            Some(known) => Some(known.signature),
            None => Some(self.op?.info().signature),
        }
    }

    /// How a message refers to it: by its callee's name, or else by its opcode.
    pub(crate) fn title(&self) -> String {
        match &self.callee {
            Callee::Named(callee) => format!("@{}", callee.name.outline()),
            _ => self.op.map_or("_", Op::name).into(),
        }
    }

    /// Whether this term is like a root with the opcode `root`. A call is like any root with its callee,
    /// so `@f(..)` is like an `invoke` of `@f`; `has_root_callee` is asked only for such a term.
    pub fn is_like(&self, root: Op, has_root_callee: impl FnOnce() -> bool) -> bool {
        match (self.likeness, &self.callee) {
            (Likeness::Never, _) => false,
            (Likeness::Always, _) => true,
            (Likeness::IfAlike, Callee::Any) => self.op.is_none_or(|op| op == root),
            (Likeness::IfAlike, _) => root.is(Traits::CALLS) && has_root_callee(),
        }
    }

    /// Whether its first two operands can change places. A comparison then changes its predicate.
    pub fn is_commutative(&self) -> bool {
        match self.intrinsic() {
            Some(known) => known.commutative,
            None => self.op.is_some_and(|op| op.is(Traits::COMMUTATIVE)),
        }
    }

    pub fn property(&self, wanted: Property) -> Option<&Expr> {
        self.properties.iter().find(|(property, _)| *property == wanted).map(|(_, value)| value)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Callee {
    /// There is none, or any will do.
    Any,
    Named(Box<NamedCallee>),
    /// A name with `*` in a term: the root's callee if it fits, or else that of another matched call.
    Matched(Glob),
    /// `call(%f, …)`.
    Value(NodeId),
    /// `call to fn with MATCH`.
    Containing(NodeId),
}

/// A function or a machine opcode.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NamedCallee {
    pub name: Name,
    pub intrinsic: Option<Intrinsic>,
    /// What a `model` of this name, or the suffixes of an intrinsic, say about its types.
    pub types: Option<Arc<CallTypes>>,
}

impl Node {
    /// The nodes that match or build the values that this one is made of.
    pub fn children(&self) -> Vec<NodeId> {
        let mut children = Vec::new();
        self.for_each_child(|child| children.push(child));
        children
    }

    /// [`Self::children`] without a list.
    pub fn for_each_child(&self, mut visit: impl FnMut(NodeId)) {
        let mut each = |nodes: &[NodeId]| nodes.iter().for_each(|&node| visit(node));
        match &self.kind {
            NodeKind::Operation(operation) => {
                if let Callee::Value(callee) = operation.callee {
                    each(&[callee]);
                }
                each(&operation.operands);
                each(operation.successors.as_deref().unwrap_or_default());
            }
            NodeKind::All(nodes) | NodeKind::Either(nodes) => each(nodes),
            NodeKind::Block(block) => each(&[*block]),
            NodeKind::Edge { from, to, .. } => each(&[*from, *to]),
            NodeKind::Fold(fold) => {
                each(fold.start.as_slice());
                each(&[fold.vector, fold.step]);
            }
            NodeKind::Sequence(nodes) | NodeKind::Assemble(nodes) => each(nodes),
            NodeKind::If(branch) => {
                each(&[branch.condition, branch.then]);
                each(branch.otherwise.as_slice());
            }
            NodeKind::StaticIf(choice) => {
                each(&[choice.then]);
                each(choice.otherwise.as_slice());
            }
            NodeKind::Loop(repeated) => {
                repeated.variables.iter().for_each(|start| each(&[start.value, start.variable]));
                each(&[repeated.body]);
            }
            NodeKind::Again(next) => next.iter().for_each(|next| each(&[next.value])),
            NodeKind::Exit(value) => each(value.as_slice()),
            NodeKind::Entries(entries) => each(&[entries.each]),
            NodeKind::Comprehension(list) => {
                each(&list.before);
                each(&[list.element]);
            }
            NodeKind::Reduction(reduction) => {
                each(&reduction.items);
                each(&[reduction.step]);
            }
            _ => {}
        }
    }

    /// Calls `visit` on each of its own types, numbers, properties, flags and computed names.
    pub fn for_each_expression<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        self.ascriptions.iter().for_each(|(ty, _)| visit(ty));
        match &self.kind {
            NodeKind::Number(expr) | NodeKind::Global(Name::Computed(expr, _)) => visit(expr),
            NodeKind::Operation(operation) => {
                if let Callee::Named(callee) = &operation.callee
                    && let Name::Computed(spelling, _) = &callee.name
                {
                    visit(spelling);
                }
                operation
                    .properties
                    .iter()
                    .map(|(_, value)| value)
                    .chain(&operation.more_flags)
                    .chain(operation.annotations.iter().filter_map(|annotation| annotation.value.as_ref()))
                    .for_each(visit);
            }
            NodeKind::StaticIf(choice) => visit(&choice.condition),
            NodeKind::Comprehension(list) => visit(&list.rows),
            _ => {}
        }
    }

    /// [`Self::for_each_expression`] of a node that is unfolded, to change them.
    pub(crate) fn for_each_expression_mut(&mut self, mut visit: impl FnMut(&mut Expr)) {
        self.ascriptions.iter_mut().for_each(|(ty, _)| visit(ty));
        match &mut self.kind {
            NodeKind::Number(expr) | NodeKind::Global(Name::Computed(expr, _)) => visit(expr),
            NodeKind::Operation(operation) => {
                if let Callee::Named(callee) = &mut operation.callee
                    && let Name::Computed(spelling, _) = &mut callee.name
                {
                    visit(spelling);
                }
                operation.properties.iter_mut().for_each(|(_, value)| visit(value));
                operation.more_flags.iter_mut().for_each(&mut visit);
                operation.annotations.iter_mut().filter_map(|it| it.value.as_mut()).for_each(visit);
            }
            _ => {}
        }
    }

    /// Whether it is a sequence, a branch, a loop or a list, or has a meaning only inside one.
    pub fn is_compound(&self) -> bool {
        use NodeKind::*;
        matches!(self.kind, Sequence(_) | If(_) | Loop(_) | LoopVariable | Again(_) | Exit(_))
            || matches!(self.kind, Entries(_) | Assemble(_) | StaticIf(_) | Comprehension(_) | Reduction(_))
    }

    /// Whether it stands for any number of operands.
    pub fn is_list(&self) -> bool {
        match &self.kind {
            NodeKind::FromRoot(taken) => taken.is_list(),
            kind => matches!(kind, NodeKind::Rest | NodeKind::Entries(_) | NodeKind::Comprehension(_)),
        }
    }

    /// The kind of symbol that it matches or builds.
    pub fn symbol(&self) -> Option<Op> {
        self.operation()?.op.filter(|op| op.is(Traits::SYMBOL))
    }

    pub fn operation(&self) -> Option<&Operation> {
        if let NodeKind::Operation(operation) = &self.kind { Some(operation) } else { None }
    }
}

pub(crate) fn heads(nodes: &[Node], node: NodeId) -> SmallVec<[NodeId; 4]> {
    if !matches!(nodes[node.index()].kind, NodeKind::Either(_) | NodeKind::All(_)) {
        return smallvec![node];
    }
    let is_any = |node: &NodeId| matches!(nodes[node.index()].kind, NodeKind::Any);
    let (mut found, mut seen) = (SmallVec::new(), SmallVec::<[NodeId; 8]>::new());
    let mut stack: SmallVec<[NodeId; 8]> = smallvec![node];
    while let Some(node) = stack.pop() {
        if seen.contains(&node) {
            continue;
        }
        seen.push(node);
        match &nodes[node.index()].kind {
            NodeKind::Either(choices) => stack.extend(choices.iter().rev().copied()),
            NodeKind::All(parts) => stack.push(*parts.iter().find(|part| !is_any(part)).unwrap_or(&parts[0])),
            _ => found.push(node),
        }
    }
    found
}
