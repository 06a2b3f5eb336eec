//! `--out-dir` and `--depfile`.

use insta::assert_snapshot;

use crate::sandbox::{Sandbox, project};

fn sandbox(modules: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for n in 0..modules {
        sandbox.write(
            &format!("in/{n}.ll"),
            format!("define i32 @f{n}(i32 %x) {{\n%y = freeze i32 %x\nret i32 %y\n}}\n"),
        );
    }
    sandbox
}

#[test]
fn the_bytes_are_those_of_single_runs() {
    let said = sandbox(9).shell(
        "for n in 0 1 2; do llvm-as in/$n.ll; done
         gpufix-rewrite --patterns spirv.pat --out-dir out/deep -j3 in/*
         mkdir alone; for file in in/*; do gpufix-rewrite --patterns spirv.pat $file -o alone/${file#in/}; done
         diff -r alone out/deep
         gpufix-rewrite --patterns spirv.pat --out-dir text -S in/0.bc; ls text",
    );
    assert_snapshot!(said, @r"
    0.ll
    12 of 12 modules written to out/deep
    1 of 1 module written to text
    ");
}

#[test]
fn a_bad_input_costs_only_itself() {
    let sandbox = sandbox(6);
    let crashes = format!("@g = external global {}", "[1 x ".repeat(500_000));
    sandbox
        .write("in/1.ll", &crashes)
        .write("in/2.ll", "")
        .write("in/5.ll", &crashes)
        .write("out/1.ll", "earlier");
    let said = [1, 4].map(|jobs| {
        sandbox.shell(&format!("gpufix-rewrite --patterns spirv.pat --out-dir out -j{jobs} in/*")).to_string()
    });
    assert_eq!(said[0], said[1]);
    assert_snapshot!(said[0], @r"
    error: in/1.ll: LLVM crashed on this input; it is most likely damaged, or nested too deeply


    error: in/2.ll: the file is empty


    error: in/5.ll: LLVM crashed on this input; it is most likely damaged, or nested too deeply


    3 of 6 modules written to out; 3 failed
    [exit 1]
    ");
    assert_eq!(sandbox.succeed("ls -A out; cat out/1.ll"), "0.ll\n1.ll\n3.ll\n4.ll\nearlier");
}

#[test]
fn two_inputs_with_one_output_are_refused() {
    let sandbox = sandbox(2);
    assert_snapshot!(sandbox.shell("gpufix-rewrite --patterns spirv.pat --out-dir out -S in/* other/1.bc"), @r"
    error: `in/1.ll` and `other/1.bc` would both be written to `out/1.ll`
    [exit 1]
    ");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn an_interrupt_leaves_only_whole_files() {
    let sandbox = sandbox(30);
    // The batch cannot get past the pipe, so the signal finds it at work.
    sandbox.succeed(
        "mkfifo last.ll; set -m; gpufix-rewrite --patterns spirv.pat --out-dir out in/* last.ll &
         until [ -e out/0.ll ]; do sleep 0.01; done; kill -TERM -$!; wait $! || true
         while ls -A out | grep -q gpufix; do sleep 0.01; [ $SECONDS -lt 60 ]; done
         for file in $(ls -A out); do grep -q 'ret i32 %x' out/$file; done",
    );
}

#[test]
fn a_depfile_names_every_file_that_was_read() {
    let sandbox = sandbox(2);
    sandbox.write("my rules/$a#1.pat", "import \"b.pat\"\nimport \"spirv.pat\"").write("my rules/b.pat", "");
    sandbox.write("gpu.yaml", "patterns: ['my rules/$a#1.pat']");
    let text =
        sandbox.succeed("gpufix-rewrite --target gpu.yaml --out-dir out in/* --depfile all.d; cat all.d");
    assert_snapshot!(text, @r"
    out/0.ll: in/0.ll gpu.yaml my\ rules/$$a\#1.pat my\ rules/b.pat
    out/1.ll: in/1.ll gpu.yaml my\ rules/$$a\#1.pat my\ rules/b.pat
    ");

    let is_current = "make -q -f all.d -f <(printf 'out/0.ll:\\n\\ttrue\\n') out/0.ll";
    assert_eq!(sandbox.shell(is_current).status, Some(0));
    assert_eq!(sandbox.shell(&format!("touch -d tomorrow my*/?a*; {is_current}")).status, Some(1));
    assert_snapshot!(sandbox.shell("gpufix-rewrite --target gpu.yaml in/0.ll -o $'a\\nb' --depfile d"), @r#"
    error: the name "a\nb" cannot be written in a depfile
    [exit 1]
    "#);
}

#[test]
fn ninja_rewrites_again_when_an_imported_file_changes() {
    let sandbox = Sandbox::new();
    sandbox.succeed(&format!(
        "cp -R '{}' 'my examples'; cmake -G Ninja -S my*/cmake -B build",
        project("examples").display()
    ));
    let build = "ninja -C build; llvm-dis build/bounds_check.bc -o -";
    let first = sandbox.succeed(build);
    assert!(first.contains("Rewriting") && !first.contains("report_exception"), "{first}");
    assert!(sandbox.succeed(build).contains("no work to do"));
    let last = sandbox
        .succeed(&format!(": >my*/cmake/reporting.pat; touch -d tomorrow my*/cmake/reporting.pat; {build}"));
    assert!(last.contains("report_exception"), "{last}");
}
