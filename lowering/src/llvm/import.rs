//! Reads functions into the engine's IR.

use std::time::Instant;

use dsl::Level;
use engine::ir::{Function, Kind, Linkage, Module, Value};

use super::handle::Handle;
use super::{Llvm, shim};

/// A part is full at this many values, and so many more for each that all parts repeat.
const PART_SIZE: (usize, usize) = (20_000, 40);

impl Llvm<'_> {
    pub(super) fn import_first_part(&mut self) -> Module {
        let triple = self.live.triple();
        let mut module =
            Module::new(Level::Llvm, triple.to_string_lossy().split('-').next().unwrap_or_default());
        self.import_part(&mut module);
        module
    }

    /// Gives an empty module the variables, the declarations, and the next groups of functions.
    pub(super) fn import_part(&mut self, module: &mut Module) {
        let start = Instant::now();
        self.live.variables().for_each(|variable| _ = self.import_global(module, variable, 0));
        self.live.functions(false).for_each(|declaration| _ = self.import_function(module, declaration));
        let limit = PART_SIZE.0 + PART_SIZE.1 * module.value_count();
        while let Some(group) = self.groups.waiting.pop_if(|_| module.value_count() < limit) {
            let group: Vec<_> =
                group.into_iter().map(|function| self.import_global(module, function, 0)).collect();
            group.into_iter().for_each(|function| self.import_body(module, function));
        }
        self.timings.import += start.elapsed();
    }

    pub(super) fn import_function(&mut self, module: &mut Module, handle: Handle) -> Value {
        let name = handle.name();
        let base = super::intrinsics::base_name(&name);
        let signature = self.types.import_signature(module, handle.contents());
        let linkage = Linkage::from_bits_retain(shim::gpufix_linkage(handle));
        let mut function = Function::new(name.into(), signature, linkage);
        function.intrinsic = base.map(Into::into);
        let ty = self.types.import(module, handle.ty());
        let value = module.add_function(function, ty);
        self.globals.insert(handle, value);
        self.record(value, handle);
        value
    }

    pub(super) fn import_body(&mut self, module: &mut Module, function: Value) {
        let handle = self.handle(function);
        for (number, argument) in handle.parameters().enumerate() {
            let known = module.function(function).arguments.get(number).copied();
            let ty = module.function(function).signature.parameters[number];
            self.record(known.unwrap_or_else(|| module.add_argument(function, ty)), argument);
        }
        let first = module.value_count();
        for raw in handle.blocks() {
            let block = module.add(Kind::Block, Module::LABEL);
            module.append(function, block);
            self.record(block, raw);
            for raw in raw.instructions() {
                let Some(operation) = self.import_operation(module, raw) else { continue };
                let instruction = module.add_instruction(operation);
                module.append(block, instruction);
                self.record(instruction, raw);
            }
        }
        // A map of just this size stays in the cache.
        let arguments = module.function(function).arguments.iter().copied();
        let locals = arguments.chain((first..module.value_count()).map(Value::new));
        self.locals = locals.map(|value| (self.handle(value), value)).collect();
        let (mut handles, mut operands) = (Vec::with_capacity(8), Vec::new());
        for instruction in (first..module.value_count()).map(Value::new) {
            if !module.is_instruction(instruction) {
                continue;
            }
            self.handle(instruction).read_operands(&mut handles);
            operands.clear();
            for operand in &handles {
                operands.push(
                    self.locals
                        .get(operand)
                        .copied()
                        .unwrap_or_else(|| self.import_global(module, *operand, 0)),
                );
            }
            module.set_operands(instruction, &operands);
        }
        module.mark_reachable(function);
    }
}
