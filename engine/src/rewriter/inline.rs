//! Inlining, which the host does for all the calls of one function at once.

use dsl::RuleId;
use rustc_hash::FxHashSet;

use super::Rewriter;
use crate::ir::{Linkage, Module, Value};
use crate::outcome::Error;

/// How many instructions inlining may add to a module. Calls that double at each level pass any limit.
pub(super) fn allowance(module: &Module) -> usize {
    500_000 + 10 * module.value_count()
}

impl Rewriter<'_> {
    /// The driver also leaves out callees that are recursive.
    pub(super) fn can_inline(&self, call: Value) -> bool {
        self.module.callee(call).is_some_and(|callee| {
            self.module.is_defined(callee)
                && !self.module.function(callee).linkage.contains(Linkage::REPLACEABLE)
                && self.host.can_inline(self.module, call)
        })
    }

    /// Inlines calls that have been admitted. Every value of the function is a new one afterwards.
    pub(crate) fn inline(&mut self, calls: &[(RuleId, Value)]) -> Result<(), Error> {
        let place = self.verifies().then(|| self.place(calls[0].1));
        let (rules, calls): (Vec<_>, Vec<_>) = calls.iter().copied().unzip();
        for (&rule, &call) in rules.iter().zip(&calls) {
            let Some(callee) = self.module.callee(call) else { continue };
            self.inlined.0 += self.module.instructions(callee).count();
            if self.inlined.0 > self.inlined.1 {
                let function = format!("@{}", self.module.function(self.function).name);
                return Err(Error::Explosion { rule, function, limit: self.inlined.1 });
            }
            self.leftovers.functions.push(callee);
        }
        let module = &*self.module;
        let is_inlined = FxHashSet::from_iter(calls.iter().copied());
        let mut kept: Vec<_> =
            module.children(self.function).filter(|&it| !module.is_reachable(it)).collect();
        let dead_blocks = kept.len();
        let operands = calls.iter().flat_map(|&call| module.operands(call));
        kept.extend(operands.filter(|it| module.is_instruction(*it) && !is_inlined.contains(it)));
        self.host.inline(self.module, &calls, &mut kept).map_err(Error::Host)?;

        // What follows a callee that never returns is cut off. Code that was dead before stays.
        let was_dead = self.module.reached_from(kept[..dead_blocks].iter().copied());
        for block in self.module.children(self.function).collect::<Vec<_>>() {
            self.module.set_reachable(block, self.module.is_reachable(block) || !was_dead.contains(&block));
        }
        self.leftovers.reachability_changed = true;
        kept[dead_blocks..].iter().for_each(|&operand| self.leftovers.release_weakly(operand));
        self.settle();
        place.map_or(Ok(()), |place| self.verify(&rules, place))
    }
}
