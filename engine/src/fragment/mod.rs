//! An edit as it was really made, apart from its module, for a prover to judge.
//!
//! `mul(%x, 2) => shl(%x, 1)`, at `%m = mul nsw i32 %a, 2`, gives these parts and one block for each side:
//!
//! ```text
//! 0  i32, an input            before:  run 2, go to what comes next with 2
//! 1  i32 2                    after:   run 4, go to what comes next with 4
//! 2  i32 mul nsw (0, 1)
//! 3  i32 1
//! 4  i32 shl (0, 3)
//! ```
//!
//! It holds no name and no handle, so equal edits have equal fragments.

mod context;
mod parts;
mod paths;
mod recording;

use std::collections::BTreeMap;
use std::sync::Arc;

use dashu_int::UBig;
use dsl::{Datum, Flags, Op, Property, Symbol, Type, id};

pub(crate) use self::recording::Recording;
pub use crate::promises::OF_VALUE as VALUE_PROMISES;

id! {
    /// A [`Part`] of a [`Fragment`].
    pub struct PartId
}

/// What there is to judge of one edit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Evidence {
    /// Its rule has an `assume`.
    Assumed,
    /// Why it has no fragment.
    Missing(&'static str),
    /// One for an instruction, and for a phi one for each kind of edge.
    Fragments(Vec<Fragments>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fragments {
    /// With the instructions that the match looked at.
    pub narrow: Arc<Fragment>,
    /// Also with those that make its addresses, from which an alignment can follow.
    pub wide: Option<Arc<Fragment>>,
}

/// What a module calls the inputs of a fragment, and the blocks outside it.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub inputs: BTreeMap<PartId, String>,
    pub blocks: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Fragment {
    /// Operands come before their users. An instruction that no block runs has run earlier, or can run anywhere.
    pub parts: Vec<Part>,
    /// The old code and the new. Each starts at its first block.
    pub sides: [Vec<Block>; 2],
    pub layout: Arc<DataLayout>,
}

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct DataLayout {
    /// By address space.
    pub pointer_bits: BTreeMap<u32, u32>,
    pub alignments: BTreeMap<Type, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub ty: Type,
    pub kind: PartKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PartKind {
    Input(Input),
    /// An integer or a float, in every lane.
    Bits(UBig),
    Zero,
    Undef,
    Poison,
    /// A constant's lanes or fields.
    Parts(Vec<PartId>),
    /// A phi, as a parameter of its block.
    Parameter(Flags),
    Instruction(Instruction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    /// It is a symbol, and so never poison.
    pub is_constant: bool,
    /// The match looked at how it is made, which the fragment does not show.
    pub is_opaque: bool,
    pub alignment: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: Op,
    /// The opcode or the callee, an intrinsic without suffixes. An indirect callee is `*`, and the last operand.
    pub name: Symbol,
    pub flags: Flags,
    pub properties: Vec<(Property, Datum)>,
    pub attributes: Vec<Attribute>,
    pub operands: Vec<PartId>,
}

/// One of [`VALUE_PROMISES`], `noreturn`, or whatever a term wrote.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub place: dsl::Place,
    pub name: Symbol,
    /// `false` if a term removes it, and absent if the value is not known.
    pub value: Datum,
}

impl Attribute {
    /// Whether a term that writes this can only give the code fewer ways to go wrong.
    pub fn only_drops_a_promise(&self) -> bool {
        const OF_FUNCTION: [&str; 9] = ["cold", "hot", "mustprogress", "nofree", "noreturn", "nosync", "nounwind", "speculatable", "willreturn"];
        let is_promise = [&VALUE_PROMISES[..], &OF_FUNCTION].iter().any(|names| names.contains(&&*self.name));
        self.value == Datum::Bool(false) && (is_promise || self.place == dsl::Place::Metadata)
    }
}

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Block {
    pub parameters: Vec<PartId>,
    pub steps: Vec<PartId>,
    pub choice: Choice,
    /// None for an `unreachable`.
    pub jumps: Vec<Jump>,
}

/// Which of its jumps a block takes.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub enum Choice {
    #[default]
    Only,
    Branch(PartId),
    /// The first jump is the default.
    Switch(PartId, Vec<Datum>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Jump {
    pub to: Destination,
    pub arguments: Vec<PartId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Destination {
    /// A block of the same side.
    Block(usize),
    /// The instruction after the root. It is given the values that the edit replaced.
    Next,
    Return,
    /// A block that the edit left alone. It is given the entries of its phis.
    Outside(usize),
}
