//! `prove` as a command. The prover's own tests cover the verdicts.

use insta::assert_snapshot;

use crate::sandbox::{BINARY, Sandbox};

#[test]
fn each_rule_gets_a_line_and_a_refutation_fails() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine.pat",
        "rule halve: udiv(%x: i32, 2) => lshr(%x, 1)
rule bump: add(%x: i8, 1) => add[nsw](%x, 1)
rule thaw: freeze(%x) => %x assume \"the target has no poison\"
unreachable => ret undef
illegal fdiv \"no division\"
",
    );
    assert_snapshot!(sandbox.shell("gpufix-rewrite prove mine.pat"), @r"
    halve: proved
    bump: refuted: with %x = i8 127, the left side gives i8 -128 but the right side i8 poison
    thaw: assumed: the target has no poison
    mine.pat:4: proved
    [exit 1]
    ");
    assert_snapshot!(sandbox.shell("gpufix-rewrite prove mine.pat mine.pat --rule halve"), @"halve: proved");
    assert_snapshot!(sandbox.shell("gpufix-rewrite prove mine.pat --rule halv"), @r"
    error: unknown rule `halv`
       = help: did you mean `halve`?
    [exit 1]
    ");
}

#[test]
fn the_guard_of_an_import_narrows_the_facts() {
    let sandbox = Sandbox::new();
    sandbox.write("lib/lane.pat", "fact wave = 32\nrule lane: urem(%x: i32, wave) => and(%x, {wave - 1})\n");
    sandbox.write("mine.pat", "import \"lane.pat\" where wave == 32 || wave == 64\n");
    assert_snapshot!(sandbox.shell("gpufix-rewrite prove -I lib mine.pat"), @"lane: proved");
    assert!(sandbox.shell("gpufix-rewrite prove lib/lane.pat").stdout.starts_with("lane: refuted"));
}

#[test]
fn a_low_limit_proves_nothing_false() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.pat", "rule r: sdiv(%x: i32, 8) => ashr(%x, 3)\n");
    assert_snapshot!(sandbox.shell("gpufix-rewrite prove --limit 1 mine.pat"), @"r: unknown: z3 could not finish it");
}

#[test]
fn assumed_rules_are_tried_on_request_and_never_fail() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine.pat",
        r#"rule halve: udiv(%x: i32, 2) => lshr(%x, 1) assume "it looks right"
rule bump: add(%x: i8, 1) => add[nsw](%x, 1) assume "no sum overflows"
rule guess: @f() => @g() assume "they are the same"
"#,
    );
    assert_snapshot!(sandbox.shell("gpufix-rewrite prove --try-assumed mine.pat"), @r"
    halve: assumed: it looks right; when tried, proved
    bump: assumed: no sum overflows; when tried, refuted: with %x = i8 127, the left side gives i8 -128 but the right side i8 poison
    guess: assumed: they are the same; when tried, unknown: `@f` has no `model` at these types
    ");
}

/// The first rule takes longest, and each of the others has many counterexamples.
#[test]
fn the_output_does_not_depend_on_the_jobs() {
    let sandbox = Sandbox::new();
    let wrong = (3..9).map(|n| format!("rule r{n}: mul(%x: i32, add(%y, {n})) => mul(%x, %y)\n"));
    sandbox.write(
        "mine.pat",
        format!("rule r2: add(%x, %y) => sub(%x, sub(0, %y))\n{}", wrong.collect::<String>()),
    );
    let [one, many] =
        [1, 7].map(|jobs| sandbox.shell(&format!("gpufix-rewrite prove -j{jobs} mine.pat")).stdout);
    assert_eq!(one, many);
    let names: Vec<_> = one.lines().map(|line| &line[..2]).collect();
    assert_eq!(names, ["r2", "r3", "r4", "r5", "r6", "r7", "r8"]);
    assert!(one.ends_with(&sandbox.shell("gpufix-rewrite prove mine.pat --rule r8").stdout));
}

#[test]
fn without_z3() {
    assert_snapshot!(Sandbox::new().shell(&format!("PATH=. '{BINARY}' prove spirv.pat")), @r"
    error: proofs need the z3 solver, which is not on the PATH
       = help: install it with `apt-get install z3`, `brew install z3` or `conda install -c conda-forge z3`
    [exit 1]
    ");
}
