//! The least IR that one rule matches, or that two match at one root.

use std::ops::Index;

use super::value::{Instruction, Kind, Value, ValueId};
use crate::expr::Variables;
use crate::name::meet_names;
use crate::rule::{NodeId, NodeKind, Rule};

/// The alternatives and operand orders that are tried for one rule. They multiply.
const MAX_BRANCHES: usize = 256;

#[derive(Clone, Default)]
pub(super) struct Example<'r> {
    pub(super) values: Vec<Value>,
    /// How each of the rules that it was made for matches it.
    pub(super) matches: Vec<Match<'r>>,
}

#[derive(Clone)]
pub(super) struct Match<'r> {
    pub(super) rule: &'r Rule,
    /// For each node, its value if it takes part.
    pub(super) values: Vec<Option<ValueId>>,
    pub(super) variables: Variables,
}

impl<'r> Match<'r> {
    pub(super) fn new(rule: &'r Rule) -> Self {
        Match {
            rule,
            values: vec![None; rule.nodes.len()],
            variables: Variables(vec![None; rule.variables.len()]),
        }
    }

    pub(super) fn bound(&self) -> impl Iterator<Item = (NodeId, ValueId)> {
        self.values.iter().enumerate().filter_map(|(index, value)| Some((NodeId::new(index), (*value)?)))
    }
}

#[derive(Clone, Copy)]
enum Task {
    Open(NodeId),
    Merge(ValueId, ValueId),
}

/// One way to go on.
#[derive(Default)]
struct Way {
    /// A value, and what it becomes.
    change: Option<(ValueId, Kind)>,
    tasks: Vec<Task>,
}

impl Way {
    fn doing(tasks: impl IntoIterator<Item = Task>) -> Way {
        Way { change: None, tasks: tasks.into_iter().collect() }
    }
}

impl Index<ValueId> for Example<'_> {
    type Output = Value;

    fn index(&self, value: ValueId) -> &Value {
        &self.values[self.find(value).index()]
    }
}

