//! Conditions on unknowns, and whether they can hold.

use rustc_hash::FxHashMap;

use crate::datum::Datum;
use crate::expr::Operator;
use crate::rule::FactId;
use crate::types::TypeKind;

/// The assignments that are tried for one condition.
const MAX_ASSIGNMENTS: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Unknown {
    Fact(FactId),
    /// Something about the IR or made of several unknowns, by a hash of the question.
    Question(u64),
}

#[derive(Clone)]
pub(super) enum Condition {
    Known(bool),
    Test(Unknown, Operator, Datum),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

type Assignment = FxHashMap<Unknown, Datum>;

impl Condition {
    pub(super) fn is_true(unknown: Unknown) -> Condition {
        Condition::Test(unknown, Operator::Eq, Datum::Bool(true))
    }

    pub(super) fn negated(self) -> Condition {
        Condition::Not(Box::new(self))
    }

    /// Whether some values of the unknowns make it true. If there are too many to try, it is taken to.
    pub(super) fn can_hold(&self) -> bool {
        let mut candidates = FxHashMap::<Unknown, Vec<Datum>>::default();
        self.for_each_test(&mut |unknown, datum| {
            candidates.entry(unknown).or_default().extend(around(datum))
        });
        for values in candidates.values_mut() {
            values.sort();
            values.dedup();
        }
        let mut pending = vec![Assignment::default()];
        for _ in 0..MAX_ASSIGNMENTS {
            let Some(assignment) = pending.pop() else { return false };
            match self.decide(&assignment) {
                Decision::Is(true) => break,
                Decision::Is(false) => {}
                Decision::Awaits(unknown) => {
                    for value in &candidates[&unknown] {
                        let mut further = assignment.clone();
                        further.insert(unknown, value.clone());
                        pending.push(further);
                    }
                }
            }
        }
        true
    }

    /// Whether it is the same for all IR.
    pub(super) fn is_about_facts(&self) -> bool {
        let mut only_facts = true;
        self.for_each_test(&mut |unknown, _| only_facts &= matches!(unknown, Unknown::Fact(_)));
        only_facts
    }

    fn for_each_test(&self, visit: &mut impl FnMut(Unknown, &Datum)) {
        match self {
            Condition::Known(_) => {}
            Condition::Test(unknown, _, datum) => visit(*unknown, datum),
            Condition::Not(inner) => inner.for_each_test(visit),
            Condition::All(parts) | Condition::Any(parts) => {
                parts.iter().for_each(|it| it.for_each_test(visit))
            }
        }
    }

    fn decide(&self, assignment: &Assignment) -> Decision {
        match self {
            Condition::Known(value) => Decision::Is(*value),
            Condition::Test(unknown, operator, datum) => match assignment.get(unknown) {
                Some(value) => Decision::Is(operator.apply(value, datum).is_true()),
                None => Decision::Awaits(*unknown),
            },
            Condition::Not(inner) => match inner.decide(assignment) {
                Decision::Is(value) => Decision::Is(!value),
                open => open,
            },
            Condition::All(parts) => decide_among(parts, false, assignment),
            Condition::Any(parts) => decide_among(parts, true, assignment),
        }
    }
}

enum Decision {
    Is(bool),
    Awaits(Unknown),
}

/// One part with the `decisive` value settles the whole, even if others are open.
fn decide_among(parts: &[Condition], decisive: bool, assignment: &Assignment) -> Decision {
    let mut awaited = None;
    for part in parts {
        match part.decide(assignment) {
            Decision::Is(value) if value == decisive => return Decision::Is(decisive),
            Decision::Is(_) => {}
            Decision::Awaits(unknown) => awaited = awaited.or(Some(unknown)),
        }
    }
    awaited.map_or(Decision::Is(!decisive), Decision::Awaits)
}

/// Values that give every outcome of a comparison with `datum`: itself and its nearest neighbours.
fn around(datum: &Datum) -> Vec<Datum> {
    let others = match datum {
        Datum::Bool(value) => vec![Datum::Bool(!value)],
        Datum::Int(value) => vec![Datum::Int(value - 1), Datum::Int(value + 1)],
        Datum::Decimal(text) if let Ok(value) = text.parse::<f64>() => {
            [value.next_down(), value.next_up()].map(|near| Datum::Decimal(format!("{near:?}").into())).into()
        }
        Datum::Version(parts) => {
            vec![Datum::Version([0].into()), Datum::Version([&parts[..], &[0, 0, 0, 1]].concat().into())]
        }
        Datum::Type(_) => vec![Datum::Type(TypeKind::Other("".into()).into())],
        Datum::List(_) => vec![Datum::List([Datum::Absent].into())],
        _ => vec![Datum::text("\0")],
    };
    [vec![datum.clone()], others].concat()
}
