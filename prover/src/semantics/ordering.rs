//! What other threads and devices could tell: atomicity, orderings, scopes and volatile accesses.
//!
//! None of it changes a value that one thread sees. So new code that lacks any of the old code's is not refuted,
//! and not proved either.

use dsl::{Datum, NOT_ATOMIC, Property, Type};

use super::memory::Address;
use super::pointer::distance;
use super::{Instruction, Machine};
use crate::term::Term;
use crate::verdict::{Caveat, Stop};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
    /// Both, with nothing between them.
    Update,
}

/// An atomic access, or a fence.
pub(crate) struct Ordered<'t> {
    when: Term<'t>,
    /// `None` for a fence.
    extent: Option<Extent<'t>>,
    strength: Strength,
    scope: Datum,
}

#[derive(Clone, Copy)]
struct Extent<'t> {
    access: Access,
    address: Address<'t>,
    length: Term<'t>,
}

pub(crate) struct Volatile<'t> {
    when: Term<'t>,
    extent: Extent<'t>,
}

/// What an ordering gives beyond `unordered`.
#[derive(Clone, Copy)]
struct Strength {
    is_monotonic: bool,
    acquires: bool,
    releases: bool,
    is_sequential: bool,
}

impl Strength {
    /// `None` if such an access cannot have this ordering.
    fn of(ordering: &str, access: Option<Access>) -> Option<Self> {
        let (reads, writes) = (access != Some(Access::Write), access != Some(Access::Read));
        let (acquires, releases) = match ordering {
            "unordered" if reads != writes => (false, false),
            "monotonic" if access.is_some() => (false, false),
            "acquire" if reads => (true, false),
            "release" if writes => (false, true),
            "acq_rel" if reads && writes => (true, true),
            "seq_cst" => (reads, writes),
            _ => return None,
        };
        let (is_monotonic, is_sequential) = (ordering != "unordered", ordering == "seq_cst");
        Some(Strength { is_monotonic, acquires, releases, is_sequential })
    }

    fn covers(self, other: Self) -> bool {
        let parts = |it: Self| [it.is_monotonic, it.acquires, it.releases, it.is_sequential];
        parts(self).into_iter().zip(parts(other)).all(|(own, wanted)| own || !wanted)
    }
}

impl<'t> Extent<'t> {
    fn is_at(self, other: Self) -> Term<'t> {
        if self.address.space != other.address.space {
            return self.length.terms().bool(false);
        }
        distance(self.address.at, other.address.at).is(0) & self.length.equals(other.length)
    }
}

impl<'t> Ordered<'t> {
    /// Only a target knows how its named scopes nest.
    fn has_scope_of(&self, old: &Self) -> bool {
        self.scope == old.scope || self.scope == Datum::text("") || old.scope == Datum::text("singlethread")
    }

    /// When the one at `place` does all that this did. A fence before it can release for it, one after it can
    /// acquire, and two can put it in sequence.
    fn is_kept_by(&self, new: &[Self], place: usize) -> Term<'t> {
        let (own, terms) = (&new[place], self.when.terms());
        let is_there = match (own.extent, self.extent) {
            _ if !own.has_scope_of(self) => terms.bool(false),
            (None, None) => return own.when & terms.bool(own.strength.covers(self.strength)),
            (Some(own), Some(old)) if own.access == old.access || own.access == Access::Update => {
                own.is_at(old)
            }
            _ => terms.bool(false),
        };
        let fenced = |others: &[Self], gives: fn(Strength) -> bool| {
            let fences =
                others.iter().filter(|it| it.extent.is_none() && it.has_scope_of(self) && gives(it.strength));
            terms.any(fences.map(|fence| fence.when))
        };
        let needs = |part: fn(Strength) -> bool, fences: Term<'t>| {
            terms.bool(part(own.strength) || !part(self.strength)) | fences
        };
        let (before, after, is_sequential) =
            (&new[..place], &new[place + 1..], |it: Strength| it.is_sequential);
        own.when
            & is_there
            & needs(|it| it.is_monotonic, terms.bool(false))
            & needs(|it| it.releases, fenced(before, |it| it.releases))
            & needs(|it| it.acquires, fenced(after, |it| it.acquires))
            & needs(is_sequential, fenced(before, is_sequential) & fenced(after, is_sequential))
    }
}

