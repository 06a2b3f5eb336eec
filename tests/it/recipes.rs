//! The scripts under examples/recipes, from source to the back end's output.

use crate::sandbox::{Sandbox, project};

/// What a recipe prints through `filter`.
fn cook(recipe: &str, filter: &str) -> String {
    Sandbox::new().succeed(&line(recipe, filter))
}

/// The same with `cat` in the place of the tool, to show what the recipe needs it for.
fn without_the_tool(recipe: &str, filter: &str) -> String {
    let bypass = "gpufix-rewrite() { cat; }; export -f gpufix-rewrite";
    Sandbox::new().shell(&format!("{bypass}; {}", line(recipe, filter))).to_string()
}

fn line(recipe: &str, filter: &str) -> String {
    format!("'{}' | {filter}", project("examples/recipes").join(recipe).display())
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

#[test]
fn clang_to_nvptx() {
    assert_has(&without_the_tool("clang-nvptx.sh", "cat"), "no libcall available for fexp");
    let ptx = cook("clang-nvptx.sh", "cat");
    assert_has(&ptx, "__nv_expf");
    assert_has(&ptx, "rcp.approx.ftz.f64");
}

#[test]
fn clang_to_amdgpu() {
    assert_has(&without_the_tool("clang-amdgpu.sh", "cat"), "alloca on amdgpu must be in addrspace(5)");
    assert_has(&cook("clang-amdgpu.sh", "cat"), "src_private_base");
}

#[test]
fn clang_to_spirv() {
    assert_has(&without_the_tool("clang-spirv.sh", "spirv-dis -"), "OpUnreachable");
    let assembly = cook("clang-spirv.sh", "cat >out.spv; spirv-val out.spv; spirv-dis out.spv");
    assert_has(&assembly, "OpUnordered");
    assert!(!assembly.contains("OpUnreachable"), "{assembly}");
}

#[test]
fn rustc_to_nvptx() {
    assert_has(&without_the_tool("rustc-nvptx.sh", "cat"), "PTX does not support \"atomic\" for orderings");
    assert_has(&cook("rustc-nvptx.sh", "grep -A1 membar.sys"), "st.volatile");
}

#[test]
#[ignore = "needs Julia 1.12"]
fn julia_to_nvptx() {
    assert_has(&without_the_tool("julia-nvptx.sh", "cat"), "LLVM ERROR");
    let ptx = cook("julia-nvptx.sh", "cat");
    assert_has(&ptx, "ijl_throw");
    assert!(!ptx.contains("gc_alloc"), "{ptx}");
}
