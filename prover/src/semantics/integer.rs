//! Integer instructions and intrinsics.

use dsl::Flags;

use super::{Instruction, Machine, Step, unknown_step};
use crate::term::Term;
use crate::value::Lane;
use crate::verdict::{Stop, unmodelled};

/// The result of `add`, `sub` or `mul` at a width that always holds it.
fn exact<'t>(operation: &str, a: Term<'t>, b: Term<'t>, signed: bool) -> Term<'t> {
    let [x, y] = if operation == "mul" { narrowest(a, b, signed) } else { [a, b] };
    let width = if operation == "mul" { 2 * x.width() } else { x.width() + 1 };
    x.resize(width, signed).binary(&format!("bv{operation}"), y.resize(width, signed))
}

/// The same two integers, at the least width that their extensions show to hold both. z3 cannot see
/// that two multipliers or dividers of different widths agree, so each is built at this one.
fn narrowest<'t>(a: Term<'t>, b: Term<'t>, signed: bool) -> [Term<'t>; 2] {
    let [a, b] = [a, b].map(|it| it.unextended(signed));
    [a, b].map(|it| it.resize(a.width().max(b.width()), signed))
}

/// The low half of a product.
fn product<'t>(a: Term<'t>, b: Term<'t>) -> Term<'t> {
    match [false, true].into_iter().find(|&signed| narrowest(a, b, signed)[0].width() < a.width()) {
        Some(signed) => exact("mul", a, b, signed).resize(a.width(), signed),
        None => a * b,
    }
}

fn wrapping<'t>(operation: &str, a: Term<'t>, b: Term<'t>) -> Term<'t> {
    if operation == "mul" { product(a, b) } else { a.binary(&format!("bv{operation}"), b) }
}

/// The quotient and the remainder, for a divisor other than 0.
fn divide<'t>(a: Term<'t>, b: Term<'t>, signed: bool) -> [Term<'t>; 2] {
    let [x, y] = narrowest(a, b, signed);
    let [dividend, divisor] = if signed { [x.magnitude(), y.magnitude()] } else { [x, y] };
    let [quotient, remainder] =
        ["bvudiv", "bvurem"].map(|it| dividend.binary(it, divisor).resize(a.width(), false));
    if !signed {
        return [quotient, remainder];
    }
    [quotient.negated_if(x.is_negative() ^ y.is_negative()), remainder.negated_if(x.is_negative())]
}

pub(super) fn overflows<'t>(operation: &str, a: Term<'t>, b: Term<'t>, signed: bool) -> Term<'t> {
    !exact(operation, a, b, signed).fits(a.width(), signed)
}

fn shift_loses_bits<'t>(a: Term<'t>, amount: Term<'t>, signed: bool) -> Term<'t> {
    !a.binary("bvshl", amount).binary(if signed { "bvashr" } else { "bvlshr" }, amount).equals(a)
}

