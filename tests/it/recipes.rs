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

/// NVIDIA's file cannot be shipped, so this one has the same name and asks the same question.
#[test]
fn clang_to_nvptx_with_libdevice() {
    let libdevice = r#"
        @key = private constant [12 x i8] c"__CUDA_ARCH\00"
        declare i32 @__nvvm_reflect(ptr)
        define float @__nv_expf(float %x) {
          %arch = call i32 @__nvvm_reflect(ptr @key)
          %scale = bitcast i32 %arch to float
          %r = fmul float %x, %scale
          ret float %r
        }
        define float @__nv_logf(float %x) { ret float %x }"#;
    let sandbox = Sandbox::new();
    sandbox.write("libdevice.ll", libdevice);
    sandbox.succeed("mkdir -p nvvm/libdevice; llvm-as libdevice.ll -o nvvm/libdevice/libdevice.10.bc");
    let ptx = sandbox.succeed(&format!("CUDA_HOME=$PWD {}", line("clang-libdevice.sh", "cat")));
    assert_has(&ptx, "0f00000320");
    assert!(!ptx.contains(".extern") && !ptx.contains("__nv_logf"), "{ptx}");
}

#[test]
fn clang_to_amdgpu_with_rocm() {
    let without = without_the_tool("clang-rocm.sh", "cat >out.o; ld.lld -shared --no-undefined out.o");
    assert_has(&without, "undefined hidden symbol: __ocml_");
    let symbols =
        cook("clang-rocm.sh", "cat >out.o; ld.lld -shared --no-undefined out.o -o out.so; llvm-nm out.so");
    assert_has(&symbols, "R wave.kd");
    assert!(!symbols.contains("__ocml_cos"), "{symbols}");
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
