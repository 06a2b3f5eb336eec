//! What each instruction computes, by LLVM's Language Reference.

mod fixed_point;
mod float;
mod integer;
mod pointer;
mod promises;
mod quirk;
mod structure;

use dsl::{Class, Datum, Flags, Intrinsic, Op, Signature, Type};
use rustc_hash::FxHashMap;

pub(crate) use promises::Promises;
pub(crate) use quirk::Quirk;

use crate::term::{Sort, Term, Terms};
use crate::value::{Lane, Layout, Value, scalars};
use crate::verdict::{Stop, unmodelled};

/// Who runs an instruction. What both sides share is settled before either.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Shared,
    Before,
    After,
}

/// Something that LLVM leaves open, such as the bits of a NaN. For each choice that the new code
/// can make, the old code must have one that gives the same result.
pub(crate) struct Choice<'t> {
    pub(crate) variable: Term<'t>,
    pub(crate) side: Side,
    /// Choices with one label are likely to correspond.
    pub(crate) label: String,
}

/// A counterexample in which `applies` is true rests on something that is not modelled exactly.
pub(crate) struct Doubt<'t> {
    pub(crate) applies: Term<'t>,
    pub(crate) reason: String,
}

#[derive(Clone)]
pub(crate) struct Instruction<'t> {
    /// An opcode, or an intrinsic's name such as `llvm.sqrt`.
    pub(crate) name: String,
    pub(crate) flags: Promises<'t>,
    pub(crate) property: Datum,
    pub(crate) operands: Vec<Value<'t>>,
    pub(crate) ty: Type,
}

/// One lane of an instruction that works lane by lane.
struct Step<'i, 't> {
    name: &'i str,
    flags: &'i Promises<'t>,
    property: &'i Datum,
    operands: Vec<Lane<'t>>,
    from: &'i Type,
    to: &'i Type,
}

/// Runs instructions on terms, and records what they do besides giving a value.
pub(crate) struct Machine<'t> {
    pub(crate) terms: &'t Terms,
    pub(crate) layout: Layout,
    pub(crate) side: Side,
    pub(crate) choices: Vec<Choice<'t>>,
    pub(crate) doubts: Vec<Doubt<'t>>,
    /// When the old code has undefined behaviour, and when the new code does.
    pub(crate) undefined: [Term<'t>; 2],
    /// When control reaches the code at hand.
    pub(crate) reached: Term<'t>,
    /// The float that some bits are known to hold, which spares the solver a round trip.
    floats: FxHashMap<Term<'t>, Term<'t>>,
}

impl<'t> Machine<'t> {
    pub(crate) fn new(terms: &'t Terms, layout: Layout) -> Self {
        let (choices, doubts, floats) = Default::default();
        Machine {
            terms,
            layout,
            side: Side::Shared,
            choices,
            doubts,
            undefined: [terms.bool(false); 2],
            reached: terms.bool(true),
            floats,
        }
    }

