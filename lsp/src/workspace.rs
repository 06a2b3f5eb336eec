//! The files as the editor has them, and their analyses. An open document hides the file on disk.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};
use std::rc::Rc;
use std::{fs, io};

use dsl::analysis::Analysis;
use dsl::{LoadError, Loader, Source, Span};
use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

use crate::built_in::BuiltIn;
use crate::job::Editor;
use crate::lines::Lines;
use crate::{Host, uri};

/// An analysis of a large library takes a few megabytes.
const MAX_KEPT: usize = 32;

pub(crate) struct Workspace<'h> {
    pub(crate) host: &'h mut dyn Host,
    pub(crate) built_in: BuiltIn,
    folders: Vec<String>,
    /// By identity.
    open: BTreeMap<String, Document>,
    /// By identity.
    kept: BTreeMap<String, Kept>,
}

struct Document {
    uri: String,
    source: Source,
}

/// An analysis, with all that it was made from.
struct Kept {
    analysis: Rc<Analysis>,
    root: Source,
    imports: Vec<Import>,
}

struct Import {
    path: String,
    /// Without its text.
    importer: Source,
    found: Option<Source>,
}

/// A source as an editor refers to it.
pub(crate) struct File<'a> {
    built_in: &'a BuiltIn,
    document: Option<&'a Document>,
    source: &'a Source,
    pub(crate) lines: Lines<'a>,
    uri: OnceCell<Option<String>>,
}

impl<'h> Workspace<'h> {
    pub(crate) fn new(host: &'h mut dyn Host) -> Self {
        let built_in = BuiltIn::new(host.libraries());
        Workspace { host, built_in, folders: Vec::new(), open: BTreeMap::new(), kept: BTreeMap::new() }
    }

    pub(crate) fn update(&mut self, editor: Editor) {
        self.folders = editor.folders;
        self.open.clear();
        for (uri, text) in editor.documents {
            let source = self.source_with_text(&uri, text);
            self.open.insert(source.identity.clone(), Document { uri, source });
        }
    }

    fn source_with_text(&self, uri: &str, text: String) -> Source {
        let (name, identity) = match uri::to_path(uri) {
            Some(path) if let Some(it) = self.built_in.copied_to(&path) => {
                (it.name.clone(), it.identity.clone())
            }
            Some(path) => (path.display().to_string(), uri::identity_of_path(&path)),
            None => (uri.into(), uri.into()),
        };
        Source { identity, ..Source::new(name, text) }
    }

    /// The document of a URI, or else its file.
    pub(crate) fn source(&self, uri: &str) -> io::Result<Source> {
        match self.open.get(&self.source_with_text(uri, String::new()).identity) {
            Some(document) => Ok(document.source.clone()),
            None => {
                let path = uri::to_path(uri).ok_or_else(|| io::Error::other("it is not open"))?;
                Ok(self.source_with_text(uri, fs::read_to_string(path)?))
            }
        }
    }

