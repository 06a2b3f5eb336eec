//! The whole kind of each reported bug: its variants are generated, rewritten and given to the back end.

use crate::execution::Program;
use crate::sandbox::Sandbox;

const NVPTX: &str = "nvptx64-nvidia-cuda";
const SPIRV: &str = "spirv64-unknown-unknown";
const VALIDATE: &str =
    "for level in -O0 -O2; do llc $level -filetype=obj $IR -o out.spv; spirv-val out.spv; done";

/// A module with a kernel for each body. In a body, `PTR` is a pointer to global memory.
fn module(triple: &str, bodies: &[String]) -> String {
    let convention = match triple {
        NVPTX => "ptx_kernel",
        SPIRV => "spir_kernel",
        _ => "amdgpu_kernel",
    };
    let kernel = |(number, body)| {
        format!(
            "define {convention} void @k{number}(PTR %out, PTR %p, PTR %q, i32 %k, i64 %l) optsize {{
            entry:\n%c = icmp sgt i32 %k, 0\n{body}\nret void\n}}\n"
        )
    };
    let kernels: String = bodies.iter().enumerate().map(kernel).collect();
    format!("target triple = \"{triple}\"\n{}", kernels.replace("PTR", "ptr addrspace(1)"))
}

/// Rewrites `in.ll` to `out.ll`, and checks that a second run finds nothing to do.
fn settled(module: &str, options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let done = sandbox.write("in.ll", module).rewrite(&format!("{options} in.ll -o out.ll"));
    assert_eq!(done.status, Some(0), "{done}");
    sandbox.succeed(&format!(
        "gpufix-rewrite {options} out.ll -o again.ll
        diff <(sed 's/;.*//' out.ll) <(sed 's/;.*//' again.ll)"
    ));
    sandbox
}

/// `back_end`, a line that reads the file `$IR`, fails before the rewrite and succeeds after it.
#[track_caller]
fn mends(triple: &str, bodies: &[String], options: &str, back_end: &str) -> String {
    let sandbox = settled(&module(triple, bodies), options);
    assert_ne!(sandbox.shell(&format!("IR=in.ll; {back_end}")).status, Some(0), "nothing needed mending");
    sandbox.succeed(&format!("IR=out.ll; {back_end}"))
}

#[track_caller]
fn leaves(triple: &str, bodies: &[String], options: &str) {
    settled(&module(triple, bodies), options)
        .succeed("diff <(llvm-as <in.ll | llvm-dis | tail -n+3) <(llvm-as <out.ll | llvm-dis | tail -n+3)");
}

fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split_whitespace()
}

fn pairs<A: Copy, B>(
    first: impl IntoIterator<Item = A>,
    second: impl IntoIterator<Item = B> + Clone,
) -> impl Iterator<Item = (A, B)> {
    first.into_iter().flat_map(move |a| second.clone().into_iter().map(move |b| (a, b)))
}

fn math(ty: &str, result: &str, call: &str) -> String {
    format!("%x = load {ty}, PTR %p\n%y = load {ty}, PTR %q\n%r = call {call}\nstore {result} %r, PTR %out")
}

#[test]
fn ptx_math_of_every_type() {
    let unary = "sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10";
    let mut bodies = Vec::new();
    for (scalar, (lanes, flags)) in pairs(words("half bfloat float double"), [(1, ""), (1, "afn"), (3, "")]) {
        let shaped = |ty: &str| if lanes == 1 { ty.to_string() } else { format!("<{lanes} x {ty}>") };
        let t = shaped(scalar);
        let mut add = |op: &str, result: &str, more: &str| {
            bodies.push(math(&t, result, &format!("{flags} {result} @llvm.{op}({t} %x{more})")));
        };
        words(unary).for_each(|op| add(op, &t, ""));
        words("pow atan2").for_each(|op| add(op, &t, &format!(", {t} %y")));
        words("sincos sincospi modf").for_each(|op| add(op, &format!("{{{t}, {t}}}"), ""));
        for exponent in ["i32 %k", "i64 %l", "i16 -14", "i32 14", "i32 15"] {
            add("powi", &t, &format!(", {exponent}"));
        }
        for (op, integer) in pairs(words("lround llround lrint llrint"), ["i32", "i64"]) {
            if flags.is_empty() && (lanes == 1 || op != "llround") {
                add(op, &shaped(integer), "");
            }
        }
    }
    mends(NVPTX, &bodies, "--patterns ptx.pat", "llc -mcpu=sm_75 $IR");
}

