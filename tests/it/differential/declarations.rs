//! What a module of generated functions lacks before it can run.

use std::collections::BTreeSet;

/// Declares the intrinsics that a module calls, which LLVM 18 does not do by itself.
pub(super) fn with_declarations(module: &str) -> String {
    let calls = module
        .lines()
        .filter_map(|line| line.split_once("call "))
        .filter(|(_, call)| call.contains("@llvm."));
    let declaration = |(_, call): (&str, &str)| {
        let (head, arguments) = call.trim_end_matches(')').split_once('(').unwrap();
        let types: Vec<_> = arguments.split(", ").filter_map(|it| Some(it.rsplit_once(' ')?.0)).collect();
        format!("declare {head}({})\n", types.join(", "))
    };
    module.to_owned() + &calls.map(declaration).collect::<BTreeSet<_>>().into_iter().collect::<String>()
}

/// A module that defines the AIR builtins which `module` declares.
pub(super) fn builtins(module: &str) -> String {
    with_declarations(&module.lines().filter_map(builtin).collect::<String>())
}

/// A definition of the AIR builtin that a line declares.
fn builtin(line: &str) -> Option<String> {
    let (ty, rest) = line.strip_prefix("declare ")?.split_once(" @air.")?;
    let (name, parameters) = rest.split_once('(')?;
    let (stem, suffix) = name.rsplit_once('.')?;
    let types: Vec<_> = parameters.split_once(')')?.0.split(", ").collect();
    let parameters: Vec<_> =
        types.iter().enumerate().map(|(number, ty)| format!("{ty} %p{number}")).collect();
    let (intrinsic, arguments) = match stem.split_once('.') {
        Some(("abs", _)) => ("abs".into(), format!("{}, i1 false", parameters[0])),
        Some((op, sign)) => (format!("{sign}{}", &op[..3]), parameters[..2].join(", ")),
        None if matches!(stem, "clz" | "ctz") => {
            (stem.replace("cl", "ctl").replace("ctz", "cttz"), format!("{}, i1 false", parameters[0]))
        }
        None => {
            let names = [
                ("popcount", "ctpop"),
                ("reverse_bits", "bitreverse"),
                ("fmin", "minnum"),
                ("fmax", "maxnum"),
            ];
            (
                names.iter().find(|pair| pair.0 == stem).map_or(stem, |pair| pair.1).into(),
                parameters.join(", "),
            )
        }
    };
    let call = format!("call {ty} @llvm.{intrinsic}.{suffix}");
    let result = match parameters.get(2) {
        Some(third) => format!("%two = {call}({arguments})\n%result = {call}({ty} %two, {third})"),
        None => format!("%result = {call}({arguments})"),
    };
    Some(format!("define {ty} @air.{name}({}) {{\n{result}\nret {ty} %result\n}}\n", parameters.join(", ")))
}
