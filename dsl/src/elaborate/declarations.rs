//! What items declare for other items: facts, `def`s, source operations and models.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::mistakes::declared_twice;
use super::model_types::Models;
use super::words::{ACTIONS, constant_word, number};
use crate::builtin::FUNCTIONS;
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::load::{Entry, Program};
use crate::op::Op;
use crate::rule::{Fact, FactId, ItemId, Preconditions, Reason, RuleSet};
use crate::source::FileId;
use crate::store::Store;
use crate::stored::{Declares, Precompiled, Reused, StoredItem};
use crate::syntax::{Form, Item, ItemKind, Syntax, Word};
use crate::types::Type;
use crate::typing::CallTypes;

pub(crate) const FACT_SORTS: [(&str, Sort); 6] = [
    ("bool", Sort::Bool),
    ("integer", Sort::Int),
    ("int", Sort::Int),
    ("version", Sort::Version),
    ("string", Sort::Text),
    ("type", Sort::Type),
];

#[derive(Default)]
pub(super) struct Declarations<'a, 's> {
    facts: Vec<(Fact, Cell<bool>)>,
    fact_ids: FxHashMap<String, FactId>,
    /// Each file can have a `def` of a name.
    defs: FxHashMap<(&'s str, FileId), Entry<'a, 's>>,
    /// Each `op` item of a name adds spellings.
    source_ops: FxHashMap<&'s str, Vec<Entry<'a, 's>>>,
    /// For each file, the files whose `def`s it sees, nearest first.
    visible: Vec<Vec<FileId>>,
    pub(super) models: Models,
    /// The facts that no stored file has, and the `op`s that are not stored.
    new_names: FxHashSet<String>,
    /// Kept only for an item that will be stored.
    pub(super) asked: Option<RefCell<Asked>>,
}

/// What an item has looked for among the declarations that hold for all files.
#[derive(Default)]
pub(crate) struct Asked {
    /// The names of facts, `op`s and models, found or not.
    pub(crate) names: BTreeSet<String>,
    pub(crate) facts: BTreeSet<FactId>,
}

impl<'a, 's> Declarations<'a, 's> {
    pub(super) fn collect(program: &'a Program<'s>, rules: &RuleSet, errors: &mut Vec<Diagnostic>) -> Self {
        let visible = visible_files(program, rules.sources.len());
        let mut declarations = Declarations { visible, ..Declarations::default() };
        for entry in program.entries() {
            if let Entry::Stored(stored) = entry
                && declarations.add_stored(stored)
            {
                continue;
            }
            errors.extend(declarations.add(entry, rules).err());
        }
        declarations
    }

    /// What an item declares if it is a `fact`, whatever other files say of that.
    pub(super) fn fact_alone(item: &Item<'s>, rules: &RuleSet) -> Option<Fact> {
        let ItemKind::Fact { sort, default } = &item.kind else { return None };
        let mut alone = Self::default();
        alone.add_fact(item, item.name?, *sort, default, rules.text(default.span)).ok()?;
        alone.into_facts().pop()
    }

    fn add(&mut self, entry: Entry<'a, 's>, rules: &RuleSet) -> Result<(), Diagnostic> {
        let item = &entry.placed().item;
        match (&item.kind, item.name) {
            (ItemKind::Fact { sort, default }, Some(name)) => {
                self.add_fact(item, name, *sort, default, rules.text(default.span))
            }
            (ItemKind::Def { source, .. }, Some(name)) => self.add_def(entry, name, *source),
            _ => Ok(()),
        }
    }

    /// Returns false for a fact that already has another sort. Only its text can say what it makes of that.
    fn add_stored(&mut self, item: &'a StoredItem) -> bool {
        match item.declares() {
            Declares::Def(name) => _ = self.defs.insert((name, item.file), Entry::Stored(item)),
            Declares::Op(name) => self.source_ops.entry(name).or_default().push(Entry::Stored(item)),
            Declares::Fact => {
                let fact = item.fact();
                let id = *self.fact_ids.entry(fact.name.clone()).or_insert(FactId::new(self.facts.len()));
                match self.facts.get_mut(id.index()) {
                    None => self.facts.push((fact, Cell::new(false))),
                    Some((known, _)) if known.sort == fact.sort => known.default = fact.default,
                    Some(_) => return false,
                }
            }
            Declares::Model | Declares::Nothing => {}
        }
        true
    }