#[test]
fn ptx_math_that_the_back_end_selects_stays() {
    let calls = pairs(["half", "bfloat", "float", "<2 x float>"], words("sin cos tanh exp2"));
    let bodies: Vec<_> = calls.map(|(t, op)| math(t, t, &format!("afn {t} @llvm.{op}({t} %x)"))).collect();
    leaves(NVPTX, &bodies, "--patterns ptx.pat --set sm=80");
    Sandbox::new().write("in.ll", module(NVPTX, &bodies)).succeed("llc -mcpu=sm_80 in.ll");
}

/// Every atomic access in these scopes, with how many barriers it needs.
fn orderings(scopes: &[&str]) -> Vec<(String, usize)> {
    let barriers = |ordering| match ordering {
        "monotonic" => 0,
        "acquire" | "release" => 1,
        _ => 2,
    };
    let mut found = Vec::new();
    for (scope, ordering) in pairs(scopes, words("monotonic acquire release acq_rel seq_cst")) {
        let (order, count) = (format!("syncscope(\"{scope}\") {ordering}"), barriers(ordering));
        found.push((format!("atomicrmw add PTR %p, i32 %k {order}"), count));
        for failure in words("monotonic acquire seq_cst") {
            let joined =
                if ordering == "release" { barriers(failure) + 1 } else { count.max(barriers(failure)) };
            found.push((format!("cmpxchg PTR %p, i32 0, i32 %k {order} {failure}"), joined.min(2)));
        }
        for (ty, volatile) in pairs(words("i8 i64 float ptr"), ["", "volatile"]) {
            if !matches!(ordering, "release" | "acq_rel") {
                found.push((format!("load atomic {volatile} {ty}, PTR %p {order}, align 8"), count));
            }
            if !matches!(ordering, "acquire" | "acq_rel") {
                found.push((
                    format!("store atomic {volatile} {ty} zeroinitializer, PTR %p {order}, align 8"),
                    count,
                ));
            }
        }
    }
    found
}

fn fences(scopes: &[&str]) -> Vec<String> {
    let all = pairs(scopes, words("acquire release acq_rel seq_cst"));
    all.map(|(scope, ordering)| format!("fence syncscope(\"{scope}\") {ordering}")).collect()
}

#[test]
fn ptx_orderings_below_sm_70() {
    let (bodies, barriers): (Vec<_>, Vec<_>) = orderings(&["", "device", "block"]).into_iter().unzip();
    let ptx = mends(NVPTX, &bodies, "--patterns ptx.pat --set sm=60", "llc -mcpu=sm_60 $IR -o -");
    let found: Vec<_> = ptx.split(".entry").skip(1).map(|it| it.matches("membar.sys").count()).collect();
    assert_eq!(found, barriers);
    mends(
        NVPTX,
        &fences(&["cluster", "singlethread"]),
        "--patterns ptx.pat --set sm=60",
        "llc -mcpu=sm_60 $IR",
    );
    leaves(NVPTX, &[bodies, fences(&["", "device", "block"])].concat(), "--patterns ptx.pat --set sm=70");
}

#[test]
fn ptx_scopes_of_every_target() {
    let scopes: Vec<_> = words("singlethread cluster wavefront workgroup agent-one-as unheard_of").collect();
    let accesses = orderings(&scopes).into_iter().map(|(body, _)| body);
    let bodies: Vec<_> = accesses.chain(fences(&scopes)).collect();
    for sm in [60, 80, 120] {
        mends(NVPTX, &bodies, &format!("--target sm_{sm}.yaml"), &format!("llc -mcpu=sm_{sm} $IR"));
    }
}

