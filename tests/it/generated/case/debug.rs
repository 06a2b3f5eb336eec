//! Adds debug information to a generated module, which has one instruction on each line.

use std::fmt::Write;

/// Starts a comment with the type and the name of a value that is to have a variable.
pub(super) const DESCRIBED: &str = ";? ";

const UNIT: &str = r#"declare void @llvm.dbg.value(metadata, metadata, metadata)
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "case.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
"#;

/// Each instruction gets a location, and the results of some get a variable.
pub(super) fn describe(module: &str) -> String {
    let (mut text, mut nodes, mut scope) = (String::new(), UNIT.to_owned(), 10);
    for (number, line) in module.lines().enumerate() {
        if line.starts_with("define ") {
            scope += 1;
            writeln!(text, "{}!dbg !{scope} {{", line.trim_end_matches('{')).unwrap();
            let fields = "file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0";
            writeln!(nodes, "!{scope} = distinct !DISubprogram(name: \"f{scope}\", {fields})").unwrap();
            continue;
        }
        if line.is_empty() || line.ends_with(':') || line.starts_with(['}', '@', '$']) {
            writeln!(text, "{line}").unwrap();
            continue;
        }
        let location = format!("!dbg !DILocation(line: {number}, scope: !{scope})");
        writeln!(text, "{line}, {location}").unwrap();
        let integer = plain_integer(line).map(|name| format!("i32 {name}"));
        if let Some(value) = line.strip_prefix(DESCRIBED).or(integer.as_deref()) {
            let variable = format!("!DILocalVariable(name: \"v{number}\", scope: !{scope}, type: !4)");
            let arguments = format!("metadata {value}, metadata {variable}, metadata !DIExpression()");
            writeln!(text, "call void @llvm.dbg.value({arguments}), {location}").unwrap();
        }
    }
    text + &nodes
}

/// The name of the `i32` that the line computes or loads.
fn plain_integer(line: &str) -> Option<&str> {
    let (name, instruction) = line.split_once(" = ")?;
    let mut words = instruction.split([' ', ',']);
    let is_plain = ["add", "sub", "mul", "and", "or", "xor", "shl", "urem", "load"].contains(&words.next()?);
    let ty = words.find(|word| !word.chars().all(|c| c.is_ascii_lowercase()))?;
    (is_plain && ty == "i32" && name.starts_with('%')).then_some(name)
}
