//! Files as users save them, malformed ones, opcode tables, and the options of the command.

use insta::assert_snapshot;

use super::{function, run};
use crate::sandbox::Sandbox;

const REPAIR: &str = "--patterns machine.pat";
const BROKEN: &str =
    "bb.0:\nsuccessors: %bb.2\nS_NOP 0 ; the branch is lost\nbb.1:\nS_ENDPGM 0\nbb.2:\nS_ENDPGM 0";

fn repaired(text: &str) -> String {
    text.replace("is lost\n", "is lost\n    S_BRANCH %bb.2\n")
}

#[test]
fn line_ends_and_byte_order_mark_survive() {
    let saved = |text: &str| format!("\u{feff}# A comment\r\n{}", text.trim_end().replace('\n', "\r\n"));
    let text = function("", BROKEN);
    assert_eq!(run(REPAIR, saved(&text)).to_string(), saved(&repaired(&text)));
}

#[test]
fn a_branch_can_follow_a_last_line_that_has_no_end() {
    let text = function("", "bb.0:\nbb.1:\nsuccessors: %bb.1\nS_NOP 0");
    let text = text.trim_end_matches("\n...\n");
    assert_eq!(run(REPAIR, text).to_string(), format!("{text}\n    S_BRANCH %bb.1\n"));
}

#[test]
fn a_block_that_a_branch_names_is_not_dead() {
    let text = function("", "bb.0:\nsuccessors:\nG_BR %bb.1\nbb.1:\nS_ENDPGM 0");
    assert_eq!(run(REPAIR, &text).to_string(), text);
}

#[test]
fn a_bundle_that_a_debug_instruction_opens_keeps_its_brace() {
    let text = function(
        "",
        "bb.0:\nS_CBRANCH_SCC1 %bb.1, implicit undef $scc\nDBG_VALUE 0 {\nS_NOP 0\n}\nbb.1:\nS_ENDPGM 0",
    );
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", text).write("rules.pat", "level machine\nS_NOP(0) => S_NOP(1)");
    let output = sandbox.succeed("gpufix-rewrite --patterns rules.pat in.mir");
    assert!(output.contains("DBG_VALUE 0 {\n      S_NOP 1\n    }\n"), "{output}");
}

