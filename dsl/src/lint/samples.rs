//! An example at each of some sample types: the usual ones, odd ones, and those that its rules mention.

use std::collections::BTreeSet;

use super::example::{Example, Match};
use super::value::{Kind, Value, ValueId};
use crate::datum::Datum;
use crate::expr::{Expr, World};
use crate::literal;
use crate::name::{Name, covers_name};
use crate::rule::{Callee, NodeId, NodeKind, Rule};
use crate::types::{Class, Float, Type, TypeKind};
use crate::typing::Typing;

/// The numbers in a rule that are tried as widths, lanes and address spaces.
const MAX_NUMBERS: usize = 6;

pub(super) struct Samples(Vec<Type>);

impl Samples {
    pub(super) fn new(rules: &[&Rule]) -> Samples {
        let (mut mentioned, mut numbers) = (BTreeSet::new(), BTreeSet::<u32>::new());
        let mut note = |expr: &Expr| {
            for datum in expr.constant().map(Datum::as_list).unwrap_or_default() {
                mentioned.extend(datum.as_type().cloned());
                numbers.extend(datum.to::<u32>().filter(|number| (1..1 << 16).contains(number)));
            }
        };
        for rule in rules {
            let ascriptions = rule.nodes.iter().flat_map(|node| &node.ascriptions);
            let clauses = rule.guard.iter().flat_map(|guard| &guard.clauses);
            ascriptions.chain(clauses).for_each(|(expr, _)| expr.walk(&mut note));
        }
        for name in rules.iter().filter_map(|rule| rule.modelled()) {
            mentioned.extend(name.outline().split(['.', '_']).filter_map(Type::demangle));
        }
        let (int, float) = (Type::int(32), Type::from(TypeKind::Float(Float::Single)));
        let mut types: Vec<Type> = [32, 64, 16, 8, 1, 3, 128, 256].map(Type::int).into();
        types.extend(
            [Float::Single, Float::Double, Float::Half, Float::BFloat, Float::Quad]
                .map(|it| TypeKind::Float(it).into()),
        );
        types.extend([Type::ptr(0), Type::ptr(1)].into_iter().chain(mentioned));
        for number in numbers.into_iter().take(MAX_NUMBERS) {
            types.extend([Type::int(number), Type::int(number + 1), Type::ptr(number)]);
            types.extend([&int, &float].map(|lane| Type::vector(number, lane.clone())));
        }
        let lanes = types.iter().filter(|ty| Class::SCALAR.admits(ty));
        types.extend(lanes.map(|lane| Type::vector(4, lane.clone())).collect::<Vec<_>>());
        types.extend(
            [&int, &float]
                .map(|it| TypeKind::Vector { lanes: 2, scalable: true, element: it.clone() }.into()),
        );
        types
            .extend([TypeKind::Array { len: 2, element: int.clone() }.into(), Type::tuple(vec![int, float])]);
        let mut seen = BTreeSet::new();
        types.retain(|ty| Class::VALUE.admits(ty) && seen.insert(ty.clone()));
        Samples(types)
    }

    /// The example with a type for each value. Each sample is tried first for all the types that are
    /// free, and then for the first of them alone, with the others different.
    pub(super) fn apply<'r>(&self, example: &Example<'r>) -> impl Iterator<Item = Example<'r>> {
        let (start, mut seen) = (Solver::new(example), BTreeSet::new());
        let plans = (0..2).flat_map(|stride| (0..self.0.len()).map(move |first| (first, stride)));
        plans.filter_map(move |(first, stride)| self.complete(start.clone()?, first, stride)).filter(
            move |typed| seen.insert(typed.values.iter().map(|value| value.ty.clone()).collect::<Vec<_>>()),
        )
    }

    fn complete<'r>(&self, mut solver: Solver<'r>, mut first: usize, stride: usize) -> Option<Example<'r>> {
        while let Some((value, class)) = solver.untyped() {
            let in_turn = self.0.iter().cycle().skip(first).take(self.0.len());
            solver = in_turn.filter(|ty| class.admits(ty)).find_map(|ty| {
                let mut attempt = solver.clone();
                attempt.example.values[value.index()].ty = Some(ty.clone());
                attempt.settle().map(|()| attempt)
            })?;
            first += stride;
        }
        solver.example.with_computed_names()
    }
}

