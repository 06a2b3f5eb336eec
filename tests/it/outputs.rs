//! No output, report or depfile costs the user something that was there.

use insta::assert_snapshot;

use crate::errors::{MODULE, THAW};
use crate::sandbox::Sandbox;

const RUN: &str = "gpufix-rewrite --patterns r.pat";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("r.pat", THAW).write("in.ll", MODULE);
    sandbox
}

#[cfg(target_os = "linux")]
#[test]
fn an_open_file_keeps_what_is_written_before_and_after() {
    let sandbox = sandbox();
    let module = sandbox.succeed(&format!("ln -s /dev/stdout link; ln -s /dev/fd fds; {RUN} in.ll -S"));
    for name in ["/dev/stdout", "/dev/stderr", "/dev/fd/7", "/proc/self/fd/1", "link", "fds/7"] {
        let script = format!("{{ echo a; {RUN} in.ll -S -o {name} 2>&1 7>&1; echo z; }}");
        let all = sandbox.succeed(&format!("{script} >log; {script} >>log; cat log; {script} | cat"));
        assert_eq!(all, format!("a\n{module}z\n").repeat(3), "{name}");
    }
    let of_the_shell =
        format!("exec 7>>shell; echo a >&7; {RUN} in.ll -S -o /proc/$$/fd/7; echo z >&7; cat shell");
    assert_eq!(sandbox.succeed(&of_the_shell), format!("a\n{module}z\n"));
    assert_snapshot!(sandbox.shell(&format!("{RUN} in.ll -o /dev/fd/7 7>&-")), @r"
    error: cannot write `/dev/fd/7`: Bad file descriptor (os error 9)
    [exit 1]
    ");
}

#[test]
fn a_named_pipe_stays_one() {
    let line =
        format!("mkfifo pipe; {RUN} in.ll -S -o pipe & grep -c 'ret i32 %x' pipe; wait $!; test -p pipe");
    assert_eq!(sandbox().succeed(&line), "1\n");
}

#[test]
fn a_chain_of_links_leads_to_a_new_file() {
    let sandbox = sandbox();
    sandbox.succeed(&format!(
        "mkdir -p a b/c; ln -s ../d/second a/first.ll; ln -s b/c d; ln -s ../new.ll b/c/second
         {RUN} in.ll -o a/first.ll; test -L a/first.ll -a -L b/c/second; grep 'ret i32 %x' b/new.ll"
    ));
    let said = sandbox.shell(&format!("ln -s loop loop; {RUN} in.ll -o loop --depfile d.d")).stderr;
    assert!(said.starts_with("error: cannot write `loop`: Too many levels"), "{said}");
}

#[test]
fn a_replaced_file_keeps_its_mode() {
    let line = format!("umask 077; chmod 664 in.ll; {RUN} in.ll -o in.ll; ls -l in.ll | cut -c1-10");
    assert_eq!(sandbox().succeed(&line), "-rw-rw-r--\n");
}

#[test]
fn no_file_takes_the_place_of_another() {
    let sandbox = sandbox();
    sandbox.write("old.bc", "earlier").write("other.ll", MODULE).write("log.json", "").succeed(
        "ln old.bc hard; ln -s new.bc dangling; ln -s . here; ln -s in.ll in.json; ln -s absent soon
         mkdir out both; ln -s ../other.ll out/in.ll; ln -s other.ll both/in.ll",
    );
    let state = || sandbox.succeed("ls -AR; cat old.bc in.ll other.ll r.pat log.json");
    let before = state();
    let said = [
        "in.ll -o old.bc --depfile hard",
        "in.ll -o new.bc --depfile here/dangling",
        "in.ll -o new.bc --depfile ./in.ll",
        "- -o new.bc --depfile in.ll <in.ll",
        "in.ll -o new.bc --depfile r.pat",
        "in.ll -o new.bc --depfile out/../r.json --report r.json",
        "in.ll -o new.bc --report in.json",
        "in.ll --report log.json >>log.json",
        "in.ll -o here/r.pat",
        "in.ll --out-dir absent --depfile soon/../absent/in.ll",
        "in.ll other.ll --out-dir out",
        "in.ll other.ll --out-dir both",
    ]
    .map(|arguments| {
        let done = sandbox.shell(&format!("{RUN} {arguments}"));
        assert_eq!((done.status, state()), (Some(1), before.clone()), "{arguments}");
        done.stderr
    });
    assert_snapshot!(said.concat(), @r"
    error: the depfile `hard` would overwrite the output `old.bc`
    error: the depfile `here/dangling` would overwrite the output `new.bc`
    error: the depfile `./in.ll` would overwrite the input `in.ll`
    error: the depfile `in.ll` would overwrite the input `/dev/stdin`
    error: the depfile `r.pat` would overwrite the rules in `r.pat`
    error: the depfile `out/../r.json` would overwrite the report `r.json`
    error: the report `in.json` would overwrite the input `in.ll`
    error: the report `log.json` would overwrite the output `/dev/stdout`
    error: the output `here/r.pat` would overwrite the rules in `r.pat`
    error: the depfile `soon/../absent/in.ll` would overwrite the output `absent/in.ll`
    error: the output `out/in.ll` would overwrite the input `other.ll`
    error: `in.ll` and `other.ll` would both be written to `both/other.ll`
    ");
}

#[test]
fn files_may_meet_where_nothing_is_lost() {
    sandbox().write("other.ll", MODULE).succeed(&format!(
        "{RUN} in.ll -o /dev/null --depfile /dev/null
         mkdir out; : >out/in.ll; ln out/in.ll out/other.ll; {RUN} in.ll other.ll --out-dir out
         {RUN} in.ll other.ll --out-dir . --depfile /dev/stdout"
    ));
}

#[test]
fn a_name_that_make_misreads_gets_a_warning_and_stays_as_ninja_reads_it() {
    assert_snapshot!(sandbox().shell(&format!("mkdir sm=75; {RUN} in.ll -o sm=75/a.bc --depfile a.d; cat a.d")), @r"
    sm=75/a.bc: in.ll r.pat
    warning: Make will misread `sm=75/a.bc` in the depfile: `=` sets a variable
       = help: if the build uses Make, choose another name
    ");
}

/// Whether Make rebuilds `output` when `rules` changes and only then, unless the command objects.
fn make_understands(output: &str, rules: &str) -> bool {
    let sandbox = sandbox();
    sandbox.write(rules, THAW).write("output", output).write("rules", rules);
    let done = sandbox.shell(
        r#"gpufix-rewrite --patterns="$(<rules)" in.ll --output="$(<output)" --depfile a.d || exit 0
           echo $'\t@echo rebuilt' >>a.d
           make -rsf a.d -- "./$(<output)"; echo changed
           touch -d tomorrow -- "./$(<rules)"; make -rsf a.d -- "./$(<output)""#,
    );
    done.stdout == "changed\nrebuilt\n" || done.stderr.contains("depfile")
}

#[test]
fn make_reads_each_name_or_the_user_is_told() {
    let marks = (b' '..=b'~').map(char::from).filter(|it| !it.is_alphanumeric() && *it != '/');
    let names = marks.flat_map(|it| [format!("{it}a"), format!("a{it}"), format!("a\\{it}b")]);
    let mut misread = Vec::new();
    for name in names.chain(["a(b)", "a(b).c", "a[b]"].map(String::from)) {
        if !make_understands(&name, "b.pat") || !make_understands("b.bc", &name) {
            misread.push(name);
        }
    }
    assert_eq!(misread, [""; 0]);
}