#[test]
fn malformed_files_name_their_line() {
    let bodies = [
        "S_NOP 0",
        "bb.0\nS_NOP 0",
        "bb.0:\nbb.0:",
        "bb.0:\nS_BRANCH %bb.7",
        "bb.0:\nsuccessors: %bb.4294967296",
        "bb.0:\nS_NOP 0\nsuccessors: %bb.0",
        "bb.0:\nBUNDLE {\nS_NOP 0",
        "bb.0:\n}",
        "bb.0:\n%0:_(s32 = G_IMPLICIT_DEF",
        "bb.0:\n%0:_(q7) = G_IMPLICIT_DEF",
        "bb.0:\n%0:_(s32) G_IMPLICIT_DEF",
        "bb.0:\n%0:_(s32) =",
        "bb.0:\nINLINEASM &\"nop, 1",
        "bb.0:\nS_NOP 0,, 1",
    ];
    let headers = ["S_NOP 0", &format!("registers: {}", "[".repeat(100))];
    let files =
        bodies.map(|body| function("", body)).into_iter().chain(headers.map(|it| function(it, "bb.0:")));
    let errors = files.map(|text| run(REPAIR, text)).inspect(|done| assert_eq!(done.status, Some(1)));
    assert_snapshot!(errors.map(|done| done.stderr).collect::<String>(), @r#"
    error: in.mir: line 9 is not valid Machine IR: expected the label of a block, such as `bb.0:`
       | S_NOP 0
    error: in.mir: line 9 is not valid Machine IR: expected a label, such as `bb.0:`
       | bb.0
    error: in.mir: line 10 is not valid Machine IR: there is already a block `bb.0`
       | bb.0:
    error: in.mir: line 10 is not valid Machine IR: the function has no block `bb.7`
       | S_BRANCH %bb.7
    error: in.mir: line 10 is not valid Machine IR: `%bb.4294967296` is no block
       | successors: %bb.4294967296
    error: in.mir: line 11 is not valid Machine IR: `successors:` must come before the instructions
       | successors: %bb.0
    error: in.mir: line 10 is not valid Machine IR: this bundle has no `}`
       | BUNDLE {
    error: in.mir: line 10 is not valid Machine IR: this `}` closes no bundle
       | }
    error: in.mir: line 10 is not valid Machine IR: a `)` is missing
       | %0:_(s32 = G_IMPLICIT_DEF
    error: in.mir: line 10 is not valid Machine IR: `q7` is no type
       | %0:_(q7) = G_IMPLICIT_DEF
    error: in.mir: line 10 is not valid Machine IR: expected `=` after the results
       | %0:_(s32) G_IMPLICIT_DEF
    error: in.mir: line 10 is not valid Machine IR: expected an instruction, a label, `successors:` or `liveins:`
       | %0:_(s32) =
    error: in.mir: line 10 is not valid Machine IR: a `"` is missing
       | INLINEASM &"nop, 1
    error: in.mir: line 10 is not valid Machine IR: a `,` has nothing beside it
       | S_NOP 0,, 1
    error: in.mir: line 7 is not valid Machine IR: expected a key, or else more indentation
       | S_NOP 0
    error: in.mir: line 7 is not valid Machine IR: brackets are nested more than 64 deep
       | registers: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[
    "#);
}

#[test]
fn a_mistake_in_the_yaml_has_a_caret() {
    let files = ["registers: 7", "selected: b: c", "registers:\n\t- { id: 0, class: _ }"]
        .map(|it| function(it, "bb.0:"));
    let errors = files.into_iter().chain(["---\nbody: |\n  bb.0:\n".into()]).map(|it| run(REPAIR, it));
    assert_snapshot!(errors.map(|done| done.stderr).collect::<String>(), @r"
    error: expected a list, such as `[a, b]`, found integer `7`
     --> in.mir:7:12
      |
    7 | registers: 7
      |            ^
    error: mapping values are not allowed in this context
     --> in.mir:7:12
      |
    7 | selected: b: c
      |            ^
      |
      = help: check the indentation, or put a value that holds `: ` in quotes
    error: a tab stands where YAML needs a plain space
     --> in.mir:8:1
      |
    8 | →- { id: 0, class: _ }
      | ^ `→` is a tab
      |
      = help: replace it with spaces
    error: in.mir: line 2 is not valid Machine IR: this function has no `name`
       | body: |
    ");
}

#[test]
fn every_mention_of_a_type_is_checked() {
    let done = run(REPAIR, function("", "bb.0:\n%0:_(s32) = G_IMPLICIT_DEF\nS_ENDPGM 0, implicit %0(s32 ,)"));
    assert!(done.stderr.contains("line 11 is not valid Machine IR: `s32 ,` is no type"), "{done}");
}

#[test]
fn every_prefix_of_a_file_is_read_or_refused() {
    let rewriter = gpufix_rewrite::Rewriter::builder().patterns("machine.pat").build().unwrap();
    let text = function("registers:\n  - { id: 0, class: _ }", BROKEN);
    let read = (0..text.len())
        .filter(|&end| rewriter.rewrite("in.mir", &text.as_bytes()[..end], Default::default()).is_ok());
    assert!((1..text.len()).contains(&read.count()));
}

#[test]
fn an_architecture_needs_a_table() {
    let (sandbox, text) = (Sandbox::new(), function("", BROKEN).replace("amdgcn", "toy-none"));
    sandbox.write("in.mir", &text).write("bare.mir", &text[text.find("---\n").unwrap()..]);
    let run = |options: &str| sandbox.shell(&format!("gpufix-rewrite {REPAIR} {options}")).to_string();
    assert_snapshot!(run("in.mir"), @r"
    error: in.mir: there is no opcode table for the architecture `toy`
       = help: write one as `DIR/opcodes/toy.yaml` and pass `-I DIR`, or name one under `opcodes:` in a target file
       = help: docs/machine-ir.md has the format, and there are tables for `aarch64`, `amdgcn`, `arm64`, `x86_64`
    [exit 1]
    ");
    assert_snapshot!(run("bare.mir"), @r"
    error: bare.mir: the Machine IR has no `target triple` by which to choose an opcode table
       = help: name one under `opcodes:` in a target file; there are tables for `aarch64`, `amdgcn`, `arm64`, `x86_64`
    [exit 1]
    ");

    sandbox.write("mine/opcodes/toy.yaml", "branch: GOTO\nbarriers: [S_END*]\n");
    assert_eq!(run("-I mine in.mir"), repaired(&text).replace("S_BRANCH", "GOTO"));
    sandbox.write("mine/toy.yaml", "opcodes: opcodes/toy.yaml").write("gpu.yaml", "opcodes: amdgcn");
    assert!(run("--target mine/toy.yaml bare.mir").contains("GOTO %bb.2"));
    assert!(run("--target gpu.yaml in.mir").contains("S_BRANCH %bb.2"));
}

#[test]
fn a_table_extends_the_one_whose_name_it_has() {
    let (sandbox, text) = (Sandbox::new(), function("", &BROKEN.replace("S_NOP 0", "S_NEW_JUMP $sgpr0")));
    sandbox
        .write("in.mir", &text)
        .write("opcodes/amdgcn.yaml", "extends: amdgcn\nindirect_branches: [S_NEW_JUMP]");
    assert_eq!(sandbox.succeed(&format!("gpufix-rewrite {REPAIR} -I . in.mir")), text);
}

#[test]
fn facts_stages_and_inspection() {
    let rules = "level machine\nfact wait = 0
stage first\nrule longer: S_NOP(0) where wait > 0 => S_NOP({wait})
stage second\nrule sleep: S_NOP(N) where N > 2 => S_SLEEP(1)\nrule huge: S_SLEEP(9) => erase
warn S_SLEEP(_) \"it sleeps\"\n";
    let metadata = "  !1 = !DILocation(line: 3, column: 5, scope: !2)\n  !2 = distinct !DISubprogram(file: !3)\n  \
                    !3 = !DIFile(filename: \"a.c\", directory: \"\")\n...\n---";
    let text = function("alignment: 1", "bb.0:\nS_NOP 0, debug-location !1\nS_ENDPGM 0")
        .replace("...\n---", metadata);
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", text).write("a.pat", rules);
    let line = "gpufix-rewrite --patterns a.pat --set wait=3 --explain huge --diff --stats --verify-each in.mir -o out.mir";
    assert_snapshot!(sandbox.shell(line), @r"
    note: rule `huge` (a.pat:7) did not fire in in.mir

    note: `huge` missed: found `i64 1`
     --> in.mir: @f, block bb.0
       | S_SLEEP 1, debug-location !1
       = at a.c:3:5
     --> a.pat:7:20
      |
    7 | rule huge: S_SLEEP(9) => erase
      |                    ^

    --- in.mir
    +++ in.mir (rewritten)
    @@ -10,6 +10,6 @@ f
     alignment: 1
     body: |
       bb.0:
    -    S_NOP 0, debug-location !1
    +    S_SLEEP 1, debug-location !1
         S_ENDPGM 0
     ...

           1  longer
           1  sleep
           2  in all, in in.mir

    warning: it sleeps
     --> in.mir: @f, block bb.0
       | S_SLEEP 1, debug-location !1
       = at a.c:3:5
       = note: reported by the rule at a.pat:8
    ");
}