#[test]
fn ptx_atomics_that_may_hit_the_stack() {
    let either =
        "%own = alloca i64\n%far = addrspacecast PTR %p to ptr\n%either = select i1 %c, ptr %own, ptr %far";
    let body = |(access, _): (String, _)| format!("{either}\n{}", access.replace("PTR %p", "ptr %either"));
    let bodies: Vec<_> = orderings(&[""]).into_iter().map(body).collect();
    for sm in [60, 90] {
        let back_end = format!("llc -O0 -mcpu=sm_{sm} $IR -o - | grep -c isspacep.local");
        let tests = mends(NVPTX, &bodies, &format!("--target sm_{sm}.yaml"), &back_end);
        assert_eq!(tests.trim(), bodies.len().to_string());
    }
}

#[test]
#[ignore = "needs llc-15 and llc-19"]
fn ptx_for_older_back_ends() {
    let scopes = ["", "device", "cluster", "block", "singlethread"];
    let mut bodies: Vec<_> =
        orderings(&scopes).into_iter().map(|(body, _)| body).chain(fences(&scopes)).collect();
    bodies.extend(
        words("sin cos exp2")
            .map(|op| math("float", "float", &format!("afn float @llvm.{op}.f32(float %x)"))),
    );
    bodies.push("br i1 %c, label %fail, label %done\nfail:\nunreachable\ndone:".into());
    for version in [15, 19] {
        // An older LLVM cannot read newer attributes.
        let llc = format!("sed '/^attributes/d; s/ #[0-9]*//' $IR | llc-{version} -mcpu=sm_70");
        mends(NVPTX, &bodies, &format!("--patterns ptx.pat --set backend={version}"), &llc);
    }
}

#[test]
fn spirv_selects_and_phis_of_every_shape() {
    let shapes = [
        ("{float, i32}", "1"),
        ("[3 x i32]", "2"),
        ("{<2 x float>, i32}", "1"),
        ("{float, [2 x i32]}", "1, 0"),
        ("{i8, {[2 x {i32, float}], i64}}", "1, 0, 1, 0"),
    ];
    let mut bodies = Vec::new();
    for (t, path) in shapes {
        let makers = [
            format!("%s = select i1 %c, {t} %a, {t} %b"),
            format!("%s = select i1 %c, {t} %a, {t} zeroinitializer"),
            format!("br i1 %c, label %b1, label %b2\nb1:\nbr label %b2\nb2:\n%s = phi {t} [%a, %entry], [%b, %b1]"),
            format!(
                "br label %loop\nloop:\n%old = phi {t} [%a, %entry], [%s, %loop]\n%n = extractvalue {t} %old, {path}
                %m = add i32 %n, 1\n%s = insertvalue {t} %old, i32 %m, {path}\n%more = icmp slt i32 %m, %k
                br i1 %more, label %loop, label %done\ndone:"
            ),
        ];
        let users = [
            format!("store {t} %s, PTR %out"),
            format!("%v = extractvalue {t} %s, {path}\nstore i32 %v, PTR %out"),
        ];
        let loads = format!("%a = load {t}, PTR %p\n%b = load {t}, PTR %q");
        bodies.extend(pairs(&makers, &users).map(|(maker, user)| format!("{loads}\n{maker}\n{user}")));
    }
    mends(SPIRV, &bodies, "--patterns spirv.pat", VALIDATE);
}

#[test]
fn spirv_inner_aggregates_wherever_they_go() {
    let endings = [
        "%s = insertvalue OUTER %a, INNER %changed, 1",
        "%s = insertvalue OUTER %b, INNER %changed, 1",
        "%s = insertvalue OUTER %b, INNER %inner, 1",
        "%twice = insertvalue INNER %changed, i32 7, 1\n%s = insertvalue OUTER %a, INNER %twice, 1",
        "%a1 = insertvalue OUTER %a, float 1.0, 0\n%s = insertvalue OUTER %a1, INNER %changed, 1",
        "store INNER %changed, PTR %q\n%s = insertvalue OUTER %a, INNER %changed, 1",
        "%v = extractvalue INNER %inner, 1\n%s = insertvalue OUTER %b, i32 %v, 1, 0",
        "%either = select i1 %c, INNER %inner, INNER %changed\n%s = insertvalue OUTER %a, INNER %either, 1",
    ];
    let bodies = pairs(endings, ["[2 x i32]", "{i32, i32, half}"]).map(|(ending, inner)| {
        let body = format!(
            "%a = load OUTER, PTR %p\n%b = load OUTER, PTR %q\n%inner = extractvalue OUTER %a, 1
            %changed = insertvalue INNER %inner, i32 %k, 0\n{ending}\nstore OUTER %s, PTR %out"
        );
        body.replace("OUTER", "{float, INNER}").replace("INNER", inner)
    });
    mends(SPIRV, &bodies.collect::<Vec<_>>(), "--patterns spirv.pat", VALIDATE);
}

