//! Finds the function that a new call calls, or proposes to declare it.

use std::rc::Rc;

use super::Builder;
use crate::host::{Declaration, NoOverload, Overload};
use crate::ir::{Callee, Function, Linkage, Module, Operation, Signature, TypeId, Value, Wave};
use crate::plan::{Kinship, Ref, Refs};
use crate::program::Unit;

impl Unit<'_> {
    /// The function or variable that a term means by a name, if the module or a file to link has one.
    pub(crate) fn symbol(&mut self, name: &str) -> Option<Value> {
        let named = self.module.named(name);
        if named.is_some_and(|it| self.module.wave(it) == Wave::INPUT || !self.module.is_tailored(it)) {
            return named;
        }
        self.host.linker().and_then(|linker| linker.declare(self.module, name)).or(named)
    }
}

impl Builder<'_> {
    /// As [`Unit::symbol`], but a function that the match calls is meant as it now is.
    pub(crate) fn symbol(&mut self, name: &str) -> Option<Value> {
        let module = self.module();
        let is_matched = |&function: &Value| {
            module.is_tailored(function) && self.whole_match().any(|it| module.callee(it) == Some(function))
        };
        module.named(name).filter(is_matched).or_else(|| self.unit.symbol(name))
    }

    /// The function of this name, which must take these operands and give this result.
    pub(crate) fn callee(&mut self, name: &str, result: TypeId, operands: &[Ref]) -> Result<Value, String> {
        let parameters: Vec<_> = operands.iter().map(|&operand| self.type_id(operand)).collect();
        let function = if self.unit.host.is_intrinsic(name) && self.module().named(name).is_none() {
            let known: Vec<_> = [result].iter().chain(&parameters).copied().map(Some).collect();
            let Overload { name, signature } = self.overload(name, &known)?;
            self.function_named(&name, &signature)?
        } else {
            self.function_named(name, &Signature { result, parameters, variadic: false })?
        };
        self.check_call(function, result, operands).map(|()| function)
    }

    /// `known` has the result's type, then the operands'.
    pub(crate) fn overload(&mut self, name: &str, known: &[Option<TypeId>]) -> Result<Overload, String> {
        self.unit.host.overload(self.unit.module, name, known).map_err(|reason| match reason {
            NoOverload::Impossible(why) => why,
            NoOverload::Open(places) => {
                let place =
                    if places[0] == 0 { "its result".into() } else { format!("operand {}", places[0]) };
                format!(
                    "`@{name}` has many overloads, and nothing fixes the type of {place}; \
                     write it after a colon, as in `8: i64`"
                )
            }
        })
    }

    /// The function that the module has under a name, whatever its signature, or else a proposal.
    pub(crate) fn function_named(&mut self, name: &str, signature: &Signature) -> Result<Value, String> {
        let symbol = self.symbol(name);
        let module = &mut *self.unit.module;
        match symbol.or_else(|| module.proposal(name, signature)) {
            Some(known) if module.is_function(known) => return Ok(known),
            Some(_) => return Err(format!("`@{name}` is not a function in this module")),
            None => {}
        }
        let Declaration { ty, intrinsic, annotations } =
            self.unit.host.declaration(module, name, signature)?;
        let mut function = Function::new(name.into(), signature.clone(), Linkage::empty());
        function.intrinsic = intrinsic;
        let ty = module.intern_type(&ty);
        let proposal = module.propose(function, ty);
        module.keep_annotations(proposal, Rc::new(annotations));
        Ok(proposal)
    }

    pub(crate) fn check_call(&self, function: Value, result: TypeId, operands: &[Ref]) -> Result<(), String> {
        let Function { name, signature: has, .. } = self.module().function(function);
        let parameters: Vec<_> = operands.iter().map(|&operand| self.type_id(operand)).collect();
        let fits =
            if has.variadic { parameters.starts_with(&has.parameters) } else { parameters == has.parameters };
        if fits && has.result == result {
            return Ok(());
        }
        let module = self.module();
        let (has, needed) = (show(module, has.result, &has.parameters), show(module, result, &parameters));
        let owner = match self.unit.host.linked_from(function) {
            Some(file) => &format!("`{file}` defines"),
            None if module.is_removed(function) => "there is an",
            None => "the module has",
        };
        Err(format!("{owner} `@{name}` with the type `{has}`, but this call needs `{needed}`"))
    }

    pub(crate) fn call(
        &mut self,
        name: &str,
        mut operation: Operation,
        mut operands: Refs,
        kinship: Kinship,
    ) -> Result<Ref, String> {
        let function = self.callee(name, operation.ty, &operands)?;
        (operation.callee, operation.hidden) = (Callee::Function(function), 0);
        operands.push(Ref::Old(function));
        Ok(self.emit(operation, operands, kinship))
    }
}

fn show(module: &Module, result: TypeId, parameters: &[TypeId]) -> String {
    let parameters: Vec<_> = parameters.iter().map(|&ty| module[ty].to_string()).collect();
    format!("{} ({})", module[result], parameters.join(", "))
}
