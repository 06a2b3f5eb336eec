//! `--validate`, which judges each edit as it was made.

use insta::assert_snapshot;

use crate::sandbox::{BINARY, Sandbox};

const ARITHMETIC: &str = "
define i8 @f(i8 %a, i8 %b) {
  %x = mul i8 %a, 2
  %y = mul i8 %b, 2
  %z = freeze i8 %y
  %w = call i8 @g(i8 %z)
  %sum = add i8 %x, %w
  ret i8 %sum
}
declare i8 @g(i8)
declare i8 @h(i8)
";

const CONTROL: &str = "
define i8 @f(i1 %c, i8 %a, i8 %n, ptr %p) {
entry:
  br i1 %c, label %left, label %join
left:
  %bits = call i8 @llvm.ctlz.i8(i8 %n, i1 false)
  store i16 258, ptr %p, align 2
  br label %join
join:
  %v = phi i8 [ %bits, %left ], [ %a, %entry ]
  ret i8 %v
}
declare i8 @llvm.ctlz.i8(i8, i1)
";

fn validated(rules: &str, module: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("mine.pat", rules).write("in.ll", module);
    let done = sandbox.shell("gpufix-rewrite --patterns mine.pat --validate in.ll -o out.bc");
    assert_eq!(sandbox.path("out.bc").exists(), done.status == Some(0), "{done}");
    done.to_string()
}

/// Each line is the verdict on the one edit of a rule, and the rule.
#[track_caller]
fn check(module: &str, table: &str) {
    for (verdict, rule) in table.lines().filter_map(|line| line.trim().split_once(' ')) {
        let said = validated(&format!("rule r once: {}", rule.trim()), module);
        let wanted = match verdict {
            "proved" => "1 proved, 0 assumed, 0 unknown",
            "unknown" => "0 proved, 0 assumed, 1 unknown",
            _ => "the old code gives",
        };
        assert!(said.contains(wanted), "`{rule}` is not {verdict}:\n{said}");
    }
}

#[test]
fn the_last_line_counts_the_edits() {
    let rules = "rule double: mul(%x, 2) => shl(%x, 1)
rule thaw: freeze(%x) => %x assume \"the target has no poison\"
rule rename: @g(%x) => @h(%x)";
    assert_snapshot!(validated(rules, ARITHMETIC), @r"
    note: in.ll: unknown: an edit by rule `rename` (mine.pat:3), first in @f: `@g` has no `model` at these types
    2 proved, 1 assumed, 1 unknown
    ");
}

#[test]
fn a_refuted_edit_fails_the_run_and_names_the_rule_the_function_and_the_inputs() {
    assert_snapshot!(validated("rule double: mul(%x, 2) => add[nuw](%x, %x)", ARITHMETIC), @r"
    error: an edit by rule `double` (mine.pat:1) is refuted
     --> in.ll: @f, block %0
       | %y = mul i8 %b, 2
       = note: with %b = i8 -128
       = note: the old code gives i8 0 but the new code i8 poison
       = note: 2 of its edits are refuted
    0 proved, 0 assumed, 0 unknown
    [exit 1]
    ");
}

#[test]
fn an_edit_is_judged_with_the_flags_that_were_there() {
    let rule = "mul(%x, 2) => shl[nsw](%x, 1)";
    assert!(validated(rule, ARITHMETIC).contains("the old code gives"));
    assert_snapshot!(validated(rule, &ARITHMETIC.replace("mul", "mul nsw")), @"2 proved, 0 assumed, 0 unknown");
}

#[test]
fn branches_phis_loops_and_memory() {
    check(
        CONTROL,
        "proved  br(%c, ^a, ^b) => br(xor(%c, true), ^b, ^a)
         refuted br(%c, ^a, ^b) => br(%c, ^b, ^a)
         proved  phi(%v): i8 => trunc(phi(zext(%v): i32))
         refuted phi(%v): i8 => zext(phi(trunc(%v): i4))
         proved  @llvm.ctlz(%x, _) => loop(%n = 8, %r = freeze(%x), if(icmp[eq](%r, 0), %n, again(sub(%n, 1), lshr(%r, 1))))
         refuted @llvm.ctlz(%x, _) => loop(%n = 7, %r = freeze(%x), if(icmp[eq](%r, 0), %n, again(sub(%n, 1), lshr(%r, 1))))
         proved  store(258: i16, %p) => store(2: i8, %p); store(1: i8, getelementptr[type = i8](%p, 1))
         refuted store(258: i16, %p) => store(1: i8, %p); store(2: i8, getelementptr[type = i8](%p, 1))
         refuted store(%v, %p) => store[align = 4](%v, %p)
         unknown store(%v, %p) => store[volatile](%v, %p)",
    );
}

#[test]
fn an_alignment_can_follow_from_the_address() {
    let module = |offset: u32| {
        format!(
            "define void @f() {{
               %slot = alloca [16 x i8], align 8
               %p = getelementptr i8, ptr %slot, i64 {offset}
               store i16 1, ptr %p, align 1
               ret void
             }}"
        )
    };
    check(&module(4), "proved  store(%v, %p) => store[align = 4](%v, %p)");
    check(&module(6), "refuted store(%v, %p) => store[align = 4](%v, %p)");
}

