//! How wide pointers are, and how values lie in memory. Memory is little-endian.

use std::sync::Arc;

use dsl::{Type, TypeKind};
use engine::fragment::DataLayout;

/// No scalar is aligned to more by nature.
const MAX_SCALAR_ALIGNMENT: u64 = 16;

/// A rule is tried with natural alignments and two widths of pointers. An edit has its module's layout.
#[derive(Clone, PartialEq)]
pub(crate) enum Layout {
    /// All pointers have 64 bits.
    Wide,
    /// Those outside address space 0 have 32.
    Narrow,
    Of(Arc<DataLayout>),
}

/// Lanes that share some bytes of a value: one scalar, or a vector whose lanes do not fill bytes.
pub(crate) struct Piece {
    pub(crate) offset: u64,
    pub(crate) scalar: Type,
    pub(crate) lanes: usize,
}

impl Layout {
    pub(crate) fn width(&self, address_space: u32) -> u32 {
        match self {
            Layout::Narrow if address_space != 0 => 32,
            Layout::Of(module) => module.pointer_bits.get(&address_space).copied().unwrap_or(64),
            _ => 64,
        }
    }

    /// Whether `Narrow` and `Wide` differ on a type.
    pub(crate) fn matters(ty: &Type) -> bool {
        ty.address_space().is_some_and(|space| space != 0)
    }

    /// Whether the size of a type, and the offsets in it, rest on its natural alignment.
    pub(crate) fn guesses(&self, ty: &Type) -> bool {
        match ty.kind() {
            _ if matches!(self, Layout::Of(_)) => false,
            TypeKind::Array { element, .. } => self.guesses(element),
            TypeKind::Struct { .. } => true,
            _ => self.stored(ty).is_none_or(|bytes| !bytes.is_power_of_two()),
        }
    }

    /// The width of a lane. A pointer holds, from the low bits up, its address and the two ends of
    /// the object that it is based on.
    pub(crate) fn lane_width(&self, scalar: &Type) -> u32 {
        scalar.bits().unwrap_or_else(|| 3 * self.bits(scalar))
    }

    /// The bits of a scalar in memory.
    pub(crate) fn bits(&self, scalar: &Type) -> u32 {
        scalar.bits().unwrap_or_else(|| self.width(scalar.address_space().unwrap_or(0)))
    }

    /// The bytes that a store writes.
    pub(crate) fn stored(&self, ty: &Type) -> Option<u64> {
        match ty.kind() {
            TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Ptr(_) => {
                Some(self.bits(ty).div_ceil(8).into())
            }
            TypeKind::Vector { lanes, scalable: false, element } => {
                Some((u64::from(*lanes) * u64::from(self.bits(element))).div_ceil(8))
            }
            TypeKind::Array { len, element } => self.size(element)?.checked_mul(*len),
            TypeKind::Struct { fields, packed, .. } => {
                let end = self.field_bounds(fields, *packed)?.last().copied()?;
                end.checked_next_multiple_of(if *packed { 1 } else { self.strictest(fields)? })
            }
            _ => None,
        }
    }

    /// With padding: the distance between the elements of an array.
    pub(crate) fn size(&self, ty: &Type) -> Option<u64> {
        self.stored(ty)?.checked_next_multiple_of(self.alignment(ty)?)
    }

    pub(crate) fn alignment(&self, ty: &Type) -> Option<u64> {
        if let Layout::Of(module) = self
            && let Some(&stated) = module.alignments.get(ty)
        {
            return Some(stated);
        }
        match ty.kind() {
            TypeKind::Array { element, .. } => self.alignment(element),
            TypeKind::Struct { packed: true, .. } => Some(1),
            TypeKind::Struct { fields, .. } => self.strictest(fields),
            TypeKind::Vector { .. } => Some(self.stored(ty)?.next_power_of_two()),
            _ => Some(self.stored(ty)?.next_power_of_two().min(MAX_SCALAR_ALIGNMENT)),
        }
    }

    fn strictest(&self, fields: &[Type]) -> Option<u64> {
        fields.iter().try_fold(1, |so_far, field| Some(self.alignment(field)?.max(so_far)))
    }

    /// Where each field starts, and then where the last ends.
    fn field_bounds(&self, fields: &[Type], packed: bool) -> Option<Vec<u64>> {
        let (mut bounds, mut end) = (Vec::new(), 0u64);
        for field in fields {
            let start = if packed { end } else { end.checked_next_multiple_of(self.alignment(field)?)? };
            bounds.push(start);
            end = start.checked_add(self.size(field)?)?;
        }
        bounds.push(end);
        Some(bounds)
    }

    /// The bytes before a field, an element or a lane. `None` for a lane that does not fill its bytes.
    pub(crate) fn offset(&self, whole: &Type, part: u64) -> Option<u64> {
        match whole.kind() {
            TypeKind::Struct { fields, packed, .. } if part < fields.len() as u64 => {
                Some(self.field_bounds(fields, *packed)?[part as usize])
            }
            TypeKind::Array { element, .. } => self.size(element)?.checked_mul(part),
            TypeKind::Vector { element, .. } if self.bits(element).is_multiple_of(8) => {
                self.stored(element)?.checked_mul(part)
            }
            _ => None,
        }
    }

    /// In the order of the value's lanes.
    pub(crate) fn pieces(&self, ty: &Type) -> Option<Vec<Piece>> {
        let count = ty.field_count().or(ty.lanes().map(u64::from));
        let is_packed = ty.lanes().is_some() && self.offset(ty, 0).is_none();
        let Some(count) = count.filter(|_| !is_packed) else {
            let lanes = ty.lanes().unwrap_or(1) as usize;
            return Some(vec![Piece { offset: 0, scalar: ty.scalar().clone(), lanes }]);
        };
        let mut pieces = Vec::new();
        for index in 0..count {
            let (start, inner) =
                (self.offset(ty, index)?, self.pieces(ty.field(index).unwrap_or(ty.scalar()))?);
            pieces.extend(inner.into_iter().map(|piece| Piece { offset: start + piece.offset, ..piece }));
        }
        Some(pieces)
    }
}
