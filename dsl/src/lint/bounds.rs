//! Ranges of numbers, versions or names, as far as a match or a guard narrows them.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;

use crate::datum::Datum;
use crate::expr::Operator;
use crate::name::fixed_start;

/// A datum's place in an order. Equal data have one place, and others may share it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Point {
    Least,
    Number(i64),
    Version(Arc<[u32]>),
    Text(Arc<str>),
    Greatest,
}

/// All that lies between two points, and the points themselves.
#[derive(Clone)]
pub(super) struct Bounds {
    pub(super) low: Point,
    pub(super) high: Point,
}

pub(super) fn hash(parts: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    parts.hash(&mut hasher);
    hasher.finish()
}

impl Point {
    pub(super) fn of(datum: &Datum) -> Point {
        match (datum, datum.as_list()) {
            (Datum::List(_), [only]) => Point::of(only),
            (Datum::Bool(value), _) => Point::of(&Datum::int(-i8::from(*value))),
            (Datum::Version(parts), _) => {
                let length = parts.iter().rposition(|&part| part != 0).map_or(0, |last| last + 1);
                Point::Version(parts[..length].into())
            }
            _ if let Some(number) = datum.to_f64() => {
                // The bits of a float's magnitude have its order.
                let magnitude = number.abs().to_bits() as i64;
                Point::Number(if number < 0.0 { -magnitude } else { magnitude })
            }
            _ => Point::Number(hash(datum) as i64),
        }
    }
}

impl Bounds {
    pub(super) fn exactly(point: Point) -> Bounds {
        Bounds { low: point.clone(), high: point }
    }

    pub(super) fn between(low: usize, high: usize) -> Bounds {
        Bounds { low: Point::Number(low as i64), high: Point::Number(high as i64) }
    }

    pub(super) fn around(choices: &[Datum]) -> Option<Bounds> {
        let points = choices.iter().map(Point::of);
        Some(Bounds { low: points.clone().min()?, high: points.max()? })
    }

    /// The names that an outline with `*` can stand for. An intrinsic's name stands for its overloads too.
    pub(super) fn of_name(outline: &str) -> Bounds {
        let start = fixed_start(outline);
        let low = Point::Text(start.into());
        if start.len() < outline.len() {
            Bounds { low, high: Point::Text(format!("{start}{}", char::MAX).into()) }
        } else if outline.starts_with("llvm.") {
            Bounds { low, high: Point::Text(format!("{start}.{}", char::MAX).into()) }
        } else {
            Bounds::exactly(low)
        }
    }

    /// The `x` for which `x operator limit` can hold.
    pub(super) fn of_comparison(operator: Operator, limit: Point) -> Option<Bounds> {
        match operator {
            Operator::Eq => Some(Bounds::exactly(limit)),
            Operator::Lt | Operator::Le => Some(Bounds { low: Point::Least, high: limit }),
            Operator::Gt | Operator::Ge => Some(Bounds { low: limit, high: Point::Greatest }),
            _ => None,
        }
    }

    pub(super) fn overlap(&self, other: &Bounds) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    /// Narrows these bounds by others, unless nothing would be left.
    pub(super) fn narrow(&mut self, other: Bounds) {
        if self.overlap(&other) {
            self.low = other.low.max(self.low.clone());
            self.high = other.high.min(self.high.clone());
        }
    }
}
