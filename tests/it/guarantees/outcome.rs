//! What a run did, in a few lines.

use gpufix_rewrite::{Builder, Rewriter};
use similar::{ChangeTag, TextDiff};

use crate::compared::{Compared, text};
use crate::sandbox::Sandbox;

/// A module with one function, which can hand values to `@use`. Lines that start with `declare`, `!`, `@` or
/// `target` go outside it.
pub(super) fn function(parameters: &str, lines: &str) -> String {
    let is_outside =
        |line: &&str| ["declare", "!", "@", "target"].iter().any(|start| line.starts_with(start));
    let (outside, inside): (Vec<_>, Vec<_>) = lines.lines().map(str::trim).partition(is_outside);
    format!(
        "{}\ndeclare void @use(...)\ndeclare i32 @personality(...)
         define void @f({parameters}) personality ptr @personality {{\nentry:\n{}\nret void\n}}",
        outside.join("\n"),
        inside.join("\n").replace("use(", "call void (...) @use(")
    )
}

pub(super) fn with_rules(rules: &str) -> Builder {
    Rewriter::builder().pattern_text("rules.pat", rules)
}

/// The lines that the rules remove and add, or "unchanged", or the headline of the error.
#[track_caller]
pub(super) fn changes(rules: &str, module: &str) -> String {
    changes_by(&with_rules(rules), module)
}

#[track_caller]
pub(super) fn changes_by(builder: &Builder, module: &str) -> String {
    let before = Compared::build(&Rewriter::builder()).unwrap().rewrite("in.ll", module).unwrap();
    let after = match Compared::build(builder).and_then(|rewriter| rewriter.rewrite("in.ll", module)) {
        Ok(after) => after,
        Err(error) => return error.to_string().lines().next().unwrap().into(),
    };
    let (before, after) = (readable(text(&before)), readable(text(&after)));
    if before == after {
        return "unchanged".into();
    }
    let diff = TextDiff::from_lines(&before, &after);
    let changed = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal);
    changed.map(|change| format!("{} {}", change.tag(), change.value())).collect()
}

/// Why `--explain` says that the rule on the first line was passed over. The module must be unchanged.
#[track_caller]
pub(super) fn passed_over(rules: &str, module: &str) -> String {
    let changes = changes(rules, module);
    if changes != "unchanged" {
        return format!("not passed over:\n{changes}");
    }
    let sandbox = Sandbox::new();
    sandbox.write("rules.pat", rules).write("in.ll", module);
    let said =
        sandbox.succeed("gpufix-rewrite --patterns rules.pat --explain rules.pat:1 in.ll -o out.ll 2>&1");
    said.lines().find_map(|line| line.strip_prefix("note: `rules.pat:1` missed: ")).unwrap_or(&said).into()
}

/// With attribute groups written out, and without what differs between versions of LLVM or says nothing:
/// comments, the declarations of intrinsics, and metadata nodes, to which references read `!_`.
fn readable(module: &str) -> String {
    let group = |number: &str| {
        let start = format!("attributes {number} = {{ ");
        module.lines().find_map(|line| line.strip_prefix(&start)?.strip_suffix(" }"))
    };
    let is_node = |word: &str| word.strip_prefix('!').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let mut text = String::new();
    for line in module.lines().map(|line| line.split(';').next().unwrap().trim()) {
        let is_intrinsic = line.starts_with("declare") && line.contains("@llvm.");
        if line.is_empty() || is_intrinsic || line.starts_with("attributes") || line.starts_with('!') {
            continue;
        }
        for word in line.replace("call void (...) @use", "use").split(' ') {
            match word.trim_end_matches(',') {
                node if is_node(node) => text += &word.replace(node, "!_"),
                number if number.starts_with('#') => {
                    text += &word.replace(number, group(number).unwrap_or(number))
                }
                _ => text += word,
            }
            text.push(' ');
        }
        text = text.trim_end().replace(" personality ptr @personality", "") + "\n";
    }
    text
}
