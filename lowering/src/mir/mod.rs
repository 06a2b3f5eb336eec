//! Machine IR, as `llc -stop-after` writes it. LLVM's own reader verifies what it loads, and so
//! refuses the files that need repair; this one reads the text, and export patches it.

mod admission;
mod body;
mod calls;
mod export;
mod file;
mod import;
mod instruction;
mod literal;
mod liveness;
mod rewrite;
mod source;
mod table;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use dsl::Level;
use engine::ir::{Kind, Module, Value};
use engine::machine::Machine;
use engine::{Host, Place};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::file::is_machine_ir;
use self::instruction::Instruction;
pub use self::table::{TableFile, Tables};
use crate::{Document, Error, Format};

struct Mir<'a> {
    file: file::File<'a>,
    table: table::Table,
    functions: FxHashMap<Value, Function<'a>>,
    blocks: FxHashMap<Value, Block<'a>>,
    records: FxHashMap<Value, Record<'a>>,
    registers: FxHashMap<Value, Register<'a>>,
    /// The operands that are no virtual register, block or number, by their text and the other way round.
    symbols: FxHashMap<Cow<'a, str>, Value>,
    spellings: FxHashMap<Value, Cow<'a, str>>,
    /// The registers that may now be read after what was their last use.
    prolonged: FxHashSet<Value>,
    /// By their first lines.
    changed: BTreeMap<usize, ChangedFunction>,
    metadata: OnceCell<FxHashMap<&'a str, &'a str>>,
}

struct ChangedFunction {
    /// Where its document ends in the input.
    end: usize,
    text: String,
}

struct Function<'a> {
    lines: Range<usize>,
    /// Whether its blocks list their live-in registers.
    tracks_liveness: bool,
    has_banks: bool,
    is_allocated: bool,
    next_register: u64,
    /// The instructions that were read, debug instructions aside.
    originals: Vec<Value>,
    mentions: OnceCell<liveness::Mentions>,
    /// LF or CRLF.
    newline: &'a str,
}

struct Block<'a> {
    written: body::Block<'a>,
    /// The successors when it was read.
    successors: Vec<Value>,
    /// The families of the physical registers that are live into its successors.
    live_out: OnceCell<FxHashSet<&'a str>>,
    /// The lines of the instructions that rules see.
    instructions: Vec<usize>,
    /// Rules do not see these, so that debug information changes no match.
    debug: Vec<Record<'a>>,
}

/// The text behind an instruction.
struct Record<'a> {
    syntax: Instruction<'a>,
    /// What each operand of `syntax` stood for.
    values: Vec<Value>,
    /// Its line, or for a new one the line before which it goes.
    line: usize,
    /// The line of the instruction that it is, or that it has replaced with the same opcode.
    identity: Option<usize>,
    is_new: bool,
    /// `syntax` is no longer what its line says.
    is_edited: bool,
    is_bundled: bool,
}

/// A virtual register, or the result of an instruction.
#[derive(Clone)]
struct Register<'a> {
    /// For a part of a register, only the index: `.sub0`.
    name: Cow<'a, str>,
    /// Its class or its bank; `_` if it has neither.
    class: Cow<'a, str>,
    is_mutable: bool,
}

pub(crate) fn open<T>(
    name: &str,
    bytes: &[u8],
    tables: &Tables,
    work: impl FnOnce(&mut Module, &mut dyn Document) -> T,
) -> Result<T, Error> {
    let (file, documents) = file::File::read(name, bytes)?;
    let chosen = tables.chosen.as_ref().filter(|_| file.architecture().is_empty());
    let mut module = Module::new(Level::Machine, chosen.map_or(file.architecture(), |it| &it.architecture));
    let table = tables.load(file.architecture())?;
    let mut mir = Mir {
        file,
        table,
        functions: FxHashMap::default(),
        blocks: FxHashMap::default(),
        records: FxHashMap::default(),
        registers: FxHashMap::default(),
        symbols: FxHashMap::default(),
        spellings: FxHashMap::default(),
        prolonged: FxHashSet::default(),
        changed: BTreeMap::new(),
        metadata: OnceCell::new(),
    };
    mir.import(&mut module, documents)?;
    Ok(work(&mut module, &mut mir))
}

impl Mir<'_> {
    fn text(&self) -> String {
        let (mut text, mut line) = (String::from(self.file.mark), 0);
        for (&start, function) in &self.changed {
            text.extend(self.file.lines[line..start].iter().copied());
            text += &function.text;
            line = function.end;
        }
        text.extend(self.file.lines[line..].iter().copied());
        text
    }
}

impl Host for Mir<'_> {
    fn export(&mut self, module: &mut Module) -> Result<(), String> {
        for (function, _) in module.take_changes() {
            let lines = self.functions[&function].lines.clone();
            let text = self.export_function(module, function);
            self.changed.insert(lines.start, ChangedFunction { end: lines.end, text });
        }
        module.exported();
        Ok(())
    }

    /// Only a back end can verify Machine IR, and `llc` does as it loads the result.
    fn verify(&self, _: &Module, _: Value) -> Result<(), String> {
        Ok(())
    }

    fn describe(&self, module: &Module, value: Value) -> Place {
        let block = if module.kind(value) == Kind::Block { Some(value) } else { module.parent(value) };
        let written = block.and_then(|block| self.blocks.get(&block)).map(|block| &block.written);
        let record = self.records.get(&value);
        let text = match (record, written) {
            (Some(record), _) if module.is_removed(value) => record.syntax.to_string(),
            (Some(record), _) => self.updated(module, value).as_ref().unwrap_or(&record.syntax).to_string(),
            (None, Some(written)) => {
                let successors = module.successors(value).map(|it| self.spelling(module, it));
                let successors = successors.collect::<Vec<_>>().join(", ");
                format!("{}: successors: {successors}", written.name).trim_end().into()
            }
            (None, None) => self.spelling(module, value).into(),
        };
        Place {
            function: module
                .home(value)
                .map(|it| format!("@{}", module.function(it).name))
                .unwrap_or_default(),
            block: written.map(|written| written.name.into()).unwrap_or_default(),
            text,
            source: record.map(|record| self.source(&record.syntax)).unwrap_or_default(),
            linked_from: None,
            handle: 0,
        }
    }

    fn print(&self, _: &Module) -> String {
        self.text()
    }

    fn machine(&mut self) -> Option<&mut dyn Machine> {
        Some(self)
    }

    fn string(&self, operand: Value) -> Option<String> {
        self.spellings.get(&operand).map(ToString::to_string)
    }
}

impl Document for Mir<'_> {
    fn write(&self, _: Format) -> Result<Vec<u8>, Error> {
        Ok(self.text().into())
    }

    fn losses(&self) -> Vec<String> {
        Vec::new()
    }
}