impl<'t> Machine<'t> {
    /// Notes an access of a whole value, if it is atomic or volatile.
    pub(super) fn order(
        &mut self,
        it: &Instruction<'t>,
        access: Access,
        at: Address<'t>,
        ty: &Type,
    ) -> Result<(), Stop> {
        let length = self.terms.bits(self.stored(ty)?, 64);
        self.note_volatile(it, access, at, length);
        if access != Access::Update && it.property(Property::Ordering) == Datum::text(NOT_ATOMIC) {
            return Ok(());
        }
        self.order_atomic(it, access, at, ty)
    }

    pub(super) fn note_volatile(
        &mut self,
        it: &Instruction<'t>,
        access: Access,
        address: Address<'t>,
        length: Term<'t>,
    ) {
        if it.property(Property::Volatile).is_true() {
            let volatile = Volatile { when: self.reached, extent: Extent { access, address, length } };
            self.trace_mut().volatile.push(volatile);
        }
    }

    pub(super) fn order_atomic(
        &mut self,
        it: &Instruction<'t>,
        access: Access,
        address: Address<'t>,
        ty: &Type,
    ) -> Result<(), Stop> {
        let bits = self.layout.bits(ty.scalar()) * ty.lanes().unwrap_or(1);
        if ty.field_count().is_some() || bits < 8 || !bits.is_power_of_two() {
            return Err(Stop::Impossible);
        }
        self.note_ordered(it, Some(Extent { access, address, length: self.terms.bits(bits / 8, 64) }))
    }

    pub(super) fn fence(&mut self, it: &Instruction<'t>) -> Result<(), Stop> {
        self.note_ordered(it, None)
    }

    fn note_ordered(&mut self, it: &Instruction<'t>, extent: Option<Extent<'t>>) -> Result<(), Stop> {
        let ordering = it.property(Property::Ordering);
        let strength = Strength::of(ordering.as_text().unwrap_or_default(), extent.map(|it| it.access));
        let (when, scope) = (self.reached, it.property(Property::Scope));
        self.trace_mut().ordered.push(Ordered {
            when,
            extent,
            strength: strength.ok_or(Stop::Impossible)?,
            scope,
        });
        self.caveats.insert(Caveat::OneThread);
        Ok(())
    }

    /// Rules out a proof wherever the new code has less order than the old, or other volatile accesses.
    pub(crate) fn compare_order(&mut self) {
        let ([old, new], terms) = (&self.traces, self.terms);
        let mut lacks = Vec::new();
        for wanted in &old.ordered {
            let is_kept =
                terms.any((0..new.ordered.len()).map(|place| wanted.is_kept_by(&new.ordered, place)));
            let reason = match wanted.extent {
                Some(_) => "it weakens an atomic access or its scope, which only another thread could tell",
                None => "it drops or weakens a fence, which only another thread could tell",
            };
            lacks.push((wanted.when & !is_kept, reason));
        }
        for index in 0..old.volatile.len().max(new.volatile.len()) {
            let differs = match (old.volatile.get(index), new.volatile.get(index)) {
                (Some(old), Some(new)) if old.extent.access == new.extent.access => {
                    !old.when.equals(new.when) | old.when & !new.extent.is_at(old.extent)
                }
                (old, new) => terms.any(old.into_iter().chain(new).map(|it| it.when)),
            };
            lacks.push((differs, "it changes what is volatile"));
        }
        lacks.into_iter().for_each(|(applies, reason)| self.reserve(applies, reason));
    }
}
