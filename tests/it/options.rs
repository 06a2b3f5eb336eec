//! Options that choose what runs, and options that only watch.

use gpufix_rewrite::{Format, Rewriter};
use insta::assert_snapshot;

use crate::sandbox::{Sandbox, project};

const STAGES: &str = "\
stage first
rule ab: @a() => @b()
stage second
rule bc: @b() => @c()
stage third
rule cd: @c() => @d()
illegal @a \"no a\"
illegal @b \"no b\"
";

const CALL: &str = "declare void @a()\ndefine void @f() {\n  call void @a()\n  ret void\n}\n";

fn staged(arguments: &str) -> String {
    let line = format!("gpufix-rewrite --patterns r.pat in.ll -S {arguments} | grep -o 'call.*'");
    Sandbox::new().write("r.pat", STAGES).write("in.ll", CALL).shell(&line).to_string()
}

#[test]
fn only_the_named_stages_run_and_in_their_usual_order() {
    assert_eq!(staged(""), "call void @d()\n");
    assert_eq!(staged("--stage first"), "call void @b()\n");
    assert_eq!(staged("--stage second"), "call void @a()\n");
    assert_eq!(staged("--stage second --stage first --stage second"), "call void @c()\n");
}

#[test]
fn legality_is_checked_with_the_last_stage() {
    assert_snapshot!(staged("--stage first --stage third"), @r"
    error: no a
     --> in.ll: @f, block %0
       | call void @a()
       = note: reported by the rule at r.pat:7, after rule `ab` (r.pat:2)
    [exit 1]
    ");
}

#[test]
fn an_unknown_stage_is_an_error() {
    assert_snapshot!(staged("--stage secnod"), @r"
    error: unknown stage `secnod`
       = help: did you mean `second`?
    [exit 1]
    ");
}

#[test]
fn the_library_and_a_snapshot_test_choose_stages_too() {
    let builder = Rewriter::builder().pattern_text("r.pat", STAGES).stage("first").kernel("f*");
    let output = builder.build().unwrap().rewrite("in.ll", CALL.as_bytes(), Format::Text).unwrap();
    assert_eq!(output.fired(), [("ab".to_string(), 1)]);

    let sandbox = Sandbox::new();
    let test = format!("; TEST: --patterns r.pat --stage first --kernel 'f*' --kernel ''\n{CALL}");
    sandbox.write("r.pat", STAGES).write("in.ll", test).succeed("gpufix-rewrite test --bless in.ll");
    assert!(sandbox.read("in.ll.snap").contains("+  call void @b()"));
}

#[test]
fn the_search_for_a_culprit_keeps_to_the_named_stages() {
    let rules =
        "stage first\nfreeze(%x) => %x\nstage second\nrule bad: freeze(%x) => @llvm.abs(%x, @y(): i1)";
    let sandbox = Sandbox::new();
    sandbox.write("r.pat", rules).write("in.ll", crate::errors::MODULE);
    let said = sandbox.shell("gpufix-rewrite --patterns r.pat --stage second in.ll").stderr;
    assert!(said.starts_with("error: rule `bad`"), "{said}");
}

#[test]
fn watching_a_run_changes_no_byte_of_its_output_or_its_report() {
    let inputs = ["bfloat", "chains", "exits", "odd_widths", "reductions"];
    let sandbox = Sandbox::new();
    for input in inputs.map(|name| project(&format!("patterns/tests/metal/{name}.ll"))) {
        sandbox.write("in.ll", std::fs::read(input).unwrap()).succeed(
            "run='gpufix-rewrite --patterns metal.pat --allow-illegal in.ll'
             $run -o plain.bc; $run -o out.bc --report plain.json; cmp plain.bc out.bc
             for option in --verify-each '--explain split_load' '--print-after shapes' --diff; do
               $run $option -o out.bc; cmp plain.bc out.bc
               $run $option -o out.bc --report out.json; cmp plain.json out.json
             done
             $run -o out.bc --report out.html; cmp plain.bc out.bc",
        );
    }
}
