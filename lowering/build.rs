//! Compiles the C++ shim with the flags of the LLVM that llvm-sys found.

use std::path::PathBuf;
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
    // The LLVM of a host, such as Julia's, may have no type information to refer to.
    build.flag("-fno-rtti");
    // The assertions in LLVM's headers slow every import, and would abort a host.
    if std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none() {
        build.define("NDEBUG", None);
    }
    build.cpp(true).cpp_link_stdlib(None).debug(false).file("shim/shim.cpp").compile("gpufix_shim");
    println!("cargo::rerun-if-changed=shim");

    // Loading the shared C++ library would be a good part of a run on one kernel.
    let found = build.get_compiler().to_command().arg("-print-file-name=libstdc++.a").output();
    let archive = PathBuf::from(String::from_utf8_lossy(&found.expect("the compiler runs").stdout).trim());
    if let Some(folder) = archive.parent().filter(|_| archive.is_file()) {
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=static:-bundle=stdc++");
    }
}
