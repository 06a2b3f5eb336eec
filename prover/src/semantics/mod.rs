//! The encoder: what each instruction computes and does, by LLVM's Language Reference. Rules and edits both run on it.

mod access;
mod atomic;
mod attributes;
mod bytes;
mod control;
mod fixed_point;
mod float;
mod hints;
mod instruction;
mod integer;
mod licences;
mod memory;
mod ordering;
mod pointer;
mod promises;
mod quirk;
mod ranges;
mod structure;

use std::collections::BTreeSet;

use dsl::{Class, Datum, Flags, Intrinsic, Op, Signature, Type};
use rustc_hash::FxHashMap;

pub(crate) use control::Target;
pub(crate) use instruction::Instruction;
pub(crate) use licences::LICENCES;
pub(crate) use memory::{Address, Byte, Storage, Write, Written};
pub(crate) use promises::Promises;
pub(crate) use quirk::Quirk;

use crate::layout::Layout;
use crate::term::{Sort, Term, Terms};
use crate::value::{Lane, Value, scalars};
use crate::verdict::{Caveat, Stop, unmodelled};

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

/// Something to tell the user if a condition holds.
pub(crate) struct Remark<'t> {
    pub(crate) applies: Term<'t>,
    pub(crate) reason: String,
}

/// What one side does besides computing values.
#[derive(Default)]
pub(crate) struct Trace<'t> {
    pub(crate) writes: Vec<Write<'t>>,
    pub(crate) calls: Vec<control::Call<'t>>,
    /// One for each target.
    pub(crate) exits: Vec<control::Exit<'t>>,
    /// That of a variable or a parameter which the side restates.
    pub(crate) storage: Option<Storage<'t>>,
    ordered: Vec<ordering::Ordered<'t>>,
    volatile: Vec<ordering::Volatile<'t>>,
    licensees: Vec<licences::Licensee<'t>>,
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
    /// A counterexample to which one of these applies rests on something that is not modelled exactly.
    pub(crate) doubts: Vec<Remark<'t>>,
    /// If one of these can apply, there is no proof, though no counterexample either.
    pub(crate) reservations: Vec<Remark<'t>>,
    /// Why the new code has undefined behaviour, where its operands do not show it.
    pub(crate) causes: Vec<Remark<'t>>,
    /// Of the old code, and of the new.
    pub(crate) traces: [Trace<'t>; 2],
    pub(crate) caveats: BTreeSet<Caveat>,
    /// When a loop is still running after the rounds that were encoded.
    pub(crate) runs_on: Term<'t>,
    /// Whether the new code is held to the alignments that it states.
    pub(crate) checks_alignment: bool,
    /// The places that were read, and how many bytes.
    pub(crate) looked_at: Vec<(Address<'t>, usize)>,
    /// Where the stack slots of both sides start.
    locals: Vec<Term<'t>>,
    new_slots: Vec<access::Slot<'t>>,
    /// When the old code has undefined behaviour, and when the new code does.
    pub(crate) undefined: [Term<'t>; 2],
    /// When control reaches the code at hand.
    pub(crate) reached: Term<'t>,
    /// The float that some bits are known to hold, which spares the solver a round trip.
    floats: FxHashMap<Term<'t>, Term<'t>>,
}

impl<'t> Machine<'t> {
    pub(crate) fn new(terms: &'t Terms, layout: Layout) -> Self {
        let (choices, doubts, reservations, causes, floats) = Default::default();
        let (traces, caveats, looked_at, locals, new_slots) = Default::default();
        Machine {
            terms,
            layout,
            side: Side::Shared,
            choices,
            doubts,
            reservations,
            causes,
            traces,
            caveats,
            runs_on: terms.bool(false),
            checks_alignment: true,
            looked_at,
            locals,
            new_slots,
            undefined: [terms.bool(false); 2],
            reached: terms.bool(true),
            floats,
        }
    }

    /// Control is at the beginning of a side.
    pub(crate) fn start(&mut self, side: Side) {
        (self.side, self.reached) = (side, self.terms.bool(true));
    }

    fn trace(&self) -> &Trace<'t> {
        &self.traces[usize::from(self.side == Side::After)]
    }

    fn trace_mut(&mut self) -> &mut Trace<'t> {
        &mut self.traces[usize::from(self.side == Side::After)]
    }

    /// A number that grows with each write, call and exit of the side at hand.
    pub(crate) fn effects(&self) -> usize {
        let Trace { writes, exits, ordered, volatile, .. } = self.trace();
        writes.len() + exits.len() + ordered.len() + volatile.len()
    }

    pub(crate) fn choose(&mut self, label: impl Into<String>, sort: Sort) -> Term<'t> {
        let variable = self.terms.variable(sort);
        self.choices.push(Choice { variable, side: self.side, label: label.into() });
        variable
    }

    pub(crate) fn doubt(&mut self, applies: Term<'t>, reason: impl Into<String>) {
        if applies.truth() != Some(false) {
            self.doubts.push(Remark { applies, reason: reason.into() });
        }
    }

    pub(crate) fn reserve(&mut self, applies: Term<'t>, reason: impl Into<String>) {
        if applies.truth() != Some(false) {
            self.reservations.push(Remark { applies, reason: reason.into() });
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

    fn undefined_by(&mut self, condition: Term<'t>, cause: &str) {
        let applies = self.reached & condition;
        if self.side == Side::After && applies.truth() != Some(false) {
            self.causes.push(Remark { applies, reason: cause.into() });
        }
        self.invalid_if(applies);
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

    /// Runs anything but a terminator, a phi or a call that is not modelled.
    pub(crate) fn run(&mut self, it: &Instruction<'t>) -> Result<Value<'t>, Stop> {
        let intrinsic = it.name.strip_prefix("llvm.").unwrap_or_default();
        let lanes = match it.op {
            Op::Alloca => self.alloca(it)?,
            Op::Load => self.load(it)?,
            Op::Store => self.store(it)?,
            Op::AtomicRmw => self.update(it)?,
            Op::CmpXchg => self.exchange(it)?,
            Op::Fence => self.fence(it).map(|()| Vec::new())?,
            _ if intrinsic.starts_with("mem") => {
                self.range(it, intrinsic.trim_end_matches(".inline")).map(|()| Vec::new())?
            }
            _ if let Some(kind) = intrinsic.strip_prefix("masked.") => self.masked(it, kind)?,
            _ if let Some(lanes) = self.hint(it, intrinsic)? => lanes,
            _ => return self.compute_value(it),
        };
        Ok(Value { ty: it.ty.clone(), lanes })
    }

    fn compute_value(&mut self, it: &Instruction<'t>) -> Result<Value<'t>, Stop> {
        let count = scalars(&it.ty)?.len();
        let lanes = match &*it.name {
            _ if it.op.is_cast() && it.operands[0].ty == it.ty => it.operands[0].lanes.clone(),
            "llvm.stepvector" | "llvm.get.active.lane.mask" => self.count_lanes(it)?,
            "llvm.frexp" => {
                let exponent =
                    Instruction { ty: it.ty.field(1).ok_or(Stop::Impossible)?.clone(), ..it.clone() };
                [
                    self.each_lane(it, "llvm.frexp.fraction")?,
                    self.each_lane(&exponent, "llvm.frexp.exponent")?,
                ]
                .concat()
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
            self.step(&Step { name, flags: &it.flags, property: it.first_property(), operands, from, to })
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
        let (flags, property, ty) = (&it.flags, it.first_property(), &it.ty);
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
