//! Runs generated functions with `lli`, many to a process.

mod sanitizer;

use std::fmt::Write;

use crate::sandbox::Sandbox;

const ARGUMENTS: [[i32; 3]; 6] = [
    [0, 1, 2],
    [-1, i32::MAX, 77],
    [i32::MIN, -3, i32::MIN],
    [1_000_003, 65_537, -99_991],
    [0x3f80_0000, 5, 0x7f80_0000],
    [i32::MAX, 1, -1],
];

/// Modules that link into one. Each entry is `i32 (i32, i32, i32, ptr)`, and may use 1,024 bytes at the
/// pointer, which is aligned to 64. They may refer to `void @tally(i32)` and `@personality`.
pub(crate) struct Program {
    sandbox: Sandbox,
    calls: usize,
}

/// A line for each call of an entry: its name, its result, what it left in memory, and its tally.
pub(crate) type Results = Vec<String>;

impl Program {
    /// Fails if LLVM's lint finds undefined behaviour, such as a call that disagrees with its callee.
    pub(crate) fn link(modules: &[&str], entries: &[String]) -> Result<Self, String> {
        let sandbox = Sandbox::new();
        for (number, module) in modules.iter().enumerate() {
            sandbox.write(&format!("parts/{number}.ll"), without_bundles(module));
        }
        sandbox.write("driver.ll", driver(entries));
        let done =
            sandbox.shell("llvm-link driver.ll parts/*.ll | opt -passes=instnamer,lint -S -o linked.ll");
        if done.status != Some(0) || done.stderr.contains("Undefined behavior") {
            return Err(format!("the modules do not fit together:\n{done}"));
        }
        Ok(Program { sandbox, calls: entries.len() * ARGUMENTS.len() })
    }

    /// Runs the code as it is written. A false alignment is an error, and poison is mixed with `junk`.
    pub(crate) fn run_sanitized(&self, junk: u8) -> Result<Results, String> {
        self.sandbox.write("sanitized.ll", sanitizer::instrument(&self.sandbox.read("linked.ll"), junk));
        self.results("timeout 300 lli -O0 sanitized.ll")
    }

    /// Runs the code after an optimiser that believes every promise.
    pub(crate) fn run_optimised(&self) -> Result<Results, String> {
        self.results("opt -O2 linked.ll | timeout 300 lli -O0")
    }

    fn results(&self, line: &str) -> Result<Results, String> {
        let done = self.sandbox.shell(line);
        let results: Results = done.stdout.lines().map(String::from).collect();
        if done.status != Some(0) || results.len() != self.calls {
            return Err(format!("`{line}` failed:\n{done}"));
        }
        Ok(results)
    }
}

/// No back end lowers a bundle that it does not know.
fn without_bundles(module: &str) -> String {
    let strip = |line: &str| match line.split_once(" [ \"") {
        Some((call, rest)) => format!("{call}{}\n", rest.split_once(") ]").unwrap().1),
        None => format!("{line}\n"),
    };
    module.lines().map(strip).collect()
}

fn driver(entries: &[String]) -> String {
    let mut text = include_str!("driver.ll").to_owned();
    let mut calls = String::new();
    for entry in entries {
        writeln!(text, "declare i32 @{entry}(i32, i32, i32, ptr)").unwrap();
        writeln!(text, "@{entry}.name = constant [{} x i8] c\"{entry}\\00\"", entry.len() + 1).unwrap();
        for [a, b, c] in ARGUMENTS {
            writeln!(calls, "call void @try(ptr @{entry}.name, ptr @{entry}, i32 {a}, i32 {b}, i32 {c})")
                .unwrap();
        }
    }
    format!("{text}define i32 @main() noinline optnone {{\n{calls}ret i32 0\n}}\n")
}
