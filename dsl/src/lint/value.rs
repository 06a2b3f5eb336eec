//! The values of an example, and what two descriptions of one value say together.

use super::annotations::States;
use crate::annotation::{Annotation, Place};
use crate::datum::Datum;
use crate::expr::Expr;
use crate::flags::Flags;
use crate::id;
use crate::inheritance::Likeness;
use crate::name::meet_names;
use crate::op::{Op, Traits};
use crate::property::{Property, swapped_predicate};
use crate::rule::{Callee, EdgeKind, Node, NodeId, NodeKind, Operation, Special};
use crate::types::Type;

id! {
    /// A value of an example.
    pub(super) struct ValueId
}

#[derive(Clone)]
pub(super) struct Value {
    pub(super) kind: Kind,
    pub(super) ty: Option<Type>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Unknown,
    /// Any number of operands.
    Rest,
    /// All the operands of a phi, whose every entry is like this value.
    Entries(ValueId),
    /// It has turned out to be this other value.
    Same(ValueId),
    Number(Option<Datum>),
    Special(Special),
    Global(String),
    /// With the one block, or the edge's two.
    BlockOrEdge(Option<EdgeKind>, Vec<ValueId>),
    Instruction(Instruction),
}

#[derive(Clone, PartialEq)]
pub(super) struct Instruction {
    pub(super) op: Option<Op>,
    /// With `*` for what is not known.
    pub(super) callee: Option<String>,
    pub(super) flags: Flags,
    /// The values that each property can have. One that is not here can have any.
    pub(super) properties: Vec<(Property, Vec<Datum>)>,
    /// One that is not here can be in any state.
    pub(super) annotations: Vec<States>,
    pub(super) operands: Vec<ValueId>,
    pub(super) successors: Option<Vec<ValueId>>,
    pub(super) commutative: bool,
}

impl Kind {
    /// What a node of a match says of its value. `value` names the values of its parts.
    pub(super) fn of(node: &Node, value: impl Fn(NodeId) -> ValueId) -> Kind {
        match &node.kind {
            NodeKind::Entries(entries) => Kind::Entries(value(entries.each)),
            _ if node.is_list() => Kind::Rest,
            NodeKind::Number(number) => Kind::Number(number.constant().cloned()),
            NodeKind::Special(special) => Kind::Special(*special),
            NodeKind::Global(name) => Kind::Global(name.outline()),
            NodeKind::Block(block) => Kind::BlockOrEdge(None, vec![value(*block)]),
            NodeKind::Edge { kind, from, to } => Kind::BlockOrEdge(*kind, vec![value(*from), value(*to)]),
            NodeKind::Operation(operation) => Kind::Instruction(Instruction::of(operation, value)),
            _ => Kind::Unknown,
        }
    }

    /// Whether both are constants, and one constant.
    pub(super) fn is_same_constant(&self, other: &Kind) -> bool {
        let is_null = |kind: &Kind| match kind {
            Kind::Number(Some(number)) => {
                same_number(number, &Datum::int(0)) || *number == Datum::Bool(false)
            }
            _ => matches!(kind, Kind::Special(Special::Null | Special::Nothing)),
        };
        match (self, other) {
            (Kind::Number(Some(a)), Kind::Number(Some(b))) => same_number(a, b),
            (Kind::Special(a), Kind::Special(b)) if a == b => true,
            _ => is_null(self) && is_null(other),
        }
    }
}

/// `0.0` is not `-0.0`, and `nan` is itself.
fn same_number(a: &Datum, b: &Datum) -> bool {
    let negative = |number: &Datum| number.to_string().starts_with('-');
    a == b || a.compare(b).is_some_and(|order| order.is_eq()) && negative(a) == negative(b)
}

