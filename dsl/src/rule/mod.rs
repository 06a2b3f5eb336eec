//! Typed rules: what the engine and the prover are given.

mod body;
mod precondition;
mod reason;
mod requirements;
mod set;
mod summary;

use std::borrow::Cow;
use std::ops::{Deref, Index};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use self::body::Body;
pub use self::precondition::{Precondition, PreconditionId, Preconditions, Subject};
pub use self::reason::Reason;
pub use self::set::{
    Effects, EffectsDeclaration, Fact, Import, KernelList, Level, Link, RuleSet, Stage, UsualConvention,
};
pub use self::summary::{Head, Reach, Role, Summary};
use crate::datum::{Datum, Sort};
use crate::dependence::Dependence;
use crate::expr::{Expr, World};
pub use crate::ids::{FactId, NodeId, VarId};
use crate::name::Glob;
pub(crate) use crate::node::heads;
pub use crate::node::{Callee, EdgeKind, Fold, NamedCallee, Node, NodeKind, Operation, Special};
use crate::op::Op;
use crate::property::Property;
use crate::source::Span;
use crate::store::Lazy;
use crate::{Symbol, id};

id! {
    /// A rule of a [`RuleSet`].
    pub struct RuleId
}
id! {
    /// An item as it is written. All its instances have one id, and ids follow the order of the rules.
    pub struct ItemId
}
id! {
    /// A stage of a [`RuleSet`]. Stages run in the order of their ids.
    pub struct StageId
}

/// One instance of an item: a `for` makes several with one name and span, and an equality makes
/// one for each direction in which it can be matched.
///
/// Its own fields are those by which a run sifts all rules. The rest is in its [`Body`], to which it dereferences.
#[derive(Debug)]
pub struct Rule {
    pub header: Arc<Header>,
    /// Of two rules that match one root, the greater wins.
    pub specificity: Specificity,
    /// Whether any of its nodes is a function, a variable, an alias, a parameter or a result.
    pub has_symbols: bool,
    pub summary: Summary,
    pub(crate) body: Lazy<Body>,
}

/// What the instances of an item share.
#[derive(Debug)]
pub struct Header {
    pub id: ItemId,
    /// As written, or `file:line`.
    pub name: Cow<'static, str>,
    pub named: bool,
    /// It does not match what it built, what replaced that, or a root that it kept.
    pub once: bool,
    pub reason: Reason,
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
    /// The `fn` that its brackets describe.
    pub function: Option<NodeId>,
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

    /// Whether the scope or the root asks for a function with a switch such as `declaration` set to `value`.
    pub fn asks_for(&self, switch: Property, value: bool) -> bool {
        let states = |node: NodeId| {
            let function = self[node].operation().filter(|it| it.op == Some(Op::Function));
            function.and_then(|it| it.property(switch)?.constant()) == Some(&Datum::Bool(value))
        };
        let in_scope = |scope: &Scope| {
            scope.kernel && switch == Property::Kernel && value || scope.function.is_some_and(states)
        };
        self.scope.as_ref().is_some_and(in_scope) || self.root.heads.iter().copied().all(states)
    }

    /// Whether its root or one of its terms is a symbol.
    pub fn changes_symbols(&self) -> bool {
        self.has_symbols
            && (self.root.symbol().is_some() || self.terms().iter().any(|it| it.symbol().is_some()))
    }

    /// Only a directed rule has any.
    pub fn actions(&self) -> &[Action] {
        if let RuleKind::Directed(actions) = &self.kind { actions } else { &[] }
    }

    /// What a directed rule ends with.
    pub fn last_action(&self) -> Option<ActionKind> {
        self.actions().last().map(|action| action.kind)
    }

    /// Whether it builds copies of its root, one for each lane or field.
    pub fn repeats_root(&self) -> bool {
        matches!(self.last_action(), Some(ActionKind::Lanewise | ActionKind::Fieldwise))
    }

    /// Whether it changes IR: a directed rule or an equality.
    pub fn rewrites(&self) -> bool {
        matches!(self.summary.role, Role::Directed | Role::Equality)
    }

    /// The nodes at the top of the match, one for each alternative, past names and types.
    pub fn heads(&self, node: NodeId) -> SmallVec<[NodeId; 4]> {
        heads(&self.nodes, node)
    }
}

impl Deref for Rule {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.body.get()
    }
}

impl Index<NodeId> for Rule {
    type Output = Node;

    #[inline]
    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }
}
