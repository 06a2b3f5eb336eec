//! Functions, and what has changed in them since the host last saw them.

use std::cell::OnceCell;

use dsl::Symbol;

use super::{Kind, Module, TypeId, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: TypeId,
    pub parameters: Vec<TypeId>,
    pub variadic: bool,
}

bitflags::bitflags! {
    /// How a function is tied to the world outside its module's code.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Linkage: u8 {
        /// No other module can call it.
        const INTERNAL = 1;
        /// The linker may put another body in its place.
        const REPLACEABLE = 1 << 1;
        /// The linker may put a body in its place that means the same but was optimised otherwise.
        const INEXACT = 1 << 5;
        /// It has a kernel calling convention.
        const KERNEL = 1 << 2;
        /// A constant holds its address.
        const ADDRESS_TAKEN = 1 << 3;
        /// Something that the engine does not see refers to it, so it is never removed.
        const PINNED = 1 << 4;
    }
}

pub struct Function {
    pub name: Symbol,
    /// An intrinsic's name without overload suffixes.
    pub intrinsic: Option<Symbol>,
    pub signature: Signature,
    pub linkage: Linkage,
    pub arguments: Vec<Value>,
    changes: Option<Box<Changes>>,
    /// Every instruction that rewrites have added to the present body.
    pub(crate) added: Vec<Value>,
    /// If a `model` describes it, whether that is commutative.
    pub(crate) model: OnceCell<Option<bool>>,
}

/// What a host must do to a function, besides making the blocks and instructions that it lacks.
#[derive(Default)]
pub struct Changes {
    /// Blocks and instructions. [`Module::replacement`] says what took the place of each.
    pub removed: Vec<Value>,
    /// Those whose operands were set one by one.
    pub edited: Vec<Value>,
    /// Blocks that now go on to a return.
    pub returning: Vec<Value>,
    /// The function may now return an undefined value.
    pub undefined_result: bool,
    /// The function may now do more than its attributes say.
    pub new_effects: bool,
}

/// Where an instruction that the host lacks comes from. Each value here is one that the host has.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The root of the rewrite, which gives it its source location.
    pub root: Value,
    /// Whether it takes the root's attributes and metadata.
    pub inherits: bool,
    /// It goes right before this instruction, which may itself be removed; else last in its block.
    pub before: Option<Value>,
}

impl Function {
    pub fn new(name: Symbol, signature: Signature, linkage: Linkage) -> Self {
        let (arguments, added, model) = Default::default();
        Self { name, intrinsic: None, signature, linkage, arguments, changes: None, added, model }
    }
}

impl Module {
    /// `ty` is the type of its address.
    pub fn add_function(&mut self, function: Function, ty: TypeId) -> Value {
        let value = self.add(Kind::Function(self.functions.len() as u32), ty);
        self.has_kernel_convention |= function.linkage.contains(Linkage::KERNEL);
        self.by_name.insert(function.name.clone(), value);
        self.functions.push((value, function));
        value
    }

    pub fn add_argument(&mut self, function: Value, ty: TypeId) -> Value {
        let argument = self.add(Kind::Argument, ty);
        self.slot_mut(argument).parent = Some(function);
        self.function_mut(function).arguments.push(argument);
        argument
    }

    fn function_index(&self, value: Value) -> usize {
        let Kind::Function(index) = self.kind(value) else { panic!("{value:?} is no function") };
        index as usize
    }

    /// # Panics
    /// If the value is no function.
    pub fn function(&self, value: Value) -> &Function {
        &self.functions[self.function_index(value)].1
    }

    pub(crate) fn function_mut(&mut self, value: Value) -> &mut Function {
        let index = self.function_index(value);
        &mut self.functions[index].1
    }

    pub fn is_function(&self, value: Value) -> bool {
        matches!(self.kind(value), Kind::Function(_))
    }

    pub fn functions(&self) -> impl Iterator<Item = Value> + '_ {
        self.functions.iter().map(|(value, _)| *value).filter(|&function| !self.is_removed(function))
    }

    pub fn is_defined(&self, function: Value) -> bool {
        self.first_child(function).is_some()
    }

    pub fn definitions(&self) -> impl Iterator<Item = Value> + '_ {
        self.functions().filter(|&function| self.is_defined(function))
    }

    /// Whether a function is an entry point.
    pub fn is_kernel(&self, function: Value) -> bool {
        let linkage = self.function(function).linkage;
        match self.has_kernel_convention {
            true => linkage.contains(Linkage::KERNEL),
            false => self.use_count(function) == 0 && !linkage.contains(Linkage::ADDRESS_TAKEN),
        }
    }

    /// Forgets a body, so that the host can import it afresh. The host must have seen every change.
    pub fn clear_body(&mut self, function: Value) {
        while let Some(block) = self.first_child(function) {
            while let Some(instruction) = self.first_child(block) {
                self.detach(instruction);
            }
            self.detach(block);
        }
        self.function_mut(function).added.clear();
    }

    pub(crate) fn changes(&mut self, function: Value) -> &mut Changes {
        if self.function(function).changes.is_none() {
            self.changed_functions.push(function);
        }
        self.function_mut(function).changes.get_or_insert_default()
    }

    /// Hands the host the functions that changed or were removed. It calls [`Self::exported`] when
    /// it has caught up with them.
    pub fn take_changes(&mut self) -> Vec<(Value, Changes)> {
        let changed = std::mem::take(&mut self.changed_functions).into_iter();
        changed
            .filter_map(|function| Some((function, *self.function_mut(function).changes.take()?)))
            .collect()
    }

    pub fn exported(&mut self) {
        self.origins = Default::default();
        self.replacements = Default::default();
    }

    /// `None` for a value that the host has.
    pub fn origin(&self, instruction: Value) -> Option<Origin> {
        self.origins.get(&instruction).copied()
    }

    /// Records that a new instruction, already in its place, was made for `root`.
    pub(crate) fn set_origin(&mut self, instruction: Value, root: Value, inherits: bool) {
        let next = self.next(instruction);
        let before = next.and_then(|next| self.origin(next).map_or(Some(next), |origin| origin.before));
        let origin = match self.origin(root) {
            Some(older) => Origin { root: older.root, inherits: inherits && older.inherits, before },
            None => Origin { root, inherits, before },
        };
        self.origins.insert(instruction, origin);
    }

    pub(crate) fn set_replacement(&mut self, old: Value, new: Value) {
        self.replacements.insert(old, new);
    }

    /// What stands in the place of a removed value, after any number of rewrites.
    pub fn replacement(&mut self, removed: Value) -> Option<Value> {
        let chain: Vec<_> =
            std::iter::successors(Some(removed), |link| self.replacements.get(link).copied()).collect();
        let (&last, earlier) = chain.split_last()?;
        self.replacements.extend(earlier.iter().map(|&link| (link, last)));
        (!self.is_removed(last)).then_some(last)
    }
}
