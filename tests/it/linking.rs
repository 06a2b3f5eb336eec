//! How the command finds and reads the files to link. What it takes from them is among the guarantees.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const CALLER: &str = "declare i32 @g()\ndefine i32 @main() {\n  %r = call i32 @g()\n  ret i32 %r\n}\n";

fn returning(number: u8) -> String {
    format!("define i32 @g() {{\n  ret i32 {number}\n}}\n")
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.ll", CALLER).write("none.pat", "");
    sandbox
}

/// The line of the linked `@g`, or the one that declares it.
#[track_caller]
fn result(sandbox: &Sandbox, options: &str) -> String {
    let line = format!("gpufix-rewrite {options} in.ll -S | grep -E 'ret i32 [0-9]|declare'");
    sandbox.succeed(&line).trim().into()
}

/// What a run prints. It must leave an earlier output as it was.
#[track_caller]
fn failure(sandbox: &Sandbox, options: &str) -> String {
    let done = sandbox.write("out.ll", "earlier").rewrite(&format!("{options} in.ll -o out.ll"));
    assert_eq!(sandbox.read("out.ll"), "earlier", "{done}");
    done.to_string().replace(&format!("LLVM {}", lowering::llvm_version().0), "LLVM N")
}

/// Bitcode that this build can read.
fn assemble(sandbox: &Sandbox, text: &str) -> Vec<u8> {
    sandbox.write("text.ll", text).succeed("gpufix-rewrite --patterns none.pat text.ll -o text.bc");
    std::fs::read(sandbox.path("text.bc")).unwrap()
}

#[test]
fn the_option_comes_before_the_target_and_that_before_the_patterns() {
    let sandbox = sandbox();
    sandbox.write("include/lib.ll", returning(1));
    sandbox.write("board/board.yaml", "link: [lib.ll]").write("board/lib.ll", returning(2));
    sandbox.write("rules/rules.pat", "link \"lib.ll\"").write("rules/lib.ll", returning(3));
    let patterns = "-I include --patterns rules/rules.pat";
    assert_eq!(result(&sandbox, patterns), "ret i32 3");
    assert_eq!(result(&sandbox, &format!("{patterns} --target board/board.yaml")), "ret i32 2");
    assert_eq!(result(&sandbox, &format!("{patterns} --target board/board.yaml --link lib.ll")), "ret i32 1");
}

