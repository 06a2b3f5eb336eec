//! Damages the terms of rules, but leaves their matches, so that what `check` accepts still fires.

use super::choices::Choices;

/// A word is replaced by another of its row.
const KINDS: &[&str] = &[
    "add sub mul udiv shl and or xor fadd fdiv icmp[eq] fcmp[oeq] extractelement store getelementptr _",
    "trunc zext sext bitcast fpext fptosi ptrtoint inttoptr addrspacecast fneg freeze load splat alloca _",
    "select insertelement shufflevector insertvalue extractvalue cmpxchg atomicrmw phi call switch br ret",
    "i1 i8 i16 i32 i64 i129 float double ptr T",
    "0 1 2 4 8 32 -1 256 4294967296 2.5 true false null undef poison nothing C",
    "monotonic not_atomic release acq_rel volatile nsw exact nneg inbounds nnan",
    "param result global fn alias kernel",
    "name position linkage type align constant byval sret signext noalias cc section",
    "internal private external weak common appending available_externally extern_weak",
    "lanewise fieldwise inline erase split unreachable",
];

const CALLEES: &str = "@llvm.smin @llvm.sqrt @llvm.sqrt.f32 @llvm.ctlz @llvm.memcpy @llvm.memset \
    @llvm.ptrmask @llvm.abs.i32 @llvm.vector.reduce.add @llvm.masked.load @llvm.trap @tally \
    @absent @* call _";

const TYPES: &[&str] =
    &["i1", "i64", "float", "ptr", "ptr addrspace(3)", "<2 x i32>", "{i32, i8}", "[2 x i8]"];

pub(super) fn mutate(rules: &str, choices: &mut Choices<'_>) -> String {
    let mut lines: Vec<_> = rules.lines().map(String::from).collect();
    let rewriting: Vec<_> = (0..lines.len()).filter(|&line| lines[line].contains("=> ")).collect();
    let line = &mut lines[choices.pick(&rewriting)];
    for _ in 0..choices.pick(&[1, 1, 2]) {
        let (left, right) = line.split_once("=> ").unwrap();
        *line = format!("{left}=> {}", damage(right, left, choices));
    }
    lines.join("\n") + "\n"
}

fn damage(actions: &str, matched: &str, choices: &mut Choices<'_>) -> String {
    let mut values: Vec<_> = tokens(matched).into_iter().filter(|token| token.contains('%')).collect();
    values.extend(["_", "..", "0", "null", "1.5", "poison"]);
    let value = choices.pick(&values);

    let mut tokens = tokens(actions);
    let words: Vec<_> = (0..tokens.len()).filter(|&at| tokens[at].starts_with(is_in_word)).collect();
    let at = choices.pick(&words);
    let word = tokens[at];
    let is_operand = word.contains('%') || word == ".." || word == "_" && tokens.get(at + 1) != Some(&"(");
    let replacement = match choices.below(8) {
        7 => return format!("{actions}: {}", choices.pick(TYPES)),
        6 => return format!("{}({actions})", other_than("freeze", choices)),
        5 => return format!("{}({actions}, {value})", other_than("add", choices)),
        4 if is_operand => format!("{word}, {value}"),
        3 if is_operand => format!("{}({word}): {}", other_than("freeze", choices), choices.pick(TYPES)),
        2 if is_operand => format!("{value}: {}", choices.pick(TYPES)),
        _ if is_operand => value.into(),
        _ => other_than(word, choices).into(),
    };
    tokens[at] = &replacement;
    tokens.concat()
}

/// A word of the same kind. What is of no listed kind counts as a callee.
fn other_than(word: &str, choices: &mut Choices<'_>) -> &'static str {
    let kind = KINDS.iter().find(|kind| kind.split(' ').any(|known| known == word)).unwrap_or(&CALLEES);
    choices.pick(&kind.split(' ').filter(|other| *other != word).collect::<Vec<_>>())
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "%^@._*-".contains(character)
}

/// Words, and each other character by itself.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while !text.is_empty() {
        let (token, rest) = text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()).max(1));
        tokens.push(token);
        text = rest;
    }
    tokens
}
