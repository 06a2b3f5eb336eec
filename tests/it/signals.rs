//! What is said, and what is left, when a process ends early.
//!
//! The input `held.ll` is a pipe. Opening its other end returns once the command is waiting for it.

use insta::assert_snapshot;

use crate::errors::{MODULE, THAW};
use crate::sandbox::{Done, Sandbox};

/// Starts the command, and runs `then` while it waits for `held.ll`.
fn held(before: &str, arguments: &str, then: &str) -> Done {
    Sandbox::new().write("r.pat", THAW).write("good.ll", MODULE).shell(&format!(
        "mkfifo held.ll
         ({before}; exec gpufix-rewrite --patterns r.pat held.ll {arguments}) & command=$!
         exec 3>held.ll
         worker=$(cat /proc/$command/task/$command/children)
         {then}"
    ))
}

const BATCH: &str = "good.ll -j1 --out-dir out";

#[test]
fn a_crash_outside_the_reader_is_the_tools_fault() {
    assert_snapshot!(held(":", "-o out.bc", "kill -ABRT $command; wait $command"), @r"
    error: held.ll: gpufix-rewrite crashed on this input; this is a bug of the tool, so please report it
    [exit 1]
    ");
    assert_snapshot!(held(":", BATCH, "kill -SEGV $worker; wait $command"), @r"
    error: held.ll: gpufix-rewrite crashed on this input; this is a bug of the tool, so please report it


    1 of 2 modules written to out; 1 failed
    [exit 1]
    ");
}

#[test]
fn a_crash_before_any_input_is_reported() {
    let line = "mkfifo r.pat; gpufix-rewrite --patterns r.pat in.ll & exec 3>r.pat; kill -ABRT $!; wait $!";
    assert_snapshot!(Sandbox::new().shell(line), @r"
    error: gpufix-rewrite crashed; this is a bug of the tool, so please report it
    [exit 1]
    ");
}

#[test]
fn a_killed_worker_is_not_blamed_on_its_input() {
    let said = [":", "trap '' CHLD"].map(|before| held(before, BATCH, "kill -KILL $worker; wait $command"));
    assert_eq!(said[0].to_string(), said[1].to_string());
    assert_snapshot!(said[0], @r"
    error: held.ll: its worker was killed by signal: 9 (SIGKILL)
       = help: if the system ran out of memory, try fewer workers with `-j`


    1 of 2 modules written to out; 1 failed
    [exit 1]
    ");
}

#[test]
fn a_worker_ends_with_its_parent() {
    for (before, signal) in [(":", "TERM"), (":", "KILL"), ("trap '' TERM USR2 HUP", "KILL")] {
        // A process that has ended has no program, even if nobody has waited for it yet.
        let then = format!(
            "kill -{signal} $command
             while [ -e /proc/${{worker% }}/exe ]; do sleep 0.01; [ $SECONDS -lt 60 ]; done; ls -A out"
        );
        let done = held(before, BATCH, &then);
        assert_eq!((done.status, &*done.stdout), (Some(0), ""), "{done}");
    }
}
