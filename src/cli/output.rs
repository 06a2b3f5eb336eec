//! Writes a result whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use lowering::process;
use rustix::event::{PollFd, PollFlags, poll};

use super::destination::{Destination, folder_of};
use crate::Error;

/// `None` is standard output.
pub(super) fn write(destination: Option<&Path>, bytes: &[u8]) -> Result<(), Error> {
    match destination {
        Some(path) => write_named(path, bytes)
            .map_err(|error| Error::new(format_args!("cannot write `{}`: {error}", path.display()))),
        None => write_descriptor(io::stdout().as_raw_fd(), bytes)
            .map_err(|error| Error::new(format_args!("cannot write to standard output: {error}"))),
    }
}

/// A link stays a link. Only a regular file that is named as such is replaced.
fn write_named(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match Destination::of(path)? {
        Destination::Descriptor(number) => write_descriptor(number, bytes),
        Destination::Foreign(path) => File::options().append(true).open(path)?.write_all(bytes),
        Destination::Entry(path) => match fs::metadata(&path) {
            Ok(existing) if !existing.is_file() => fs::write(path, bytes),
            Ok(existing) => replace(&path, Some(existing.mode() & 0o777), bytes),
            Err(_) => replace(&path, None, bytes),
        },
    }
}

fn write_descriptor(number: RawFd, mut bytes: &[u8]) -> io::Result<()> {
    let mut file = process::inherited(number)?;
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err(error) => match error.kind() {
                io::ErrorKind::Interrupted => {}
                // Whoever opened it may have made it non-blocking.
                io::ErrorKind::WouldBlock => {
                    rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&file, PollFlags::OUT)], None))?;
                }
                // A reader such as `head` has seen all that it wants.
                io::ErrorKind::BrokenPipe if number == io::stdout().as_raw_fd() => break,
                _ => return Err(error),
            },
        }
    }
    Ok(())
}

/// Replaces a file in one step. `mode` is that of the file which is there.
fn replace(path: &Path, mode: Option<u32>, bytes: &[u8]) -> io::Result<()> {
    // tempfile's own errors name the temporary file, of which the user knows nothing.
    let create =
        |name: &Path| File::options().write(true).create_new(true).mode(mode.unwrap_or(0o666)).open(name);
    process::uninterrupted(|| {
        let mut file = tempfile::Builder::new().prefix(".gpufix").make_in(folder_of(path), create)?;
        if let Some(mode) = mode {
            // This gives back what the umask took, on a file system that has modes at all.
            let _ = file.as_file().set_permissions(fs::Permissions::from_mode(mode));
        }
        file.as_file_mut().write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    })
}
