//! The services that the engine asks of LLVM.

use std::ffi::CString;
use std::time::Instant;

use dsl::{Datum, Effects, Symbol};
use engine::ir::{Kind, Module, Signature, TypeId, Value};
use engine::{Behaviour, Host, Place};
use inkwell::llvm_sys::core::LLVMAddFunction;

use super::shim::{self, Promises};
use super::{Llvm, constants, verifier};

impl Host for Llvm<'_> {
    fn export(&mut self, module: &mut Module) -> Result<(), String> {
        let start = Instant::now();
        self.export_changes(module).inspect(|()| self.timings.export += start.elapsed())
    }

    fn verify(&self, _: &Module, function: Value) -> Result<(), String> {
        // A module that broke a rule of its target from the start is held to the other rules only.
        let verify = || verifier::function(self.handle(function));
        if self.parsed.is_valid { verify() } else { verifier::without_triple(&self.parsed.module, verify) }
    }

    fn describe(&self, module: &Module, value: Value) -> Place {
        let block = if module.kind(value) == Kind::Block { Some(value) } else { module.parent(value) };
        let block = block.filter(|&block| module.kind(block) == Kind::Block).map(|block| self.handle(block));
        let function = module.home(value).map(|function| self.handle(function)).unwrap_or_default();
        // A block that a rewrite made is known by its function until it is exported.
        let handle = Some(self.handle(value)).filter(|handle| !handle.is_null()).unwrap_or(function);
        self.printer.place(function, block.filter(|block| !block.is_null()), handle)
    }

    fn print(&self, _: &Module) -> String {
        self.parsed.module.print_to_string().to_string_lossy().into()
    }

    fn can_inline(&self, module: &Module, call: Value) -> bool {
        module.callee(call).is_some_and(|callee| {
            let mut known = self.inlinable.borrow_mut();
            *known.entry(callee).or_insert_with(|| unsafe { shim::gpufix_is_inlinable(self.handle(callee)) })
        })
    }

    fn inline(&mut self, module: &mut Module, calls: &[Value], kept: &mut [Value]) -> Result<(), String> {
        let Some(function) = module.home(calls[0]) else { return Ok(()) };
        self.export_changes(module)?;
        self.printer.forget();
        self.changed.insert(function, self.handle(function));
        // Inlining moves the rest of the block, so the last call goes first.
        let is_call = rustc_hash::FxHashSet::from_iter(calls);
        let calls: Vec<_> = module.instructions(function).filter(|call| is_call.contains(call)).collect();
        for &call in calls.iter().rev() {
            let (done, why) = shim::text(|sink| unsafe { shim::gpufix_inline(self.handle(call), sink) });
            if let Some(callee) = module.callee(call).filter(|_| !done) {
                let (callee, caller) = (&module.function(callee).name, &module.function(function).name);
                return Err(format!("LLVM cannot inline `@{callee}` into `@{caller}`: {why}"));
            }
        }
        module.clear_body(function);
        self.import_body(module, function);
        kept.iter_mut()
            .for_each(|value| *value = self.locals.get(&self.handle(*value)).copied().unwrap_or(*value));
        Ok(())
    }

    fn declare(&mut self, module: &mut Module, name: &str, signature: &Signature) -> Result<Value, String> {
        let invalid = |_| format!("`@{}` is no name for a function", name.escape_debug());
        let (name, ty) =
            (CString::new(name).map_err(invalid)?, self.types.export_signature(module, signature));
        Ok(self.import_function(module, unsafe { LLVMAddFunction(self.raw, name.as_ptr(), ty) }))
    }

    fn intrinsic(
        &mut self,
        module: &mut Module,
        name: &str,
        result: Option<TypeId>,
        parameters: &[Option<TypeId>],
    ) -> Option<Result<(Symbol, Signature), String>> {
        name.starts_with("llvm.").then(|| self.overload(module, name, &[&[result], parameters].concat()))
    }

    fn behaviour(&self, _: &Module, function_or_call: Value) -> Option<Behaviour> {
        let mut promises = Promises::default();
        unsafe { shim::gpufix_promises(self.handle(function_or_call), &mut promises) }.then(|| {
            let writes = (0..u64::BITS).filter(|bit| promises.writes >> bit & 1 == 1).collect();
            Behaviour {
                effects: Effects { allocates: promises.allocates, writes, aliases: None },
                movable: promises.movable,
            }
        })
    }

    fn string(&self, pointer: Value) -> Option<String> {
        let handle = Some(self.handle(pointer)).filter(|handle| !handle.is_null())?;
        let (found, text) = shim::text(|sink| unsafe { shim::gpufix_string(self.raw, handle, sink) });
        found.then_some(text)
    }

    fn module_flag(&self, name: &str) -> Option<Datum> {
        let flag = unsafe { shim::gpufix_module_flag(self.raw, name.into()) };
        constants::bits(Some(flag).filter(|flag| !flag.is_null())?).map(Datum::int)
    }

    fn index_bits(&self, address_space: u32) -> Option<u32> {
        Some(unsafe { shim::gpufix_index_bits(self.raw, address_space) })
    }

    fn stack_space(&self) -> u32 {
        unsafe { shim::gpufix_stack_space(self.raw) }
    }

    fn alignment(&mut self, module: &Module, ty: TypeId) -> Option<u64> {
        Some(unsafe { shim::gpufix_alignment(self.raw, self.types.export(&module[ty])) })
            .filter(|&bytes| bytes > 0)
    }

    fn offset(&mut self, module: &Module, ty: TypeId, part: u64) -> Option<u64> {
        let mut offset = 0;
        unsafe { shim::gpufix_offset(self.raw, self.types.export(&module[ty]), part, &mut offset) }
            .then_some(offset)
    }
}
