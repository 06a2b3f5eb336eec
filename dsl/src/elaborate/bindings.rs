//! Which names a match is sure to bind, and how specific it is.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Elaborated, Elaborator};
use crate::annotation::Annotation;
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::rule::{Callee, Node, NodeId, NodeKind, Specificity, VarId};

/// A set of small numbers.
#[derive(Clone, Default)]
pub(super) struct Bits(SmallVec<[u64; 2]>);

impl Bits {
    pub(super) fn contains(&self, index: usize) -> bool {
        self.0.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    fn insert(&mut self, index: usize) {
        while self.0.len() <= index / 64 {
            self.0.push(0);
        }
        self.0[index / 64] |= 1 << (index % 64);
    }

    fn combine(&mut self, other: &Bits, operator: fn(u64, u64) -> u64) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (index, word) in self.0.iter_mut().enumerate() {
            *word = operator(*word, other.0.get(index).copied().unwrap_or(0));
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Bound {
    nodes: Bits,
    pub(super) variables: Bits,
    specificity: Specificity,
}

impl Bound {
    pub(super) fn has_node(&self, node: NodeId) -> bool {
        self.nodes.contains(node.index())
    }

    pub(super) fn add_node(&mut self, node: NodeId) {
        self.nodes.insert(node.index());
    }

    pub(super) fn add_variable(&mut self, variable: VarId) {
        self.variables.insert(variable.index());
    }

    pub(super) fn specificity(&self) -> Specificity {
        self.specificity
    }

    /// Adds what matching `node` binds. `choices` remembers that for each set of alternatives.
    fn add_match(&mut self, nodes: &[Node], id: NodeId, choices: &mut FxHashMap<NodeId, Bound>) {
        if self.has_node(id) {
            return;
        }
        self.add_node(id);
        let node = &nodes[id.index()];
        node.ascriptions.iter().for_each(|(ty, _)| self.add_pattern(ty));
        match &node.kind {
            NodeKind::Either(alternatives) => {
                if !choices.contains_key(&id) {
                    let each = alternatives.iter().map(|&alternative| {
                        let mut bound = Bound::default();
                        bound.add_match(nodes, alternative, choices);
                        bound
                    });
                    let common = each.reduce(Bound::intersection).unwrap_or_default();
                    choices.insert(id, common);
                }
                return self.extend(&choices[&id]);
            }
            NodeKind::Number(number) => self.add_pattern(number),
            NodeKind::Special(_) | NodeKind::Global(_) => self.specificity.details += 1,
            NodeKind::Block(_) => self.specificity.operations += 1,
            NodeKind::Edge { kind, .. } => {
                self.specificity.operations += 1;
                self.specificity.details += u32::from(kind.is_some());
            }
            NodeKind::Operation(operation) => {
                self.specificity.operations += 1;
                self.specificity.details +=
                    operation.flags.bits().count_ones() + u32::from(operation.op.is_some());
                self.specificity.details += match &operation.callee {
                    Callee::Named(callee) if !callee.name.has_wildcard() && !callee.name.captures() => 2,
                    Callee::Named(_) | Callee::Containing(_) => 1,
                    _ => 0,
                };
                let properties = operation.properties.iter().map(|(_, value)| value);
                properties.chain(&operation.more_flags).for_each(|pattern| self.add_pattern(pattern));
                let states_something = |annotation: &&Annotation| {
                    annotation.implied().is_none()
                        || annotation.value.as_ref().is_none_or(|it| details(it) > 0)
                };
                self.specificity.details +=
                    operation.annotations.iter().filter(states_something).count() as u32;
            }
            _ => {}
        }
        node.for_each_expression(|pattern| pattern.binders(&mut |variable| self.add_variable(variable)));
        node.for_each_child(|child| self.add_match(nodes, child, choices));
    }

    /// A variable alone states nothing; each fixed part of a type or a property is one detail.
    fn add_pattern(&mut self, pattern: &Expr) {
        pattern.binders(&mut |variable| self.add_variable(variable));
        self.specificity.details += details(pattern);
    }

    fn intersection(mut self, other: Bound) -> Bound {
        self.nodes.combine(&other.nodes, |a, b| a & b);
        self.variables.combine(&other.variables, |a, b| a & b);
        Bound { specificity: self.specificity.min(other.specificity), ..self }
    }

    fn extend(&mut self, other: &Bound) {
        self.nodes.combine(&other.nodes, |a, b| a | b);
        self.variables.combine(&other.variables, |a, b| a | b);
        self.specificity.operations =
            self.specificity.operations.saturating_add(other.specificity.operations);
        self.specificity.details = self.specificity.details.saturating_add(other.specificity.details);
    }
}

fn details(pattern: &Expr) -> u32 {
    match pattern {
        Expr::Any | Expr::Var(_) | Expr::Splice(_) => 0,
        // `<4 x float>` says more than `<N x float>`, and `i32` more than `i{N}`.
        Expr::Const(datum) if let Some(ty) = datum.as_type() => match ty.kind() {
            crate::TypeKind::Vector { .. } | crate::TypeKind::Array { .. } => 4,
            _ => 2,
        },
        Expr::Make(_, parts) => 1 + parts.iter().map(details).sum::<u32>(),
        _ => 1,
    }
}

impl Elaborator<'_, '_> {
    /// Notes what matching `node` binds, then checks that every variable read so far is bound.
    pub(super) fn settle_match(&mut self, node: NodeId) -> Elaborated<()> {
        self.find_captures(node);
        self.bound.add_match(&self.nodes, node, &mut FxHashMap::default());
        self.check_needed()
    }

    pub(super) fn check_needed(&mut self) -> Elaborated<()> {
        let unbound =
            self.needed.iter().find(|(variable, _)| !self.bound.variables.contains(variable.index()));
        let Some(&(variable, span)) = unbound else {
            self.needed.clear();
            return Ok(());
        };
        let name = &self.variables[variable.index()].name;
        if let Some(error) = self.ended.iter().find_map(|ended| self.used_after_end(name, span, ended.frame))
        {
            return Err(error);
        }
        let bound =
            self.variables.iter().enumerate().filter(|(index, _)| self.bound.variables.contains(*index));
        let mut known: Vec<&str> = bound.map(|(_, variable)| &*variable.name).collect();
        known.sort_unstable();
        known.dedup();
        let error = Diagnostic::error(span, format!("`{name}` is not bound by the match"));
        Err(match known.len() {
            0 => error.help(format!("bind it in the match, as in `%x: {name}`")),
            _ => error.help(format!("the match binds `{}`", known.join("`, `"))),
        })
    }
}