/// The pieces of `a`, each `size` bits wide, in the opposite order.
fn reverse(a: Term<'_>, size: u32) -> Term<'_> {
    (1..a.width() / size).fold(a.slice(0, size), |high, index| high.above(a.slice(index * size, size)))
}

/// The comparison, and whether it breaks `samesign`.
pub(super) fn compare<'t>(step: &Step<'_, 't>, a: Term<'t>, b: Term<'t>) -> Result<Lane<'t>, Stop> {
    let holds = match step.property.as_text() {
        Some("eq") => a.equals(b),
        Some("ne") => !a.equals(b),
        Some(order) if dsl::INT_PREDICATES.contains(&order) => a.compare(&format!("bv{order}"), b),
        _ => return unmodelled(format!("{} is no predicate", step.property)),
    };
    Ok(Lane { bits: holds.to_bit(), poison: step.flags.has(Flags::SAMESIGN) & (a ^ b).is_negative() })
}

impl<'t> Machine<'t> {
    /// The lane's poison is only what the instruction itself makes.
    pub(super) fn integer(&mut self, step: &Step<'_, 't>) -> Result<Lane<'t>, Stop> {
        let operand = |index: usize| step.operands[index.min(step.operands.len() - 1)].bits;
        let (a, b, c) = (operand(0), operand(1), operand(2));
        let (width, never) = (a.width(), self.terms.bool(false));
        let to = step.to.bits().unwrap_or(width);
        let has = |flag| step.flags.has(flag);
        let wraps =
            |test: &dyn Fn(bool) -> Term<'t>| has(Flags::NSW) & test(true) | has(Flags::NUW) & test(false);
        let too_far = || b.compare("bvuge", b.like(width));
        let name = step.name.trim_start_matches("llvm.");
        let signed = name.starts_with('s');
        let bound = |low: Term<'t>| {
            if signed { low.select(a.top(), !a.top()) } else { low.select(a.like(0), a.like(-1)) }
        };
        let (bits, poison) = match name {
            "icmp" => return compare(step, a, b),
            "add" | "sub" | "mul" => (wrapping(name, a, b), wraps(&|signed| overflows(name, a, b, signed))),
            "udiv" | "sdiv" | "urem" | "srem" => {
                let [dividend, divisor] = [step.operands[0], step.operands[1]];
                let overflow = if signed { b.is(-1) & (dividend.poison | a.equals(a.top())) } else { never };
                self.undefined_if(divisor.poison | b.is(0) | overflow);
                let [quotient, remainder] = divide(a, b, signed);
                (
                    if name.ends_with("div") { quotient } else { remainder },
                    has(Flags::EXACT) & !remainder.is(0),
                )
            }
            "shl" => (a.binary("bvshl", b), too_far() | wraps(&|signed| shift_loses_bits(a, b, signed))),
            "lshr" | "ashr" => {
                let shifted = a.binary(&format!("bv{name}"), b);
                (shifted, too_far() | has(Flags::EXACT) & !shifted.binary("bvshl", b).equals(a))
            }
            "and" => (a & b, never),
            "or" => (a | b, has(Flags::DISJOINT) & !(a & b).is(0)),
            "xor" => (a ^ b, never),
            "trunc" => (a.slice(0, to), wraps(&|signed| !a.fits(to, signed))),
            "zext" => (a.resize(to, false), has(Flags::NNEG) & a.is_negative()),
            "sext" | "sext_or_trunc" | "zext_or_trunc" => (a.resize(to, signed), never),

            "smin" | "umin" => (a.compare(if signed { "bvslt" } else { "bvult" }, b).select(a, b), never),
            "smax" | "umax" => (a.compare(if signed { "bvslt" } else { "bvult" }, b).select(b, a), never),
            "scmp" | "ucmp" if to < 2 => return Err(Stop::Impossible),
            "scmp" | "ucmp" => {
                let less = a.compare(if signed { "bvslt" } else { "bvult" }, b);
                let [below, equal, above] = [-1, 0, 1].map(|result| self.terms.bits(result, to));
                (less.select(below, a.equals(b).select(equal, above)), never)
            }
            "abs" => (a.magnitude(), b.is(1) & a.equals(a.top())),
            "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" => {
                let exact = exact(&name[1..4], a, b, signed);
                let low = if name == "uadd.sat" { never } else { exact.is_negative() };
                (exact.fits(width, signed).select(exact.slice(0, width), bound(low)), never)
            }
            "sshl.sat" | "ushl.sat" => {
                let low = if signed { a.is_negative() } else { never };
                (shift_loses_bits(a, b, signed).select(bound(low), a.binary("bvshl", b)), too_far())
            }
            "ctpop" => (population(a).resize(width, false), never),
            "ctlz" | "cttz" => {
                let (zeros, _) = if name == "ctlz" { a } else { reverse(a, 1) }.normalised();
                (a.is(0).select(a.like(width), zeros.resize(width, false)), b.is(1) & a.is(0))
            }
            "bitreverse" => (reverse(a, 1), never),
            "bswap" if width % 16 == 0 => (reverse(a, 8), never),
            "bswap" => return Err(Stop::Impossible),
            "fshl" | "fshr" => {
                let amount = c.binary("bvurem", c.like(width)).resize(2 * width, false);
                let (shift, low) = if name == "fshl" { ("bvshl", width) } else { ("bvlshr", 0) };
                (a.above(b).binary(shift, amount).slice(low, width), never)
            }
            _ => return unknown_step(step),
        };
        Ok(Lane { bits, poison })
    }

    /// The results, then whether each overflowed.
    pub(super) fn with_overflow(&self, it: &Instruction<'t>) -> Vec<Lane<'t>> {
        let (sign, operation) = it.name["llvm.".len()..][..4].split_at(1);
        let lane = |(a, b): (&Lane<'t>, &Lane<'t>)| {
            let poison = a.poison | b.poison;
            let result = Lane { bits: wrapping(operation, a.bits, b.bits), poison };
            (result, Lane { bits: overflows(operation, a.bits, b.bits, sign == "s").to_bit(), poison })
        };
        let (results, overflowed): (Vec<_>, Vec<_>) =
            it.operands[0].lanes.iter().zip(&it.operands[1].lanes).map(lane).unzip();
        [results, overflowed].concat()
    }
}

/// The number of ones, as a tree of sums that are no wider than they need be.
fn population(a: Term<'_>) -> Term<'_> {
    let (width, half) = (a.width(), a.width().next_power_of_two() / 2);
    if width == 1 {
        return a;
    }
    let [low, high] = [a.slice(0, half), a.slice(half, width - half)].map(population);
    let sum = low.width() + 1;
    low.resize(sum, false) + high.resize(sum, false)
}
