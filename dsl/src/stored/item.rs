//! One item of a stored file.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::datum::{Datum, Sort};
use crate::model::Signatures;
use crate::parse;
use crate::placed::{Outline, Placed};
use crate::rule::{
    Fact, FactId, Header, ItemId, Level, Reason, Rule, RuleSet, Specificity, StageId, Summary,
};
use crate::source::{FileId, Span};
use crate::store::{Lazy, Offset, Store, decode};

/// What is read of every item of a file that is loaded.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Record<'b> {
    pub(crate) range: [u32; 2],
    pub(crate) line: u32,
    pub(crate) rules: u32,
    #[serde(borrow)]
    pub(crate) outline: Outline<'b>,
    pub(crate) declares: Declares<'b>,
    pub(crate) reason: &'b [u8],
    /// A [`StoredFact`], or else a [`Compiled`] with its [`StoredRule`]s after it. Empty if the item adds nothing.
    pub(crate) rest: &'b [u8],
}

/// What an item gives to other items.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Declares<'b> {
    Nothing,
    Fact,
    Def(&'b str),
    Op(&'b str),
    Model,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredFact<'b> {
    pub(crate) name: &'b str,
    pub(crate) range: [u32; 2],
    pub(crate) sort: Sort,
    pub(crate) default: Datum,
}

/// What an item added to the rule set, and what that rests on.
#[derive(Serialize, Deserialize)]
pub(crate) struct Compiled<'b> {
    /// False if it took an `op` or a `model` from a file that need not be loaded with it.
    pub(crate) stands_alone: bool,
    /// The stored facts that it reads.
    pub(crate) facts: SmallVec<[u32; 8]>,
    /// The names by which it looked for a fact, an `op` or a `model`.
    pub(crate) names: Offset,

    pub(crate) name: &'b str,
    pub(crate) named: bool,
    pub(crate) once: bool,
    pub(crate) assume: Option<String>,
    pub(crate) is_without_instances: bool,
    pub(crate) built_names: Option<&'b str>,
    /// How the names of its models all start, and their [`Signatures`].
    pub(crate) models: Option<(&'b str, Offset)>,
    /// A rule set with its imports, links, effects, lists of kernels and conventions.
    pub(crate) others: Option<Offset>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub(crate) struct StoredRule {
    pub(crate) specificity: Specificity,
    pub(crate) has_symbols: bool,
    pub(crate) summary: Summary,
    pub(crate) body: Offset,
}

/// A stored item in its place among the files of a run.
pub(crate) struct StoredItem {
    record: Record<'static>,
    text: &'static str,
    pub(crate) file: FileId,
    pub(crate) level: Level,
    pub(crate) stage: Option<StageId>,
    pub(crate) imported: Option<FileId>,
    parsed: OnceCell<Box<Placed<'static>>>,
}

/// What a stored item that was added to a rule set asks of the declarations.
#[derive(Default)]
pub(crate) struct Reused {
    pub(crate) facts: SmallVec<[FactId; 8]>,
    pub(crate) models: Option<(&'static str, Lazy<Signatures>)>,
}

impl StoredItem {
    pub(crate) fn new(record: Record<'static>, file: FileId, text: &'static str) -> Self {
        StoredItem {
            record,
            text,
            file,
            level: Level::Llvm,
            stage: None,
            imported: None,
            parsed: OnceCell::new(),
        }
    }

    pub(crate) fn declares(&self) -> Declares<'static> {
        self.record.declares
    }

    pub(crate) fn rule_count(&self) -> usize {
        self.record.rules as usize
    }

    fn span(&self, [start, end]: [u32; 2]) -> Span {
        Span { file: self.file, start, end }
    }

    fn reason(&self) -> Reason {
        Reason::stored(self.record.reason)
    }

    /// The item as its text gives it.
    pub(crate) fn parsed(&self) -> &Placed<'static> {
        self.parsed.get_or_init(|| {
            let (span, line) = (self.span(self.record.range), self.record.line as usize);
            let item = parse::item_at(self.text, span, self.reason().to_string(), line);
            let item = item.expect("it was parsed before it was stored");
            Placed { item, level: self.level, stage: self.stage, imported: self.imported }.into()
        })
    }

    /// What a `fact` item declares.
    pub(crate) fn fact(&self) -> Fact {
        let StoredFact { name, range, sort, default } = decode(self.record.rest);
        Fact { name: name.into(), sort, default, reason: self.reason(), span: self.span(range), used: false }
    }

    /// Adds to `set` what compiling the item would. `None`, with nothing added, if that may have changed.
    /// `is_new` tells the names that something declares which is not stored, if anything does.
    pub(crate) fn reuse(
        &self,
        id: ItemId,
        store: &Arc<Store>,
        is_new: Option<impl Fn(&str) -> bool>,
        set: &mut RuleSet,
    ) -> Option<Reused> {
        if self.record.rest.is_empty() || self.declares() == Declares::Fact {
            return Some(Reused::default());
        }
        let mut reader = postcard::Deserializer::from_bytes(self.record.rest);
        let compiled = Compiled::deserialize(&mut reader).expect("this crate wrote the bytes");
        let facts = compiled.facts.iter().map(|&fact| store.facts[fact as usize]).collect::<Option<_>>()?;
        let names = || store.read::<Vec<&str>>(compiled.names).into_iter();
        if !compiled.stands_alone || is_new.is_some_and(|is_new| names().any(is_new)) {
            return None;
        }

        let header = Arc::new(Header {
            id,
            name: compiled.name.into(),
            named: compiled.named,
            once: compiled.once,
            reason: self.reason(),
            span: self.span(self.record.range),
            level: self.level,
            stage: self.stage,
            assume: compiled.assume,
        });
        for _ in 0..self.rule_count() {
            let StoredRule { specificity, has_symbols, summary, body } =
                StoredRule::deserialize(&mut reader).expect("this crate wrote the bytes");
            let body = Lazy::new(store, body);
            set.rules.push(Rule { header: header.clone(), specificity, has_symbols, summary, body });
        }
        if compiled.is_without_instances {
            set.without_instances.push(header);
        }
        set.built_names.extend(compiled.built_names.map(Cow::Borrowed));
        if let Some(others) = compiled.others {
            let RuleSet { imports, links, effects, kernel_lists, conventions, .. } = store.read(others);
            set.imports.extend(imports);
            set.links.extend(links);
            set.effects.extend(effects);
            set.kernel_lists.extend(kernel_lists);
            set.conventions.extend(conventions);
        }
        Some(Reused { facts, models: compiled.models.map(|(start, all)| (start, Lazy::new(store, all))) })
    }
}
