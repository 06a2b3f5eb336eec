//! Opcode tables: what Machine IR's text does not say of an instruction.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use dsl::{Diagnostic, Glob, Symbol, Traits};
use engine::machine::Typing;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer};

use super::instruction::{Operand, Roles};
use crate::Error;
use crate::yaml::{self, Part};

/// The table of the opcodes that every architecture has.
const GENERIC: &str = "generic";

/// The text of an opcode table.
#[derive(Clone, Debug)]
pub struct TableFile {
    /// What messages call it.
    pub path: String,
    /// Its file name without `.yaml`.
    pub architecture: String,
    pub text: Cow<'static, str>,
}

/// The opcode tables that a run can use. They are parsed only when Machine IR needs them.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// Of two for one architecture, the first counts.
    pub files: Vec<TableFile>,
    /// The table to use whatever the triple says.
    pub chosen: Option<TableFile>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a map with keys such as `branch` and `terminators`")]
struct Written {
    extends: Option<String>,
    branch: Option<Pattern>,
    undefined: Option<Pattern>,
    copy: Option<Pattern>,
    unselected: Option<Unselected>,
    terminators: Vec<Pattern>,
    barriers: Vec<Pattern>,
    indirect_branches: Vec<Pattern>,
    pure: Vec<Pattern>,
    floating_point: Vec<Pattern>,
    memory: Vec<Pattern>,
    commutative: Vec<Pattern>,
    phis: Vec<Pattern>,
    labels: Vec<Pattern>,
    debug: Vec<Pattern>,
    typed_like_operand: Vec<Pattern>,
    integer_constants: Vec<Pattern>,
    float_constants: Vec<Pattern>,
    results: IndexMap<ResultCount, Vec<Pattern>>,
    implicit: IndexMap<ImplicitKey, Vec<Pattern>>,
}

/// How code differs before instruction selection.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `opcodes`, `branch` and `undefined`")]
struct Unselected {
    opcodes: Pattern,
    branch: Pattern,
    undefined: Pattern,
}

/// The name of an opcode, with `*` for any text.
struct Pattern(String);

impl Pattern {
    fn as_str(&self) -> &str {
        &self.0
    }

    fn matches(&self, name: &str) -> bool {
        let prefix = self.0.split('*').next().unwrap_or_default();
        name.starts_with(prefix) && Glob::new(&self.0).matches(name)
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // YAML takes a no-break space after a comma for a part of the name.
        yaml::scalar(deserializer, |text| Ok(Pattern(text.trim().into())))
    }
}

#[derive(PartialEq, Eq, Hash)]
struct ResultCount(usize);

impl<'de> Deserialize<'de> for ResultCount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        yaml::scalar(deserializer, |text| {
            text.parse().map(ResultCount).map_err(|_| format!("`{text}` is no number of results"))
        })
    }
}

/// The text of an implicit operand.
#[derive(PartialEq, Eq, Hash)]
struct ImplicitKey(String);

impl ImplicitKey {
    fn operand(&self) -> Option<Operand<'static>> {
        let operand = Operand::parse(&self.0).ok()?;
        if !operand.roles.contains(Roles::IMPLICIT) || !operand.is_physical() {
            return None;
        }
        Some(Operand { roles: operand.roles, ..Operand::new(operand.name.into_owned()) })
    }
}

impl<'de> Deserialize<'de> for ImplicitKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        yaml::scalar(deserializer, |text| {
            let implicit = ImplicitKey(text.into());
            match implicit.operand() {
                Some(_) => Ok(implicit),
                None => Err(format!("`{text}` is neither `implicit $NAME` nor `implicit-def $NAME`")),
            }
        })
    }
}

/// What the tables say of one opcode.
pub(super) struct Opcode {
    pub(super) name: Symbol,
    pub(super) traits: Traits,
    pub(super) typing: Typing,
    pub(super) is_generic: bool,
    pub(super) is_debug: bool,
    /// Its only effect is that it may raise a floating-point exception.
    pub(super) may_raise: bool,
    /// Its only effect is the access that its memory operands describe.
    pub(super) accesses_memory: bool,
    /// How many results it has, if that is more than one.
    pub(super) results: Option<usize>,
    pub(super) implicit: Vec<Operand<'static>>,
}

pub(super) struct Table {
    /// The architecture's own first, and the generic one last.
    layers: Vec<Written>,
    known: RefCell<FxHashMap<Symbol, Rc<Opcode>>>,
}

impl TableFile {
    pub fn new(path: &str, text: impl Into<Cow<'static, str>>) -> Self {
        let architecture = Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into();
        TableFile { path: path.into(), architecture, text: text.into() }
    }

    fn yaml(&self) -> yaml::File<'_> {
        yaml::File::new(&self.path, &self.text)
    }
}

