//! Every message about a YAML file: a target or an opcode table.

use gpufix_rewrite::Rewriter;
use gpufix_rewrite::embedded::{Kind, Report, Rules};
use insta::assert_snapshot;

use crate::sandbox::Sandbox;

#[track_caller]
fn failure(target: &str, table: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("gpu.yaml", target).write("toy.yaml", table).write("in.mir", "name: f\nbody: |\n  bb.0:\n");
    let done = sandbox.shell("gpufix-rewrite --target gpu.yaml in.mir");
    assert_eq!(done.status, Some(1), "{done}");
    // An empty line, and one that ends in CRLF, is shown with a space at its end.
    done.stderr.replace(" \n", "\n")
}

#[track_caller]
fn target(yaml: &str) -> String {
    failure(yaml, "")
}

#[track_caller]
fn table(yaml: &str) -> String {
    failure("opcodes: toy.yaml", yaml)
}

#[test]
fn a_blank_that_is_no_space_is_shown_and_named() {
    assert_snapshot!(target("facts:\n\tcan_throw: true\n"), @r"
    error: a tab stands where YAML needs a plain space
     --> gpu.yaml:2:1
      |
    2 | →can_throw: true
      | ^ `→` is a tab
      |
      = help: replace it with spaces
    ");
    assert_snapshot!(target("facts:\n\u{a0}\u{a0}can_throw: true\n"), @r"
    error: a no-break space (U+00A0) stands where YAML needs a plain space
     --> gpu.yaml:2:1
      |
    2 | ␣␣can_throw: true
      | ^^ `␣` is a no-break space (U+00A0)
      |
      = help: replace it with spaces
    ");
    assert_snapshot!(target("link:\u{a0}[]\nfacts:\n  can_throw: true\n"), @r"
    error: a no-break space (U+00A0) stands where YAML needs a plain space
     --> gpu.yaml:1:6
      |
    1 | link:␣[]
      |      ^ `␣` is a no-break space (U+00A0)
      |
      = help: replace it with spaces
    ");
    assert_snapshot!(target("description: a\u{a0}b\tc\npatterns: [exits.pat,\u{a0}ptx.pat]"), @r"
    error: cannot find `␣ptx.pat`
     --> gpu.yaml:2:22
      |
    2 | patterns: [exits.pat,␣ptx.pat]
      |                      ^^^^^^^^ `␣` is a no-break space (U+00A0)
      |
      = help: did you mean `ptx.pat`?
    ");
}

#[test]
fn a_harmless_blank_is_not_blamed() {
    assert_snapshot!(target("description:\ta\u{a0}b\nfact: 1"), @r"
    error: unknown field `fact`
     --> gpu.yaml:2:1
      |
    2 | fact: 1
      | ^^^^
      |
      = help: did you mean `facts`?
    ");
}

#[test]
fn bad_syntax() {
    assert_snapshot!(target("patterns: [metal.pat\nfacts: {}\n"), @r"
    error: did not find expected ',' or ']'
     --> gpu.yaml:2:6
      |
    1 | patterns: [metal.pat
      |           - this list is still open
    2 | facts: {}
      |      ^
    ");
    assert_snapshot!(target("description: \"abc\n"), @r#"
    error: found unexpected end of stream
     --> gpu.yaml:1:18
      |
    1 | description: "abc
      |              -   ^
      |              |
      |              this string is still open
    "#);
    assert_snapshot!(target("patterns: []\nfacts\nlink: []"), @r"
    error: expected `: ` after this key
     --> gpu.yaml:2:1
      |
    2 | facts
      | ^^^^^
    ");
    assert_snapshot!(target("facts:\n    a: 1\n  b: 2\n"), @r"
    error: did not find expected key
     --> gpu.yaml:3:3
      |
    3 |   b: 2
      |   ^
      |
      = help: the keys of a map all start in the same column
    ");
    assert_snapshot!(target("costs:\n  @f: 1\n"), @r"
    error: found character that cannot start any token
     --> gpu.yaml:2:3
      |
    2 |   @f: 1
      |   ^^
      |
      = help: to use it as text, put the whole value in quotes
    ");
    assert_snapshot!(target("link: []\n---\nlink: []"), @r"
    error: the file has more than one document
     --> gpu.yaml:2:1
      |
    2 | ---
      | ^^^
    ");
    assert_snapshot!(target("description: é\x01"), @r"
    error: control characters are not allowed
     --> gpu.yaml:1:15
      |
    1 | description: é␁
      |               ^
    ");
    assert_snapshot!(target("```yaml\nlink: []\n```"), @r"
    error: this is a fence of Markdown, not YAML
     --> gpu.yaml:1:1
      |
    1 | ```yaml
      | ^^^^^^^
      |
      = help: remove the line
    ");
}

#[test]
fn bad_fields() {
    assert_snapshot!(target(""), @r"
    error: the file is empty
     --> gpu.yaml:1:1
      |
    1 |
      | ^
    ");
    assert_snapshot!(target("- metal.pat"), @r"
    error: expected a map with `patterns`, `link`, `facts`, `costs` or `opcodes`, found a list
     --> gpu.yaml:1:1
      |
    1 | - metal.pat
      | ^^^^^^^^^^^
    ");
    assert_snapshot!(target("zzz: 1"), @r"
    error: unknown field `zzz`
     --> gpu.yaml:1:1
      |
    1 | zzz: 1
      | ^^^
      |
      = help: the known ones are `description`, `patterns`, `link`, `facts`, `opcodes`, `costs`
    ");
    assert_snapshot!(target("patterns: metal.pat"), @r#"
    error: expected a list, such as `[a, b]`, found string "metal.pat"
     --> gpu.yaml:1:11
      |
    1 | patterns: metal.pat
      |           ^^^^^^^^^
    "#);
    assert_snapshot!(target("costs: {mul: -1}"), @r"
    error: expected a whole number that is not negative, found integer `-1`
     --> gpu.yaml:1:14
      |
    1 | costs: {mul: -1}
      |              ^^
    ");
    assert_snapshot!(target("facts:\n  macos: 14\n  macos: 15"), @r"
    error: `macos` is given twice
     --> gpu.yaml:3:3
      |
    3 |   macos: 15
      |   ^^^^^
    ");
    assert_snapshot!(target("facts: {}\nlink: []\nfacts: {}"), @r"
    error: `facts` is given twice
     --> gpu.yaml:3:1
      |
    3 | facts: {}
      | ^^^^^
    ");
}

#[test]
fn bad_names_and_values() {
    assert_snapshot!(target("patterns: [exits.pat, 'metl.pat']"), @r"
    error: cannot find `metl.pat`
     --> gpu.yaml:1:24
      |
    1 | patterns: [exits.pat, 'metl.pat']
      |                        ^^^^^^^^
      |
      = help: did you mean `metal.pat`?
    ");
    assert_snapshot!(target("opcodes: amdgnc"), @r"
    error: cannot find `amdgnc`
     --> gpu.yaml:1:10
      |
    1 | opcodes: amdgnc
      |          ^^^^^^
      |
      = help: did you mean `amdgcn.yaml`?
    ");
    assert_snapshot!(target("\u{feff}description: é\r\nfacts: {can_throw: true, canThrow: true}\r\n"), @r"
    error: unknown fact `canThrow`
     --> gpu.yaml:2:26
      |
    2 | facts: {can_throw: true, canThrow: true}
      |                          ^^^^^^^^
      |
      = help: did you mean `can_throw`?
    ");
    assert_snapshot!(target("facts:\r  can_throw: flase\r"), @r"
    error: the fact `can_throw` is `true` or `false`, not `flase`
     --> gpu.yaml:2:14
      |
    2 |   can_throw: flase
      |              ^^^^^
      |
      = help: did you mean `false`?
    ");
    assert_snapshot!(target("costs:\n  mul: 1\n  'add(%a, mull(_, _))': 1\n  \"\\x6d\": 2"), @r#"
    error: unknown operation `mull`
     --> gpu.yaml:3:12
      |
    3 |   'add(%a, mull(_, _))': 1
      |            ^^^^
      |
      = help: did you mean `mul`?

    error: unknown operation `m`
     --> gpu.yaml:4:3
      |
    4 |   "\x6d": 2
      |   ^^^^^^
      |
      = help: a value is written `%m`
    "#);
    assert_snapshot!(target("costs: {'a#b': 1}"), @r"
    error: a key under `costs` is a match on one line, with no comment
     --> gpu.yaml:1:10
      |
    1 | costs: {'a#b': 1}
      |          ^^^
    ");
}

#[test]
fn bad_opcode_tables() {
    assert_snapshot!(table("barrier: [A]"), @r"
    error: unknown field `barrier`
     --> toy.yaml:1:1
      |
    1 | barrier: [A]
      | ^^^^^^^
      |
      = help: did you mean `barriers`?
    ");
    assert_snapshot!(table("extends: amdgnc"), @r"
    error: there is no other table `amdgnc` to extend
     --> toy.yaml:1:10
      |
    1 | extends: amdgnc
      |          ^^^^^^
      |
      = help: did you mean `amdgcn`?
    ");
    assert_snapshot!(table("results: {two: [A]}"), @r"
    error: `two` is no number of results
     --> toy.yaml:1:11
      |
    1 | results: {two: [A]}
      |           ^^^
    ");
    assert_snapshot!(table("implicit:\n  $exec: [A]"), @r"
    error: `$exec` is neither `implicit $NAME` nor `implicit-def $NAME`
     --> toy.yaml:2:3
      |
    2 |   $exec: [A]
      |   ^^^^^
    ");
}

#[test]
fn a_table_can_repeat_a_key_and_have_a_no_break_space_after_a_comma() {
    let sandbox = Sandbox::new();
    sandbox.write("gpu.yaml", "opcodes: toy.yaml\npatterns: [mine.pat]");
    sandbox.write("toy.yaml", "pure: [A,\u{a0}B]\nresults:\n  2: [C]\n  2: [D]");
    sandbox.write("mine.pat", "level machine\nUSE(_) => erase");
    sandbox.write("in.mir", "name: f\nbody: |\n  bb.0:\n    %0:r = B\n    USE %0\n");
    let rewritten = sandbox.succeed("gpufix-rewrite --target gpu.yaml in.mir");
    assert!(!rewritten.contains("= B"), "only a pure instruction goes with its last use:\n{rewritten}");
}

#[test]
fn the_library_and_the_c_interface_get_the_same_message() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("gpu.yaml", "facts:\n\tcan_throw: true\n").path("gpu.yaml");
    let error = Rewriter::builder().target(&path).build().err().unwrap().to_string();
    assert!(error.contains("2 | →can_throw: true\n  | ^ `→` is a tab"), "{error}");

    let report = Report::from(Rules::load(vec!["--target".into(), path.into()]).err().unwrap());
    let (message, place) = (&report.messages[0], report.messages[0].pattern.as_ref().unwrap());
    assert_eq!((message.plain(), message.kind, place.line, place.column), (error, Kind::Setup, 2, 1));
}
