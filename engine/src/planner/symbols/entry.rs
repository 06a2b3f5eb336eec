//! Gives the uses of a parameter or a variable to what will be built at the entry of a function.

use dsl::{Op, Setting, Sides};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Planner;
use crate::build::Builder;
use crate::fault::Decided;
use crate::ir::{Annotations, Module, Operation, Value};
use crate::plan::{Edit, Position, Ref, Refs};
use crate::program::Context;
use crate::shape::{Passed, Shape};

/// The intrinsics whose operand must be a symbol itself.
const TAKE_SYMBOLS: [&str; 3] = ["llvm.eh.typeid.for", "llvm.threadlocal.address", "llvm.localrecover"];

/// Where instructions use a variable or an alias, directly or within constants.
pub(super) struct Uses {
    /// The symbol, and the constants that are made from it.
    holders: FxHashSet<Value>,
    symbol: Value,
    /// Each is a user and the number of its operand.
    pub(super) by_function: IndexMap<Value, Vec<(Value, usize)>, FxBuildHasher>,
    /// Whether it has other uses, where only a constant can stand.
    pub(super) has_fixed: bool,
}

/// A symbol, and the constants that are made from it.
fn holders(module: &Module, symbol: Value) -> Vec<Value> {
    let (mut found, mut seen, mut next) = (vec![symbol], FxHashSet::default(), 0);
    while let Some(&holder) = found.get(next) {
        found.extend(module.users(holder).filter(|&user| !module.is_instruction(user) && seen.insert(user)));
        next += 1;
    }
    found
}

pub(crate) fn is_unused(module: &Module, symbol: Value) -> bool {
    module.global(symbol).is_none_or(|global| !global.is_held)
        && !holders(module, symbol)
            .into_iter()
            .flat_map(|it| module.users(it))
            .any(|it| module.is_instruction(it))
}

pub(super) fn takes_symbols(module: &Module, user: Value) -> bool {
    module.called_intrinsic(user).is_some_and(|name| TAKE_SYMBOLS.contains(&name))
}

fn needs_constant(context: Context<'_>, user: Value, index: usize) -> bool {
    let module = context.module;
    let Some(operation) = module.operation(user) else { return true };
    let is_immediate = |callee| context.annotations(callee).operand(index).has("immarg");
    module.is_pad(user)
        || operation.op == Op::Alloca
        || operation.is_call() && !operation.has_callee_operand()
        || takes_symbols(module, user)
        || operation.function().is_some_and(is_immediate)
}

impl Uses {
    pub(super) fn of(context: Context<'_>, symbol: Value) -> Self {
        let (module, holders) = (context.module, holders(context.module, symbol));
        let mut has_fixed = module.global(symbol).is_some_and(|global| global.is_held);
        let mut by_function = IndexMap::<_, Vec<_>, _>::default();
        for (user, index) in holders.iter().flat_map(|&holder| module.uses(holder)) {
            if !module.is_instruction(user) {
                continue;
            } else if needs_constant(context, user, index) {
                has_fixed = true;
            } else {
                by_function.entry(module.function_of(user)).or_default().push((user, index));
            }
        }
        Uses { holders: holders.into_iter().collect(), symbol, by_function, has_fixed }
    }

    pub(super) fn give_to_placeholder(&self, builder: &mut Builder<'_>, function: Value) -> Ref {
        let placeholder = builder.placeholder_at_entry(function, Some(self.symbol));
        let mut built = FxHashMap::from_iter([(self.symbol, placeholder)]);
        for &(user, index) in &self.by_function[&function] {
            let constant = builder.module().operand(user, index);
            let value = builder.at_entry(function, |builder| self.spell_out(builder, constant, &mut built));
            builder.plan.push(Edit::SetOperand { user, index, value });
        }
        placeholder
    }

    /// Builds a constant that holds the symbol as instructions.
    fn spell_out(
        &self,
        builder: &mut Builder<'_>,
        constant: Value,
        built: &mut FxHashMap<Value, Ref>,
    ) -> Ref {
        if let Some(&known) = built.get(&constant) {
            return known;
        } else if !self.holders.contains(&constant) {
            return Ref::Old(constant);
        }
        let operands: Vec<_> = builder.module().operands(constant).collect();
        let operands: Refs = operands.into_iter().map(|it| self.spell_out(builder, it, built)).collect();
        let value = match builder.module().operation(constant).cloned() {
            Some(operation) => builder.step(&operation, operands, crate::plan::Kinship::Unrelated),
            None => builder.join(builder.module().type_id(constant), &operands),
        };
        built.insert(constant, value);
        value
    }
}

impl Builder<'_> {
    /// Builds ahead of all that a function has, with the function's own source location.
    fn at_entry<T>(&mut self, function: Value, build: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.module().instructions(function).next().expect("the function has a body");
        self.for_source(function, Position::Ahead(first), build)
    }

    /// With `old`, the placeholder has the type and the alignment of that parameter or variable.
    pub(super) fn placeholder_at_entry(&mut self, function: Value, old: Option<Value>) -> Ref {
        let ty = old.map_or(Module::VOID, |old| self.module().type_id(old));
        let placeholder = self.at_entry(function, |this| {
            this.step(&Operation::placeholder(ty), Refs::new(), crate::plan::Kinship::Unrelated)
        });
        if let Some(bytes) = old.and_then(|old| crate::symbols::alignment(self.context(), old)) {
            let mut annotations = Annotations::default();
            annotations.result.set("align", Setting::Number(bytes));
            self.annotate(placeholder, annotations);
        }
        placeholder
    }
}

impl Planner<'_> {
    /// Returns the placeholder, if the entry needs one.
    pub(super) fn open_parameter(&mut self, shape: &Shape, sides: &Sides) -> Decided<Option<Ref>> {
        let (root, function) = (self.site.builder.root, shape.function);
        let is_replaced = shape.parameters.iter().all(|it| it.argument != root) && !self.erases();
        if !self.site.builder.module().is_defined(function) || !is_replaced && !sides.inside.has_code() {
            return Ok(None);
        }
        self.require_body(function)?;
        let builder = &mut self.site.builder;
        if self.site.rule.repeats_root() {
            let parts = shape.parameters.iter().filter(|it| matches!(it.slot.passed, Passed::Part(_)));
            let parts: Vec<_> = parts.map(|it| Ref::Old(it.argument)).collect();
            builder.at_entry(function, |builder| builder.replace_by_parts(root, &parts));
            return Ok(None);
        }
        let placeholder = builder.placeholder_at_entry(function, is_replaced.then_some(root));
        if is_replaced {
            builder.plan.push(Edit::ReplaceUses(root, placeholder));
        }
        Ok(Some(placeholder))
    }
}
