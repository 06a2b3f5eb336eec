//! Makes false promises show in a run, although hardware forgives them.
//!
//! It reads LLVM's own printing of a module in which every value has a name.

use std::collections::HashMap;
use std::fmt::Write;

const RUNTIME: &str = r#"
@misaligned = constant [33 x i8] c"%p is not aligned to %ld bytes.\0A\00"
declare void @exit(i32)
define void @claim.aligned(ptr %p, i64 %align) {
  %address = ptrtoint ptr %p to i64
  %rest = urem i64 %address, %align
  %holds = icmp eq i64 %rest, 0
  br i1 %holds, label %fine, label %broken
fine:
  ret void
broken:
  call i32 (ptr, ...) @printf(ptr @misaligned, ptr %p, i64 %align)
  call void @exit(i32 1)
  unreachable
}
"#;

/// Each claimed alignment is checked, an integer that is poison is mixed with `junk`, and functions lose
/// their attributes, so that no call is left out.
pub(super) fn instrument(module: &str, junk: u8) -> String {
    let nodes = module.lines().filter(|line| line.starts_with('!')).filter_map(|line| line.split_once(" = "));
    let mut sanitizer = Sanitizer { text: String::new(), names: 0, nodes: nodes.collect(), junk };
    for line in module.lines() {
        if line.starts_with("attributes ") {
            writeln!(sanitizer.text, "{} = {{ nofree }}", line.split_once(" = ").unwrap().0).unwrap();
        } else if line.starts_with("  ") {
            sanitizer.instruction(line.trim_start());
        } else {
            writeln!(sanitizer.text, "{line}").unwrap();
        }
    }
    sanitizer.text + RUNTIME
}

struct Sanitizer<'m> {
    text: String,
    names: usize,
    /// The module's metadata, by number.
    nodes: HashMap<&'m str, &'m str>,
    junk: u8,
}

/// An instruction whose result is an integer of at most 32 bits.
struct Integer<'l> {
    opcode: &'l str,
    ty: &'l str,
    /// The text's parts between commas.
    parts: Vec<&'l str>,
}

impl Sanitizer<'_> {
    fn value(&mut self, instruction: String) -> String {
        self.names += 1;
        writeln!(self.text, "%sanitizer.{} = {instruction}", self.names).unwrap();
        format!("%sanitizer.{}", self.names)
    }

    fn instruction(&mut self, line: &str) {
        let (name, operation) = line.split_once(" = ").unwrap_or(("", line));
        for claim in alignments(operation) {
            writeln!(self.text, "call void @claim.aligned({claim})").unwrap();
        }
        let Some(integer) = Integer::parse(operation) else {
            return writeln!(self.text, "{line}").unwrap();
        };
        let (ty, raw) = (integer.ty, self.value(operation.into()));
        let mut result = raw.clone();
        for holds in self.promises(&integer, &raw) {
            let spoilt = self.value(format!("xor {ty} {raw}, {}", self.junk));
            result = self.value(format!("select i1 {holds}, {ty} {result}, {ty} {spoilt}"));
        }
        writeln!(self.text, "{name} = bitcast {ty} {result} to {ty}").unwrap();
    }

    /// For each promise of the instruction, an `i1` that says whether it holds.
    fn promises(&mut self, integer: &Integer<'_>, raw: &str) -> Vec<String> {
        let Integer { opcode, ty, ref parts } = *integer;
        let words: Vec<_> = parts[0].split(' ').collect();
        let (left, right) = (words[words.len() - 1], parts.get(1).copied().unwrap_or_default());
        let mut conditions = Vec::new();
        for word in &words {
            let extend = if *word == "nsw" { "sext" } else { "zext" };
            let condition = match (*word, &words[..]) {
                ("nsw" | "nuw", [.., from, source, "to", _]) => {
                    format!("eq {from} {source}, {}", self.value(format!("{extend} {ty} {raw} to {from}")))
                }
                ("nneg", [.., from, source, "to", _]) => format!("sge {from} {source}, 0"),
                ("nsw" | "nuw", _) => {
                    let [left, right, raw] =
                        [left, right, raw].map(|it| self.value(format!("{extend} {ty} {it} to i64")));
                    format!("eq i64 {raw}, {}", self.value(format!("{opcode} i64 {left}, {right}")))
                }
                ("exact", _) => {
                    let inverse = if opcode.ends_with("div") { "mul" } else { "shl" };
                    format!("eq {ty} {left}, {}", self.value(format!("{inverse} {ty} {raw}, {right}")))
                }
                ("disjoint", _) => format!("eq {ty} 0, {}", self.value(format!("and {ty} {left}, {right}"))),
                _ => continue,
            };
            conditions.push(self.value(format!("icmp {condition}")));
        }
        if let Some([low, high]) = self.range(parts) {
            let above = self.value(format!("sub {ty} {raw}, {low}"));
            let width = self.value(format!("sub {ty} {high}, {low}"));
            conditions.push(self.value(format!("icmp ult {ty} {above}, {width}")));
        }
        conditions
    }

    /// The bounds in a result's `range` attribute or `!range`.
    fn range(&self, parts: &[&str]) -> Option<[String; 2]> {
        let before_callee = parts[0].split(['@', '%']).next()?;
        let bounds = match before_callee.split_once("range(") {
            Some((_, rest)) => rest.split_once(')')?.0,
            None => self.nodes[parts.iter().find_map(|part| part.strip_prefix("!range "))?],
        };
        let (low, high) = bounds.trim_end_matches('}').split_once(", ")?;
        Some([low, high].map(|bound| bound.rsplit(' ').next().unwrap().into()))
    }
}

