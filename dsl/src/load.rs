//! Follows imports, and gives each item its level and stage.

use rustc_hash::FxHashMap;
use typed_arena::Arena;

use crate::diagnostic::Diagnostic;
use crate::parse::{self, MAX_NESTING, Tree};
use crate::rule::{Fact, Level, RuleSet, Stage, StageId};
use crate::source::{FileId, Source, Span};
use crate::syntax::{Item, ItemKind, Word};

/// Spans count bytes in 32 bits, and no pattern file comes near this.
const MAX_FILE_BYTES: usize = 64 << 20;

/// Finds the files that `import` names.
pub trait Loader {
    fn load(&mut self, path: &str, importer: &Source) -> Result<Source, LoadError>;
}

#[derive(Debug)]
pub struct LoadError {
    pub message: String,
    pub help: Option<String>,
}

/// A loader that finds nothing.
pub struct NoImports;

impl Loader for NoImports {
    fn load(&mut self, path: &str, _: &Source) -> Result<Source, LoadError> {
        Err(LoadError { message: format!("cannot find `{path}`"), help: None })
    }
}

/// The items of all files, with each import's items in its place.
#[derive(Default)]
pub(crate) struct Program<'s> {
    pub(crate) items: Vec<Placed<'s>>,
    /// The `def`s, `op`s and imports of those files that are compiled already and that the others see.
    pub(crate) earlier: Vec<Placed<'s>>,
    /// The files that were asked for directly.
    pub(crate) roots: Vec<FileId>,
}

impl Program<'_> {
    /// Whether an item bears on files that were compiled without it. Models, `op`s and facts hold for all files.
    pub(crate) fn reaches_back(&self, sources: &[Source], facts: &[Fact]) -> bool {
        self.items.iter().any(|Placed { item, .. }| match (&item.kind, item.name) {
            (ItemKind::Model { .. } | ItemKind::Def { source: true, .. }, _) => true,
            (ItemKind::Fact { .. }, Some(name)) => {
                facts.iter().all(|fact| fact.name != name.text)
                    && sources.iter().any(|source| source.text.contains(name.text))
            }
            _ => false,
        })
    }
}

pub(crate) struct Placed<'s> {
    pub(crate) item: Item<'s>,
    pub(crate) level: Level,
    pub(crate) stage: Option<StageId>,
    /// The file that an `import` names.
    pub(crate) imported: Option<FileId>,
}

/// `rules` may hold files that are compiled already.
pub(crate) fn load<'s>(
    files: Vec<Source>,
    loader: &mut dyn Loader,
    texts: &'s Arena<String>,
    rules: &mut RuleSet,
    errors: &mut Vec<Diagnostic>,
) -> Program<'s> {
    let stages = rules.stages.iter().enumerate();
    let named =
        stages.map(|(at, stage)| (texts.alloc(stage.name.clone()).as_str(), StageId::new(at))).collect();
    let (unread, seen_by_all) = (vec![true; rules.sources.len()], rules.sequel.with_ops.clone());
    let mut load =
        Load { loader, texts, rules, errors, program: Program::default(), named, unread, depth: 0 };
    [FileId::new(0)].into_iter().chain(seen_by_all).for_each(|file| load.recall(file));
    for source in files {
        let file = load.file(source, &mut None);
        load.program.roots.push(file);
    }
    load.program
}

struct Load<'a, 's> {
    loader: &'a mut dyn Loader,
    texts: &'s Arena<String>,
    rules: &'a mut RuleSet,
    errors: &'a mut Vec<Diagnostic>,
    program: Program<'s>,
    named: FxHashMap<&'s str, StageId>,
    /// For each file that is compiled already, whether its `def`s are still unknown.
    unread: Vec<bool>,
    depth: usize,
}

