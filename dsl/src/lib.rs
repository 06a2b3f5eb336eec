//! The pattern language: text to typed rules, with spans and diagnostics.
//!
//! ```
//! use gpufix_dsl::{NoImports, Source, compile};
//!
//! let rules = compile(vec![Source::new("a.pat", "rule thaw: freeze(%x) => %x")], &mut NoImports).unwrap();
//! assert_eq!(rules.rules[0].name(), "thaw");
//! ```

#![forbid(unsafe_code)]

// The parser that pest generates without `std` names this crate.
extern crate alloc;

pub mod analysis;
mod annotation;
mod attribute;
mod builtin;
mod control;
mod convention;
mod datum;
mod dependence;
mod diagnostic;
mod elaborate;
mod expr;
mod flags;
mod flow;
mod format;
mod ids;
mod inheritance;
mod intrinsic;
mod lint;
mod list;
pub mod literal;
mod load;
mod memory;
mod model;
mod name;
mod node;
mod op;
mod parse;
mod placed;
mod precompile;
mod property;
mod root;
mod rule;
mod sides;
mod signature;
mod source;
mod store;
mod stored;
mod syntax;
mod type_text;
mod types;
mod typing;
mod unfold;
mod vocabulary;

use std::cell::RefCell;

pub use annotation::{Annotation, MetadataOperand, Place, Setting};
pub use attribute::AttributeKind;
pub use builtin::{Builtin, Query};
pub use control::{Assignment, Entries, If, Loop, StaticIf};
pub use datum::{Datum, Sort};
pub use dependence::Dependence;
pub use diagnostic::{Diagnostic, Severity, did_you_mean};
pub use expr::{Expr, Fit, Iteration, ListOperand, MAX_LIST, Operator, Search, Shape, Variables, World};
pub use flags::Flags;
pub use flow::{diverges, used_values};
pub use format::format;
pub use inheritance::{FromRoot, Likeness};
pub use intrinsic::Intrinsic;
pub use lint::lint;
pub use list::{Comprehension, Reduction};
pub use load::{LoadError, Loader, NoImports};
pub use name::{Glob, Name};
pub use op::{Op, OpInfo, Signature, Traits, Width};
pub use parse::MAX_NESTING;
pub use precompile::precompile;
pub use property::{FLOAT_PREDICATES, INT_PREDICATES, NOT_ATOMIC, Property, swapped_predicate};
pub use root::{Root, RootKind};
pub use rule::*;
pub use sides::{Side, Sides};
pub use signature::check_signature;
pub use source::{FileId, Source, Span};
pub use stored::Precompiled;
pub use types::{Class, Float, Type, TypeKind};
pub use typing::{CallTypes, Conflict, Operand, Typing};
pub use unfold::{MAX_UNFOLDED, UnfoldError, Unfolded};
pub use vocabulary::vocabulary;

/// A pattern file as it is written, for tools such as a formatter.
pub mod tree {
    pub use crate::parse::{Kind, Node, Tree};
}

/// A name that is cheap to copy.
pub type Symbol = std::sync::Arc<str>;

/// Declares a typed index.
#[macro_export]
macro_rules! id {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);

        impl $name {
            $visibility const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            $visibility const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

/// Every error in some pattern files, in file order.
#[derive(Debug)]
pub struct Errors {
    pub sources: Vec<Source>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Errors {
    pub fn render(&self, colour: bool) -> String {
        Diagnostic::render_each(&self.diagnostics, &self.sources, colour).join("\n\n")
    }
}

/// Compiles `files` and what they import. Every file sees the `def`s of the first, the prelude.
pub fn compile(files: Vec<Source>, loader: &mut dyn Loader) -> Result<RuleSet, Errors> {
    compile_with(files, loader, None)
}

/// [`compile`], for little more than the cost of the files that are not among those `precompiled`.
///
/// The prelude must be the same, and so must the name, the text and the imports of a file that has the identity of one
/// of them. It is taken from them only if its text is borrowed.
pub fn compile_with(
    files: Vec<Source>,
    loader: &mut dyn Loader,
    precompiled: Option<&Precompiled<'static>>,
) -> Result<RuleSet, Errors> {
    let (rules, diagnostics) = compile_what_is_right(files, loader, precompiled, None);
    if diagnostics.is_empty() { Ok(rules) } else { Err(Errors { sources: rules.sources, diagnostics }) }
}

/// The rules of the items that have no mistake, and the errors of the others in file order.
fn compile_what_is_right(
    files: Vec<Source>,
    loader: &mut dyn Loader,
    precompiled: Option<&Precompiled<'static>>,
    notes: Option<&RefCell<elaborate::Notes>>,
) -> (RuleSet, Vec<Diagnostic>) {
    let texts = typed_arena::Arena::new();
    let (mut rules, mut diagnostics) = (RuleSet::default(), Vec::new());
    let program = load::load(files, loader, precompiled, &texts, &mut rules, &mut diagnostics);
    elaborate::elaborate(&program, &mut rules, &mut diagnostics, notes);
    if diagnostics.is_empty() {
        diagnostics = lint::conflicting_models(&rules);
    }
    diagnostics.sort_by(|a, b| (a.span(), &a.message).cmp(&(b.span(), &b.message)));
    diagnostics.dedup();
    (rules, diagnostics)
}
