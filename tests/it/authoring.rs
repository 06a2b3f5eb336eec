//! `--explain`, `--diff`, `--stats`, `--print-after`, `--disable`, `--fuel` and `--verify-each`.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const KERNEL: &str = "\
define internal i32 @helper(i32 %x) {
entry:
  %h = freeze i32 %x
  ret i32 %h
}

define i32 @kernel(i32 %x, i64 %w) {
entry:
  %a = add nuw i32 %x, 1
  %b = sub i32 %a, %x
  %m = mul i32 %b, 2
  %t = mul i64 %w, 3
  %u = mul i64 %t, 3
  %c = icmp slt i64 %u, 7
  %r = call i32 @helper(i32 %m)
  %s = select i1 %c, i32 %r, i32 0
  ret i32 %s
}
";

fn run_on(input: &str, rules: &str, options: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("k.ll", input).write("r.pat", rules).write("thaw.pat", "rule r: freeze(%x) => %x");
    sandbox.rewrite(&format!("--patterns r.pat k.ll -o out.ll {options}")).to_string()
}

fn run(rules: &str, options: &str) -> String {
    run_on(KERNEL, rules, options)
}

/// A snapshot for each set of rules, of why `r` does not fire.
macro_rules! explains {
    ($($name:ident: $rules:literal,)*) => {$(
        #[test]
        fn $name() {
            assert_snapshot!(None::<&str>, run($rules, "--explain r"), $rules);
        }
    )*};
}

explains! {
    missing_flag: "# They cancel.\nrule r: sub(add[nsw](%x, %y), %x) => %y",
    other_type: "rule r: mul(%x: i16, 3) => %x",
    other_predicate: "rule r: icmp[ult](%x, 7) => true",
    false_fact: "fact wave = 32\nrule r: freeze(%x) where wave == 64 => %x",
    nearest_first: "rule r: mul(%x: T, 3) where bits(T) < 32 => %x",
    out_of_scope: "rule r: freeze(%x) in kernel => %x",
    closed_import: "fact old = false\nimport \"thaw.pat\" where old",
    table: "rule r for op in (add, sub), T in (i8, i16): {op}(%x: T, 1) => %x",
    more_specific_rule: "rule r: sub(%a, _) => %a\nrule cancel: sub(add(%x, %y), %x) => %y",
    rewritten_after_a_miss: "rule r: add[nsw](%x, 1) => %x\nrule plain: add(%x, 1) => @next(%x)",
    swallowed: "rule r: add(%x, 1) => @next(%x)\nrule cancel: sub(add(%x, %y), %x) => %y",
    built_too_late: "rule r: shl(%x, 1) => add(%x, %x)\nstage later\nmul(%x, 2) => shl(%x, 1)",
    misspelled_callee: "rule r: @helpr(%x) => %x",
    nothing_near: "rule r: udiv(%x, 1) => %x",
    dearer_form: "cost shl = 4\nrule r: mul(%x, 2) <=> shl(%x, 1)",
    illegal_form: "cost mul = 9\nillegal shl \"no shifts\"\nrule r: mul(%x, 2) <=> shl(%x, 1)",
}

#[test]
fn two_rules_are_explained_at_one_root() {
    let rules = "rule a: freeze(%x: i8) => %x\nrule b: freeze(%x) in kernel => %x\nfreeze(%x) => %x";
    assert_snapshot!(run(rules, "--explain a --explain b --explain r.pat:3 --disable r.pat:3"));
}

#[test]
fn explaining_leaves_the_output_as_it_is() {
    let sandbox = Sandbox::new();
    let rules =
        "rule r: mul(%x: i32, 2) <=> @llvm.smin(@llvm.smax(%x, 1), 2)\nstage two\nrule s: freeze(%x) => %x";
    sandbox.write("k.ll", KERNEL).write("r.pat", rules);
    let output = |options| sandbox.succeed(&format!("gpufix-rewrite --patterns r.pat k.ll -S {options}"));
    assert_eq!(output("--explain r --explain s"), output(""));
}

const TWO_STAGES: &str =
    "rule thaw: freeze(%x) => %x\nstage two\nrule triple: mul(%x, 3) => add(%x, shl(%x, 1))";

#[test]
fn diff_and_stats() {
    assert_snapshot!(run(TWO_STAGES, "--diff --stats"));
}