/// The typings of an example's rules, kept in step through its values.
#[derive(Clone)]
struct Solver<'r> {
    example: Example<'r>,
    typings: Vec<Typing<'r>>,
}

impl<'r> Solver<'r> {
    fn new(example: &Example<'r>) -> Option<Self> {
        let typing = |it: &Match<'r>| Typing::new(&it.rule.nodes, it.rule.variables.len());
        let mut solver =
            Solver { typings: example.matches.iter().map(typing).collect(), example: example.clone() };
        solver.settle().map(|()| solver)
    }

    fn settle(&mut self) -> Option<()> {
        let typed = |example: &Example<'_>| example.values.iter().filter(|value| value.ty.is_some()).count();
        loop {
            let before = typed(&self.example);
            for (index, typing) in self.typings.iter_mut().enumerate() {
                let mut found = self.example.matches[index].clone();
                self.example.solve(typing, &mut found)?;
                self.example.matches[index] = found;
            }
            if typed(&self.example) == before {
                return Some(());
            }
        }
    }

    /// The first value that needs a type, and what it can be.
    fn untyped(&self) -> Option<(ValueId, Class)> {
        let example = &self.example;
        let nodes = example.matches.iter().zip(&self.typings).flat_map(|(found, typing)| {
            found.bound().map(|(node, value)| (example.find(value), typing.class_of(node)))
        });
        nodes.into_iter().find(|&(value, class)| {
            let Value { kind, ty } = &example[value];
            ty.is_none()
                && class.intersects(Class::VALUE)
                && !matches!(kind, Kind::Rest | Kind::Entries(_) | Kind::BlockOrEdge(..))
        })
    }
}

impl<'r> Example<'r> {
    /// Tells a typing the types of its rule's values, and the values what follows. `None` on a conflict.
    pub(super) fn solve(&mut self, typing: &mut Typing<'_>, found: &mut Match<'_>) -> Option<()> {
        let bound: Vec<_> = found.bound().map(|(node, value)| (node, self.find(value))).collect();
        for &(node, value) in &bound {
            self[value].ty.iter().try_for_each(|ty| typing.assign(node, ty)).ok()?;
        }
        let active: Vec<NodeId> = bound.iter().map(|(node, _)| *node).collect();
        typing.solve(&active, &mut found.variables).ok()?;
        for (node, value) in bound {
            let Some(ty) = typing.type_of(node) else { continue };
            if self.values[value.index()].ty.get_or_insert_with(|| ty.clone()) != ty {
                return None;
            }
        }
        active.into_iter().all(|node| can_hold_number(found, node, typing)).then_some(())
    }

    /// Spells the callees that depend on types. `None` if one is not the name that another rule wants.
    fn with_computed_names(mut self) -> Option<Self> {
        for mut found in self.matches.clone() {
            for (node, value) in found.bound().collect::<Vec<_>>() {
                let value = self.find(value);
                if let Some(Callee::Named(callee)) = found.rule[node].operation().map(|it| &it.callee)
                    && let Name::Computed(spelling, _) = &callee.name
                    && let Datum::Text(name) = spelling.evaluate(&mut found.variables)
                    && let Kind::Instruction(call) = &mut self.values[value.index()].kind
                {
                    let wanted = call.callee.replace(name.to_string())?;
                    if !covers_name(&wanted, &name) {
                        return None;
                    }
                }
            }
        }
        Some(self)
    }
}

/// A computed integer that does not fit its type matches nothing, and builds nothing.
fn can_hold_number(found: &mut Match<'_>, node: NodeId, typing: &Typing<'_>) -> bool {
    let (NodeKind::Number(number), Some(ty)) = (&found.rule[node].kind, typing.type_of(node)) else {
        return true;
    };
    let is_known = number.is_decided_by(|variable| found.variables.variable(variable).is_some());
    match number.evaluate(&mut found.variables) {
        value @ Datum::Int(_) if is_known => literal::encode(&value, ty).is_some(),
        _ => true,
    }
}
