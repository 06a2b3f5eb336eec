//! Pattern files and positions in them.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::id;

id! {
    /// A file of a rule set.
    #[derive(Serialize)]
    pub struct FileId
}

/// The text of one pattern file.
#[derive(Clone, Debug)]
pub struct Source {
    /// How messages refer to the file.
    pub name: String,
    /// Equal for two sources exactly when they are the same file, however each was reached.
    pub identity: String,
    pub text: Cow<'static, str>,
}

impl Source {
    /// A source whose name is its identity.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let name = name.into();
        Self { identity: name.clone(), name, text: text.into().into() }
    }

    /// Drops a byte-order mark, and ends each line in `\n`. Spans count the bytes of that text.
    pub fn normalize(&mut self) {
        if self.text.starts_with('\u{feff}') || self.text.contains('\r') {
            let text = self.text.trim_start_matches('\u{feff}');
            self.text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
    }

    /// The line of a byte offset, from 1.
    pub fn line_of(&self, offset: u32) -> usize {
        1 + self.text.as_bytes()[..offset as usize].iter().filter(|&&byte| byte == b'\n').count()
    }
}

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether all of `part` lies in this span.
    pub fn covers(self, part: Span) -> bool {
        self.file == part.file && self.start <= part.start && part.end <= self.end
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}
