//! The `test` subcommand.

use insta::assert_snapshot;

use crate::sandbox::{Sandbox, project};

const RULES: &str =
    "rule thaw: freeze(%x) => %x\nadd(%x, 0) => %x\nillegal no_division: udiv \"no division\"\n";
const TEST: &str = "; TEST: --patterns mine.pat
define i32 @f(i32 %x) {
entry:
  %a = freeze i32 %x
  %b = add i32 %a, 0
  %c = udiv i32 %b, 3
  ret i32 %c
}
";

fn blessed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("mine.pat", RULES).write("tests/f.ll", TEST).succeed("gpufix-rewrite test --bless");
    sandbox
}

/// The other libraries' tests hold IR that older versions cannot read.
#[cfg(not(feature = "llvm22"))]
#[test]
fn the_libraries_for_julia_pass_their_tests() {
    let line = format!("cd '{}'; gpufix-rewrite test metal julia", project("patterns/tests").display());
    Sandbox::new().succeed(&line);
}

#[cfg(feature = "llvm22")]
#[test]
fn the_libraries_pass_their_tests_which_fire_every_rule() {
    let done = Sandbox::new().shell(&format!("gpufix-rewrite test '{}'", project("patterns").display()));
    assert!(done.status == Some(0) && done.stderr.is_empty(), "{done}");
}

#[test]
fn a_missing_snapshot_fails_and_leaves_one_that_insta_reads() {
    let sandbox = Sandbox::new();
    let done = sandbox.write("mine.pat", RULES).write("tests/f.ll", TEST).shell("gpufix-rewrite test");
    assert_snapshot!(done);
    let pending = insta::Snapshot::from_file(&sandbox.path("tests/f.ll.snap.new")).unwrap();
    assert_eq!(pending.metadata().input_file(), Some("f.ll"));
    // Accepting has insta write the file again.
    pending.save(&sandbox.path("tests/f.ll.snap")).unwrap();
    assert_eq!(sandbox.succeed("gpufix-rewrite test"), "1 passed, 0 failed; 3 of 3 rules fired\n");
    assert!(!sandbox.path("tests/f.ll.snap.new").exists());
}

#[test]
fn a_different_result_fails_in_colour_until_it_is_blessed() {
    let sandbox = blessed();
    sandbox.write("mine.pat", RULES.replace("add(%x, 0)", "add(%x, 1)"));
    assert_snapshot!(sandbox.shell("gpufix-rewrite test"));
    assert!(sandbox.shell("NO_COLOR= CLICOLOR_FORCE=1 gpufix-rewrite test").stderr.contains("\x1b[31m-"));
    sandbox.succeed("gpufix-rewrite test --bless && gpufix-rewrite test && test ! -e tests/f.ll.snap.new");
}

#[test]
fn folders_line_numbers_and_line_endings_make_no_difference() {
    let sandbox = blessed();
    sandbox.write("mine.pat", format!("# New lines.\n\n{RULES}"));
    sandbox.write("tests/f.ll", format!("\u{feff}{}", TEST.replace('\n', "\r\n")));
    sandbox
        .write("tests/f.ll.snap", sandbox.read("tests/f.ll.snap").replace(" \n", "\n").replace('\n', "\r\n"));
    sandbox.write("elsewhere/mine.pat", "not a pattern");
    sandbox
        .succeed("cd elsewhere && gpufix-rewrite test ../tests && cd ../tests && gpufix-rewrite test f.ll");
}

#[test]
fn a_file_in_the_folder_is_tested_and_not_the_built_in_one() {
    let sandbox = Sandbox::new();
    sandbox.write("metal.pat", RULES).write("tests/f.ll", TEST.replace("mine", "metal"));
    sandbox.succeed("gpufix-rewrite test --bless");
    assert!(sandbox.read("tests/f.ll.snap").contains("1  thaw"));
}

#[test]
fn a_pattern_file_runs_only_the_tests_that_load_it() {
    let sandbox = blessed();
    sandbox
        .write("other.pat", "rule idle: sub(%x, 0) => %x")
        .write("tests/g.ll", TEST.replace("mine", "other"));
    assert_eq!(
        sandbox.shell("gpufix-rewrite test mine.pat").to_string(),
        "1 passed, 0 failed; 3 of 3 rules fired\n"
    );
}

#[test]
fn broken_tests_cannot_be_blessed() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.pat", RULES).write("bad.pat", "add(%x, 0) => @llvm.smul.fix(%x, %x, 99)");
    sandbox.write("invalid.ll", TEST.replace("mine", "bad"));
    sandbox.write("missing.ll", TEST.replace("mine", "metl"));
    sandbox.write("option.ll", TEST.replace("--patterns", "--pattern"));
    sandbox.write("plain.ll", TEST.replace("TEST", "Not a test"));
    sandbox.write("quote.ll", TEST.replace("mine", "'mine"));
    let done = sandbox.shell("gpufix-rewrite test --bless");
    assert_snapshot!(done);
    assert_eq!(sandbox.succeed("find . -name '*.snap*'"), "");
    assert_snapshot!("no_test", sandbox.shell("gpufix-rewrite test plain.ll || gpufix-rewrite test absent"));
}
