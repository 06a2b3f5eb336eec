//! What a run changed, for people and for tools.

pub(crate) mod diff;
