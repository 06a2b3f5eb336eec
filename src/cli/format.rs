//! `fmt`: tidies pattern files in place.

use std::path::{Path, PathBuf};
use std::{fs, io};

use dsl::Source;

use super::task::is_standard;
use super::{Status, output, say, walk};
use crate::Error;
use crate::report::diff;

/// Tidy the spaces and the indentation of pattern files
#[derive(clap::Args)]
pub(super) struct Fmt {
    /// Pattern files, or folders to search for `.pat` files; `-` is standard input and output
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Change nothing, but show what would change and then exit with 1
    #[arg(long)]
    check: bool,
}

pub(super) fn run(args: &Fmt) -> Status {
    let mut succeeded = true;
    for file in args.paths.iter().flat_map(|path| files(path)) {
        succeeded &= file.and_then(|file| format(&file, args.check)).unwrap_or_else(|error| {
            say(&error.0);
            false
        });
    }
    Ok(succeeded)
}

/// A file itself, or the pattern files of a folder.
fn files(path: &Path) -> Vec<Result<PathBuf, Error>> {
    if is_standard(path) || !path.is_dir() {
        return vec![Ok(path.into())];
    }
    let is_other = |file: &PathBuf| file.extension().is_none_or(|it| it != "pat");
    walk::files(path).filter(|file| !file.as_ref().is_ok_and(is_other)).collect()
}

fn format(file: &Path, only_check: bool) -> Status {
    let source = read(file)?;
    let tidy = dsl::format(&source)?;
    let is_tidy = tidy == *source.text;
    if only_check {
        if !is_tidy {
            output::write(None, diff::unified(&source.text, &tidy, [&source.name; 2]).as_bytes())?;
        }
        return Ok(is_tidy);
    }
    if is_standard(file) {
        output::write(None, tidy.as_bytes())?;
    } else if !is_tidy {
        // Replacing a file needs only the right to write to its folder.
        if fs::metadata(file).is_ok_and(|it| it.permissions().readonly()) {
            return Err(Error::new(format_args!("cannot format `{}`: it is read-only", source.name)));
        }
        output::write(Some(file), tidy.as_bytes())?;
    }
    Ok(true)
}

fn read(file: &Path) -> Result<Source, Error> {
    let (name, text) = match is_standard(file) {
        true => ("<stdin>".into(), io::read_to_string(io::stdin())),
        false => (file.display().to_string(), fs::read_to_string(file)),
    };
    let text = text.map_err(|error| Error::new(format_args!("cannot read `{name}`: {error}")))?;
    Ok(Source::new(name, text))
}
