//! A formula over bit-vectors as the same formula over integers.
//!
//! Reordering 64-bit sums takes z3 seconds bit by bit, and a 64-bit product is beyond it. As
//! arithmetic, both often take milliseconds. A bit-vector becomes any integer with the same low
//! bits, and is brought into range only where its value matters.

use dashu_int::ops::{BitTest, PowerOfTwo};
use dashu_int::{IBig, UBig};
use rustc_hash::FxHashMap;

use crate::term::{Head, Sort, Term, Terms, parts};

/// Narrower arithmetic is quicker bit by bit.
const MIN_WIDTH: u32 = 16;
/// Repeated products would double the size of their bounds each time.
const MAX_BOUND_BITS: usize = 1024;

const OPERATIONS: [&str; 5] = ["bvadd", "bvsub", "bvmul", "bvudiv", "bvurem"];

/// An integer and its bounds, or a boolean.
#[derive(Clone)]
struct Ranged<'t> {
    value: Term<'t>,
    least: IBig,
    most: IBig,
}

/// A formula that is satisfiable exactly if `formula` is; `None` if it has floats, bitwise
/// operations, or no wide arithmetic.
pub(crate) fn translate(formula: Term<'_>) -> Option<Term<'_>> {
    let parts = parts(&[formula]);
    let computes =
        |term: &Term<'_>| matches!(term.head(), Head::Function(name) if OPERATIONS.contains(&&*name));
    parts.iter().find(|term| computes(term) && term.width() >= MIN_WIDTH)?;
    let (terms, mut done) = (formula.terms(), FxHashMap::<_, Ranged<'_>>::default());
    let mut bounds = terms.bool(true);
    for part in parts {
        let arguments: Vec<_> = part.arguments().iter().map(|argument| done[argument].clone()).collect();
        let translated = match (part.head(), part.sort()) {
            (_, Sort::Float(_)) => return None,
            (Head::Function(name), _) => function(&name, part, &arguments)?,
            _ if !arguments.is_empty() => return None,
            (_, Sort::Bool) => Ranged::boolean(part),
            (Head::Constant(value), _) => Ranged::exactly(
                terms,
                if part.width() == 1 { value.into() } else { dsl::literal::signed(&value, part.width()) },
            ),
            _ => {
                let (value, most) = (terms.variable(Sort::Int), power(part.width()) - IBig::ONE);
                bounds = bounds
                    & integer(terms, &IBig::ZERO).compare("<=", value)
                    & value.compare("<=", integer(terms, &most));
                Ranged { value, least: IBig::ZERO, most }
            }
        };
        if translated.least.bit_len().max(translated.most.bit_len()) > MAX_BOUND_BITS {
            return None;
        }
        done.insert(part, translated);
    }
    Some(bounds & done[&formula].value)
}

fn power(exponent: u32) -> IBig {
    IBig::ONE << exponent as usize
}

fn integer<'t>(terms: &'t Terms, value: &IBig) -> Term<'t> {
    match UBig::try_from(value.clone()) {
        Ok(natural) => terms.constant(natural, Sort::Int),
        Err(_) => integer(terms, &-value).unary("-"),
    }
}

impl<'t> Ranged<'t> {
    fn boolean(value: Term<'t>) -> Self {
        Ranged { value, least: IBig::ZERO, most: IBig::ONE }
    }

    fn exactly(terms: &'t Terms, value: IBig) -> Self {
        Ranged { value: integer(terms, &value), least: value.clone(), most: value }
    }

