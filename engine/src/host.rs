//! What the engine asks of the program that owns the real module.

use std::fmt;
use std::rc::Rc;

use dsl::{Datum, MetadataOperand, Setting, Symbol, Type};

use crate::ir::{Annotations, Global, Module, Operation, Signature, TypeId, Value};
use crate::linker::Linker;
use crate::machine::Machine;

/// Where a value is, in the user's terms.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// With its sigil, as in `@kernel`.
    pub function: String,
    /// The label of its block.
    pub block: String,
    /// The value as the input's format prints it.
    pub text: String,
    /// Its place in the source program, then that in each caller that it was inlined into.
    pub source: Vec<Frame>,
    /// The file that its function comes from, if that is not the input.
    pub linked_from: Option<String>,
    /// The address of the host's own value, or 0. It is good until an export removes that value.
    pub handle: usize,
}

/// A place in the source program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// As the source spells it; empty if the debug information has no name.
    pub function: Symbol,
    pub file: Symbol,
    pub line: u32,
    /// 0 if it is not known.
    pub column: u32,
}

/// `file:line:column`.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column > 0 { write!(f, ":{}", self.column) } else { Ok(()) }
    }
}

/// Calls of one function to inline, and what the engine must find again in the new body.
pub struct Inlining<'a> {
    pub calls: &'a [Value],
    /// Each of these, none of which is one of the calls, is changed to what it is in the new body.
    pub kept: Vec<Value>,
    /// Instructions of the function and of the callees, each with a number. Afterwards, those of the new body:
    /// a copy has the number of its original, and comes again with that of the call that it was made for.
    pub labels: Vec<(Value, u32)>,
}

/// An instruction with the annotations that a term writes, apart from any function.
#[derive(PartialEq)]
pub struct Trial {
    /// It has no hidden operands, and if it is a call, an indirect callee.
    pub operation: Operation,
    pub operands: Vec<TrialOperand>,
    pub annotations: Annotations,
    /// What the callee says of the same.
    pub callee: Annotations,
}

#[derive(PartialEq)]
pub enum TrialOperand {
    Number(Value),
    AnyOf(TypeId),
}

/// How a value of a type lies in memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// What a store writes. A scalable vector has no fixed size.
    pub stored: Option<u64>,
    pub alignment: u64,
}

impl Layout {
    /// With padding: the distance between the elements of an array.
    pub(crate) fn size(self) -> Option<u64> {
        self.stored?.checked_next_multiple_of(self.alignment)
    }
}

/// What a function would be if it were declared.
pub struct Declaration {
    /// The type of its address.
    pub ty: Type,
    /// An intrinsic's name without overload suffixes.
    pub intrinsic: Option<Symbol>,
    pub annotations: Annotations,
}

/// One overload of an intrinsic.
#[derive(Clone)]
pub struct Overload {
    pub name: Symbol,
    pub signature: Signature,
}

/// Why no overload of an intrinsic can be chosen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoOverload {
    /// Nothing fixes the type in these places. The result is 0, and the operands count from 1.
    Open(Vec<usize>),
    Impossible(String),
}

/// The first four methods serve every level. The others are for one, and by default know nothing.
pub trait Host {
    /// Brings the real module to the engine's state, by way of [`Module::take_changes`].
    fn export(&mut self, module: &mut Module) -> Result<(), String>;

    /// Checks a function that has been exported, or the whole module if symbols have changed.
    fn verify(&self, module: &Module, function: Value) -> Result<(), String>;

    /// Describes an instruction, a block or a symbol that has been exported.
    fn describe(&self, module: &Module, value: Value) -> Place;

    /// The text of the module as it was last exported.
    fn print(&self, module: &Module) -> String;

    /// The opcodes and registers of Machine IR.
    fn machine(&mut self) -> Option<&mut dyn Machine> {
        None
    }

    /// `None` if there are no files to link.
    fn linker(&mut self) -> Option<&mut dyn Linker> {
        None
    }

