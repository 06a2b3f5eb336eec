//! Makes a case out of any bytes: rules that are right on paper, and a module in which they match.
//!
//! A case has up to three pieces. A piece is a function and a stage of rules, written by one of the
//! [`FAMILIES`]. Every rule sees the whole module, so it must be right wherever it matches.
//!
//! The fuzz target `rules` includes this folder, so nothing here runs another program.

mod choices;
mod debug;
mod families;
mod frame;
mod gaps;
mod mutation;
mod piece;
pub(crate) mod properties;
mod symbols;

use std::collections::BTreeSet;
use std::fmt;

use self::choices::Choices;
pub(crate) use self::families::FAMILIES;
use self::piece::{Claims, Piece};
pub(crate) use self::symbols::{SYMBOL_BYTES, SYMBOL_RULES};

/// Each piece is made from its own run of so many bytes, so that it can be changed or left out by itself.
pub(crate) const PIECE_BYTES: usize = 160;

/// Starts a comment that holds an instruction which the rules add.
const ADDED: &str = ";+ ";

#[derive(Default)]
pub(crate) struct Case {
    pub(crate) rules: String,
    pub(crate) module: String,
    /// A module that is linked as the rules run, or nothing.
    pub(crate) library: String,
    /// A module that defines the functions which the rules declare.
    pub(crate) supplied: String,
    /// The function that calls all pieces.
    pub(crate) entry: String,
    /// One for each piece.
    pub(crate) claims: Vec<Claims>,
}

impl Case {
    /// Cases with different numbers can be linked together.
    pub(crate) fn new(input: &[u8], number: usize) -> Self {
        let mut case = Case { entry: format!("case{number}"), ..Case::default() };
        let mut declarations = BTreeSet::new();
        let mut calls = Vec::new();
        let mut has_debug_info = false;
        for position in 0..input.len().div_ceil(PIECE_BYTES).clamp(1, 3) {
            let choices = &mut Choices::new(&input[position * PIECE_BYTES..]);
            has_debug_info |= choices.one_in(4);
            let family = &FAMILIES[choices.below(FAMILIES.len())];
            let mut piece = Piece::new(choices, family.name, format!("{number}_{position}"));
            (family.write)(&mut piece);
            calls.push(frame::enclose(&mut piece, position));
            case.rules += &piece.rules;
            case.module += &piece.definitions;
            case.supplied += &piece.supplied;
            declarations.extend(piece.declarations);
            case.claims.push(piece.claims);
        }
        case.module += &frame::entry(&case.entry, &calls);
        if has_debug_info {
            case.module = debug::describe(&case.module);
        }
        case.module.extend(declarations);
        if case.supplied.contains("@tally") {
            case.supplied += "declare void @tally(i32)\n";
        }
        case
    }

    /// A case whose rules have been damaged, so that many are ill-typed.
    pub(crate) fn mutant(input: &[u8]) -> Self {
        Case::mutant_of(input, Case::new)
    }

    pub(crate) fn mutant_of(input: &[u8], generate: fn(&[u8], usize) -> Case) -> Self {
        let (for_mutation, for_case) = input.split_at(input.len().min(12));
        let case = generate(for_case, 0);
        Case { rules: mutation::mutate(&case.rules, &mut Choices::new(for_mutation)), ..case }
    }

    /// The module with the effects that the rules add. Its attributes are no longer true.
    pub(crate) fn reference(&self) -> String {
        self.module.replace(ADDED, "")
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Case { rules, module, library, supplied, .. } = self;
        write!(f, "--- rules\n{rules}--- module\n{module}--- library\n{library}--- supplied\n{supplied}")
    }
}