    fn number(&self, value: &IBig) -> Term<'t> {
        integer(self.value.terms(), value)
    }

    fn known(&self) -> Option<UBig> {
        UBig::try_from(self.least.clone()).ok().filter(|_| self.least == self.most)
    }

    /// The value of the low `width` bits.
    fn read(&self, width: u32, signed: bool) -> Self {
        let (span, least) = (power(width), if signed { -power(width - 1) } else { IBig::ZERO });
        let most = &least + &span - IBig::ONE;
        let (value, number) = (self.value, |value: &IBig| self.number(value));
        let value = match (self.least < least, self.most > most) {
            (false, false) => return self.clone(),
            _ if self.least == self.most => {
                return Ranged::exactly(
                    value.terms(),
                    dsl::literal::wrap(&(&self.least - &least), width) + least,
                );
            }
            _ if self.least < &least - &span || self.most > &most + &span => {
                value.binary("-", number(&least)).binary("mod", number(&span)).binary("+", number(&least))
            }
            (under, over) => {
                let raised =
                    value.compare("<", number(&least)).select(value.binary("+", number(&span)), value);
                let raised = if under { raised } else { value };
                if over {
                    value.compare(">", number(&most)).select(value.binary("-", number(&span)), raised)
                } else {
                    raised
                }
            }
        };
        Ranged { value, least, most }
    }

    /// Adds, subtracts or multiplies. Each has its extremes at the corners.
    fn combine(&self, function: &str, other: &Self) -> Self {
        let apply = |a: &IBig, b: &IBig| match function {
            "+" => a + b,
            "-" => a - b,
            _ => a * b,
        };
        let mut corners =
            [&self.least, &self.most].map(|a| [apply(a, &other.least), apply(a, &other.most)]).concat();
        corners.sort();
        Ranged {
            value: self.value.binary(function, other.value),
            least: corners[0].clone(),
            most: corners[3].clone(),
        }
    }

    fn shift_left(&self, amount: u32) -> Self {
        self.combine("*", &Ranged::exactly(self.value.terms(), power(amount)))
    }

    fn shift_right(&self, amount: u32) -> Self {
        let (least, most) = (&self.least >> amount as usize, &self.most >> amount as usize);
        let value = match amount {
            0 => self.value,
            _ if &least + IBig::ONE == most => {
                let bound = self.number(&(&most << amount as usize));
                self.value.compare("<", bound).select(self.number(&least), self.number(&most))
            }
            _ => self.value.binary("div", self.number(&power(amount))),
        };
        Ranged { value, least, most }
    }
}

