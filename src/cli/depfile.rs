//! `--depfile`: what each output was made from, in the syntax that Make and Ninja share.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::task::{Task, is_standard};
use crate::Error;

/// The built-in libraries are part of the binary, so they are not listed.
pub(super) fn text(tasks: &[Task<'_>], rules: &[PathBuf]) -> Result<Vec<u8>, Error> {
    let mut text = Vec::new();
    for (input, output) in tasks.iter().filter_map(|task| Some((task.input, task.output.as_ref()?))) {
        escape(output, &mut text)?;
        text.push(b':');
        for file in
            [input].into_iter().filter(|input| !is_standard(input)).chain(rules.iter().map(PathBuf::as_path))
        {
            text.push(b' ');
            escape(file, &mut text)?;
        }
        text.push(b'\n');
    }
    Ok(text)
}

fn escape(path: &Path, text: &mut Vec<u8>) -> Result<(), Error> {
    let name = path.as_os_str().as_bytes();
    // Make reads these as syntax, and there is no escape for them that Ninja reads too.
    if name.iter().any(|byte| byte.is_ascii_control() || b";|".contains(byte)) || name.ends_with(b"\\") {
        return Err(Error::new(format_args!("the name {path:?} cannot be written in a depfile")));
    }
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
    Ok(())
}
