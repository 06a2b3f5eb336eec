//! Functions, variables and aliases, from LLVM and back.
//!
//! LLVM can change neither the type of a function nor the address space of a variable. So it gets a new one, which
//! takes all that the old one had, and then its uses. The old one stays as a husk until the bodies have been exported.

use dsl::{Datum, Op, Property};
use engine::Place;
use engine::ir::{Global, Kind, Module, SymbolChanges, Value};
use inkwell::llvm_sys::LLVMUnnamedAddr::LLVMGlobalUnnamedAddr;
use inkwell::llvm_sys::LLVMValueKind::*;
use inkwell::llvm_sys::core::*;
use rustc_hash::FxHashMap;

use super::Llvm;
use super::import::{list, name};
use super::shim::{self, Handle};

/// What an export has still to do to LLVM's symbols.
#[derive(Default)]
struct Succession {
    /// Each old symbol, and what gets its uses.
    replacements: Vec<(Handle, Handle)>,
    husks: Vec<Handle>,
}

/// The number of a linkage or a visibility, which the language lists in LLVM's order.
fn number(global: &Global, property: Property) -> u8 {
    property.words().iter().position(|&word| *word == *global.word(property)).unwrap_or(0) as u8
}

pub(super) fn claim_name(handle: Handle, wanted: &str) {
    // A name that is no UTF-8 stays as it is, unless a rule changed it.
    if name(handle) != wanted {
        // SAFETY: it is a live symbol or argument.
        unsafe { shim::gpufix_claim_name(handle, wanted.into()) }
    }
}

fn parameters(function: Handle) -> impl Iterator<Item = Handle> {
    // SAFETY: the function is live.
    list(unsafe { LLVMGetFirstParam(function) }, LLVMGetNextParam)
}

