//! Whether a call can be inlined.

use crate::build::Builder;
use crate::fault::{Decided, Obstacle};
use crate::ir::Linkage;
use crate::plan::{Edit, Plan};

/// LLVM inlines no call that has another bundle.
const INLINABLE_BUNDLES: [&str; 5] =
    ["clang.arc.attachedcall", "convergencectrl", "deopt", "funclet", "kcfi"];

pub(super) fn plan(builder: Builder<'_>) -> Decided<Plan> {
    match obstacle(&builder) {
        Some(why) => Err(Obstacle::Pass(why)),
        None => Ok(Plan::of(vec![Edit::Inline(builder.root)])),
    }
}

fn obstacle(builder: &Builder<'_>) -> Option<&'static str> {
    let (module, call) = (builder.module(), builder.root);
    let Some(callee) = module.callee(call).filter(|&callee| module.is_defined(callee)) else {
        return Some("the module has no body of the callee");
    };
    let annotations = builder.context().annotations(call);
    let first = module.instructions(callee).next().and_then(|first| module.called_intrinsic(first));
    let has_token = annotations.has_convergence_token();
    Some(match module.function(callee) {
        function if function.is_recursive => "the callee is recursive",
        function if function.linkage.contains(Linkage::REPLACEABLE) => {
            "the callee can be replaced at link time"
        }
        _ if module.op(call) == Some(dsl::Op::CallBr) => "LLVM cannot inline a `callbr`",
        _ if annotations.bundles.iter().any(|bundle| !INLINABLE_BUNDLES.contains(&&*bundle.tag)) => {
            "LLVM cannot inline a call with this operand bundle"
        }
        _ if first == Some("llvm.experimental.convergence.entry") && !has_token => {
            "the callee needs a convergence token, and the call has none"
        }
        _ => return builder.unit.host.inlining_obstacle(builder.function, callee),
    })
}
