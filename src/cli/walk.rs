//! The files under a folder.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::Error;

/// In the order of their names. What is hidden is passed over, and so is a link to a folder.
pub(super) fn files(root: &Path) -> impl Iterator<Item = Result<PathBuf, Error>> {
    let is_visible = |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_visible);
    entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.path().is_file() => Some(Ok(entry.into_path())),
        Ok(_) => None,
        Err(error) => {
            let why = error.io_error().map_or(error.to_string(), ToString::to_string);
            Some(Err(Error::new(format_args!(
                "cannot read `{}`: {why}",
                error.path().unwrap_or(root).display()
            ))))
        }
    })
}
