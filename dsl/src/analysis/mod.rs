//! What an editor asks about a file, which may be half written. The answers come from compiling it.
//!
//! ```
//! use gpufix_dsl::analysis::Analysis;
//! use gpufix_dsl::{NoImports, Source};
//!
//! let text = "fadd(%a: half, %b) => %b";
//! let analysis = Analysis::new(vec![Source::new("a.pat", text)], &mut NoImports);
//! let offset = text.rfind("%b").unwrap() as u32;
//! assert_eq!(analysis.describe(offset).unwrap().1, "%b: half");
//! assert_eq!(analysis.occurrences(analysis.name_at(offset).unwrap()).count(), 2);
//! ```

mod completion;
mod context;
mod description;
mod entry;
mod names;
mod unreached;

use std::cell::RefCell;

pub use completion::{Candidate, CandidateKind, Completion};
pub use entry::{Entry, entries};
pub use names::Occurrence;

use crate::diagnostic::Diagnostic;
use crate::elaborate::Notes;
use crate::load::Loader;
use crate::parse::{Kind, Tree};
use crate::rule::RuleSet;
use crate::source::{FileId, Source, Span};

/// Offsets and spans count the bytes of the sources in `rules`, which are [normalized](Source::normalize).
pub struct Analysis {
    /// What the items without a mistake declare.
    pub rules: RuleSet,
    pub errors: Vec<Diagnostic>,
    /// The one that the questions are about.
    pub file: FileId,
    /// Of all files, in order.
    entries: Vec<Entry>,
    /// Of all files, in order.
    names: Vec<Occurrence>,
    notes: Notes,
}

impl Analysis {
    /// Takes what [`compile`](crate::compile) does. The questions are about the last of `files`.
    pub fn new(files: Vec<Source>, loader: &mut dyn Loader) -> Self {
        let notes = RefCell::default();
        let (rules, errors) = crate::compile_what_is_right(files, loader, None, Some(&notes));
        let notes: Notes = notes.into_inner();
        let sources = rules.sources.iter().enumerate();
        let trees: Vec<_> = sources.map(|(at, source)| Tree::parse(FileId::new(at), &source.text)).collect();
        let entries: Vec<_> = trees.iter().flat_map(entries).collect();
        let globals = names::Globals::new(&rules, &entries, &notes);
        let mut links = globals.links();
        for tree in &trees {
            unreached::link(tree, &globals, !errors.is_empty(), &mut links);
        }
        let (file, names) = (notes.focus.expect("there is a file"), names::connect(&links));
        Analysis { rules, errors, file, entries, names, notes }
    }

    /// What `check` would say once the errors are mended, as far as that can be known. It can take seconds.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = crate::lint(&self.rules);
        if !self.errors.is_empty() {
            // A broken item may be the one that reads a fact, and of a table only some rows are there.
            let labels = self.errors.iter().flat_map(|error| &error.labels);
            let broken: Vec<_> = labels.filter_map(|(span, _)| self.entry_around(*span)).collect();
            let is_sure = |entry: &Entry| entry.kind != Kind::Fact && !broken.contains(&entry);
            warnings.retain(|warning| self.entry_around(warning.span()).is_some_and(is_sure));
        }
        warnings
    }

    /// The name that a cursor is in, or else right behind.
    pub fn name_at(&self, offset: u32) -> Option<Occurrence> {
        let touches = |name: &&Occurrence| name.span.covers(self.cursor(offset));
        self.names.iter().rfind(touches).copied()
    }

    /// The names that mean what `name` does, in order and with itself.
    pub fn occurrences(&self, name: Occurrence) -> impl Iterator<Item = Occurrence> {
        self.names.iter().copied().filter(move |other| other.symbol == name.symbol)
    }

    /// Every name that is declared or refers to a declaration, of all files and in order.
    pub fn names(&self) -> &[Occurrence] {
        &self.names
    }

    /// The `def`, `op` and `fact` items that declare a name. A rule's own names have none.
    pub fn declarations(&self, name: Occurrence) -> impl Iterator<Item = &Entry> {
        let declaring = self.occurrences(name).filter(|it| it.declares);
        declaring.filter_map(|it| self.entry_around(it.span).filter(|entry| entry.name == Some(it.span)))
    }

    /// The `def`s, `op`s and facts that the file can use.
    pub fn visible(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| names::is_visible(entry, self.file, &self.notes))
    }

    /// Whether a name is also spelt into another, as `floor` is by `for op in (floor,): @llvm.{op}`.
    pub fn is_spelt(&self, name: Occurrence) -> bool {
        self.notes.spelt.contains(&name.span)
    }

    /// The path of each `import` in any file, and the file that it names.
    pub fn imports(&self) -> &[(Span, FileId)] {
        &self.notes.imports
    }

    pub fn source(&self) -> &Source {
        &self.rules.sources[self.file.index()]
    }

    pub fn cursor(&self, offset: u32) -> Span {
        Span { file: self.file, start: offset, end: offset }
    }

    fn entry_around(&self, span: Span) -> Option<&Entry> {
        let after =
            self.entries.partition_point(|it| (it.span.file, it.span.start) <= (span.file, span.start));
        self.entries[..after].last().filter(|entry| entry.span.covers(span))
    }

    fn text(&self) -> &str {
        &self.source().text
    }
}
