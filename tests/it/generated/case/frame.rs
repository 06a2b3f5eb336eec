//! The functions around a piece's code, with true attributes: its own, a chain of callers, and the entry.

use std::fmt::Write;

use super::piece::{Effect, Piece};

/// Values that any piece may use. Each is defined only if it is mentioned, and uses only those below it.
const INPUTS: &[(&str, &str)] = &[
    ("%vector", "insertelement <4 x i32> %lanes, i32 %b, i32 2"),
    ("%lanes", "insertelement <4 x i32> <i32 0, i32 -7, i32 0, i32 9>, i32 %a, i32 0"),
    ("%maybe", "select i1 %test, ptr %p, ptr null"),
    ("%float", "uitofp i32 %tiny to float"),
    ("%long", "mul i64 %extended, 81985529216486895"),
    ("%extended", "sext i32 %a to i64"),
    ("%short", "trunc i32 %b to i16"),
    ("%byte", "trunc i32 %a to i8"),
    // From 1 to 8.
    ("%tiny", "add i32 %bits, 1"),
    ("%bits", "and i32 %b, 7"),
    ("%lane", "and i32 %b, 3"),
    ("%small", "and i32 %a, 255"),
    ("%test", "icmp slt i32 %a, %b"),
];

/// The offset from `%p` of a word that only added effects touch. The entry watches it.
pub(super) const WATCHED: usize = 72;

/// Defines the piece's function and its callers. Returns code for the entry that defines `%result{position}`.
pub(super) fn enclose(piece: &mut Piece<'_, '_>, position: usize) -> String {
    let body = body(piece);
    define(piece, "piece$", &body);
    let mut callee = "piece$".to_owned();
    for depth in 0..piece.choices.below(3) {
        let call = call(piece, &callee, ["%x", "%p", "%q"]);
        callee = format!("caller{depth}.$");
        define(piece, &callee, &format!("%r = <?tail ?>{call}\nret i32 %r"));
    }

    let (p, q) = (position * 320 + piece.skew, if piece.is_aliased { 0 } else { 128 });
    let mut code = format!(
        "%p$ = getelementptr i8, ptr %memory, i64 {p}
         %q$ = getelementptr i8, ptr %p$, i64 {q}
         %watched$ = getelementptr i8, ptr %p$, i64 {WATCHED}
         store i32 %c, ptr %watched$, align 1\n"
    );
    if piece.choices.one_in(2) {
        writeln!(code, "%unused$ = {}", call(piece, &callee, ["%a", "%p$", "%q$"])).unwrap();
    }
    writeln!(code, "%value$ = {}", call(piece, &callee, ["%a", "%p$", "%q$"])).unwrap();
    code +=
        &format!("%seen$ = load i32, ptr %watched$, align 1\n%result{position} = xor i32 %value$, %seen$");
    piece.fill(&code)
}

pub(super) fn entry(name: &str, calls: &[String]) -> String {
    let mut text = format!("define i32 @{name}(i32 %a, i32 %b, i32 %c, ptr %memory) {{\n{}", calls.concat());
    let mut sum = "%result0".to_owned();
    for position in 1..calls.len() {
        writeln!(text, "%sum{position} = sub i32 %result{position}, {sum}").unwrap();
        sum = format!("%sum{position}");
    }
    format!("{text}ret i32 {sum}\n}}\n")
}

/// The code, run once or in a loop that feeds its result back.
fn body(piece: &mut Piece<'_, '_>) -> String {
    let mut code = std::mem::take(&mut piece.code);
    for (name, instruction) in INPUTS {
        if code.split(|c: char| !c.is_alphanumeric() && !"%.".contains(c)).any(|word| word == *name) {
            code = format!("{name} = {instruction}\n{code}");
        }
    }
    // Eight bytes within `%p`'s, aligned to 8, for atomics.
    if code.contains("%cell") {
        code = format!("%cell = getelementptr <?inbounds ?>i8, ptr %p, i64 {}\n{code}", 24 - piece.skew);
    }
    let mut result = piece.results[0].to_owned();
    for (number, value) in piece.results.iter().enumerate().skip(1) {
        writeln!(code, "%mixed{number} = sub i32 {result}, {value}").unwrap();
        result = format!("%mixed{number}");
    }
    if !piece.choices.one_in(4) {
        return format!("body:\n%a = xor i32 %x, 0\n{code}ret i32 {result}");
    }
    format!(
        "start:
         br label %body
         body:
         %a = phi i32 [ %x, %start ], [ {result}, %latch ]
         %is.last = phi i1 [ false, %start ], [ true, %latch ]
         {code}br label %latch
         latch:
         br i1 %is.last, label %end, label %body<?, !prof !{{!\"branch_weights\", i32 1, i32 1}}?>
         end:
         ret i32 {result}"
    )
}

fn define(piece: &mut Piece<'_, '_>, name: &str, body: &str) {
    let pointer = pointer_attributes(piece);
    let noalias = if piece.is_aliased { "" } else { "<?noalias ?>" };
    let personality = if body.contains("invoke ") { "personality ptr @personality " } else { "" };
    let attributes = function_attributes(piece.effect);
    piece.define(&format!(
        "define <?internal ?><?noundef ?>i32 @{name}(i32 <?noundef ?>%x, i32 %b, \
         ptr {noalias}{pointer}%p, ptr {noalias}{pointer}%q) \
         <?noinline |noinline |?><?norecurse ?>{attributes}{personality}{{\n{body}\n}}"
    ));
}

fn call(piece: &mut Piece<'_, '_>, callee: &str, [a, p, q]: [&str; 3]) -> String {
    let (pointer, attributes) = match piece.choices.one_in(2) {
        true => (pointer_attributes(piece), function_attributes(piece.effect)),
        false => Default::default(),
    };
    format!("call i32 @{callee}(i32 {a}, i32 %b, ptr {pointer}{p}, ptr {pointer}{q}) {attributes}")
}

fn pointer_attributes(piece: &Piece<'_, '_>) -> String {
    let access = match piece.effect {
        Effect::None | Effect::Reads => "<?nocapture ?><?readonly ?>",
        Effect::Writes => "<?nocapture ?>",
        Effect::Any => "",
    };
    format!("<?nonnull dereferenceable(80) ?><?align {} ?>{access}", piece.alignment(0))
}

fn function_attributes(effect: Effect) -> String {
    let memory = match effect {
        Effect::None => "<?nosync ?><?memory(none) |memory(none) |memory(read) |?>",
        Effect::Reads => "<?nosync ?><?memory(argmem: read) |memory(read) |?>",
        Effect::Writes => "<?nosync ?><?memory(argmem: readwrite) ?>",
        Effect::Any => "",
    };
    format!("<?nounwind willreturn |mustprogress nofree nounwind willreturn |?>{memory}")
}
