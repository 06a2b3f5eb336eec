//! LLVM wants a token on all the convergent calls of a function, or on none.

use super::Revisions;
use crate::fault::{Decided, Obstacle};
use crate::ir::{Annotations, Module, Value};
use crate::program::Context;

const SOURCES: [&str; 2] = ["llvm.experimental.convergence.entry", "llvm.experimental.convergence.anchor"];

fn tokens(module: &Module) -> impl Iterator<Item = Value> {
    SOURCES.iter().filter_map(|name| module.named(name)).flat_map(|source| module.users(source))
}

pub(super) fn uses_tokens(module: &Module, function: Value) -> bool {
    tokens(module).any(|token| module.home(token) == Some(function))
}

/// Passes over a rewrite that makes a call convergent, itself or by its callee, where it would need a token.
pub(super) fn check_old_calls(context: Context<'_>, revisions: &Revisions) -> Decided<()> {
    let module = context.module;
    if tokens(module).next().is_none() {
        return Ok(());
    }
    let is_convergent = |annotations: &Annotations| annotations.function.has("convergent");
    let lacks_token = |call: Value| {
        !context.annotations(call).has_convergence_token() && uses_tokens(module, module.function_of(call))
    };
    for (&value, annotations) in &revisions.0 {
        if !is_convergent(annotations) || is_convergent(&context.annotations(value)) {
            continue;
        }
        let is_lacking = if module.is_function(value) {
            module.calls_of(value).any(lacks_token)
        } else {
            lacks_token(value)
        };
        if is_lacking {
            return Err(Obstacle::Pass(
                "a call would become convergent, without a token, in a function that uses them",
            ));
        }
    }
    Ok(())
}
