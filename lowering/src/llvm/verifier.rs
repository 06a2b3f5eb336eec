//! LLVM's verifier, with its complaints cut short and given a function's name.

use inkwell::module::Module;
use inkwell::targets::TargetTriple;
use inkwell::values::AsValueRef;

use super::shim::{self, Handle};

/// A complaint can quote a whole function.
const MAX_LINES: usize = 12;
const MAX_COLUMNS: usize = 240;

pub(super) fn function(function: Handle) -> Result<(), String> {
    let (is_valid, complaint) = shim::text(|sink| unsafe { shim::gpufix_verify_function(function, sink) });
    let named = || format!("in @{}: {}", super::import::name(function), excerpt(&complaint));
    if is_valid { Ok(()) } else { Err(named()) }
}

pub(super) fn module(module: &Module<'_>) -> Result<(), String> {
    module.verify().map_err(|complaint| {
        let defined = module.get_functions().filter(|it| it.get_first_basic_block().is_some());
        let culprit = defined.map(|it| function(it.as_value_ref())).find_map(Result::err);
        culprit.unwrap_or_else(|| excerpt(&complaint.to_string_lossy()))
    })
}

/// Breaking a target's own rule is what a workaround may be there to mend.
pub(super) fn without_triple<T>(module: &Module<'_>, verify: impl FnOnce() -> T) -> T {
    let triple = TargetTriple::create(&module.get_triple().as_str().to_string_lossy());
    module.set_triple(&TargetTriple::create(""));
    let result = verify();
    module.set_triple(&triple);
    result
}

pub(super) fn excerpt(complaint: &str) -> String {
    let lines = complaint.lines().filter(|line| !line.is_empty()).take(MAX_LINES);
    lines.map(|line| line.chars().take(MAX_COLUMNS).collect()).collect::<Vec<String>>().join("\n")
}
