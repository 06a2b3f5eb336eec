//! Functions, variables and aliases, from LLVM and back.
//!
//! LLVM can change neither the type of a function nor the address space of a variable. So it gets a new one, which
//! takes all that the old one had, and then its uses. The old one stays as a husk until the bodies have been exported.

use dsl::{Datum, Op, Property};
use engine::Place;
use engine::ir::{Global, Kind, Module, SymbolChanges, Value};
use inkwell::llvm_sys::LLVMValueKind::*;
use rustc_hash::FxHashMap;

use super::handle::{self, Handle};
use super::{Llvm, shim};

/// What an export has still to do to LLVM's symbols.
#[derive(Default)]
struct Succession {
    /// Each old symbol, and what gets its uses.
    replacements: Vec<(Handle, Option<Handle>)>,
    husks: Vec<Handle>,
}

/// The number of a linkage or a visibility, which the language lists in LLVM's order.
fn number(global: &Global, property: Property) -> u8 {
    property.words().iter().position(|&word| *word == *global.word(property)).unwrap_or(0) as u8
}

pub(super) fn claim_name(handle: Handle, wanted: &str) {
    // A name that is no UTF-8 stays as it is, unless a rule changed it.
    if handle.name() != wanted {
        shim::gpufix_claim_name(handle, wanted.into())
    }
}

