//! Writes out the operands and successors that a rule leaves to `..`, to `_` or to the root.

use dsl::{Callee, Node, NodeId, NodeKind, Op, Operation, Property};

use super::nature::{self, Nature};
use super::variant::{MAX_VARIANTS, Variant, reachable};
use crate::intrinsics::Signature;
use crate::verdict::{Gap, unmodelled};

/// Where any number of operands would do, the `..`s of an operation are tried with up to so many in all.
pub(super) const MAX_OPEN_OPERANDS: usize = 2;

/// Every way to share `total` among so many.
fn shares(total: usize, count: usize) -> Vec<Vec<usize>> {
    if count == 1 {
        return vec![vec![total]];
    }
    let with_first =
        |first| shares(total - first, count - 1).into_iter().map(move |rest| [vec![first], rest].concat());
    (0..=total).flat_map(with_first).collect()
}

impl Variant<'_> {
    fn is_rest(&self, node: NodeId) -> bool {
        self.rule.nodes.get(node.index()).is_some_and(|node| matches!(node.kind, NodeKind::Rest))
    }

    /// The inputs that a matched `..` stands for.
    pub(super) fn listed(&self, rest: NodeId) -> &[NodeId] {
        if let NodeKind::Either(inputs) = self.kind(rest) { inputs } else { &[] }
    }

    /// The least and the most operands that an operation can have.
    fn arity(&self, operation: &Operation) -> (usize, usize) {
        let exactly = |count| (count, count);
        if let Callee::Named(callee) = &operation.callee {
            let outline = callee.name.outline();
            if let Some(signature) = Signature::named(&outline) {
                return exactly(signature.arity());
            }
            if let Some(model) = self.set.rules.iter().find(|rule| rule.can_spell(&outline)) {
                return exactly(model[model.root.node].children().len());
            }
        }
        match operation.op {
            // One entry stands for all.
            Some(Op::Phi | Op::Parameter | Op::Result) => exactly(1),
            _ => operation.signature().map_or((0, usize::MAX), |signature| signature.arity()),
        }
    }

    /// One variant for each way to give the matched `..`s their lengths.
    pub(super) fn with_each_length(self) -> Result<Vec<Self>, Gap> {
        let mut variants = vec![self.clone()];
        for node in reachable(&self.nodes, &[self.rule.root.node]) {
            let Some(operation) = self.nodes[node.index()].operation() else { continue };
            let rests: Vec<_> = operation.operands.iter().copied().filter(|&it| self.is_rest(it)).collect();
            if rests.is_empty() {
                continue;
            }
            let ((least, most), fixed) = (self.arity(operation), operation.operands.len() - rests.len());
            let is_open = most == usize::MAX;
            let longest = if is_open { MAX_OPEN_OPERANDS } else { most.saturating_sub(fixed) };
            let ways = (least.saturating_sub(fixed)..=longest).flat_map(|total| shares(total, rests.len()));
            let with = |variant: &Self, lengths: &[usize]| {
                let mut variant = variant.clone();
                variant.lengths.extend(rests.iter().copied().zip(lengths.iter().copied()));
                variant.is_cut_short |= is_open;
                variant
            };
            variants = ways
                .flat_map(|way| variants.iter().map(|variant| with(variant, &way)).collect::<Vec<_>>())
                .collect();
            if variants.len() > MAX_VARIANTS {
                return unmodelled(format!("the operands of {} are left open", self.name(node)));
            }
        }
        Ok(variants)
    }

    pub(super) fn spell(self) -> Result<Self, Gap> {
        self.spell_match()?.spell_terms()
    }

    fn add_inputs(&mut self, count: usize, like: NodeId) -> Vec<NodeId> {
        let input = Node { kind: NodeKind::Any, ascriptions: Vec::new(), ..self.nodes[like.index()] };
        let inputs = (self.nodes.len()..self.nodes.len() + count).map(NodeId::new).collect();
        self.nodes.extend(vec![input; count]);
        self.matched.resize(self.nodes.len(), true);
        inputs
    }

    /// Turns a `..` into inputs, which its node keeps as its parts.
    fn spell_list(
        &mut self,
        list: &[NodeId],
        length: impl Fn(&Self, NodeId) -> usize,
    ) -> Result<Vec<NodeId>, Gap> {
        let mut spelt = Vec::new();
        for &node in list {
            if !self.is_rest(node) {
                spelt.push(node);
                continue;
            } else if !matches!(self.kind(node), NodeKind::Rest) {
                return unmodelled(format!("{} is matched twice", self.name(node)));
            }
            let inputs = self.add_inputs(length(self, node), node);
            spelt.extend(&inputs);
            self.nodes[node.index()].kind = NodeKind::Either(inputs);
        }
        Ok(spelt)
    }

    pub(super) fn spell_match(mut self) -> Result<Self, Gap> {
        for node in reachable(&self.nodes, &[self.rule.root.node]) {
            let Some(mut operation) = self.nodes[node.index()].operation().cloned() else { continue };
            let written = operation.operands.clone();
            let length =
                |variant: &Self, rest| variant.lengths.iter().find(|it| it.0 == rest).map_or(0, |it| it.1);
            operation.operands = self.spell_list(&written, length)?;
            self.renumber_annotations(&mut operation, &written);
            match self.nature(node) {
                Some(Nature::Passage) if operation.operands.is_empty() => {
                    operation.operands = self.add_inputs(1, node)
                }
                Some(Nature::Terminator) => self.spell_successors(node, &mut operation)?,
                _ => {}
            }
            self.install(node, operation)?;
        }
        Ok(self)
    }

    /// A `switch` whose cases are left open has one. If it is rewritten rightly for any one case, it is for all.
    fn spell_successors(&mut self, node: NodeId, operation: &mut Operation) -> Result<(), Gap> {
        let cases =
            operation.property(Property::Cases).map(|it| it.constant().map(|list| list.as_list().len()));
        let wanted = match (operation.op, cases) {
            (_, Some(None)) => return unmodelled("its `cases` are left open"),
            (Some(Op::Switch), cases) => cases.flatten().unwrap_or(1) + 1,
            (Some(Op::Br), _) => operation.operands.len() + 1,
            _ => 0,
        };
        operation.successors = Some(match operation.successors.take() {
            None => self.add_inputs(wanted, node),
            Some(written) => {
                let fixed = written.iter().filter(|&&it| !self.is_rest(it)).count();
                let is_switch = operation.op == Some(Op::Switch);
                self.spell_list(&written, |_, _| {
                    wanted.saturating_sub(fixed).max(usize::from(is_switch && cases.is_none()))
                })?
            }
        });
        Ok(())
    }

    /// An annotation's place counts a list as one operand.
    fn renumber_annotations(&self, operation: &mut Operation, written: &[NodeId]) {
        let length = |&node: &NodeId| if self.is_rest(node) { self.listed(node).len() } else { 1 };
        for annotation in &mut operation.annotations {
            if let dsl::Place::Operand(index) = &mut annotation.place {
                *index = written[..*index].iter().map(length).sum();
            }
        }
    }

    pub(super) fn spell_terms(mut self) -> Result<Self, Gap> {
        for node in self.active() {
            if !self.matched[node.index()] {
                self.spell_term(node)?;
            }
        }
        Ok(self)
    }

    /// Writes out what a term takes from the root, properties aside: those differ by case.
    fn spell_term(&mut self, node: NodeId) -> Result<(), Gap> {
        let mut operation = match self.kind(node) {
            NodeKind::Operation(operation) => (**operation).clone(),
            NodeKind::Global(_) | NodeKind::Either(_) if !self.is_rest(node) => {
                return unmodelled(format!("{} is not modelled", self.name(node)));
            }
            _ => return Ok(()),
        };
        let Some(root) = self.nodes[self.root().index()].operation() else { return Ok(()) };
        let takes_callee = match (&operation.callee, &root.callee) {
            (Callee::Matched(glob), Callee::Named(own)) if glob.matches(&own.name.outline()) => true,
            (Callee::Matched(glob), _) => return unmodelled(format!("`@{glob}` has no `model`")),
            (callee, _) => matches!(callee, Callee::Any) && operation.op == root.op,
        };
        if operation.op.is_none() || takes_callee {
            (operation.op, operation.callee) = (root.op, root.callee.clone());
        }
        let nature = nature::of(self.set, &operation)?;
        let written = operation.operands.clone();
        operation.operands = self.taken_from_root(&written, node)?;
        let has_list = written.iter().any(|&it| self.is_rest(it) || self.nodes[it.index()].is_list());
        if has_list && operation.annotations.iter().any(|it| matches!(it.place, dsl::Place::Operand(1..))) {
            return unmodelled(format!("the operands of {} are left open", self.name(node)));
        }
        let is_like_root = operation.op == root.op;
        match (nature, &operation.successors) {
            (Nature::Terminator, Some(blocks)) => {
                operation.successors = Some(self.taken_from_root(blocks, node)?)
            }
            (Nature::Terminator, None) if is_like_root => operation.successors = root.successors.clone(),
            (Nature::Passage, _) if operation.operands.is_empty() && is_like_root => {
                operation.operands = root.operands.clone()
            }
            _ => {}
        }
        if operation.op == Some(Op::Br) && operation.successors.as_ref().is_some_and(|it| it.len() == 1) {
            operation.operands.clear();
        }
        let root_kind = self.rule.root.symbol();
        match operation.op {
            Some(Op::Parameter | Op::Result) if operation.operands.is_empty() || root_kind.is_none() => {
                unmodelled("it changes a signature in a way that has no round trip")
            }
            _ => self.install(node, operation),
        }
    }

    fn taken_from_root(&self, written: &[NodeId], user: NodeId) -> Result<Vec<NodeId>, Gap> {
        let Some(root) = self.nodes[self.root().index()].operation() else { return Ok(written.into()) };
        let mut spelt = Vec::new();
        for operand in written {
            let taken = match self.kind(*operand) {
                _ if self.is_rest(*operand) => Some(self.listed(*operand)),
                NodeKind::FromRoot(_) if !self.nodes[operand.index()].ascriptions.is_empty() => None,
                NodeKind::FromRoot(taken) => {
                    taken.pick(root.op, &root.operands, root.successors.as_deref().unwrap_or_default())
                }
                _ => Some(std::slice::from_ref(operand)),
            };
            spelt.extend(
                taken.ok_or_else(|| Gap(format!("the operands of {} are left open", self.name(user))))?,
            );
        }
        Ok(spelt)
    }

    fn install(&mut self, node: NodeId, mut operation: Operation) -> Result<(), Gap> {
        let (least, most) = self.arity(&operation);
        // A callee without parentheses takes the root's operands only if it takes any.
        if most == 0 && !self.matched[node.index()] {
            operation.operands.clear();
        }
        let is_one_slot = operation.op == Some(Op::Alloca) && operation.operands.is_empty();
        if !(least..=most).contains(&operation.operands.len()) && !is_one_slot {
            return match operation.op {
                Some(Op::Phi) => unmodelled("it names single entries of a phi"),
                _ => unmodelled(format!("{} has the wrong number of operands", self.name(node))),
            };
        }
        self.nodes[node.index()].kind = NodeKind::Operation(Box::new(operation));
        Ok(())
    }
}
