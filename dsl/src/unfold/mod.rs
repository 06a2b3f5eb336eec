//! Writes out a rule's lists and static `if`s for one match.

mod lists;
mod values;

use smallvec::{SmallVec, smallvec};

use crate::annotation::{Annotation, Place};
use crate::control::StaticIf;
use crate::expr::{ListOperand, World};
use crate::flow::diverges;
use crate::op::{Signature, wrong_count};
use crate::rule::{Action, ActionKind, Body, Callee, Node, NodeId, NodeKind, Operation, Rule, RuleKind};
use crate::source::Span;
use values::Values;

/// The most nodes that the terms of a rule unfold to.
pub const MAX_UNFOLDED: usize = 1 << 16;

/// A rule as it is for one match.
///
/// Its actions reach no `Comprehension`, `Reduction` or `StaticIf`. It starts with all the nodes and variables
/// of the rule that it came from, under the same ids, and has more of both after them. Only the terms that
/// the actions reach are to be typed and built.
#[derive(Debug)]
pub struct Unfolded {
    pub rule: Rule,
    /// New `Any` nodes, each to be bound to the value at that index of its list.
    pub operands: Vec<(ListOperand, usize)>,
}

/// Why a rule cannot be unfolded at a match. The run fails with it.
#[derive(Debug)]
pub struct UnfoldError {
    pub span: Span,
    pub message: String,
}

impl Rule {
    /// Whether its terms must be unfolded before they are typed and built.
    pub fn needs_unfolding(&self) -> bool {
        self.needs_unfolding
    }

    /// `world` is the match. It is asked only about the nodes and variables of this rule.
    pub fn unfold(&self, world: &mut dyn World) -> Result<Unfolded, UnfoldError> {
        let mut unfolder = Unfolder {
            rule: self,
            nodes: self.nodes.clone(),
            copies: vec![None; self.nodes.len()],
            operands: Vec::new(),
            unplaced: Vec::new(),
            rows: 0,
            values: Values::new(self, world),
        };
        let kind = match &self.kind {
            RuleKind::Directed(actions) => RuleKind::Directed(unfolder.actions(actions)?),
            kind => kind.clone(),
        };
        let body = Body {
            kind,
            root: self.root.clone(),
            instance: self.instance.clone(),
            nodes: unfolder.nodes,
            variables: unfolder.values.into_variables(),
            first_term: self.first_term,
            needs_unfolding: false,
            searches: self.searches.clone(),
            scope: self.scope.clone(),
            guard: self.guard.clone(),
            unused: Vec::new(),
        };
        let rule =
            Rule { header: self.header.clone(), summary: self.summary.clone(), body: body.into(), ..*self };
        Ok(Unfolded { rule, operands: unfolder.operands })
    }
}

type Unfolding<T> = Result<T, UnfoldError>;

/// What a term unfolds to: one node, or for a list any number.
type Copies = SmallVec<[NodeId; 2]>;

struct Unfolder<'a> {
    rule: &'a Rule,
    nodes: Vec<Node>,
    /// For each node of the rule, what it is in the current rows.
    copies: Vec<Option<Copies>>,
    operands: Vec<(ListOperand, usize)>,
    /// What was to be built before a list that turned out to be empty.
    unplaced: Vec<NodeId>,
    /// How many rows all lists have had. A row can be without nodes.
    rows: usize,
    values: Values<'a>,
}

fn error(span: Span, message: impl Into<String>) -> UnfoldError {
    UnfoldError { span, message: message.into() }
}

