//! The verdict on a rule as it is written.
//!
//! A rule becomes *variants*, one for each of its alternatives. A variant becomes *cases*, one for each choice of types
//! and properties. A case is walked on the encoder, and so becomes a claim.

mod case;
mod choices;
mod item;
mod known;
mod nature;
mod reads;
mod samples;
mod spelling;
mod trial;
mod unfolding;
mod usual;
mod variant;
mod walk;

pub use item::{Item, items};
pub(crate) use trial::run as verdict;
pub(crate) use walk::{execute, is_pure_call};