impl Instruction {
    pub(super) fn of(operation: &Operation, value: impl Fn(NodeId) -> ValueId) -> Instruction {
        let choices = |(property, pattern): &(Property, Expr)| {
            let choices =
                if let Expr::OneOf(several) = pattern { several } else { std::slice::from_ref(pattern) };
            Some((*property, choices.iter().map(|it| it.constant().cloned()).collect::<Option<_>>()?))
        };
        let defaults = implied(operation).map(|property| (property, vec![property.default()]));
        let values = |nodes: &Vec<NodeId>| nodes.iter().map(|&node| value(node)).collect();
        let callee = match &operation.callee {
            Callee::Named(callee) => Some(callee.name.outline()),
            Callee::Matched(glob) => Some(glob.pattern()),
            _ => None,
        };
        Instruction {
            op: operation.op,
            callee,
            flags: operation.flags,
            properties: operation.properties.iter().filter_map(choices).chain(defaults).collect(),
            annotations: operation.annotations.iter().map(States::of).collect(),
            operands: values(&operation.operands),
            successors: operation.successors.as_ref().map(values),
            commutative: operation.is_commutative(),
        }
    }

    /// A symbol without an operand says nothing of what it is passed, returns or holds.
    pub(super) fn is_bare_symbol(&self) -> bool {
        self.operands.is_empty() && self.op.is_some_and(|op| op.is(Traits::SYMBOL))
    }

    pub(super) fn choices(&self, wanted: Property) -> Option<&[Datum]> {
        self.properties.iter().find(|(property, _)| *property == wanted).map(|(_, choices)| &choices[..])
    }

    pub(super) fn states(&self, annotation: &Annotation) -> Option<&States> {
        self.annotations.iter().find(|states| states.is_about(annotation))
    }

    /// The same instruction with its first two operands exchanged, if it commutes.
    pub(super) fn swapped(&self) -> Option<Instruction> {
        self.commutative.then(|| self.with_operands_swapped())
    }

    pub(super) fn with_operands_swapped(&self) -> Instruction {
        let mut swapped = self.clone();
        if swapped.operands.len() >= 2 {
            swapped.operands.swap(0, 1);
        }
        for (_, choices) in swapped.properties.iter_mut().filter(|(property, _)| property.is_predicate()) {
            choices.iter_mut().for_each(|predicate| *predicate = swapped_predicate(predicate));
        }
        for states in &mut swapped.annotations {
            if let Place::Operand(index @ (0 | 1)) = &mut states.place {
                *index = 1 - *index;
            }
        }
        swapped
    }

    /// An instruction that is both, with the operands of `self`.
    pub(super) fn meet(&self, other: &Instruction) -> Option<Instruction> {
        if self.op.zip(other.op).is_some_and(|(a, b)| a != b) {
            return None;
        }
        let is_symbol = |it: &Instruction| it.op.is_some_and(|op| op.is(Traits::SYMBOL));
        if is_symbol(self) != is_symbol(other) {
            return None;
        }
        let callee = match (&self.callee, &other.callee) {
            (Some(a), Some(b)) => Some(meet_names(a, b)?.into()),
            (a, b) => a.clone().or(b.clone()),
        };
        let mut both =
            Instruction { op: self.op.or(other.op), callee, flags: self.flags | other.flags, ..self.clone() };
        for (property, choices) in &other.properties {
            match both.properties.iter_mut().find(|known| known.0 == *property) {
                Some((_, known)) if *property == Property::Name => {
                    let meet =
                        |(a, b): (&Datum, &Datum)| meet_names(a.as_text()?, b.as_text()?).map(Datum::text);
                    *known = known
                        .iter()
                        .flat_map(|a| choices.iter().map(move |b| (a, b)))
                        .filter_map(meet)
                        .collect();
                }
                Some((_, known)) => {
                    known.retain(|it| choices.iter().any(|choice| choice.as_list() == it.as_list()))
                }
                None => both.properties.push((*property, choices.clone())),
            }
        }
        if !other.annotations.iter().all(|states| States::meet(&mut both.annotations, states)) {
            return None;
        }
        both.properties.iter().all(|(_, choices)| !choices.is_empty()).then_some(both)
    }
}

/// The properties that are off because they are left out: a plain `load` is not atomic, unless it is a term
/// that is like the root.
pub(super) fn implied(operation: &Operation) -> impl Iterator<Item = Property> {
    let is_access =
        matches!(operation.op, Some(Op::Load | Op::Store)) && operation.likeness == Likeness::Never;
    [Property::Ordering, Property::Volatile]
        .into_iter()
        .filter(move |&it| is_access && operation.property(it).is_none())
}