#[test]
fn spirv_switches_keep_their_mask() {
    let (mut bodies, mut masks) = (Vec::new(), Vec::new());
    for bits in [1, 2, 7, 9, 24, 33, 63] {
        let t = format!("i{bits}");
        let from_k = format!("{} i32 %k to {t}", if bits < 32 { "trunc" } else { "sext" });
        for value in [format!("trunc i64 %l to {t}"), from_k, format!("load {t}, PTR %p")] {
            masks.push((1u64 << bits) - 1);
            bodies.push(format!(
                "%x = {value}\nswitch {t} %x, label %done [{t} 0, label %zero {t} -1, label %ones]
                zero:\nstore i32 5, PTR %out\nbr label %done\nones:\nstore i32 6, PTR %q\nbr label %done\ndone:"
            ));
        }
    }
    let assembly = mends(SPIRV, &bodies, "--patterns spirv.pat", &format!("{VALIDATE}; spirv-dis out.spv"));
    let kernels: Vec<_> = assembly.split("= OpFunction ").skip(1).collect();
    assert_eq!(kernels.len(), masks.len());
    for (kernel, mask) in kernels.into_iter().zip(masks) {
        let is_mask = |line: &str| line.contains("OpBitwiseAnd") && line.ends_with(&format!("_{mask}"));
        assert!(kernel.lines().any(is_mask), "no mask {mask} in:\n{kernel}");
    }
}

fn checked_product(op: &str, t: &str, flag: &str) -> String {
    format!(
        "%pair = call {{{t}, {flag}}} @llvm.{op}.with.overflow({t} %a, {t} %b)
        %product = extractvalue {{{t}, {flag}}} %pair, 0\n%overflow = extractvalue {{{t}, {flag}}} %pair, 1"
    )
}

#[test]
fn spirv_overflow_needs_no_extended_multiply() {
    let types = [
        ("i8", "i1"),
        ("i16", "i1"),
        ("i32", "i1"),
        ("i64", "i1"),
        ("<2 x i32>", "<2 x i1>"),
        ("<4 x i64>", "<4 x i1>"),
    ];
    let body = |(op, (t, flag))| {
        format!(
            "%a = load {t}, PTR %p\n%b = load {t}, PTR %q\n{}
            %r = select {flag} %overflow, {t} %a, {t} %product\nstore {t} %r, PTR %out",
            checked_product(op, t, flag)
        )
    };
    let bodies: Vec<_> = pairs(["umul", "smul"], types).map(body).collect();
    let back_end = format!("{VALIDATE}; spirv-dis out.spv -o out.txt; ! grep MulExtended out.txt");
    mends(SPIRV, &bodies, "--patterns spirv.pat --set has_mul_extended=false", &back_end);
    let unsigned: Vec<_> = pairs(["umul"], types).map(body).collect();
    leaves(SPIRV, &unsigned, "--patterns spirv.pat");
}

