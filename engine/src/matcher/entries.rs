//! Matching `phi(M)`: every entry has `M`.

use dsl::Entries;

use super::{Matcher, Then};
use crate::ir::Value;

impl<'a> Matcher<'a> {
    /// `operands` has a value and a block for each entry that is still to be matched.
    ///
    /// An entry that binds only its own nodes cannot affect the others, so its first way to match is final. Without
    /// that, a commutative `M` would be tried in two ways for each entry.
    pub(super) fn entries(
        &mut self,
        pattern: &'a Entries,
        phi: Value,
        operands: &[Value],
        then: Then<'_, 'a>,
    ) -> bool {
        self.attempt(&mut |this| {
            let mut rest = operands;
            while let [value, block, later @ ..] = rest {
                let (mark, steps) = (this.bindings.mark(), this.steps);
                let mut is_complete = false;
                let matched = this.node(pattern.each, *value, false, &mut |this| {
                    is_complete = this.bindings.has_bound_besides(mark, &pattern.own);
                    this.attempt(&mut |this| {
                        this.bindings.close_entry(phi, *block, &pattern.own);
                        !is_complete || this.entries(pattern, phi, later, then)
                    })
                });
                if !matched || is_complete {
                    return matched;
                }
                // The budget is against backtracking, not against a phi with many entries.
                (this.steps, rest) = (steps + 1, later);
            }
            then(this)
        })
    }
}