impl<'s> Load<'_, 's> {
    /// Reads a file unless it has been read. Its rules above any `stage` line go to `outer`, the
    /// stage of the place that imports it, which is made when its first rule needs it.
    fn file(&mut self, mut source: Source, outer: &mut Option<StageId>) -> FileId {
        if let Some(known) = self.rules.sources.iter().position(|known| known.identity == source.identity) {
            self.recall(FileId::new(known));
            return FileId::new(known);
        }
        let file = FileId::new(self.rules.sources.len());
        if source.text.starts_with('\u{feff}') || source.text.contains('\r') {
            source.text =
                source.text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        }
        if source.text.len() > MAX_FILE_BYTES {
            let message = format!("a pattern file can hold {} MiB at most", MAX_FILE_BYTES >> 20);
            self.errors.push(Diagnostic::error(Span { file, start: 0, end: 0 }, message));
            source.text.clear();
        }
        // The items borrow their text, and the rule set takes the source.
        let items = parse::items(&Tree::parse(file, self.texts.alloc(source.text.clone())), self.errors);
        self.rules.sources.push(source);

        let (mut level, mut own) = (Level::Llvm, None);
        for item in items {
            let stage = if own.is_some() { &mut own } else { &mut *outer };
            let (mut placed_in, mut imported) = (None, None);
            match (&item.kind, item.name) {
                (ItemKind::Stage, Some(name)) => own = Some(self.named_stage(name.text)),
                (ItemKind::Level, Some(name)) => level = self.level(name).unwrap_or(level),
                (ItemKind::Import { path, span }, _) => imported = self.import(path, *span, stage),
                (ItemKind::Directed { .. } | ItemKind::Equality(_), _) => {
                    let name = self.rules.sources[file.index()].name.clone();
                    placed_in = Some(*stage.get_or_insert_with(|| self.new_stage(name)));
                }
                (ItemKind::Def { source: true, .. }, _) => self.rules.sequel.with_ops.push(file),
                _ => {}
            }
            self.program.items.push(Placed { item, level, stage: placed_in, imported });
        }
        file
    }

    /// Parses a file that is compiled already, for what other files see of it.
    fn recall(&mut self, file: FileId) {
        if !self.unread.get_mut(file.index()).is_some_and(std::mem::take) {
            return;
        }
        let text = self.texts.alloc(self.rules.sources[file.index()].text.clone());
        for item in parse::items(&Tree::parse(file, text), self.errors) {
            let imported = match &item.kind {
                ItemKind::Import { path, span } => self.import(path, *span, &mut None),
                ItemKind::Def { .. } => None,
                _ => continue,
            };
            self.program.earlier.push(Placed { item, level: Level::Llvm, stage: None, imported });
        }
    }

    fn import(&mut self, path: &str, span: Span, stage: &mut Option<StageId>) -> Option<FileId> {
        let found = match self.depth {
            MAX_NESTING => Err(LoadError {
                message: format!("imports are nested more than {MAX_NESTING} deep"),
                help: None,
            }),
            _ => self.loader.load(path, &self.rules.sources[span.file.index()]),
        };
        let report =
            |error: LoadError| Diagnostic { help: error.help, ..Diagnostic::error(span, error.message) };
        let source = found.map_err(|error| self.errors.push(report(error))).ok()?;
        self.depth += 1;
        let file = self.file(source, stage);
        self.depth -= 1;
        Some(file)
    }

    fn level(&mut self, name: Word<'_>) -> Option<Level> {
        match name.text {
            "llvm" | "source" => Some(Level::Llvm),
            "machine" => Some(Level::Machine),
            other => {
                let error = Diagnostic::error(name.span, format!("unknown level `{other}`"));
                self.errors.push(
                    error.help("the levels are `llvm` and `machine`").suggest(other, ["llvm", "machine"]),
                );
                None
            }
        }
    }

    fn named_stage(&mut self, name: &'s str) -> StageId {
        if let Some(stage) = self.named.get(name) {
            return *stage;
        }
        let stage = self.new_stage(name.into());
        self.named.insert(name, stage);
        stage
    }

    fn new_stage(&mut self, name: String) -> StageId {
        self.rules.stages.push(Stage { name });
        StageId::new(self.rules.stages.len() - 1)
    }
}
