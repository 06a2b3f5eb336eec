//! Removes the internal functions and the declarations that rewrites leave unused.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use crate::ir::{Linkage, Value};
use crate::names::BuiltNames;
use crate::rewriter::Rewriter;

impl Rewriter<'_> {
    /// Until the run `is_over`, a function that a rule may yet call stays.
    pub(crate) fn remove_functions(&mut self, is_over: bool) {
        let mut stack = std::mem::take(&mut self.leftovers.functions);
        let (mut doomed, mut order) = (FxHashSet::default(), Vec::new());
        let module = &*self.module;
        let mentioned = |function: Value| {
            module
                .instructions(function)
                .flat_map(|it| module.operands(it))
                .filter(|&it| module.is_function(it))
        };
        let (mut waiting, named) = (FxHashSet::default(), OnceCell::new());
        while let Some(function) = stack.pop() {
            let linkage = module.function(function).linkage;
            let is_needed = module.is_removed(function)
                || linkage.contains(Linkage::PINNED)
                || module.is_defined(function)
                    && linkage & (Linkage::INTERNAL | Linkage::KERNEL) != Linkage::INTERNAL;
            if is_needed || doomed.contains(&function) || waiting.contains(&function) {
                continue;
            } else if !is_over
                && (!module.is_defined(function)
                    || named
                        .get_or_init(|| BuiltNames::new(self.program.rules))
                        .admits(&module.function(function).name))
            {
                waiting.insert(function);
                self.leftovers.functions.push(function);
            } else {
                doomed.insert(function);
                order.push(function);
                stack.extend(mentioned(function));
            }
        }
        let is_outside = |user: Value| module.home(user).is_none_or(|home| !doomed.contains(&home));
        let mut kept: Vec<_> = order.iter().copied().filter(|&it| module.users(it).any(is_outside)).collect();
        while let Some(function) = kept.pop() {
            if doomed.remove(&function) {
                kept.extend(mentioned(function));
            }
        }
        order.retain(|function| doomed.contains(function));
        for &function in &order {
            self.module.clear_body(function);
            self.module.detach(function);
            self.module.changes(function);
        }
    }
}
