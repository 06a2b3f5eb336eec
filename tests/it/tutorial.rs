//! Follows `docs/tutorial.md`: saves its files, runs its commands and compares what they print.

// The kernel fails in LLVM 22's SPIR-V back end.
#![cfg(feature = "llvm22")]

use crate::sandbox::{Sandbox, project};

/// Whether `text` is what the tutorial shows, in which `…` stands for anything.
fn fits(shown: &str, text: &str) -> bool {
    match shown.split_once('…') {
        None => shown == text,
        Some((start, rest)) => text.strip_prefix(start).is_some_and(|text| {
            (0..=text.len()).any(|skipped| text.get(skipped..).is_some_and(|text| fits(rest, text)))
        }),
    }
}

#[test]
fn the_commands_print_what_the_tutorial_shows() {
    let tutorial = std::fs::read_to_string(project("docs/tutorial.md")).unwrap().replace("\r\n", "\n");
    let (sandbox, mut commands) = (Sandbox::new(), 0);
    for block in tutorial.split("\n```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if let Some((_, file)) = language.split_once(" file=") {
            sandbox.write(file, format!("{text}\n"));
            continue;
        }
        for step in format!("\n{text}").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let done = sandbox.shell(&format!("exec 2>&1; {command}"));
            // Another version of z3 may find another counterexample.
            let shown =
                shown.split_once("refuted:").map_or(shown.into(), |(rule, _)| format!("{rule}refuted:…"));
            assert!(fits(&shown, done.stdout.trim_end()), "`{command}` printed:\n{done}");
            let fails = ["ERROR", "error:", "refuted"].iter().any(|word| shown.contains(word));
            assert_eq!(done.status != Some(0), fails, "`{command}`:\n{done}");
            commands += 1;
        }
    }
    assert_eq!(commands, tutorial.matches("\n$ ").count());
    assert!(sandbox.read("kernel.spvasm").contains("OpShiftRightLogical"));
}
