//! All that planning and editing do differently for LLVM IR and for Machine IR.

mod llvm;
mod machine;
mod motion;

use std::borrow::Cow;

use dsl::{Action, NodeId, Rule, Symbol};

pub(crate) use self::llvm::{check_handover, evaluate_annotations};
use crate::build::{Builder, Ending, Site};
use crate::fault::{Decided, Planned};
use crate::ir::{Module, Operation, Value};
use crate::plan::{Ref, Refs};

/// An operation of a term, with its flags and properties set and its operands built.
pub(crate) struct Term<'a> {
    pub(crate) id: NodeId,
    pub(crate) written: &'a dsl::Operation,
    pub(crate) operation: Operation,
    pub(crate) operands: Refs,
    pub(crate) successors: Refs,
    /// The `%f` of `call(%f, …)`.
    pub(crate) callee: Option<Ref>,
    /// Of its callee or its machine opcode.
    pub(crate) name: Option<Symbol>,
    pub(crate) is_like_root: bool,
}

/// How the edges out of the root's block change.
#[derive(Default)]
pub(crate) struct Rerouting {
    pub(crate) gained: Vec<Ref>,
    /// Their numbers, in the order in which they go.
    pub(crate) lost: Vec<usize>,
}

pub(crate) trait Level {
    /// The actions of a rule, as they are to be typed and built.
    fn actions<'r>(&self, _rule: &Rule, written: &'r [Action]) -> Cow<'r, [Action]> {
        written.into()
    }

    /// Finds the term that takes the root's place, and the types of the `active` nodes.
    fn infer(&self, site: &mut Site<'_>, actions: &[Action], active: &[NodeId]) -> Planned<()>;

    /// Fills in what a term may leave out, and adds its step.
    fn build(&self, site: &mut Site<'_>, term: Term<'_>) -> Decided<Ref>;

    /// What the root's users get for the value of the replacing term; `None` if that is there for its effect.
    fn stand_in(&self, site: &mut Site<'_>, value: Ref) -> Decided<Option<Ref>>;

    /// Whether nothing runs after an operation in its block.
    fn ends_block(&self, operation: &Operation) -> bool;

    fn rerouting(&self, builder: &Builder<'_>, ending: &Ending) -> Rerouting;

    /// Checks a plan whose steps are all there, and adds the edits that follow from them.
    fn finish(&self, builder: &mut Builder<'_>, ending: &mut Ending) -> Decided<()>;

    /// Updates a block's own list of successors, if it has one.
    fn add_successor(&self, _module: &mut Module, _block: Value, _target: Value) {}

    fn remove_successor(&self, _module: &mut Module, _block: Value, _number: usize) {}

    /// What the remaining users of a removed instruction get. They are in code that can no longer run.
    fn abandon(&self, module: &mut Module, instruction: Value) -> Option<Value>;

    /// Whether a block that is cut off stays as a label, since something unseen may name it.
    fn keeps_labels(&self) -> bool;
}

pub(crate) fn of(module: &Module) -> &'static dyn Level {
    match module.level {
        dsl::Level::Llvm => &llvm::Llvm,
        dsl::Level::Machine => &machine::MachineIr,
    }
}
