//! The IR that rules run on, at every level.
//!
//! Everything is a [`Value`] in one arena: a function's children are its blocks, a block's children
//! are its instructions, and a block is an operand of the terminators and phis that name it.

mod annotations;
mod cfg;
mod changes;
mod check;
mod constant;
mod footprint;
mod function;
mod layout;
mod machine;
mod notes;
mod operation;
#[cfg(test)]
pub(crate) mod sketch;
mod symbol;
mod uses;
mod waves;

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::num::NonZeroU32;
use std::rc::Rc;

use dsl::{Level, Symbol, Type, id};
use rustc_hash::FxHashMap;

pub use annotations::{Annotations, Attributes, Bundle, Tail};
pub(crate) use cfg::Cfg;
pub use changes::{Changes, Origin};
pub use constant::Constant;
pub use dsl::Setting;
pub(crate) use footprint::{Access, Behaviour, Footprint, Hazards, Memory};
pub(crate) use function::Inference;
pub use function::{Function, Linkage, Signature};
pub(crate) use notes::Note;
pub use operation::{Callee, Operation};
pub(crate) use symbol::Label;
pub use symbol::{Global, SymbolChanges};
use uses::Use;
pub(crate) use waves::Wave;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(NonZeroU32);

impl Value {
    pub fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

id! {
    /// A type of a [`Module`]. Equal types have one id.
    pub struct TypeId
}
id! {
    /// An [`Operation`] of a [`Module`]. Equal operations have one id.
    pub struct OperationId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Instruction(OperationId),
    /// A constant expression, which matches like the instruction.
    Expression(OperationId),
    Block,
    Argument,
    /// What a function returns, as the root of a rule. Nothing uses it.
    Result,
    Constant(u32),
    Function(u32),
    /// Something that a rule can name: a global variable or a physical register.
    Named(u32),
    /// Something that rules can only pass along.
    Opaque {
        constant: bool,
    },
}

struct Slot {
    kind: Kind,
    ty: TypeId,

    first_operand: u32,
    operand_count: u32,
    /// Its operands have room up to the next power of two.
    roomy: bool,
    /// The slot that holds the head of this value's use list. Replacing a value swaps lists, so that
    /// the shorter one is the one that moves.
    list: Value,
    list_owner: Value,
    list_head: u32,
    list_length: u32,

    /// The slot whose `family_owner` is this value's parent. Splitting a block swaps families, so that the shorter
    /// half is the one that is told of it.
    parent: Option<Value>,
    /// What this value's children have as their `parent`.
    family: Value,
    family_owner: Value,
    previous: Option<Value>,
    next: Option<Value>,
    first_child: Option<Value>,
    last_child: Option<Value>,
    removed: bool,
    /// For a block: whether the entry reached it when that was last worked out.
    reachable: bool,
}

struct Interner<T> {
    items: Vec<T>,
    indices: FxHashMap<T, usize>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), indices: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    fn intern(&mut self, item: &T) -> usize {
        if let Some(&known) = self.indices.get(item) {
            return known;
        }
        self.indices.insert(item.clone(), self.items.len());
        self.items.push(item.clone());
        self.items.len() - 1
    }
}

pub struct Module {
    pub level: Level,
    /// The first part of the target triple.
    pub arch: Symbol,
    slots: Vec<Slot>,
    uses: Vec<Use>,
    types: Interner<Type>,
    operations: Interner<Operation>,
    constants: Interner<(TypeId, Constant)>,
    constant_values: Vec<Value>,
    functions: Vec<(Value, Function)>,
    names: Vec<(Value, Symbol)>,
    by_name: FxHashMap<Symbol, Value>,
    /// The functions that plans have wanted to declare.
    proposals: FxHashMap<(Symbol, Signature), Value>,
    /// Read from the host when they are first asked for.
    annotations: RefCell<FxHashMap<Value, Rc<Annotations>>>,
    /// By function, and under `None` for the callees of indirect calls.
    notes: FxHashMap<Option<Value>, notes::Notes>,
    origins: FxHashMap<Value, Origin>,
    replacements: FxHashMap<Value, Value>,
    changed_functions: Vec<Value>,
    /// The last phi of the block that was last asked for it.
    last_phi: Cell<Option<Value>>,
    symbols: symbol::Tables,
    /// Of the definitions that were linked.
    waves: FxHashMap<Value, Wave>,
    /// How many values there were before each wave that was linked.
    wave_starts: Vec<usize>,
    first_copies: FxHashMap<Value, Value>,
    machine: machine::Tables,
}

