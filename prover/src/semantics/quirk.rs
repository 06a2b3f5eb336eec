//! Where the floating-point arithmetic of targets differs.

use crate::term::{Sort, Term, Terms};

/// A way in which targets differ. A proof must hold with it and without it.
#[derive(Clone, Copy)]
pub(crate) enum Quirk {
    /// Arithmetic can give any quiet NaN.
    OtherNans,
    /// LLVM 22 puts -0 below +0 in `minnum` and `maxnum`; earlier versions and many targets give either.
    EitherZero,
}

impl Quirk {
    pub(crate) const ALL: [Quirk; 2] = [Quirk::OtherNans, Quirk::EitherZero];

    pub(crate) fn describe(self) -> &'static str {
        match self {
            Quirk::OtherNans => "a target that makes its own NaN payloads",
            Quirk::EitherZero => "a target whose minnum and maxnum give either zero",
        }
    }

    pub(crate) fn term(self, terms: &Terms) -> Term<'_> {
        terms.uninterpreted(self.describe(), Sort::Bool, &[])
    }
}