#[test]
fn a_diff_keeps_the_numbers_of_unnamed_values() {
    let input = "define i32 @f(i32 %0, i1 %1) {
  %3 = freeze i32 %0
  %4 = mul i32 %3, 3
  br i1 %1, label %5, label %7
5:
  %6 = xor i32 %4, 1, !note !0
  br label %7
7:
  %8 = phi i32 [ %6, %5 ], [ %4, %2 ]
  %9 = xor i32 %8, 2
  ret i32 %9
}
!0 = !{}
";
    assert_snapshot!(run_on(input, &TWO_STAGES.replace("shl(%x, 1)", "shl(add(%x, 0), 1)"), "--diff"));
}

#[test]
fn print_after() {
    assert_snapshot!(run(TWO_STAGES, "--print-after r.pat"));
}

#[test]
fn fuel_and_disable() {
    assert_snapshot!(run(TWO_STAGES, "--disable thaw --fuel 1 --stats --explain triple"));
}

#[test]
fn unknown_names() {
    let options = ["--explain thaww", "--disable tripel", "--print-after tow"];
    assert_snapshot!(options.map(|options| run(TWO_STAGES, options)).join("\n"));
}

#[test]
fn invalid_ir_is_blamed_on_its_rule() {
    let rules = "rule thaw: freeze(%x) => %x\nrule bad: mul(%x, 2) => @llvm.smul.fix(%x, %x, 99)";
    assert_snapshot!(run(rules, ""));
    let hidden = format!("{rules}\nstage later\n@llvm.smul.fix(%x, ..) => %x");
    let sandbox = Sandbox::new();
    sandbox.write("k.ll", KERNEL).write("r.pat", hidden);
    let line = "gpufix-rewrite --patterns r.pat k.ll -o out.ll";
    assert_eq!(sandbox.shell(line).to_string(), "");
    assert_eq!(sandbox.shell(&format!("{line} --verify-each")).to_string(), run(rules, ""));
}

#[test]
fn the_tools_name_symbols() {
    let rules = "rule widen: param(%x): i8 => trunc(param(zext(%x): i32))
rule fixed: global => global[constant]
warn narrow: result: i8 \"a narrow result\"";
    let module = "@g = global i8 0
        define internal i8 @f(i8 %x) { ret i8 %x }
        define i8 @exported(i8 %y) {
            %r = call i8 @f(i8 %y)
            ret i8 %r
        }";
    let sandbox = Sandbox::new();
    sandbox.write("r.pat", rules).write("k.ll", module);
    assert_snapshot!(sandbox.rewrite("--patterns r.pat k.ll -o out.ll --stats --diff"), @r#"
    --- k.ll
    +++ k.ll (rewritten)
    @@ -1,13 +1,15 @@
     ; ModuleID = 'k.ll'
     source_filename = "k.ll"
     
    -@g = global i8 0
    +@g = constant i8 0
     
    -define internal i8 @f(i8 %x) {
    -  ret i8 %x
    +define internal i8 @f(i32 %x) {
    +  %x1 = trunc i32 %x to i8
    +  ret i8 %x1
     }
     
     define i8 @exported(i8 %y) {
    -  %r = call i8 @f(i8 %y)
    +  %0 = zext i8 %y to i32
    +  %r = call i8 @f(i32 %0)
       ret i8 %r
     }

           1  widen
           1  fixed
           2  in all, in k.ll

    warning: a narrow result
     --> k.ll: @f
       | the result, of type i8
     --> k.ll: @exported
       | the result, of type i8
       = note: reported by rule `narrow` (r.pat:3)
    "#);
    assert_snapshot!(sandbox.rewrite("--patterns r.pat k.ll -o out.ll --fuel 1 --explain widen"), @r"
    note: rule `widen` (r.pat:1) did not fire in k.ll

    note: `widen` missed: it matches, but the fuel ran out
     --> k.ll: @f
       | i8 %x
     --> r.pat:1:1
      |
    1 | rule widen: param(%x): i8 => trunc(param(zext(%x): i32))
      | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^

    note: `widen` missed: the function is a kernel, so what is passed is not known
     --> k.ll: @exported
       | i8 %y
     --> r.pat:1:13
      |
    1 | rule widen: param(%x): i8 => trunc(param(zext(%x): i32))
      |             ^^^^^^^^^

    warning: k.ll: the fuel ran out; the last rewrite was by rule `fixed` (r.pat:2)

    warning: a narrow result
     --> k.ll: @f
       | the result, of type i8
     --> k.ll: @exported
       | the result, of type i8
       = note: reported by rule `narrow` (r.pat:3)
    ");
}