/// Bodies that compute on each type that SPIR-V lacks, from `%p` and `%q` to `%out`.
fn on_lacked_types() -> Vec<String> {
    let types = ["i1", "i7", "i24", "i40", "<4 x i1>", "<1 x i32>", "<5 x i8>", "<2 x i24>"];
    let operations = [
        "%r = mul T %a, %b",
        "%less = icmp slt T %a, %b\n%r = select FLAGS %less, T %a, T %b",
        "%r = call T @llvm.sadd.sat(T %a, T %b)",
        "%r = call T @llvm.fshl(T %a, T %b, T %a)",
        "%r = call T @llvm.bitreverse(T %a)",
        "br i1 %c, label %more, label %join\nmore:\n%sum = add T %a, %b\nbr label %join
        join:\n%r = phi T [%a, %entry], [%sum, %more]",
        "%slot = alloca {i8, [2 x T]}\n%s = insertvalue {i8, [2 x T]} zeroinitializer, T %b, 1, 1
        store {i8, [2 x T]} %s, ptr %slot\n%at = getelementptr {i8, [2 x T]}, ptr %slot, i32 0, i32 1, i32 1
        %r = load T, ptr %at",
    ];
    let body = |(operation, t): (&str, &str)| {
        let like = |lane: &str| match t.split_once(" x ") {
            Some((lanes, _)) => format!("{lanes} x {lane}>"),
            None => lane.to_owned(),
        };
        let (wide, operation) = (like("i64"), operation.replace("FLAGS", &like("i1")).replace('T', t));
        format!(
            "%x = load {wide}, PTR %p, align 8\n%a = trunc {wide} %x to {t}
            %y = load {wide}, PTR %q, align 8\n%b = trunc {wide} %y to {t}
            {operation}\n%z = sext {t} %r to {wide}\nstore {wide} %z, PTR %out, align 8"
        )
    };
    pairs(operations, types).map(body).collect()
}

#[test]
fn spirv_compiles_the_types_that_it_lacks() {
    let back_end = format!("{VALIDATE}; ! grep -E 'i(7|24|40)\\b|<[15] x' $IR");
    mends(SPIRV, &on_lacked_types(), "--patterns spirv.pat", &back_end);
}

#[test]
fn lacked_types_compute_the_same_once_legalised() {
    let bodies = on_lacked_types();
    let call = |number| {
        format!(
            "define i32 @run{number}(i32 %a, i32 %b, i32 %k, ptr %out) {{
            %x = insertelement <16 x i32> splat (i32 -1234567891), i32 %a, i32 0
            %y = insertelement <16 x i32> splat (i32 987654321), i32 %b, i32 0
            %p = getelementptr i8, ptr %out, i32 64\nstore <16 x i32> %x, ptr %p
            %q = getelementptr i8, ptr %out, i32 128\nstore <16 x i32> %y, ptr %q
            call void @k{number}(ptr %out, ptr %p, ptr %q, i32 %k, i64 0)\nret i32 0\n}}\n"
        )
    };
    let callers: String = (0..bodies.len()).map(call).collect();
    let entries: Vec<_> = (0..bodies.len()).map(|number| format!("run{number}")).collect();
    let sandbox = settled(&module(SPIRV, &bodies), "--patterns spirv.pat");
    let results = |file| {
        let kernels =
            sandbox.succeed(&format!("sed -E '/^target /d; s/spir_kernel | addrspace.1.//g' {file}"));
        Program::link(&[&(kernels + &callers)], &entries).unwrap().run_optimised().unwrap()
    };
    assert_eq!(results("out.ll"), results("in.ll"));
}

/// The prover cannot finish these widths, so the host runs them against Rust's 128-bit product.
#[test]
fn wide_overflow_on_edge_values() {
    let near = |power: u32| [(1i128 << power) - 1, 1 << power, -(1 << power), -(1 << power) - 1];
    let edges: Vec<_> =
        [0, 16, 31, 32, 63].into_iter().flat_map(near).chain([3_037_000_500, 0x1_ffff_ffff]).collect();
    let (mut functions, mut calls, mut wanted) = (String::new(), String::new(), String::new());
    for (op, bits) in pairs(["umul", "smul"], [33, 63, 64]) {
        let t = format!("i{bits}");
        functions += &format!(
            "define void @{op}{bits}({t} %a, {t} %b) {{\n{}\n%digit = select i1 %overflow, i32 49, i32 48
            call i32 @putchar(i32 %digit)\nret void\n}}\n",
            checked_product(op, &t, "i1")
        );
        let signed = |value: i128| value << (128 - bits) >> (128 - bits);
        let read = |value: i128| if op == "smul" { signed(value) } else { value & ((1 << bits) - 1) };
        for (&a, &b) in pairs(&edges, &edges) {
            calls += &format!("call void @{op}{bits}({t} {}, {t} {})\n", signed(a), signed(b));
            wanted.push(if read(a).checked_mul(read(b)).is_some_and(|it| it == read(it)) {
                '0'
            } else {
                '1'
            });
        }
    }
    let module = format!("declare i32 @putchar(i32)\n{functions}define i32 @main() {{\n{calls}ret i32 0\n}}");
    let sandbox = settled(&module, "--patterns spirv.pat --set has_mul_extended=false");
    assert!(!sandbox.read("out.ll").contains("with.overflow"));
    assert_eq!(sandbox.succeed("lli -O0 out.ll"), wanted);
}

