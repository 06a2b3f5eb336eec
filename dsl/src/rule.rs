//! Typed rules: what the engine and the prover are given.

use std::ops::Index;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::annotation::Annotation;
use crate::control::{Assignment, Entries, If, Loop, StaticIf};
use crate::datum::{Datum, Sort};
use crate::dependence::Dependence;
use crate::expr::{Expr, World};
use crate::flags::Flags;
use crate::inheritance::{FromRoot, Likeness};
use crate::intrinsic::Intrinsic;
use crate::list::{Comprehension, Reduction};
use crate::name::{Glob, Name};
use crate::op::{Op, Signature, Traits};
use crate::property::Property;
use crate::root::Root;
use crate::source::{FileId, Source, Span};
use crate::typing::CallTypes;
use crate::{Symbol, id};

id! {
    /// A rule of a [`RuleSet`].
    #[derive(Serialize, Deserialize)]
    pub struct RuleId
}
id! {
    /// An item as it is written. All its instances have one id, and ids follow the order of the rules.
    #[derive(Serialize, Deserialize)]
    pub struct ItemId
}
id! {
    /// A node of a [`Rule`].
    #[derive(Serialize, Deserialize)]
    pub struct NodeId
}
id! {
    /// A variable of a [`Rule`] that holds a type, a number, a property or flags.
    #[derive(Serialize, Deserialize)]
    pub struct VarId
}
id! {
    /// A fact of a [`RuleSet`].
    #[derive(Serialize, Deserialize)]
    pub struct FactId
}
id! {
    /// A stage of a [`RuleSet`]. Stages run in the order of their ids.
    #[derive(Serialize, Deserialize)]
    pub struct StageId
}

/// Everything that some pattern files declare.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RuleSet {
    pub sources: Vec<Source>,
    pub imports: Vec<Import>,
    pub facts: Vec<Fact>,
    pub stages: Vec<Stage>,
    /// Directed rules, equalities, `illegal`, `warn`, `cost` and `model` items, in file order.
    pub rules: Vec<Rule>,
    pub effects: Vec<EffectsDeclaration>,
    pub kernel_lists: Vec<KernelList>,
    /// In file order.
    pub conventions: Vec<UsualConvention>,
    /// The items whose guard is false for every row of their `for`.
    pub without_instances: Vec<Arc<Header>>,
}

/// A file's items hold if one of its imports does.
#[derive(Debug, Serialize, Deserialize)]
pub struct Import {
    pub file: FileId,
    /// `None` for a file that was asked for directly.
    pub by: Option<FileId>,
    pub guard: Option<Guard>,
}

/// Named metadata that lists entry points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelList {
    /// Without its `!`.
    pub name: Symbol,
    pub span: Span,
}