impl<'l> Integer<'l> {
    fn parse(operation: &'l str) -> Option<Self> {
        let parts = between_commas(operation);
        let words: Vec<_> = parts[0].split(' ').collect();
        let opcode = words[0];
        let ty = match opcode {
            "add" | "sub" | "mul" | "shl" | "lshr" | "ashr" | "udiv" | "sdiv" | "or" => {
                words[words.len() - 2]
            }
            "zext" | "trunc" | "load" => words[words.len() - 1],
            "call" | "tail" | "notail" => {
                words[words.iter().position(|word| word.starts_with(['@', '%']))? - 1]
            }
            _ => return None,
        };
        ["i8", "i16", "i32"].contains(&ty).then_some(Integer { opcode, ty, parts })
    }
}

/// Each pointer that the operation says is aligned, as the arguments of `@claim.aligned`.
fn alignments(operation: &str) -> Vec<String> {
    let parts = between_commas(operation);
    let pointer = match operation.split(' ').next() {
        Some("load" | "store") => parts[1],
        Some("atomicrmw" | "cmpxchg") => &parts[0][parts[0].find("ptr ").unwrap()..],
        _ => return aligned_arguments(operation),
    };
    if pointer.starts_with("ptr addrspace(") {
        return Vec::new();
    }
    let end = match pointer.rfind(')').filter(|_| pointer.contains(" (")) {
        Some(last) => last + 1,
        None => pointer.match_indices(' ').nth(1).map_or(pointer.len(), |(at, _)| at),
    };
    let align = parts.iter().find_map(|part| part.strip_prefix("align ")).unwrap();
    vec![format!("{}, i64 {align}", &pointer[..end])]
}

fn aligned_arguments(operation: &str) -> Vec<String> {
    let Some((_, arguments)) = operation.split_once('@').and_then(|(_, call)| call.split_once('(')) else {
        return Vec::new();
    };
    let claim = |argument: &str| {
        let align = argument
            .strip_prefix("ptr")
            .filter(|rest| !rest.starts_with(" addrspace("))?
            .split_once(" align ")?
            .1
            .split(' ')
            .next()?;
        Some(format!("ptr %{}, i64 {align}", argument.rsplit_once('%')?.1))
    };
    between_commas(arguments).into_iter().filter_map(claim).collect()
}

/// Splits at the commas outside brackets, up to a bracket that closes without having opened.
fn between_commas(text: &str) -> Vec<&str> {
    let (mut parts, mut start, mut end, mut depth) = (Vec::new(), 0, text.len(), 0);
    for (at, character) in text.char_indices() {
        match character {
            '(' | '[' | '{' | '<' => depth += 1,
            ')' if depth == 0 => {
                end = at;
                break;
            }
            ')' | ']' | '}' | '>' => depth -= 1,
            ',' if depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(text[start..end].trim());
    parts
}
