//! A formula over bit-vectors as the same formula over integers, where it is linear.
//!
//! Reordering 64-bit sums, as every rule about addresses does, takes z3 seconds bit by bit and
//! milliseconds as arithmetic. Each bit-vector becomes its unsigned value.

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use crate::term::{Head, Sort, Term, Terms, parts};

/// Narrower sums are quicker bit by bit.
const MIN_WIDTH: u32 = 32;

struct Integers<'t> {
    terms: &'t Terms,
}

/// A formula that is satisfiable exactly if `formula` is; `None` if it is not linear, or has no wide sum.
pub(crate) fn translate(formula: Term<'_>) -> Option<Term<'_>> {
    let parts = parts(&[formula]);
    let is_sum =
        |term: &Term<'_>| matches!(term.head(), Head::Function(name) if ["bvadd", "bvsub"].contains(&&*name));
    parts.iter().find(|term| is_sum(term) && term.width() >= MIN_WIDTH)?;
    let (terms, mut done) = (formula.terms(), FxHashMap::default());
    let integers = Integers { terms };
    let mut bounds = terms.bool(true);
    for part in parts {
        let arguments: Vec<_> = part.arguments().iter().map(|argument| done[argument]).collect();
        let translated = match (part.head(), part.sort()) {
            (_, Sort::Float { .. }) => return None,
            (Head::Function(name), _) => integers.function(&name, part, &arguments)?,
            _ if !arguments.is_empty() => return None,
            (_, Sort::Bool) => part,
            (Head::Constant(value), _) => terms.constant(value, Sort::Int),
            _ => {
                let value = terms.variable(Sort::Int);
                bounds = bounds
                    & integers.zero().compare("<=", value)
                    & value.compare("<", integers.power(part.width()));
                value
            }
        };
        done.insert(part, translated);
    }
    Some(bounds & done[&formula])
}

impl<'t> Integers<'t> {
    fn zero(&self) -> Term<'t> {
        self.terms.constant(UBig::ZERO, Sort::Int)
    }

    fn power(&self, exponent: u32) -> Term<'t> {
        self.terms.constant(UBig::ONE << exponent as usize, Sort::Int)
    }

    fn signed(&self, value: Term<'t>, width: u32) -> Term<'t> {
        value.compare("<", self.power(width - 1)).select(value, value.binary("-", self.power(width)))
    }

    /// The unsigned reading of a value that is above `-2^width` and below `2^width`.
    fn unsigned(&self, value: Term<'t>, width: u32) -> Term<'t> {
        value.compare("<", self.zero()).select(value.binary("+", self.power(width)), value)
    }

    fn function(&self, name: &str, original: Term<'t>, arguments: &[Term<'t>]) -> Option<Term<'t>> {
        let (width, from) = (original.width(), original.arguments()[0].width());
        let words: Vec<_> = name.trim_matches(['(', '_', ' ', ')']).split(' ').collect();
        Some(match (&words[..], arguments) {
            (["not" | "and" | "or" | "xor" | "="], _) => self.terms.apply(name, Sort::Bool, arguments),
            (["ite"], &[condition, yes, no]) => condition.select(yes, no),
            (["bvadd"], &[a, b]) => self.unsigned(a.binary("+", b).binary("-", self.power(width)), width),
            (["bvsub"], &[a, b]) => self.unsigned(a.binary("-", b), width),
            (["bvmul"], &[a, b]) => {
                a.value().or(b.value())?;
                a.binary("*", b).binary("mod", self.power(width))
            }
            (["zero_extend", _], &[a]) => a,
            (["sign_extend", _], &[a]) => self.unsigned(self.signed(a, from), width),
            (["concat"], &[high, low]) => high.binary("*", self.power(width - from)).binary("+", low),
            (["extract", high, low], &[a]) => {
                let (high, low): (u32, u32) = (high.parse().ok()?, low.parse().ok()?);
                let lower = if high + 1 == from { a } else { a.binary("mod", self.power(high + 1)) };
                match low {
                    0 => lower,
                    _ if width == 1 => lower.compare("<", self.power(low)).select(self.zero(), self.power(0)),
                    _ => lower.binary("div", self.power(low)),
                }
            }
            ([order], &[a, b]) => {
                let (sign, relation) = order.strip_prefix("bv")?.split_at_checked(1)?;
                let relations = [("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")];
                let (_, relation) = relations.into_iter().find(|row| row.0 == relation)?;
                let [a, b] = [a, b].map(|it| if sign == "s" { self.signed(it, from) } else { it });
                a.compare(relation, b)
            }
            _ => return None,
        })
    }
}
