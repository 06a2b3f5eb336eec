//! All that some pattern files declare: their rules, and the items beside those.

use std::borrow::Cow;
use std::ops::Index;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Guard, Header, Preconditions, Reason, Rule, RuleId};
use crate::Symbol;
use crate::datum::{Datum, Sort};
use crate::name::Glob;
use crate::source::{FileId, Source, Span};

/// Everything that some pattern files declare.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RuleSet {
    #[serde(skip)]
    pub sources: Vec<Source>,
    pub imports: Vec<Import>,
    /// In file order.
    pub links: Vec<Link>,
    #[serde(skip)]
    pub facts: Vec<Fact>,
    #[serde(skip)]
    pub stages: Vec<Stage>,
    /// Directed rules, equalities, `illegal`, `warn`, `cost` and `model` items, in file order.
    #[serde(skip)]
    pub rules: Vec<Rule>,
    pub effects: Vec<EffectsDeclaration>,
    pub kernel_lists: Vec<KernelList>,
    /// In file order.
    pub conventions: Vec<UsualConvention>,
    /// The items whose guard is false for every row of their `for`.
    #[serde(skip)]
    pub without_instances: Vec<Arc<Header>>,
    #[serde(skip)]
    pub preconditions: Preconditions,
    /// [`Self::built_names`], item by item, with a NUL between two.
    #[serde(skip)]
    pub(crate) built_names: Vec<Cow<'static, str>>,
}

/// A file's items hold if one of its imports does.
#[derive(Debug, Serialize, Deserialize)]
pub struct Import {
    pub file: FileId,
    /// `None` for a file that was asked for directly.
    pub by: Option<FileId>,
    pub guard: Option<Guard>,
}

/// An LLVM module that defines what the output would only declare.
#[derive(Debug, Serialize, Deserialize)]
pub struct Link {
    /// As it is written. Whoever runs the rules finds the file.
    pub path: String,
    pub guard: Option<Guard>,
    /// That of the path.
    pub span: Span,
}

/// Named metadata that lists entry points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelList {
    /// Without its `!`.
    pub name: Symbol,
    pub span: Span,
}

/// The calling convention of a new declaration that has no call to take one from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UsualConvention {
    /// LLVM's `CallingConv::ID`.
    pub number: u32,
    pub guard: Option<Guard>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub name: String,
    pub sort: Sort,
    pub default: Datum,
    pub reason: Reason,
    pub span: Span,
    /// Whether any item reads it.
    pub used: bool,
}

#[derive(Debug)]
pub struct Stage {
    /// The rules above a file's first `stage` line are a stage named after the file.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Level {
    Llvm,
    Machine,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct EffectsDeclaration {
    pub callee: Glob,
    pub effects: Effects,
    pub span: Span,
}

/// What a declared function does. Each kind always returns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effects {
    /// It returns memory that nothing else points to.
    pub allocates: bool,
    /// The arguments through which it writes.
    pub writes: Vec<u32>,
    /// The argument into which its result points.
    pub aliases: Option<u32>,
}

impl Index<RuleId> for RuleSet {
    type Output = Rule;

    #[inline]
    fn index(&self, rule: RuleId) -> &Rule {
        &self.rules[rule.index()]
    }
}

impl RuleSet {
    /// For each file, whether a chain of imports whose guards hold leads to it.
    pub fn imported_files(&self, holds: impl Fn(Option<&Guard>) -> bool) -> Vec<bool> {
        let open: Vec<_> = self.imports.iter().filter(|import| holds(import.guard.as_ref())).collect();
        let mut files = vec![false; self.sources.len()];
        let mut reached = vec![None];
        while let Some(importer) = reached.pop() {
            for import in open.iter().filter(|import| import.by == importer) {
                if !std::mem::replace(&mut files[import.file.index()], true) {
                    reached.push(Some(import.file));
                }
            }
        }
        files
    }

    pub fn iter(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        self.rules.iter().enumerate().map(|(index, rule)| (RuleId::new(index), rule))
    }

    /// The instances of each item that has any.
    pub fn items(&self) -> impl Iterator<Item = &[Rule]> {
        self.rules.chunk_by(|a, b| a.item() == b.item())
    }

    /// The functions and variables that terms name, with `*` for what is computed. A name can come twice.
    pub fn built_names(&self) -> impl Iterator<Item = &str> {
        self.built_names.iter().flat_map(|names| names.split('\0'))
    }

    pub fn text(&self, span: Span) -> &str {
        &self.sources[span.file.index()].text[span.range()]
    }

    /// `file:line`.
    pub fn place(&self, span: Span) -> String {
        let source = &self.sources[span.file.index()];
        format!("{}:{}", source.name, source.line_of(span.start))
    }
}
