//! An instruction's flags, each as a condition, so that one proof covers every set of them.

use std::ops::{BitAnd, BitOr};

use dsl::Flags;

use crate::term::{Sort, Term, Terms};

const COUNT: usize = Flags::all().bits().ilog2() as usize + 1;

#[derive(Clone, Copy)]
pub(crate) struct Promises<'t>(pub(crate) [Term<'t>; COUNT]);

impl<'t> Promises<'t> {
    pub(crate) fn exactly(terms: &'t Terms, flags: Flags) -> Self {
        Promises(std::array::from_fn(|bit| terms.bool(flags.bits() >> bit & 1 == 1)))
    }

    /// Any subset of `flags`.
    pub(crate) fn among(terms: &'t Terms, flags: Flags) -> Self {
        Promises(std::array::from_fn(|_| terms.variable(Sort::Bool))) & Self::exactly(terms, flags)
    }

    pub(crate) fn has(&self, flag: Flags) -> Term<'t> {
        let own = self.0[flag.bits().ilog2() as usize];
        if flag == Flags::NUSW { own | self.has(Flags::INBOUNDS) } else { own }
    }

    pub(crate) fn may_have(&self, flags: Flags) -> bool {
        self.those(|condition| condition.truth() != Some(false)).intersects(flags)
    }

    /// The flags whose conditions pass a test.
    pub(crate) fn those(&self, test: impl Fn(Term<'t>) -> bool) -> Flags {
        Flags::from_bits_retain((0..COUNT).filter(|&bit| test(self.0[bit])).map(|bit| 1 << bit).sum())
    }
}

impl BitAnd for Promises<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Promises(std::array::from_fn(|bit| self.0[bit] & other.0[bit]))
    }
}

impl BitOr for Promises<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Promises(std::array::from_fn(|bit| self.0[bit] | other.0[bit]))
    }
}
