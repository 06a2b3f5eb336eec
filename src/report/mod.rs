//! What a run changed, for people and for tools.

pub(crate) mod diff;
mod json;
mod listing;
pub(crate) mod numbering;
mod page;
mod svg;

use std::path::PathBuf;
use std::str::FromStr;

use crate::rewriter::Run;
use crate::{Error, Rewriter};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    /// Needs the module's text from before and after.
    Html,
}

/// Where a report goes. The extension tells the format.
#[derive(Clone)]
pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(crate) format: Format,
}

impl FromStr for File {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let format = match name.to_lowercase().rsplit_once('.') {
            Some((_, "json")) => Format::Json,
            Some((_, "html" | "htm")) => Format::Html,
            _ => return Err("the name of a report ends in `.json` or `.html`"),
        };
        Ok(File { path: name.into(), format })
    }
}

/// The run must have recorded its edits.
pub(crate) fn write(format: Format, rewriter: &Rewriter, input: &str, run: &Run) -> Result<String, Error> {
    let report = json::Report::new(rewriter, input, run);
    Ok(match format {
        Format::Json => serde_json::to_string_pretty(&report).map_err(Error::new)? + "\n",
        Format::Html => {
            page::write(&report, &run.text.as_ref().map(numbering::comparable).unwrap_or_default())
        }
    })
}
