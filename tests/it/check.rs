//! The `check` and `list` subcommands.

use insta::assert_snapshot;

use crate::sandbox::{Sandbox, project};

const TIE: &str = "rule a: sub(%x, 0) => %x\nrule b: sub(0, %x) => @neg(%x)\n";

#[test]
fn the_libraries_check_clean() {
    let done = Sandbox::new()
        .shell(&format!("gpufix-rewrite check --deny-warnings '{}'/*.pat", project("patterns").display()));
    assert_eq!(done.to_string(), "");
}

#[test]
fn a_warning_fails_only_on_request() {
    let sandbox = Sandbox::new();
    sandbox.write("lib/tie.pat", TIE);
    let allowed = sandbox.shell("gpufix-rewrite check -I lib tie.pat");
    let denied = sandbox.shell("gpufix-rewrite check -I lib tie.pat --deny-warnings");
    assert_eq!((allowed.status, denied.status), (Some(0), Some(1)));
    assert!(allowed.stderr.starts_with("warning: `b` ties with `a`"), "{allowed}");
    assert_eq!(allowed.stderr, denied.stderr);
}

#[test]
fn every_file_is_checked_and_a_shared_mistake_is_reported_once() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pat", "import \"b.pat\"").write("b.pat", "freeze(%x) => %y");
    assert_snapshot!(sandbox.shell("gpufix-rewrite check a.pat b.pat metl.pat"), @r"
    error: `%y` is not bound by the match
     --> b.pat:1:15
      |
    1 | freeze(%x) => %y
      |               ^^
      |
      = help: the match binds `%x`

    error: cannot find `metl.pat`
       = help: did you mean `metal.pat`?
    [exit 1]
    ");
}

#[test]
fn list_shows_what_is_built_in() {
    let list = Sandbox::new().succeed("gpufix-rewrite list");
    assert!(
        list.contains("  metal.pat      Apple's Metal") && list.contains("  m1.yaml        Apple M1"),
        "{list}"
    );
}

#[test]
fn list_shows_a_file_in_the_order_in_which_it_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("other.pat", "stage first\nfneg(fneg(%x)) => %x").write(
        "mine.pat",
        "# Lanes in a wave.\nfact wave = 32\nillegal frem \"no remainder\"\nstage first\nstage second\n\
         # No `freeze`.\nrule thaw for T in (i8, i16): freeze(%x: T) where wave > 1 => %x assume \"no poison\"\n\
         import \"other.pat\" where wave == 64",
    );
    let list = sandbox.succeed("gpufix-rewrite list mine.pat");
    assert!(list.starts_with("Facts:\n  can_throw = false"), "{list}");
    assert_snapshot!(list[list.find("  wave").unwrap()..], @r"
      wave = 32 (mine.pat:2)
          Lanes in a wave.

    Stage first:
      other.pat:2
          Imported where: wave == 64

    Stage second:
      thaw (mine.pat:7)
          No `freeze`.
          Assumes: no poison
          Depends on: wave

    Checked at the end:
      mine.pat:3
          Error: no remainder
    ");
}