impl Unfolder<'_> {
    fn actions(&mut self, written: &[Action]) -> Unfolding<Vec<Action>> {
        let mut actions = Vec::with_capacity(written.len());
        for &Action { kind, span } in written {
            let term = kind.term().map(|term| self.one(term)).transpose()?;
            let kind = match (kind, term) {
                (ActionKind::Exit(_), _) => ActionKind::Exit(term),
                (_, Some(term)) if self.is_new(term) && diverges(&self.nodes, term) => {
                    ActionKind::Terminate(term)
                }
                (ActionKind::Build(_), Some(term)) => ActionKind::Build(term),
                (ActionKind::Replace(_), Some(term)) => ActionKind::Replace(term),
                (ActionKind::Terminate(_), Some(term)) => ActionKind::Terminate(term),
                _ => kind,
            };
            actions.push(Action { kind, span });
            // An arm that is chosen can end the block, which leaves the rest unreachable.
            if let ActionKind::Terminate(_) = kind {
                break;
            }
        }
        Ok(actions)
    }

    fn is_new(&self, node: NodeId) -> bool {
        node.index() >= self.rule.nodes.len()
    }

    fn check_size(&self, span: Span) -> Unfolding<()> {
        if self.nodes.len().max(self.rows) < MAX_UNFOLDED {
            return Ok(());
        }
        Err(error(span, format!("with its lists written out, this rule has more than {MAX_UNFOLDED} parts")))
    }

    fn push(&mut self, node: Node) -> Unfolding<NodeId> {
        self.check_size(node.span)?;
        self.nodes.push(node);
        Ok(NodeId::new(self.nodes.len() - 1))
    }

    fn push_sequence(&mut self, steps: Vec<NodeId>, span: Span) -> Unfolding<NodeId> {
        self.push(Node { kind: NodeKind::Sequence(steps), ascriptions: Vec::new(), span })
    }

    fn one(&mut self, id: NodeId) -> Unfolding<NodeId> {
        match self.copy(id)?[..] {
            [only] => Ok(only),
            _ => Err(error(self.rule[id].span, "expected one value, found a list")),
        }
    }

    fn replace(&mut self, node: &mut NodeId) -> Unfolding<()> {
        *node = self.one(*node)?;
        Ok(())
    }

    fn all(&mut self, written: &[NodeId]) -> Unfolding<Vec<NodeId>> {
        let mut copies = Vec::with_capacity(written.len());
        for &node in written {
            copies.extend(self.copy(node)?);
        }
        Ok(copies)
    }

    fn copy(&mut self, id: NodeId) -> Unfolding<Copies> {
        if !self.rule.is_term(id) {
            return Ok(smallvec![id]);
        }
        if let Some(copies) = &self.copies[id.index()] {
            return Ok(copies.clone());
        }
        let node = &self.rule[id];
        let copies = match &node.kind {
            NodeKind::Comprehension(list) => self.comprehension(id, list)?,
            _ => smallvec![self.term(id, node)?],
        };
        self.copies[id.index()] = Some(copies.clone());
        Ok(copies)
    }

    fn term(&mut self, id: NodeId, node: &Node) -> Unfolding<NodeId> {
        let outer = std::mem::take(&mut self.unplaced);
        let kind = match &node.kind {
            NodeKind::StaticIf(choice) => self.chosen_arm(choice, node.span)?,
            NodeKind::Reduction(reduction) => self.reduction(id, reduction)?,
            NodeKind::Assemble(parts) => NodeKind::Assemble(self.separate_values(parts)?),
            NodeKind::Sequence(steps) => NodeKind::Sequence(self.steps(steps)?),
            kind => self.with_parts_copied(kind.clone(), node.span)?,
        };
        let mut copy = Node { kind, ascriptions: node.ascriptions.clone(), span: node.span };
        copy.for_each_expression_mut(|expr| self.values.substitute(expr));
        let copy = self.push(copy)?;
        let mut steps = std::mem::replace(&mut self.unplaced, outer);
        if steps.is_empty() {
            return Ok(copy);
        }
        steps.push(copy);
        self.push_sequence(steps, node.span)
    }

    /// The steps of a sequence, up to the first after which control does not go on.
    fn steps(&mut self, written: &[NodeId]) -> Unfolding<Vec<NodeId>> {
        let mut steps = Vec::with_capacity(written.len());
        for &step in written {
            let copies = self.copy(step)?;
            steps.append(&mut self.unplaced);
            for copy in copies {
                steps.push(copy);
                if self.is_new(copy) && diverges(&self.nodes, copy) {
                    return Ok(steps);
                }
            }
        }
        Ok(steps)
    }

    /// A sequence, so that a type which is written on the `if` has a node of its own.
    fn chosen_arm(&mut self, choice: &StaticIf, span: Span) -> Unfolding<NodeKind> {
        let condition = self.values.decidable(&choice.condition, &self.nodes, span)?;
        let chosen = if condition.holds(&mut self.values) { Some(choice.then) } else { choice.otherwise };
        let mut steps = self.all(chosen.as_slice())?;
        if choice.otherwise.is_none() && steps.iter().any(|&arm| !diverges(&self.nodes, arm)) {
            steps.push(self.push_sequence(Vec::new(), span)?);
        }
        Ok(NodeKind::Sequence(steps))
    }

    fn with_parts_copied(&mut self, mut kind: NodeKind, span: Span) -> Unfolding<NodeKind> {
        let parts: Vec<&mut NodeId> = match &mut kind {
            NodeKind::Operation(operation) => {
                self.operation(operation, span)?;
                Vec::new()
            }
            NodeKind::Loop(repeated) => {
                for start in &mut repeated.variables {
                    self.replace(&mut start.value)?;
                    self.replace(&mut start.variable)?;
                    self.values.link(start.variable, start.value);
                }
                vec![&mut repeated.body]
            }
            NodeKind::Either(spellings) => spellings.iter_mut().collect(),
            NodeKind::Fold(fold) => {
                let parts = [&mut fold.vector, &mut fold.so_far, &mut fold.lane, &mut fold.step];
                fold.start.iter_mut().chain(parts).collect()
            }
            NodeKind::If(branch) => {
                [&mut branch.condition, &mut branch.then].into_iter().chain(&mut branch.otherwise).collect()
            }
            NodeKind::Again(next) => {
                next.iter_mut().flat_map(|it| [&mut it.value, &mut it.variable]).collect()
            }
            NodeKind::Exit(value) => value.iter_mut().collect(),
            NodeKind::Entries(entries) => vec![&mut entries.each],
            _ => Vec::new(),
        };
        parts.into_iter().try_for_each(|part| self.replace(part))?;
        Ok(kind)
    }

    fn operation(&mut self, operation: &mut Operation, span: Span) -> Unfolding<()> {
        if let Callee::Value(callee) = &mut operation.callee {
            self.replace(callee)?;
        }
        let has_list = operation.operands.iter().any(|&operand| self.rule[operand].is_list());
        let (mut operands, mut places) = (Vec::new(), Vec::new());
        for &operand in &operation.operands {
            places.push(operands.len());
            operands.extend(self.copy(operand)?);
        }
        places.push(operands.len());
        operation.operands = operands;
        for annotation in std::mem::take(&mut operation.annotations) {
            let Place::Operand(written) = annotation.place else {
                operation.annotations.push(annotation);
                continue;
            };
            for index in places[written]..places[written + 1] {
                operation.annotations.push(Annotation { place: Place::Operand(index), ..annotation.clone() });
            }
        }
        if let Some(successors) = &mut operation.successors {
            *successors = self.all(successors)?;
        }
        if has_list && !operation.operands.iter().any(|operand| self.nodes[operand.index()].is_list()) {
            let (least, most) = operation.signature().unwrap_or(Signature::Call).arity();
            let given = operation.operands.len();
            if given > most || given < least && operation.signature() != Some(Signature::Alloca) {
                return Err(error(span, wrong_count(&operation.title(), given.clamp(least, most), given)));
            }
        }
        Ok(())
    }
}