impl Llvm<'_> {
    pub(super) fn import_symbol(&mut self, module: &mut Module, value: Value) -> Option<Global> {
        let handle = self.known(value)?;
        let own_name = module.name(value)?.clone();
        let (op, target) = match handle.kind() {
            LLVMFunctionValueKind => (Op::Function, None),
            LLVMGlobalVariableValueKind if !own_name.starts_with("llvm.") => {
                (Op::Variable, handle.initializer())
            }
            LLVMGlobalAliasValueKind => (Op::Alias, handle.aliasee()),
            _ => return None,
        };
        let mut global = Global::new(op, module.type_id(value));
        global.is_held = shim::gpufix_is_held(handle);
        global.target = target.map(|target| self.import_global(module, target, 0));
        let description = &mut global.description;
        let word = |property: Property, number: usize| Datum::text(property.words()[number]);
        description.set(Property::Name, Datum::Text(own_name));
        description
            .set(Property::Linkage, word(Property::Linkage, shim::gpufix_symbol_linkage(handle).into()));
        description.set(Property::Visibility, word(Property::Visibility, handle.visibility()));
        description.set(Property::Declaration, handle.is_declaration().into());
        if op == Op::Variable {
            description.set(Property::Constant, handle.is_constant_variable().into());
            description.set(Property::Type, self.types.read(handle.contents()).into());
            description
                .set(Property::Align, Some(handle.alignment()).filter(|&it| it > 0).map(Datum::int).into());
            description.set(Property::Section, Datum::text(&shim::gpufix_section(handle).read()));
        }
        Some(global)
    }

    /// Brings the symbols to the engine's state, ahead of the bodies. Returns the husks.
    pub(super) fn export_symbols(&mut self, module: &Module, changes: SymbolChanges) -> Vec<Handle> {
        if changes.revised.is_empty() && changes.replaced.is_empty() && !changes.is_restated {
            return Vec::new();
        }
        (self.validity, self.has_changed_symbols) = (None, true);
        self.printer.forget();
        let is_there = |&symbol: &Value| !module.is_removed(symbol) && module.name(symbol).is_some();
        let revised: Vec<_> = changes.revised.into_iter().filter(is_there).collect();
        let mut succession = Succession::default();
        for &symbol in &revised {
            match module.global(symbol) {
                _ if module.is_function(symbol) => self.fit_signature(module, symbol, &mut succession),
                Some(global) if global.description.op == Op::Variable => {
                    let original = changes.originals.get(&symbol).and_then(|&it| self.known(it));
                    self.fit_variable(module, symbol, global, original, &mut succession);
                }
                _ => {}
            }
        }
        // What replaces one symbol may itself have been replaced later.
        for &(old, new) in changes.replaced.iter().rev() {
            let new = new.and_then(|new| self.export_value(module, new));
            let Some(husk) = self.known(old) else {
                self.record(old, new);
                continue;
            };
            succession.husks.push(husk);
            succession.replacements.extend(new.map(|new| (husk, Some(new))));
        }
        revised.iter().for_each(|&symbol| self.write_properties(module, symbol));
        self.replace_symbols(module, &succession.replacements);
        succession.husks
    }

    pub(super) fn erase_husks(&mut self, module: &Module, husks: Vec<Handle>) {
        self.replace_symbols(module, &Vec::from_iter(husks.into_iter().map(|husk| (husk, None))));
    }

    /// The arguments that went are left in a husk, from which the export of the body moves their uses.
    fn fit_signature(&mut self, module: &Module, function: Value, succession: &mut Succession) {
        let (old, arguments) = (self.handle(function), &module.function(function).arguments);
        let ty = self.types.export_signature(module, &module.function(function).signature);
        let is_retyped = old.contents() != ty;
        let has_body = module.is_defined(function);
        if !is_retyped
            && (!has_body || arguments.iter().map(|&it| self.known(it)).eq(old.parameters().map(Some)))
        {
            return;
        }
        let (new, husk) = match is_retyped {
            true => (shim::gpufix_retype_function(old, ty), old),
            false => (old, shim::gpufix_evict_arguments(old)),
        };
        succession.husks.push(husk);
        if is_retyped {
            succession.replacements.push((old, Some(new)));
            self.record(function, new);
        }
        let evicted: FxHashMap<_, _> = old.parameters().zip(husk.parameters()).collect();
        for argument in module.removed_arguments(function).chain(arguments.iter().copied()) {
            self.record(argument, self.known(argument).and_then(|it| evicted.get(&it)).copied());
        }
        for (&argument, parameter) in arguments.iter().zip(new.parameters()).filter(|_| has_body) {
            if let Some(evicted) = self.known(argument) {
                evicted.replace_uses(parameter);
                shim::gpufix_take_name(parameter, evicted);
            }
            self.record(argument, parameter);
        }
    }

    fn fit_variable(
        &mut self,
        module: &Module,
        variable: Value,
        global: &Global,
        original: Option<Handle>,
        succession: &mut Succession,
    ) {
        let Datum::Type(contents) = global.description.property(Property::Type) else { return };
        let (old, contents) = (self.known(variable), self.types.export(&contents));
        if old.is_some_and(|old| old.contents() == contents) {
            return;
        }
        let (space, original) = (module.type_of(variable).address_space().unwrap_or(0), old.or(original));
        let new = shim::gpufix_make_variable(self.live, contents, space, original);
        succession.replacements.extend(old.map(|old| (old, Some(new))));
        succession.husks.extend(old);
        let is_constant = global.description.stated(Property::Constant).is_some();
        if original.is_none() && global.word(Property::Name).is_empty() && is_constant {
            new.set_unnamed_address();
        }
        self.record(variable, new);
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
            (&global.description, global.target.and_then(|it| self.export_value(module, it)));
        claim_name(handle, &global.word(Property::Name));
        match (description.op, target) {
            (Op::Alias, Some(target)) => handle.set_aliasee(target),
            (Op::Variable, _) => {
                let alignment = description.stated(Property::Align).and_then(Datum::to).unwrap_or(0);
                handle.set_variable(target, description.stated(Property::Constant).is_some(), alignment);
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

    /// A symbol without a replacement is erased.
    fn replace_symbols(&mut self, module: &Module, replacements: &[(Handle, Option<Handle>)]) {
        if replacements.is_empty() {
            return;
        }
        let is_followed = |&value: &Value| {
            module.is_constant(value) && !module.is_removed(value) && self.known(value).is_some()
        };
        let mut values: Vec<_> = (0..self.handles.len()).map(Value::new).filter(is_followed).collect();
        let mut handles: Vec<_> = values.iter().map(|&value| self.known(value)).collect();
        handle::replace_symbols(replacements, &mut handles);
        values.iter().zip(handles).for_each(|(&value, handle)| self.record(value, handle));
        // Where a replaced symbol and its replacement now have one handle, that is the replacement's.
        values.sort_by_key(|&value| !matches!(module.kind(value), Kind::Opaque { .. }));
        self.globals = values.into_iter().filter_map(|value| Some((self.known(value)?, value))).collect();
        self.operations.clear();
    }

    /// `None` for a value that is no symbol, and for a parameter that LLVM can print.
    pub(super) fn describe_symbol(&self, module: &Module, value: Value) -> Option<Place> {
        let owner = module.owner(value);
        let title = || match (module.name(owner), self.known(owner)) {
            (Some(name), _) if !name.is_empty() => format!("@{name}"),
            (_, Some(handle)) => self.printer.symbol(handle),
            _ => "a new variable".into(),
        };
        let text = match module.kind(value) {
            Kind::Function(_) | Kind::Named(_) | Kind::Opaque { .. } => title(),
            Kind::Result => format!("the result, of type {}", module.type_of(value)),
            Kind::Argument if self.known(value).is_none() => {
                match module.argument_name(value).filter(|name| !name.is_empty()) {
                    Some(name) => format!("{} %{name}", module.type_of(value)),
                    None => format!("a parameter of type {}", module.type_of(value)),
                }
            }
            _ => return None,
        };
        let function = self.known(owner).filter(|_| module.is_function(owner));
        let source = function.map(|it| super::printer::frames(function, it)).unwrap_or_default();
        let handle = self.known(value).or(function).map_or(0, |it| it.raw().expose_provenance());
        Some(Place { function: title(), text, source, handle, ..Place::default() })
    }
}
