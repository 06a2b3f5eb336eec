//! `--depfile`: what each output was made from, in the syntax that Make and Ninja share.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::task::{Task, is_standard};
use crate::Error;
use crate::message::{Level, Message};

#[derive(Default)]
pub(super) struct Depfile {
    pub(super) text: Vec<u8>,
    /// About the first name that Make will misread. That is no error, because the build may use Ninja.
    pub(super) warning: Option<Message>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Target,
    Prerequisite,
}

impl Depfile {
    /// The built-in libraries are part of the binary, so they are not listed.
    pub(super) fn new(tasks: &[Task<'_>], rules: &[PathBuf]) -> Result<Self, Error> {
        let mut depfile = Depfile::default();
        for task in tasks {
            let Some(output) = &task.output else { continue };
            depfile.name(output, Side::Target)?;
            depfile.text.push(b':');
            if !is_standard(task.input) {
                depfile.name(task.input, Side::Prerequisite)?;
            }
            for file in rules {
                depfile.name(file, Side::Prerequisite)?;
            }
            depfile.text.push(b'\n');
        }
        Ok(depfile)
    }

    fn name(&mut self, path: &Path, side: Side) -> Result<(), Error> {
        let name = path.as_os_str().as_bytes();
        // Make reads these as syntax, and there is no escape for them that Ninja reads too.
        if name.iter().any(|byte| byte.is_ascii_control() || b";|".contains(byte)) || name.ends_with(b"\\") {
            return Err(Error::new(format_args!("the name {path:?} cannot be written in a depfile")));
        }
        if self.warning.is_none()
            && let Some(why) = misread_by_make(name, side)
        {
            let text = format_args!("Make will misread `{}` in the depfile: {why}", path.display());
            let help = "if the build uses Make, choose another name";
            self.warning = Some(Message::new(Level::Warning, text).help(help));
        }
        if side == Side::Prerequisite {
            self.text.push(b' ');
        }
        escape(name, &mut self.text);
        Ok(())
    }
}

/// Where Make has an escape for one of these, Ninja would take it for a part of the name.
fn misread_by_make(name: &[u8], side: Side) -> Option<&'static str> {
    let has_pair = |pair: &[u8]| name.windows(2).any(|it| it == pair);
    let mut from_here = name;
    while let Some(rest) = from_here.strip_prefix(b"./") {
        from_here = rest;
    }
    if name.contains(&b'=') {
        Some("`=` sets a variable")
    } else if side == Side::Target && name.contains(&b'%') {
        Some("`%` makes a pattern rule")
    } else if side == Side::Target && name.ends_with(b"&") {
        Some("`&` at the end groups targets")
    } else if name.iter().any(|byte| b"*?[".contains(byte)) {
        Some("`*`, `?` and `[` are wildcards")
    } else if name.ends_with(b" ") {
        Some("a space at the end is dropped")
    } else if name.ends_with(b")") {
        Some("`(…)` at the end names a member of an archive")
    } else if from_here.starts_with(b"~") {
        Some("`~` at the start names a home folder")
    } else if has_pair(b"\\#") || has_pair(b"\\:") {
        Some("the backslash is an escape")
    } else {
        None
    }
}

fn escape(name: &[u8], text: &mut Vec<u8>) {
    let mut backslashes = 0;
    for &byte in name {
        match byte {
            // Backslashes are escapes only before a space.
            b' ' => text.extend(b"\\".repeat(backslashes + 1)),
            b'#' | b':' => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
        text.push(byte);
    }
}
