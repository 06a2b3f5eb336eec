//! Which functions are entry points.

use dsl::Glob;
use rustc_hash::FxHashSet;

use crate::ir::{Function, Linkage, Value};
use crate::program::Unit;

/// Marks those that are named; else those that the module marks; else, if it marks none, those that nothing uses.
pub(crate) fn mark(unit: Unit<'_>, names: &[Glob]) {
    let context = unit.context();
    let (module, program) = (context.module, context.program);
    let lists = program.rules.kernel_lists.iter().filter(|list| program.includes(list.span.file));
    let lists: Vec<_> = lists.filter_map(|list| context.host.listed_functions(&list.name)).collect();
    let marks_kernels = !lists.is_empty() || context.host.has_kernel_convention();
    let listed: FxHashSet<Value> = lists.into_iter().flatten().collect();
    let is_kernel = |&value: &Value| {
        let function = module.function(value);
        if !names.is_empty() {
            is_named(function, names)
        } else if marks_kernels {
            function.linkage.contains(Linkage::KERNEL) || listed.contains(&value)
        } else {
            module.use_count(value) == 0 && !function.linkage.contains(Linkage::ADDRESS_TAKEN)
        }
    };
    for kernel in module.definitions().filter(is_kernel).collect::<Vec<_>>() {
        let function = unit.module.function_mut(kernel);
        (function.is_kernel, function.is_guessed) = (true, names.is_empty() && !marks_kernels);
    }
}

pub(crate) fn is_named(function: &Function, names: &[Glob]) -> bool {
    names.iter().any(|name| !name.pattern_chars().is_empty() && name.matches(&function.name))
}
