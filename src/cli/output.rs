//! Writes a result whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use crate::Error;

/// `None` is standard output.
pub(super) fn write(destination: Option<&Path>, bytes: &[u8]) -> Result<(), Error> {
    let Some(path) = destination else {
        let mut stdout = io::stdout().lock();
        return match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            // A reader such as `head` has seen all that it wants.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::new(format_args!("cannot write to standard output: {error}")))
            }
            _ => Ok(()),
        };
    };
    replace(path, bytes)
        .map_err(|error| Error::new(format_args!("cannot write `{}`: {error}", path.display())))
}

/// Replaces a file in one step. A link stays a link, and a device or a pipe is written in place.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let own = fs::symlink_metadata(path).ok();
    let is_link = own.as_ref().is_some_and(fs::Metadata::is_symlink);
    let existing = if is_link { fs::metadata(path).ok() } else { own };
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let real = if is_link { path.canonicalize()? } else { path.into() };
    let folder = real.parent().unwrap_or(&real);
    let mode = existing.map_or(0o666, |existing| existing.mode());
    lowering::process::uninterrupted(|| {
        // tempfile's own errors name the temporary file, of which the user knows nothing.
        let create = |name: &Path| fs::File::options().write(true).create_new(true).mode(mode).open(name);
        let mut file = tempfile::Builder::new().prefix(".gpufix").make_in(folder, create)?;
        file.as_file_mut().write_all(bytes)?;
        file.persist(&real).map(drop).map_err(|failure| failure.error)
    })
}
