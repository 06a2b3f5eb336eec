//! The verdict on a rule as it is written.
//!
//! A rule becomes *forms*, one for each of its alternatives. A form becomes *cases*, one for each choice of types
//! and properties. A case is walked on the encoder, and so becomes a claim.

mod case;
mod choices;
mod flow;
mod form;
mod guard;
mod item;
mod known;
mod models;
mod nature;
mod parts;
mod reads;
mod samples;
mod spelling;
mod statement;
mod symbols;
mod trial;
mod unfolding;
mod usual;
mod walk;

pub use item::{Item, items};
pub(crate) use models::{execute, is_pure_call};
pub(crate) use trial::run as verdict;
