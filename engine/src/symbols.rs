//! Reads symbols from the host for the rules that name them, and answers what those rules ask.

use dsl::{Datum, Op, Property, Reach, RuleSet};

use crate::ir::{Global, Label, Module, Value};
use crate::program::{Context, Unit};

/// Reads the symbols that have not been read yet.
pub(crate) fn import(Unit { program, module, host }: Unit<'_>) {
    if !program.names_symbols {
        return;
    }
    let variables = module.variables().take_while(|_| program.names_variables);
    let unread: Vec<_> =
        variables.chain(module.functions()).filter(|&it| module.global(it).is_none()).collect();
    for value in unread {
        match host.global(module, value) {
            Some(global) => module.keep_global(value, global),
            None if module.is_function(value) => module.keep_global(value, declared(module, value)),
            None => continue,
        }
        let arguments = module.is_function(value).then(|| module.function(value).arguments.clone());
        for argument in arguments.into_iter().flatten() {
            module.keep_label(argument, Label { name: host.argument_name(argument).into(), sorted_in: None });
        }
    }
}

/// A function that a rule has declared.
fn declared(module: &Module, function: Value) -> Global {
    let mut global = Global::new(Op::Function, module.type_id(function));
    global.description.set(Property::Name, Datum::Text(module.function(function).name.clone()));
    global.description.set(Property::Declaration, true.into());
    global
}

pub(crate) fn global(module: &Module, symbol: Value) -> Global {
    module.global(symbol).cloned().unwrap_or_else(|| declared(module, symbol))
}

/// What a parameter, a result or a variable says of the alignment of its pointer.
pub(crate) fn alignment(context: Context<'_>, symbol: Value) -> Option<u64> {
    let module = context.module;
    let annotations = || context.annotations(module.owner(symbol));
    match module.symbol_kind(symbol)? {
        Op::Parameter => annotations().operand(module.position(symbol)?).number("align"),
        Op::Result | Op::Variable => annotations().result.number("align"),
        _ => None,
    }
}

pub(crate) fn property(context: Context<'_>, value: Value, property: Property) -> Datum {
    let module = context.module;
    match (property, module.global(value)) {
        (Property::Name, None) => {
            module.name(value).or(module.argument_name(value)).cloned().map(Datum::Text).into()
        }
        (Property::Position, _) => module.position(value).map(Datum::int).into(),
        (Property::Kernel, _) => module.function(value).is_kernel.into(),
        (Property::Align, _) => alignment(context, value).map(Datum::int).into(),
        (Property::Text, _) => context.string(value).as_deref().map(Datum::text).into(),
        (_, Some(global)) => global.description.property(property),
        (_, None) => declared(module, value).description.property(property),
    }
}

/// Whether a rule reaches further than the functions that refer to each other, so that a module cannot be taken
/// in parts. Each part has all the variables and declarations.
pub fn needs_whole_module(rules: &RuleSet) -> bool {
    rules.rules.iter().any(|rule| rule.summary.reach.contains(Reach::WHOLE_MODULE))
}
