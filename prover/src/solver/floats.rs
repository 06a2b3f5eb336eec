//! A formula over floats as the same formula over bit-vectors.
//!
//! z3 can do this itself, but its circuits are several times as large, and share nothing between formats.
//! The functions are those of SMT-LIB, and these:
//!
//! | Function | Result |
//! |---|---|
//! | `fp.flip_zero x c` | `x`, negated if it is zero and `c` holds |
//! | `fp.mod x y` | C's `fmod` |
//! | `fp.scale x n` | C's `ldexp` |
//! | `fp.fraction x` | The first result of C's `frexp` |
//! | `fp.exponent x` | The exponent of the first digit of `x`, if it has one |

use rustc_hash::FxHashMap;

use super::number::Number;
use crate::term::{Format, Sort, Term, parts};

/// A float in both its forms. Only the one that is read reaches z3.
#[derive(Clone, Copy)]
struct Float<'t> {
    number: Number<'t>,
    /// Any bits for a NaN.
    bits: Term<'t>,
}

#[derive(Default)]
struct Translation<'t> {
    floats: FxHashMap<Term<'t>, Float<'t>>,
    others: FxHashMap<Term<'t>, Term<'t>>,
}

/// `root` must not be a float itself.
pub(super) fn translate(root: Term<'_>) -> Term<'_> {
    let mut translation = Translation::default();
    for part in parts(&[root]) {
        if let Sort::Float(format) = part.sort() {
            let float = translation.float(part, format);
            translation.floats.insert(part, float);
        } else {
            let other = translation.other(part);
            translation.others.insert(part, other);
        }
    }
    translation.others[&root]
}

impl<'t> Float<'t> {
    fn exactly(number: Number<'t>, format: Format) -> Self {
        Float { number, bits: number.pack(format) }
    }

    /// A number with the magnitude of this float.
    fn signed_as(self, number: Number<'t>) -> Self {
        Float { number, bits: number.negative.to_bit().above(self.magnitude()) }
    }

    fn magnitude(self) -> Term<'t> {
        self.bits.slice(0, self.bits.width() - 1)
    }

    fn equals(self, other: Self) -> Term<'t> {
        let (a, b) = (self.number, other.number);
        !(a.nan | b.nan) & (a.zero & b.zero | self.bits.equals(other.bits))
    }

    fn is_below(self, other: Self) -> Term<'t> {
        let (a, b) = (self.number, other.number);
        let smaller = |x: Self, y: Self| x.magnitude().compare("bvult", y.magnitude());
        let below = a.negative.select(!b.negative | smaller(other, self), !b.negative & smaller(self, other));
        !(a.nan | b.nan) & !(a.zero & b.zero) & below
    }
}

impl<'t> Translation<'t> {
    fn arguments(&self, term: Term<'t>) -> (Vec<Float<'t>>, Vec<Term<'t>>) {
        let arguments = term.arguments();
        let floats = arguments.iter().filter_map(|it| self.floats.get(it).copied()).collect();
        (floats, arguments.iter().filter_map(|it| self.others.get(it).copied()).collect())
    }

