//! A rule with one choice made for each alternative, and with nothing left to the root.
//!
//! Nodes keep their ids, because expressions name them. Afterwards a matched node is an input (`Any`), a constant,
//! an operation that the prover models, or an `All` whose value is its last part.

use dsl::{
    ActionKind, Expr, Level, Node, NodeId, NodeKind, Op, Property, RootKind, Rule, RuleKind, RuleSet, Search,
    Span,
};

use super::nature::{self, Nature};
use crate::verdict::{Gap, unmodelled};

/// Values are encoded by recursion over the nodes.
const MAX_NODES: usize = 4000;
pub(super) const MAX_VARIANTS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Replacement {
    Term(NodeId),
    /// The root is erased, or its block ends.
    Nothing,
    Lanewise,
    Fieldwise,
    /// The terms must be unfolded for each case, so the variant is only a match.
    Pending,
}

#[derive(Clone)]
pub(super) struct Variant<'r> {
    pub(super) set: &'r RuleSet,
    pub(super) rule: &'r Rule,
    pub(super) nodes: Vec<Node>,
    pub(super) replacement: Replacement,
    /// The terms that are built, the replacement among them.
    pub(super) built: Vec<NodeId>,
    /// For each node, whether it belongs to the match.
    pub(super) matched: Vec<bool>,
    /// The parts of the match that stand as inputs because they are not modelled.
    pub(super) opaque: Vec<NodeId>,
    /// The `M` of each clause `is(%x, M)` that has become a part of the match.
    pub(super) absorbed: Vec<NodeId>,
    /// How many operands each matched `..` stands for.
    pub(super) lengths: Vec<(NodeId, usize)>,
    /// Whether a `..` could stand for more than were tried.
    pub(super) is_cut_short: bool,
    /// Each `Either` of the match, and the alternative that is taken.
    pub(super) taken: Vec<(NodeId, NodeId)>,
}

pub(super) fn variants<'r>(set: &'r RuleSet, rule: &'r Rule) -> Vec<Result<Variant<'r>, Gap>> {
    let spelt = |variant: Variant<'r>| match variant.settle().and_then(Variant::with_each_length) {
        Ok(variants) => variants.into_iter().map(Variant::spell).collect(),
        Err(gap) => vec![Err(gap)],
    };
    match Variant::new(set, rule).and_then(Variant::alternatives) {
        Ok(variants) => variants.into_iter().flat_map(spelt).collect(),
        Err(gap) => vec![Err(gap)],
    }
}

/// The nodes that `tops` are made of, operands first.
pub(super) fn reachable(nodes: &[Node], tops: &[NodeId]) -> Vec<NodeId> {
    let (mut order, mut seen) = (Vec::new(), vec![false; nodes.len()]);
    let mut stack: Vec<_> = tops.iter().rev().map(|&top| (top, false)).collect();
    while let Some((node, expanded)) = stack.pop() {
        if expanded {
            order.push(node);
        } else if !std::mem::replace(&mut seen[node.index()], true) {
            stack.push((node, true));
            stack.extend(nodes[node.index()].children().into_iter().rev().map(|child| (child, false)));
        }
    }
    order
}

impl<'r> Variant<'r> {
    /// The variant of a `model`, which has no alternatives.
    pub(super) fn of_model(set: &'r RuleSet, model: &'r Rule) -> Result<Self, Gap> {
        let variants = Variant::new(set, model)?.settle()?.with_each_length()?;
        variants
            .into_iter()
            .next()
            .map_or(unmodelled("a `model` has the wrong number of operands"), Variant::spell)
    }

