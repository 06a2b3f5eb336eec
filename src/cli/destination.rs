//! Where the name of an output leads.

use std::os::fd::RawFd;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// As in Linux.
const MAX_LINKS: usize = 40;

/// The folders that have a name for each open file of this process.
const OWN_DESCRIPTORS: [&str; 3] = ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"];

pub(super) enum Destination {
    /// A file that this process has open, such as `/dev/stdout`.
    Descriptor(RawFd),
    /// A file that another process has open, such as `/proc/7/fd/1`.
    Foreign(PathBuf),
    /// A name that is no link. There may be no such file yet.
    Entry(PathBuf),
}

impl Destination {
    /// Follows links, also to a file that is not there yet.
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        for _ in 0..=MAX_LINKS {
            if let Some(open) = Self::open_file(&path) {
                return Ok(open);
            }
            match fs::read_link(&path) {
                Ok(target) => path = path.parent().unwrap_or(Path::new("")).join(target),
                Err(_) => return Ok(Destination::Entry(path)),
            }
        }
        Err(rustix::io::Errno::LOOP.into())
    }

    /// Such a name looks like a link, but the file that it shows may have been removed or replaced.
    fn open_file(path: &Path) -> Option<Self> {
        let number = path.file_name()?.to_str()?.parse().ok()?;
        let folder = folder_of(path).canonicalize().ok()?;
        if OWN_DESCRIPTORS.iter().any(|own| fs::canonicalize(own).is_ok_and(|own| own == folder)) {
            Some(Destination::Descriptor(number))
        } else if folder.starts_with("/proc") && folder.ends_with("fd") {
            Some(Destination::Foreign(path.into()))
        } else {
            None
        }
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

/// The one spelling of a path, as it will be once the missing folders and files have been made.
pub(super) fn canonical(path: &Path) -> PathBuf {
    let mut real = std::env::current_dir().unwrap_or_default();
    let mut rest = path.to_owned();
    let mut links = 0;
    loop {
        let mut components = rest.components();
        let Some(first) = components.next() else { return real };
        let mut next = components.as_path().to_owned();
        match first {
            Component::CurDir => {}
            Component::ParentDir => {
                real.pop();
            }
            _ => match fs::read_link(real.join(first)) {
                Ok(target) if links < MAX_LINKS => {
                    links += 1;
                    next = target.join(next);
                }
                _ => real.push(first),
            },
        }
        rest = next;
    }
}
