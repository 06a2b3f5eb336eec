//! Compiles the C++ shim with the flags of the LLVM that llvm-sys found.

use std::process::Command;

fn main() {
    let is_config = |name: &str| name.starts_with("DEP_LLVM_") && name.ends_with("_CONFIG_PATH");
    let (_, config) = std::env::vars()
        .find(|(name, _)| is_config(name))
        .expect("enable exactly one of the features llvm18, llvm19, llvm20, llvm21 and llvm22");
    let flags = Command::new(config).arg("--cxxflags").output().expect("llvm-config runs").stdout;

    let mut build = cc::Build::new();
    for flag in String::from_utf8_lossy(&flags).split_whitespace() {
        match flag.strip_prefix("-I") {
            // LLVM's own headers are not ours to warn about.
            Some(folder) => build.flag("-isystem").flag(folder),
            None => build.flag(flag),
        };
    }
    build.cpp(true).debug(false).file("shim/shim.cpp").compile("gpufix_shim");
    println!("cargo::rerun-if-changed=shim");
}
