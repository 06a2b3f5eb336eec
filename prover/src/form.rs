//! A rule with one choice made for each alternative, and with nothing left to the root.
//!
//! Nodes keep their ids, because expressions name them. Afterwards a node is an input (`Any`), a
//! constant, an operation that the prover models, a fold, a sequence, a branch, an `assemble`, or an
//! `All` whose value is its last part.

use dsl::{
    ActionKind, Callee, Level, Node, NodeId, NodeKind, Op, Operation, Rule, RuleKind, RuleSet, Span, Special,
    Traits,
};

use crate::coverage;
use crate::verdict::{Gap, unmodelled};

/// Values are encoded by recursion over the nodes.
const MAX_NODES: usize = 1000;
const MAX_FORMS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replacement {
    Term(NodeId),
    Lanewise,
    Fieldwise,
    /// The terms must be unfolded for each case, so the form is only a match.
    Pending,
}

#[derive(Clone)]
pub(crate) struct Form<'r> {
    pub(crate) set: &'r RuleSet,
    pub(crate) rule: &'r Rule,
    pub(crate) nodes: Vec<Node>,
    pub(crate) replacement: Replacement,
    /// The terms that are built, the replacement among them.
    pub(crate) built: Vec<NodeId>,
    /// For each node, whether it belongs to the match.
    pub(crate) matched: Vec<bool>,
    /// The parts of the match that stand as inputs because they are not modelled.
    pub(crate) opaque: Vec<NodeId>,
    /// Each `Either` of the match, and the alternative that is taken.
    taken: Vec<(NodeId, NodeId)>,
}

pub(crate) fn forms<'r>(set: &'r RuleSet, rule: &'r Rule) -> Vec<Result<Form<'r>, Gap>> {
    match Form::new(set, rule).and_then(Form::alternatives) {
        Ok(forms) => forms.into_iter().map(Form::settle).collect(),
        Err(gap) => vec![Err(gap)],
    }
}

