//! Follows imports, and gives each item its level and stage.

use rustc_hash::FxHashMap;
use typed_arena::Arena;

use crate::diagnostic::Diagnostic;
use crate::parse::{self, MAX_NESTING, Tree};
use crate::placed::{Outline, Placed};
use crate::rule::{Level, RuleSet, Stage, StageId};
use crate::source::{FileId, Source, Span};
use crate::stored::{Declares, Precompiled, StoredItem};
use crate::syntax::ItemKind;

/// Spans count bytes in 32 bits, and no pattern file comes near this.
const MAX_FILE_BYTES: usize = 64 << 20;

/// Room for the items of a target's libraries.
const USUAL_STORED_ITEMS: usize = 512;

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
    /// Those of the files that were parsed.
    pub(crate) items: Vec<Placed<'s>>,
    /// The others, each with the number of `items` that come before it.
    stored: Vec<(usize, StoredItem)>,
    pub(crate) precompiled: Option<&'s Precompiled<'static>>,
    /// The files that were asked for directly.
    pub(crate) roots: Vec<FileId>,
}

impl<'s> Program<'s> {
    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry<'_, 's>> {
        let (mut written, mut stored) = (0, self.stored.iter().peekable());
        std::iter::from_fn(move || {
            if let Some((_, item)) = stored.next_if(|(before, _)| *before == written) {
                return Some(Entry::Stored(item));
            }
            written += 1;
            self.items.get(written - 1).map(Entry::Written)
        })
    }

    /// How many rules the stored items have.
    pub(crate) fn stored_rules(&self) -> usize {
        self.stored.iter().map(|(_, item)| item.rule_count()).sum()
    }

    /// Models give calls their types wherever those are written, so they are elaborated first.
    pub(crate) fn models_first(&self) -> impl Iterator<Item = Entry<'_, 's>> {
        self.entries().filter(|it| it.is_model()).chain(self.entries().filter(|it| !it.is_model()))
    }
}

/// An item of a [`Program`].
#[derive(Clone, Copy)]
pub(crate) enum Entry<'a, 's> {
    Written(&'a Placed<'s>),
    Stored(&'a StoredItem),
}

impl<'a, 's> Entry<'a, 's> {
    /// This parses a stored item.
    pub(crate) fn placed(self) -> &'a Placed<'s> {
        match self {
            Entry::Written(placed) => placed,
            Entry::Stored(item) => item.parsed(),
        }
    }

    pub(crate) fn file(self) -> FileId {
        match self {
            Entry::Written(placed) => placed.item.span.file,
            Entry::Stored(item) => item.file,
        }
    }

    pub(crate) fn imported(self) -> Option<FileId> {
        match self {
            Entry::Written(placed) => placed.imported,
            Entry::Stored(item) => item.imported,
        }
    }

    fn is_model(self) -> bool {
        match self {
            Entry::Written(placed) => matches!(placed.item.kind, ItemKind::Model { .. }),
            Entry::Stored(item) => item.declares() == Declares::Model,
        }
    }
}

pub(crate) fn load<'s>(
    files: Vec<Source>,
    loader: &mut dyn Loader,
    precompiled: Option<&'s Precompiled<'static>>,
    texts: &'s Arena<String>,
    rules: &mut RuleSet,
    errors: &mut Vec<Diagnostic>,
) -> Program<'s> {
    let program =
        Program { precompiled, stored: Vec::with_capacity(USUAL_STORED_ITEMS), ..Program::default() };
    let mut load = Load { loader, texts, rules, errors, program, named: FxHashMap::default(), depth: 0 };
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
    named: FxHashMap<String, StageId>,
    depth: usize,
}

/// What holds at the point reached in a file.
struct Cursor<'o> {
    file: FileId,
    level: Level,
    /// That of the last `stage` line.
    own: Option<StageId>,
    outer: &'o mut Option<StageId>,
}

impl Load<'_, '_> {
    /// Reads a file unless it has been read. Its rules above any `stage` line go to `outer`, the
    /// stage of the place that imports it, which is made when its first rule needs it.
    fn file(&mut self, mut source: Source, outer: &mut Option<StageId>) -> FileId {
        if let Some(known) = self.rules.sources.iter().position(|known| known.identity == source.identity) {
            return FileId::new(known);
        }
        let file = FileId::new(self.rules.sources.len());
        let mut cursor = Cursor { file, level: Level::Llvm, own: None, outer };
        if let Some(items) = self.program.precompiled.and_then(|precompiled| precompiled.items(&source, file))
        {
            self.rules.sources.push(source);
            for (outline, mut item) in items {
                (item.stage, item.imported) = self.place(outline, &mut cursor);
                item.level = cursor.level;
                self.program.stored.push((self.program.items.len(), item));
            }
            return file;
        }

        source.normalize();
        if source.text.len() > MAX_FILE_BYTES {
            let message = format!("a pattern file can hold {} MiB at most", MAX_FILE_BYTES >> 20);
            self.errors.push(Diagnostic::error(Span { file, start: 0, end: 0 }, message));
            source.text = "".into();
        }
        // The items borrow their text, and the rule set takes the source.
        let items = parse::items(&Tree::parse(file, self.texts.alloc(source.text.to_string())), self.errors);
        self.rules.sources.push(source);
        for item in items {
            let (stage, imported) = self.place(Outline::of(&item), &mut cursor);
            self.program.items.push(Placed { item, level: cursor.level, stage, imported });
        }
        file
    }

    /// Moves past an item. Returns its stage, and the file that it imports.
    fn place(&mut self, item: Outline<'_>, cursor: &mut Cursor<'_>) -> (Option<StageId>, Option<FileId>) {
        let file = cursor.file;
        let stage = if cursor.own.is_some() { &mut cursor.own } else { &mut *cursor.outer };
        match item {
            Outline::Stage(name) => cursor.own = Some(self.named_stage(name)),
            Outline::Level(name, start, end) => {
                cursor.level = self.level(name, Span { file, start, end }).unwrap_or(cursor.level);
            }
            Outline::Import(path, start, end) => {
                return (None, self.import(path, Span { file, start, end }, stage));
            }
            Outline::Rewrite => {
                let stage = stage
                    .get_or_insert_with(|| self.new_stage(self.rules.sources[file.index()].name.clone()));
                return (Some(*stage), None);
            }
            Outline::Other => {}
        }
        (None, None)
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

    fn level(&mut self, name: &str, span: Span) -> Option<Level> {
        match name {
            "llvm" | "source" => Some(Level::Llvm),
            "machine" => Some(Level::Machine),
            other => {
                let error = Diagnostic::error(span, format!("unknown level `{other}`"));
                self.errors.push(
                    error.help("the levels are `llvm` and `machine`").suggest(other, ["llvm", "machine"]),
                );
                None
            }
        }
    }

    fn named_stage(&mut self, name: &str) -> StageId {
        if let Some(stage) = self.named.get(name) {
            return *stage;
        }
        let stage = self.new_stage(name.into());
        self.named.insert(name.into(), stage);
        stage
    }

    fn new_stage(&mut self, name: String) -> StageId {
        self.rules.stages.push(Stage { name });
        StageId::new(self.rules.stages.len() - 1)
    }
}
