//! IEEE 754 arithmetic on floats that are taken apart, rounding to even.
//!
//! A significand is only as wide as its operation made it, and keeps its place when it is rounded.
//! So a product of two extended `bfloat`s is the very term that their narrow product is made from.

use dashu_int::IBig;

use crate::term::{Format, Term};

/// 6.5 is the significand `1101` with the exponent 2, and so is `110100`.
#[derive(Clone, Copy)]
pub(super) struct Number<'t> {
    /// At most one of these three holds, and then the exponent and the significand mean nothing.
    pub(super) nan: Term<'t>,
    pub(super) infinite: Term<'t>,
    pub(super) zero: Term<'t>,
    pub(super) negative: Term<'t>,
    /// The sign of a number that is not zero. `nsz` leaves it alone, so that one adder serves all its choices.
    below_zero: Term<'t>,
    /// Signed, and without a bias.
    pub(super) exponent: Term<'t>,
    /// Its top bit is set, even for a denormal. Before rounding, its last bit can stand for all that follow.
    significand: Term<'t>,
}

fn sum<'t>(a: Term<'t>, b: Term<'t>) -> Term<'t> {
    let [a, b] = a.aligned(b, 1);
    a + b
}

fn difference<'t>(a: Term<'t>, b: Term<'t>) -> Term<'t> {
    let [a, b] = a.aligned(b, 1);
    a - b
}

fn less<'t>(a: Term<'t>, b: Term<'t>) -> Term<'t> {
    let [a, b] = a.aligned(b, 0);
    a.compare("bvslt", b)
}

fn either<'t>(condition: Term<'t>, yes: Term<'t>, no: Term<'t>) -> Term<'t> {
    let [yes, no] = yes.aligned(no, 0);
    condition.select(yes, no)
}