    fn float(&self, term: Term<'t>, format: Format) -> Float<'t> {
        let (name, (floats, others)) = (term.function().unwrap_or_default(), self.arguments(term));
        let exact = match (&*name, &floats[..], &others[..]) {
            ("ite", &[yes, no], &[condition]) => {
                let number = Number::select(condition, yes.number, no.number);
                return Float { number, bits: condition.select(yes.bits, no.bits) };
            }
            ("fp.neg", [x], _) => return x.signed_as(x.number.negated()),
            ("fp.abs", [x], _) => return x.signed_as(x.number.absolute()),
            ("fp.flip_zero", [x], &[flips]) => return x.signed_as(x.number.with_zero_flipped(flips)),
            ("fp.fraction", [x], _) => return Float::exactly(x.number.fraction(), format),
            ("fp.add RNE", [a, b], _) => a.number.plus(b.number, format),
            ("fp.mul RNE", [a, b], _) => a.number.times(b.number),
            ("fp.div RNE", [a, b], _) => a.number.over(b.number, format),
            ("fp.fma RNE", [a, b, c], _) => a.number.times(b.number).plus(c.number, format),
            ("fp.sqrt RNE", [x], _) => x.number.root(format),
            ("fp.mod", [a, b], _) => a.number.modulo(b.number, format),
            ("fp.scale", [x], &[power]) => x.number.scaled(power, format),
            (_, [], &[bits]) if *name == format.conversion("to_fp") => {
                return Float { number: Number::unpack(bits, format), bits };
            }
            (_, [], &[bits]) if *name == format.rounding("to_fp") => Number::of_integer(bits, true),
            (_, [], &[bits]) if *name == format.rounding("to_fp_unsigned") => Number::of_integer(bits, false),
            (_, [x], []) if *name == format.rounding("to_fp") => match term.arguments()[0].sort() {
                Sort::Float(from) if format.holds(from) => return Float::exactly(x.number, format),
                _ => x.number,
            },
            _ => unreachable!("`{name}` is no function that gives a float"),
        };
        Float::exactly(exact.round(format), format)
    }

    fn other(&self, term: Term<'t>) -> Term<'t> {
        let (floats, others) = self.arguments(term);
        match (&*term.function().unwrap_or_default(), &floats[..]) {
            (_, []) => term.with_arguments(&others),
            ("fp.to_ieee_bv", [x]) => x.bits,
            ("fp.exponent", [x]) => x.number.exponent.resize(term.width(), true),
            ("fp.isNaN", [x]) => x.number.nan,
            ("fp.isInfinite", [x]) => x.number.infinite,
            ("fp.isZero", [x]) => x.number.zero,
            ("fp.isNegative", [x]) => x.number.negative & !x.number.nan,
            ("fp.eq", &[a, b]) => a.equals(b),
            ("fp.lt", &[a, b]) => a.is_below(b),
            (name, _) => unreachable!("`{name}` is no function of floats"),
        }
    }
}

#[cfg(test)]
mod tests {
    use easy_smt::Response;

    use super::*;
    use crate::solver::{Method, Script, Solver};
    use crate::term::Terms;

    const NARROW: Format = Format { exponent: 3, fraction: 2 };
    const MIDDLE: Format = Format { exponent: 4, fraction: 3 };
    const WIDE: Format = Format { exponent: 4, fraction: 6 };
    /// Holds any product of two `NARROW` numbers, plus a third.
    const EXACT: Format = Format { exponent: 5, fraction: 16 };

    #[track_caller]
    fn assert_agrees(term: Term<'_>) {
        assert_translates_to(term, term);
    }

    /// Asks z3 for an input at which the translation differs from `wanted` in z3's own theory of floats.
    #[track_caller]
    fn assert_translates_to<'t>(term: Term<'t>, wanted: Term<'t>) {
        let terms = term.terms();
        let agrees = match term.sort() {
            Sort::Float(format) => {
                let bits = translate(terms.apply("fp.to_ieee_bv", Sort::Bits(format.width()), &[term]));
                let is_same = wanted.equals(terms.apply(&format.conversion("to_fp"), term.sort(), &[bits]));
                let is_nan = wanted.test("fp.isNaN");
                is_nan.equals(translate(term.test("fp.isNaN"))) & (is_nan | is_same)
            }
            _ => wanted.equals(translate(term)),
        };
        let mut script = Script::default();
        let differs = script.print(!agrees);
        let response = Solver::new(0).check(&script, &differs, Method::Any, 0).unwrap();
        assert_eq!(response, Response::Unsat, "{:?} at {}", term.function(), term.sort());
    }

    #[test]
    fn small_formats_agree_with_z3_at_every_input() {
        let terms = Terms::default();
        let input = |format: Format| {
            let bits = terms.variable(Sort::Bits(format.width()));
            terms.apply(&format.conversion("to_fp"), Sort::Float(format), &[bits])
        };
        let convert = |name, to: Format, from| terms.apply(&to.rounding(name), Sort::Float(to), &[from]);
        for format in [NARROW, MIDDLE] {
            let [a, b] = [format; 2].map(input);
            for name in ["fp.add RNE", "fp.mul RNE", "fp.div RNE"] {
                assert_agrees(a.binary(name, b));
                // An operand that was computed, or widened, has another inner form than one that was read.
                assert_agrees(a.binary("fp.mul RNE", a).binary(name, b.unary("fp.neg")));
                assert_agrees(convert("to_fp", WIDE, a).binary(name, convert("to_fp", WIDE, b)));
            }
            ["fp.sqrt RNE", "fp.neg", "fp.abs"].into_iter().for_each(|name| assert_agrees(a.unary(name)));
            ["fp.eq", "fp.lt"].into_iter().for_each(|name| assert_agrees(a.compare(name, b)));
            for from in [NARROW, MIDDLE, WIDE] {
                assert_agrees(convert("to_fp", format, input(from)));
            }
            for name in ["to_fp", "to_fp_unsigned"] {
                assert_agrees(convert(name, format, terms.variable(Sort::Bits(9))));
            }
        }
        // z3 4.8.12's own `fp.fma` is wrong in formats this small.
        let operands = [NARROW; 3].map(input);
        let [a, b, c] = operands.map(|it| convert("to_fp", EXACT, it));
        let fused = convert("to_fp", NARROW, a.binary("fp.mul RNE", b).binary("fp.add RNE", c));
        assert_translates_to(terms.apply("fp.fma RNE", Sort::Float(NARROW), &operands), fused);
    }
}
