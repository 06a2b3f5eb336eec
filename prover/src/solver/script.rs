//! Terms as SMT-LIB text.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::term::{Head, Sort, Term, parts};

/// Names are numbers given in order of use, so no text of a user's reaches z3, and questions that
/// differ only in their variables read the same.
#[derive(Default)]
pub(super) struct Script {
    pub(super) declarations: Vec<String>,
    pub(super) has_functions: bool,
    symbols: FxHashMap<(Head, String), String>,
}

impl Script {
    /// A text that two formulas share only if they ask the same.
    pub(super) fn question(formula: Term<'_>) -> String {
        let mut script = Script::default();
        let text = script.print(formula);
        script.declarations.concat() + &text
    }

    pub(super) fn print(&mut self, root: Term<'_>) -> String {
        let (mut text, mut open) = (String::new(), 0);
        let mut names: FxHashMap<Term<'_>, String> = FxHashMap::default();
        for term in parts(&[root]) {
            let mut name = match term.head() {
                Head::Constant(value) if term.sort() == Sort::Bool => (!value.is_zero()).to_string(),
                Head::Constant(value) if term.sort() == Sort::Int => value.to_string(),
                Head::Constant(value) => format!("(_ bv{value} {})", term.width()),
                Head::Function(name) => name.to_string(),
                Head::Variable(_) | Head::Uninterpreted(_) => self.declare(term),
            };
            let arguments: Vec<&str> = term.arguments().iter().map(|it| &*names[it]).collect();
            if !arguments.is_empty() {
                // Writing to a string cannot fail.
                let _ = write!(text, "(let ((t{open} ({name} {}))) ", arguments.join(" "));
                name = format!("t{open}");
                open += 1;
            }
            names.insert(term, name);
        }
        text + &names[&root] + &")".repeat(open)
    }

    fn declare(&mut self, term: Term<'_>) -> String {
        let parameters: Vec<_> = term.arguments().iter().map(|it| it.sort().to_string()).collect();
        self.has_functions |= !parameters.is_empty();
        let signature = format!("({}) {}", parameters.join(" "), term.sort());
        let symbol = self.symbols.entry((term.head(), signature)).or_insert_with_key(|(_, signature)| {
            let name = format!("v{}", self.declarations.len());
            self.declarations.push(format!("(declare-fun {name} {signature})"));
            name
        });
        symbol.clone()
    }
}
