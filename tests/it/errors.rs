//! Every message about a module or a name. Those about the text of a pattern are tested with the language.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

pub(crate) const THAW: &str = "rule thaw: freeze(%x) => %x";
pub(crate) const MODULE: &str = "define i32 @f(i32 %x) {\n  %y = freeze i32 %x\n  ret i32 %y\n}\n";

/// What a run prints. It must leave an earlier output as it was.
#[track_caller]
fn failure(rules: &str, module: impl AsRef<[u8]>, more: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("rules.pat", rules).write("in.ll", module).write("out.ll", "earlier");
    let done = sandbox.rewrite(&format!("--patterns rules.pat in.ll -o out.ll {more}"));
    assert_eq!(sandbox.read("out.ll"), "earlier", "{done}");
    let (major, _, _) = lowering::llvm_version();
    done.to_string().replace(&format!("LLVM {major}"), "LLVM N")
}

#[track_caller]
fn rule(rules: &str, body: &str) -> String {
    let declarations = "declare i32 @g(i32)\ndeclare void @h()\n@variable = global i32 0";
    failure(
        rules,
        format!("{declarations}\ndefine i32 @f(i32 %x, i1 %c, ptr %p) {{\nentry:\n{body}\n}}\n"),
        "",
    )
}

const FROZEN: &str = "%y = freeze i32 %x\nret i32 %y";