fn function<'t>(name: &str, original: Term<'t>, arguments: &[Ranged<'t>]) -> Option<Ranged<'t>> {
    let (terms, width, first) = (original.terms(), original.width(), original.arguments()[0]);
    let from = first.width();
    let amount =
        |it: &Ranged<'t>| u32::try_from(it.read(width, false).known()?).ok().filter(|&it| it < width);
    let words: Vec<_> = name.trim_matches(['(', '_', ' ', ')']).split(' ').collect();
    Some(match (&words[..], arguments) {
        (["ite"], [condition, yes, no]) => Ranged {
            value: condition.value.select(yes.value, no.value),
            least: (&yes.least).min(&no.least).clone(),
            most: (&yes.most).max(&no.most).clone(),
        },
        _ if first.sort() == Sort::Bool => Ranged::boolean(terms.apply(
            name,
            Sort::Bool,
            &arguments.iter().map(|it| it.value).collect::<Vec<_>>(),
        )),
        (["="], [a, b]) => {
            let signed = a.least.clone().min(b.least.clone()) < IBig::ZERO;
            Ranged::boolean(a.read(from, signed).value.equals(b.read(from, signed).value))
        }
        (["bvadd"], [a, b]) => a.combine("+", b),
        (["bvsub"], [a, b]) => a.combine("-", b),
        (["bvmul"], [a, b]) => a.combine("*", b),
        (["bvudiv" | "bvurem"], [a, b]) => {
            let (a, b) = (a.read(width, false), b.read(width, false).value);
            let (function, by_zero) =
                if name == "bvudiv" { ("div", power(width) - IBig::ONE) } else { ("mod", a.most.clone()) };
            let otherwise = if name == "bvudiv" { a.number(&by_zero) } else { a.value };
            let value = b.equals(a.number(&IBig::ZERO)).select(otherwise, a.value.binary(function, b));
            Ranged { value, least: IBig::ZERO, most: by_zero }
        }
        (["bvshl"], [a, b]) => a.shift_left(amount(b)?),
        (["bvlshr" | "bvashr"], [a, b]) => a.read(width, name == "bvashr").shift_right(amount(b)?),
        (["bvneg"], [a]) => Ranged::exactly(terms, IBig::ZERO).combine("-", a),
        (["bvnot"], [a]) => Ranged::exactly(terms, IBig::NEG_ONE).combine("-", a),
        ([logic @ ("bvand" | "bvor" | "bvxor")], [a, b]) if width == 1 => {
            let [zero, one] = [IBig::ZERO, IBig::ONE].map(|it| integer(terms, &it));
            let [a, b] = [a, b].map(|it| it.read(1, false).value.equals(one));
            Ranged::boolean(a.binary(&logic[2..], b).select(one, zero))
        }
        (["bvand"], [a, b]) => {
            let low_bits = |mask: &Ranged<'t>| {
                Some(mask.known()? + UBig::ONE).filter(|it| it.is_power_of_two() && it.bit_len() > 1)
            };
            let (value, bound) =
                low_bits(b).map(|bound| (a, bound)).or(low_bits(a).map(|bound| (b, bound)))?;
            value.read(width.min(bound.bit_len() as u32 - 1), false)
        }
        (["zero_extend", _], [a]) => a.read(from, false),
        (["sign_extend", _], [a]) => a.read(from, true),
        (["concat"], [high, low]) => {
            high.shift_left(width - from).combine("+", &low.read(width - from, false))
        }
        (["extract", _, "0"], [a]) => a.clone(),
        (["extract", _, low], [a]) => a.read(from, false).shift_right(low.parse().ok()?),
        ([order], [a, b]) => {
            let (sign, relation) = order.strip_prefix("bv")?.split_at_checked(1)?;
            let relations = [("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")];
            let (_, relation) = relations.into_iter().find(|row| row.0 == relation)?;
            Ranged::boolean(
                a.read(from, sign == "s").value.compare(relation, b.read(from, sign == "s").value),
            )
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::strategy::ValueTree;
    use proptest::test_runner::TestRunner;

    use super::*;
    use crate::solver::{Answer, Effort, Solver};

    /// Only "never" is taken from the translation, so it must keep every solution. Here the
    /// solution is the value that z3 computes for a random expression, bit by bit.
    #[test]
    fn keeps_every_solution() {
        let (mut runner, mut solver) = (TestRunner::deterministic(), Solver::new(crate::DEFAULT_LIMIT));
        let edge = prop_oneof![any::<i16>(), -2..3i16, Just(i16::MIN), Just(i16::MAX)];
        let samples = ([edge.clone(), edge.clone(), edge], any::<[[u8; 3]; 5]>());
        for _ in 0..100 {
            let (inputs, steps) = samples.new_tree(&mut runner).unwrap().current();
            let terms = Terms::default();
            let [x, y] = [(); 2].map(|()| terms.variable(Sort::Bits(16)));
            let mut values = vec![x, y, x.like(inputs[2]), x + y];
            for [kind, left, right] in steps.map(|step| step.map(usize::from)) {
                let (a, b) = (values[values.len() - 1 - left % 2], values[right % values.len()]);
                let bits = right as u32 % 15 + 1;
                values.push(match kind % 14 {
                    kind @ 0..5 => a.binary(OPERATIONS[kind], b),
                    kind @ 5..8 => a.binary(["bvshl", "bvlshr", "bvashr"][kind - 5], a.like(bits)),
                    8 => a & a.like((1 << bits) - 1),
                    9 => a.slice(left as u32 % (17 - bits), bits).resize(16, left > 127),
                    10 => a.slice(0, bits).above(b.slice(bits, 16 - bits)),
                    11 => a.unary(["bvneg", "bvnot"][left % 2]),
                    12 => a
                        .slice(bits, 1)
                        .binary(["bvand", "bvor", "bvxor"][left % 3], b.slice(0, 1))
                        .resize(16, left > 127),
                    _ => a.compare(["bvslt", "bvule", "bvsge", "bvugt", "="][left % 5], b).select(a, b),
                });
            }
            let (given, result) = (x.is(inputs[0]) & y.is(inputs[1]), values[values.len() - 1] + x);
            let Ok(Answer::Example(model)) = solver.find(given, &[result], Effort::Full) else { panic!() };
            let solved = given & result.is(model[&result].clone());
            assert!(translate(solved).is_some());
            assert!(!solver.is_never_in_arithmetic(solved, 0..1).unwrap(), "{inputs:?} {steps:?}");
        }
    }
}
