//! What the engine asks of the program that owns the real module.

use dsl::{Datum, Symbol};

use crate::ir::{Module, Signature, TypeId, Value};

/// Where a value is, in the user's terms.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// With its sigil, as in `@kernel`.
    pub function: String,
    /// The label of its block.
    pub block: String,
    /// The value as the input's format prints it.
    pub text: String,
    /// `file:line:column` in the source program, then in each caller that it was inlined into.
    pub source: Vec<String>,
}

/// What a call does, if it always returns and its only effect is to write through some arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Behaviour {
    pub effects: dsl::Effects,
    /// It is a function of its arguments alone, wherever it runs.
    pub movable: bool,
}

/// The first four methods serve every level. The others are for one, and by default know nothing.
pub trait Host {
    /// Brings the real module to the engine's state, by way of [`Module::take_changes`].
    fn export(&mut self, module: &mut Module) -> Result<(), String>;

    /// Checks a function that has been exported.
    fn verify(&self, module: &Module, function: Value) -> Result<(), String>;

    /// Describes an instruction, a block or an argument that has been exported.
    fn describe(&self, module: &Module, value: Value) -> Place;

    /// The text of the module as it was last exported.
    fn print(&self, module: &Module) -> String;

    /// The opcodes and registers of Machine IR.
    fn machine(&mut self) -> Option<&mut dyn crate::machine::Machine> {
        None
    }

    /// Whether the body of a defined function can take the place of a call.
    fn can_inline(&self, _module: &Module, _call: Value) -> bool {
        false
    }

    /// Exports, inlines calls of one function, and imports its body afresh. Each value of `kept`,
    /// none of which is one of the calls, is changed to what it is in the new body.
    fn inline(&mut self, _module: &mut Module, _calls: &[Value], _kept: &mut [Value]) -> Result<(), String> {
        Err("there is no inlining at this level".into())
    }

    /// Declares a function under a name that is free.
    fn declare(&mut self, _module: &mut Module, name: &str, _signature: &Signature) -> Result<Value, String> {
        Err(format!("`@{name}` cannot be declared at this level"))
    }

    /// The full name and the signature of the overload of an intrinsic that has the known types.
    /// `None` if the name is not one that intrinsics have.
    fn intrinsic(
        &mut self,
        _module: &mut Module,
        _name: &str,
        _result: Option<TypeId>,
        _parameters: &[Option<TypeId>],
    ) -> Option<Result<(Symbol, Signature), String>> {
        None
    }

    /// What the attributes of a function, or of a call and its callee, promise. `None` if they allow
    /// any effect.
    fn behaviour(&self, _module: &Module, _function_or_call: Value) -> Option<Behaviour> {
        None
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

    /// The address space of an `alloca` that does not state one.
    fn stack_space(&self) -> u32 {
        0
    }

    /// The alignment in bytes of an access that does not state one.
    fn alignment(&mut self, _module: &Module, _ty: TypeId) -> Option<u64> {
        None
    }

    /// How many bytes into a value in memory one of its fields or lanes starts.
    fn offset(&mut self, _module: &Module, _ty: TypeId, _part: u64) -> Option<u64> {
        None
    }
}
