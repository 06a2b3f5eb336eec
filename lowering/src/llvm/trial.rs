//! Asks LLVM about an instruction that it may not have, by making one and taking it away again.

use std::ffi::CString;

use dsl::{Class, Op, Type};
use engine::ir::{Annotations, Module, Operation, Value};
use engine::{Host, Trial, TrialOperand};

use super::annotations::{self, Listed};
use super::handle::Handle;
use super::live::LiveModule;
use super::type_handle::TypeHandle;
use super::{Llvm, shim};

/// So many trials that LLVM has accepted are remembered. A rule mostly asks the same at each of its roots.
const MAX_ACCEPTED: usize = 32;

impl Llvm<'_> {
    /// Has LLVM's verifier judge an instruction in a module of its own.
    pub(super) fn run_trial(&mut self, module: &Module, trial: Trial) -> Result<(), String> {
        if self.accepted.contains(&trial) {
            return Ok(());
        }
        [&trial.annotations, &trial.callee].into_iter().try_for_each(annotations::check_foreign)?;
        self.live.with_scratch(|scratch| {
            self.build_trial(module, scratch, &trial).into_iter().try_for_each(verify)
        })?;
        self.accepted.truncate(MAX_ACCEPTED - 1);
        self.accepted.insert(0, trial);
        Ok(())
    }

    /// Returns the functions that it has defined: one with the instruction, and its callee if it has one.
    fn build_trial(&mut self, module: &Module, scratch: LiveModule<'_>, trial: &Trial) -> Vec<Handle> {
        // Only an intrinsic can take or give metadata or a token, and no attribute is about those.
        let is_plain = |ty: &Type| !trial.operation.is_call() || !Class::OTHER.admits(ty);
        let plain = |ty: &Type| if is_plain(ty) { ty.clone() } else { Type::int(8) };
        let operand_type = |operand: &TrialOperand| match *operand {
            TrialOperand::Number(number) => module.type_of(number),
            TrialOperand::AnyOf(ty) => &module[ty],
        };
        let types: Vec<_> =
            trial.operands.iter().map(|it| self.types.export(&plain(operand_type(it)))).collect();
        let returned = trial.operands.first().filter(|_| trial.operation.op == Op::Ret).map(operand_type);
        let mut operation = trial.operation.clone();
        if !is_plain(&module[operation.ty]) {
            operation.ty = Module::VOID;
        }
        let define = |result: TypeHandle| {
            let function = scratch.add_function(c"f", result.function(&types, false));
            (function, function.append_block())
        };
        let (function, entry) = define(self.types.export(returned.unwrap_or(&Type::void())));
        let (mut functions, mut operands) = (vec![function], Vec::new());
        for (operand, parameter) in trial.operands.iter().zip(function.parameters()) {
            operands.push(match *operand {
                TrialOperand::Number(number) => self.export_value(module, number).unwrap_or(parameter),
                TrialOperand::AnyOf(_) => parameter,
            });
        }
        operands.extend((0..operation.successors).map(|_| function.append_block()));
        if operation.is_call() {
            let (callee, _) = define(self.types.export(&module[operation.ty]));
            Listed::new(&self.types, &trial.callee).write(callee);
            operands.push(callee);
            functions.push(callee);
        }
        let listed = Listed::new(&self.types, &trial.annotations);
        if let Some(made) = self.create(module, &operation, &operands, &listed, (entry, None)) {
            listed.write(made);
        }
        functions.iter().for_each(|&function| self.end_blocks(module, function));
        functions
    }

    /// Gives an `unreachable` to each block of a function that lacks a terminator.
    fn end_blocks(&mut self, module: &Module, function: Handle) {
        let (stop, none) = (Operation::new(Op::Unreachable, Module::VOID), Annotations::default());
        let none = Listed::new(&self.types, &none);
        for block in function.blocks().filter(|block| !block.has_terminator()) {
            self.create(module, &stop, &[], &none, (block, None));
        }
    }

    /// The value of an instruction whose operands are constants.
    pub(super) fn fold_instruction(&mut self, module: &mut Module, instruction: Value) -> Option<Value> {
        let operation = module.operation(instruction)?.clone();
        let annotations =
            module.known_annotations(instruction).unwrap_or_else(|| self.annotations(instruction));
        let undeclared = operation.function().filter(|&callee| self.known(callee).is_none());
        if let Some(callee) = undeclared {
            let name = CString::new(&*module.function(callee).name).ok()?;
            let ty = self.types.export_signature(module, &module.function(callee).signature);
            self.record(callee, self.live.add_function(&name, ty));
        }
        let operands: Option<Vec<_>> =
            module.operands(instruction).map(|it| self.export_value(module, it)).collect();
        let folded = operands.and_then(|it| {
            self.fold_in(module, module.function_of(instruction), &operation, &it, &annotations)
        });
        if let Some(callee) = undeclared.and_then(|callee| self.handles[callee.index()].take()) {
            callee.delete_function();
        }
        Some(self.import_global(module, folded?, 0))
    }

    /// The attributes of the function say what becomes of denormal numbers.
    fn fold_in(
        &mut self,
        module: &Module,
        function: Value,
        operation: &Operation,
        operands: &[Handle],
        annotations: &Annotations,
    ) -> Option<Handle> {
        let annotations = Annotations { function: annotations.function.clone(), ..Annotations::default() };
        let annotations = Listed::new(&self.types, &annotations);
        let block = self.handle(function).append_block();
        let made = self.create(module, operation, operands, &annotations, (block, None));
        let folded = made.inspect(|&made| annotations.write(made)).and_then(|made| shim::gpufix_fold(made));
        block.delete_block();
        folded
    }
}

/// The rest of a complaint quotes the made-up function.
fn verify(function: Handle) -> Result<(), String> {
    let (is_valid, complaint) = shim::text(|sink| shim::gpufix_verify_function(function, sink));
    if is_valid {
        return Ok(());
    }
    Err(format!(
        "LLVM refuses an attribute or metadata of this: {}",
        complaint.lines().next().unwrap_or_default()
    ))
}
