//! What items declare for other items: facts, `def`s, source operations and models.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::expression::number;
use super::model::Models;
use super::node::constant_word;
use super::notes::Notes;
use super::operation::ACTIONS;
use crate::builtin::FUNCTIONS;
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::load::Program;
use crate::op::Op;
use crate::rule::{Fact, FactId, RuleSet};
use crate::source::FileId;
use crate::syntax::{Form, Item, ItemKind, Syntax, Word};
use crate::types::Type;

pub(crate) const FACT_SORTS: [(&str, Sort); 6] = [
    ("bool", Sort::Bool),
    ("integer", Sort::Int),
    ("int", Sort::Int),
    ("version", Sort::Version),
    ("string", Sort::Text),
    ("type", Sort::Type),
];

pub(super) struct Declarations<'a, 's> {
    facts: Vec<(Fact, Cell<bool>)>,
    fact_ids: FxHashMap<String, FactId>,
    /// Each file can have a `def` of a name.
    defs: FxHashMap<&'s str, Vec<&'a Item<'s>>>,
    /// Each `op` item of a name adds spellings.
    source_ops: FxHashMap<&'s str, Vec<&'a Item<'s>>>,
    /// For each file, the files whose `def`s it sees, nearest first.
    visible: Vec<Vec<FileId>>,
    pub(super) models: Models,
    /// Only an editor wants them.
    pub(super) notes: Option<&'a RefCell<Notes>>,
}

impl<'a, 's> Declarations<'a, 's> {
    pub(super) fn collect(program: &'a Program<'s>, rules: &RuleSet, errors: &mut Vec<Diagnostic>) -> Self {
        let known = rules.facts.iter();
        let mut declarations = Declarations {
            facts: known.clone().map(|fact| (fact.clone(), Cell::new(fact.used))).collect(),
            fact_ids: known.enumerate().map(|(at, fact)| (fact.name.clone(), FactId::new(at))).collect(),
            defs: FxHashMap::default(),
            source_ops: FxHashMap::default(),
            visible: visible_files(program, rules.sources.len()),
            models: Models::default(),
            notes: None,
        };
        declarations.models.extend(&rules.sequel.models);
        for item in program.earlier.iter().chain(&program.items).map(|placed| &placed.item) {
            let declared = match (&item.kind, item.name) {
                (ItemKind::Fact { sort, default }, Some(name)) => {
                    declarations.add_fact(item, name, *sort, default, rules.text(default.span))
                }
                (ItemKind::Def { source, .. }, Some(name)) => declarations.add_def(item, name, *source),
                _ => Ok(()),
            };
            errors.extend(declared.err());
        }
        declarations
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
            reason: item.reason.clone(),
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

    fn add_def(&mut self, item: &'a Item<'s>, name: Word<'s>, source: bool) -> Result<(), Diagnostic> {
        check_free(name, true)?;
        if source {
            self.source_ops.entry(name.text).or_default().push(item);
            return Ok(());
        }
        let defs = self.defs.entry(name.text).or_default();
        let earlier =
            defs.iter().find(|def| def.span.file == item.span.file).and_then(|earlier| earlier.name);
        defs.push(item);
        earlier.map_or(Ok(()), |earlier| Err(declared_twice(name, earlier.span)))
    }

    /// Looks up a fact, and notes that it is used.
    pub(super) fn fact(&self, name: &str) -> Option<(FactId, Sort)> {
        let id = *self.fact_ids.get(name)?;
        let (fact, used) = &self.facts[id.index()];
        used.set(true);
        Some((id, fact.sort))
    }

    pub(super) fn def(&self, name: &str, from: FileId) -> Option<&'a Item<'s>> {
        let defs = self.defs.get(name)?;
        self.visible[from.index()]
            .iter()
            .find_map(|&file| defs.iter().find(|def| def.span.file == file))
            .copied()
    }

    /// Whether a `def`, an `op` or a fact has this name.
    pub(super) fn has(&self, name: &str, from: FileId) -> bool {
        self.def(name, from).is_some() || self.source_op(name).is_some() || self.fact_ids.contains_key(name)
    }

    pub(super) fn source_op(&self, name: &str) -> Option<&[&'a Item<'s>]> {
        self.source_ops.get(name).map(Vec::as_slice)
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
        self.defs.keys().copied().filter(move |name| self.def(name, file).is_some())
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

pub(super) fn declared_twice(name: Word<'_>, earlier: crate::Span) -> Diagnostic {
    Diagnostic::error(name.span, format!("`{}` is declared twice", name.text))
        .label(earlier, "first declared here")
}

fn visible_files(program: &Program<'_>, count: usize) -> Vec<Vec<FileId>> {
    let mut imports = vec![Vec::new(); count];
    for placed in program.earlier.iter().chain(&program.items) {
        imports[placed.item.span.file.index()].extend(placed.imported);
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
