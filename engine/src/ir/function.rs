//! Functions.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use dsl::{Op, RuleId, Symbol};

use super::{Behaviour, Callee, Changes, Kind, Module, TypeId, Value};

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
        /// Any other module that calls it has a copy of its own, as with a C++ template.
        const COPY = 1 << 6;
    }
}

pub struct Function {
    pub name: Symbol,
    /// An intrinsic's name without overload suffixes.
    pub intrinsic: Option<Symbol>,
    pub signature: Signature,
    pub linkage: Linkage,
    pub arguments: Vec<Value>,
    /// Whether it is an entry point. That is decided once, on the input.
    pub(crate) is_kernel: bool,
    /// It is one only because the module marks none and nothing uses it.
    pub(crate) is_guessed: bool,
    /// Known only in a stage that inlines.
    pub(crate) is_recursive: bool,
    /// The `model` that describes it.
    pub(crate) model: OnceCell<Option<RuleId>>,
    pub(crate) inference: RefCell<Inference>,
    pub(super) changes: Option<Box<Changes>>,
}

/// What has been worked out from a function's body and attributes.
#[derive(Clone, Default)]
pub(crate) enum Inference {
    #[default]
    NotAsked,
    Anything,
    Only(Rc<Behaviour>),
}

impl Function {
    pub fn new(name: Symbol, signature: Signature, linkage: Linkage) -> Self {
        Function {
            name,
            intrinsic: None,
            signature,
            linkage,
            arguments: Vec::new(),
            is_kernel: false,
            is_guessed: false,
            is_recursive: false,
            model: OnceCell::new(),
            inference: RefCell::default(),
            changes: None,
        }
    }
}

impl Module {
    /// `ty` is the type of its address.
    pub fn add_function(&mut self, function: Function, ty: TypeId) -> Value {
        let value = self.add(Kind::Function(self.functions.len() as u32), ty);
        self.by_name.insert(function.name.clone(), value);
        self.functions.push((value, function));
        value
    }

    pub(crate) fn proposal(&self, name: &str, signature: &Signature) -> Option<Value> {
        self.proposals.get(&(name.into(), signature.clone())).copied()
    }

    /// Adds a function that a plan can name. Until it is declared, it counts as removed.
    pub(crate) fn propose(&mut self, function: Function, ty: TypeId) -> Value {
        let value = self.add(Kind::Function(self.functions.len() as u32), ty);
        self.slot_mut(value).removed = true;
        self.proposals.insert((function.name.clone(), function.signature.clone()), value);
        self.functions.push((value, function));
        value
    }

    pub(crate) fn declare(&mut self, proposal: Value) {
        self.slot_mut(proposal).removed = false;
        self.by_name.insert(self.function(proposal).name.clone(), proposal);
        self.changes(proposal);
    }

    pub fn add_argument(&mut self, function: Value, ty: TypeId) -> Value {
        let argument = self.add_unlisted(function, Kind::Argument, ty);
        self.function_mut(function).arguments.push(argument);
        argument
    }

    /// An argument or a result of a function, which does not list it yet.
    pub(crate) fn add_unlisted(&mut self, function: Value, kind: Kind, ty: TypeId) -> Value {
        let value = self.add(kind, ty);
        self.slot_mut(value).parent = Some(function);
        value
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

    /// The instructions that call a function directly.
    pub(crate) fn calls_of(&self, function: Value) -> impl Iterator<Item = Value> + '_ {
        let is_callee = move |&(user, index): &(Value, usize)| {
            self.callee(user) == Some(function) && index + 1 == self.operand_count(user)
        };
        self.uses(function).filter(is_callee).map(|(user, _)| user)
    }

    pub(crate) fn returns(&self, function: Value) -> impl Iterator<Item = Value> + '_ {
        let terminators = self.children(function).filter_map(|block| self.terminator(block));
        terminators.filter(|&terminator| self.op(terminator) == Some(Op::Ret))
    }

    pub(crate) fn indirect_calls(&self) -> impl Iterator<Item = Value> + '_ {
        let instructions = self.definitions().flat_map(|function| self.instructions(function));
        instructions.filter(|&it| self.operation(it).is_some_and(|it| it.callee == Callee::Indirect))
    }

    /// Forgets a body, so that the host can import it afresh. The host must have seen every change.
    pub fn clear_body(&mut self, function: Value) {
        while let Some(block) = self.first_child(function) {
            while let Some(instruction) = self.first_child(block) {
                self.detach(instruction);
            }
            self.detach(block);
        }
        self.annotations.get_mut().remove(&function);
    }
}
