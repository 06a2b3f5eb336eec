//! Attributes and metadata: all that an instruction or a function states besides its operation.
//!
//! They go by LLVM's names. [`crate::promises`] knows what the names mean.

use std::rc::Rc;

use dsl::{Place, Setting, Symbol};

use super::{Kind, Memory, Module, Value};

/// Settings by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes(Vec<(Symbol, Setting)>);

impl Attributes {
    pub fn get(&self, wanted: &str) -> Option<&Setting> {
        self.0.iter().find(|(name, _)| **name == *wanted).map(|(_, setting)| setting)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        if let Some(Setting::Number(number)) = self.get(name) { Some(*number) } else { None }
    }

    pub fn set(&mut self, name: &str, setting: Setting) {
        match self.0.binary_search_by(|(known, _)| (**known).cmp(name)) {
            Ok(place) => self.0[place].1 = setting,
            Err(place) => self.0.insert(place, (name.into(), setting)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Setting)> {
        self.0.iter().map(|(name, setting)| (&**name, setting))
    }

    /// What the attribute `memory` allows.
    pub(crate) fn memory(&self) -> Memory {
        self.number("memory").map_or(Memory::all(), |bits| Memory::from_bits_retain(bits as u32))
    }

    pub(crate) fn set_memory(&mut self, memory: Memory) {
        if memory.is_all() {
            self.remove(&["memory"]);
        } else {
            self.set("memory", Setting::Number(memory.bits().into()));
        }
    }

    pub(crate) fn has_any(&self, names: &[&str]) -> bool {
        self.iter().any(|(name, _)| names.contains(&name))
    }

    pub(crate) fn retain(&mut self, keeps: impl Fn(&str) -> bool) {
        self.0.retain(|(name, _)| keeps(name));
    }

    pub(crate) fn remove(&mut self, names: &[&str]) {
        self.retain(|name| !names.contains(&name));
    }

    pub(crate) fn only(&self, names: &[&str]) -> Attributes {
        Attributes(self.0.iter().filter(|(name, _)| names.contains(&&**name)).cloned().collect())
    }

    /// Where both have a name, `other` wins.
    pub(crate) fn add(&mut self, other: &Attributes) {
        other.iter().for_each(|(name, setting)| self.set(name, setting.clone()));
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tail {
    #[default]
    Unmarked,
    May,
    Must,
    Never,
}

/// An operand bundle. Its operands are the next `length` of the call's hidden ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle {
    pub tag: Symbol,
    pub length: usize,
}

/// For `%r = tail call fastcc noundef i8 @f(ptr nonnull %p) nounwind, !range !0`, the function's
/// attribute is `nounwind`, the result's `noundef`, the first operand's `nonnull`, and the metadata `range`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotations {
    pub function: Attributes,
    /// A variable has its alignment here.
    pub result: Attributes,
    /// Those at the end that have none may be left out.
    pub operands: Vec<Attributes>,
    /// The source location is not among it.
    pub metadata: Attributes,
    /// LLVM's number for the calling convention.
    pub convention: u32,
    pub tail: Tail,
    pub bundles: Vec<Bundle>,
    /// For a variadic call, how many operands come before the `...`.
    pub fixed_operands: Option<usize>,
    /// Bits of the host's own that rules can only pass along, such as the dialect of inline assembly.
    pub marks: u8,
}

impl Annotations {
    /// The convention is a number under any name.
    pub(crate) fn get(&self, place: Place, name: &str) -> Option<Setting> {
        let attributes = match place {
            Place::Function => &self.function,
            Place::Result => &self.result,
            Place::Operand(index) => self.operand(index),
            Place::Metadata => &self.metadata,
            Place::Convention => return Some(Setting::Number(self.convention.into())),
        };
        attributes.get(name).cloned()
    }

    /// `None` for the convention.
    pub(crate) fn at_mut(&mut self, place: Place) -> Option<&mut Attributes> {
        match place {
            Place::Function => Some(&mut self.function),
            Place::Result => Some(&mut self.result),
            Place::Operand(index) => Some(self.operand_mut(index)),
            Place::Metadata => Some(&mut self.metadata),
            Place::Convention => None,
        }
    }

    pub(crate) fn has_convergence_token(&self) -> bool {
        self.bundles.iter().any(|bundle| &*bundle.tag == "convergencectrl")
    }

    pub fn operand(&self, index: usize) -> &Attributes {
        static NONE: Attributes = Attributes(Vec::new());
        self.operands.get(index).unwrap_or(&NONE)
    }

    pub fn operand_mut(&mut self, index: usize) -> &mut Attributes {
        if self.operands.len() <= index {
            self.operands.resize(index + 1, Attributes::default());
        }
        &mut self.operands[index]
    }
}

impl Module {
    /// `None` if they have not been read from the host, or if a new instruction has none.
    pub fn known_annotations(&self, value: Value) -> Option<Rc<Annotations>> {
        self.annotations.borrow().get(&value).cloned()
    }

    /// Keeps what the host has, or what a new value starts with.
    pub(crate) fn keep_annotations(&self, value: Value, annotations: Rc<Annotations>) {
        self.annotations.borrow_mut().insert(value, annotations);
    }

    pub(crate) fn set_annotations(&mut self, value: Value, annotations: Rc<Annotations>) {
        self.keep_annotations(value, annotations);
        match self.kind(value) {
            Kind::Named(_) => self.note_revised(value),
            _ => self.changes(self.owner(value)).annotated.push(value),
        }
    }

    pub(crate) fn set_flags(&mut self, instruction: Value, flags: dsl::Flags) {
        let Some(mut operation) = self.operation(instruction).cloned() else { return };
        operation.flags = flags;
        self.slot_mut(instruction).kind = Kind::Instruction(self.intern_operation(&operation));
        self.changes(self.function_of(instruction)).annotated.push(instruction);
    }
}
