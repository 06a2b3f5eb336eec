//! Finds pattern files and targets: as a path, then under each include folder, then built in.

use std::path::{Path, PathBuf};

use dsl::{LoadError, Loader, RuleSet, Source};
use lowering::{TableFile, Tables};

include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// What the identity of a built-in file starts with. No canonical path does.
const BUILT_IN_PREFIX: &str = "built-in:";

/// The folder of opcode tables, among the built-in files and under an include folder.
const OPCODES: &str = "opcodes/";

/// The names of the built-in files that end in `suffix`, with their folders.
pub(crate) fn built_in_names(suffix: &str) -> impl Iterator<Item = &'static str> {
    BUILT_IN.iter().map(|file| file.0).filter(move |name| name.ends_with(suffix))
}

pub(crate) fn built_in(name: &str) -> Option<Source> {
    let &(name, text) = BUILT_IN.iter().find(|file| file.0 == name)?;
    Some(Source { name: name.into(), identity: format!("{BUILT_IN_PREFIX}{name}"), text: text.into() })
}

/// The prelude and a built-in library, as they were compiled when the tool was built.
fn precompiled(library: &Source) -> Option<RuleSet> {
    let name = library.identity.strip_prefix(BUILT_IN_PREFIX)?;
    let rules = RuleSet::from_bytes(COMPILED.iter().find(|file| file.0 == name)?.1)?;
    rules
        .sources
        .iter()
        .any(|source| source.identity == library.identity && source.text == library.text)
        .then_some(rules)
}

#[derive(Default)]
pub(crate) struct Library {
    pub(crate) includes: Vec<PathBuf>,
    /// The files that were read from disk, in order.
    pub(crate) read: Vec<PathBuf>,
}

impl Library {
    /// `files` start with the prelude. A built-in library usually comes next, and compiling it would take longer than
    /// all the rest of the run.
    pub(crate) fn compile(&mut self, files: Vec<Source>) -> Result<RuleSet, dsl::Errors> {
        let rules = files.get(1).and_then(precompiled).and_then(|rules| match &files[2..] {
            [] => Some(rules),
            others => dsl::extend(rules, others.to_vec(), self),
        });
        rules.map_or_else(|| dsl::compile(files, self), Ok)
    }

    /// Looks for `path` beside the file that names it, or else from the working folder. Among the
    /// built-in files, it is looked for in `folder`.
    pub(crate) fn find(
        &mut self,
        path: &Path,
        from: Option<&Source>,
        folder: &str,
    ) -> Result<Source, LoadError> {
        let is_built_in = from.is_some_and(|from| from.identity.starts_with(BUILT_IN_PREFIX));
        let mut itself = None;
        for candidate in if is_built_in { Vec::new() } else { self.on_disk(path, from) } {
            let source = read(&candidate)?;
            // A file may extend the library whose name it has.
            if from.is_none_or(|from| from.identity != source.identity) {
                self.note_read(candidate);
                return Ok(source);
            }
            itself = Some(source);
        }
        let name = path.to_string_lossy();
        built_in(&format!("{folder}{name}")).or(itself).ok_or_else(|| {
            let suffix = if folder.is_empty() { ".pat" } else { ".yaml" };
            let known: Vec<_> =
                built_in_names(suffix).filter_map(|known| known.strip_prefix(folder)).collect();
            let whole = if name.ends_with(suffix) { name.to_string() } else { format!("{name}{suffix}") };
            let help =
                dsl::did_you_mean(&whole, &known).unwrap_or(format!("built in are `{}`", known.join("`, `")));
            let message =
                if path.is_dir() { format!("`{name}` is a folder") } else { format!("cannot find `{name}`") };
            LoadError { message, help: Some(help) }
        })
    }

    /// The files that `path` can mean: beside the one that names it, then under each include folder.
    pub(crate) fn on_disk(&self, path: &Path, from: Option<&Source>) -> Vec<PathBuf> {
        let beside = from.and_then(|from| Path::new(&from.name).parent()).unwrap_or(Path::new(""));
        let folders = [beside].into_iter().chain(self.includes.iter().map(PathBuf::as_path));
        folders.map(|folder| folder.join(path)).filter(|it| it.exists() && !it.is_dir()).collect()
    }

    pub(crate) fn note_read(&mut self, file: PathBuf) {
        if !self.read.contains(&file) {
            self.read.push(file);
        }
    }

