//! Values of IR as SMT terms: a flat list of lanes, each with its bits and whether it is poison.

use dashu_int::UBig;
use dsl::{Datum, Type, TypeKind, literal};

use crate::solver::Model;
use crate::term::Term;
use crate::verdict::{Gap, unmodelled};

/// The most scalars that one value may hold.
pub(crate) const MAX_LANES: usize = 256;
const MAX_WIDTH: u32 = 4096;

#[derive(Clone, Copy)]
pub(crate) struct Lane<'t> {
    pub(crate) bits: Term<'t>,
    pub(crate) poison: Term<'t>,
}

pub(crate) fn either<'t>(condition: Term<'t>, yes: Lane<'t>, no: Lane<'t>) -> Lane<'t> {
    Lane { bits: condition.select(yes.bits, no.bits), poison: condition.select(yes.poison, no.poison) }
}

#[derive(Clone)]
pub(crate) struct Value<'t> {
    pub(crate) ty: Type,
    pub(crate) lanes: Vec<Lane<'t>>,
}

/// The types of a value's lanes.
pub(crate) fn scalars(ty: &Type) -> Result<Vec<Type>, Gap> {
    let too_large = || unmodelled(format!("`{ty}` is too large"));
    let (count, parts) = match ty.kind() {
        TypeKind::Void => return Ok(Vec::new()),
        TypeKind::Int(width) if *width > MAX_WIDTH => return too_large(),
        TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Ptr(_) => return Ok(vec![ty.clone()]),
        TypeKind::Vector { lanes, scalable: false, element } => (u64::from(*lanes), scalars(element)?),
        TypeKind::Array { len, element } => (*len, scalars(element)?),
        TypeKind::Struct { fields, .. } => {
            (1, fields.iter().map(scalars).collect::<Result<Vec<_>, _>>()?.concat())
        }
        _ => return unmodelled(format!("`{ty}` is not modelled")),
    };
    if count.saturating_mul(parts.len().max(1) as u64) > MAX_LANES as u64 {
        return too_large();
    }
    Ok(vec![parts; count as usize].concat())
}

/// The first lane of the field at `indices`, and its type.
pub(crate) fn field<'a>(aggregate: &'a Type, indices: &[Datum]) -> Option<(usize, &'a Type)> {
    indices.iter().try_fold((0, aggregate), |(first, ty), index| {
        let index = index.to()?;
        let before = (0..index).map(|earlier| Some(scalars(ty.field(earlier)?).ok()?.len()));
        Some((first + before.sum::<Option<usize>>()?, ty.field(index)?))
    })
}

impl<'t> Value<'t> {
    pub(crate) fn terms(&self) -> impl Iterator<Item = Term<'t>> {
        self.lanes.iter().flat_map(|lane| [lane.bits, lane.poison])
    }

    /// The part of type `ty` that starts at lane `first`.
    pub(crate) fn part(&self, first: usize, ty: &Type) -> Result<Self, Gap> {
        Ok(Value { ty: ty.clone(), lanes: self.lanes[first..][..scalars(ty)?.len()].to_vec() })
    }

    /// The value in a model, much as LLVM would write it.
    pub(crate) fn show(&self, model: &Model<'t>) -> String {
        let mut lanes = self
            .lanes
            .iter()
            .map(|lane| model[&lane.poison].is_zero().then(|| (&model[&lane.bits], lane.bits.width())));
        format!("{} {}", self.ty, show(&self.ty, &mut lanes))
    }
}

fn show(ty: &Type, lanes: &mut dyn Iterator<Item = Option<(&UBig, u32)>>) -> String {
    let (open, parts, close) = match (ty.lanes(), ty.field_count()) {
        (Some(count), _) => ("<", vec![ty.scalar(); count as usize], ">"),
        (_, Some(count)) => ("{ ", (0..count).filter_map(|index| ty.field(index)).collect(), " }"),
        _ => {
            return lanes
                .next()
                .flatten()
                .map_or("poison".into(), |(bits, width)| show_scalar(ty, bits, width));
        }
    };
    let parts: Vec<_> = parts.into_iter().map(|part| show(part, lanes)).collect();
    format!("{open}{}{close}", parts.join(", "))
}

fn show_scalar(ty: &Type, bits: &UBig, width: u32) -> String {
    match (ty.kind(), literal::decode(bits, ty)) {
        (TypeKind::Int(1), _) => (!bits.is_zero()).to_string(),
        (TypeKind::Ptr(_), _) if bits.is_zero() => "null".into(),
        (TypeKind::Ptr(_), _) => {
            let part = |index: u32| literal::wrap(&(bits >> (index * width / 3) as usize).into(), width / 3);
            format!("{:#x} (of an object at {:#x}..{:#x})", part(0), part(1), part(2))
        }
        (_, Datum::Absent) if width <= 64 => format!("nan ({bits:#x})"),
        (_, Datum::Absent) => format!("{bits:#x}"),
        (_, number) => number.to_string(),
    }
}