impl Llvm<'_> {
    pub(super) fn import_symbol(&mut self, module: &mut Module, value: Value) -> Option<Global> {
        let handle = Some(self.handle(value)).filter(|handle| !handle.is_null())?;
        let own_name = module.name(value)?.clone();
        // SAFETY: the symbol is live, and is asked only for what its kind has.
        unsafe {
            let (op, target) = match LLVMGetValueKind(handle) {
                LLVMFunctionValueKind => (Op::Function, Handle::default()),
                LLVMGlobalVariableValueKind if !own_name.starts_with("llvm.") => {
                    (Op::Variable, LLVMGetInitializer(handle))
                }
                LLVMGlobalAliasValueKind => (Op::Alias, LLVMAliasGetAliasee(handle)),
                _ => return None,
            };
            let mut global = Global::new(op, module.type_id(value));
            global.is_held = shim::gpufix_is_held(handle);
            global.target = (!target.is_null()).then(|| self.import_global(module, target, 0));
            let description = &mut global.description;
            let word = |property: Property, number: usize| Datum::text(property.words()[number]);
            description.set(Property::Name, Datum::Text(own_name));
            description
                .set(Property::Linkage, word(Property::Linkage, shim::gpufix_symbol_linkage(handle).into()));
            description
                .set(Property::Visibility, word(Property::Visibility, LLVMGetVisibility(handle) as usize));
            description.set(Property::Declaration, (LLVMIsDeclaration(handle) != 0).into());
            if op == Op::Variable {
                description.set(Property::Constant, (LLVMIsGlobalConstant(handle) != 0).into());
                description.set(Property::Type, self.types.read(LLVMGlobalGetValueType(handle)).into());
                description.set(
                    Property::Align,
                    Some(LLVMGetAlignment(handle)).filter(|&it| it > 0).map(Datum::int).into(),
                );
                description.set(Property::Section, Datum::text(&shim::gpufix_section(handle).read()));
            }
            Some(global)
        }
    }

    /// Brings the symbols to the engine's state, ahead of the bodies. Returns the husks.
    pub(super) fn export_symbols(&mut self, module: &Module, changes: SymbolChanges) -> Vec<Handle> {
        if changes.revised.is_empty() && changes.replaced.is_empty() {
            return Vec::new();
        }
        (self.verdict, self.has_changed_symbols) = (None, true);
        self.printer.forget();
        let is_there = |&symbol: &Value| !module.is_removed(symbol) && module.name(symbol).is_some();
        let revised: Vec<_> = changes.revised.into_iter().filter(is_there).collect();
        let mut succession = Succession::default();
        for &symbol in &revised {
            match module.global(symbol) {
                _ if module.is_function(symbol) => self.fit_signature(module, symbol, &mut succession),
                Some(global) if global.description.op == Op::Variable => {
                    let original =
                        changes.originals.get(&symbol).map(|&it| self.handle(it)).unwrap_or_default();
                    self.fit_variable(module, symbol, global, original, &mut succession);
                }
                _ => {}
            }
        }
        // What replaces one symbol may itself have been replaced later.
        for &(old, new) in changes.replaced.iter().rev() {
            let new = new.map(|new| self.export_value(module, new)).unwrap_or_default();
            if self.handle(old).is_null() {
                self.record(old, new);
                continue;
            }
            succession.husks.push(self.handle(old));
            if !new.is_null() {
                succession.replacements.push((self.handle(old), new));
            }
        }
        revised.iter().for_each(|&symbol| self.write_properties(module, symbol));
        self.replace_symbols(module, &succession.replacements);
        succession.husks
    }

    pub(super) fn erase_husks(&mut self, module: &Module, husks: Vec<Handle>) {
        self.replace_symbols(
            module,
            &Vec::from_iter(husks.into_iter().map(|husk| (husk, Handle::default()))),
        );
    }

    /// The arguments that went are left in a husk, from which the export of the body moves their uses.
    fn fit_signature(&mut self, module: &Module, function: Value, succession: &mut Succession) {
        let (old, arguments) = (self.handle(function), &module.function(function).arguments);
        let ty = self.types.export_signature(module, &module.function(function).signature);
        // SAFETY: the function is live. An argument's uses go only to one of its own type.
        unsafe {
            let is_retyped = LLVMGlobalGetValueType(old) != ty;
            let has_body = module.is_defined(function);
            if !is_retyped && (!has_body || arguments.iter().map(|&it| self.handle(it)).eq(parameters(old))) {
                return;
            }
            let (new, husk) = match is_retyped {
                true => (shim::gpufix_retype_function(old, ty), old),
                false => (old, shim::gpufix_evict_arguments(old)),
            };
            succession.husks.push(husk);
            if is_retyped {
                succession.replacements.push((old, new));
                self.record(function, new);
            }
            let evicted: FxHashMap<_, _> = parameters(old).zip(parameters(husk)).collect();
            for argument in module.removed_arguments(function).chain(arguments.iter().copied()) {
                self.record(argument, evicted.get(&self.handle(argument)).copied().unwrap_or_default());
            }
            for (&argument, parameter) in arguments.iter().zip(parameters(new)).filter(|_| has_body) {
                if !self.handle(argument).is_null() {
                    LLVMReplaceAllUsesWith(self.handle(argument), parameter);
                    shim::gpufix_take_name(parameter, self.handle(argument));
                }
                self.record(argument, parameter);
            }
        }
    }

    fn fit_variable(
        &mut self,
        module: &Module,
        variable: Value,
        global: &Global,
        original: Handle,
        succession: &mut Succession,
    ) {
        let Datum::Type(contents) = global.description.property(Property::Type) else { return };
        let (old, contents) = (self.handle(variable), self.types.export(&contents));
        let space = module.type_of(variable).address_space().unwrap_or(0);
        // SAFETY: the module and the type are live, and each of the variables is live or null.
        unsafe {
            if !old.is_null() && LLVMGlobalGetValueType(old) == contents {
                return;
            }
            let original = if old.is_null() { original } else { old };
            let new = shim::gpufix_make_variable(self.raw, contents, space, original);
            if !old.is_null() {
                succession.replacements.push((old, new));
                succession.husks.push(old);
            }
            if original.is_null()
                && global.word(Property::Name).is_empty()
                && global.description.stated(Property::Constant).is_some()
            {
                LLVMSetUnnamedAddress(new, LLVMGlobalUnnamedAddr);
            }
            self.record(variable, new);
        }
    }

    fn write_properties(&mut self, module: &Module, symbol: Value) {
        let handle = self.handle(symbol);
        if module.is_defined(symbol) {
            for &argument in &module.function(symbol).arguments {
                module
                    .argument_name(argument)
                    .into_iter()
                    .for_each(|name| claim_name(self.handle(argument), name));
            }
        }
        let Some(global) = module.global(symbol) else { return };
        let (description, target) =
            (&global.description, global.target.map(|it| self.export_value(module, it)));
        claim_name(handle, &global.word(Property::Name));
        // SAFETY: the symbol is live, and gets only what its kind has. The target has the type that it needs.
        unsafe {
            match (description.op, target) {
                (Op::Alias, Some(target)) => LLVMAliasSetAliasee(handle, target),
                (Op::Variable, _) => {
                    LLVMSetInitializer(handle, target.unwrap_or_default());
                    LLVMSetGlobalConstant(handle, description.stated(Property::Constant).is_some().into());
                    LLVMSetAlignment(
                        handle,
                        description.stated(Property::Align).and_then(Datum::to).unwrap_or(0),
                    );
                    shim::gpufix_set_section(handle, (&*global.word(Property::Section)).into());
                    self.annotate(module, symbol);
                }
                _ => {}
            }
            shim::gpufix_set_linkage(
                handle,
                number(global, Property::Linkage),
                number(global, Property::Visibility),
            );
        }
    }

    /// A symbol whose replacement is null is erased.
    fn replace_symbols(&mut self, module: &Module, replacements: &[(Handle, Handle)]) {
        if replacements.is_empty() {
            return;
        }
        let is_followed = |&value: &Value| {
            module.is_constant(value) && !module.is_removed(value) && !self.handle(value).is_null()
        };
        let mut values: Vec<_> = (0..self.handles.len()).map(Value::new).filter(is_followed).collect();
        let mut handles: Vec<_> = values.iter().map(|&value| self.handle(value)).collect();
        let (olds, news): (Vec<_>, Vec<_>) = replacements.iter().copied().unzip();
        // SAFETY: all are live, and each replacement has the type of the symbol that it replaces.
        unsafe {
            shim::gpufix_replace_symbols(
                olds.as_ptr(),
                news.as_ptr(),
                olds.len(),
                handles.as_mut_ptr(),
                handles.len(),
            )
        };
        values.iter().zip(handles).for_each(|(&value, handle)| self.record(value, handle));
        // Where a replaced symbol and its replacement now have one handle, that is the replacement's.
        values.sort_by_key(|&value| !matches!(module.kind(value), Kind::Opaque { .. }));
        self.globals = values.into_iter().map(|value| (self.handle(value), value)).collect();
        self.operations.clear();
    }

    /// `None` for a value that is no symbol, and for a parameter that LLVM can print.
    pub(super) fn describe_symbol(&self, module: &Module, value: Value) -> Option<Place> {
        let owner = module.owner(value);
        let title = || match (module.name(owner), self.handle(owner)) {
            (Some(name), _) if !name.is_empty() => format!("@{name}"),
            (_, handle) if !handle.is_null() => self.printer.symbol(handle),
            _ => "a new variable".into(),
        };
        let text = match module.kind(value) {
            Kind::Function(_) | Kind::Named(_) | Kind::Opaque { .. } => title(),
            Kind::Result => format!("the result, of type {}", module.type_of(value)),
            Kind::Argument if self.handle(value).is_null() => {
                match module.argument_name(value).filter(|name| !name.is_empty()) {
                    Some(name) => format!("{} %{name}", module.type_of(value)),
                    None => format!("a parameter of type {}", module.type_of(value)),
                }
            }
            _ => return None,
        };
        let function = if module.is_function(owner) { self.handle(owner) } else { Handle::default() };
        let source = if function.is_null() { Vec::new() } else { super::printer::frames(function, function) };
        let handle = Some(self.handle(value)).filter(|handle| !handle.is_null()).unwrap_or(function);
        Some(Place {
            function: title(),
            text,
            source,
            handle: handle.expose_provenance(),
            ..Place::default()
        })
    }
}
