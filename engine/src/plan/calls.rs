//! Finds or declares the function that a new call calls.

use dsl::Op;

use super::builder::Builder;
use super::{Ref, Refs};
use crate::ir::{Callee, Module, Operation, Signature, TypeId, Value};

/// LLVM wants the operand of these to be an `alloca` itself.
const LIFETIME_MARKERS: [&str; 2] = ["llvm.lifetime.start", "llvm.lifetime.end"];

impl Builder<'_> {
    /// The function of this name, which must take these operands and give this result.
    pub(super) fn callee(&mut self, name: &str, result: TypeId, operands: &[Ref]) -> Result<Value, String> {
        let parameters: Vec<_> = operands.iter().map(|&operand| self.type_id(operand)).collect();
        let function = match self.module.named(name) {
            Some(known) if self.module.is_function(known) => known,
            Some(_) => return Err(format!("`@{name}` is not a function in this module")),
            None => {
                let known: Vec<_> = parameters.iter().copied().map(Some).collect();
                let (name, signature) = match self.host.intrinsic(self.module, name, Some(result), &known) {
                    Some(overload) => overload?,
                    None => {
                        (name.into(), Signature { result, parameters: parameters.clone(), variadic: false })
                    }
                };
                self.declare(&name, &signature)?
            }
        };
        self.check_call(function, result, &parameters).map(|()| function)
    }

    fn declare(&mut self, name: &str, signature: &Signature) -> Result<Value, String> {
        if let Some(known) = self.module.named(name).filter(|&known| self.module.is_function(known)) {
            return Ok(known);
        }
        let function = self.host.declare(self.module, name, signature)?;
        self.declared.push(function);
        Ok(function)
    }

    pub(super) fn check_call(
        &self,
        function: Value,
        result: TypeId,
        parameters: &[TypeId],
    ) -> Result<(), String> {
        let function = self.module.function(function);
        let has = &function.signature;
        let fits =
            if has.variadic { parameters.starts_with(&has.parameters) } else { parameters == has.parameters };
        if fits && has.result == result {
            return Ok(());
        }
        let (has, needed) =
            (show(self.module, has.result, &has.parameters), show(self.module, result, parameters));
        Err(format!(
            "the module has `@{}` with the type `{has}`, but this call needs `{needed}`",
            function.name
        ))
    }

    pub(super) fn call(
        &mut self,
        name: &str,
        mut operation: Operation,
        mut operands: Refs,
    ) -> Result<Ref, String> {
        let function = self.callee(name, operation.ty, &operands)?;
        (operation.callee, operation.hidden) = (Callee::Function(function), 0);
        operands.push(Ref::Old(function));
        Ok(self.emit(operation, operands, false))
    }

    /// When something replaces an `alloca`, its lifetime markers move to the `alloca` behind that, or go.
    pub(super) fn move_markers(
        &mut self,
        root: Value,
        mut slot: Ref,
    ) -> Result<Vec<(Value, Option<Ref>)>, String> {
        let op = |this: &Self, value| match value {
            Ref::New(step) => Some(this.module[this.steps[step].operation].op),
            _ => None,
        };
        if self.module.op(root) != Some(Op::Alloca) || op(self, slot) == Some(Op::Alloca) {
            return Ok(Vec::new());
        }
        while let (Ref::New(step), Some(Op::AddrSpaceCast)) = (slot, op(self, slot)) {
            slot = self.steps[step].operands[0];
        }
        let marker = |user| {
            let name = self.module.function(self.module.callee(user)?).intrinsic.as_deref()?;
            LIFETIME_MARKERS.into_iter().find(|&marker| marker == name).map(|name| (user, name))
        };
        let markers: Vec<_> = self.module.users(root).filter_map(marker).collect();
        for &(marker, name) in &markers {
            if op(self, slot) == Some(Op::Alloca) {
                let moved = |operand| if operand == root { slot } else { Ref::Old(operand) };
                let operands = self.module.visible_operands(marker).map(moved).collect();
                self.placed_before(marker, |this| {
                    this.call(name, Operation::new(Op::Call, Module::VOID), operands)
                })?;
            }
        }
        Ok(markers.into_iter().map(|(marker, _)| (marker, None)).collect())
    }
}

fn show(module: &Module, result: TypeId, parameters: &[TypeId]) -> String {
    let parameters: Vec<_> = parameters.iter().map(|&ty| module[ty].to_string()).collect();
    format!("{} ({})", module[result], parameters.join(", "))
}
