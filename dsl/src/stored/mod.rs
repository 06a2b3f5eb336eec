//! Pattern files as bytes, so that a library is compiled when the tool is built and not at each start.
//!
//! All libraries are compiled together, and each item is stored with what it added to the rule set. A run loads any
//! of the files, in any order, among others that are text. An item means the same there as it did, unless a
//! fact, an `op` or a `model` differs that it looked for by name. Such an item alone is compiled from its text.

mod item;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub(crate) use self::item::{Compiled, Declares, Record, Reused, StoredFact, StoredItem, StoredRule};
use crate::datum::Sort;
use crate::placed::Outline;
use crate::rule::FactId;
use crate::source::{FileId, Source};
use crate::store::{self, Offsets, Store};

/// The files that [`precompile`](crate::precompile()) was given, and those that they import.
#[derive(Serialize, Deserialize)]
pub struct Precompiled<'b> {
    #[serde(borrow)]
    pub(crate) files: Vec<File<'b>>,
    pub(crate) facts: Vec<(&'b str, Sort)>,
    pub(crate) preconditions: Offsets<'b>,
    pub(crate) store: &'b [u8],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct File<'b> {
    pub(crate) identity: &'b str,
    /// [`Record`]s, one after another. `None` if the spans are not those of the text as it is, which has CRLF.
    pub(crate) items: Option<&'b [u8]>,
}

impl Precompiled<'static> {
    /// Reads what [`precompile`](crate::precompile()) of this very version of the crate wrote.
    pub fn new(bytes: &'static [u8]) -> Self {
        store::decode(bytes)
    }

    /// `None` unless the source is stored.
    pub(crate) fn items(
        &self,
        source: &Source,
        file: FileId,
    ) -> Option<impl Iterator<Item = (Outline<'static>, StoredItem)> + use<>> {
        let Cow::Borrowed(text) = source.text else { return None };
        let bytes = self.files.iter().find(|it| it.identity == source.identity)?.items?;
        let records = store::decode_each::<Record<'static>>(bytes);
        Some(records.map(move |record| (record.outline, StoredItem::new(record, file, text))))
    }

    /// The store for a rule set that has these sources. `find` gives its facts.
    pub(crate) fn store(&self, sources: &[Source], find: impl Fn(&str) -> Option<(FactId, Sort)>) -> Store {
        let file =
            |file: &File<'_>| sources.iter().position(|it| it.identity == file.identity).map(FileId::new);
        let fact = |&(name, sort): &(&str, Sort)| find(name).filter(|it| it.1 == sort).map(|it| it.0);
        Store {
            bytes: self.store,
            files: self.files.iter().map(file).collect(),
            facts: self.facts.iter().map(fact).collect(),
        }
    }

    /// Whether some stored file declares this fact.
    pub(crate) fn has_fact(&self, name: &str) -> bool {
        self.facts.iter().any(|fact| fact.0 == name)
    }
}
