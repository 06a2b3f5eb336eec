//! Every word that the language gives a meaning, for the reference and the editors to keep up with.

use crate::builtin::{FUNCTIONS, SEARCHES};
use crate::elaborate::{ACTIONS, COMPOUND_TERMS, CONSTANT_FOLD, CONSTANTS, EFFECTS};
use crate::flags::FLAG_WORDS;
use crate::op::Op;
use crate::parse::KEYWORDS;
use crate::rule::EdgeKind;

pub(crate) const CLAUSES: [&str; 14] = [
    "for", "in", "fn", "kernel", "with", "without", "where", "assume", "to", "unwind", "else", "exit",
    "atomic", "once",
];
pub(crate) const FORMS: [&str; 8] = ["block", "edge", "fold", "address", "ptr", "vscale", "result", "cc"];

/// The keywords, opcodes, flags and functions. A word may come twice.
pub fn vocabulary() -> impl Iterator<Item = &'static str> {
    let opcodes = Op::ALL.iter().filter(|&&op| op != Op::Machine).map(|op| op.name());
    let tables = KEYWORDS.map(|row| row.0).into_iter().chain(FLAG_WORDS.map(|row| row.0));
    let tables = tables.chain(EdgeKind::WORDS.map(|row| row.0)).chain(FUNCTIONS.iter().map(|row| row.name));
    [&CLAUSES[..], &FORMS, &COMPOUND_TERMS, &ACTIONS, &[CONSTANT_FOLD], &CONSTANTS, &EFFECTS, &SEARCHES]
        .concat()
        .into_iter()
        .chain(tables)
        .chain(opcodes)
}