    /// The same choices in this variant's rule once it is unfolded.
    pub(super) fn unfolded<'u>(&self, unfolded: &'u dsl::Unfolded) -> Result<Variant<'u>, Gap>
    where
        'r: 'u,
    {
        let mut variant = Variant::new(self.set, &unfolded.rule)?;
        self.taken.iter().for_each(|&(either, choice)| variant.take(either, choice));
        let mut variant = Variant { lengths: self.lengths.clone(), ..variant.settle()? }.spell_match()?;
        for (operand, index) in &unfolded.operands {
            variant.nodes[operand.node.index()].kind =
                NodeKind::All(vec![variant.listed(operand.list)[*index]]);
        }
        variant.spell_terms()
    }

    fn take(&mut self, either: NodeId, choice: NodeId) {
        self.nodes[either.index()].kind = NodeKind::All(vec![choice]);
        self.taken.push((either, choice));
    }

    fn new(set: &'r RuleSet, rule: &'r Rule) -> Result<Self, Gap> {
        let (replacement, built) = match &rule.kind {
            _ if rule.header.level == Level::Machine => return unmodelled("it rewrites Machine IR"),
            _ if rule.root.kinds.iter().any(|kind| matches!(kind, RootKind::Block | RootKind::Edge)) => {
                return unmodelled("its root is no instruction");
            }
            _ if rule.needs_unfolding() => (Replacement::Pending, Vec::new()),
            RuleKind::Equality { to: term, .. } | RuleKind::Model { meaning: term, .. } => {
                (Replacement::Term(*term), vec![*term])
            }
            _ => {
                let replacement = |action: &dsl::Action| match action.kind {
                    ActionKind::Replace(term) => Some(Replacement::Term(term)),
                    ActionKind::Lanewise => Some(Replacement::Lanewise),
                    ActionKind::Fieldwise => Some(Replacement::Fieldwise),
                    _ => None,
                };
                let (actions, nothing) = (rule.actions().iter(), Replacement::Nothing);
                (
                    actions.clone().find_map(replacement).unwrap_or(nothing),
                    actions.filter_map(|it| it.kind.term()).collect(),
                )
            }
        };
        if rule.nodes.len() > MAX_NODES {
            return unmodelled(format!("it has more than {MAX_NODES} parts"));
        }
        let (nodes, is_cut_short) = (rule.nodes.clone(), false);
        let (matched, opaque, absorbed, lengths, taken) = Default::default();
        let mut variant = Variant {
            set,
            rule,
            nodes,
            replacement,
            built,
            matched,
            opaque,
            absorbed,
            lengths,
            is_cut_short,
            taken,
        };
        variant.absorb_clauses();
        variant.matched = vec![false; variant.nodes.len()];
        let matched = reachable(&variant.nodes, &[rule.root.node]);
        matched.iter().for_each(|node| variant.matched[node.index()] = true);
        nature::check_expressions(set, rule, matched.iter().map(|&node| &rule[node]).chain(rule.terms()))?;
        Ok(variant)
    }

    /// Reads `where is(%x, M)` as `%x = M`, if `%x` can be anything.
    fn absorb_clauses(&mut self) {
        for (clause, _) in self.rule.guard.iter().flat_map(|guard| &guard.clauses) {
            let &Expr::Search(Search::Is(value), pattern) = clause else { continue };
            let names_it = |node: &Node| matches!(&node.kind, NodeKind::All(parts) if parts.len() > 1 && parts[0] == value);
            let is_free = matches!(self.kind(value), NodeKind::Any) && !self.nodes.iter().any(names_it);
            if is_free && !reachable(&self.nodes, &[pattern]).contains(&value) {
                self.nodes[value.index()].kind = NodeKind::All(vec![pattern]);
                self.absorbed.push(pattern);
            }
        }
    }

    pub(super) fn kind(&self, node: NodeId) -> &NodeKind {
        &self.nodes[node.index()].kind
    }

    pub(super) fn op(&self, node: NodeId) -> Option<Op> {
        self.nodes[node.index()].operation()?.op
    }

    /// `None` unless it is an operation that is modelled.
    pub(super) fn nature(&self, node: NodeId) -> Option<Nature> {
        nature::of(self.set, self.nodes[node.index()].operation()?).ok()
    }

    /// The node that gives the value, past names and types.
    pub(super) fn definition(&self, mut node: NodeId) -> NodeId {
        while let NodeKind::All(parts) = self.kind(node) {
            node = parts[parts.len() - 1];
        }
        node
    }

    /// The matched instruction that is replaced.
    pub(super) fn root(&self) -> NodeId {
        self.definition(self.rule.root.node)
    }

    /// The nodes of both sides, operands first.
    pub(super) fn active(&self) -> Vec<NodeId> {
        reachable(&self.nodes, &[&[self.rule.root.node], &self.built[..]].concat())
    }

    /// Text of the rule, on one line.
    pub(super) fn quote(&self, span: Span) -> String {
        self.set.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// How a message refers to a node.
    pub(super) fn name(&self, node: NodeId) -> String {
        let text = self.quote(self.nodes[node.index()].span);
        if text.starts_with(['%', '^']) && node.index() < self.rule.nodes.len() {
            return text;
        }
        let place = |user: &Node| {
            let place_in = |list: &[NodeId]| list.iter().position(|&it| it == node).map(|place| place + 1);
            let (operation, blocks) = (user.operation()?, user.operation()?.successors.as_deref());
            let operand = place_in(&operation.operands).map(|place| format!("operand {place}"));
            operand.or_else(|| Some(format!("successor {}", place_in(blocks?)?)))
        };
        match self.nodes.iter().find_map(place) {
            Some(place) if node.index() >= self.rule.nodes.len() => place,
            _ => format!("`{text}`"),
        }
    }

    fn alternatives(self) -> Result<Vec<Self>, Gap> {
        let (mut done, mut open) = (Vec::new(), vec![self]);
        while let Some(variant) = open.pop() {
            let choices = |node: NodeId| match variant.kind(node) {
                NodeKind::Either(choices) => Some((node, choices.clone())),
                _ => None,
            };
            match reachable(&variant.nodes, &[variant.rule.root.node]).into_iter().rev().find_map(choices) {
                None => done.push(variant),
                Some((node, choices)) => open.extend(choices.into_iter().rev().map(|choice| {
                    let mut chosen = variant.clone();
                    chosen.take(node, choice);
                    chosen
                })),
            }
            if done.len() + open.len() > MAX_VARIANTS {
                return unmodelled(format!("it has more than {MAX_VARIANTS} alternatives"));
            }
        }
        Ok(done)
    }

    /// Resolves the names of the match, and makes inputs of the parts that are not modelled.
    fn settle(mut self) -> Result<Self, Gap> {
        for node in reachable(&self.nodes, &[self.rule.root.node]) {
            self.define_name(node)?;
        }
        let root = self.root();
        match self.nodes[root.index()].operation() {
            Some(operation) => nature::of(self.set, operation)?,
            None => return unmodelled("its root can be any instruction"),
        };
        let searched = reachable(&self.nodes, &self.absorbed);
        for node in reachable(&self.nodes, &[self.rule.root.node]) {
            if node != root && !self.is_modelled_below_root(node, searched.contains(&node)) {
                self.nodes[node.index()].kind = NodeKind::Any;
                self.opaque.push(node);
            }
        }
        Ok(self)
    }

    /// The engine sees to it that a matched load finds the memory that the root does, but not one that a guard found.
    fn is_modelled_below_root(&self, node: NodeId, is_searched: bool) -> bool {
        let NodeKind::Operation(operation) = self.kind(node) else {
            return !matches!(self.kind(node), NodeKind::Global(_));
        };
        let is_plain =
            [Property::Ordering, Property::Volatile].iter().all(|&it| operation.property(it).is_none());
        match self.nature(node) {
            Some(Nature::Value | Nature::Slot) => true,
            Some(Nature::Passage) => {
                matches!(operation.operands[..], [only] if matches!(self.kind(only), NodeKind::Entries(_)))
                    && operation.op == Some(Op::Phi)
            }
            _ => operation.op == Some(Op::Load) && is_plain && !is_searched,
        }
    }

    /// Makes `%s` stand for the match in `%s = MATCH`.
    fn define_name(&mut self, node: NodeId) -> Result<(), Gap> {
        let NodeKind::All(parts) = self.kind(node) else { return Ok(()) };
        let &[name, pattern] = &parts[..] else { return Ok(()) };
        if !matches!(self.kind(name), NodeKind::Any) || reachable(&self.nodes, &[pattern]).contains(&name) {
            return unmodelled(format!("{} is matched in two ways", self.name(name)));
        }
        self.nodes[name.index()].kind = NodeKind::All(vec![pattern]);
        Ok(())
    }
}
