//! Snapshot files, in insta's format: a YAML header between `---` lines, then the text.

use std::collections::BTreeMap;
use std::{fs, io};

use super::case::Case;
use crate::Error;
use crate::cli::output;
use crate::message::{Level, Message};
use crate::report::diff;

pub(super) enum Comparison {
    Same,
    Blessed,
    /// The new result is in a `.snap.new` file.
    Different(String),
}

pub(super) fn check(case: &Case, actual: &str, bless: bool) -> Result<Comparison, Error> {
    let (path, name) = (case.path.with_added_extension("snap"), format!("{}.snap", case.name));
    let pending = path.with_added_extension("new");
    let expected = match fs::read_to_string(&path) {
        Ok(file) => Some(body(&file)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(Error::new(format_args!("cannot read `{name}`: {error}"))),
    };
    let actual = trimmed(actual.lines());
    let header =
        serde_yaml::to_string(&BTreeMap::from([("input_file", case.file_name())])).map_err(Error::new)?;
    let file = format!("---\n{header}---\n{actual}");

    let is_same = expected.as_ref() == Some(&actual);
    if is_same || bless {
        if !is_same {
            output::write(Some(&path), file.as_bytes())?;
        }
        // There is none unless the last run failed.
        let _ = fs::remove_file(pending);
        return Ok(if is_same { Comparison::Same } else { Comparison::Blessed });
    }
    let headline = if expected.is_some() { "differs from its snapshot" } else { "has no snapshot" };
    let mut message = Message::new(Level::Error, format_args!("`{}` {headline}", case.name)).coloured();
    let difference = diff::unified(&expected.unwrap_or_default(), &actual, [&name, &format!("{name}.new")]);
    message += &format!("\n{}", diff::coloured(&difference));
    // In a read-only checkout the difference is still worth seeing.
    if let Err(error) = output::write(Some(&pending), file.as_bytes()) {
        message += &format!("\n{error}");
    }
    Ok(Comparison::Different(message))
}

fn body(file: &str) -> String {
    trimmed(file.lines().skip(1).skip_while(|line| line.trim_end() != "---").skip(1))
}

/// Editors and git add and remove space at the ends of lines and of files, so it means nothing.
fn trimmed<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(str::trim_end).collect::<Vec<_>>().join("\n").trim_end().to_owned() + "\n"
}