#[test]
fn input_that_is_no_module() {
    assert_snapshot!(failure(THAW, " \r\n", ""), @r"
    error: in.ll: the file is empty
    [exit 1]
    ");
    assert_snapshot!(failure(THAW, b"\xff\xfed\0e\0", ""), @r"
    error: in.ll: the file is saved as UTF-16; save it as UTF-8
    [exit 1]
    ");
    assert_snapshot!(failure(THAW, b"\x7fELF\0\0\0", ""), @r"
    error: in.ll: this is neither LLVM bitcode nor text
    [exit 1]
    ");
    assert_snapshot!(failure(THAW, "define i32 @f() {\n  ret i32 %y\n}", ""), @r"
    error: in.ll: the text is not valid LLVM N IR
       | in.ll:2:11: error: use of undefined value '%y'
       |   ret i32 %y
       |           ^
    [exit 1]
    ");
    assert_snapshot!(rule(THAW, "%a = add i32 %b, 1\n%b = add i32 1, 1\nret i32 %a"), @r"
    error: in.ll: the module fails LLVM's verifier
       | in @f: Instruction does not dominate all uses!
       |   %b = add i32 1, 1
       |   %a = add i32 %b, 1
    [exit 1]
    ");
}

#[test]
fn truncated_bitcode() {
    let rewriter = gpufix_rewrite::Rewriter::builder().build().unwrap();
    let whole = rewriter.rewrite("f", MODULE.as_bytes(), Default::default()).unwrap().into_bytes();
    assert_snapshot!(failure(THAW, &whole[..201], ""), @r"
    error: in.ll: the bitcode is truncated or damaged: Invalid bitcode signature
    [exit 1]
    ");
}

#[test]
fn a_module_that_overflows_the_readers_stack() {
    let deep = format!("@g = external global {}i8{}", "[1 x ".repeat(500_000), "]".repeat(500_000));
    assert_snapshot!(failure(THAW, deep, ""), @r"
    error: in.ll: LLVM crashed on this input; it is most likely damaged, or nested too deeply
    [exit 1]
    ");
}

#[test]
fn a_term_that_does_not_fit_the_module() {
    assert_snapshot!(rule("freeze(%x) => @g(%x, %x)", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: the module has `@g` with the type `i32 (i32)`, but this call needs `i32 (i32, i32)`
     --> rules.pat:1:15
      |
    1 | freeze(%x) => @g(%x, %x)
      |               ^^^^^^^^^^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("freeze(%x) => @variable(%x)", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: `@variable` is not a function in this module
     --> rules.pat:1:15
      |
    1 | freeze(%x) => @variable(%x)
      |               ^^^^^^^^^^^^^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("freeze(%x) => @llvm.frob(%x)", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: LLVM N has no intrinsic `@llvm.frob`
     --> rules.pat:1:15
      |
    1 | freeze(%x) => @llvm.frob(%x)
      |               ^^^^^^^^^^^^^^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("freeze(%x) => @llvm.sdiv.fix(%x, %x, 40)", FROZEN), @r"
    error: the rule at rules.pat:1 made invalid IR
       | in @f: the scale of s[mul|div]_fix[_sat] must be less than the width of the operands
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("freeze(%x) => fneg(%x)", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: mismatched types: expected a floating-point value, found `i32`
     --> rules.pat:1:15
      |
    1 | freeze(%x) => fneg(%x)
      |               ^^^^^^^^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("freeze(%x) => 5000000000", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: mismatched types: `5000000000` does not fit in `i32`
     --> rules.pat:1:15
      |
    1 | freeze(%x) => 5000000000
      |               ^^^^^^^^^^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("freeze(%x) => @k(%x, 1)", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: cannot infer the type of this; write it after a colon, as in `0: i32`
     --> rules.pat:1:22
      |
    1 | freeze(%x) => @k(%x, 1)
      |                      ^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("freeze(%x) => {%x + 1}", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: this has no value here
     --> rules.pat:1:15
      |
    1 | freeze(%x) => {%x + 1}
      |               ^^^^^^^^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("freeze(%x) => load(address(@absent))", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: the module has nothing called `absent`
     --> rules.pat:1:20
      |
    1 | freeze(%x) => load(address(@absent))
      |                    ^^^^^^^^^^^^^^^^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("load(%p) => load[align = 3](%p)", "%y = load i32, ptr %p\nret i32 %y"), @r"
    error: the rule at rules.pat:1 cannot be applied: an alignment is a power of two up to 2^32, not 3
     --> rules.pat:1:13
      |
    1 | load(%p) => load[align = 3](%p)
      |             ^^^^^^^^^^^^^^^^^^^
     --> in.ll: @f, block %entry
       | %y = load i32, ptr %p, align 4
    [exit 1]
    ");
}

#[test]
fn an_action_that_cannot_be_done() {
    assert_snapshot!(rule("freeze(_) => erase", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: the value of the root is still used, so something must take its place
     --> rules.pat:1:14
      |
    1 | freeze(_) => erase
      |              ^^^^^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("freeze(_) => lanewise", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: `lanewise` needs a vector of fixed length, and this has none
     --> rules.pat:1:14
      |
    1 | freeze(_) => lanewise
      |              ^^^^^^^^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("freeze(_) => br exit", FROZEN), @r"
    error: the rule at rules.pat:1 cannot be applied: the function returns `i32`, so `br exit` needs a `phi VALUE`
     --> rules.pat:1:14
      |
    1 | freeze(_) => br exit
      |              ^^^^^^^
     --> in.ll: @f, block %entry
       | %y = freeze i32 %x
    [exit 1]
    ");
    assert_snapshot!(rule("unreachable => br exit; phi 0", "unreachable"), @r"
    error: the rule at rules.pat:1 cannot be applied: the function has no `ret` for `br exit` to go to; add `in fn with ret`
     --> rules.pat:1:16
      |
    1 | unreachable => br exit; phi 0
      |                ^^^^^^^^^^^^^^
     --> in.ll: @f, block %entry
       | unreachable
    [exit 1]
    ");
    assert_snapshot!(rule("_(%x: i32) => erase", "ret i32 %x"), @r"
    error: the rule at rules.pat:1 cannot be applied: this leaves the block without a terminator
     --> rules.pat:1:15
      |
    1 | _(%x: i32) => erase
      |               ^^^^^
     --> in.ll: @f, block %entry
       | ret i32 %x
    [exit 1]
    ");
    let switch = "switch i32 %x, label %a [i32 300, label %a]\na:\nret i32 0";
    assert_snapshot!(rule("switch(%x: i32) => switch(trunc(%x): i8)", switch), @r"
    error: the rule at rules.pat:1 cannot be applied: the case 300 does not fit in `i8`
     --> rules.pat:1:20
      |
    1 | switch(%x: i32) => switch(trunc(%x): i8)
      |                    ^^^^^^^^^^^^^^^^^^^^^
     --> in.ll: @f, block %entry
       | switch i32 %x, label %a [ i32 300, label %a ]
    [exit 1]
    ");
}

#[test]
fn a_rewrite_that_makes_invalid_ir() {
    let rules = "rule fine: freeze(%x) => %x\nrule broken: load(%p): i32 => zext(@llvm.bswap(load(%p): i8))";
    let body = "%a = load i32, ptr %p, align 4\n%b = freeze i32 %a\n%d = freeze i32 %b\nret i32 %d";
    assert_snapshot!(rule(rules, body), @r"
    error: rule `broken` (rules.pat:2) made invalid IR
       | in @f: bswap must be an even number of bytes
       |   %1 = call i8 @llvm.bswap.i8(i8 %0)
     --> in.ll: @f, block %entry
       | %a = load i32, ptr %p, align 4
    [exit 1]
    ");
}

#[test]
fn rules_that_never_stop() {
    let body = "%y = mul i32 %x, 2\nret i32 %y";
    assert_snapshot!(rule("rule flip: mul(%a, %b) => mul(%b, %a)", body), @r"
    error: in.ll: the rules never stop rewriting @f
       = note: the last to fire: rule `flip` (rules.pat:1)
       = help: a rule must not match what it builds; put rules that undo each other in different stages
    [exit 1]
    ");
    assert_snapshot!(rule("rule grow: mul(%a, %b) => add(mul(%a, %b), mul(%a, %b))", body), @r"
    error: in.ll: the rules never stop rewriting @f
       = note: the last to fire: rule `grow` (rules.pat:1)
       = help: a rule must not match what it builds; put rules that undo each other in different stages
    [exit 1]
    ");
    let rules = "cost mul = 9\nrule down: mul(%x, 2) <=> shl(%x, 1)\nrule up: shl(%x, 1) => mul(%x, 2)";
    assert_snapshot!(rule(rules, body), @r"
    error: in.ll: the rules never stop rewriting @f
       = note: the last to fire: rule `down` (rules.pat:2), rule `up` (rules.pat:3)
       = help: a rule must not match what it builds; put rules that undo each other in different stages
    [exit 1]
    ");
}

#[test]
fn inlining_that_explodes() {
    let level = |n| {
        format!("define void @f{n}() {{\n{}ret void\n}}\n", format!("call void @f{}()\n", n - 1).repeat(1000))
    };
    let module = format!(
        "declare void @h()\ndefine void @f0() {{\ncall void @h()\nret void\n}}\n{}{}",
        level(1),
        level(2)
    );
    assert_snapshot!(failure("rule all: call to fn with @h() => inline", module, ""), @r"
    error: in.ll: inlining into @f2 grows the module past 520110 instructions
       = note: the calls are inlined by rule `all` (rules.pat:1)
    [exit 1]
    ");
}

#[test]
fn illegal_operations() {
    let module = r#"
define float @wave(float %x) !dbg !3 {
  %y = frem float %x, 2.0, !dbg !6
  ret float %y
}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "wave.c", directory: "")
!3 = distinct !DISubprogram(name: "wave", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "phase", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!5 = !DILocation(line: 20, column: 3, scope: !3)
!6 = !DILocation(line: 7, column: 12, scope: !4, inlinedAt: !5)
"#;
    let rules = "illegal no_frem: frem \"there is no remainder\"\nwarn ret(_: float) \"floats are slow\"";
    assert_snapshot!(failure(rules, module, ""), @r"
    error: there is no remainder
     --> in.ll: @wave, block %0
       | %y = frem float %x, 2.000000e+00, !dbg !4
       = at wave.c:7:12, in `phase`
       = inlined at wave.c:20:3, in `wave`
       = note: reported by rule `no_frem` (rules.pat:1)

    warning: floats are slow
     --> in.ll: @wave, block %0
       | ret float %y
       = note: reported by the rule at rules.pat:2
    [exit 1]
    ");
    assert_snapshot!(rule("illegal %v: double \"no double\"", "store double 1.0, ptr %p, align 8\nret i32 0"), @r"
    error: no double
     --> in.ll: @f, block %entry
       | store double 1.000000e+00, ptr %p, align 8
       = note: reported by the rule at rules.pat:1
    [exit 1]
    ");
}

#[test]
fn unknown_names() {
    assert_snapshot!(failure("fact wave = 32", MODULE, "--set wav=64"), @r"
    error: unknown fact `wav`
       = help: did you mean `wave`?
    [exit 1]
    ");
    assert_snapshot!(failure("fact wave = 32", MODULE, "--set wave=wide"), @r"
    error: the fact `wave` is an integer, not `wide`
       = help: its default is 32, at rules.pat:1
    [exit 1]
    ");
    assert_snapshot!(failure(THAW, MODULE, "--set can_throw=ture"), @r"
    error: the fact `can_throw` is `true` or `false`, not `ture`
       = help: did you mean `true`?
    [exit 1]
    ");
    assert_snapshot!(failure(THAW, MODULE, "--disable thw"), @r"
    error: unknown rule `thw`
       = help: did you mean `thaw`?
    [exit 1]
    ");
    assert_snapshot!(failure(THAW, MODULE, "--print-after late"), @r"
    error: unknown stage `late`
       = help: the known ones are `rules.pat`
    [exit 1]
    ");
    assert_snapshot!(failure(THAW, MODULE, "--patterns metal"), @r"
    error: cannot find `metal`
       = help: did you mean `metal.pat`?
    [exit 1]
    ");
    assert_snapshot!(failure(THAW, MODULE, "--target sm90.yaml"), @r"
    error: cannot find `sm90.yaml`
       = help: did you mean `sm_90.yaml`?
    [exit 1]
    ");
}

#[test]
fn a_refusal_quotes_the_input() {
    let rules = "rule sign: fneg(%x: fp128) => bitcast(xor(bitcast(%x): i128, {1 << 127}))
rule order: fcmp[oeq](%x: fp128, %y) => icmp[eq](bitcast(%x): i128, bitcast(%y))
rule high: @g(%x: i32) => trunc(lshr(mul(zext(%x): i128, 12345), 32))
illegal no_i128: %v: i128 \"there is no i128\"\nillegal no_fp128: %v: fp128 \"there is no fp128\"";
    let quad =
        "%q = load fp128, ptr %p\n%n = fneg fp128 %q\n%e = fcmp oeq fp128 %n, %q\n%r = zext i1 %e to i32";
    assert_snapshot!(rule(rules, &format!("{quad}\nret i32 %r")), @r"
    error: there is no fp128
     --> in.ll: @f, block %entry
       | %q = load fp128, ptr %p, align 16
     --> in.ll: @f, block %entry
       | %n = fneg fp128 %q
     --> in.ll: @f, block %entry
       | %e = fcmp oeq fp128 %n, %q
       = note: reported by rule `no_fp128` (rules.pat:5), after rule `sign` (rules.pat:1), rule `order` (rules.pat:2)
    [exit 1]
    ");
    assert_snapshot!(rule(rules, "%r = call i32 @g(i32 %x)\nret i32 %r"), @r"
    error: there is no i128
     --> in.ll: @f, block %entry
       | %r = call i32 @g(i32 %x)
       = note: reported by rule `no_i128` (rules.pat:4), after rule `high` (rules.pat:3)
    [exit 1]
    ");
}
