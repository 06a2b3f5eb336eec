//! Copies of the built-in libraries, since an editor can only open a file.

use std::cell::OnceCell;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use dsl::Source;

/// A file in a folder of this name is taken for the library that it is a copy of.
const FOLDER: &str = concat!("gpufix-rewrite-", env!("CARGO_PKG_VERSION"), "-built-in");

pub(crate) struct BuiltIn {
    pub(crate) libraries: Vec<Source>,
    /// For when there is no cache to write to.
    temporary: OnceCell<Option<PathBuf>>,
}

impl BuiltIn {
    pub(crate) fn new(libraries: Vec<Source>) -> Self {
        BuiltIn { libraries, temporary: OnceCell::new() }
    }

    pub(crate) fn has(&self, source: &Source) -> bool {
        self.libraries.iter().any(|library| library.identity == source.identity)
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Source> {
        self.libraries.iter().find(|library| library.name == name)
    }

    pub(crate) fn copied_to(&self, path: &Path) -> Option<&Source> {
        self.named(path.file_name()?.to_str()?)
            .filter(|_| path.parent().is_some_and(|it| it.ends_with(FOLDER)))
    }

    /// Makes a read-only copy in the user's cache, unless it is there.
    pub(crate) fn copy(&self, library: &Source) -> Option<PathBuf> {
        let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
        cache.and_then(|cache| write(&cache, library).ok()).or_else(|| {
            let temporary = self.temporary.get_or_init(|| Some(tempfile::tempdir().ok()?.keep()));
            write(temporary.as_ref()?, library).ok()
        })
    }
}

fn write(cache: &Path, library: &Source) -> io::Result<PathBuf> {
    let folder = cache.join(FOLDER);
    let path = folder.join(&library.name);
    if !fs::read(&path).is_ok_and(|bytes| bytes == library.text.as_bytes()) {
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(library.text.as_bytes())?;
        file.as_file().set_permissions(fs::Permissions::from_mode(0o444))?;
        file.persist(&path)?;
    }
    Ok(path)
}