impl Tables {
    pub(super) fn load(&self, architecture: &str) -> Result<Table, Error> {
        let (mut used, mut layers) = (Vec::<&TableFile>::new(), Vec::new());
        // A file may extend the built-in one whose name it has.
        let find = |name: &str, used: &[&TableFile]| {
            self.files.iter().find(|it| it.architecture == name && used.iter().all(|old| old.path != it.path))
        };
        let mut next =
            Some(self.chosen.as_ref().or(find(architecture, &[])).ok_or_else(|| self.lacks(architecture))?);
        while let Some(file) = next {
            let written: Written = file.yaml().read().map_err(Error::Table)?;
            used.push(file);
            next = match written.extends.as_deref().map(|name| name.trim_end_matches(".yaml")) {
                Some(name) => Some(find(name, &used).ok_or_else(|| self.cannot_extend(file, name))?),
                None => find(GENERIC, &used).filter(|_| file.architecture != GENERIC),
            };
            layers.push(written);
        }
        Ok(Table { layers, known: RefCell::default() })
    }

    fn cannot_extend(&self, file: &TableFile, name: &str) -> Error {
        let span = file.yaml().span_of("extends", Part::Whole, name);
        let others = self.files.iter().map(|other| &other.architecture).filter(|other| *other != name);
        let error = Diagnostic::error(span, format!("there is no other table `{name}` to extend"));
        Error::Table(file.yaml().mistake(error.suggest(name, others)))
    }

    fn lacks(&self, architecture: &str) -> Error {
        let mut known: Vec<_> = self.files.iter().map(|file| file.architecture.as_str()).collect();
        known.retain(|&name| name != GENERIC);
        known.sort_unstable();
        known.dedup();
        let known = known.join("`, `");
        match architecture {
            "" => Error::NoTriple { known },
            _ => Error::NoTable { architecture: architecture.into(), known },
        }
    }
}

impl Table {
    fn unselected(&self) -> Option<&Unselected> {
        self.layers.iter().find_map(|layer| layer.unselected.as_ref())
    }

    pub(super) fn branch(&self, is_selected: bool) -> Option<&str> {
        let generic = self.unselected().filter(|_| !is_selected).map(|it| it.branch.as_str());
        generic.or(self.layers.iter().find_map(|layer| layer.branch.as_ref().map(Pattern::as_str)))
    }

    /// The opcode that gives a register no particular value.
    pub(super) fn undefined(&self, is_selected: bool) -> &str {
        let generic = self.unselected().filter(|_| !is_selected).map(|it| it.undefined.as_str());
        generic
            .or(self.layers.iter().find_map(|layer| layer.undefined.as_ref().map(Pattern::as_str)))
            .unwrap_or_default()
    }

    pub(super) fn copy(&self) -> &str {
        self.layers.iter().find_map(|layer| layer.copy.as_ref().map(Pattern::as_str)).unwrap_or_default()
    }

    pub(super) fn opcode(&self, name: &str) -> Rc<Opcode> {
        if let Some(known) = self.known.borrow().get(name) {
            return known.clone();
        }
        let opcode = Rc::new(self.look_up(name));
        self.known.borrow_mut().insert(opcode.name.clone(), opcode.clone());
        opcode
    }

    fn look_up(&self, name: &str) -> Opcode {
        let matches = |pattern: &Pattern| pattern.matches(name);
        let is = |list: fn(&Written) -> &Vec<Pattern>| self.layers.iter().flat_map(list).any(matches);
        let is_branch = self.layers.iter().filter_map(|layer| layer.branch.as_ref()).any(matches);
        let ends = Traits::TERMINATOR | Traits::BARRIER;
        let traits = [
            (is(|it| &it.terminators), Traits::TERMINATOR),
            (is(|it| &it.barriers) || is_branch, ends),
            (is(|it| &it.indirect_branches), ends | Traits::INDIRECT),
            (is(|it| &it.pure), Traits::PURE),
            (is(|it| &it.commutative), Traits::COMMUTATIVE),
            (is(|it| &it.phis), Traits::PHI | Traits::PURE),
            (is(|it| &it.labels), Traits::LABEL),
        ];
        let typings = [
            (is(|it| &it.typed_like_operand), Typing::LikeOperand),
            (is(|it| &it.integer_constants), Typing::Integer),
            (is(|it| &it.float_constants), Typing::Float),
        ];
        let mut results = self.layers.iter().flat_map(|layer| &layer.results);
        let implicit = self.layers.iter().flat_map(|layer| &layer.implicit);
        let implicit: IndexMap<_, _> = implicit.filter(|(_, opcodes)| opcodes.iter().any(matches)).collect();
        Opcode {
            name: name.into(),
            traits: traits.into_iter().filter(|row| row.0).map(|row| row.1).collect(),
            typing: typings.into_iter().find(|row| row.0).map_or(Typing::Unknown, |row| row.1),
            is_generic: self.unselected().is_some_and(|it| matches(&it.opcodes)),
            is_debug: is(|it| &it.debug),
            may_raise: is(|it| &it.floating_point),
            accesses_memory: is(|it| &it.memory),
            results: results.find(|(_, opcodes)| opcodes.iter().any(matches)).map(|(count, _)| count.0),
            implicit: implicit.keys().filter_map(|implicit| implicit.operand()).collect(),
        }
    }
}
