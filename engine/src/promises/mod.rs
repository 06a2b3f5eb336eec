//! Which promises hold after a rewrite. All that the engine knows of attributes and metadata is in this folder,
//! but for what [`crate::effects`] reads from them.
//!
//! A promise is a flag, an attribute or a piece of metadata that makes poison or undefined behaviour when it
//! is false. Dropping one is always sound, so one is kept only where it is known to stay true.

mod alignment;
mod calls;
mod convergence;
mod functions;
mod linked;
mod metadata;
mod returns;
mod reuse;
mod signature;
mod slots;
mod written;

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub(crate) use self::alignment::alignment;
pub(crate) use self::calls::must_tail_before;
pub(crate) use self::linked::admit_linked;
pub(crate) use self::reuse::used_by_terms;
pub(crate) use self::signature::{annotate_symbol, check_function, is_in_frame, is_passed_alike, reshaped};
pub(crate) use self::slots::expected_alignment;
use crate::build::{Builder, Ending};
use crate::fault::Decided;
use crate::ir::{Annotations, Value};
use crate::plan::Edit;
use crate::program::Context;

/// What attributes claim of one value, and need not hold for another.
pub const OF_VALUE: [&str; 7] =
    ["align", "dereferenceable", "dereferenceable_or_null", "nofpclass", "nonnull", "noundef", "range"];

/// What they claim of one value in one call, and need not hold if any operand is another.
const OF_CALL: [&str; 6] =
    ["dead_on_return", "dead_on_unwind", "initializes", "noalias", "returned", "writable"];

/// What metadata claims of the value that an instruction gives.
const OF_RESULT: [&str; 9] = [
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
    "fpmath",
    "nofpclass",
    "nofree",
    "nonnull",
    "noundef",
    "range",
];

/// What it claims of the memory that an instruction touches, and so of any part of that.
const OF_MEMORY: [&str; 5] = ["alias.scope", "invariant.load", "noalias", "noalias.addrspace", "tbaa"];

/// What it claims of exactly these operands.
const OF_OPERANDS: [&str; 6] =
    ["DIAssignID", "callee_type", "callees", "captures", "invariant.group", "tbaa.struct"];

/// Whether an instruction promises anything of its value, flags aside.
pub(crate) fn has_any(annotations: &Annotations) -> bool {
    annotations.metadata.has_any(&OF_RESULT)
        || annotations.operands.iter().chain([&annotations.result]).any(|it| it.has_any(&OF_VALUE))
}

/// Gives the steps of a plan their annotations, and takes from the module those that the plan falsifies.
pub(crate) fn settle(builder: &mut Builder<'_>, ending: &Ending) -> Decided<()> {
    let mut revisions = Revisions::default();
    calls::annotate(builder, ending, &mut revisions)?;
    metadata::annotate(builder, ending);
    written::annotate(builder)?;
    reuse::strip(builder, ending, &mut revisions);
    functions::admit_steps(builder, &mut revisions);
    slots::admit_slot(builder, ending, &mut revisions);
    returns::admit_return(builder, ending, &mut revisions);
    signature::admit_returned(builder, ending, &mut revisions);
    revisions.add_to(builder)
}

/// The new annotations of values that the module has.
#[derive(Default)]
struct Revisions(IndexMap<Value, Rc<Annotations>, FxBuildHasher>);

impl Revisions {
    fn into_edits(self) -> impl Iterator<Item = Edit> {
        self.0.into_iter().map(|(value, annotations)| Edit::Annotate(value, annotations))
    }

    fn add_to(self, builder: &mut Builder<'_>) -> Decided<()> {
        convergence::check_old_calls(builder.context(), &self)?;
        builder.plan.edits.extend(self.into_edits());
        Ok(())
    }

    fn revise(&mut self, context: Context<'_>, value: Value, change: impl FnOnce(&mut Annotations)) {
        let before = self.0.get(&value).cloned().unwrap_or_else(|| context.annotations(value));
        let mut after = Annotations::clone(&before);
        change(&mut after);
        if after != *before {
            self.0.insert(value, Rc::new(after));
        }
    }
}