    /// The opcode tables under each include folder, then those built in.
    pub(crate) fn tables(&mut self) -> Result<Tables, LoadError> {
        let mut tables = Tables::default();
        for folder in self.includes.iter().filter_map(|folder| folder.join(OPCODES).read_dir().ok()) {
            let mut paths: Vec<_> = folder.flatten().map(|entry| entry.path()).collect();
            paths.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
            paths.sort();
            for path in paths {
                let source = read(&path)?;
                tables.files.push(TableFile::new(&source.name, String::from(&*source.text)));
                self.read.push(path);
            }
        }
        let built_in = BUILT_IN.iter().filter(|file| file.0.starts_with(OPCODES));
        tables.files.extend(built_in.map(|&(name, text)| TableFile::new(name, text)));
        Ok(tables)
    }

    /// The opcode table that `target` names, by its architecture or as a file.
    pub(crate) fn table(
        &mut self,
        name: &str,
        target: &Source,
        known: &Tables,
    ) -> Result<TableFile, LoadError> {
        if let Some(table) = known.files.iter().find(|table| table.architecture == name) {
            return Ok(table.clone());
        }
        let source = self.find(Path::new(name), Some(target), OPCODES)?;
        Ok(TableFile::new(&source.name, String::from(&*source.text)))
    }
}

fn read(path: &Path) -> Result<Source, LoadError> {
    let name = path.display().to_string();
    let text = std::fs::read_to_string(path).map_err(|error| {
        let help = (error.kind() == std::io::ErrorKind::InvalidData).then(|| "save the file as UTF-8".into());
        LoadError { message: format!("cannot read `{name}`: {error}"), help }
    })?;
    let identity = path.canonicalize().map_or(name.clone(), |real| real.display().to_string());
    Ok(Source { name, identity, text })
}

impl Loader for Library {
    fn load(&mut self, path: &str, importer: &Source) -> Result<Source, LoadError> {
        self.find(Path::new(path), Some(importer), "")
    }
}

impl From<LoadError> for crate::Error {
    fn from(LoadError { message, help }: LoadError) -> Self {
        Self::new(
            [message]
                .into_iter()
                .chain(help.map(|help| format!("help: {help}")))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_precompiled_library_is_what_its_text_compiles_to() {
        for name in built_in_names(".pat") {
            let files: Vec<_> = ["prelude.pat", name].into_iter().filter_map(built_in).collect();
            let stored = precompiled(&files[1]).expect(name);
            let compiled = dsl::compile(files, &mut Library::default()).expect(name);
            assert_eq!(format!("{stored:?}"), format!("{compiled:?}"));
            let items = |set: &RuleSet| {
                set.rules.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.header, &b.header)).count()
            };
            assert_eq!(items(&stored), items(&compiled));
        }
    }

    fn extended(library: &str, own: &str) -> Option<RuleSet> {
        let library = precompiled(&built_in(library).unwrap()).unwrap();
        dsl::extend(library, vec![Source::new("mine.pat", own)], &mut Library::default())
    }

    #[test]
    fn a_file_after_a_precompiled_library_compiles_as_it_does_after_the_text() {
        let files = [
            "freeze(%x) => %x",
            "throw(_) where macos < 13 => throw(nothing)",
            "fact macos: version = 15\nfact mine = 2\nstage shapes\nmul(%x, 0) where mine > 1 => 0\nstage last\nfreeze(%x) => %x",
            "@air.fma.f32(%a, 1.0, %c) => fadd(%a, %c)",
            "import \"metal.pat\"\ndef low(%x) = %x\nfneg(%x: T) where air_float(T) && usable_float(T) => low(%x)",
            "import \"types.pat\" where !has_hints\nfact has_odd_widths = false",
        ];
        for own in files {
            let [prelude, metal] = ["prelude.pat", "metal.pat"].map(|name| built_in(name).unwrap());
            let whole =
                dsl::compile(vec![prelude, metal, Source::new("mine.pat", own)], &mut Library::default());
            assert!(
                extended("metal.pat", own).expect(own).to_bytes() == whole.expect(own).to_bytes(),
                "{own}"
            );
        }
    }

    #[test]
    fn a_file_that_bears_on_the_library_or_is_wrong_is_left_to_a_whole_compilation() {
        let files = [
            "model @f(%x: i8) = add(%x, 1)",
            "op throw(%x) = @raise(%x)",
            "fact sqrt = 1",
            "fneg(%x: T) where air_float(T) => %x",
        ];
        for own in files {
            assert!(extended("metal.pat", own).is_none(), "{own}");
        }
    }
}