impl Module {
    pub const VOID: TypeId = TypeId::new(0);
    pub const LABEL: TypeId = TypeId::new(1);

    /// Room for so many values spares a kernel the growth of its tables.
    pub const USUAL_VALUES: usize = 1024;

    pub fn new(level: Level, arch: &str) -> Self {
        let mut module = Module {
            level,
            arch: arch.into(),
            slots: Vec::with_capacity(Self::USUAL_VALUES),
            uses: Vec::with_capacity(Self::USUAL_VALUES),
            types: Interner::default(),
            operations: Interner::default(),
            constants: Interner::default(),
            constant_values: Vec::new(),
            functions: Vec::new(),
            names: Vec::new(),
            by_name: FxHashMap::default(),
            proposals: FxHashMap::default(),
            annotations: RefCell::default(),
            notes: FxHashMap::default(),
            origins: FxHashMap::default(),
            replacements: FxHashMap::default(),
            changed_functions: Vec::new(),
            last_phi: Cell::new(None),
            symbols: symbol::Tables::default(),
            waves: FxHashMap::default(),
            wave_starts: Vec::new(),
            first_copies: FxHashMap::default(),
            machine: machine::Tables::default(),
        };
        module.intern_type(&Type::void());
        module.intern_type(&dsl::TypeKind::Label.into());
        module
    }

    /// Makes it a new module that has the memory of this one.
    pub fn clear(&mut self) {
        let Module { mut slots, mut uses, .. } = std::mem::replace(self, Module::new(self.level, &self.arch));
        slots.clear();
        uses.clear();
        (self.slots, self.uses) = (slots, uses);
    }

    /// A new value that has no operands and no place yet.
    pub fn add(&mut self, kind: Kind, ty: TypeId) -> Value {
        let value = Value::new(self.slots.len());
        self.slots.push(Slot {
            kind,
            ty,
            first_operand: 0,
            operand_count: 0,
            roomy: false,
            list: value,
            list_owner: value,
            list_head: 0,
            list_length: 0,
            parent: None,
            family: value,
            family_owner: value,
            previous: None,
            next: None,
            first_child: None,
            last_child: None,
            removed: false,
            reachable: true,
        });
        value
    }

    pub fn add_instruction(&mut self, operation: OperationId) -> Value {
        self.add(Kind::Instruction(operation), self[operation].ty)
    }

    pub fn add_named(&mut self, name: &str, ty: TypeId) -> Value {
        let value = self.add(Kind::Named(self.names.len() as u32), ty);
        self.names.push((value, name.into()));
        self.by_name.insert(name.into(), value);
        value
    }

    /// One more than the greatest index of a value.
    pub fn value_count(&self) -> usize {
        self.slots.len()
    }

    fn slot(&self, value: Value) -> &Slot {
        &self.slots[value.index()]
    }

    fn slot_mut(&mut self, value: Value) -> &mut Slot {
        &mut self.slots[value.index()]
    }

    pub fn kind(&self, value: Value) -> Kind {
        self.slot(value).kind
    }

    pub fn is_instruction(&self, value: Value) -> bool {
        matches!(self.kind(value), Kind::Instruction(_))
    }

    pub fn type_id(&self, value: Value) -> TypeId {
        self.slot(value).ty
    }

    pub fn type_of(&self, value: Value) -> &Type {
        &self[self.type_id(value)]
    }

    pub fn intern_type(&mut self, ty: &Type) -> TypeId {
        TypeId::new(self.types.intern(ty))
    }

    /// The name of a function, a global variable or a physical register.
    pub fn name(&self, value: Value) -> Option<&Symbol> {
        match self.kind(value) {
            Kind::Function(_) => Some(&self.function(value).name),
            Kind::Named(index) => Some(&self.names[index as usize].1),
            _ => None,
        }
    }

    pub fn named(&self, name: &str) -> Option<Value> {
        self.by_name.get(name).copied().filter(|&value| !self.is_removed(value))
    }
}

impl std::ops::Index<TypeId> for Module {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        &self.types.items[ty.index()]
    }
}
