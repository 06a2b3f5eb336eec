//! The alignment of a new access.
//!
//! What is known of an address is its remainder by a power of two. A matched access at `p + 4` with `align 8`
//! says that `p` leaves 4 by 8, so a new access at `p` has 4, and one at `p + 12` has 8.

use dsl::{Op, Property, Type, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::build::Builder;
use crate::ir::{Kind, Operation, Value};
use crate::plan::{Preview, Ref, Refs, Step};
use crate::program::Context;

/// How many values are looked at for one address.
const MAX_VISITS: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Residue {
    /// The modulus is 2 to this power.
    bits: u32,
    /// Only its low `bits` count.
    rest: u64,
}

impl Residue {
    /// LLVM can hold no alignment above 2^32.
    const MAX_BITS: u32 = 32;
    const UNKNOWN: Residue = Residue { bits: 0, rest: 0 };

    fn exactly(number: i64) -> Self {
        Residue { bits: Self::MAX_BITS, rest: number.cast_unsigned() }
    }

    fn zeros(bits: u32) -> Self {
        Residue { bits: bits.min(Self::MAX_BITS), rest: 0 }
    }

    fn aligned(bytes: u64) -> Self {
        Self::zeros(bytes.trailing_zeros())
    }

    fn trailing_zeros(self) -> u32 {
        self.rest.trailing_zeros().min(self.bits)
    }

    fn plus(self, other: Self) -> Self {
        Residue { bits: self.bits.min(other.bits), rest: self.rest.wrapping_add(other.rest) }
    }

    fn minus(self, other: Self) -> Self {
        self.plus(Residue { rest: other.rest.wrapping_neg(), ..other })
    }

    fn times(self, other: Self) -> Self {
        let bits = (self.bits + other.trailing_zeros()).min(other.bits + self.trailing_zeros());
        Residue { bits: bits.min(Self::MAX_BITS), rest: self.rest.wrapping_mul(other.rest) }
    }

    /// Of a value that is one or the other.
    fn either(self, other: Self) -> Self {
        Residue { bits: self.minus(other).trailing_zeros(), ..self }
    }

    /// Of a value that is both.
    fn both(self, other: Self) -> Self {
        if self.bits >= other.bits { self } else { other }
    }
}

/// An index of a `getelementptr`, as so many bytes each.
struct Stride {
    /// `None` for a field, which is one stride away.
    index: Option<Ref>,
    bytes: u64,
}

struct Addresses<'a> {
    context: Context<'a>,
    preview: Preview<'a>,
    /// What the match says of its addresses, and of those that they are made from.
    known: FxHashMap<Ref, Residue>,
    /// The least alignment of the match, for a value that its addresses are made from in an unknown way.
    limits: FxHashMap<Ref, Residue>,
    /// What is taken to hold of each new phi while its entries are looked at.
    assumed: FxHashMap<Ref, Residue>,
    visits: usize,
}

/// The alignment of a new access through `pointer`, whose type has the alignment `usual`.
pub(crate) fn alignment(builder: &Builder<'_>, pointer: Ref, usual: u64) -> u64 {
    let accesses = matched_accesses(builder);
    let same = accesses.iter().filter(|(address, _)| *address == pointer).map(|(_, bytes)| *bytes);
    // The accesses behind a phi do not all happen.
    let is_phi = builder.root_operation().is_some_and(|root| root.op == Op::Phi)
        || builder.matched.iter().any(|it| builder.module().is_phi(it.instruction));
    if let Some(bytes) = if is_phi { same.min() } else { same.max() } {
        return bytes;
    }
    let mut addresses = Addresses::new(builder);
    let least = accesses.iter().map(|(_, bytes)| *bytes).min();
    for (address, bytes) in accesses {
        addresses.visits = 0;
        let certain = if is_phi { least.unwrap_or(bytes) } else { bytes };
        addresses.learn(address, Residue::aligned(certain));
    }
    addresses.visits = 0;
    if let Some(residue) = addresses.residue(pointer) {
        // The address of an atomic root is no less aligned for being spelt anew, and with less the access
        // would become a call of a library.
        let is_atomic = builder.root_operation().is_some_and(|it| it.stated(Property::Ordering).is_some());
        let may_be_more = is_atomic && residue.trailing_zeros() == residue.bits;
        let kept = match addresses.limit(pointer) {
            Some(limit) if may_be_more => limit.min(usual),
            _ => 1,
        };
        return kept.max(1 << residue.trailing_zeros());
    }
    // An e-graph does not show how its classes are related.
    let limit = if builder.view.is_some() && least.is_some() { least } else { addresses.limit(pointer) };
    limit.into_iter().chain(builder.least_alignment).fold(usual, u64::min)
}

