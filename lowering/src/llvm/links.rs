//! Shows the engine what is linked.

use engine::Linker;
use engine::ir::{Linkage, Module, Value};

use super::handle::Handle;
use super::link_files::Links;
use super::{Llvm, process, shim, verifier};
use crate::IsNamed;

impl<'c> Llvm<'c> {
    fn links(&self) -> &Links<'c> {
        self.links.as_ref().expect("only a host with files to link is a linker")
    }

    fn note_source(&mut self, module: &mut Module, symbol: Value, file: &'c str) {
        let handle = self.handle(symbol);
        let Some(links) = &mut self.links else { return };
        links.sources.insert(symbol, file);
        if let Some(source) = links.original(handle) {
            module.set_first_copy(symbol, *links.first_copies.entry(source).or_insert(symbol));
        }
    }

    fn declare_linked(&mut self, module: &mut Module, name: &str, anew: bool) -> Option<Value> {
        Some(self.import_global(module, self.links().declare(name, anew)?, 0))
    }

    /// The shim must be told anew after each export, which may put other functions in their places.
    fn tell_tailored(&self, module: &Module) {
        self.links().set_tailored(&Vec::from_iter(module.tailored().filter_map(|it| self.known(it))));
    }

    /// Defines the next symbol that is needed, if there is one. Returns it and the name of its file.
    fn define_next(&mut self, is_built: IsNamed<'_>) -> Result<Option<(Handle, &'c str)>, String> {
        let Some(file) = self.links().next_file() else { return Ok(None) };
        process::while_linking(file, || {
            let symbol = self.links().define_next(is_built)?;
            // As in the input, a target's own rule may be broken until a workaround has mended it.
            if symbol.is_function() && verifier::function(symbol).is_err() {
                self.is_valid = false;
                verifier::without_triple(self.live, || verifier::function(symbol)).map_err(|why| {
                    format!("cannot link `@{}` from `{file}`: it fails LLVM's verifier\n{why}", symbol.name())
                })?;
            }
            Ok(Some((symbol, file)))
        })
    }
}

impl Linker for Llvm<'_> {
    fn leave_out(&mut self, item: usize) {
        self.links().leave_out(item);
    }

    fn offers(&self, symbol: Value, name: &str) -> bool {
        self.links().source(symbol).is_some() || self.links().offering(name).is_some()
    }

    fn declare(&mut self, module: &mut Module, name: &str) -> Option<Value> {
        let file = self.links().offering(name)?;
        let mut symbol = self.declare_linked(module, name, false)?;
        if module.is_tailored(symbol) {
            symbol = self.declare_linked(module, name, true)?;
        }
        if module.is_removed(symbol) {
            return None;
        }
        self.note_source(module, symbol, file);
        Some(symbol)
    }

    fn link(&mut self, module: &mut Module, is_built: IsNamed<'_>) -> Result<Vec<Value>, String> {
        let mut defined = Vec::new();
        self.tell_tailored(module);
        self.links().gather();
        while let Some((symbol, file)) = self.define_next(is_built)? {
            defined.push(symbol);
            let value = self.import_global(module, symbol, 0);
            self.note_source(module, value, file);
        }
        if defined.is_empty() {
            return Ok(Vec::new());
        }
        let used = self.links().settle();
        self.printer.forget();
        self.validity = None;
        // A linked variable can hold the address of a function that was there.
        for &symbol in defined.iter().chain(&used) {
            let value = self.import_global(module, symbol, 0);
            module.forget_global(value);
            if symbol.is_function() {
                module.set_linkage(value, Linkage::from_bits_retain(shim::gpufix_linkage(symbol)));
            }
        }
        let defined = Vec::from_iter(defined.into_iter().map(|symbol| self.globals[&symbol]));
        for &symbol in &defined {
            module.forget_definition(symbol);
            if module.is_function(symbol) {
                self.import_body(module, symbol);
            }
        }
        Ok(defined)
    }

    fn prune(&mut self, module: &mut Module) {
        self.remove_orphans();
        let erased = self.links().prune(&Vec::from_iter(module.linked().filter_map(|it| self.known(it))));
        for symbol in erased.iter().filter_map(|symbol| self.globals.remove(symbol)) {
            module.forget_symbol(symbol);
            self.changed.remove(&symbol);
            self.handles[symbol.index()] = None;
        }
        if !erased.is_empty() {
            // Constants have gone with the symbols, and another value may come to have the address of one.
            self.globals.retain(|_, &mut value| module.name(value).is_some());
            self.operations.clear();
            self.printer.forget();
        }
    }

    fn finish(&mut self, module: &mut Module) -> Result<(), String> {
        self.prune(module);
        self.tell_tailored(module);
        self.links().check_left_over()
    }
}
