//! What ties a call to its place: its operand bundles, and attributes such as `convergent`.

use super::{Call, Declared, Replaced};
use crate::build::Builder;
use crate::fault::{Decided, Obstacle};
use crate::ir::Bundle;
use crate::plan::Refs;
use crate::program::Context;
use crate::promises::convergence::uses_tokens;

impl Call {
    fn is_convergent(&self, context: Context<'_>, declared: &Declared) -> bool {
        self.annotations.function.has("convergent")
            || self.callee_annotations(context, declared).function.has("convergent")
    }

    /// Takes the old call's bundles, and what keeps LLVM from moving it.
    pub(super) fn take_restraints(&mut self, builder: &mut Builder<'_>, old: &Replaced, declared: &Declared) {
        let callee = self.callee_annotations(builder.context(), declared);
        let mut restraints = old.restraints();
        restraints.retain(|name| match name {
            _ if callee.function.has(name) || self.is_same => false,
            "strictfp" => true,
            // Any of the calls may be the one that the threads meet in.
            "convergent" => !self.is_intrinsic && !builder.keeps_root,
            _ => !self.is_intrinsic && self.replaces,
        });
        self.annotations.function.add(&restraints);
        if old.call.bundles.is_empty()
            || builder.preview().operation(self.value).is_some_and(|it| it.hidden > 0)
        {
            return self.annotations.bundles.clone_from(&old.call.bundles);
        }
        let is_convergent = self.is_convergent(builder.context(), declared);
        let intrinsic = builder.preview().operation(self.value).and_then(|it| builder.module().intrinsic(it));
        let takes = |Bundle { tag, .. }: &Bundle| match &**tag {
            "funclet" => true,
            "convergencectrl" => is_convergent,
            "ptrauth" | "kcfi" => self.replaces && self.function.is_none(),
            _ => self.replaces && (self.is_same || intrinsic != Some("llvm.assume")),
        };
        let (mut bundles, mut hidden, mut rest) = (Vec::new(), Refs::new(), &old.hidden[..]);
        for bundle in &old.call.bundles {
            let (own, later) = rest.split_at(bundle.length);
            if takes(bundle) {
                bundles.push(bundle.clone());
                hidden.extend_from_slice(own);
            }
            rest = later;
        }
        self.annotations.bundles = bundles;
        self.rebuild(builder, |operation, operands| {
            operation.hidden = hidden.len() as u32;
            operands.insert_from_slice(self.operands.len(), &hidden);
        });
    }

    pub(super) fn check_convergence(&self, builder: &Builder<'_>, declared: &Declared) -> Decided<()> {
        let has_token = self.annotations.has_convergence_token();
        if has_token && builder.flow.repeats(self.value) {
            return Err(Obstacle::Pass("its call would use a convergence token in a loop that has none"));
        }
        if has_token || self.is_same || !self.is_convergent(builder.context(), declared) {
            return Ok(());
        }
        if uses_tokens(builder.module(), builder.function) {
            return Err(Obstacle::Pass(
                "its convergent call would have no token in a function that uses them",
            ));
        }
        Ok(())
    }
}