    /// The file from which a function or a variable has its definition, or its declaration so far.
    fn linked_from(&self, _symbol: Value) -> Option<&str> {
        None
    }

    /// Whether code that is yet to be linked may use the input's definition of this name.
    fn is_awaited(&self, _name: &str) -> bool {
        false
    }

    /// Those of an instruction, a function or a variable that the host has.
    fn annotations(&self, _value: Value) -> Rc<Annotations> {
        Rc::default()
    }

    /// A function, a variable or an alias that the host has; `None` for anything else, and for a variable that
    /// rules may not see.
    fn global(&mut self, _module: &mut Module, _value: Value) -> Option<Global> {
        None
    }

    /// Empty if it has none.
    fn argument_name(&self, _argument: Value) -> String {
        String::new()
    }

    /// Whether the node of a `!tbaa` says that the memory never changes.
    fn is_immutable(&self, _tag: &Setting) -> bool {
        true
    }

    /// Whether any function has a kernel calling convention, in whichever part of the module.
    fn has_kernel_convention(&self) -> bool {
        false
    }

    /// The functions that named metadata lists; `None` if the module has no such metadata.
    fn listed_functions(&self, _metadata: &str) -> Option<Vec<Value>> {
        None
    }

    /// Why the body of one exported function cannot stand in another.
    fn inlining_obstacle(&self, _caller: Value, _callee: Value) -> Option<&'static str> {
        Some("there is no inlining at this level")
    }

    /// Exports, inlines calls of one function, and imports its body afresh.
    fn inline(&mut self, _module: &mut Module, _inlining: &mut Inlining<'_>) -> Result<(), String> {
        Err("there is no inlining at this level".into())
    }

    /// The constant that an instruction with constant operands gives. The real module stays as it is.
    fn fold(&mut self, _module: &mut Module, _instruction: Value) -> Option<Value> {
        None
    }

    /// The metadata node with these operands, as an instruction would have it.
    fn node(&mut self, _operands: &[MetadataOperand]) -> Option<Setting> {
        None
    }

    /// Why an instruction cannot have these annotations. The real module stays as it is.
    fn check_annotations(&mut self, _module: &Module, _trial: Trial) -> Result<(), String> {
        Err("there are no attributes at this level".into())
    }

    /// The source location of an instruction that the host has, then those that it was inlined into.
    fn frames(&self, _instruction: Value) -> Vec<Frame> {
        Vec::new()
    }

    /// This changes nothing. A function that the engine declares is made when it is exported.
    fn declaration(&self, _: &Module, name: &str, _signature: &Signature) -> Result<Declaration, String> {
        Err(format!("`@{name}` cannot be declared at this level"))
    }

    fn is_intrinsic(&self, _name: &str) -> bool {
        false
    }

    /// The overload of an intrinsic that has the known types: the result's, then the operands'.
    fn overload(&mut self, _: &mut Module, name: &str, _: &[Option<TypeId>]) -> Result<Overload, NoOverload> {
        Err(NoOverload::Impossible(format!("there is no `@{name}` at this level")))
    }

    /// The text that a constant pointer points at.
    fn string(&self, _pointer: Value) -> Option<String> {
        None
    }

    fn module_flag(&self, _name: &str) -> Option<Datum> {
        None
    }

    /// The width of an offset from a pointer into an address space.
    fn index_bits(&self, _address_space: u32) -> Option<u32> {
        None
    }

    fn is_big_endian(&self) -> bool {
        false
    }

    /// The address space of an `alloca` that does not state one.
    fn stack_space(&self) -> u32 {
        0
    }

    /// The same for a new variable.
    fn variable_space(&self) -> u32 {
        0
    }

    /// `None` for a type that cannot be in memory.
    fn layout(&self, _ty: &Type) -> Option<Layout> {
        None
    }

    /// How many bytes into a value in memory one of its fields or lanes starts.
    fn offset(&self, _ty: &Type, _part: u64) -> Option<u64> {
        None
    }
}
