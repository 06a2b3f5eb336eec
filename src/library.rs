//! Finds pattern files and targets: as a path, then under each include folder, then built in.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use dsl::{LoadError, Loader, Precompiled, RuleSet, Source};
use lowering::{TableFile, Tables};

include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// Empty if a library has a mistake.
static PRECOMPILED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/precompiled"));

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

#[derive(Default)]
pub(crate) struct Library {
    pub(crate) includes: Vec<PathBuf>,
    /// The files that were read from disk, in order.
    pub(crate) read: Vec<PathBuf>,
}

impl Library {
    /// `files` start with the prelude. Compiling a built-in library would take longer than all the rest of the run.
    pub(crate) fn compile(&mut self, files: Vec<Source>) -> Result<RuleSet, dsl::Errors> {
        // Patterns that are in no file can be given any name.
        let is_namesake =
            |file: &Source| file.identity.starts_with(BUILT_IN_PREFIX) && matches!(file.text, Cow::Owned(_));
        let is_usable = !PRECOMPILED.is_empty() && !files.iter().any(is_namesake);
        dsl::compile_with(files, self, is_usable.then(|| Precompiled::new(PRECOMPILED)).as_ref())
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
    Ok(Source { name, identity, text: text.into() })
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

    /// Each of `files` is the name of a library, or else the text of a file of one's own.
    fn assert_compiles_as_text(files: &[&str]) {
        let source = |(number, file): (usize, &&str)| {
            built_in(file).unwrap_or_else(|| Source::new(format!("own{number}.pat"), *file))
        };
        let sources: Vec<_> = ["prelude.pat"].iter().chain(files).enumerate().map(source).collect();
        let describe = |result: Result<RuleSet, dsl::Errors>| match result {
            Ok(rules) => format!("{rules:?}"),
            Err(errors) => errors.render(false),
        };
        let precompiled = describe(Library::default().compile(sources.clone()));
        let from_text = describe(dsl::compile(sources, &mut Library::default()));
        assert!(precompiled == from_text, "{files:?}");
    }

    #[test]
    fn a_precompiled_library_is_what_its_text_compiles_to() {
        assert!(!PRECOMPILED.is_empty(), "the libraries do not compile together");
        built_in_names(".pat").for_each(|name| assert_compiles_as_text(&[name]));
    }

    #[test]
    fn libraries_are_precompiled_in_any_order() {
        let mut names: Vec<_> = built_in_names(".pat").collect();
        assert_compiles_as_text(&names);
        names.reverse();
        assert_compiles_as_text(&names);
        assert_compiles_as_text(&["julia.pat", "metal.pat", "julia.pat"]);
    }

    #[test]
    fn a_file_compiles_beside_a_precompiled_library_as_it_does_beside_the_text() {
        let files = [
            "throw(_) where macos < 13 => throw(nothing)",
            "fact macos: version = 15\nfact mine = 2\nstage shapes\nmul(%x, 0) where mine > 1 => 0\nstage last\nfreeze(%x) => %x",
            "@air.fma.f32(%a, 1.0, %c) => fadd(%a, %c)",
            "import \"metal.pat\"\ndef low(%x) = %x\nfneg(%x: T) where air_float(T) && usable_float(T) => low(%x)",
            "stage mine\nimport \"types.pat\" where !has_hints\nfact has_odd_widths = false",
        ];
        for own in files {
            assert_compiles_as_text(&["metal.pat", own]);
            assert_compiles_as_text(&[own, "metal.pat"]);
        }
    }

    #[test]
    fn a_file_that_bears_on_a_library_or_is_wrong_does_so_as_with_the_text() {
        let files = [
            "model @air.convert.{T}(%x: T) = fneg(%x)\nmodel @air.max.s.i32(%a: i32, %b) = add(%a, %b)",
            "model @ijl_throw(%x: i8) = add(%x, 1)",
            "op throw(%x) = @raise(%x)",
            "fact sqrt = 1",
            "fact slt = true",
            "fact macos = 15",
            "fact max_saturating_cast_bits: version = 1.5",
            "fneg(%x: T) where air_flot(T) => %x",
        ];
        for own in files {
            assert_compiles_as_text(&["julia.pat", "metal.pat", own]);
            assert_compiles_as_text(&[own, "julia.pat", "metal.pat"]);
        }
    }

    #[test]
    fn patterns_with_the_name_of_a_library_are_not_taken_for_it() {
        let own = Source::new("built-in:exits.pat", "rule mine: freeze(%x) => %x");
        let rules = Library::default().compile(vec![built_in("prelude.pat").unwrap(), own]).unwrap();
        assert_eq!(Vec::from_iter(rules.rules.iter().map(dsl::Rule::name)), ["mine"]);
    }
}
