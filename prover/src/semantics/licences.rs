//! The fast-math flags that permit rewrites instead of defining a result.

use dsl::{Flags, Op};

use super::{Instruction, Machine, Promises, Side};

pub(crate) const LICENCES: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

pub(crate) struct Licensee<'t> {
    flags: Promises<'t>,
    is_arithmetic: bool,
}

impl<'t> Machine<'t> {
    pub(crate) fn note_licences(&mut self, it: &Instruction<'t>) {
        let is_float = it.ty.field(0).unwrap_or(&it.ty).float().is_some();
        let computes = matches!(it.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::Call);
        if self.side != Side::Shared {
            self.trace_mut()
                .licensees
                .push(Licensee { flags: it.flags, is_arithmetic: computes && is_float });
        }
    }

    /// The new code may have only those licences that the root and all the old arithmetic had. A licence is not
    /// used in a proof, so a rewrite that may need one is in doubt, not wrong.
    pub(crate) fn compare_licences(&mut self) {
        let terms = self.terms;
        for licence in LICENCES {
            let [old, new] = &self.traces;
            let has = |it: &Licensee<'t>| it.flags.has(licence);
            let root = old.licensees.last().map_or(terms.bool(false), has);
            let granted = root & terms.all(old.licensees.iter().filter(|it| it.is_arithmetic).map(has));
            let added = !granted & terms.any(new.licensees.iter().map(has));
            let held = terms.any(old.licensees.iter().map(has));
            let adds = format!("it adds `{licence}` where not all of the old code had it");
            self.reserve(added, &adds);
            self.doubt(added, adds);
            self.doubt(held, format!("the results can differ, which `{licence}` may allow"));
        }
    }
}
