//! Memory: what was there at first, which is arbitrary, and a log of the writes since.
//!
//! A byte is found by its address and the start of its object. Both sides begin with the same memory, so after
//! `store i16 %v, ptr %p` a read of `%q` gives
//! `if %q = %p then low(%v) else if %q = %p + 1 then high(%v) else first(%q)`.

use super::pointer::{address, bounds, displaced, distance};
use super::{Machine, Side};
use crate::term::{Sort, Term, parts};

/// Holds the two ends of an object in any address space.
pub(super) const OBJECT_WIDTH: u32 = 256;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Byte<'t> {
    pub(crate) bits: Term<'t>,
    pub(crate) poison: Term<'t>,
    /// If a store of a pointer wrote it, that pointer's object with a 1 above it. Otherwise 0.
    pub(crate) object: Term<'t>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Address<'t> {
    pub(crate) space: u32,
    /// Where its object starts.
    pub(crate) object: Term<'t>,
    pub(crate) at: Term<'t>,
}

#[derive(Clone)]
pub(crate) struct Write<'t> {
    pub(crate) when: Term<'t>,
    pub(crate) kind: Written<'t>,
}

#[derive(Clone)]
pub(crate) enum Written<'t> {
    Bytes {
        to: Address<'t>,
        bytes: Vec<Byte<'t>>,
    },
    Fill {
        to: Address<'t>,
        length: Term<'t>,
        byte: Byte<'t>,
    },
    Copy {
        to: Address<'t>,
        length: Term<'t>,
        from: Address<'t>,
    },
    /// Whatever the unknown call with this number does.
    Anything(usize),
}

pub(crate) struct Storage<'t> {
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    /// What it holds at first, if that is said.
    pub(crate) bytes: Vec<Byte<'t>>,
}

impl<'t> Byte<'t> {
    pub(super) fn plain(bits: Term<'t>, poison: Term<'t>) -> Self {
        Byte { bits, poison, object: bits.terms().bits(0, OBJECT_WIDTH) }
    }

    fn or_else(self, condition: Term<'t>, other: Self) -> Self {
        Byte {
            bits: condition.select(self.bits, other.bits),
            poison: condition.select(self.poison, other.poison),
            object: condition.select(self.object, other.object),
        }
    }
}

impl<'t> Address<'t> {
    pub(super) fn of(pointer: Term<'t>, space: u32) -> Self {
        Address { space, object: bounds(pointer)[0], at: address(pointer) }
    }

    pub(crate) fn plus(self, bytes: usize) -> Self {
        Address { at: displaced(self.at, self.at.like(bytes)), ..self }
    }
}

impl<'t> Machine<'t> {
    /// Whether an object is a stack slot that one of the sides made. Nothing else can point there.
    pub(super) fn is_local(&self, object: Term<'t>) -> bool {
        self.locals.contains(&object)
    }

    /// When it is one, if it was chosen among several.
    pub(crate) fn locality(&self, object: Term<'t>) -> Term<'t> {
        let made_of = if self.locals.is_empty() { Vec::new() } else { parts(&[object]) };
        let candidates =
            self.locals.iter().filter(|slot| slot.width() == object.width() && made_of.contains(slot));
        self.terms.any(candidates.map(|&slot| slot.equals(object)))
    }

    /// The writes that the side at hand has made.
    pub(super) fn writes(&self) -> &[Write<'t>] {
        if self.side == Side::Shared { &[] } else { &self.trace().writes }
    }

    pub(crate) fn hold(&mut self, storage: Storage<'t>) {
        self.trace_mut().storage = Some(storage);
    }

    pub(super) fn write(&mut self, kind: Written<'t>) {
        let when = self.reached;
        self.trace_mut().writes.push(Write { when, kind });
    }

    /// The byte at an address after these writes.
    pub(crate) fn byte_after(&mut self, writes: &[Write<'t>], address: Address<'t>) -> Byte<'t> {
        let is_local = self.is_local(address.object);
        let mut byte = self.first_byte(address);
        if is_local {
            // It is `undef`, and to take it for poison can only make a proof harder.
            byte.poison = self.terms.bool(true);
        }
        for (index, Write { when, kind }) in writes.iter().enumerate() {
            let to = match kind {
                Written::Anything(_) if is_local => continue,
                Written::Anything(call) => {
                    byte = self.arbitrary(&format!("after call {call}"), address).or_else(*when, byte);
                    continue;
                }
                Written::Bytes { to, .. } | Written::Fill { to, .. } | Written::Copy { to, .. } => *to,
            };
            if to.space != address.space {
                if !is_local && !self.is_local(to.object) {
                    self.doubt(*when, "it depends on how two address spaces overlap");
                    let any =
                        Byte::plain(self.terms.variable(Sort::Bits(8)), self.terms.variable(Sort::Bool));
                    byte = any.or_else(*when, byte);
                }
                continue;
            }
            let (reaches, offset) = (*when & self.same_object(to, address), distance(to.at, address.at));
            if reaches.truth() == Some(false) {
                continue;
            }
            byte = match kind {
                Written::Bytes { bytes, .. } => {
                    let put = |older, (place, new): (usize, &Byte<'t>)| {
                        new.or_else(reaches & offset.is(place), older)
                    };
                    bytes.iter().enumerate().fold(byte, put)
                }
                Written::Fill { length, byte: new, .. } => {
                    new.or_else(reaches & offset.compare("bvult", *length), byte)
                }
                Written::Copy { length, from, .. } => {
                    let at = displaced(from.at, offset.resize(from.at.width(), false));
                    let new = self.byte_after(&writes[..index], Address { at, ..*from });
                    new.or_else(reaches & offset.compare("bvult", *length), byte)
                }
                Written::Anything(_) => byte,
            };
        }
        byte
    }

    pub(crate) fn first_byte(&self, address: Address<'t>) -> Byte<'t> {
        self.arbitrary("at first", address)
    }

    fn arbitrary(&self, moment: &str, Address { space, object, at }: Address<'t>) -> Byte<'t> {
        let part = |what: &str, sort| {
            self.terms.uninterpreted(&format!("the {what} in {space} {moment}"), sort, &[object, at])
        };
        Byte::plain(part("byte", Sort::Bits(8)), part("poison", Sort::Bool))
    }

    fn same_object(&self, a: Address<'t>, b: Address<'t>) -> Term<'t> {
        let is_apart = |slot: Term<'t>, other| self.is_local(slot) && !parts(&[other]).contains(&slot);
        if is_apart(a.object, b.object) || is_apart(b.object, a.object) {
            return self.terms.bool(false);
        }
        a.object.equals(b.object)
    }
}