/// Whether a step with the root's opcode touches no byte that the root did not.
pub(super) fn is_within_root(builder: &Builder<'_>, step: &Step) -> bool {
    let (addresses, new) = (Addresses::new(builder), &builder.module()[step.operation]);
    let extent = |operation: &Operation, operands: &[Ref]| {
        let ty = match operation.op {
            Op::Load => &builder.module()[operation.ty],
            Op::Store => builder.type_of(operands[0]),
            _ => builder.type_of(*operands.get(1)?),
        };
        let (base, start) = addresses.base(operands[operation.op.pointer_operand()?]);
        let bytes = i64::try_from(builder.unit.host.layout(ty)?.stored?).ok()?;
        Some((base, start..start.checked_add(bytes)?))
    };
    let old = builder.root_operation().and_then(|root| extent(root, &builder.root_operands()));
    match (old, extent(new, &step.operands)) {
        (Some((old_base, old)), Some((base, new))) => {
            base == old_base && old.start <= new.start && new.end <= old.end
        }
        _ => false,
    }
}

/// Each address of the match, with its alignment.
fn matched_accesses(builder: &Builder<'_>) -> Vec<(Ref, u64)> {
    let (context, module) = (builder.context(), builder.module());
    let mut accesses = Vec::new();
    let mut add = |operation: &Operation, operands: Refs, instruction: Option<Value>| {
        if let Some(index) = operation.op.pointer_operand() {
            accesses.push((operands[index], operation.property(Property::Align).to().unwrap_or(1)));
        }
        let Some(call) = instruction.filter(|_| operation.is_call()) else { return };
        let statements = [Some(call), operation.function()].into_iter().flatten();
        let statements: Vec<_> = statements.map(|it| context.annotations(it)).collect();
        // An intrinsic that touches memory takes a pointer without `align` to have none.
        let touches = crate::effects::footprint(context, builder.preview(), Ref::Old(call));
        for (index, &operand) in operands.iter().enumerate() {
            let stated = statements.iter().filter_map(|it| it.operand(index).number("align")).max();
            let is_access = module.intrinsic(operation).is_some()
                && touches.through(index).intersects(crate::ir::Access::READ | crate::ir::Access::WRITE);
            if stated.is_some() || is_access {
                accesses.push((operand, stated.unwrap_or(1)));
            }
        }
    };
    if let Some(root) = builder.root_operation() {
        add(root, builder.root_operands(), builder.view.is_none().then_some(builder.root));
    }
    for instruction in builder.below_root() {
        if let Some(operation) = module.operation(instruction) {
            add(operation, builder.preview().operands(Ref::Old(instruction)), Some(instruction));
        }
    }
    accesses
}

impl<'a> Addresses<'a> {
    fn new(builder: &'a Builder<'_>) -> Self {
        let (known, limits, assumed) = Default::default();
        Addresses {
            context: builder.context(),
            preview: builder.preview(),
            known,
            limits,
            assumed,
            visits: 0,
        }
    }

    fn may_visit(&mut self) -> bool {
        self.visits += 1;
        self.visits <= MAX_VISITS
    }

    /// Notes what is known of an address, and what follows for those that it is made from.
    fn learn(&mut self, address: Ref, residue: Residue) {
        self.known.entry(address).and_modify(|known| *known = known.both(residue)).or_insert(residue);
        let Some(operation) = self.preview.operation(address).filter(|_| self.may_visit()) else { return };
        let operands = self.preview.operands(address);
        match operation.op {
            Op::GetElementPtr => {
                let offset = self.offset(operation, &operands);
                self.learn(operands[0], residue.minus(offset));
            }
            Op::AddrSpaceCast | Op::BitCast | Op::Freeze => self.learn(operands[0], residue),
            _ => self.learn_limit(address, residue),
        }
    }

    fn learn_limit(&mut self, value: Ref, limit: Residue) {
        let is_access = self.preview.operation(value).is_some_and(|it| it.op.pointer_operand().is_some());
        for operand in self.preview.operands(value) {
            if !is_access && self.may_visit() && self.limits.insert(operand, limit).is_none() {
                self.learn_limit(operand, limit);
            }
        }
    }

