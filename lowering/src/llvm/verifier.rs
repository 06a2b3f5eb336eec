//! LLVM's verifier, with its complaints cut short and given a function's name.

use super::handle::Handle;
use super::live::LiveModule;
use super::shim;
use crate::Error;

/// A complaint can quote a whole function.
const MAX_LINES: usize = 12;
const MAX_COLUMNS: usize = 240;

pub(super) fn function(function: Handle) -> Result<(), String> {
    let (is_valid, complaint) = shim::text(|sink| shim::gpufix_verify_function(function, sink));
    let named = || format!("in @{}: {}", function.name(), excerpt(&complaint));
    if is_valid { Ok(()) } else { Err(named()) }
}

fn whole(module: LiveModule<'_>) -> Result<(), String> {
    let (is_valid, complaint) = shim::text(|sink| shim::gpufix_verify_module(module, sink));
    if is_valid { Ok(()) } else { Err(complaint) }
}

pub(super) fn module(module: LiveModule<'_>) -> Result<(), String> {
    whole(module).map_err(|complaint| {
        let culprit = module.functions(true).map(function).find_map(Result::err);
        culprit.unwrap_or_else(|| excerpt(&complaint))
    })
}

/// Whether an input passes even with its triple. It must pass without.
pub(super) fn input(input: LiveModule<'_>) -> Result<bool, Error> {
    if whole(input).is_ok() {
        return Ok(true);
    }
    without_triple(input, || module(input)).map_err(Error::InvalidInput)?;
    Ok(false)
}

/// Breaking a target's own rule is what a workaround may be there to mend.
pub(super) fn without_triple<T>(module: LiveModule<'_>, verify: impl FnOnce() -> T) -> T {
    let triple = module.triple();
    module.set_triple(c"");
    let result = verify();
    module.set_triple(&triple);
    result
}

/// Makes a module valid at the cost of the functions that are not, and of its aliases. Says what each has become.
pub(super) fn give_up_invalid(module: LiveModule<'_>) -> Vec<String> {
    let mut losses = Vec::new();
    if whole(module).is_ok() {
        return losses;
    }
    for (is_defined, loss) in [(true, "now only traps"), (false, "has lost its attributes")] {
        let invalid = module.functions(is_defined).filter(|&it| function(it).is_err());
        for function in Vec::from_iter(invalid) {
            shim::gpufix_give_up_function(function);
            losses.push(format!("`@{}` {loss}", function.name()));
        }
    }
    // LLVM verifies no alias alone.
    if whole(module).is_err() {
        shim::gpufix_give_up_aliases(module);
        losses.push("each alias is now a declaration".into());
    }
    losses
}

pub(super) fn excerpt(complaint: &str) -> String {
    let lines = complaint.lines().filter(|line| !line.is_empty()).take(MAX_LINES);
    lines.map(|line| line.chars().take(MAX_COLUMNS).collect()).collect::<Vec<String>>().join("\n")
}
