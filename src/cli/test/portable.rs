//! Takes out of a snapshot what varies between machines, and between versions of LLVM.

use std::collections::HashMap;
use std::path::Path;

use dsl::RuleSet;

/// Names pattern files without their folders and line numbers, and source frames without their functions.
pub(super) fn message(text: &str, rules: &RuleSet) -> String {
    let mut names: Vec<_> = rules.sources.iter().map(|source| &source.name).collect();
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    let text = names.into_iter().fold(text.to_owned(), |text, name| {
        let (file, place) = (Path::new(name).file_name().unwrap_or_default().display(), format!("{name}:"));
        let mut parts = text.split(&place);
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |done, part| format!("{done}{file}{}", part.trim_start_matches(char::is_numeric)))
    });
    text.lines().map(without_function).map(instruction).collect::<Vec<_>>().join("\n")
}

/// A stored snapshot has only the place of a frame.
fn without_function(line: &str) -> &str {
    let is_frame = ["= at ", "= inlined at "].iter().any(|start| line.trim_start().starts_with(start));
    line.split_once(", in `").filter(|_| is_frame).map_or(line, |(place, _)| place)
}

/// LLVM's text without comments and without the declarations of intrinsics, whose attributes change with
/// each release. Attributes stand in place of the numbers of their groups.
pub(super) fn module(text: &str) -> String {
    let groups: HashMap<_, _> = text
        .lines()
        .filter_map(|line| line.strip_prefix("attributes ")?.strip_suffix(" }")?.split_once(" = { "))
        .collect();
    let is_noise = |line: &str| {
        [";", "attributes #", "source_filename"].iter().any(|start| line.starts_with(start))
            || line.starts_with("declare ") && line.contains(" @llvm.")
    };
    let mut lines = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !is_noise(line)) {
        let is_label = !line.starts_with([' ', '@', '!']) && line.contains(':');
        let line = line.rsplit_once(" ; ").filter(|_| is_label).map_or(line, |(label, _)| label.trim_end());
        let expand = |word: &str| match groups.get(word.trim_end_matches(',')) {
            Some(attributes) => format!("{attributes}{}", if word.ends_with(',') { "," } else { "" }),
            None => word.to_owned(),
        };
        lines.push(instruction(&line.split(' ').map(expand).collect::<Vec<_>>().join(" ")) + "\n");
    }
    lines.concat()
}

/// Spells a line as the newest LLVM does.
fn instruction(line: &str) -> String {
    // Before LLVM 22 a lifetime marker has a size.
    if let Some((marker, rest)) =
        line.split_once("(i64 ").filter(|(start, _)| start.contains("@llvm.lifetime."))
        && let Some((_, pointer)) = rest.split_once(", ")
    {
        return format!("{marker}({pointer}");
    }
    let line = line.replace(" nocapture ", " captures(none) ");
    let mut parts = line.split('<');
    parts.next().map(String::from).into_iter().chain(parts.map(splat)).collect()
}

/// Before LLVM 20 a splat is written out. `rest` is what follows a `<`.
fn splat(rest: &str) -> String {
    let folded = rest.split_once('>').and_then(|(lanes, after)| {
        let first = lanes.split(", ").next()?;
        let (ty, value) = first.split_once(' ')?;
        let is_number = ty.starts_with(char::is_alphabetic) && !ty.starts_with("ptr") && !value.contains(' ');
        (is_number && lanes.split(", ").all(|lane| lane == first)).then(|| format!("splat ({first}){after}"))
    });
    folded.unwrap_or_else(|| format!("<{rest}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn old_and_new_spellings_agree() {
        let old = "\
define void @f(ptr nocapture %p, <2 x i8> %v) #1 {
next:                ; preds = %a, %b
  call void @llvm.lifetime.start.p0(i64 4, ptr %p) #0, !dbg !1
  %w = select <2 x i1> <i1 true, i1 false>, <2 x i8> <i8 7, i8 7>, <2 x i8> %v
}

; Function Attrs: cold
declare void @llvm.trap() #0
attributes #0 = { cold }
attributes #1 = { noreturn nounwind }
";
        let new = "\
define void @f(ptr captures(none) %p, <2 x i8> %v) noreturn nounwind {
next:
  call void @llvm.lifetime.start.p0(ptr %p) cold, !dbg !1
  %w = select <2 x i1> <i1 true, i1 false>, <2 x i8> splat (i8 7), <2 x i8> %v
}
";
        assert_eq!([super::module(old), super::module(new)], [new, new]);
    }
}