    pub(crate) fn choose(&mut self, label: impl Into<String>, sort: Sort) -> Term<'t> {
        let variable = self.terms.variable(sort);
        self.choices.push(Choice { variable, side: self.side, label: label.into() });
        variable
    }

    pub(crate) fn doubt(&mut self, applies: Term<'t>, reason: impl Into<String>) {
        if applies.truth() != Some(false) {
            self.doubts.push(Doubt { applies, reason: reason.into() });
        }
    }

    /// The reason of a doubt that applies to every counterexample.
    pub(crate) fn certain_doubt(&self) -> Option<&str> {
        self.doubts.iter().find(|doubt| doubt.applies.truth() == Some(true)).map(|doubt| &*doubt.reason)
    }

    /// A function that is only known to give equal results for equal arguments.
    fn unspecified(&mut self, name: &str, width: u32, arguments: &[Term<'t>]) -> Term<'t> {
        self.doubt(self.terms.bool(true), format!("it depends on the exact result of `{name}`"));
        self.terms.uninterpreted(name, Sort::Bits(width), arguments)
    }

    pub(crate) fn undefined_if(&mut self, condition: Term<'t>) {
        self.invalid_if(self.reached & condition);
    }

    /// LLVM's verifier rejects the instruction under this condition on an `immarg`. So a match never
    /// finds it and new code must avoid it, as with undefined behaviour, but even where it is not reached.
    fn invalid_if(&mut self, condition: Term<'t>) {
        let undefined = &mut self.undefined[usize::from(self.side == Side::After)];
        *undefined = *undefined | condition;
    }

    /// A value whose lanes come from their types.
    pub(crate) fn fill(
        &mut self,
        ty: &Type,
        mut lane: impl FnMut(&mut Self, &Type) -> Lane<'t>,
    ) -> Result<Value<'t>, Stop> {
        let lanes = scalars(ty)?.iter().map(|scalar| lane(self, scalar)).collect();
        Ok(Value { ty: ty.clone(), lanes })
    }

    /// The bits of a scalar's null value.
    pub(crate) fn zero(&self, scalar: &Type) -> Term<'t> {
        match scalar.address_space() {
            Some(space) => self.null(space),
            None => self.terms.bits(0, self.layout.lane_width(scalar)),
        }
    }

    /// Any value of a type, or poison.
    pub(crate) fn input(&self, ty: &Type) -> Result<Value<'t>, Stop> {
        let lane = |scalar: &Type| {
            let any = || {
                self.terms.variable(Sort::Bits(scalar.bits().unwrap_or(self.layout.lane_width(scalar) / 3)))
            };
            let bits = if Class::PTR.admits(scalar) { any().above(any()).above(any()) } else { any() };
            Lane { bits, poison: self.terms.variable(Sort::Bool) }
        };
        Ok(Value { ty: ty.clone(), lanes: scalars(ty)?.iter().map(lane).collect() })
    }

    pub(crate) fn run(&mut self, it: &Instruction<'t>) -> Result<Value<'t>, Stop> {
        let count = scalars(&it.ty)?.len();
        let lanes = match &*it.name {
            _ if Op::named(&it.name).is_some_and(Op::is_cast) && it.operands[0].ty == it.ty => {
                it.operands[0].lanes.clone()
            }
            "getelementptr" => self.getelementptr(it)?,
            "llvm.sincos" => [self.each_lane(it, "llvm.sin")?, self.each_lane(it, "llvm.cos")?].concat(),
            "llvm.sincospi" => [self.each_lane(it, "sinpi")?, self.each_lane(it, "cospi")?].concat(),
            "llvm.modf" => [self.each_lane(it, "llvm.modf")?, self.each_lane(it, "llvm.trunc")?].concat(),
            name if name.ends_with(".with.overflow") => self.with_overflow(it),
            name if name.starts_with("llvm.vector.reduce.") => vec![self.reduce(it)?],
            name => match self.rearrange(it)? {
                Some(lanes) => lanes,
                None => self.each_lane(it, name)?,
            },
        };
        if lanes.len() == count { Ok(Value { ty: it.ty.clone(), lanes }) } else { Err(Stop::Impossible) }
    }

    /// Scalar operands go to every lane.
    fn each_lane(&mut self, it: &Instruction<'t>, name: &str) -> Result<Vec<Lane<'t>>, Stop> {
        let (from, to) = (it.operands[0].ty.scalar(), it.ty.field(0).unwrap_or(&it.ty).scalar());
        let step = |index| {
            let operands =
                it.operands.iter().map(|operand| lane_at(operand, index)).collect::<Result<_, _>>()?;
            self.step(&Step { name, flags: &it.flags, property: &it.property, operands, from, to })
        };
        (0..it.operands[0].lanes.len()).map(step).collect()
    }

    fn step(&mut self, step: &Step<'_, 't>) -> Result<Lane<'t>, Stop> {
        let involves = |class: Class| class.admits(step.from) || class.admits(step.to);
        let signature = Intrinsic::named(step.name).map(|intrinsic| intrinsic.signature);
        let lane = match () {
            _ if signature == Some(Signature::Classify) => self.classify(step)?,
            _ if involves(Class::FLOAT) => self.float(step)?,
            _ if involves(Class::PTR) => self.pointer(step)?,
            _ if signature == Some(Signature::FixedPoint) => self.fixed_point(step),
            _ => self.integer(step)?,
        };
        let mut operands = &step.operands[..];
        if let [values @ .., immediate] = operands
            && matches!(signature, Some(Signature::Flagged(_) | Signature::Classify | Signature::FixedPoint))
        {
            self.invalid_if(immediate.poison);
            operands = values;
        }
        let inherited = self.terms.any(operands.iter().map(|operand| operand.poison));
        Ok(Lane { bits: lane.bits, poison: inherited | lane.poison })
    }

    fn reduce(&mut self, it: &Instruction<'t>) -> Result<Lane<'t>, Stop> {
        let name = match it.name.trim_start_matches("llvm.vector.reduce.") {
            name @ ("smin" | "smax" | "umin" | "umax") => format!("llvm.{name}"),
            name @ ("fmin" | "fmax") => format!("llvm.{}num", &name[1..]),
            name @ ("fminimum" | "fmaximum") => format!("llvm.{}", &name[1..]),
            name => name.into(),
        };
        let mut lanes = it.operands.iter().flat_map(|operand| operand.lanes.iter().copied());
        let first = lanes.next().ok_or(Stop::Impossible)?;
        let (flags, property, ty) = (&it.flags, &it.property, &it.ty);
        let result = lanes.try_fold(first, |so_far, lane| {
            self.step(&Step { name: &name, flags, property, operands: vec![so_far, lane], from: ty, to: ty })
        })?;
        Ok(Lane { poison: result.poison | self.breaks_fast_math(result.bits, ty, flags)?, ..result })
    }

    /// Applies the fast-math flags of a `select` or a call to each floating-point lane of a value.
    pub(crate) fn promised(&mut self, mut value: Value<'t>, flags: &Promises<'t>) -> Result<Value<'t>, Stop> {
        if flags.may_have(Flags::FAST) {
            for (lane, ty) in value.lanes.iter_mut().zip(scalars(&value.ty)?) {
                if Class::FLOAT.admits(&ty) {
                    lane.poison = lane.poison | self.breaks_fast_math(lane.bits, &ty, flags)?;
                    lane.bits = self.either_zero(lane.bits, &ty, flags, "value")?;
                }
            }
        }
        Ok(value)
    }
}

fn lane_at<'t>(value: &Value<'t>, index: usize) -> Result<Lane<'t>, Stop> {
    value.lanes.get(if value.ty.lanes().is_some() { index } else { 0 }).copied().ok_or(Stop::Impossible)
}

fn unknown_step<T>(step: &Step<'_, '_>) -> Result<T, Stop> {
    unmodelled(format!("`{}` of `{}` is not modelled", step.name, step.from))
}