    /// The alignment of what a value of which nothing is said is made from, or is made into.
    fn limit(&self, pointer: Ref) -> Option<u64> {
        let (mut stack, mut least) = (vec![pointer], None::<u32>);
        let mut seen = FxHashSet::default();
        while let Some(value) = stack.pop().filter(|_| seen.len() < MAX_VISITS) {
            if !seen.insert(value) {
                continue;
            }
            let said = self.known.get(&value).or(self.limits.get(&value));
            least = least.into_iter().chain(said.map(|it| it.trailing_zeros())).min();
            if self.preview.operation(value).is_some_and(|it| it.op.pointer_operand().is_none()) {
                stack.extend(self.preview.operands(value));
            }
        }
        least.map(|bits| 1 << bits)
    }

    /// Of a pointer or an integer; `None` if nothing is said of it.
    fn residue(&mut self, value: Ref) -> Option<Residue> {
        let derived = if self.may_visit() { self.derive(value) } else { None };
        self.known.get(&value).copied().into_iter().chain(derived).reduce(Residue::both)
    }

    fn derive(&mut self, value: Ref) -> Option<Residue> {
        if let Some(number) = self.preview.integer(value) {
            return Some(Residue::exactly(number));
        }
        let Some(operation) = self.preview.operation(value) else { return self.of_object(value) };
        let operands = self.preview.operands(value);
        match operation.op {
            Op::Alloca => operation.property(Property::Align).to().map(Residue::aligned),
            Op::GetElementPtr => Some(self.residue(operands[0])?.plus(self.offset(operation, &operands))),
            Op::AddrSpaceCast | Op::Freeze | Op::ExtractElement | Op::PtrToInt | Op::IntToPtr => {
                self.residue(operands[0])
            }
            Op::Trunc | Op::ZExt | Op::SExt => {
                let width =
                    self.preview.type_of(operands[0]).bits()?.min(self.preview.type_of(value).bits()?);
                self.residue(operands[0]).map(|it| Residue { bits: it.bits.min(width), ..it })
            }
            Op::Select => Some(self.residue(operands[1])?.either(self.residue(operands[2])?)),
            Op::Phi if matches!(value, Ref::New(_)) => self.of_phi(value, &operands),
            Op::Call if self.preview.module.intrinsic(operation) == Some("llvm.ptrmask") => {
                self.arithmetic(Op::And, operands[0], operands[1])
            }
            Op::Call => self.of_object(value),
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::And | Op::Or => {
                let width = self.preview.type_of(value).bits()?;
                let residue = self.arithmetic(operation.op, operands[0], operands[1])?;
                Some(Residue { bits: residue.bits.min(width), ..residue })
            }
            _ => None,
        }
    }

    /// The entries of a loop's variable are made from it. What holds of the first is taken to hold of all, and is
    /// weakened until it does.
    fn of_phi(&mut self, phi: Ref, operands: &[Ref]) -> Option<Residue> {
        if let Some(&assumed) = self.assumed.get(&phi) {
            return Some(assumed);
        }
        let is_variable =
            operands.iter().any(|&it| matches!((it, phi), (Ref::New(a), Ref::New(b)) if a >= b));
        let mut assumed = self.residue(*operands.first()?)?;
        let found = loop {
            self.assumed.insert(phi, assumed);
            let mut later = operands.iter().step_by(2).skip(1);
            match later.try_fold(assumed, |all, &entry| Some(all.either(self.residue(entry)?))) {
                Some(weaker) if is_variable && weaker != assumed => assumed = weaker,
                found => break found,
            }
        };
        self.assumed.remove(&phi);
        if is_variable && self.visits > MAX_VISITS { Some(Residue::UNKNOWN) } else { found }
    }

    fn arithmetic(&mut self, op: Op, left: Ref, right: Ref) -> Option<Residue> {
        let sides = [left, right].map(|side| self.residue(side));
        // A constant away from a value of which nothing is said, there is another such value.
        let is_said =
            |side: usize| sides[side].is_some() && self.preview.integer([left, right][side]).is_none();
        let is_offset = matches!(op, Op::Add | Op::Sub | Op::Or) && sides.contains(&None);
        if sides == [None, None] || is_offset && !is_said(0) && !is_said(1) {
            return None;
        }
        let [a, b] = sides.map(|side| side.unwrap_or(Residue::UNKNOWN));
        Some(match op {
            Op::Add => a.plus(b),
            Op::Sub => a.minus(b),
            Op::Mul => a.times(b),
            Op::Shl => match self.preview.integer(right) {
                Some(shift @ 0..63) => a.times(Residue::exactly(1 << shift)),
                _ => Residue::zeros(a.trailing_zeros()),
            },
            Op::And => Residue::zeros(a.trailing_zeros().max(b.trailing_zeros())),
            _ => Residue { bits: a.bits.min(b.bits), rest: a.rest | b.rest },
        })
    }