#[test]
fn amdgpu_math_on_both_families() {
    let mut bodies = Vec::new();
    for t in ["half", "bfloat", "float", "double", "<3 x float>", "<2 x double>"] {
        let mut add = |op: &str, result: &str, more: &str| {
            bodies.push(math(t, result, &format!("{result} @llvm.{op}({t} %x{more})")));
        };
        words("sin acos tanh exp10 log").for_each(|op| add(op, t, ""));
        words("pow atan2").for_each(|op| add(op, t, &format!(", {t} %y")));
        words("sincos sincospi modf").for_each(|op| add(op, &format!("{{{t}, {t}}}"), ""));
        ["i32 %k", "i64 %l", "i32 14", "i32 15"].iter().for_each(|n| add("powi", t, &format!(", {n}")));
    }
    for cpu in ["gfx90a", "gfx1100"] {
        mends("amdgcn-amd-amdhsa", &bodies, &format!("--target {cpu}.yaml"), &format!("llc -mcpu={cpu} $IR"));
    }
}

#[test]
fn amdgpu_odd_types_and_scopes() {
    let narrowed = |wide: &str, narrow: &str, last: &str| {
        format!(
            "%a = load {wide}, PTR %p\n%x = trunc {wide} %a to {narrow}\n%y = mul {narrow} %x, %x\n{last}"
        )
    };
    let mut bodies = vec![
        narrowed("<4 x i32>", "<4 x i1>", "store <4 x i1> %y, PTR %out"),
        math("i96", "i96", "i96 @llvm.fshr(i96 %x, i96 %y, i96 %y)"),
        math("double", "i200", "i200 @llvm.fptoui.sat(double %x)"),
        math("float", "i128", "i128 @llvm.lround(float %x)"),
        "%v = load atomic <2 x half>, PTR %p acquire, align 4\nstore <2 x half> %v, PTR %out".into(),
        "fence syncscope(\"device\") acquire".into(),
    ];
    for (op, (wide, narrow)) in
        pairs(["zext", "sext"], [("<3 x i32>", "<3 x i24>"), ("<3 x i64>", "<3 x i48>")])
    {
        bodies.push(narrowed(
            wide,
            narrow,
            &format!("%r = {op} {narrow} %y to {wide}\nstore {wide} %r, PTR %out"),
        ));
    }
    for body in bodies {
        mends(
            "amdgcn-amd-amdhsa",
            &[body],
            "--target gfx90a.yaml",
            "llc --disable-symbolication -mcpu=gfx90a $IR",
        );
    }
}

#[test]
fn amdgpu_stack_slots_of_every_kind() {
    let slots = pairs(["i32", "{i8, [4 x double]}, align 64", "i32, i32 %k", "i8, i64 12"], [0, 1, 3]);
    let bodies = slots.map(|(slot, space)| {
        let slot = format!("%slot = alloca {slot}, addrspace({space})");
        let it = format!("ptr addrspace({space}) %slot");
        format!(
            "{slot}\ncall void @llvm.lifetime.start({it})\nstore volatile i8 1, {it}\nstore {it}, PTR %out
            call void @llvm.lifetime.end({it})"
        )
    });
    let back_end = "llc -O0 -mcpu=gfx90a $IR; llc -O2 -mcpu=gfx90a $IR";
    mends("amdgcn-amd-amdhsa", &bodies.collect::<Vec<_>>(), "--patterns amdgpu.pat", back_end);
}
