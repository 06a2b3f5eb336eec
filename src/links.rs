//! Finds and reads the modules that `--link`, a target and `link` items name.

use std::path::{Path, PathBuf};

use dsl::{Diagnostic, LoadError, RuleSet, Source};
use engine::MissingLink;
use lowering::LinkFile;

use crate::Error;
use crate::library::Library;

impl Library {
    /// Looks for a module as for a pattern file, but none is built in.
    pub(crate) fn module(&mut self, path: &Path, from: Option<&Source>) -> Result<LinkFile, LoadError> {
        let Some(found) = self.on_disk(path, from).into_iter().next() else {
            let message = match path.is_dir() {
                true => format!("`{}` is a folder, not a module to link", path.display()),
                false => format!("cannot find `{}` to link", path.display()),
            };
            return Err(LoadError { message, help: Some("`-I DIR` adds a folder to look in".into()) });
        };
        let name = found.display().to_string();
        let bytes = std::fs::read(&found)
            .map_err(|error| LoadError { message: format!("cannot read `{name}`: {error}"), help: None })?;
        self.note_read(found);
        Ok(LinkFile { name, bytes, item: None })
    }

    /// Those of `--link`.
    pub(crate) fn modules(&mut self, paths: &[PathBuf]) -> Result<Vec<LinkFile>, LoadError> {
        paths.iter().map(|path| self.module(path, None)).collect()
    }

    /// Those of the `link` items. Whether a guard holds may depend on the module, so a file that is missing behind
    /// one is left for the run to complain of.
    pub(crate) fn modules_of_items(
        &mut self,
        rules: &RuleSet,
        missing: &mut Vec<MissingLink>,
    ) -> Result<Vec<LinkFile>, Error> {
        let (mut files, mut diagnostics) = (Vec::new(), Vec::new());
        for (item, link) in rules.links.iter().enumerate() {
            let file = link.span.file.index();
            match self.module(link.path.as_ref(), Some(&rules.sources[file])) {
                Ok(found) => files.push(LinkFile { item: Some(item), ..found }),
                Err(LoadError { message, help }) => {
                    let diagnostic = Diagnostic { help, ..Diagnostic::error(link.span, message) };
                    if link.guard.is_none() && rules.imported_files(|guard| guard.is_none())[file] {
                        diagnostics.push(diagnostic);
                    } else {
                        missing.push(MissingLink { item, diagnostic });
                    }
                }
            }
        }
        if diagnostics.is_empty() {
            return Ok(files);
        }
        Err(dsl::Errors { sources: rules.sources.clone(), diagnostics }.into())
    }
}
