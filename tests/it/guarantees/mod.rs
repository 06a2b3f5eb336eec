//! What the engine guarantees of a rule that is right on paper, a file for each guarantee.

mod alignment;
mod blame;
mod calls;
mod cleanup;
mod constants;
mod functions;
mod inlining;
mod kept;
mod kernels;
mod later_linking;
mod linking;
mod motion;
mod operands;
mod options;
mod outcome;
mod signatures;
mod stages;
mod types;
mod values;
