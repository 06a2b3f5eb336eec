//! Every message about a module, a fact, a target or the command line. Those about the text of a
//! pattern are tested with the language.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const THAW: &str = "rule thaw: freeze(%x) => %x";
const MODULE: &str = "define i32 @f(i32 %x) {\n  %y = freeze i32 %x\n  ret i32 %y\n}\n";

/// What a run prints. It must leave an earlier output as it was.
#[track_caller]
fn failure(rules: &str, module: impl AsRef<[u8]>, more: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("rules.pat", rules).write("in.ll", module).write("out.ll", "earlier");
    let done = sandbox.shell(&format!("gpufix-rewrite --patterns rules.pat in.ll -o out.ll {more}"));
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

#[track_caller]
fn target(yaml: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("gpu.yaml", yaml).write("in.ll", MODULE);
    sandbox.shell("gpufix-rewrite --target gpu.yaml in.ll").to_string()
}

#[track_caller]
fn command(line: &str) -> String {
    let done = Sandbox::new().write("in.ll", MODULE).write("rules.pat", THAW).shell(line).to_string();
    done.lines()
        .filter(|line| !line.contains("gpufix-rewrite [") && !line.contains("<COMMAND>"))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn input_that_is_no_module() {
    assert_snapshot!(failure(THAW, " \r\n", ""), @"");
    assert_snapshot!(failure(THAW, b"\xff\xfed\0e\0", ""), @"");
    assert_snapshot!(failure(THAW, b"\x7fELF\0\0\0", ""), @"");
    assert_snapshot!(failure(THAW, "define i32 @f() {\n  ret i32 %y\n}", ""), @"");
    assert_snapshot!(rule(THAW, "%a = add i32 %b, 1\n%b = add i32 1, 1\nret i32 %a"), @"");
}

#[test]
fn truncated_bitcode() {
    let rewriter = gpufix_rewrite::Rewriter::builder().build().unwrap();
    let whole = rewriter.rewrite("f", MODULE.as_bytes(), Default::default()).unwrap().into_bytes();
    assert_snapshot!(failure(THAW, &whole[..201], ""), @"");
}

#[test]
fn a_module_that_overflows_the_readers_stack() {
    let deep = format!("@g = external global {}i8{}", "[1 x ".repeat(500_000), "]".repeat(500_000));
    assert_snapshot!(failure(THAW, deep, ""), @"");
}

#[test]
fn a_term_that_does_not_fit_the_module() {
    assert_snapshot!(rule("freeze(%x) => @g(%x, %x)", FROZEN), @"");
    assert_snapshot!(rule("freeze(%x) => @variable(%x)", FROZEN), @"");
    assert_snapshot!(rule("freeze(%x) => @llvm.frob(%x)", FROZEN), @"");
    assert_snapshot!(rule("freeze(%x) => @llvm.ptrmask(%x, %x)", FROZEN), @"");
    assert_snapshot!(rule("freeze(%x) => fneg(%x)", FROZEN), @"");
    assert_snapshot!(rule("freeze(%x) => 5000000000", FROZEN), @"");
    assert_snapshot!(rule("freeze(%x) => @k(%x, 1)", FROZEN), @"");
    assert_snapshot!(rule("freeze(%x) => {%x + 1}", FROZEN), @"");
    assert_snapshot!(rule("freeze(%x) => load(address(@absent))", FROZEN), @"");
    assert_snapshot!(rule("load(%p) => load[align = 3](%p)", "%y = load i32, ptr %p\nret i32 %y"), @"");
}

#[test]
fn an_action_that_cannot_be_done() {
    assert_snapshot!(rule("freeze(_) => erase", FROZEN), @"");
    assert_snapshot!(rule("freeze(_) => lanewise", FROZEN), @"");
    assert_snapshot!(rule("freeze(_) => br exit", FROZEN), @"");
    assert_snapshot!(rule("unreachable => br exit; phi 0", "unreachable"), @"");
    assert_snapshot!(rule("_(%x: i32) => erase", "ret i32 %x"), @"");
    let switch = "switch i32 %x, label %a [i32 300, label %a]\na:\nret i32 0";
    assert_snapshot!(rule("switch(%x: i32) => switch(trunc(%x): i8)", switch), @"");
}

#[test]
fn a_rewrite_that_makes_invalid_ir() {
    let rules = "rule fine: freeze(%x) => %x\nrule broken: load(%p) => load[release](%p)";
    let body = "%a = load i32, ptr %p, align 4\n%b = freeze i32 %a\n%d = freeze i32 %b\nret i32 %d";
    assert_snapshot!(rule(rules, body), @"");
}

#[test]
fn rules_that_never_stop() {
    let body = "%y = mul i32 %x, 2\nret i32 %y";
    assert_snapshot!(rule("rule flip: mul(%a, %b) => mul(%b, %a)", body), @"");
    assert_snapshot!(rule("rule grow: mul(%a, %b) => add(mul(%a, %b), mul(%a, %b))", body), @"");
    let rules = "cost mul = 9\nrule down: mul(%x, 2) <=> shl(%x, 1)\nrule up: shl(%x, 1) => mul(%x, 2)";
    assert_snapshot!(rule(rules, body), @"");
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
    assert_snapshot!(failure("rule all: call to fn with @h() => inline", module, ""), @"");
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
    assert_snapshot!(failure(rules, module, ""), @"");
    assert_snapshot!(rule("illegal %v: double \"no double\"", "store double 1.0, ptr %p, align 8\nret i32 0"), @"");
}

#[test]
fn unknown_names() {
    assert_snapshot!(failure("fact wave = 32", MODULE, "--set wav=64"), @"");
    assert_snapshot!(failure("fact wave = 32", MODULE, "--set wave=wide"), @"");
    assert_snapshot!(failure(THAW, MODULE, "--set can_throw=ture"), @"");
    assert_snapshot!(failure(THAW, MODULE, "--disable thw"), @"");
    assert_snapshot!(failure(THAW, MODULE, "--print-after late"), @"");
    assert_snapshot!(failure(THAW, MODULE, "--patterns metal"), @"");
    assert_snapshot!(failure(THAW, MODULE, "--target sm90.yaml"), @"");
}

#[test]
fn bad_targets() {
    assert_snapshot!(target(""), @"");
    assert_snapshot!(target("- metal.pat"), @"");
    assert_snapshot!(target("pattern: [metal.pat]"), @"");
    assert_snapshot!(target("patterns: [metl.pat]"), @"");
    assert_snapshot!(target("patterns: [metal.pat]\nfacts:\n  macos: 14\n  macos: 15"), @"");
    assert_snapshot!(target("patterns: [metal.pat]\nfacts: {macOS: 15}"), @"");
    assert_snapshot!(target("costs: {mul: -1}"), @"");
    assert_snapshot!(target("costs: {mull: 1}"), @"");
}

#[test]
fn files_that_cannot_be_read_or_written() {
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat absent.bc"), @"");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat in.ll -o absent/out.bc"), @"");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat in.ll >/dev/full"), @"");
    assert_snapshot!(command("ulimit -f 0; gpufix-rewrite --patterns rules.pat in.ll -o in.ll || { ls -A; cat in.ll; }"), @"");
    assert_snapshot!(command(r"printf '\xff\xfe' >rules.pat; gpufix-rewrite --patterns rules.pat in.ll"), @"");
}

#[test]
fn bad_usage() {
    assert_snapshot!(command("gpufix-rewrite in.ll"), @"");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat a.bc b.bc"), @"");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat more.pat a.bc"), @"");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat in.ll --depfile d"), @"");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat --out-dir out -"), @"");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat in.ll --set wave"), @"");
}
