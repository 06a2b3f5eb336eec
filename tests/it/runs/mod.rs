//! What each part of the language does to a module, apart from any library.

mod attributes;
mod branches;
mod cleanup;
mod control;
mod equalities;
mod folding;
mod lists;
mod matching;
mod once;
mod parts;
mod phis;
mod signatures;
mod symbols;
mod terms;

use gpufix_rewrite::{Rewriter, Rewritten};

use crate::compared::Compared;
use crate::sandbox::Sandbox;

/// The module after the rules, without comments and intrinsics' declarations, or "unchanged".
/// A second run must change nothing.
#[track_caller]
fn run(rules: &str, module: &str) -> String {
    let rewriter = Compared::build(&Rewriter::builder().pattern_text("rules.pat", rules)).unwrap();
    let once = rewriter.rewrite("in.ll", module).unwrap();
    assert_eq!(rewriter.rewrite("in.ll", once.bytes()).unwrap().fired(), []);
    shown(&once)
}

/// The same for rules that would fire again in a second run.
#[track_caller]
fn run_once(rules: &str, module: &str) -> String {
    let rewriter = Compared::build(&Rewriter::builder().pattern_text("rules.pat", rules)).unwrap();
    shown(&rewriter.rewrite("in.ll", module).unwrap())
}

/// Why the rule `r` does not fire, or the error that it ends in.
#[track_caller]
fn obstacle(rules: &str, module: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("rules.pat", rules).write("in.ll", module);
    let said = sandbox.shell("gpufix-rewrite --patterns rules.pat in.ll -o out.ll --explain r").to_string();
    let reason = |line: &str| Some(line.split_once("missed: ").or(line.split_once("error: "))?.1.to_owned());
    said.lines().find_map(reason).unwrap_or(said)
}

fn shown(rewritten: &Rewritten) -> String {
    if rewritten.fired().is_empty() {
        return "unchanged".into();
    }
    let is_shown = |line: &&str| {
        let is_intrinsic = line.starts_with("declare") && line.contains("@llvm.");
        !(line.is_empty()
            || is_intrinsic
            || ["source_filename", "attributes", "target", "!"].iter().any(|it| line.starts_with(it)))
    };
    let text = String::from_utf8_lossy(rewritten.bytes());
    let lines = text
        .lines()
        .map(|line| line.split("; preds").next().unwrap().split("; No pred").next().unwrap().trim_end());
    lines.filter(is_shown).filter(|line| !line.starts_with(';')).collect::<Vec<_>>().join("\n")
}

/// The same for the body of one function, which can hand values to `@use`.
#[track_caller]
fn body(rules: &str, parameters: &str, body: &str) -> String {
    let intrinsics = body.lines().filter(|line| line.trim_start().starts_with("declare"));
    let instructions = body.lines().filter(|line| !line.trim_start().starts_with("declare"));
    let (declared, body) =
        (intrinsics.collect::<Vec<_>>().join("\n"), instructions.collect::<Vec<_>>().join("\n"));
    let output = run(
        rules,
        &format!("declare void @use(...)\n{declared}\ndefine void @f({parameters}) {{\n{body}\nret void\n}}"),
    );
    let is_frame = |line: &str| ["declare", "define", "}"].iter().any(|it| line.starts_with(it));
    let lines: Vec<_> = output.lines().filter(|line| !is_frame(line)).map(str::trim_start).collect();
    lines.join("\n").trim_end_matches("\nret void").replace("call void (...) @use", "use")
}
