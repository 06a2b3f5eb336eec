//! An item in its place among the files of a run.

use serde::{Deserialize, Serialize};

use crate::rule::{Level, StageId};
use crate::source::FileId;
use crate::syntax::{Item, ItemKind};

pub(crate) struct Placed<'s> {
    pub(crate) item: Item<'s>,
    pub(crate) level: Level,
    pub(crate) stage: Option<StageId>,
    /// The file that an `import` names.
    pub(crate) imported: Option<FileId>,
}

/// As much of an item as loading looks at. The numbers are where the name starts and ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Outline<'i> {
    Stage(&'i str),
    Level(&'i str, u32, u32),
    Import(&'i str, u32, u32),
    /// A directed rule or an equality.
    Rewrite,
    Other,
}

impl<'i> Outline<'i> {
    pub(crate) fn of(item: &'i Item<'_>) -> Self {
        match (&item.kind, item.name) {
            (ItemKind::Stage, Some(name)) => Outline::Stage(name.text),
            (ItemKind::Level, Some(name)) => Outline::Level(name.text, name.span.start, name.span.end),
            (ItemKind::Import { path, span }, _) => Outline::Import(path, span.start, span.end),
            (ItemKind::Directed { .. } | ItemKind::Equality(_), _) => Outline::Rewrite,
            _ => Outline::Other,
        }
    }
}
