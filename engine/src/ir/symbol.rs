//! Functions, variables, aliases, parameters and results, as rules match and change them.
//!
//! None of this is read from the host unless a rule names one of them.

use dsl::{Datum, Op, Property, StageId, Symbol};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Constant, Kind, Linkage, Module, Operation, Signature, TypeId, Value};

/// A function, a variable or an alias.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    /// Its kind, the type of its address and its properties. An alignment is there only if it is stated.
    pub description: Operation,
    /// The initialiser of a variable, or what an alias names.
    pub target: Option<Value>,
    /// Whether its address is where no instruction can take its place. Of a function, a list such as `llvm.used`
    /// does not count.
    pub is_held: bool,
    /// In a plan, the variable that a new one is made from.
    pub(crate) original: Option<Value>,
}

/// What is known of a parameter besides its type and its attributes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Label {
    pub(crate) name: Symbol,
    /// The stage that added it, if that chose its place by its name.
    pub(crate) sorted_in: Option<StageId>,
}

/// What a host must do to symbols.
#[derive(Default)]
pub struct SymbolChanges {
    /// Those that are new, or have other properties or another signature.
    pub revised: IndexSet<Value, FxBuildHasher>,
    /// Whether a term has written the annotations of a function. Otherwise they change only to promise less.
    pub is_restated: bool,
    /// For a variable that is made from another, that one. It is to have all of it that rules do not see.
    pub originals: FxHashMap<Value, Value>,
    /// Those that go, in order, each with the constant that takes its place.
    pub replaced: Vec<(Value, Option<Value>)>,
}

#[derive(Default)]
pub(super) struct Tables {
    globals: FxHashMap<Value, Global>,
    labels: FxHashMap<Value, Label>,
    results: FxHashMap<Value, Value>,
    /// Variables by their initialisers. Some may no longer have that one.
    by_target: FxHashMap<Value, Vec<Value>>,
    tailored: IndexSet<Value, FxBuildHasher>,
    pub(super) changes: SymbolChanges,
}

impl Global {
    pub fn new(op: Op, address: TypeId) -> Self {
        Global { description: Operation::new(op, address), target: None, is_held: false, original: None }
    }

    pub fn word(&self, property: Property) -> Symbol {
        if let Datum::Text(word) = self.description.property(property) { word } else { "".into() }
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(&*self.word(Property::Linkage), "internal" | "private")
    }

    /// What its linkage says of a function.
    fn linkage(&self) -> Linkage {
        match &*self.word(Property::Linkage) {
            _ if self.is_local() => Linkage::INTERNAL,
            "linkonce" | "weak" | "extern_weak" | "common" => Linkage::REPLACEABLE | Linkage::INEXACT,
            "linkonce_odr" | "weak_odr" | "available_externally" => Linkage::INEXACT,
            _ => Linkage::empty(),
        }
    }
}

