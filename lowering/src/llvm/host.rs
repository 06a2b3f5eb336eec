//! The services that the engine asks of LLVM.

use std::rc::Rc;
use std::time::Instant;

use dsl::{Datum, MetadataOperand, Setting, Type};
use engine::ir::{Annotations, Global, Kind, Module, Signature, TypeId, Value};
use engine::{Declaration, Frame, Host, Inlining, Layout, NoOverload, Overload, Place, Trial};

use super::handle::{self, Handle};
use super::{Llvm, annotations, constants, intrinsics, printer, shim, verifier};

impl Host for Llvm<'_> {
    fn export(&mut self, module: &mut Module) -> Result<(), String> {
        let (start, verified) = (Instant::now(), self.timings.verify);
        self.export_changes(module)?;
        self.timings.export += start.elapsed() - (self.timings.verify - verified);
        Ok(())
    }

    fn verify(&self, module: &Module, function: Value) -> Result<(), String> {
        // A module that broke a rule of its target from the start is held to the other rules only.
        let verify = || match self.has_changed_symbols || !module.is_defined(function) {
            true => verifier::module(self.live),
            false => verifier::function(self.handle(function)),
        };
        if self.is_valid { verify() } else { verifier::without_triple(self.live, verify) }
    }

    fn describe(&self, module: &Module, value: Value) -> Place {
        if let Some(place) = self.describe_symbol(module, value) {
            return place;
        }
        let Some(function) = module.home(value).and_then(|it| self.known(it)) else {
            return Place::default();
        };
        let block = match module.kind(value) {
            Kind::Block => self.known(value),
            // Since the last export, the engine may have moved it to a block that LLVM lacks.
            Kind::Instruction(_) => self.known(value).map(Handle::block),
            _ => None,
        };
        // A block that a rewrite made is known by its function until it is exported.
        let place = self.printer.place(function, block, self.known(value).unwrap_or(function));
        let linked_from = self.linked_from(module.home(value).unwrap_or(value));
        Place { linked_from: linked_from.map(Into::into), ..place }
    }

    fn print(&self, _: &Module) -> String {
        String::from_utf8_lossy(&self.live.text()).into()
    }

    fn linker(&mut self) -> Option<&mut dyn engine::Linker> {
        if self.links.is_some() { Some(self) } else { None }
    }

    fn linked_from(&self, symbol: Value) -> Option<&str> {
        self.links.as_ref()?.source(symbol)
    }

    fn is_awaited(&self, name: &str) -> bool {
        self.links.as_ref().is_some_and(|links| links.awaits(name))
    }

    fn annotations(&self, value: Value) -> Rc<Annotations> {
        self.known(value).map(|handle| self.annotations.read(&self.types, handle)).unwrap_or_default()
    }

    fn global(&mut self, module: &mut Module, value: Value) -> Option<Global> {
        self.import_symbol(module, value)
    }

    fn argument_name(&self, argument: Value) -> String {
        self.known(argument).map(Handle::name).unwrap_or_default()
    }

    fn is_immutable(&self, tag: &Setting) -> bool {
        annotations::is_immutable(tag)
    }

    fn variable_space(&self) -> u32 {
        shim::gpufix_variable_space(self.live)
    }

    fn has_kernel_convention(&self) -> bool {
        self.has_kernel_convention
    }

    fn listed_functions(&self, metadata: &str) -> Option<Vec<Value>> {
        let (exists, listed) =
            handle::collect(|sink| shim::gpufix_listed_functions(self.live, metadata.into(), sink));
        exists.then(|| listed.iter().filter_map(|handle| self.globals.get(handle).copied()).collect())
    }

    fn inlining_obstacle(&self, caller: Value, callee: Value) -> Option<&'static str> {
        let (mut known, handle) = (self.inlinable.borrow_mut(), self.handle(callee));
        if !*known.entry(callee).or_insert_with(|| shim::gpufix_is_inlinable(handle)) {
            Some("the body of the callee cannot be moved to another function")
        } else if !shim::gpufix_are_compatible(self.handle(caller), handle) {
            Some("the attributes of the callee are not compatible with the caller's")
        } else {
            None
        }
    }

    fn inline(&mut self, module: &mut Module, inlining: &mut Inlining<'_>) -> Result<(), String> {
        self.inline_calls(module, inlining)
    }

    fn fold(&mut self, module: &mut Module, instruction: Value) -> Option<Value> {
        self.fold_instruction(module, instruction)
    }

    fn node(&mut self, operands: &[MetadataOperand]) -> Option<Setting> {
        Some(Setting::Foreign(self.types.node(operands).expose_provenance()))
    }

    fn check_annotations(&mut self, module: &Module, trial: Trial) -> Result<(), String> {
        self.run_trial(module, trial)
    }

    fn frames(&self, instruction: Value) -> Vec<Frame> {
        self.known(instruction).map(|handle| printer::frames(None, handle)).unwrap_or_default()
    }

    fn declaration(&self, module: &Module, name: &str, signature: &Signature) -> Result<Declaration, String> {
        if name.contains('\0') || name.is_empty() {
            return Err(format!("`@{}` is no name for a function", name.escape_debug()));
        }
        let ty = self.types.export_signature(module, signature);
        let annotations =
            annotations::collect(&self.types, |it| shim::gpufix_read_declaration(name.into(), ty, it));
        let intrinsic = intrinsics::base_name(name).map(Into::into);
        Ok(Declaration { ty: Type::ptr(shim::gpufix_code_space(self.live)), intrinsic, annotations })
    }

    fn is_intrinsic(&self, name: &str) -> bool {
        name.starts_with("llvm.")
    }

    fn overload(
        &mut self,
        module: &mut Module,
        name: &str,
        known: &[Option<TypeId>],
    ) -> Result<Overload, NoOverload> {
        let key = (name.into(), known.into());
        if let Some(found) = self.overloads.get(&key) {
            return found.clone();
        }
        let found = self.find_overload(module, name, known);
        self.overloads.entry(key).or_insert(found).clone()
    }

    fn string(&self, pointer: Value) -> Option<String> {
        let handle = self.known(pointer)?;
        let (found, text) = shim::text(|sink| shim::gpufix_string(self.live, handle, sink));
        found.then_some(text)
    }

    fn module_flag(&self, name: &str) -> Option<Datum> {
        constants::bits(shim::gpufix_module_flag(self.live, name.into())?).map(Datum::int)
    }

    fn index_bits(&self, address_space: u32) -> Option<u32> {
        Some(shim::gpufix_index_bits(self.live, address_space))
    }

    fn is_big_endian(&self) -> bool {
        shim::gpufix_is_big_endian(self.live)
    }

    fn stack_space(&self) -> u32 {
        shim::gpufix_stack_space(self.live)
    }

    fn layout(&self, ty: &Type) -> Option<Layout> {
        let (mut stored, mut is_scalable) = (0, false);
        let alignment = shim::gpufix_layout(self.live, self.types.export(ty), &mut stored, &mut is_scalable);
        (alignment > 0).then(|| Layout { stored: (!is_scalable).then_some(stored), alignment })
    }

    fn offset(&self, ty: &Type, part: u64) -> Option<u64> {
        let mut offset = 0;
        shim::gpufix_offset(self.live, self.types.export(ty), part, &mut offset).then_some(offset)
    }
}