/// The calling convention of a new declaration that has no call to take one from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UsualConvention {
    /// LLVM's `CallingConv::ID`.
    pub number: u32,
    pub guard: Option<Guard>,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fact {
    pub name: String,
    pub sort: Sort,
    pub default: Datum,
    pub reason: String,
    pub span: Span,
    /// Whether any item reads it.
    pub used: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Stage {
    /// The rules above a file's first `stage` line are a stage named after the file.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Level {
    Llvm,
    Machine,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct EffectsDeclaration {
    pub callee: Glob,
    pub effects: Effects,
    pub span: Span,
}

/// What a declared function does. Each kind always returns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effects {
    /// It returns memory that nothing else points to.
    pub allocates: bool,
    /// The arguments through which it writes.
    pub writes: Vec<u32>,
    /// The argument into which its result points.
    pub aliases: Option<u32>,
}

/// One instance of an item: a `for` makes several with one name and span, and an equality makes
/// one for each direction in which it can be matched.
#[derive(Debug, Serialize, Deserialize)]
pub struct Rule {
    pub header: Arc<Header>,
    /// The values of the `for` variables, such as `T = half`; empty without `for`.
    pub instance: String,
    pub kind: RuleKind,
    /// The match and the terms. A node that several others name is one value.
    pub nodes: Vec<Node>,
    pub variables: Vec<Variable>,
    pub root: Root,
    /// The nodes before this one belong to the match, the scope and the guard.
    pub(crate) first_term: usize,
    pub(crate) needs_unfolding: bool,
    /// For the pattern of each search, what it depends on.
    pub(crate) searches: Vec<(NodeId, Dependence)>,
    pub scope: Option<Scope>,
    pub guard: Option<Guard>,
    /// Of two rules that match one root, the greater wins.
    pub specificity: Specificity,
    /// The names that are written once only, and so say no more than `_`.
    pub unused: Vec<(String, Span)>,
}

/// What the instances of an item share.
#[derive(Debug, Serialize, Deserialize)]
pub struct Header {
    pub id: ItemId,
    /// As written, or `file:line`.
    pub name: String,
    pub named: bool,
    /// It does not match what it built, what replaced that, or a root that it kept.
    pub once: bool,
    /// The comment right above the item.
    pub reason: String,
    pub span: Span,
    pub level: Level,
    /// Directed rules and equalities have one.
    pub stage: Option<StageId>,
    /// Why the rule is kept although it is no refinement.
    pub assume: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum RuleKind {
    Directed(Vec<Action>),
    /// `reversed` says that the root is the side written second.
    Equality {
        to: NodeId,
        reversed: bool,
    },
    Illegal {
        why: String,
        fatal: bool,
    },
    Cost(Expr),
    /// The root is a call, and `meaning` is what it computes.
    Model {
        meaning: NodeId,
        callee: Glob,
        commutative: bool,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Specificity {
    pub operations: u32,
    /// Flags, properties, literals and types.
    pub details: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: Symbol,
    pub sort: Sort,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guard {
    /// The parts between `&&`, each with its place, so that a miss can name the one that failed.
    pub clauses: Vec<(Expr, Span)>,
}

impl Guard {
    pub fn holds(&self, world: &mut dyn World) -> bool {
        self.clauses.iter().all(|(clause, _)| clause.holds(world))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    pub kernel: bool,
    /// Matches that the function must contain (`true`) or lack.
    pub contains: Vec<(NodeId, bool)>,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    pub kind: ActionKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ActionKind {
    /// Builds a term before the root.
    Build(NodeId),
    /// Builds a term and puts it in the root's place.
    Replace(NodeId),
    /// Ends the block with a terminator, or with any term that [`crate::diverges`].
    Terminate(NodeId),
    /// `br exit`, with the value to return.
    Exit(Option<NodeId>),
    Erase,
    Inline,
    Lanewise,
    Fieldwise,
    Split,
    /// Replaces the root by its constant value, or by a plain branch. If it has none, the rule does not fire.
    ConstantFold,
}

impl ActionKind {
    pub fn term(self) -> Option<NodeId> {
        match self {
            Self::Build(node) | Self::Replace(node) | Self::Terminate(node) | Self::Exit(Some(node)) => {
                Some(node)
            }
            _ => None,
        }
    }
}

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
    /// The known intrinsic that it calls.
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        if let Callee::Named(callee) = &self.callee { callee.intrinsic } else { None }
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

    pub fn operation(&self) -> Option<&Operation> {
        if let NodeKind::Operation(operation) = &self.kind { Some(operation) } else { None }
    }
}

impl Rule {
    pub fn name(&self) -> &str {
        &self.header.name
    }

    pub fn item(&self) -> ItemId {
        self.header.id
    }

    /// The nodes of the terms, and of any search in their computed parts.
    pub fn terms(&self) -> &[Node] {
        &self.nodes[self.first_term..]
    }

    /// Whether a node is among [`Self::terms`].
    pub fn is_term(&self, node: NodeId) -> bool {
        node.index() >= self.first_term
    }

    /// What a search depends on.
    ///
    /// # Panics
    /// If `pattern` is not the pattern of a search in this rule.
    pub fn dependence(&self, pattern: NodeId) -> &Dependence {
        let search = self.searches.iter().find(|(node, _)| *node == pattern);
        &search.expect("each search has its dependence noted").1
    }

    /// What a directed rule ends with.
    pub fn last_action(&self) -> Option<ActionKind> {
        let RuleKind::Directed(actions) = &self.kind else { return None };
        actions.last().map(|action| action.kind)
    }

    /// Whether it builds copies of its root, one for each lane or field.
    pub fn repeats_root(&self) -> bool {
        matches!(self.last_action(), Some(ActionKind::Lanewise | ActionKind::Fieldwise))
    }

    /// Whether it changes IR: a directed rule or an equality.
    pub fn rewrites(&self) -> bool {
        matches!(self.kind, RuleKind::Directed(_) | RuleKind::Equality { .. })
    }

    /// The nodes at the top of the match, one for each alternative, past names and types.
    pub fn heads(&self, node: NodeId) -> Vec<NodeId> {
        heads(&self.nodes, node).into_vec()
    }
}

pub(crate) fn heads(nodes: &[Node], node: NodeId) -> SmallVec<[NodeId; 4]> {
    if !matches!(nodes[node.index()].kind, NodeKind::Either(_) | NodeKind::All(_)) {
        return smallvec![node];
    }
    let is_any = |node: &NodeId| matches!(nodes[node.index()].kind, NodeKind::Any);
    let (mut found, mut stack, mut seen) = (SmallVec::new(), vec![node], Vec::new());
    while let Some(node) = stack.pop() {
        if seen.contains(&node) {
            continue;
        }
        seen.push(node);
        match &nodes[node.index()].kind {
            NodeKind::Either(choices) => stack.extend(choices.iter().rev()),
            NodeKind::All(parts) => stack.push(*parts.iter().find(|part| !is_any(part)).unwrap_or(&parts[0])),
            _ => found.push(node),
        }
    }
    found
}

impl Index<NodeId> for Rule {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }
}

impl Index<RuleId> for RuleSet {
    type Output = Rule;

    fn index(&self, rule: RuleId) -> &Rule {
        &self.rules[rule.index()]
    }
}

impl RuleSet {
    pub fn iter(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        self.rules.iter().enumerate().map(|(index, rule)| (RuleId::new(index), rule))
    }

    /// The instances of each item that has any.
    pub fn items(&self) -> impl Iterator<Item = &[Rule]> {
        self.rules.chunk_by(|a, b| a.item() == b.item())
    }

    pub fn text(&self, span: Span) -> &str {
        &self.sources[span.file.index()].text[span.range()]
    }

    /// `file:line`.
    pub fn place(&self, span: Span) -> String {
        let source = &self.sources[span.file.index()];
        format!("{}:{}", source.name, source.line_of(span.start))
    }
}