    /// Makes ready to [reuse](Self::reuse) stored items.
    pub(super) fn open(&mut self, precompiled: &Precompiled<'static>, rules: &mut RuleSet) -> Arc<Store> {
        let is_new = |fact: &&Fact| !precompiled.has_fact(&fact.name);
        let facts = self.facts.iter().map(|(fact, _)| fact).filter(is_new);
        self.new_names.extend(facts.map(|fact| fact.name.clone()));
        let find = |name: &str| self.fact_ids.get(name).map(|&id| (id, self.facts[id.index()].0.sort));
        let store = Arc::new(precompiled.store(&rules.sources, find));
        rules.preconditions = Preconditions::stored(store.clone(), precompiled.preconditions);
        store
    }

    /// Adds a stored item to `rules`, unless it could mean something else among these declarations.
    pub(super) fn reuse(
        &mut self,
        item: &StoredItem,
        id: ItemId,
        store: &Arc<Store>,
        rules: &mut RuleSet,
    ) -> bool {
        let is_new = |name: &str| self.new_names.contains(name) || self.models.new_for(name).next().is_some();
        let has_new = !self.new_names.is_empty() || self.models.has_new();
        let Some(Reused { facts, models }) = item.reuse(id, store, has_new.then_some(is_new), rules) else {
            return false;
        };
        facts.iter().for_each(|fact| self.facts[fact.index()].1.set(true));
        self.models.stored.extend(models);
        true
    }

    fn note_asked(&self, name: &str) {
        if let Some(asked) = &self.asked {
            asked.borrow_mut().names.insert(name.into());
        }
    }

    fn add_fact(
        &mut self,
        item: &Item<'_>,
        name: Word<'s>,
        sort: Option<Word<'_>>,
        default: &Syntax<'_>,
        default_text: &str,
    ) -> Result<(), Diagnostic> {
        check_free(name, false)?;
        let written = sort.map(|sort| {
            FACT_SORTS.iter().find(|row| row.0 == sort.text).map(|row| row.1).ok_or_else(|| {
                Diagnostic::error(sort.span, format!("a fact cannot be of type `{}`", sort.text))
                    .help("the types are `bool`, `integer`, `version`, `string` and `type`")
                    .suggest(sort.text, FACT_SORTS.map(|row| row.0))
            })
        });
        let (natural, text) = match &default.form {
            Form::Word(word @ ("true" | "false")) => (Sort::Bool, word.to_string()),
            Form::Number(number) if number.contains('.') => (Sort::Version, number.to_string()),
            Form::Number(digits) => (Sort::Int, number(digits).to_string()),
            Form::Negate(inner) if let Form::Number(digits) = inner.form => {
                (Sort::Int, format!("-{}", number(digits)))
            }
            Form::String(text) => (Sort::Text, text.clone()),
            _ if Type::parse(default_text).is_some() => (Sort::Type, default_text.into()),
            _ => (Sort::Any, String::new()),
        };
        let sort = written.transpose()?.unwrap_or(natural);
        let value = sort.parse(&text).filter(|_| sort == natural || sort == Sort::Version);
        let fact = Fact {
            name: name.text.into(),
            sort,
            default: value.clone().unwrap_or(Datum::Absent),
            reason: Reason::new(&item.reason),
            span: name.span,
            used: false,
        };
        // A fact with a bad default is still declared, so that its uses are not errors too.
        let id = *self.fact_ids.entry(name.text.into()).or_insert(FactId::new(self.facts.len()));
        match self.facts.get_mut(id.index()).map(|entry| &mut entry.0) {
            None => self.facts.push((fact, Cell::new(false))),
            Some(known) if known.span.file == name.span.file => return Err(declared_twice(name, known.span)),
            Some(known) => {
                // Another file can give a fact a new default, but not a new type.
                let default =
                    known.sort.parse(&text).filter(|_| known.sort == sort || known.sort == Sort::Version);
                known.default = default.ok_or_else(|| {
                    Diagnostic::error(
                        name.span,
                        format!("`{}` is already {}", name.text, known.sort.describe()),
                    )
                    .label(known.span, "declared here")
                })?;
            }
        }
        let wanted =
            if sort == Sort::Any { "`true`, `false`, a number or a string" } else { sort.describe() };
        value
            .map(drop)
            .ok_or_else(|| Diagnostic::error(default.span, format!("the default must be {wanted}")))
    }

