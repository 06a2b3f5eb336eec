//! What the engine asks of a host of Machine IR, where opcodes and registers are the target's.

use dsl::Symbol;

use crate::ir::{Module, Operation, OperationId, Value};

/// The width of an immediate that has no type of its own.
pub const IMMEDIATE_BITS: u32 = 64;

/// What an opcode says of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    Unknown,
    /// Its result has the type of its first operand.
    LikeOperand,
    /// Its operand is an integer as wide as its result.
    Integer,
    /// Its operand is a float as wide as its result.
    Float,
}

/// The instructions that one rewrite is about to make.
#[derive(Clone, Debug)]
pub struct Draft {
    /// An instruction, or a block.
    pub root: Value,
    pub steps: Vec<OperationId>,
    /// The step that defines the root's registers in its place.
    pub replacing: Option<usize>,
    /// The old value that the root's users get instead.
    pub stand_in: Option<Value>,
    /// The root stays, or the rule says in so many words that it goes.
    pub is_deliberate: bool,
    /// The root stays, and the steps after it may use it.
    pub keeps_root: bool,
    /// The other instructions of the match.
    pub matched: Vec<Value>,
}

pub trait Machine {
    /// The opcode of an unconditional branch.
    fn branch(&self, module: &Module, function: Value) -> Result<Symbol, String>;

    /// The opcode that copies a register.
    fn copy(&self) -> Symbol;

    fn typing(&self, opcode: &str) -> Typing;

    fn accesses_memory(&self, opcode: &str) -> bool;

    /// The value of an operand that a rule spells out, such as a physical register.
    fn operand(&mut self, module: &mut Module, spelling: &str) -> Option<Value>;

    fn is_register(&self, value: Value) -> bool;

    /// Whether a register can hold different values at different places.
    fn is_mutable(&self, value: Value) -> bool;

    /// Whether the users of an instruction can read another register as it is.
    fn can_stand_in(&self, module: &Module, instruction: Value, value: Value) -> bool;

    /// Sets the traits of a new operation, which may replace an instruction, and returns its implicit operands.
    fn complete(
        &mut self,
        module: &mut Module,
        operation: &mut Operation,
        replaced: Option<Value>,
    ) -> Vec<Value>;

    /// `false` if the draft would lose or overwrite a register that is still needed.
    fn allows(&self, module: &Module, draft: &Draft) -> Result<bool, String>;

    /// Takes note of the instructions of a draft. They are in place, and so is the root.
    fn adopt(&mut self, module: &mut Module, draft: &Draft, new: &[Value]);
}
