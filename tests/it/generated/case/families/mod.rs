//! The kinds of rule. To add one, write a function that fills a [`Piece`] and list it here.
//!
//! The function writes one rule and code that it matches. The code leaves its result in `i32 %r`, has no
//! undefined behaviour, and makes only true promises, or hides the poison of a false one behind a `select`.

mod accesses;
mod calls;
mod constants;
mod control;
mod effects;
mod flow;
mod motion;
mod operands;
mod parts;
mod phis;
mod poison;
mod signature;

use super::ADDED;
use super::frame::WATCHED;
use super::gaps::apart;
use super::piece::{Effect, Piece};

pub(crate) struct Family {
    pub(crate) name: &'static str,
    pub(super) write: fn(&mut Piece<'_, '_>),
}

pub(crate) const FAMILIES: &[Family] = &[
    Family { name: "rebuilt", write: operands::rebuilt },
    Family { name: "everywhere", write: operands::everywhere },
    Family { name: "bare", write: operands::bare },
    Family { name: "swapped", write: operands::swapped },
    Family { name: "constant", write: constants::passed_on },
    Family { name: "renamed", write: calls::renamed },
    Family { name: "rearranged", write: calls::rearranged },
    Family { name: "shifted", write: calls::shifted },
    Family { name: "inlined", write: calls::inlined },
    Family { name: "narrowed", write: accesses::narrowed },
    Family { name: "reshaped", write: accesses::reshaped },
    Family { name: "expanded", write: accesses::expanded },
    Family { name: "moved", write: motion::looked_through },
    Family { name: "reused", write: poison::reused },
    Family { name: "equal", write: poison::equal },
    Family { name: "entry", write: phis::entry },
    Family { name: "effect", write: effects::added },
    Family { name: "lanewise", write: parts::lanewise },
    Family { name: "fieldwise", write: parts::fieldwise },
    Family { name: "control", write: control::terminator },
    Family { name: "branched", write: flow::branched },
    Family { name: "repeated", write: flow::repeated },
    Family { name: "entries", write: flow::every_entry },
];