    fn add_def(&mut self, entry: Entry<'a, 's>, name: Word<'s>, source: bool) -> Result<(), Diagnostic> {
        check_free(name, true)?;
        if source {
            self.source_ops.entry(name.text).or_default().push(entry);
            self.new_names.insert(name.text.into());
            return Ok(());
        }
        let first = self.defs.entry((name.text, entry.file())).or_insert(entry);
        match first.placed().item.name {
            Some(earlier) if earlier.span != name.span => Err(declared_twice(name, earlier.span)),
            _ => Ok(()),
        }
    }

    /// Looks up a fact, and notes that it is used.
    pub(super) fn fact(&self, name: &str) -> Option<(FactId, Sort)> {
        self.note_asked(name);
        let id = *self.fact_ids.get(name)?;
        let (fact, used) = &self.facts[id.index()];
        used.set(true);
        if let Some(asked) = &self.asked {
            asked.borrow_mut().facts.insert(id);
        }
        Some((id, fact.sort))
    }

    pub(super) fn def(&self, name: &str, from: FileId) -> Option<&'a Item<'s>> {
        let nearest = *self.visible[from.index()].iter().find_map(|&file| self.defs.get(&(name, file)))?;
        Some(&nearest.placed().item)
    }

    /// Whether a `def`, an `op` or a fact has this name.
    pub(super) fn has(&self, name: &str, from: FileId) -> bool {
        self.def(name, from).is_some() || self.source_op(name).is_some() || self.fact_ids.contains_key(name)
    }

    pub(super) fn source_op(&self, name: &str) -> Option<Vec<&'a Item<'s>>> {
        self.note_asked(name);
        Some(self.source_ops.get(name)?.iter().map(|entry| &entry.placed().item).collect())
    }

    /// The types on which the models that spell a name agree.
    pub(super) fn call_types(&self, name: &str) -> Option<Arc<CallTypes>> {
        self.note_asked(name);
        self.models.types(name)
    }

    /// The names that can stand for an operation in `file`, for suggestions.
    pub(super) fn operation_names(&self, file: FileId) -> impl Iterator<Item = &str> {
        let ops = Op::ALL.iter().filter(|&&op| op != Op::Machine).map(|op| op.name());
        ops.chain(self.source_ops.keys().copied()).chain(self.def_names(file))
    }

    /// The names that can stand in a guard in `file`, for suggestions.
    pub(super) fn guard_names(&self, file: FileId) -> impl Iterator<Item = &str> {
        let facts = self.facts.iter().map(|(fact, _)| fact.name.as_str());
        facts.chain(FUNCTIONS.iter().map(|row| row.name)).chain(self.def_names(file))
    }

    fn def_names(&self, file: FileId) -> impl Iterator<Item = &str> {
        self.defs.keys().filter(move |key| self.visible[file.index()].contains(&key.1)).map(|key| key.0)
    }

    pub(super) fn into_facts(self) -> Vec<Fact> {
        self.facts.into_iter().map(|(fact, used)| Fact { used: used.get(), ..fact }).collect()
    }
}

/// Checks that the name of a fact, or of something that `is_operation`, hides none of the language's.
fn check_free(Word { text, span }: Word<'_>, is_operation: bool) -> Result<(), Diagnostic> {
    let meaning = match text {
        _ if is_operation && Op::named(text).is_some() => "an opcode",
        _ if Type::named(text).is_some() => "a type",
        _ if constant_word(text).is_some() => "a constant",
        _ if is_operation && ACTIONS.contains(&text) => "an action",
        _ => return Ok(()),
    };
    Err(Diagnostic::error(span, format!("`{text}` is already {meaning}")).help("choose another name"))
}

fn visible_files(program: &Program<'_>, count: usize) -> Vec<Vec<FileId>> {
    let mut imports = vec![Vec::new(); count];
    for entry in program.entries() {
        imports[entry.file().index()].extend(entry.imported());
    }
    let visible_from = |file: usize| {
        let (mut visible, mut next) = (vec![FileId::new(file)], 0);
        while let Some(&file) = visible.get(next) {
            for &imported in &imports[file.index()] {
                if !visible.contains(&imported) {
                    visible.push(imported);
                }
            }
            next += 1;
        }
        visible.push(FileId::new(0));
        visible
    };
    (0..count).map(visible_from).collect()
}
