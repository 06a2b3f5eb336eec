//! Removes the internal and `linkonce` functions and the declarations that rewrites leave unused.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use crate::editor::Editor;
use crate::ir::{Function, Linkage, Module, Value};
use crate::names::BuiltNames;

/// Returns those that wait, because a rule or linked code may yet call them and the run is not over.
pub(super) fn remove(editor: &mut Editor<'_>, mut stack: Vec<Value>, is_over: bool) -> Vec<Value> {
    let (module, rules) = (editor.module(), editor.unit.program.rules);
    let named = LazyCell::new(|| BuiltNames::new(rules));
    let (mut seen, mut waiting, mut unused) = (FxHashSet::default(), Vec::new(), Vec::new());
    while let Some(function) = stack.pop() {
        if !seen.insert(function) || !can_go(module, function) {
            continue;
        }
        let name = &module.function(function).name;
        if !is_over
            && (!module.is_defined(function) || named.admits(name) || editor.unit.host.is_awaited(name))
        {
            waiting.push(function);
        } else {
            unused.push(function);
            stack.extend(mentioned(module, function));
        }
    }
    let mut doomed = FxHashSet::from_iter(unused.iter().copied());
    let is_outside = |user: Value| module.home(user).is_none_or(|home| !doomed.contains(&home));
    let mut kept: Vec<_> = unused.iter().copied().filter(|&it| module.users(it).any(is_outside)).collect();
    while let Some(function) = kept.pop() {
        if doomed.remove(&function) {
            kept.extend(mentioned(module, function));
        }
    }
    unused.into_iter().filter(|it| doomed.contains(it)).for_each(|function| editor.remove_function(function));
    waiting
}

fn can_go(module: &Module, function: Value) -> bool {
    let Function { linkage, is_kernel, .. } = module.function(function);
    let is_entry_point = *is_kernel || linkage.contains(Linkage::KERNEL);
    let is_private = linkage.intersects(Linkage::INTERNAL | Linkage::COPY) && !is_entry_point;
    !module.is_removed(function)
        && !linkage.contains(Linkage::PINNED)
        && (is_private || !module.is_defined(function))
}

fn mentioned(module: &Module, function: Value) -> impl Iterator<Item = Value> {
    module.instructions(function).flat_map(|it| module.operands(it)).filter(|&it| module.is_function(it))
}
