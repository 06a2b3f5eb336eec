//! Where the command finds its files, and where it puts its output.

use insta::assert_snapshot;

use crate::sandbox::{Sandbox, project};

const MODULE: &str = "define i32 @f(i32 %x) {\n  %y = freeze i32 %x\n  %z = mul i32 %y, 2\n  ret i32 %z\n}\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.ll", MODULE).write("thaw.pat", "rule thaw:\n  freeze(%x) => %x\n");
    sandbox
}

/// The instructions of the output.
#[track_caller]
fn body(sandbox: &Sandbox, arguments: &str) -> String {
    let text = sandbox.succeed(&format!("gpufix-rewrite {arguments} -S"));
    text.lines().filter_map(|line| line.strip_prefix("  ")).collect::<Vec<_>>().join("; ")
}

#[test]
fn the_example_of_the_readme() {
    let sandbox = Sandbox::new();
    sandbox.write("bounds_check.ll", std::fs::read(project("examples/bounds_check.ll")).unwrap());
    assert_snapshot!(sandbox.shell("gpufix-rewrite --patterns metal.pat bounds_check.ll -S"), @r#"
    ; ModuleID = 'bounds_check.ll'
    source_filename = "bounds_check.ll"
    target triple = "air64-apple-macosx14.0.0"

    define void @roots(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %length, i64 %i) {
    entry:
      %inside = icmp ult i64 %i, %length
      br i1 %inside, label %work, label %fail

    fail:                                             ; preds = %entry
      call void @report_exception()
      br label %done

    work:                                             ; preds = %entry
      %from = getelementptr float, ptr addrspace(1) %in, i64 %i
      %x = load float, ptr addrspace(1) %from, align 4
      %root = call float @air.sqrt.f32(float %x)
      %to = getelementptr float, ptr addrspace(1) %out, i64 %i
      store float %root, ptr addrspace(1) %to, align 4
      br label %done

    done:                                             ; preds = %fail, %work
      ret void
    }

    declare void @report_exception()

    declare float @air.sqrt.f32(float)
    "#);
}

#[cfg(feature = "llvm22")]
#[test]
fn the_example_of_a_panic() {
    let folder = project("examples/rust-panic");
    let line = format!("cd '{}'; gpufix-rewrite --patterns panic.pat kernel.ll -S", folder.display());
    let output = Sandbox::new().succeed(&line);
    assert!(!output.contains("alloca") && !output.contains("Display"), "{output}");
    assert!(
        output.contains("panic_fmt(ptr null, ptr null, ") && output.contains("store i32 %4, ptr %failures"),
        "{output}"
    );
}

#[test]
fn the_format_follows_the_destination() {
    let sandbox = sandbox();
    sandbox.succeed(
        "r='gpufix-rewrite --patterns thaw.pat'
         $r in.ll -o a.bc; $r in.ll -o b.ll; $r in.ll -S -o c.bc; $r - <a.bc >d; cp a.bc named.ll; $r named.ll -o - -S >e",
    );
    let is_bitcode = ["a.bc", "b.ll", "c.bc", "d", "e"].map(|name| sandbox.read(name).starts_with("BC"));
    assert_eq!(is_bitcode, [true, false, false, true, false]);
}

#[test]
fn the_output_may_be_the_input_or_a_link() {
    let sandbox = sandbox();
    let listing = sandbox.succeed(
        "chmod 640 in.ll; ln -s in.ll link.ll; gpufix-rewrite --patterns thaw.pat link.ll -o link.ll
         stat -c '%n %a' in.ll; readlink link.ll; ls -A",
    );
    assert_eq!(listing, "in.ll 640\nin.ll\nin.ll\nlink.ll\nthaw.pat\n");
    assert!(!sandbox.read("in.ll").contains("freeze"));
}

#[test]
fn files_are_read_however_they_were_saved() {
    let sandbox = sandbox();
    let saved = |text: &str| format!("\u{feff}\r\n{}", text.replace("  ", "\t").replace('\n', " \r\n"));
    sandbox.write("mes règles.pat", saved(&sandbox.read("thaw.pat"))).write("a b.ll", saved(MODULE));
    sandbox.write("gpu.yaml", saved("patterns:\n- mes règles.pat\n"));
    assert_eq!(body(&sandbox, "--target gpu.yaml 'a b.ll'"), body(&sandbox, "--patterns thaw.pat in.ll"));
}

#[test]
fn patterns_are_a_path_then_included_then_built_in() {
    let sandbox = sandbox();
    assert!(body(&sandbox, "--patterns metal.pat in.ll").contains("freeze"));
    sandbox.write("first/metal.pat", "import \"metal.pat\"\nimport \"beside.pat\"");
    sandbox.write("first/beside.pat", "freeze(_) => 1").write("second/metal.pat", "freeze(_) => 2");
    assert!(body(&sandbox, "-I second -I first --patterns metal.pat in.ll").contains("mul i32 2, 2"));
    assert!(body(&sandbox, "-I first --patterns metal.pat --set macos=15 in.ll").contains("mul i32 1, 2"));
    sandbox.write("metal.pat", "freeze(_) => 3");
    assert!(body(&sandbox, "-I second --patterns metal.pat in.ll").contains("mul i32 3, 2"));
}

#[test]
fn a_target_gives_patterns_facts_and_costs() {
    let sandbox = sandbox();
    let rules =
        "fact os: version = 1\nfreeze(%x) where os > 14.9 => %x\ncost mul = 1\nmul(%x, 2) <=> shl(%x, 1)";
    sandbox.write("gpus/rules.pat", rules);
    sandbox
        .write("gpus/a.yaml", "patterns: [rules.pat]\nfacts: {os: 14.10, can_throw: True}\ncosts: {mul: 4}");
    assert_eq!(body(&sandbox, "--target gpus/a.yaml in.ll"), "%z = shl i32 %x, 1; ret i32 %z");
    assert!(body(&sandbox, "--set os=14.1 -I gpus --target a.yaml in.ll").contains("freeze"));
}

#[test]
fn every_built_in_target_loads() {
    let targets: Vec<_> =
        project("patterns/targets").read_dir().unwrap().map(|it| it.unwrap().file_name()).collect();
    assert!(targets.len() >= 5);
    for target in targets {
        assert!(body(&sandbox(), &format!("--target {} in.ll", target.display())).contains("mul"));
    }
}

#[test]
fn illegal_operations_can_be_allowed() {
    let sandbox = sandbox();
    sandbox.write("strict.pat", "illegal mul \"no multiplier\"");
    assert_snapshot!(sandbox.shell("gpufix-rewrite --patterns strict.pat in.ll --allow-illegal -o out.ll"), @r"
    warning: no multiplier
     --> in.ll: @f, block %0
       | %z = mul i32 %y, 2
       = note: reported by the rule at strict.pat:1
    ");
    assert!(sandbox.read("out.ll").contains("mul"));
}

#[test]
fn a_dropped_summary_is_mentioned() {
    let line = "opt --thinlto-bc in.ll -o in.bc; gpufix-rewrite --patterns thaw.pat in.bc -o out.bc";
    assert_snapshot!(sandbox().shell(line), @"warning: in.bc: the ThinLTO summary is dropped; `opt --thinlto-bc` writes a new one");
}

#[test]
fn the_version_names_llvm() {
    let llvm = sandbox().succeed("llvm-config --version");
    let expected = format!("gpufix-rewrite {} (LLVM {})\n", env!("CARGO_PKG_VERSION"), llvm.trim());
    assert_eq!(sandbox().succeed("gpufix-rewrite --version"), expected);
}

#[test]
fn the_man_page_and_the_completions_know_the_options() {
    for product in ["man", "bash", "zsh", "fish"] {
        assert!(sandbox().succeed(&format!("gpufix-rewrite --generate {product}")).contains("depfile"));
    }
}

#[test]
fn a_rewriter_serves_many_threads() {
    let rewriter = gpufix_rewrite::Rewriter::builder().patterns("spirv.pat").build().unwrap();
    let rewrite = || rewriter.rewrite("in.ll", MODULE.as_bytes(), Default::default()).unwrap().into_bytes();
    let results =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(rewrite)).map(|it| it.join().unwrap()));
    assert_eq!(results, [(); 4].map(|()| rewrite()));
}