/// The nodes that `tops` are made of, operands first.
pub(crate) fn reachable(nodes: &[Node], tops: &[NodeId]) -> Vec<NodeId> {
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

impl<'r> Form<'r> {
    /// The form of a `model`, which has no alternatives.
    pub(crate) fn of_model(set: &'r RuleSet, model: &'r Rule) -> Result<Self, Gap> {
        Form::new(set, model)?.settle()
    }

    /// The same alternatives of `rule`, which is this form's rule once it is unfolded.
    pub(crate) fn unfolded<'u>(&self, rule: &'u Rule) -> Result<Form<'u>, Gap>
    where
        'r: 'u,
    {
        let mut form = Form::new(self.set, rule)?;
        self.taken.iter().for_each(|&(either, choice)| form.take(either, choice));
        form.settle()
    }

    fn take(&mut self, either: NodeId, choice: NodeId) {
        self.nodes[either.index()].kind = NodeKind::All(vec![choice]);
        self.taken.push((either, choice));
    }

    fn new(set: &'r RuleSet, rule: &'r Rule) -> Result<Self, Gap> {
        let effect = |reason: &str| Err(Gap::Effect(reason.into()));
        let (replacement, built) = match &rule.kind {
            _ if rule.header.level == Level::Machine => return effect("it rewrites Machine IR"),
            _ if let Some(op) = rule.root.symbol() => {
                return effect(&format!("`{}` is about more than one instruction", op.name()));
            }
            RuleKind::Equality { to: term, .. } | RuleKind::Model { meaning: term, .. } => {
                (Replacement::Term(*term), vec![*term])
            }
            RuleKind::Directed(actions) => {
                let replacement = match actions.last().map(|action| action.kind) {
                    Some(ActionKind::Replace(term)) => Replacement::Term(term),
                    Some(ActionKind::Lanewise) => Replacement::Lanewise,
                    Some(ActionKind::Fieldwise) => Replacement::Fieldwise,
                    Some(ActionKind::Erase) => return effect("it erases an instruction"),
                    Some(ActionKind::Inline) => return effect("it inlines a call"),
                    Some(ActionKind::ConstantFold) => return effect("it leaves the folding to LLVM"),
                    _ => return effect("it changes control flow"),
                };
                (replacement, actions.iter().filter_map(|action| action.kind.term()).collect())
            }
            RuleKind::Illegal { .. } | RuleKind::Cost(_) => return effect("it rewrites nothing"),
        };
        coverage::check(set, rule)?;
        if rule.nodes.len() > MAX_NODES {
            return unmodelled(format!("it has more than {MAX_NODES} parts"));
        }
        let mut matched = vec![false; rule.nodes.len()];
        reachable(&rule.nodes, &[rule.root.node]).iter().for_each(|node| matched[node.index()] = true);
        let (replacement, built) =
            if rule.needs_unfolding() { (Replacement::Pending, Vec::new()) } else { (replacement, built) };
        let (opaque, taken) = Default::default();
        Ok(Form { set, rule, nodes: rule.nodes.clone(), replacement, built, matched, opaque, taken })
    }

    pub(crate) fn kind(&self, node: NodeId) -> &NodeKind {
        &self.nodes[node.index()].kind
    }

    /// The node that gives the value, past names and types.
    pub(crate) fn definition(&self, mut node: NodeId) -> NodeId {
        while let NodeKind::All(parts) = self.kind(node) {
            node = parts[parts.len() - 1];
        }
        node
    }

    /// The matched instruction that is replaced.
    pub(crate) fn root(&self) -> NodeId {
        self.definition(self.rule.root.node)
    }

    /// The nodes of both sides, operands first.
    pub(crate) fn active(&self) -> Vec<NodeId> {
        reachable(&self.nodes, &[&[self.rule.root.node], &self.built[..]].concat())
    }

    /// Text of the rule, on one line.
    pub(crate) fn quote(&self, span: Span) -> String {
        self.set.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// How a message refers to a node.
    pub(crate) fn name(&self, node: NodeId) -> String {
        let text = self.quote(self.nodes[node.index()].span);
        if text.starts_with('%') {
            return text;
        }
        let place = |user: &Node| user.operation()?.operands.iter().position(|&operand| operand == node);
        match self.nodes.iter().find_map(place) {
            Some(place) if node.index() >= self.rule.nodes.len() => format!("operand {}", place + 1),
            _ => format!("`{text}`"),
        }
    }

    /// The inputs that the replacement, or with `converse` the match, reads along two paths, or
    /// branches on.
    pub(crate) fn reread(&self, converse: bool) -> Vec<String> {
        let Replacement::Term(term) = self.replacement else { return Vec::new() };
        let top = if converse { self.rule.root.node } else { term };
        let mut reads = vec![0u8; self.nodes.len()];
        reads[top.index()] = 1;
        let mut found = Vec::new();
        let tops = if converse { &[top] } else { &self.built[..] };
        for node in reachable(&self.nodes, tops).into_iter().rev() {
            let (count, children) = match self.kind(node) {
                NodeKind::Any if reads[node.index()] > 1 && self.matched[node.index()] => {
                    found.push(self.name(node));
                    continue;
                }
                NodeKind::All(parts) | NodeKind::Sequence(parts) => {
                    (reads[node.index()], Vec::from_iter(parts.last().copied()))
                }
                NodeKind::If(branch) => {
                    reads[branch.condition.index()] = u8::MAX;
                    (reads[node.index()], self.nodes[node.index()].children())
                }
                NodeKind::Operation(it) if it.op == Some(Op::Freeze) => {
                    (reads[node.index()].min(1), it.operands.clone())
                }
                _ => (reads[node.index()], self.nodes[node.index()].children()),
            };
            children
                .iter()
                .for_each(|child| reads[child.index()] = reads[child.index()].saturating_add(count));
        }
        found
    }

    /// Whether each use of a node can see another value, because it is made from `undef`.
    pub(crate) fn unsteady(&self) -> Vec<bool> {
        let mut unsteady = vec![false; self.nodes.len()];
        for id in self.active() {
            let node = &self.nodes[id.index()];
            unsteady[id.index()] = match &node.kind {
                NodeKind::Special(special) => *special == Special::Undef,
                NodeKind::Operation(operation) if operation.op == Some(Op::Freeze) => false,
                _ => node.children().iter().any(|child| unsteady[child.index()]),
            };
        }
        unsteady
    }

    fn alternatives(self) -> Result<Vec<Self>, Gap> {
        let (mut done, mut open) = (Vec::new(), vec![self]);
        while let Some(form) = open.pop() {
            let choices = |node: NodeId| match form.kind(node) {
                NodeKind::Either(choices) => Some((node, choices.clone())),
                _ => None,
            };
            match reachable(&form.nodes, &[form.rule.root.node]).into_iter().rev().find_map(choices) {
                None => done.push(form),
                Some((node, choices)) => open.extend(choices.into_iter().rev().map(|choice| {
                    let mut chosen = form.clone();
                    chosen.take(node, choice);
                    chosen
                })),
            }
            if done.len() + open.len() > MAX_FORMS {
                return unmodelled(format!("it has more than {MAX_FORMS} alternatives"));
            }
        }
        Ok(done)
    }

    fn settle(mut self) -> Result<Self, Gap> {
        for node in reachable(&self.nodes, &[self.rule.root.node]) {
            self.define_name(node)?;
        }
        let root = self.root();
        match self.nodes[root.index()].operation() {
            Some(operation) => self.models(operation).map_err(Gap::Effect)?,
            None => return Err(Gap::Effect("its root can be any instruction".into())),
        }
        for node in reachable(&self.nodes, &[self.rule.root.node]) {
            let modelled = match self.kind(node) {
                NodeKind::Operation(operation) => self.models(operation).is_ok(),
                kind => !matches!(kind, NodeKind::Global(_)),
            };
            if !modelled {
                self.nodes[node.index()].kind = NodeKind::Any;
                self.opaque.push(node);
            }
        }
        for node in self.active() {
            if self.matched[node.index()] {
                self.spell_match(node)?;
            }
        }
        for node in self.active() {
            if !self.matched[node.index()] {
                self.spell_term(node)?;
            }
        }
        Ok(self)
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

    /// Checks that an operation only computes a value, and one that is known.
    fn models(&self, operation: &Operation) -> Result<(), String> {
        match (operation.op, &operation.callee) {
            (None, _) => Err("its root can be any instruction".into()),
            (Some(Op::Call), Callee::Named(callee)) => {
                let outline = callee.name.outline();
                let is_model = |rule: &Rule| {
                    rule.modelled()
                        .is_some_and(|own| rule.can_spell(&outline) || callee.name.admits(&own.outline()))
                };
                let known = callee.intrinsic.is_some() || self.set.rules.iter().any(is_model);
                if known && !callee.name.has_wildcard() {
                    return Ok(());
                }
                Err(format!("`@{outline}` has no `model`"))
            }
            (Some(Op::Call), Callee::Matched(glob)) => Err(format!("`@{glob}` has no `model`")),
            (Some(op), _) if op.is(Traits::MOVABLE) || op == Op::Freeze => Ok(()),
            (Some(op), _) if op.is(Traits::TERMINATOR) || op == Op::Phi => {
                Err(format!("`{}` is control flow", op.name()))
            }
            (Some(op @ (Op::Call | Op::Asm)), _) => Err(format!("`{}` can do anything", op.name())),
            (Some(op), _) => Err(format!("`{}` touches memory", op.name())),
        }
    }

    /// How many operands an operation has, if that is fixed.
    fn arity(&self, operation: &Operation) -> Option<usize> {
        let (least, most) = operation.signature()?.arity();
        if least == most {
            return Some(least);
        }
        let Callee::Named(callee) = &operation.callee else { return None };
        let outline = callee.name.outline();
        let model = self.set.rules.iter().find(|rule| rule.can_spell(&outline))?;
        Some(model[model.root.node].children().len())
    }

    /// Turns the `..` of a matched operation into inputs. The `Rest` node keeps them as its parts.
    fn spell_match(&mut self, node: NodeId) -> Result<(), Gap> {
        let Some(mut operation) = self.nodes[node.index()].operation().cloned() else { return Ok(()) };
        let arity = self.arity(&operation);
        let is_rest = |operand: &NodeId| self.is_rest(*operand);
        if let Some(place) = operation.operands.iter().position(is_rest) {
            let rest = operation.operands[place];
            let simple = operation.operands.iter().filter(|it| is_rest(it)).count() == 1
                && matches!(self.kind(rest), NodeKind::Rest);
            let Some(count) =
                arity.filter(|_| simple).and_then(|it| it.checked_sub(operation.operands.len() - 1))
            else {
                return unmodelled(format!("the operands of {} are left open", self.name(node)));
            };
            let input = Node { kind: NodeKind::Any, ascriptions: Vec::new(), ..self.nodes[rest.index()] };
            let inputs: Vec<_> = (self.nodes.len()..self.nodes.len() + count).map(NodeId::new).collect();
            self.nodes.extend(vec![input; count]);
            self.matched.resize(self.nodes.len(), true);
            self.nodes[rest.index()].kind = NodeKind::Either(inputs.clone());
            operation.operands.splice(place..=place, inputs);
        }
        self.install(node, operation)
    }

    fn is_rest(&self, node: NodeId) -> bool {
        self.rule.nodes.get(node.index()).is_some_and(|node| matches!(node.kind, NodeKind::Rest))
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
        if operation.op.is_none() {
            (operation.op, operation.callee) = (root.op, root.callee.clone());
        }
        if let (Callee::Matched(glob), Callee::Named(own)) = (&operation.callee, &root.callee)
            && glob.matches(&own.name.outline())
        {
            operation.callee = root.callee.clone();
        }
        self.models(&operation).map_err(Gap::Value)?;
        let mut operands = Vec::new();
        for operand in &operation.operands {
            let taken = match self.kind(*operand) {
                NodeKind::Either(inputs) if self.is_rest(*operand) => Some(&inputs[..]),
                NodeKind::FromRoot(_) if !self.nodes[operand.index()].ascriptions.is_empty() => None,
                NodeKind::FromRoot(taken) => taken.pick(root.op, &root.operands, &[]),
                _ => Some(std::slice::from_ref(operand)),
            };
            match taken {
                Some(taken) => operands.extend(taken),
                None => return unmodelled(format!("the operands of {} are left open", self.name(node))),
            }
        }
        operation.operands = operands;
        self.install(node, operation)
    }

    fn install(&mut self, node: NodeId, operation: Operation) -> Result<(), Gap> {
        let (least, most) = operation.signature().map_or((0, usize::MAX), |signature| signature.arity());
        if !(least..=most).contains(&operation.operands.len()) {
            return unmodelled(format!("{} has the wrong number of operands", self.name(node)));
        }
        self.nodes[node.index()].kind = NodeKind::Operation(Box::new(operation));
        Ok(())
    }
}