impl<'r> Example<'r> {
    /// One example for each choice of alternatives. `None` if there are too many.
    pub(super) fn of(rule: &'r Rule) -> Option<Vec<Example<'r>>> {
        Example::default().narrowed(rule)
    }

    /// What the terms of a rule say whatever it matches, and the instructions that it may build.
    pub(super) fn of_terms(rule: &'r Rule) -> (Example<'r>, Vec<ValueId>) {
        let (mut example, mut found, mut instructions) = (Example::default(), Match::new(rule), Vec::new());
        for (index, node) in rule.nodes.iter().enumerate() {
            let kind = Kind::of(node, |part| ValueId::new(part.index()));
            if (rule.is_term(NodeId::new(index)) || rule.repeats_root())
                && matches!(kind, Kind::Instruction(_))
            {
                instructions.push(ValueId::new(index));
            }
            found.values[index] = Some(ValueId::new(index));
            example.values.push(Value { kind, ty: None });
        }
        example.matches.push(found);
        (example, instructions)
    }

    pub(super) fn find(&self, mut value: ValueId) -> ValueId {
        while let Kind::Same(other) = self.values[value.index()].kind {
            value = other;
        }
        value
    }

    pub(super) fn root(&self) -> ValueId {
        self.find(ValueId::new(self.matches[0].rule.root.node.index()))
    }

    /// The least examples that `rule` matches too, at the same root. `None` if there are too many.
    pub(super) fn narrowed(&self, rule: &'r Rule) -> Option<Vec<Example<'r>>> {
        let (mut first, base) = (self.clone(), self.values.len());
        let value = |node: NodeId| ValueId::new(base + node.index());
        first.values.extend(rule.nodes.iter().map(|node| Value { kind: Kind::of(node, value), ty: None }));
        first.matches.push(Match::new(rule));
        let tasks = vec![Task::Open(rule.root.node), Task::Merge(first.root(), value(rule.root.node))];

        let (mut found, mut pending, mut branches) = (Vec::new(), vec![(first, tasks)], 0);
        while let Some((mut example, mut tasks)) = pending.pop() {
            let ways = match tasks.pop() {
                Some(Task::Open(node)) => example.open(node, value),
                Some(Task::Merge(a, b)) => example.merge(a, b),
                None => {
                    if example.is_acyclic() {
                        found.push(example);
                    }
                    continue;
                }
            };
            branches += ways.len().saturating_sub(1);
            if branches > MAX_BRANCHES {
                return None;
            }
            let copies = std::iter::repeat_n((example, tasks), ways.len());
            for ((mut example, mut tasks), way) in copies.zip(ways) {
                if let Some((value, kind)) = way.change {
                    example.values[value.index()].kind = kind;
                }
                tasks.extend(way.tasks);
                pending.push((example, tasks));
            }
        }
        found.reverse();
        Some(found)
    }

    fn open(&mut self, node: NodeId, value: impl Fn(NodeId) -> ValueId) -> Vec<Way> {
        let Match { rule, values, .. } = self.matches.last_mut().expect("a rule is being added");
        if values[node.index()].replace(value(node)).is_some() {
            return vec![Way::default()];
        }
        let becomes = |part: &NodeId| [Task::Open(*part), Task::Merge(value(node), value(*part))];
        match &rule[node].kind {
            NodeKind::Either(choices) => choices.iter().map(|choice| Way::doing(becomes(choice))).collect(),
            NodeKind::All(parts) => vec![Way::doing(parts.iter().flat_map(becomes))],
            _ => vec![Way::doing(rule[node].children().into_iter().map(Task::Open))],
        }
    }

    /// Makes `b` the same value as `a`.
    fn merge(&mut self, a: ValueId, b: ValueId) -> Vec<Way> {
        let (a, b) = (self.find(a), self.find(b));
        if a == b {
            return vec![Way::default()];
        }
        let other = std::mem::replace(&mut self.values[b.index()].kind, Kind::Same(a));
        let (kind, tasks) = match (&self[a].kind, &other) {
            (Kind::Instruction(first), Kind::Instruction(second)) => {
                let mut orders = vec![second.clone()];
                if !self.have_constant_in_one_place(first, second) {
                    orders.extend(second.swapped());
                }
                let orders = orders.into_iter().filter(|second| !self.meet_in_constants(first, second));
                let ways = orders.filter_map(|second| self.merge_instructions(first, &second));
                return ways
                    .map(|(both, tasks)| Way { change: Some((a, Kind::Instruction(both))), tasks })
                    .collect();
            }
            (Kind::BlockOrEdge(first, blocks), Kind::BlockOrEdge(second, others))
                if blocks.len() == others.len() && first.zip(*second).is_none_or(|(a, b)| a == b) =>
            {
                (
                    Kind::BlockOrEdge(first.or(*second), blocks.clone()),
                    pair(blocks.iter(), others.iter()).collect(),
                )
            }
            (Kind::Global(first), Kind::Global(second)) if let Some(name) = meet_names(first, second) => {
                (Kind::Global(name.into()), Vec::new())
            }
            (Kind::Unknown, kind) | (kind, Kind::Unknown) => (kind.clone(), Vec::new()),
            (Kind::Number(None), kind @ Kind::Number(_)) | (kind @ Kind::Number(_), Kind::Number(None)) => {
                (kind.clone(), Vec::new())
            }
            (first, second) if first.is_same_constant(second) => (first.clone(), Vec::new()),
            _ => return Vec::new(),
        };
        vec![Way { change: Some((a, kind)), tasks }]
    }

    fn merge_instructions(&self, a: &Instruction, b: &Instruction) -> Option<(Instruction, Vec<Task>)> {
        let mut both = a.meet(b)?;
        if a.is_bare_symbol() || b.is_bare_symbol() {
            both.operands = [&a.operands[..], &b.operands].concat();
            return Some((both, Vec::new()));
        }
        let mut tasks = self.align(&a.operands, &b.operands)?;
        if let (Some(first), Some(second)) = (self.first_entry(a), self.first_entry(b))
            && a.operands.iter().chain(&b.operands).any(|&it| matches!(self[it].kind, Kind::Entries(_)))
        {
            tasks.push(Task::Merge(first, second));
        }
        if a.operands.iter().any(|&operand| self.is_rest(operand)) {
            both.operands.clone_from(&b.operands);
        }
        if let (Some(a), Some(b)) = (&a.successors, &b.successors) {
            tasks.extend(self.align(a, b)?);
        }
        Some((both, tasks))
    }

    /// The value of the first entry of a phi, if the example has one for it.
    fn first_entry(&self, phi: &Instruction) -> Option<ValueId> {
        let first = *phi.operands.first()?;
        match self[first].kind {
            Kind::Entries(each) => Some(each),
            Kind::Rest => None,
            _ => Some(first),
        }
    }

    /// Then the other order of their operands would make both constant.
    fn have_constant_in_one_place(&self, a: &Instruction, b: &Instruction) -> bool {
        a.operands.iter().zip(&b.operands).take(2).any(|(&a, &b)| self.is_constant(a) && self.is_constant(b))
    }

    /// `add(%x, 0)` and `add(1, %y)` meet only in `add(1, 0)`, which LLVM folds.
    fn meet_in_constants(&self, a: &Instruction, b: &Instruction) -> bool {
        let (&[a0, a1, ..], &[b0, b1, ..]) = (&a.operands[..], &b.operands[..]) else { return false };
        let constants = [a0, a1, b0, b1].map(|operand| self.is_constant(operand));
        a.commutative
            && b.commutative
            && matches!(constants, [true, false, false, true] | [false, true, true, false])
    }

    pub(super) fn is_constant(&self, value: ValueId) -> bool {
        matches!(self[value].kind, Kind::Number(_) | Kind::Special(_))
    }

    pub(super) fn is_rest(&self, value: ValueId) -> bool {
        matches!(self[value].kind, Kind::Rest | Kind::Entries(_))
    }

    /// Pairs two lists of operands from each end, as far as a `..` in either.
    fn align(&self, a: &[ValueId], b: &[ValueId]) -> Option<Vec<Task>> {
        let fixed = |value: &&ValueId| !self.is_rest(**value);
        let (least_a, least_b) = (a.iter().filter(fixed).count(), b.iter().filter(fixed).count());
        if least_a == a.len() && least_b > least_a || least_b == b.len() && least_a > least_b {
            return None;
        }
        let from_start = pair(a.iter().take_while(fixed), b.iter().take_while(fixed));
        Some(
            from_start
                .chain(pair(a.iter().rev().take_while(fixed), b.iter().rev().take_while(fixed)))
                .collect(),
        )
    }

    /// `add(%x, %x)` and `add(%y, fneg(%y))` could only both match a value that is its own operand.
    fn is_acyclic(&self) -> bool {
        let operands = |value: usize| match &self.values[value].kind {
            Kind::Instruction(instruction) => &instruction.operands[..],
            _ => &[],
        };
        let mut users = vec![0usize; self.values.len()];
        (0..users.len()).flat_map(operands).for_each(|&operand| users[self.find(operand).index()] += 1);
        let mut unused: Vec<usize> = (0..users.len()).filter(|&value| users[value] == 0).collect();
        while let Some(value) = unused.pop() {
            for operand in operands(value).iter().map(|&operand| self.find(operand).index()) {
                users[operand] -= 1;
                if users[operand] == 0 {
                    unused.push(operand);
                }
            }
        }
        users.iter().all(|&count| count == 0)
    }
}

fn pair<'v>(
    a: impl Iterator<Item = &'v ValueId>,
    b: impl Iterator<Item = &'v ValueId>,
) -> impl Iterator<Item = Task> {
    a.zip(b).map(|(a, b)| Task::Merge(*a, *b))
}