    /// What the attributes of a variable, a parameter or a call say.
    fn of_object(&self, value: Ref) -> Option<Residue> {
        let (module, Ref::Old(value)) = (self.preview.module, value) else { return None };
        let bytes = match module.kind(value) {
            Kind::Named(_) | Kind::Instruction(_) => self.context.annotations(value).result.number("align"),
            Kind::Argument => {
                let function = module.function_of(value);
                let index = module.function(function).arguments.iter().position(|&it| it == value)?;
                self.context.annotations(function).operand(index).number("align")
            }
            _ => None,
        };
        bytes.map(Residue::aligned)
    }

    /// How far a `getelementptr` goes.
    fn offset(&mut self, operation: &Operation, operands: &[Ref]) -> Residue {
        let Some(strides) = self.strides(operation, operands) else { return Residue::UNKNOWN };
        strides.into_iter().fold(Residue::exactly(0), |sum, Stride { index, bytes }| {
            let count = index.map_or(Residue::exactly(1), |it| self.residue(it).unwrap_or(Residue::UNKNOWN));
            sum.plus(count.times(Residue::exactly(bytes.cast_signed())))
        })
    }

    /// `None` if a size is not fixed.
    fn strides(&self, operation: &Operation, operands: &[Ref]) -> Option<Vec<Stride>> {
        let host = self.context.host;
        let size = |ty: &Type| host.layout(ty)?.size();
        let mut ty = operation.stated(Property::Type)?.as_type()?;
        let Some(&first) = operands.get(1) else { return Some(Vec::new()) };
        let mut strides = vec![Stride { index: Some(first), bytes: size(ty)? }];
        for &index in &operands[2..] {
            if let TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } = ty.kind() {
                strides.push(Stride { index: Some(index), bytes: host.offset(ty, 1)? });
                ty = element;
            } else {
                let field = self.preview.integer(index)?.cast_unsigned();
                let inner = ty.field(field)?;
                strides.push(Stride { index: None, bytes: host.offset(ty, field)? });
                ty = inner;
            }
        }
        Some(strides)
    }

    /// An address as another and a constant number of bytes.
    fn base(&self, mut address: Ref) -> (Ref, i64) {
        let mut total = 0i64;
        for _ in 0..MAX_VISITS {
            let Some(gep) = self.preview.operation(address).filter(|it| it.op == Op::GetElementPtr) else {
                break;
            };
            let operands = self.preview.operands(address);
            let add = |sum: i64, Stride { index, bytes }| {
                let count = index.map_or(Some(1), |index| self.preview.integer(index))?;
                sum.checked_add(count.checked_mul(bytes.try_into().ok()?)?)
            };
            let strides = self.strides(gep, &operands);
            let Some(further) = strides.and_then(|it| it.into_iter().try_fold(total, add)) else { break };
            (address, total) = (operands[0], further);
        }
        (address, total)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Residue;
    use crate::ir::sketch::seeded;

    fn holds(residue: Residue, number: u64) -> bool {
        (residue.rest ^ number).trailing_zeros() >= residue.bits
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_is_derived_is_true(
            (a, b) in (0..4096_u64, 0..4096_u64),
            bits in (0..12_u32, 0..12_u32),
            noise: (u64, u64),
        ) {
            let of_a = Residue { bits: bits.0, rest: a ^ noise.0 << bits.0 };
            let of_b = Residue { bits: bits.1, rest: b ^ noise.1 << bits.1 };
            prop_assert!(holds(of_a.plus(of_b), a + b));
            prop_assert!(holds(of_a.minus(of_b), a.wrapping_sub(b)));
            prop_assert!(holds(of_a.times(of_b), a * b));
            prop_assert!(holds(of_a.either(of_b), a) && holds(of_a.either(of_b), b));
        }
    }

    #[test]
    fn an_offset_can_restore_an_alignment() {
        let base = Residue::aligned(8).minus(Residue::exactly(4));
        assert_eq!(1 << base.trailing_zeros(), 4);
        assert_eq!(1 << base.plus(Residue::exactly(12)).trailing_zeros(), 8);
    }

    #[test]
    fn a_stride_aligns_any_index() {
        assert_eq!(1 << Residue::UNKNOWN.times(Residue::exactly(24)).trailing_zeros(), 8);
    }
}