#[test]
fn the_output_is_that_of_a_plain_run() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.pat", "mul(%x, 2) => shl(%x, 1)").write("in.ll", ARITHMETIC);
    sandbox.succeed(
        "gpufix-rewrite --patterns mine.pat in.ll -o plain.bc
         gpufix-rewrite --patterns mine.pat in.ll -o validated.bc --validate
         cmp plain.bc validated.bc",
    );
}

/// A script in z3's place counts its starts, of which each question that is not trivial has one.
#[test]
fn equal_edits_are_asked_about_once_in_a_whole_batch() {
    let sandbox = Sandbox::new();
    let z3 = sandbox.succeed("command -v z3");
    sandbox.write("bin/z3", format!("#!/bin/sh\necho >>starts\nexec '{}' \"$@\"\n", z3.trim()));
    sandbox.write("mine.pat", "mul(%x, 2) => shl(%x, 1)").write("a.ll", ARITHMETIC).write("b.ll", ARITHMETIC);
    sandbox.write("one.ll", ARITHMETIC.replacen("mul", "add", 1)).succeed("chmod +x bin/z3");
    let run = |inputs: &str| {
        let line = "gpufix-rewrite --patterns mine.pat --validate -j1 --out-dir out";
        let said = sandbox.shell(&format!("rm -f starts; PATH=$PWD/bin:$PATH {line} {inputs}")).stderr;
        (said.lines().last().unwrap().to_owned(), sandbox.read("starts").len())
    };
    let (one, four) = (run("one.ll"), run("a.ll b.ll"));
    assert_eq!([one.0, four.0], ["1 proved, 0 assumed, 0 unknown", "4 proved, 0 assumed, 0 unknown"]);
    assert_eq!(one.1, four.1);
}

#[test]
fn a_test_whose_snapshot_holds_a_wrong_edit_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("tests/f.ll", format!("; TEST: --patterns mine.pat{ARITHMETIC}"));
    sandbox.write("mine.pat", "mul(%x, 2) => shl(%x, 1)").succeed("gpufix-rewrite test --bless");
    assert_snapshot!(sandbox.shell("gpufix-rewrite test --validate"), @r"
    1 passed, 0 failed; 1 of 1 rules fired
    2 proved, 0 assumed, 0 unknown
    ");
    sandbox.write("mine.pat", "rule wrong: mul(%x, 2) => shl[nuw](%x, 1)");
    sandbox.succeed("gpufix-rewrite test --bless; gpufix-rewrite test");
    let done = sandbox.shell("gpufix-rewrite test --validate");
    assert!(done.status == Some(1) && done.to_string().contains("`wrong`"), "{done}");
}

#[test]
fn without_z3() {
    let sandbox = Sandbox::new();
    let line = format!("PATH=. '{BINARY}' --patterns exits.pat --validate in.ll -S");
    assert_snapshot!(sandbox.write("in.ll", ARITHMETIC).shell(&line), @r"
    error: proofs need the z3 solver, which is not on the PATH
       = help: install it with `apt-get install z3`, `brew install z3` or `conda install -c conda-forge z3`
    [exit 1]
    ");
}