    /// The open documents, the pattern files beside them, and those of the workspace. Built-in ones are left out.
    pub(crate) fn sources(&self) -> Vec<Source> {
        let is_wanted = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            // Cargo and others mark what they build in this way.
            let is_built = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
            entry.depth() == 0 || !is_hidden && !is_built
        };
        let mut sources: BTreeMap<_, _> =
            self.open.iter().map(|(key, it)| (key.clone(), it.source.clone())).collect();
        let folders = self.folders.iter().filter_map(|folder| uri::to_path(folder)).map(WalkDir::new);
        let documents = self.open.values().filter_map(|document| uri::to_path(&document.uri));
        let neighbours: BTreeSet<_> = documents.map(|path| path.with_file_name("")).collect();
        for walk in folders.chain(neighbours.iter().map(|folder| WalkDir::new(folder).max_depth(1))) {
            for entry in walk.into_iter().filter_entry(is_wanted).flatten() {
                if entry.path().extension().is_some_and(|it| it == "pat")
                    && entry.path().is_file()
                    && let Ok(source) = self.source(&uri::from_path(entry.path()))
                {
                    sources.insert(source.identity.clone(), source);
                }
            }
        }
        sources.into_values().filter(|source| !self.built_in.has(source)).collect()
    }

    /// The file by itself, as `check` takes it.
    pub(crate) fn analysis(&mut self, root: &Source) -> Rc<Analysis> {
        let kept = match self.kept.remove(&root.identity) {
            Some(kept) if self.is_up_to_date(&kept, root) => kept,
            _ => self.analyze(root, &[]),
        };
        if self.kept.len() == MAX_KEPT {
            self.kept.pop_first();
        }
        self.kept.entry(root.identity.clone()).or_insert(kept).analysis.clone()
    }

    /// What the analysis would be if some files had other texts.
    pub(crate) fn analysis_after(&mut self, root: &Source, edited: &[Source]) -> Rc<Analysis> {
        let root = edited.iter().find(|it| it.identity == root.identity).unwrap_or(root);
        self.analyze(root, edited).analysis
    }

    /// The identities of the files that the last analysis of `root` read or looked for.
    pub(crate) fn reads(&self, root: &Source) -> Vec<String> {
        let mut reads = Vec::new();
        for import in self.kept.get(&root.identity).iter().flat_map(|kept| &kept.imports) {
            reads.push(beside(&import.importer, &import.path));
            reads.extend(import.found.iter().map(|found| found.identity.clone()));
        }
        reads
    }

    fn analyze(&mut self, root: &Source, edited: &[Source]) -> Kept {
        let prelude = self.built_in.named("prelude.pat").filter(|it| it.identity != root.identity);
        let files = prelude.into_iter().chain([root]).cloned().collect();
        let mut loader = Recorder { workspace: self, edited, imports: Vec::new() };
        let analysis = Rc::new(Analysis::new(files, &mut loader));
        Kept { analysis, root: root.clone(), imports: loader.imports }
    }

    fn is_up_to_date(&mut self, kept: &Kept, root: &Source) -> bool {
        let is_same = |a: Option<&Source>, b: Option<&Source>| {
            a.map(|it| (&it.identity, &it.text)) == b.map(|it| (&it.identity, &it.text))
        };
        is_same(Some(&kept.root), Some(root))
            && kept
                .imports
                .iter()
                .all(|it| is_same(self.load(&it.path, &it.importer).ok().as_ref(), it.found.as_ref()))
    }

    /// `source` must be normalized.
    pub(crate) fn file<'a>(&'a self, source: &'a Source) -> File<'a> {
        let document = self.open.get(&source.identity);
        let lines =
            Lines::new(&source.text, document.is_some_and(|it| it.source.text.starts_with('\u{feff}')));
        File { built_in: &self.built_in, document, source, lines, uri: OnceCell::new() }
    }

    /// Those of an analysis, indexed by [`dsl::FileId`].
    pub(crate) fn files<'a>(&'a self, analysis: &'a Analysis) -> Vec<File<'a>> {
        analysis.rules.sources.iter().map(|source| self.file(source)).collect()
    }
}

impl Loader for Workspace<'_> {
    fn load(&mut self, path: &str, importer: &Source) -> Result<Source, LoadError> {
        // The host cannot find a document that was never saved.
        let identity = beside(importer, path);
        if identity != importer.identity
            && !self.built_in.has(importer)
            && let Some(document) = self.open.get(&identity)
        {
            return Ok(document.source.clone());
        }
        let found = self.host.load(path, importer)?;
        Ok(self.open.get(&found.identity).map_or(found, |document| document.source.clone()))
    }
}

/// The identity of the first place in which an import is looked for.
fn beside(importer: &Source, path: &str) -> String {
    uri::identity_of_path(&Path::new(&importer.name).with_file_name("").join(path))
}

struct Recorder<'a, 'h> {
    workspace: &'a mut Workspace<'h>,
    edited: &'a [Source],
    imports: Vec<Import>,
}

impl Loader for Recorder<'_, '_> {
    fn load(&mut self, path: &str, importer: &Source) -> Result<Source, LoadError> {
        let found = self.workspace.load(path, importer);
        let importer =
            Source { identity: importer.identity.clone(), ..Source::new(importer.name.clone(), "") };
        self.imports.push(Import { path: path.into(), importer, found: found.as_ref().ok().cloned() });
        found.map(|found| {
            self.edited.iter().find(|it| it.identity == found.identity).cloned().unwrap_or(found)
        })
    }
}

impl File<'_> {
    /// `None` for a built-in library of which no copy can be made.
    pub(crate) fn uri(&self) -> Option<&str> {
        let File { built_in, document, source, .. } = self;
        let find = || {
            if let Some(document) = document {
                return Some(document.uri.clone());
            }
            if built_in.has(source) {
                return built_in.copy(source).map(|copy| uri::from_path(&copy));
            }
            // The name keeps the links by which the editor reached the folder.
            let name = Path::new(&source.name);
            let is_plain = name.is_absolute() && name.components().all(|it| it != Component::ParentDir);
            Some(uri::from_path(&if is_plain {
                name.components().collect()
            } else {
                Path::new(&source.identity).to_owned()
            }))
        };
        self.uri.get_or_init(find).as_deref()
    }

    pub(crate) fn location(&self, span: Span) -> Option<Value> {
        Some(json!({"uri": self.uri()?, "range": self.lines.range(span.range())}))
    }
}
