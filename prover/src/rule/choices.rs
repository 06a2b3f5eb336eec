//! The cases of a variant: each choice of the types, and of the properties that bear on types.

use dsl::{Class, Datum, NodeId, Op, Operation, Property, Type};

use super::case::{Case, signature_of};
use super::samples;
use super::usual::{Breadth, Usual};
use super::variant::Variant;
use crate::layout::Layout;
use crate::value::MAX_LANES;
use crate::verdict::{Gap, unmodelled};

/// How many choices one variant may have at each breadth.
const BUDGETS: [(Breadth, usize); 3] = [(Breadth::Full, 200), (Breadth::Few, 400), (Breadth::Fewest, 2000)];
/// Most choices end in a conflict, so the search gets this many steps for each case of its budget.
const STEPS_PER_CASE: usize = 30;

pub(super) fn cases<'f>(variant: &'f Variant<'f>) -> Result<Vec<Case<'f>>, Gap> {
    let starts = samples::with_facts(Case::new(variant, Layout::Wide))?;
    for (breadth, budget) in BUDGETS {
        let usual = Usual::new(variant, breadth);
        let (mut done, mut open) = (Vec::new(), starts.clone());
        for _ in 0..budget * STEPS_PER_CASE {
            let Some(mut case) = open.pop() else { return samples::with_the_rest(done) };
            if !case.solve(false) {
                continue;
            }
            match case.choices(&usual)? {
                Some(choices) => open.extend(choices.into_iter().rev()),
                None => {
                    let mut narrow = case.clone();
                    narrow.known.layout = Layout::Narrow;
                    let differs = case.known.types.iter().flatten().any(Layout::matters);
                    let layouts = [Some(case), differs.then_some(narrow)].into_iter().flatten();
                    done.extend(layouts.filter_map(Case::finish));
                }
            }
            if done.len() > budget {
                break;
            }
        }
    }
    unmodelled("it leaves too many types open; write some of them")
}

impl Case<'_> {
    /// The ways to settle the next open property or type; `None` if all are settled.
    fn choices(&self, usual: &Usual) -> Result<Option<Vec<Self>>, Gap> {
        for (id, node) in self.matched() {
            let Some(operation) = node.operation() else { continue };
            let properties = operation.op.map_or(&[][..], |op| op.info().properties);
            let is_open = |&&it: &&Property| is_structural(it) && self.chosen_property(id, it).is_none();
            if let Some(&property) = properties.iter().find(is_open)
                && let Some(choices) = self.with_property(id, operation, property, usual)
            {
                return Ok(Some(choices));
            }
        }
        let is_open = |id: &NodeId| self.known.types[id.index()].is_none();
        let Some(id) = self.matched().map(|it| it.0).filter(is_open).min_by_key(|&id| self.is_derived(id))
        else {
            return Ok(None);
        };
        // A pattern on another node can be about this one's type too.
        let patterns = self.matched().flat_map(|(_, node)| &node.ascriptions).map(|(pattern, _)| pattern);
        let mut candidates = usual.candidates(patterns, &mut self.known.clone());
        candidates.retain(|ty| (Class::VALUE - Class::OTHER).admits(ty));
        if self.is_only_an_index(id) {
            candidates.retain(|ty| usual.has_index(ty));
        }
        if matches!(self.variant.op(id), Some(Op::Call | Op::Asm)) && id == self.variant.root() {
            candidates.push(Type::void());
        }
        let with = |ty: Type| {
            let mut case = self.clone();
            case.chosen.extend(Some(ty.clone()).filter(|ty| !ty.is_void()));
            case.assigned.push((id, ty));
            case
        };
        Ok(Some(candidates.into_iter().map(with).collect()))
    }

    /// Whether a node has no type written on it, and is an index, a lane's number or a count wherever it is matched.
    fn is_only_an_index(&self, id: NodeId) -> bool {
        let is_index = |user: &Operation, place: usize| match user.op {
            Some(Op::GetElementPtr | Op::ExtractElement) => place > 0,
            Some(Op::InsertElement) => place == 2,
            op => op == Some(Op::Alloca),
        };
        let is_own = |node: NodeId| self.variant.definition(node) == id;
        let mut uses = self.matched().filter_map(|(_, node)| node.operation()).flat_map(|user| {
            let places = user.operands.iter().enumerate().filter(|(_, operand)| is_own(**operand));
            places.map(move |(place, _)| is_index(user, place))
        });
        let is_typed = self.matched().any(|(name, node)| is_own(name) && !node.ascriptions.is_empty());
        !is_typed && uses.next() == Some(true) && uses.all(|is_index| is_index)
    }

    /// Whether the type of a node will follow from that of a later operand, as a mask's does.
    fn is_derived(&self, id: NodeId) -> bool {
        self.matched().filter_map(|(_, node)| node.operation()).any(|user| {
            let place = user
                .operands
                .iter()
                .position(|&it| self.variant.definition(it) == self.variant.definition(id));
            signature_of(user).zip(place).is_some_and(|(signature, place)| signature.derives(place))
        })
    }

    /// `None` until the type of the first operand is known, if the choice needs that.
    fn with_property(
        &self,
        id: NodeId,
        operation: &Operation,
        property: Property,
        usual: &Usual,
    ) -> Option<Vec<Self>> {
        let written = operation.property(property).and_then(|written| self.known.evaluate(written));
        let first = operation.operands.first().and_then(|it| self.known.types[it.index()].as_ref());
        let values = match (written.clone(), property) {
            (Some(value), Property::Indices | Property::Mask) => vec![Datum::List(value.as_list().into())],
            (Some(value), _) => vec![value],
            (None, Property::Indices) => paths(first?),
            (None, Property::Type) => usual.pointees().into_iter().map(Datum::Type).collect(),
            (None, Property::Mask) => masks(first?.lanes()?.into()),
            (None, _) => property.words().iter().map(|word| Datum::text(word)).collect(),
        };
        let with = |value: Datum| {
            let mut case = self.clone();
            if written.is_none() {
                case.chosen.extend(value.as_type().cloned());
                if property == Property::Mask {
                    case.samples.push(("a few masks".into(), Datum::Absent));
                }
            }
            case.properties.push((id, property, value));
            case
        };
        Some(values.into_iter().map(with).collect())
    }
}

fn is_structural(property: Property) -> bool {
    use Property::*;
    matches!(property, IntPredicate | FloatPredicate | Operation | Type | Indices | Mask)
}

/// Between them they pick from both ends of both operands and poison, and make vectors of three lengths.
fn masks(lanes: i64) -> Vec<Datum> {
    let lists =
        [(0..lanes).rev().collect(), vec![lanes, -1, 0, 2 * lanes - 1, lanes - 1], vec![lanes - 1, lanes]];
    lists.into_iter().map(|lanes| Datum::List(lanes.into_iter().map(Datum::int).collect())).collect()
}

/// Every list of indices into an aggregate.
fn paths(aggregate: &Type) -> Vec<Datum> {
    let mut found = Vec::new();
    for (index, field) in (0..=MAX_LANES as u64).map_while(|index| Some((index, aggregate.field(index)?))) {
        let deeper = [Datum::List([].into())].into_iter().chain(paths(field));
        found.extend(deeper.map(|rest| Datum::List([&[Datum::int(index)], rest.as_list()].concat().into())));
        if found.len() > 2 * MAX_LANES {
            break;
        }
    }
    found
}
