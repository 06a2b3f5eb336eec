//! The expansions of `floats.pat` give the bits that the host's own operations give, on edge values.

use crate::sandbox::Sandbox;

/// Each case reads the float `%x` and the integer `%n`, and leaves a value `%r` of the given type.
/// `T` stands for the float's type.
const CASES: &[(&str, &str)] = &[
    ("T", "%r = call T @llvm.ldexp(T %x, i32 %n)"),
    ("T", "%r = call T @llvm.canonicalize(T %x)"),
    ("T", "%y = sitofp i32 %n to T\n%r = call T @llvm.copysign(T %x, T %y)"),
    ("T", "%y = sitofp i32 %n to T\n%r = call T @llvm.minimumnum(T %x, T %y)"),
    ("T", "%pair = call {T, i32} @llvm.frexp(T %x)\n%r = extractvalue {T, i32} %pair, 0"),
    (
        "i32",
        "%pair = call {T, i32} @llvm.frexp(T %x)\n%e = extractvalue {T, i32} %pair, 1
        %finite = call i1 @llvm.is.fpclass(T %x, i32 504)\n%r = select i1 %finite, i32 %e, i32 0",
    ),
    ("T", "%pair = call {T, T} @llvm.modf(T %x)\n%r = extractvalue {T, T} %pair, 0"),
    ("i1", "%r = call i1 @llvm.is.fpclass(T %x, i32 682)"),
    ("i1", "%r = call i1 @llvm.is.fpclass(T %x, i32 206)"),
    ("i7", "%r = call i7 @llvm.fptosi.sat(T %x)"),
    ("i64", "%r = call i64 @llvm.fptoui.sat(T %x)"),
    ("i128", "%r = call i128 @llvm.fptosi.sat(T %x)"),
    ("i128", "%r = call i128 @llvm.fptoui.sat(T %x)"),
    ("T", "%wide = trunc i256 %large to i128\n%r = sitofp i128 %wide to T"),
    // The host is no judge of an integer that overflows a `float`.
    ("i64", "%real = uitofp i256 %large to double\n%r = bitcast double %real to i64"),
];

const EXPONENTS: [i32; 16] =
    [i32::MIN, -2200, -1075, -300, -150, -127, -1, 0, 1, 40, 73, 74, 103, 200, 1024, i32::MAX];

fn numbers() -> Vec<f64> {
    let powers =
        [-1074, -1022, -149, -126, 6, 23, 24, 52, 63, 64, 127, 128, 1023].map(|n| f64::from(n).exp2());
    let near =
        powers.into_iter().flat_map(|it| [it, it.next_down(), it * 1.5, f64::from((it as f32).next_down())]);
    let positive = near.chain([0.0, 0.3, 2.5, f64::INFINITY, f64::NAN]);
    positive.flat_map(|it| [it, -it]).collect()
}

/// `%large` is the bits of the number at a place that `%n` picks, with a last bit far below to break ties.
fn function(number: usize, float: &str, result: &str, code: &str) -> String {
    let widen = match result {
        "T" => {
            "%nan = fcmp uno T %r, %r\n%some = select i1 %nan, T 42.0, T %r
            %bits = bitcast T %some to BITS\n%all = zext BITS %bits to i256"
        }
        _ => &format!("%all = zext {result} %r to i256"),
    };
    let (narrow, bits) = if float == "double" { ("bitcast", "i64") } else { ("fptrunc", "i32") };
    let body = format!(
        "%x = {narrow} double %input to T\n%digits = bitcast double %input to i64\n%low = zext i64 %digits to i256
        %place = urem i32 %n, 192\n%by = zext i32 %place to i256\n%high = shl i256 %low, %by
        %large = or i256 %high, 1\n{code}\n{widen}"
    );
    let body = body.replace("BITS", bits).replace('T', float);
    format!(
        "define void @case{number}(double %input, i32 %n) {{\n{body}
        %first = trunc i256 %all to i64\n%rest = lshr i256 %all, 64\n%second = trunc i256 %rest to i64
        call i32 (ptr, ...) @printf(ptr @format, i32 {number}, double %input, i32 %n, i64 %second, i64 %first)
        ret void\n}}\n"
    )
}

#[test]
fn expansions_agree_with_the_host() {
    let cases = ["float", "double"].into_iter().flat_map(|float| CASES.iter().map(move |case| (float, case)));
    let (mut functions, mut calls) = (String::new(), String::new());
    for (number, (float, (result, code))) in cases.enumerate() {
        functions += &function(number, float, result, code);
        calls += &format!("call void @case{number}(double %x, i32 %n)\n");
    }
    let rows = numbers().into_iter().flat_map(|x| {
        EXPONENTS.map(|n| format!("{{double, i32}} {{double 0x{:016X}, i32 {n}}}", x.to_bits()))
    });
    let rows: Vec<_> = rows.collect();
    let (count, table) = (rows.len(), rows.join(", "));
    let module = format!(
        "@format = constant [21 x i8] c\"%d %a %d %llx %llx\\0A\\00\\00\"
        @table = constant [{count} x {{double, i32}}] [{table}]\ndeclare i32 @printf(ptr, ...)\n{functions}
        define i32 @main() {{\nentry:\nbr label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %loop]
        %at = getelementptr {{double, i32}}, ptr @table, i32 %i\n%x = load double, ptr %at
        %field = getelementptr i8, ptr %at, i32 8\n%n = load i32, ptr %field\n{calls}
        %next = add i32 %i, 1\n%more = icmp ult i32 %next, {count}\nbr i1 %more, label %loop, label %done
        done:\nret i32 0\n}}"
    );
    let sandbox = Sandbox::new();
    sandbox.write("in.ll", module).succeed(
        "gpufix-rewrite --patterns floats.pat --set 'missing_math=*' --set has_wide_casts=false \
            --set max_saturating_cast_bits=0 in.ll -o out.ll",
    );
    let output = sandbox.read("out.ll");
    for gone in
        ["ldexp", "frexp", "modf", "fpclass", "canonicalize", "minimumnum", ".sat", "tofp i128", "tofp i256"]
    {
        assert!(!output.contains(gone), "`{gone}` was not expanded");
    }
    // With AVX-512, LLVM 22's own `minimumnum` returns a NaN operand.
    let run = |file| sandbox.succeed(&format!("lli -O0 -jit-kind=mcjit -mcpu=generic {file}"));
    let (before, after) = (run("in.ll"), run("out.ll"));
    assert_eq!(
        (before.lines().count(), after.lines().count()),
        (count * 2 * CASES.len(), count * 2 * CASES.len())
    );
    for (wanted, found) in before.lines().zip(after.lines()) {
        assert_eq!(found, wanted, "a line is the case, its two inputs and the result");
    }
}

#[test]
fn an_integer_beyond_every_float_becomes_infinity() {
    let module = "define i1 @is_infinite(i256 %n) {\n%x = uitofp i256 %n to float
        %r = fcmp oeq float %x, 0x7FF0000000000000\nret i1 %r\n}
        define i32 @main() {\n%n = shl i256 1, 168\n%yes = call i1 @is_infinite(i256 %n)
        %status = select i1 %yes, i32 0, i32 1\nret i32 %status\n}";
    Sandbox::new().write("in.ll", module).succeed("gpufix-rewrite --patterns floats.pat in.ll | lli -O0");
}
