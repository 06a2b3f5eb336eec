//! Every message about a file or the command line.

use insta::assert_snapshot;

use crate::errors::{MODULE, THAW};
use crate::sandbox::Sandbox;

#[track_caller]
fn command(line: &str) -> String {
    let done = Sandbox::new().write("in.ll", MODULE).write("rules.pat", THAW).shell(line).to_string();
    done.lines()
        .filter(|line| !line.contains("gpufix-rewrite [") && !line.contains("<COMMAND>"))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn files_that_cannot_be_read_or_written() {
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat absent.bc"), @r"
    error: cannot read `absent.bc`: No such file or directory (os error 2)
    [exit 1]
    ");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat in.ll -o absent/out.bc"), @r"
    error: cannot write `absent/out.bc`: No such file or directory (os error 2)
    [exit 1]
    ");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat in.ll >/dev/full"), @r"
    error: cannot write to standard output: No space left on device (os error 28)
    [exit 1]
    ");
    assert_snapshot!(command("ulimit -f 0; gpufix-rewrite --patterns rules.pat in.ll -o in.ll || { ls -A; cat in.ll; }"), @r"
    in.ll
    rules.pat
    define i32 @f(i32 %x) {
      %y = freeze i32 %x
      ret i32 %y
    }
    error: cannot write `in.ll`: File too large (os error 27)
    ");
    assert_snapshot!(command(r"printf '\xff\xfe' >rules.pat; gpufix-rewrite --patterns rules.pat in.ll"), @r"
    error: cannot read `rules.pat`: stream did not contain valid UTF-8
       = help: save the file as UTF-8
    [exit 1]
    ");
}

#[test]
fn bad_usage() {
    assert_snapshot!(command("gpufix-rewrite in.ll"), @r"
    error: there are no rules: give `--patterns FILE` or `--target FILE`


    For more information, try '--help'.
    [exit 2]
    ");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat a.bc b.bc"), @r"
    error: several inputs need `--out-dir DIR`


    For more information, try '--help'.
    [exit 2]
    ");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat more.pat a.bc"), @r"
    error: each pattern file needs its own option: `--patterns more.pat`


    For more information, try '--help'.
    [exit 2]
    ");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat in.ll --depfile d"), @r"
    error: `--depfile` needs `-o` or `--out-dir`


    For more information, try '--help'.
    [exit 2]
    ");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat --out-dir out -"), @r"
    error: `--out-dir` needs inputs that have names, and `-` has none


    For more information, try '--help'.
    [exit 2]
    ");
    assert_snapshot!(command("gpufix-rewrite --patterns rules.pat in.ll --set wave"), @r"
    error: invalid value 'wave' for '--set <FACT=VALUE>': a fact is set as in `--set macos=15`

    For more information, try '--help'.
    [exit 2]
    ");
}
