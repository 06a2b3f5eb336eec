//! Runs a module of generated functions with `lli`.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::sandbox::Sandbox;

const ARGUMENTS: [[i32; 3]; 5] = [
    [0, 1, 2],
    [-1, i32::MAX, 77],
    [i32::MIN, -3, i32::MIN],
    [1_000_003, 65_537, -99_991],
    [0x3f80_0000, 5, 0x7f80_0000],
];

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

/// What each function returns and leaves in memory, a line for each call. Hardware has no poison, so
/// an `nsw` operation that overflows is made to give `poison` instead.
pub(super) fn results(sandbox: &Sandbox, module: &str, functions: usize, poison: i32) -> Vec<String> {
    let body: String = module.lines().map(|line| with_poison(line).unwrap_or(line.into()) + "\n").collect();
    let declarations = ["add", "sub", "mul"].map(|op| format!("declare i32 @{op}.nsw(i32, i32)\n")).concat();
    sandbox.write("module.ll", body + &declarations);
    let builtins: String = module.lines().filter_map(builtin).collect();
    sandbox.write("driver.ll", with_declarations(&(builtins + &promises(poison))) + &driver(functions));
    sandbox.succeed("llvm-link module.ll driver.ll | lli -O0").lines().map(String::from).collect()
}

fn with_poison(line: &str) -> Option<String> {
    let ((head, operands), (name, _)) = (line.split_once(" nsw i32 ")?, line.split_once(" = ")?);
    let op = head.rsplit(' ').next()?;
    Some(format!("{name} = call i32 @{op}.nsw(i32 {})", operands.replace(", ", ", i32 ")))
}

fn promises(poison: i32) -> String {
    let define = |op| {
        format!(
            "define i32 @{op}.nsw(i32 %x, i32 %y) {{
               %both = call {{ i32, i1 }} @llvm.s{op}.with.overflow.i32(i32 %x, i32 %y)
               %value = extractvalue {{ i32, i1 }} %both, 0
               %overflows = extractvalue {{ i32, i1 }} %both, 1
               %result = select i1 %overflows, i32 {poison}, i32 %value
               ret i32 %result
             }}\n"
        )
    };
    ["add", "sub", "mul"].map(define).concat()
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

fn driver(functions: usize) -> String {
    let mut text = String::from(
        r#"@format = constant [17 x i8] c"f%d gives %x %x\0A\00"
           declare i32 @printf(ptr, ...)
           declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>)
           define void @try(i32 %number, ptr %function, i32 %a, i32 %b, i32 %c) {
             %memory = alloca <16 x i32>
             store <16 x i32> <i32 3, i32 -1, i32 4, i32 1, i32 -5, i32 9, i32 2, i32 6, i32 5, i32 -3, i32 5, i32 8, i32 9, i32 7, i32 -9, i32 3>, ptr %memory
             %result = call i32 %function(i32 %a, i32 %b, i32 %c, ptr %memory)
             %left = load i512, ptr %memory
             %hash = call i32 @hash(i512 %left)
             call i32 (ptr, ...) @printf(ptr @format, i32 %number, i32 %result, i32 %hash)
             ret void
           }
           define i32 @hash(i512 %bits) {
             %words = bitcast i512 %bits to <16 x i32>
             %weighted = mul <16 x i32> %words, <i32 1, i32 3, i32 5, i32 7, i32 9, i32 11, i32 13, i32 15, i32 17, i32 19, i32 21, i32 23, i32 25, i32 27, i32 29, i32 31>
             %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %weighted)
             ret i32 %sum
           }
           define i32 @main() {
        "#,
    );
    for (number, [a, b, c]) in
        (0..functions).flat_map(|number| ARGUMENTS.map(|arguments| (number, arguments)))
    {
        writeln!(text, "call void @try(i32 {number}, ptr @f{number}, i32 {a}, i32 {b}, i32 {c})").unwrap();
    }
    text += "ret i32 0\n}\n";
    text.extend((0..functions).map(|number| format!("declare i32 @f{number}(i32, i32, i32, ptr)\n")));
    text
}