#[test]
fn a_file_is_needed_only_where_its_guards_hold() {
    let sandbox = sandbox();
    sandbox.write("1.ll", returning(1)).write("2.ll", returning(2)).write("two.pat", "link \"2.ll\"");
    sandbox.write("four.pat", "link \"4.ll\"").write(
        "rules.pat",
        "fact n = 0\nlink \"1.ll\" where n == 1\nimport \"two.pat\" where n == 2\n\
         link \"3.ll\" where n == 3\nimport \"four.pat\" where n == 4",
    );
    assert_eq!(result(&sandbox, "--patterns rules.pat"), "declare i32 @g()");
    assert_eq!(result(&sandbox, "--patterns rules.pat --set n=1"), "ret i32 1");
    assert_eq!(result(&sandbox, "--patterns rules.pat --set n=2"), "ret i32 2");
    assert_snapshot!(failure(&sandbox, "--patterns rules.pat --set n=3"), @r#"
    error: cannot find `3.ll` to link
     --> rules.pat:4:6
      |
    4 | link "3.ll" where n == 3
      |      ^^^^^^
      |
      = help: `-I DIR` adds a folder to look in
    [exit 1]
    "#);
    assert!(failure(&sandbox, "--patterns rules.pat --set n=4").contains("cannot find `4.ll` to link"));
    assert_snapshot!(sandbox.succeed("gpufix-rewrite list rules.pat | sed -n '/^Links/,$p'"), @r"
    Links:
      1.ll (rules.pat:2)
          Where: n == 1
      2.ll (two.pat:1)
      3.ll (rules.pat:4)
          Where: n == 3
      4.ll (four.pat:1)
    ");
}

#[test]
fn text_is_read_however_it_was_saved() {
    let sandbox = sandbox();
    sandbox.write("my lib.ll", format!("\u{feff}{}", returning(1).replace('\n', "\r\n")));
    assert_eq!(result(&sandbox, "--link 'my lib.ll'"), "ret i32 1");
}

#[test]
fn a_missing_file() {
    let sandbox = sandbox();
    sandbox.write("board.yaml", "link: [absent.bc]").write("rules.pat", "link \"absent.bc\"");
    assert_snapshot!(failure(&sandbox, "--link absent.bc"), @r"
    error: cannot find `absent.bc` to link
       = help: `-I DIR` adds a folder to look in
    [exit 1]
    ");
    assert_snapshot!(failure(&sandbox, "--link ."), @r"
    error: `.` is a folder, not a module to link
       = help: `-I DIR` adds a folder to look in
    [exit 1]
    ");
    assert_snapshot!(failure(&sandbox, "--target board.yaml"), @r"
    error: cannot find `absent.bc` to link
     --> board.yaml:1:8
      |
    1 | link: [absent.bc]
      |        ^^^^^^^^^
      |
      = help: `-I DIR` adds a folder to look in
    [exit 1]
    ");
    assert_snapshot!(failure(&sandbox, "--patterns rules.pat"), @r#"
    error: cannot find `absent.bc` to link
     --> rules.pat:1:6
      |
    1 | link "absent.bc"
      |      ^^^^^^^^^^^
      |
      = help: `-I DIR` adds a folder to look in
    [exit 1]
    "#);
    assert_eq!(
        sandbox.shell("gpufix-rewrite check rules.pat").to_string(),
        failure(&sandbox, "--patterns rules.pat")
    );
}

#[test]
fn a_damaged_file() {
    let sandbox = sandbox();
    let with = |content: &[u8]| failure(sandbox.write("lib", content), "--link lib");
    assert_snapshot!(with(b""), @r"
    error: in.ll: cannot link `lib`: the file is empty
    [exit 1]
    ");
    assert_snapshot!(with(b"\x7fELF\0\0\0"), @r"
    error: in.ll: cannot link `lib`: this is neither LLVM bitcode nor text
    [exit 1]
    ");
    assert_snapshot!(with(b"define i32 @g() {\n  ret i32 %y\n}"), @r"
    error: in.ll: cannot link `lib`: the text is not valid LLVM N IR
       | lib:2:11: error: use of undefined value '%y'
       |   ret i32 %y
       |           ^
    [exit 1]
    ");
    assert_snapshot!(with(b"define i32 @g() {\n  %a = add i32 %a, 1\n  ret i32 %a\n}"), @r"
    error: in.ll: cannot link `lib`: the module fails LLVM's verifier
       | in @g: Only PHI nodes may reference their own value!
       |   %a = add i32 %a, 1
    [exit 1]
    ");
    let bitcode = assemble(&sandbox, &returning(1));
    let said = with(&bitcode[..bitcode.len() / 8 * 4]);
    assert!(
        said.starts_with("error: in.ll: cannot link `lib`: the bitcode is truncated or damaged"),
        "{said}"
    );
}

#[test]
fn only_the_bodies_that_are_needed_are_read() {
    let sandbox = sandbox();
    let steps: String = (1..5000).map(|number| format!("add i32 %{number}, 1\n")).collect();
    let long = format!("define i32 @long() {{\nadd i32 0, 0\n{steps}ret i32 0\n}}\n");
    let mut bitcode = assemble(&sandbox, &(long + &returning(1)));
    let middle = bitcode.len() / 2;
    bitcode[middle..middle + 256].fill(0xff);
    sandbox.write("lib.bc", bitcode);
    assert_eq!(result(&sandbox, "--link lib.bc"), "ret i32 1");

    let said = failure(sandbox.write("in.ll", CALLER.replace("@g", "@long")), "--link lib.bc");
    assert!(said.contains("cannot link") && said.contains("`lib.bc`") && said.contains("damaged"), "{said}");
}

#[test]
fn a_linked_file_is_in_the_depfile_and_is_not_overwritten() {
    let sandbox = sandbox();
    sandbox.write("my lib.ll", returning(1)).write("spare.ll", returning(2));
    sandbox.write("rules.pat", "link \"spare.ll\"");
    sandbox.succeed("gpufix-rewrite --link 'my lib.ll' --patterns rules.pat in.ll -o out.bc --depfile out.d");
    assert_snapshot!(sandbox.read("out.d"), @r"out.bc: in.ll rules.pat my\ lib.ll spare.ll");
    assert_snapshot!(sandbox.shell("gpufix-rewrite --patterns rules.pat in.ll -o ./spare.ll"), @r"
    error: the output `./spare.ll` would overwrite the linked file `spare.ll`
    [exit 1]
    ");
}

#[test]
fn each_input_of_a_batch_gets_its_own_copy() {
    let sandbox = sandbox();
    sandbox.write("lib.bc", assemble(&sandbox, &returning(7))).write("other.ll", CALLER);
    sandbox.succeed("gpufix-rewrite --link lib.bc -j1 --out-dir out in.ll other.ll");
    for output in ["in", "other"] {
        assert_eq!(sandbox.shell(&format!("lli out/{output}.ll")).status, Some(7));
    }
}

#[test]
fn a_large_library_shares_one_copy() {
    let sandbox = sandbox();
    let steps = "freeze i32 0\n".repeat(100);
    let caller = |number| format!("define i32 @f{number}() {{\n{steps}%r = udiv i32 1, 1\nret i32 %r\n}}\n");
    sandbox.write("in.ll", String::from_iter((0..300).map(caller))).write("lib.ll", returning(1));
    sandbox.write("rules.pat", "link \"lib.ll\"\nudiv(1, 1) => @g()");
    let output = sandbox.succeed("gpufix-rewrite --patterns rules.pat in.ll -S");
    assert_eq!(output.matches("call i32 @g()").count(), 300);
    assert_eq!(output.matches("define internal").count(), 1);
}

#[test]
fn the_tools_for_authors_see_linked_code() {
    let sandbox = sandbox();
    sandbox.write("lib.ll", "define i32 @g() {\n  %r = freeze i32 1\n  %s = mul i32 %r, 3\n  ret i32 %s\n}");
    sandbox.write(
        "in.ll",
        "; TEST: --patterns rules.pat\ndefine i32 @f() {\n  %r = udiv i32 1, 1\n  ret i32 %r\n}",
    );
    sandbox.write(
        "rules.pat",
        "link \"lib.ll\"\nstage early\nrule thaw: freeze(%x) => %x\nrule twice: mul(%x, 2) => add(%x, %x)\n\
         stage late\nrule soft: udiv(1, 1) => @g()",
    );
    let run = |options| {
        sandbox.succeed(&format!("gpufix-rewrite --patterns rules.pat in.ll -o out.ll {options} 2>&1"))
    };
    assert_snapshot!(run("--diff --stats").replace("\n \n", "\n\n"), @r#"
    --- in.ll
    +++ in.ll (rewritten)
    @@ -2,6 +2,11 @@ @f
     source_filename = "in.ll"

     define i32 @f() {
    -  %r = udiv i32 1, 1
    +  %r = call i32 @g()
       ret i32 %r
     }
    +
    +define internal i32 @g() {
    +  %s = mul i32 1, 3
    +  ret i32 %s
    +}

           1  thaw
           1  soft
           2  in all, in in.ll
    "#);
    assert_snapshot!(run("--explain twice"), @r"
    note: rule `twice` (rules.pat:4) did not fire in in.ll

    note: `twice` missed: found `i32 3`
     --> in.ll: @g, block %0
       | %s = mul i32 1, 3
       = linked from `lib.ll`
     --> rules.pat:4:21
      |
    4 | rule twice: mul(%x, 2) => add(%x, %x)
      |                     ^
    ");
    assert_snapshot!(run("--fuel 1"), @"warning: in.ll: the fuel ran out; the last rewrite was by rule `soft` (rules.pat:6)");
    assert!(sandbox.read("out.ll").contains("freeze"));
    run("--report report.json");
    assert!(sandbox.read("report.json").contains("\"@g\""));
    sandbox.succeed("gpufix-rewrite test --bless in.ll");
    assert!(sandbox.read("in.ll.snap").contains("+define internal i32 @g()"));
}

#[cfg(feature = "llvm22")]
#[test]
fn helpers_in_c_with_and_without_debug_information() {
    let sandbox = sandbox();
    sandbox.write("main.c", "int main(int count, char **_) { return (count + 46u) % (count + 6u); }");
    sandbox.write(
        "soft.c",
        "static unsigned rounds;
         static unsigned less(unsigned a, unsigned b) { return ++rounds, a - b; }
         unsigned soft_rem(unsigned a, unsigned b) { while (a >= b) a = less(a, b); return a + 10 * rounds; }",
    );
    sandbox.write("rules.pat", "link \"soft.bc\"\nurem(%a: i32, %b) => @soft_rem(%a, %b)\n@less => inline");
    for (main, soft, units) in [("-g", "-g", 2), ("-g", "", 1), ("", "-g", 0)] {
        sandbox.succeed(&format!(
            "clang -O1 {main} -emit-llvm -c main.c; clang -O0 {soft} -emit-llvm -c soft.c"
        ));
        let done = sandbox.rewrite("--patterns rules.pat main.bc -o out.ll");
        assert_eq!(done.to_string(), "");
        assert_eq!(sandbox.read("out.ll").matches("!DICompileUnit").count(), units);
        assert_eq!(sandbox.shell("lli out.ll").to_string(), "[exit 65]");
    }
}
