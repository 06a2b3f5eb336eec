//! What `llc` writes at many points of its pipeline.

use crate::compared::Compared;
use crate::sandbox::{Sandbox, project};

const PROGRAMS: &str = include_str!("programs.ll");
const PROCESSORS: &str = include_str!("processors.ll");

const GLOBAL: [&str; 3] = ["irtranslator", "legalizer", "instruction-select"];
const DAG: [&str; 5] =
    ["finalize-isel", "twoaddressinstruction", "prologepilog", "block-placement", "livedebugvalues"];

/// Each text with one unconditional branch deleted, and as it must be repaired. A branch is deleted only
/// if nothing else leads to its target, and the block could not mean to fall through.
fn without_a_branch<'a>(text: &'a str, branch: &'a str) -> impl Iterator<Item = (String, String)> + 'a {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let is_label = |line: &&str| line.starts_with("  bb.");
    let number = |text: &str| {
        text.split("bb.").nth(1).unwrap().split(|it: char| !it.is_ascii_digit()).next().unwrap().to_owned()
    };
    (0..lines.len()).filter_map(move |at| {
        lines[at].split_whitespace().next().filter(|&opcode| opcode == branch)?;
        let target = number(lines[at]);
        let start = lines[..at].iter().rposition(is_label)?;
        let listed =
            lines[start + 1].trim().strip_prefix("successors:")?.split(',').map(number).collect::<Vec<_>>();
        let next = lines[at..].iter().take_while(|line| !line.starts_with("...")).find(|it| is_label(it));
        let next = next.filter(|label| !label.contains("landing-pad")).map(|label| number(label));
        let is_named = |block: &String| {
            let mut words = lines[start + 2..at]
                .iter()
                .filter(|line| !line.contains("PHI "))
                .flat_map(|it| it.split([' ', ',', '\n']));
            words.any(|word| word == format!("%bb.{block}"))
        };
        let is_flagged = lines
            .iter()
            .any(|line| line.starts_with(&format!("  bb.{target}.")) && line.contains("indirect-target"));
        let is_clear = !is_flagged
            && !is_named(&target)
            && next.is_none_or(|next| !listed.contains(&next) || is_named(&next));
        let with = |line: &str| [&lines[..at].concat(), line, &lines[at + 1..].concat()].concat();
        is_clear.then(|| (with(""), with(&format!("    {branch} %bb.{target}\n"))))
    })
}

fn check(triple: &str, options: &str, branch: &str, source: &str) {
    let (sandbox, mut repairs) = (Sandbox::new(), 0);
    sandbox.write("in.ll", source);
    let rewriter = Compared::build(&gpufix_rewrite::Rewriter::builder().patterns("machine.pat")).unwrap();
    let rewrite =
        |text: &str| String::from_utf8(rewriter.rewrite("in.mir", text).unwrap().into_bytes()).unwrap();
    let global = GLOBAL.map(|pass| format!("-global-isel -global-isel-abort=0 -stop-after={pass}"));
    let simplified =
        ["finalize-isel", "block-placement"].map(|pass| format!("-simplify-mir -stop-after={pass}"));
    for stop in global.into_iter().chain(DAG.map(|pass| format!("-stop-after={pass}"))).chain(simplified) {
        let healthy = sandbox.succeed(&format!("llc -mtriple={triple} {options} {stop} in.ll -o -"));
        assert_same(&rewrite(&healthy), &healthy, &stop);
        let is_generic = GLOBAL[..2].iter().any(|pass| stop.ends_with(pass));
        let branch = if is_generic { "G_BR" } else { branch };
        for (broken, repaired) in without_a_branch(&healthy, branch) {
            assert_same(&rewrite(&broken), &repaired, &stop);
            repairs += 1;
        }
    }
    assert!(repairs >= 10, "only {repairs} branches were deleted");
}

#[track_caller]
fn assert_same(found: &str, wanted: &str, stop: &str) {
    assert!(found == wanted, "with {stop}:\n{}", similar::TextDiff::from_lines(wanted, found).unified_diff());
}

#[test]
fn amdgpu() {
    check("amdgcn-amd-amdhsa", "-mcpu=gfx1030", "S_BRANCH", PROGRAMS);
}

#[test]
fn aarch64() {
    check("aarch64-linux-gnu", "", "B", &[PROGRAMS, PROCESSORS].concat());
}

#[test]
fn apple_aarch64() {
    check("arm64-apple-macos", "", "B", &[PROGRAMS, PROCESSORS].concat());
}

#[test]
fn x86_64() {
    check("x86_64-linux-gnu", "", "JMP_1", &[PROGRAMS, PROCESSORS].concat());
}

#[test]
fn the_manual_pipeline_runs() {
    let manual = std::fs::read_to_string(project("docs/machine-ir.md")).unwrap();
    let block = |language: &str| {
        manual.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    let sandbox = Sandbox::new();
    sandbox.write(
        "kernel.ll",
        PROGRAMS
            .split("define void @\"table")
            .next()
            .unwrap()
            .replace(" !dbg !3", "")
            .replace(", !dbg !6", "")
            .replace("#dbg", ";"),
    );
    sandbox.write("mine.pat", block("pat")).succeed(block("sh"));
    assert!(sandbox.read("kernel.s").contains("diamond:"));
}

#[test]
fn call_sites_follow_their_calls() {
    let sandbox = Sandbox::new();
    let calls = "call void @g(i32 1)
call void @g(i32 2)
ret void";
    sandbox.write(
        "in.ll",
        format!(
            "declare void @g(i32)
define void @f() {{
{calls}
}}"
        ),
    );
    sandbox.write(
        "pad.pat",
        "level machine\nADJCALLSTACKDOWN64(..) where !follows(NOOP()) => NOOP(); ADJCALLSTACKDOWN64(..)",
    );
    let llc = "llc -mtriple=x86_64 -emit-call-site-info";
    sandbox.succeed(&format!("{llc} -stop-after=finalize-isel in.ll -o in.mir"));
    sandbox.succeed(&format!(
        "gpufix-rewrite --patterns pad.pat in.mir -o out.mir; {llc} -run-pass=none out.mir -o again.mir"
    ));
    let offsets = |file| {
        sandbox.read(file).lines().filter(|it| it.contains("{ bb:")).map(String::from).collect::<Vec<_>>()
    };
    assert_ne!(offsets("in.mir"), offsets("out.mir"));
    assert_eq!(offsets("in.mir").len(), offsets("again.mir").len());
}
