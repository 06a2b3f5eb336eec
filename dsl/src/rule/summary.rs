//! What a run needs to know of every rule, before any module has something that the rule could match.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::precondition::{PreconditionId, Preconditions};
use super::{ActionKind, Callee, Node, NodeId, NodeKind, Rule, RuleKind, requirements};
use crate::name::{Name, fixed_start};
use crate::op::Op;
use crate::property::Property;
use crate::root::RootKind;

/// It follows from the rule's [`Body`](super::Body), and is there so that the body can stay unread.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Summary {
    pub role: Role,
    pub reach: Reach,
    /// That of its [`Root`](crate::Root).
    pub depth: u16,
    /// One for each alternative of the match.
    pub heads: SmallVec<[Head; 1]>,
}

/// A [`RuleKind`] without its contents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    #[default]
    Directed,
    Equality,
    Illegal,
    Warning,
    Cost,
    Model,
}

bitflags::bitflags! {
    /// What a rule sees or changes beyond the instructions of one function.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Reach: u8 {
        const INLINES = 1;
        /// It has a `call to fn with`.
        const LOOKS_INTO_CALLEES = 1 << 1;
        /// It looks at what the callers of a function pass.
        const LOOKS_INTO_CALLERS = 1 << 2;
        /// It names a parameter or a result.
        const NAMES_SIGNATURE = 1 << 3;
        /// It names a variable or an alias.
        const NAMES_VARIABLES = 1 << 4;
        const CHANGES_SYMBOLS = 1 << 5;
        /// It reaches further than the functions that refer to each other.
        const WHOLE_MODULE = 1 << 6;
    }
}

/// The top of one alternative.
#[derive(Clone, Serialize, Deserialize)]
pub struct Head {
    pub kind: RootKind,
    /// If not, as in `%v: T`, it can match an argument or a constant too.
    pub is_operation: bool,
    /// The name that it calls if `is_exact`, and otherwise how each such name starts.
    #[serde(borrow)]
    pub callee: Cow<'static, str>,
    pub is_exact: bool,
    pub precondition: PreconditionId,
}

impl Summary {
    /// The summary that `rule` has so far is not read.
    pub(crate) fn of(rule: &Rule, table: &mut Preconditions) -> Summary {
        let role = match rule.kind {
            RuleKind::Directed(_) => Role::Directed,
            RuleKind::Equality { .. } => Role::Equality,
            RuleKind::Illegal { fatal: true, .. } => Role::Illegal,
            RuleKind::Illegal { fatal: false, .. } => Role::Warning,
            RuleKind::Cost(_) => Role::Cost,
            RuleKind::Model { .. } => Role::Model,
        };
        let heads = rule.root.heads.iter().map(|&head| Head::of(rule, head, table)).collect();
        Summary { role, reach: Reach::of(rule), depth: rule.root.depth as u16, heads }
    }
}

impl Head {
    fn of(rule: &Rule, head: NodeId, table: &mut Preconditions) -> Head {
        let (callee, is_exact) = match rule[head].operation().map(|operation| &operation.callee) {
            Some(Callee::Named(callee)) if let Name::Exact(name) = &callee.name => (name.to_string(), true),
            Some(Callee::Named(callee)) => (fixed_start(&callee.name.outline()).into(), false),
            _ => (String::new(), false),
        };
        Head {
            kind: RootKind::of(&rule[head]),
            is_operation: !matches!(rule[head].kind, NodeKind::Any),
            callee: callee.into(),
            is_exact,
            precondition: requirements::precondition(rule, head, table),
        }
    }

    /// Whether its callee could have this name.
    pub fn may_call(&self, name: &str) -> bool {
        if self.is_exact { name == self.callee } else { name.starts_with(&*self.callee) }
    }
}

/// The number of a precondition depends on what else was stored.
impl std::fmt::Debug for Head {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Head { kind, is_operation, callee, is_exact, precondition: _ } = self;
        f.debug_tuple("Head").field(kind).field(is_operation).field(callee).field(is_exact).finish()
    }
}

impl Reach {
    fn of(rule: &Rule) -> Reach {
        let matched = &rule.nodes[..rule.first_term];
        let calls =
            |node: &Node| node.operation().is_some_and(|it| matches!(it.callee, Callee::Containing(_)));
        let is_passed = |node: &Node| node.symbol() == Some(Op::Parameter) && !node.children().is_empty();
        let inlines = rule.actions().first().is_some_and(|first| first.kind == ActionKind::Inline);
        let mut reach = Reach::empty();
        reach.set(Reach::INLINES, inlines);
        reach.set(Reach::LOOKS_INTO_CALLEES, rule.nodes.iter().any(calls));
        reach.set(Reach::LOOKS_INTO_CALLERS, matched.iter().any(is_passed));
        reach.set(Reach::NAMES_SIGNATURE, names(&rule.nodes, &[Op::Parameter, Op::Result]));
        reach.set(Reach::NAMES_VARIABLES, names(&rule.nodes, &[Op::Variable, Op::Alias]));
        reach.set(Reach::CHANGES_SYMBOLS, rule.changes_symbols());
        let is_far = reach.contains(Reach::NAMES_VARIABLES) || rule.has_symbols && reaches_any_function(rule);
        reach.set(Reach::WHOLE_MODULE, is_far);
        reach
    }
}

fn names(nodes: &[Node], symbols: &[Op]) -> bool {
    nodes.iter().filter_map(Node::symbol).any(|symbol| symbols.contains(&symbol))
}

/// Whether a rule that has symbols can match or change a function that is only declared, or can rename one.
fn reaches_any_function(rule: &Rule) -> bool {
    let takes_definitions =
        rule.asks_for(Property::Kernel, true) || rule.asks_for(Property::Declaration, false);
    let mut terms = rule.terms().iter().filter(|node| node.symbol() == Some(Op::Function));
    match rule.root.symbol() {
        _ if terms.any(|it| it.operation().is_some_and(|it| it.property(Property::Name).is_some())) => true,
        _ if !matches!(rule.kind, RuleKind::Directed(_) | RuleKind::Equality { .. }) => {
            rule.root.heads.iter().any(|&it| rule[it].symbol().is_some()) && !takes_definitions
        }
        Some(Op::Function) => !takes_definitions,
        // The function that a term changes may be any that the match finds.
        _ => rule.asks_for(Property::Declaration, true) || names(rule.terms(), &[Op::Function]),
    }
}