/// An unsigned integer as a signed one.
fn natural(bits: Term<'_>) -> Term<'_> {
    bits.resize(bits.width() + 1, false)
}

/// Appends zeros up to `width`.
fn padded(bits: Term<'_>, width: u32) -> Term<'_> {
    if bits.width() >= width { bits } else { bits.above(bits.terms().bits(0, width - bits.width())) }
}

/// The amount, which must not be negative, for a shift of `width` bits. One that is too great stays so.
fn shift_amount(amount: Term<'_>, width: u32) -> Term<'_> {
    let needed = width.next_power_of_two().ilog2().min(width - 1);
    let low = amount.resize(needed, false).resize(width, false);
    amount.fits(needed, false).select(low, low.like(width))
}

/// One step of a long division: whether the divisor goes into the remainder, and what is left.
fn reduce<'t>(remainder: Term<'t>, divisor: Term<'t>) -> (Term<'t>, Term<'t>) {
    let left = natural(remainder) - divisor.resize(remainder.width() + 1, false);
    let goes = !left.is_negative();
    (goes, goes.select(left.slice(0, remainder.width()), remainder))
}

impl<'t> Number<'t> {
    fn int(self, value: impl Into<i64>) -> Term<'t> {
        let value = value.into();
        self.nan.terms().bits(value, (value.unsigned_abs() | 1).ilog2() + 2)
    }

    fn is_ordinary(self) -> Term<'t> {
        !(self.nan | self.infinite | self.zero)
    }

    /// Shifts up `digits`, whose top bit counts two to the `exponent`.
    fn with_digits(self, digits: Term<'t>, exponent: Term<'t>) -> Self {
        let (zeros, significand) = digits.normalised();
        Number { exponent: difference(exponent, natural(zeros)), ..self }.with_significand(significand)
    }

    /// The same, for digits with at most one leading zero.
    fn with_near_digits(self, digits: Term<'t>, exponent: Term<'t>) -> Self {
        let short = !digits.is_negative();
        let shifted = padded(digits.slice(0, digits.width() - 1), digits.width());
        Number { exponent: difference(exponent, natural(short.to_bit())), ..self }
            .with_significand(short.select(shifted, digits))
    }

    fn with_significand(self, digits: Term<'t>) -> Self {
        let one = digits.terms().bits(1, 1);
        let significand =
            if digits.width() == 1 { one } else { one.above(digits.slice(0, digits.width() - 1)) };
        Number { significand, ..self }
    }

    pub(super) fn unpack(bits: Term<'t>, format: Format) -> Self {
        let (stored, fraction) =
            (bits.slice(format.fraction, format.exponent), bits.slice(0, format.fraction));
        let (negative, bias) = (bits.is_negative(), format.bias());
        let exponent = natural(stored) - natural(stored).like(bias);
        let normal = Number {
            nan: stored.is(-1) & !fraction.is(0),
            infinite: stored.is(-1) & fraction.is(0),
            zero: stored.is(0) & fraction.is(0),
            negative,
            below_zero: negative,
            exponent,
            significand: bits.terms().bits(1, 1).above(fraction),
        };
        let denormal = normal.with_digits(fraction, normal.int(-bias));
        Self::select(stored.is(0), denormal, normal).within(format)
    }

    /// The bits of a number that the format can hold. Those of a NaN mean nothing.
    pub(super) fn pack(self, format: Format) -> Term<'t> {
        let digits = padded(self.significand, format.fraction + 1);
        let shortfall = difference(self.int(1 - format.bias()), self.exponent);
        let denormal = less(self.exponent, self.int(1 - format.bias()));
        let shifted = digits.binary("bvlshr", shift_amount(shortfall, digits.width()));
        let fraction = denormal.select(shifted, digits).slice(0, format.fraction);
        let stored = sum(self.exponent, self.int(format.bias())).resize(format.exponent, true);
        let stored =
            self.infinite.select(stored.like(-1), (self.zero | denormal).select(stored.like(0), stored));
        let fraction = (self.infinite | self.zero).select(fraction.like(0), fraction);
        self.negative.to_bit().above(stored).above(fraction)
    }

    /// Narrows the exponent of a number that the format can hold.
    fn within(self, format: Format) -> Self {
        Number { exponent: self.exponent.resize(format.exponent + 1, true), ..self }
    }

    pub(super) fn of_integer(bits: Term<'t>, signed: bool) -> Self {
        let (bits, never) = (bits.unextended(signed), bits.terms().bool(false));
        let (negative, digits) = if signed { (bits.is_negative(), bits.magnitude()) } else { (never, bits) };
        let number = Number {
            nan: never,
            infinite: never,
            zero: digits.is(0),
            negative,
            below_zero: negative,
            exponent: digits,
            significand: digits,
        };
        number.with_digits(digits, number.int(digits.width() - 1))
    }

    pub(super) fn select(condition: Term<'t>, yes: Self, no: Self) -> Self {
        let width = yes.significand.width().max(no.significand.width());
        Number {
            nan: condition.select(yes.nan, no.nan),
            infinite: condition.select(yes.infinite, no.infinite),
            zero: condition.select(yes.zero, no.zero),
            negative: condition.select(yes.negative, no.negative),
            below_zero: condition.select(yes.below_zero, no.below_zero),
            exponent: either(condition, yes.exponent, no.exponent),
            ..yes
        }
        .with_significand(condition.select(padded(yes.significand, width), padded(no.significand, width)))
    }

    pub(super) fn negated(self) -> Self {
        Number { negative: !self.negative, below_zero: !self.below_zero, ..self }
    }

    pub(super) fn absolute(self) -> Self {
        let never = self.nan.terms().bool(false);
        Number { negative: never, below_zero: never, ..self }
    }

    pub(super) fn with_zero_flipped(self, flips: Term<'t>) -> Self {
        Number { negative: self.negative ^ (self.zero & flips), ..self }
    }

    pub(super) fn round(self, format: Format) -> Self {
        let (terms, precision) = (self.nan.terms(), format.fraction + 1);
        // From the top: a bit to carry into, the digits that a normal number keeps, the next one, and
        // whether any follow.
        let digits = padded(self.significand, precision + 2);
        let excess = digits.width() - precision - 1;
        let sticky = !digits.slice(0, excess).is(0);
        let digits = natural(digits.slice(excess, precision + 1).above(sticky.to_bit()));
        let width = digits.width();

        let least = self.int(1 - format.bias());
        let shortfall = shift_amount(difference(least, self.exponent), width);
        let lost =
            less(self.exponent, least).select(!digits.like(-4).binary("bvshl", shortfall), digits.like(3));
        let after_half = natural(lost.slice(1, width - 1));
        let unit = lost.slice(0, width - 1).above(terms.bits(1, 1)) & !lost;
        let up = !(digits & lost & !after_half).is(0) & !(digits & (after_half | unit)).is(0);
        let rounded = ((digits | lost) + up.to_bit().resize(width, false)) & !lost;

        let exponent = sum(self.exponent, natural(rounded.slice(width - 1, 1)));
        let half_of_least = self.int(1 - format.bias() - i64::from(precision));
        let vanishes = less(self.exponent, half_of_least) | rounded.slice(width - 2, 2).is(0);
        Number {
            zero: self.zero | self.is_ordinary() & vanishes,
            infinite: self.infinite | self.is_ordinary() & less(self.int(format.bias()), exponent),
            exponent,
            ..self
        }
        .with_significand(rounded.slice(2, precision))
        .within(format)
    }

    /// Exact.
    pub(super) fn times(self, other: Self) -> Self {
        let width = self.significand.width() + other.significand.width();
        let product = self.significand.resize(width, false) * other.significand.resize(width, false);
        let nan = self.nan | other.nan | (self.infinite & other.zero | self.zero & other.infinite);
        Number {
            nan,
            infinite: !nan & (self.infinite | other.infinite),
            zero: !nan & (self.zero | other.zero),
            negative: self.negative ^ other.negative,
            below_zero: self.below_zero ^ other.below_zero,
            ..self
        }
        .with_near_digits(product, sum(sum(self.exponent, other.exponent), self.int(1)))
    }

    /// Exact enough to be rounded to `format`, as are `over` and `root`.
    pub(super) fn plus(self, other: Self, format: Format) -> Self {
        let width = self.significand.width().max(other.significand.width()).max(format.fraction + 1) + 3;
        let [a, b] = [self, other].map(|it| Number { significand: padded(it.significand, width), ..it });
        let [a_size, b_size] = a.exponent.aligned(b.exponent, 0);
        let swap = a_size.above(a.significand).compare("bvslt", b_size.above(b.significand));
        let (large, small) = (Self::select(swap, b, a), Self::select(swap, a, b));

        let gap = shift_amount(difference(large.exponent, small.exponent), width);
        let sticky = !(small.significand & !gap.like(-1).binary("bvshl", gap)).is(0);
        let addend = natural(small.significand.binary("bvlshr", gap) | sticky.to_bit().resize(width, false));
        let subtracts = a.below_zero ^ b.below_zero;
        let carry = subtracts.to_bit().resize(width + 1, false);
        let digits = natural(large.significand) + subtracts.select(!addend, addend) + carry;
        let total = large.with_digits(digits, sum(large.exponent, self.int(1)));
        let total = Self::select(self.zero, other, Self::select(other.zero, self, total));

        let nan = a.nan | b.nan | a.infinite & b.infinite & subtracts;
        let zero = a.zero & b.zero | a.is_ordinary() & b.is_ordinary() & digits.is(0);
        let below_zero = a.infinite.select(a.below_zero, b.infinite.select(b.below_zero, total.below_zero));
        let negative = zero.select(a.negative & b.negative, below_zero);
        Number { nan, infinite: !nan & (a.infinite | b.infinite), zero, negative, below_zero, ..total }
    }

    /// Both significands at one width, with a bit to spare.
    fn operands_of_division(self, other: Self) -> [Term<'t>; 2] {
        let width = self.significand.width().max(other.significand.width());
        [self, other].map(|it| natural(padded(it.significand, width)))
    }

    /// Goes digit by digit, so that a narrow quotient is the start of a wide one.
    pub(super) fn over(self, other: Self, format: Format) -> Self {
        let [dividend, divisor] = self.operands_of_division(other);
        let (first, mut left) = reduce(dividend, divisor);
        let mut digits = first.to_bit();
        for _ in 0..format.fraction + 2 {
            let digit;
            (digit, left) = reduce(left.shifted_up(1), divisor);
            digits = digits.above(digit.to_bit());
        }
        let nan = self.nan | other.nan | self.zero & other.zero | self.infinite & other.infinite;
        Number {
            nan,
            infinite: !nan & (self.infinite | other.zero),
            zero: !nan & (self.zero | other.infinite),
            negative: self.negative ^ other.negative,
            below_zero: other.zero.select(other.negative, other.below_zero) ^ self.below_zero,
            ..self
        }
        .with_near_digits(digits.above((!left.is(0)).to_bit()), difference(self.exponent, other.exponent))
    }

    /// C's `fmod`, which is exact. It takes a step for each exponent of the format.
    pub(super) fn modulo(self, other: Self, format: Format) -> Self {
        let [dividend, divisor] = self.operands_of_division(other);
        let gap = difference(self.exponent, other.exponent);
        let mut left = reduce(dividend, divisor).1;
        for step in 0..2 * format.bias() + i64::from(format.fraction) {
            left = less(self.int(step), gap).select(reduce(left.shifted_up(1), divisor).1, left);
        }
        let rest =
            Number { zero: left.is(0), ..self }.with_digits(left.slice(0, left.width() - 1), other.exponent);
        let rest = Self::select(self.zero | other.infinite | gap.is_negative(), self, rest);
        let nan = self.nan | other.nan | self.infinite | other.zero;
        Number { nan, infinite: nan.terms().bool(false), zero: !nan & rest.zero, ..rest }
    }

    /// Goes digit by digit, as `over` does.
    pub(super) fn root(self, format: Format) -> Self {
        let (terms, count) = (self.nan.terms(), format.fraction + 2);
        // An odd exponent gives a factor of two to the radicand, which then lies between 1 and 4.
        let doubled = padded(self.significand, self.significand.width() + 1);
        let radicand = padded(self.exponent.bit(0).select(doubled, natural(self.significand)), 2 * count);
        let pair = |index: u32| radicand.slice(2 * (count - 1 - index), 2);
        let (mut digits, mut left) = (terms.bits(1, 1), pair(0) - terms.bits(1, 2));
        for index in 1..count {
            let (digit, rest) = reduce(left.above(pair(index)), digits.above(terms.bits(1, 2)));
            digits = digits.above(digit.to_bit());
            // What is left is at most twice the root so far.
            left = rest.slice(0, digits.width() + 1);
        }
        let nan = self.nan | self.below_zero & !self.zero;
        Number {
            nan,
            infinite: !nan & self.infinite,
            exponent: self.exponent.slice(1, self.exponent.width() - 1),
            significand: digits.above((!left.is(0)).to_bit()),
            ..self
        }
    }

    /// Times two to the signed `power`, or to a smaller one that takes any number out of the format too.
    pub(super) fn scaled(self, power: Term<'t>, format: Format) -> Self {
        let (power, width) = (power.unextended(true), format.exponent + 2);
        let most = power.terms().bits((IBig::ONE << (width as usize - 1)) - 1, width);
        let held = power
            .fits(width, true)
            .select(power.resize(width, true), power.is_negative().select(!most, most));
        Number { exponent: sum(self.exponent, held), ..self }
    }

    /// The same digits, between a half and one.
    pub(super) fn fraction(self) -> Self {
        Number { exponent: self.int(-1), ..self }
    }
}
