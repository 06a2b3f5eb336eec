//! What an instruction does, apart from its operands.

use std::ops::Range;

use dsl::{Datum, Flags, Op, Property, Symbol, Traits};

use super::{Kind, Module, OperationId, TypeId, Value};

/// An instruction's operands are those that rules see, then the hidden ones, then its successors,
/// then its callee. A phi's are a value and a block for each edge.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: Op,
    /// Those of `op`, unless the opcode is a machine's.
    pub traits: Traits,
    pub flags: Flags,
    pub ty: TypeId,
    /// Sorted, and without those that have their default.
    properties: Vec<(Property, Datum)>,
    pub callee: Callee,
    /// How many operands are bundle operands or implicit registers.
    pub hidden: u32,
    pub successors: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    None,
    Function(Value),
    Indirect,
    /// A machine opcode. It is no operand.
    Opcode(Symbol),
}

impl Operation {
    pub fn new(op: Op, ty: TypeId) -> Self {
        let (traits, flags) = (op.info().traits, Flags::empty());
        Self { op, traits, flags, ty, properties: Vec::new(), callee: Callee::None, hidden: 0, successors: 0 }
    }

    /// An unconditional `br`.
    pub(crate) fn branch() -> Self {
        Operation { successors: 1, ..Operation::new(Op::Br, Module::VOID) }
    }

    /// Holds the place of terms, and as its operands the values that they need, while a signature changes.
    pub(crate) fn placeholder(ty: TypeId) -> Self {
        Operation::new(Op::Parameter, ty)
    }

    pub(crate) fn is_placeholder(&self) -> bool {
        self.op == Op::Parameter
    }

    pub fn property(&self, wanted: Property) -> Datum {
        self.stated(wanted).cloned().unwrap_or_else(|| wanted.default())
    }

    /// A property that differs from its default.
    pub fn stated(&self, wanted: Property) -> Option<&Datum> {
        self.properties.iter().find(|(property, _)| *property == wanted).map(|(_, value)| value)
    }

    pub fn set(&mut self, property: Property, value: Datum) {
        self.properties.retain(|(other, _)| *other != property);
        if value != property.default() && value != Datum::Absent {
            let is_list = property.sort() == dsl::Sort::List && !matches!(value, Datum::List(_));
            self.properties.push((property, if is_list { Datum::List([value].into()) } else { value }));
            self.properties.sort_by_key(|(property, _)| *property);
        }
    }

    pub fn with(mut self, property: Property, value: Datum) -> Self {
        self.set(property, value);
        self
    }

    pub fn function(&self) -> Option<Value> {
        if let Callee::Function(function) = self.callee { Some(function) } else { None }
    }

    pub fn has_callee_operand(&self) -> bool {
        matches!(self.callee, Callee::Function(_) | Callee::Indirect)
    }

    /// Whether it calls a function or inline assembly.
    pub fn is_call(&self) -> bool {
        matches!(self.op, Op::Call | Op::Asm | Op::Invoke | Op::CallBr)
    }

    pub(crate) fn is_phi(&self) -> bool {
        self.op == Op::Phi || self.traits.contains(Traits::PHI)
    }

    pub fn is_terminator(&self) -> bool {
        self.traits.contains(Traits::TERMINATOR)
    }

    /// Where the successors are among `count` operands.
    pub fn successor_range(&self, count: usize) -> Range<usize> {
        let end = count - usize::from(self.has_callee_operand());
        end - self.successors as usize..end
    }

    /// How many of `count` operands rules see.
    pub fn visible(&self, count: usize) -> usize {
        self.successor_range(count).start - self.hidden as usize
    }
}

impl Module {
    pub fn intern_operation(&mut self, operation: &Operation) -> OperationId {
        OperationId::new(self.operations.intern(operation))
    }

    /// The operation of an instruction or a constant expression.
    pub fn operation_id(&self, value: Value) -> Option<OperationId> {
        match self.kind(value) {
            Kind::Instruction(operation) | Kind::Expression(operation) => Some(operation),
            _ => None,
        }
    }

    pub fn operation(&self, value: Value) -> Option<&Operation> {
        self.operation_id(value).map(|operation| &self[operation])
    }

    pub fn op(&self, value: Value) -> Option<Op> {
        self.operation(value).map(|operation| operation.op)
    }

    /// The function that an instruction calls directly.
    pub fn callee(&self, value: Value) -> Option<Value> {
        self.operation(value)?.function()
    }

    /// The name, without overload suffixes, of the intrinsic that an operation calls.
    pub(crate) fn intrinsic(&self, operation: &Operation) -> Option<&str> {
        self.function(operation.function()?).intrinsic.as_deref()
    }

    /// The same of an instruction.
    pub(crate) fn called_intrinsic(&self, value: Value) -> Option<&str> {
        self.intrinsic(self.operation(value)?)
    }

    /// The operands that rules see.
    pub fn visible_operands(&self, value: Value) -> impl ExactSizeIterator<Item = Value> + '_ {
        let count = self.operand_count(value);
        self.operands(value).take(self.operation(value).map_or(count, |operation| operation.visible(count)))
    }

    /// The names by which a rule can call an operation's callee: its own, and an intrinsic's without
    /// its overload suffixes.
    pub fn callee_names<'a>(&'a self, operation: &'a Operation) -> impl Iterator<Item = &'a Symbol> {
        let (own, base) = match &operation.callee {
            Callee::Function(function) => {
                let function = self.function(*function);
                (Some(&function.name), function.intrinsic.as_ref().filter(|base| **base != function.name))
            }
            Callee::Opcode(name) => (Some(name), None),
            _ => (None, None),
        };
        own.into_iter().chain(base)
    }
}

impl std::ops::Index<OperationId> for Module {
    type Output = Operation;

    fn index(&self, operation: OperationId) -> &Operation {
        &self.operations.items[operation.index()]
    }
}
