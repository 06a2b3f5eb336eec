//! Machine IR, judged by `llc`.

#[cfg(feature = "llvm22")]
mod compiled;
mod input;
mod rules;

use crate::sandbox::{Done, Sandbox};

/// One function for AMDGPU. `header` is more YAML.
fn function(header: &str, body: &str) -> String {
    let lines = body.trim().lines().map(str::trim);
    let indent = |line: &str| format!("{}{line}\n", if line.starts_with("bb.") { "  " } else { "    " });
    let module = "  target triple = \"amdgcn\"\n  define amdgpu_ps void @f() { ret void }\n";
    format!(
        "--- |\n{module}...\n---\nname: f\n{header}\nbody: |\n{}...\n",
        lines.map(indent).collect::<String>()
    )
}

fn run(options: &str, input: impl AsRef<[u8]>) -> Done {
    Sandbox::new().write("in.mir", input).rewrite(&format!("{options} in.mir"))
}
