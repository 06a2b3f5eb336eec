//! Loads rules as a test does, wherever the command was started.

use std::env;
use std::path::Path;

use crate::{Builder, Error, Rewriter};

/// Builds as if from the folder of `file`, with each folder above it to include, so that the working
/// folder makes no difference.
pub(super) fn build_beside(file: &Path, builder: Builder) -> Result<Rewriter, Error> {
    let folder = file.parent().unwrap_or(file);
    let failed = |error| Error::new(format_args!("cannot work in `{}`: {error}", folder.display()));
    let outer = env::current_dir().map_err(failed)?;
    env::set_current_dir(folder).map_err(failed)?;
    let rewriter = folder.ancestors().skip(1).fold(builder, Builder::include).build();
    env::set_current_dir(outer).map_err(failed)?;
    rewriter
}
