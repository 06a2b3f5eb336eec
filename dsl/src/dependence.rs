//! What the answer to a search depends on, so that it can be kept until one of those things changes.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::builtin::Query;
use crate::expr::{Expr, Search};
use crate::ids::{NodeId, VarId};
use crate::node::{Callee, Node, NodeKind};
use crate::op::Op;

/// What the pattern of a `with`, `without`, `count`, `is`, `follows` or the like looks at.
///
/// In `load(%p): T in fn without store(_: T, %p)`, the search shares the value `%p`, mentions the
/// variable `T`, and has depth 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependence {
    /// The nodes that it shares with the match or with an enclosing search, in order.
    pub values: Vec<NodeId>,
    /// All the variables that it mentions, in order.
    pub variables: Vec<VarId>,
    /// 0 if it looks at an instruction's own operation and type only. 1 if also at which values, constants
    /// or types its operands are, or at their operations. 2 if at its operands' operands, and so on.
    pub depth: usize,
    /// Whether it has a `call to fn with`, whose pattern has a depth of its own.
    pub enters_callees: bool,
    /// Whether its expressions ask for nothing but facts, types and matched numbers.
    pub is_local: bool,
}

/// The matched values on which the answer to a search depends. `searches` are those of its rule.
pub(crate) fn values_searched(
    search: Search,
    pattern: NodeId,
    searches: &[(NodeId, Dependence)],
) -> Vec<NodeId> {
    let own = searches.iter().filter(|(node, _)| *node == pattern);
    own.flat_map(|(_, dependence)| &dependence.values).copied().chain(search.subject()).collect()
}

/// The pattern of a search, in a rule that may be unfinished.
pub(crate) struct Searched<'a> {
    pub(crate) nodes: &'a [Node],
    /// The nodes before this one were written outside the search.
    pub(crate) first_node: usize,
    /// Whether a node from outside is sure to have its value when the search runs.
    pub(crate) is_bound: &'a dyn Fn(NodeId) -> bool,
    /// The searches that end before this one does.
    pub(crate) earlier: &'a [(NodeId, Dependence)],
}

impl Searched<'_> {
    pub(crate) fn dependence(&self, pattern: NodeId) -> Dependence {
        let found = Dependence {
            values: Vec::new(),
            variables: Vec::new(),
            depth: 0,
            enters_callees: false,
            is_local: true,
        };
        let mut survey = Survey { search: self, found, mentions: FxHashMap::default(), parts: Vec::new() };
        survey.node(pattern);
        let depth = survey.depth(pattern);
        let mut found = survey.found;
        found.values.sort_unstable();
        found.values.dedup();
        found.variables.sort_unstable();
        found.variables.dedup();
        Dependence { depth, ..found }
    }
}

struct Survey<'a> {
    search: &'a Searched<'a>,
    found: Dependence,
    /// How often each node is an operand or stands in an expression.
    mentions: FxHashMap<NodeId, usize>,
    /// The nodes that the search matches, operands first.
    parts: Vec<NodeId>,
}

impl Survey<'_> {
    fn mention(&mut self, node: NodeId) {
        *self.mentions.entry(node).or_default() += 1;
        if node.index() < self.search.first_node {
            self.found.values.push(node);
        }
    }

    fn node(&mut self, id: NodeId) {
        self.mention(id);
        let is_given = id.index() < self.search.first_node && (self.search.is_bound)(id);
        if is_given || self.parts.contains(&id) {
            return;
        }
        let node = &self.search.nodes[id.index()];
        // A symbol changes without an edit of the instructions that use it.
        self.found.is_local &= node.symbol().is_none();
        node.for_each_expression(|expr| expr.walk(&mut |part| self.expression(part)));
        if let Some(Callee::Containing(inner)) = node.operation().map(|operation| &operation.callee) {
            self.found.enters_callees = true;
            self.inner_search(*inner);
        }
        node.for_each_child(|child| self.node(child));
        self.parts.push(id);
    }

    fn expression(&mut self, part: &Expr) {
        match *part {
            Expr::Var(variable) | Expr::Capture(variable) => self.found.variables.push(variable),
            Expr::Number(node) => self.mention(node),
            Expr::Identical(a, b) => {
                self.found.is_local = false;
                self.mention(a);
                self.mention(b);
            }
            Expr::Query(query, node, _) => {
                let is_of_layout =
                    matches!(query, Query::Index | Query::Size | Query::Alignment | Query::Offset);
                self.found.is_local &= is_of_layout || matches!(query, Query::Type | Query::Unsigned);
                node.into_iter().for_each(|node| self.mention(node));
            }
            Expr::Search(search, pattern) => {
                self.found.is_local = false;
                if let Some(at) = search.subject() {
                    self.mention(at);
                }
                self.inner_search(pattern);
            }
            _ => {}
        }
    }

    fn inner_search(&mut self, pattern: NodeId) {
        for (_, inner) in self.search.earlier.iter().filter(|(node, _)| *node == pattern) {
            inner.values.iter().for_each(|&value| self.mention(value));
            self.found.variables.extend(&inner.variables);
            self.found.enters_callees |= inner.enters_callees;
            self.found.is_local &= inner.is_local;
        }
    }

    fn depth(&self, pattern: NodeId) -> usize {
        let mut depths = FxHashMap::<NodeId, usize>::default();
        for &id in &self.parts {
            let node = &self.search.nodes[id.index()];
            let step = usize::from(!matches!(
                node.kind,
                NodeKind::All(_) | NodeKind::Either(_) | NodeKind::Entries(_)
            ));
            let mut depth = usize::from(self.counts_edges(node));
            node.for_each_child(|child| {
                if !self.is_ignored(child) {
                    depth = depth.max(step + depths.get(&child).unwrap_or(&0));
                }
            });
            depths.insert(id, depth);
        }
        depths.get(&pattern).copied().unwrap_or(0)
    }

    /// Whether any value fits the node, and nothing else asks about it.
    fn is_ignored(&self, id: NodeId) -> bool {
        let node = &self.search.nodes[id.index()];
        matches!(node.kind, NodeKind::Any | NodeKind::Rest)
            && node.ascriptions.is_empty()
            && id.index() >= self.search.first_node
            && self.mentions[&id] == 1
    }

    /// A phi gains and loses operands while it stays the same operation, so to count them is to look at them.
    fn counts_edges(&self, node: &Node) -> bool {
        let Some(operation) = node.operation() else { return false };
        let can_be_phi = matches!(operation.op, None | Some(Op::Phi | Op::Machine));
        let is_rest = |node: NodeId| matches!(self.search.nodes[node.index()].kind, NodeKind::Rest);
        can_be_phi && !matches!(operation.operands[..], [only] if is_rest(only))
    }
}
