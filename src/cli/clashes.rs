//! Refuses a run in which one file would take the place of another, however the two are spelled.

use std::collections::HashMap;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::args::Rewrite;
use super::destination::canonical;
use super::task::{Task, is_standard};
use crate::{Error, Rewriter};

/// A file that a run reads or writes.
struct File<'a> {
    /// What it is to the run, as in "the input".
    role: &'static str,
    path: &'a Path,
}

#[derive(PartialEq)]
enum Identity {
    Existing { device: u64, inode: u64 },
    Missing(PathBuf),
}

/// An output may be its own input, and no other pair may meet.
pub(super) fn refuse(args: &Rewrite, tasks: &[Task<'_>], rewriter: &Rewriter) -> Result<(), Error> {
    if tasks.len() > 1 {
        among_tasks(tasks)?;
    }
    let is_linked = |path: &Path| rewriter.links.iter().any(|link| Path::new(&link.name) == path);
    let role = |path: &Path| if is_linked(path) { "the linked file" } else { "the rules in" };
    let rules = || rewriter.files.iter().map(|path| File { role: role(path), path });
    apart(tasks.iter().map(output), rules())?;

    let depfile = || args.depfile.iter().map(|path| File { role: "the depfile", path });
    let report = || args.inspection.report.iter().map(|file| File { role: "the report", path: &file.path });
    apart(depfile(), report())?;
    let others = tasks.iter().flat_map(|task| [output(task), input(task)]).chain(rules());
    apart(depfile().chain(report()), others)
}

fn input<'a>(task: &'a Task<'_>) -> File<'a> {
    let path = if is_standard(task.input) { Path::new("/dev/stdin") } else { task.input };
    File { role: "the input", path }
}

fn output<'a>(task: &'a Task<'_>) -> File<'a> {
    File { role: "the output", path: task.output.as_deref().unwrap_or(Path::new("/dev/stdout")) }
}

/// Checks that no file of `written` is one of `others`. One of the two lists must be short.
fn apart<'a>(
    written: impl Iterator<Item = File<'a>>,
    others: impl Iterator<Item = File<'a>>,
) -> Result<(), Error> {
    let (written, others): (Vec<_>, Vec<_>) = (written.collect(), others.collect());
    if written.is_empty() || others.is_empty() {
        return Ok(());
    }
    let others: Vec<_> = others.iter().map(|other| (other, identity(other.path))).collect();
    for file in &written {
        let Some(own) = identity(file.path) else { continue };
        if let Some((other, _)) = others.iter().find(|(_, theirs)| theirs.as_ref() == Some(&own)) {
            return Err(overwrites(file, other));
        }
    }
    Ok(())
}

/// This goes by names. Outputs may be hard links to each other, because each is replaced on its own.
fn among_tasks(tasks: &[Task<'_>]) -> Result<(), Error> {
    let mut writers = HashMap::new();
    for task in tasks.iter().filter(|task| identity(output(task).path).is_some()) {
        if let Some(earlier) = writers.insert(canonical(output(task).path), task) {
            return Err(Error::new(format_args!(
                "`{}` and `{}` would both be written to `{}`",
                earlier.name(),
                task.name(),
                output(task).path.display()
            )));
        }
    }
    for task in tasks {
        if let Some(&writer) = writers.get(&canonical(task.input))
            && !std::ptr::eq(writer, task)
        {
            return Err(overwrites(&output(writer), &input(task)));
        }
    }
    Ok(())
}

/// `None` for a device such as `/dev/null` or a terminal, which may serve any number of roles.
fn identity(path: &Path) -> Option<Identity> {
    match path.metadata().or_else(|_| canonical(path).metadata()) {
        Ok(file) if file.file_type().is_char_device() => None,
        Ok(file) => Some(Identity::Existing { device: file.dev(), inode: file.ino() }),
        Err(_) => Some(Identity::Missing(canonical(path))),
    }
}

fn overwrites(file: &File<'_>, other: &File<'_>) -> Error {
    let [file, other] = [file, other].map(|File { role, path }| format!("{role} `{}`", path.display()));
    Error::new(format_args!("{file} would overwrite {other}"))
}
