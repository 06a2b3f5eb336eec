//! Floating-point instructions and intrinsics.
//!
//! SMT has one NaN and LLVM has many, so a float is held as its bits and converted at each operation.

use dashu_int::IBig;
use dsl::{Class, Flags, Float, Type};

use super::{Machine, Promises, Quirk, Step};
use crate::term::{Format, Sort, Term};
use crate::value::Lane;
use crate::verdict::{Stop, unmodelled};

impl Format {
    fn of(ty: &Type) -> Result<Self, Stop> {
        let (exponent, fraction) = match ty.float() {
            Some(Float::Half) => (5, 10),
            Some(Float::BFloat) => (8, 7),
            Some(Float::Single) => (8, 23),
            Some(Float::Double) => (11, 52),
            Some(Float::Quad) => (15, 112),
            _ => return unmodelled(format!("arithmetic on `{ty}` is not modelled")),
        };
        Ok(Format { exponent, fraction })
    }
}

/// `frem` takes a step for each exponent, so that of `double` is only some function.
const MAX_REMAINDER_EXPONENT: u32 = 8;

/// Rounds to a whole number, if `name` does.
fn round<'t>(name: &str, bits: Term<'t>, format: Format) -> Option<Term<'t>> {
    let (negative, magnitude) = (bits.is_negative(), bits & !bits.top());
    let power_of_two =
        |exponent: i64| bits.like(IBig::from(format.bias() + exponent) << format.fraction as usize);
    let below = |exponent| magnitude.compare("bvult", power_of_two(exponent));
    let exponent = magnitude.binary("bvlshr", bits.like(format.fraction));
    let unit = bits.like(1).binary("bvshl", bits.like(format.bias() + i64::from(format.fraction)) - exponent);
    let lost = below(0).select(magnitude, magnitude & (unit - bits.like(1)));
    let half = below(0).select(power_of_two(-1), unit.binary("bvlshr", bits.like(1)));
    let odd = !below(0) & !(magnitude & unit).is(0);
    let away = match name {
        "trunc" => bits.terms().bool(false),
        "floor" => negative & !lost.is(0),
        "ceil" => !negative & !lost.is(0),
        "round" | "lround" | "llround" => lost.compare("bvuge", half),
        "rint" | "nearbyint" | "roundeven" | "lrint" | "llrint" => {
            lost.compare("bvugt", half) | lost.equals(half) & odd
        }
        _ => return None,
    };
    let rounded = bits - lost + away.select(below(0).select(power_of_two(0), unit), bits.like(0));
    Some(below(format.fraction.into()).select(rounded, bits))
}