impl Module {
    /// The variables and aliases, and whatever else has a name and is no function.
    pub(crate) fn variables(&self) -> impl Iterator<Item = Value> + '_ {
        let named = self.names.iter().map(|(value, _)| *value);
        named.filter(|&value| !self.is_removed(value) && matches!(self.kind(value), Kind::Named(_)))
    }

    pub fn global(&self, value: Value) -> Option<&Global> {
        self.symbols.globals.get(&value)
    }

    /// Which of a rule's words matches a value.
    pub(crate) fn symbol_kind(&self, value: Value) -> Option<Op> {
        match self.kind(value) {
            Kind::Function(_) => Some(Op::Function),
            Kind::Argument => Some(Op::Parameter),
            Kind::Result if self.type_id(value) != Module::VOID => Some(Op::Result),
            Kind::Named(_) => Some(self.global(value)?.description.op),
            _ => None,
        }
    }

    /// A variable, or a function with its parameters and then its result, if it has one.
    pub(crate) fn symbols_of(&self, function: Value) -> impl Iterator<Item = Value> + '_ {
        let result = self.symbols.results.get(&function).filter(|&&it| self.type_id(it) != Module::VOID);
        let arguments = if self.is_function(function) { &self.function(function).arguments[..] } else { &[] };
        [function].into_iter().chain(arguments.iter().chain(result).copied())
    }

    /// Keeps what the host has. A function gets its result, and if it is a declaration, its arguments.
    pub(crate) fn keep_global(&mut self, value: Value, global: Global) {
        if self.is_function(value) && !self.symbols.results.contains_key(&value) {
            let Signature { result, parameters, .. } = self.function(value).signature.clone();
            let known = self.function(value).arguments.len();
            parameters[known..].iter().for_each(|&ty| _ = self.add_argument(value, ty));
            let result = self.add_unlisted(value, Kind::Result, result);
            self.symbols.results.insert(value, result);
        }
        if let Some(target) = global.target {
            self.symbols.by_target.entry(target).or_default().push(value);
        }
        self.symbols.globals.insert(value, global);
    }

    /// For a symbol of which the host now knows more. It is read again when a rule needs it.
    pub fn forget_global(&mut self, symbol: Value) {
        self.symbols.globals.remove(&symbol);
    }

    pub(crate) fn holders_of(&self, target: Value) -> impl Iterator<Item = (Value, &Global)> {
        let known = self.symbols.by_target.get(&target).into_iter().flatten();
        known.filter_map(move |&it| Some((it, self.global(it).filter(|it| it.target == Some(target))?)))
    }

    /// `None` if it has not been read, and no rule has set it.
    pub fn argument_name(&self, argument: Value) -> Option<&Symbol> {
        self.label(argument).map(|label| &label.name)
    }

    pub(crate) fn label(&self, argument: Value) -> Option<&Label> {
        self.symbols.labels.get(&argument)
    }

    pub(crate) fn keep_label(&mut self, argument: Value, label: Label) {
        self.symbols.labels.insert(argument, label);
    }

    pub(crate) fn position(&self, argument: Value) -> Option<usize> {
        self.function(self.home(argument)?).arguments.iter().position(|&it| it == argument)
    }

    /// Whether nothing can call a function but the direct calls that it has, or those of other modules.
    pub(crate) fn is_only_called(&self, function: Value) -> bool {
        !self.function(function).linkage.contains(Linkage::ADDRESS_TAKEN)
            && self.global(function).is_none_or(|global| !global.is_held)
            && self.calls_of(function).count() == self.use_count(function)
    }

    /// The functions that rules have fitted to the calls that they had then. Code that is linked later cannot call them.
    pub fn tailored(&self) -> impl Iterator<Item = Value> + '_ {
        self.symbols.tailored.iter().copied().filter(|&function| !self.is_removed(function))
    }

    pub fn is_tailored(&self, function: Value) -> bool {
        self.symbols.tailored.contains(&function)
    }

    pub(crate) fn note_tailored(&mut self, function: Value) {
        self.symbols.tailored.insert(function);
    }

    /// Whether a symbol is not as the host has it.
    pub(crate) fn is_revised(&self, symbol: Value) -> bool {
        self.symbols.changes.revised.contains(&symbol)
    }

    pub(crate) fn has_revised_variables(&self) -> bool {
        let changes = &self.symbols.changes;
        !changes.replaced.is_empty() || changes.revised.iter().any(|&symbol| !self.is_function(symbol))
    }

    /// The string in a constant variable.
    pub(crate) fn text(&self, variable: Value) -> Option<String> {
        let global = self.global(variable)?;
        global.description.stated(Property::Constant)?;
        let parts = match self.constant(global.target?)? {
            Constant::Parts(parts) => &parts[..],
            Constant::Zero => &[],
            _ => return None,
        };
        let byte = |&part: &Value| {
            u8::try_from(self.bits(part).filter(|_| self.type_of(part).bits() == Some(8))?).ok()
        };
        let bytes: Option<Vec<_>> = parts.iter().map(byte).take_while(|&byte| byte != Some(0)).collect();
        Some(String::from_utf8_lossy(&bytes?).into())
    }

    /// A variable that a plan can name. Until it is revised, it counts as removed.
    pub(crate) fn propose_variable(&mut self, address: TypeId) -> Value {
        let value = self.add(Kind::Named(self.names.len() as u32), address);
        self.slot_mut(value).removed = true;
        self.names.push((value, "".into()));
        value
    }

    pub(crate) fn revise(&mut self, value: Value, mut global: Global) {
        if let Some(original) = global.original.take() {
            if let Some(&wave) = self.waves.get(&original) {
                self.waves.insert(value, wave);
            }
            let originals = &mut self.symbols.changes.originals;
            originals.insert(value, originals.get(&original).copied().unwrap_or(original));
        }
        self.release_name(value);
        let name = global.word(Property::Name);
        if !name.is_empty() {
            self.by_name.insert(name.clone(), value);
        }
        if let Kind::Named(index) = self.kind(value) {
            self.names[index as usize].1 = name;
        } else {
            let function = self.function_mut(value);
            let kept = function.linkage - (Linkage::INTERNAL | Linkage::REPLACEABLE | Linkage::INEXACT);
            let kept = if global.word(Property::Linkage).starts_with("linkonce") {
                kept
            } else {
                kept - Linkage::COPY
            };
            (function.name, function.linkage) = (name, kept | global.linkage());
            function.model.take();
        }
        self.slot_mut(value).removed = false;
        global.target.into_iter().for_each(|target| self.hold(target));
        self.keep_global(value, global);
        self.note_revised(value);
    }

    fn release_name(&mut self, value: Value) {
        if let Some(name) = self.name(value).filter(|&name| self.by_name.get(name) == Some(&value)).cloned() {
            self.by_name.remove(&name);
        }
    }

    pub(super) fn note_revised(&mut self, value: Value) {
        self.symbols.changes.revised.insert(value);
    }

    /// The symbols in a constant are now named where the engine does not look.
    fn hold(&mut self, constant: Value) {
        let mut stack = vec![constant];
        while let Some(value) = stack.pop() {
            stack.extend(self.operands(value));
            if self.is_function(value) {
                self.function_mut(value).linkage |= Linkage::ADDRESS_TAKEN | Linkage::PINNED;
            } else if let Some(global) = self.symbols.globals.get_mut(&value) {
                global.is_held = true;
            }
        }
    }

    /// Removes a symbol that has no body and no use. A constant that still has it as a part means `new`.
    pub(crate) fn retire(&mut self, old: Value, new: Option<Value>) {
        self.release_name(old);
        let was_held = self.symbols.globals.remove(&old).is_some_and(|global| global.is_held);
        match new {
            Some(new) => {
                if was_held || self.is_function(new) {
                    self.hold(new);
                }
                self.slot_mut(old).kind = Kind::Opaque { constant: true };
            }
            None => self.slot_mut(old).removed = true,
        }
        self.symbols.changes.replaced.push((old, new));
    }

    /// Gives a function these arguments, of which it may have some already, and a result of this type.
    pub(crate) fn reshape(&mut self, function: Value, arguments: Vec<Value>, result: TypeId) {
        let old = std::mem::take(&mut self.function_mut(function).arguments);
        old.iter().for_each(|&argument| self.slot_mut(argument).removed = true);
        arguments.iter().for_each(|&argument| self.slot_mut(argument).removed = false);
        let removed: Vec<_> = old.into_iter().filter(|&argument| self.is_removed(argument)).collect();
        self.changes(function).removed.extend(removed);
        if let Some(&value) = self.symbols.results.get(&function) {
            self.slot_mut(value).ty = result;
        }
        let parameters = arguments.iter().map(|&argument| self.type_id(argument)).collect();
        let own = self.function_mut(function);
        (own.signature.parameters, own.signature.result, own.arguments) = (parameters, result, arguments);
        own.model.take();
        self.forget_notes(function);
        self.note_revised(function);
    }

    /// Makes a call through a pointer a direct one, if that is a function of its type.
    pub(crate) fn resolve_callee(&mut self, call: Value, fixed_operands: Option<usize>) {
        let (Some(operation), Some(callee)) = (self.operation(call), self.operands(call).next_back()) else {
            return;
        };
        if operation.callee != super::Callee::Indirect || !self.is_function(callee) {
            return;
        }
        let passed = self.visible_operands(call).take(fixed_operands.unwrap_or(usize::MAX));
        let parameters = passed.map(|operand| self.type_id(operand)).collect();
        let signature = Signature { result: operation.ty, parameters, variadic: fixed_operands.is_some() };
        if self.function(callee).signature == signature {
            let mut operation = operation.clone();
            operation.callee = super::Callee::Function(callee);
            self.slot_mut(call).kind = Kind::Instruction(self.intern_operation(&operation));
        }
    }

    pub fn take_symbol_changes(&mut self) -> SymbolChanges {
        std::mem::take(&mut self.symbols.changes)
    }
}