impl<'t> Machine<'t> {
    /// The lane's poison is only what the instruction itself makes.
    pub(super) fn float(&mut self, step: &Step<'_, 't>) -> Result<Lane<'t>, Stop> {
        let name = step.name.trim_start_matches("llvm.");
        let mut poison = self.terms.bool(false);
        let mut operands: Vec<_> = step.operands.iter().map(|operand| operand.bits).collect();
        let floats = match name {
            "uitofp" | "sitofp" => 0,
            "powi" | "ldexp" => 1,
            _ => operands.len(),
        };
        for (index, bits) in operands[..floats].iter_mut().enumerate() {
            poison = poison | self.breaks_fast_math(*bits, step.from, step.flags)?;
            *bits = self.either_zero(*bits, step.from, step.flags, &format!("operand {index} of {name}"))?;
        }
        if name == "fcmp" {
            return Ok(Lane { bits: self.compare_floats(step, operands[0], operands[1])?.to_bit(), poison });
        }
        if name == "frexp.exponent" {
            let Some(width) = step.to.bits() else { return Err(Stop::Impossible) };
            return Ok(Lane { bits: self.exponent(operands[0], Format::of(step.from)?, width), poison });
        }
        if Class::INT.admits(step.to) {
            return self.float_to_integer(
                name,
                operands[0],
                Format::of(step.from)?,
                step.to.bits().unwrap_or(1),
            );
        }
        if name == "uitofp" {
            poison = step.flags.has(Flags::NNEG) & operands[0].is_negative();
        }
        let bits = self.compute(name, &operands, floats, step)?;
        let poison = poison | self.breaks_fast_math(bits, step.to, step.flags)?;
        Ok(Lane { bits: self.either_zero(bits, step.to, step.flags, &format!("result of {name}"))?, poison })
    }

    /// `llvm.is.fpclass`, which reads the bits: SMT cannot tell a signalling NaN from a quiet one.
    pub(super) fn classify(&mut self, step: &Step<'_, 't>) -> Result<Lane<'t>, Stop> {
        let (format, bits, wanted) = (Format::of(step.from)?, step.operands[0].bits, step.operands[1].bits);
        let (exponent, fraction) =
            (bits.slice(format.fraction, format.exponent), bits.slice(0, format.fraction));
        let (nan, quiet) = (exponent.is(-1) & !fraction.is(0), fraction.is_negative());
        let (zero, subnormal) = (exponent.is(0) & fraction.is(0), exponent.is(0) & !fraction.is(0));
        let (normal, infinite) = (!exponent.is(0) & !exponent.is(-1), exponent.is(-1) & fraction.is(0));
        let negative = [infinite, normal, subnormal, zero].map(|class| class & bits.is_negative());
        let positive = [zero, subnormal, normal, infinite].map(|class| class & !bits.is_negative());
        // In the order of their bits in the mask.
        let classes = [&[nan & !quiet, nan & quiet][..], &negative, &positive].concat();
        self.invalid_if(!wanted.fits(classes.len() as u32, false));
        let holds = self.terms.any((0..).zip(classes).map(|(bit, class)| wanted.bit(bit) & class));
        Ok(Lane { bits: holds.to_bit(), poison: self.terms.bool(false) })
    }

    /// `None` unless the type is a float that is modelled.
    pub(crate) fn is_nan(&self, bits: Term<'t>, ty: &Type) -> Option<Term<'t>> {
        Some(self.read(bits, Format::of(ty).ok()?).test("fp.isNaN"))
    }

    /// The first `floats` of the operands are floats.
    fn compute(
        &mut self,
        name: &str,
        bits: &[Term<'t>],
        floats: usize,
        step: &Step<'_, 't>,
    ) -> Result<Term<'t>, Stop> {
        let to = Format::of(step.to)?;
        let from = if floats == 0 { to } else { Format::of(step.from)? };
        let x: Vec<_> = bits[..floats].iter().map(|&bits| self.read(bits, from)).collect();
        let (terms, sign) = (self.terms, bits[0].top());
        let apply =
            |function: &str, arguments: &[Term<'t>]| terms.apply(function, Sort::Float(to), arguments);
        let result = match name {
            "fneg" => return Ok(self.holding(bits[0] ^ sign, x[0].unary("fp.neg"))),
            "fabs" => return Ok(self.holding(bits[0] & !sign, x[0].unary("fp.abs"))),
            "copysign" => return Ok(bits[0] & !sign | bits[1] & sign),
            "fsub" => apply("fp.add RNE", &[x[0], x[1].unary("fp.neg")]),
            "fadd" | "fmul" | "fdiv" => apply(&format!("fp.{} RNE", &name[1..]), &x),
            "sqrt" | "fma" => apply(&format!("fp.{name} RNE"), &x),
            "frem" if from.exponent <= MAX_REMAINDER_EXPONENT => apply("fp.mod", &x),
            "ldexp" => apply("fp.scale", &[x[0], bits[1]]),
            "frexp.fraction" => apply("fp.fraction", &x),
            "modf" => self.fractional_part(bits[0], from),
            "canonicalize" => x[0],
            "powi" => {
                // An exponent is the same number at any width.
                let power = bits[1].unextended(true);
                let operands = [bits[0], power.resize(power.width().max(64), true)];
                let result = self.unspecified(&format!("powi of {}", step.from), to.width(), &operands);
                self.read(result, to)
            }
            "fmuladd" => {
                let unfused = x[0].binary("fp.mul RNE", x[1]).binary("fp.add RNE", x[2]);
                self.choose("fusion", Sort::Bool).select(apply("fp.fma RNE", &x), unfused)
            }
            "fptrunc" | "fpext" => apply(&to.rounding("to_fp"), &x),
            "sitofp" => apply(&to.rounding("to_fp"), bits),
            "uitofp" => apply(&to.rounding("to_fp_unsigned"), bits),
            "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" => {
                self.extreme(name, [bits[0], bits[1]], from)
            }
            _ if let Some(whole) = round(name, bits[0], from) => self.read(whole, to),
            _ => {
                let result = self.unspecified(&format!("{name} of {}", step.from), to.width(), bits);
                self.read(result, to)
            }
        };
        let mut nan = self.nan(name, &bits[..floats], from, to);
        if name == "canonicalize" {
            nan = nan | nan.like(IBig::ONE << (to.fraction as usize - 1));
        }
        let number = terms.apply("fp.to_ieee_bv", Sort::Bits(to.width()), &[result]);
        Ok(self.holding(result.test("fp.isNaN").select(nan, number), result))
    }

    /// The first result of `modf`. It has the sign of the number, and is zero for an infinity.
    fn fractional_part(&self, bits: Term<'t>, format: Format) -> Term<'t> {
        let whole = round("trunc", bits, format).unwrap_or(bits);
        let [x, whole, zero] = [bits, whole, bits.like(0)].map(|bits| self.read(bits, format));
        let size = x
            .test("fp.isInfinite")
            .select(zero, x.binary("fp.add RNE", whole.unary("fp.neg")))
            .unary("fp.abs");
        bits.is_negative().select(size.unary("fp.neg"), size)
    }

    /// The second result of `frexp`. One that is too great for its type wraps, as when LLVM folds it.
    fn exponent(&mut self, bits: Term<'t>, format: Format, width: u32) -> Term<'t> {
        let x = self.read(bits, format);
        let leading = self.terms.apply("fp.exponent", Sort::Bits(format.exponent + 1), &[x]);
        let exponent = (bits & !bits.top()).is(0).select(leading.like(0), leading + leading.like(1));
        let has_none = x.test("fp.isNaN") | x.test("fp.isInfinite");
        has_none.select(self.choose("exponent", Sort::Bits(width)), exponent.resize(width, true))
    }

    fn read(&self, bits: Term<'t>, format: Format) -> Term<'t> {
        // A `half` and a `bfloat` can have the same bits.
        let known = self.floats.get(&bits).filter(|float| float.sort() == Sort::Float(format));
        known
            .copied()
            .unwrap_or_else(|| self.terms.apply(&format.conversion("to_fp"), Sort::Float(format), &[bits]))
    }

    fn holding(&mut self, bits: Term<'t>, float: Term<'t>) -> Term<'t> {
        self.floats.insert(bits, float);
        bits
    }

    /// Any NaN that an operation may give: of either sign, with no payload or an operand's, quieted
    /// or not.
    fn nan(&mut self, name: &str, operands: &[Term<'t>], from: Format, to: Format) -> Term<'t> {
        let wanted = self.choose(format!("nan of {name}"), Sort::Bits(to.width()));
        let fraction = wanted.slice(0, to.fraction);
        let quiet = fraction.top();
        let (mut allowed, mut copy) = (fraction.equals(quiet), quiet);
        for &operand in operands {
            let payload =
                operand.slice(0, from.fraction).above(fraction.like(0)).slice(from.fraction, to.fraction);
            let is_nan = self.read(operand, from).test("fp.isNaN");
            let unchanged = payload.is(0).select(quiet, payload);
            allowed = allowed | is_nan & (fraction.equals(payload | quiet) | fraction.equals(unchanged));
            copy = is_nan.select(unchanged, copy);
        }
        allowed = allowed | Quirk::OtherNans.term(self.terms) & fraction.is_negative();
        // With this choice, one strategy passes any payload on.
        let otherwise = self.choose(format!("copy of {name}"), Sort::Bool).select(copy, quiet);
        let sign = wanted.slice(to.width() - 1, 1);
        sign.above(self.terms.bits(-1, to.exponent)).above(allowed.select(fraction, otherwise))
    }

    fn extreme(&mut self, name: &str, bits: [Term<'t>; 2], format: Format) -> Term<'t> {
        let [a, b] = bits.map(|bits| self.read(bits, format));
        let least = name.starts_with("min");
        let mut tie = if least { a.test("fp.isNegative") } else { !a.test("fp.isNegative") };
        let mut keeps_nan = self.terms.bool(name.ends_with("imum"));
        if matches!(name, "minnum" | "maxnum") {
            let unordered = Quirk::EitherZero.term(self.terms);
            tie = tie ^ (unordered & self.choose("zero", Sort::Bool));
            let signals = |x: Term<'t>, bits: Term<'t>| x.test("fp.isNaN") & !bits.bit(format.fraction - 1);
            keeps_nan = (signals(a, bits[0]) | signals(b, bits[1])) & self.choose("signal", Sort::Bool);
        }
        let wins = a
            .compare("fp.eq", b)
            .select(tie, if least { a.compare("fp.lt", b) } else { b.compare("fp.lt", a) });
        let first = a.test("fp.isNaN").select(keeps_nan, b.test("fp.isNaN").select(!keeps_nan, wins));
        // Of two NaNs either will do: its bits are chosen afterwards.
        first.select(a, b)
    }

    fn compare_floats(&self, step: &Step<'_, 't>, a: Term<'t>, b: Term<'t>) -> Result<Term<'t>, Stop> {
        let format = Format::of(step.from)?;
        let (a, b) = (self.read(a, format), self.read(b, format));
        let Some(code) = dsl::FLOAT_PREDICATES.iter().position(|word| Some(*word) == step.property.as_text())
        else {
            return unmodelled(format!("{} is no predicate", step.property));
        };
        // Each bit of a predicate's number admits one outcome.
        let unordered = a.test("fp.isNaN") | b.test("fp.isNaN");
        let outcomes = [a.compare("fp.eq", b), b.compare("fp.lt", a), a.compare("fp.lt", b), unordered];
        Ok(self.terms.any((0..4).filter(|bit| code >> bit & 1 == 1).map(|bit| outcomes[bit])))
    }

    /// Works on the bits, because SMT's conversions say nothing out of range.
    fn float_to_integer(
        &mut self,
        name: &str,
        bits: Term<'t>,
        format: Format,
        width: u32,
    ) -> Result<Lane<'t>, Stop> {
        let float = self.read(bits, format);
        // Without the choice of a NaN in them, the bits are the same term after any rounding of one kind.
        let (nan, bits) = (float.test("fp.isNaN"), self.terms.apply("fp.to_ieee_bv", bits.sort(), &[float]));
        let bits = round(name, bits, format).unwrap_or(bits);
        let (signed, negative) = (!name.starts_with("fptoui"), bits.is_negative());
        let wide = width + format.width() + 1;
        let stored = bits.slice(format.fraction, format.exponent);
        let power = stored.resize(wide, false) - self.terms.bits(format.bias(), wide);
        let significand = self.terms.bits(1, 1).above(bits.slice(0, format.fraction)).resize(wide, false);
        let shifted = significand.binary("bvshl", power).binary("bvlshr", power.like(format.fraction));
        let magnitude = power.is_negative().select(power.like(0), shifted);
        let value = magnitude.negated_if(negative);
        let fits =
            !nan & !stored.is(-1) & power.compare("bvslt", power.like(width)) & value.fits(width, signed);
        let (value, never) = (value.slice(0, width), self.terms.bool(false));
        let otherwise = match name {
            "fptosi" | "fptoui" => return Ok(Lane { bits: value, poison: !fits }),
            "fptosi.sat" => nan.select(value.like(0), negative.select(value.top(), !value.top())),
            "fptoui.sat" => (nan | negative).select(value.like(0), value.like(-1)),
            _ => self.choose("out of range", value.sort()),
        };
        Ok(Lane { bits: fits.select(value, otherwise), poison: never })
    }

    /// Whether `nnan` or `ninf` makes poison of this operand or result.
    pub(super) fn breaks_fast_math(
        &self,
        bits: Term<'t>,
        ty: &Type,
        flags: &Promises<'t>,
    ) -> Result<Term<'t>, Stop> {
        if !flags.may_have(Flags::NNAN | Flags::NINF) {
            return Ok(self.terms.bool(false));
        }
        let x = self.read(bits, Format::of(ty)?);
        Ok(flags.has(Flags::NNAN) & x.test("fp.isNaN") | flags.has(Flags::NINF) & x.test("fp.isInfinite"))
    }

    /// Under `nsz`, an operand or result that is zero can have either sign.
    pub(super) fn either_zero(
        &mut self,
        bits: Term<'t>,
        ty: &Type,
        flags: &Promises<'t>,
        role: &str,
    ) -> Result<Term<'t>, Stop> {
        if !flags.may_have(Flags::NSZ) {
            return Ok(bits);
        }
        let x = self.read(bits, Format::of(ty)?);
        let flips = flags.has(Flags::NSZ) & self.choose(format!("nsz {role}"), Sort::Bool);
        let flipped = (flips & x.test("fp.isZero")).select(bits ^ bits.top(), bits);
        Ok(self.holding(flipped, x.binary("fp.flip_zero", flips)))
    }
}
