//! The match looks through an instruction that reads memory or has an effect.

use super::{Effect, Piece, apart};

#[derive(Clone)]
struct Fusion {
    effect: Effect,
    /// Defines `i32 %v` from `%cell`.
    inner: &'static str,
    root: &'static str,
    rule: &'static str,
    /// The body of `i32 @fused(ptr %p, i32 %x)`, if the rule calls it.
    fused: &'static str,
}

const LOAD: &str = "%v = load i32, ptr %cell, align 8";
const PEEK: &str = "%v = call i32 @peek$(ptr %cell)";
const NEXT: &str = "%v = call i32 @next$(ptr %cell)";
const FETCH_ADD: &str = "%v = atomicrmw add ptr %cell, i32 %b monotonic, align 8";
const SUBTRACT: &str = "%r = sub i32 %v, %b";
const LOAD_SUBTRACT: &str = "%v = load i32, ptr %p, align 1\n%r = sub i32 %v, %x";

#[rustfmt::skip]
const FUSIONS: &[Fusion] = &[
    Fusion { effect: Effect::Reads, inner: LOAD, root: SUBTRACT,
        rule: "sub(load(%p): i32, %x) in fn with load[align = 8] => @fused$(%p, %x)", fused: LOAD_SUBTRACT },
    Fusion { effect: Effect::Reads, inner: PEEK, root: SUBTRACT,
        rule: "sub(@peek$(%p), %x) => @fused$(%p, %x)", fused: LOAD_SUBTRACT },
    Fusion { effect: Effect::Reads, inner: PEEK, root: SUBTRACT,
        rule: "sub(@peek$(%p), %x) => sub(load(%p), %x)", fused: "" },
    Fusion { effect: Effect::Writes, inner: NEXT, root: SUBTRACT,
        rule: "sub(@next$(%p), %x) => @fused$(%p, %x)",
        fused: "%v = load i32, ptr %p\n%n = add i32 %v, 1\nstore i32 %n, ptr %p\n%r = sub i32 %v, %x" },
    Fusion { effect: Effect::Writes, inner: NEXT, root: SUBTRACT,
        rule: "sub(@next$(%p), %x) => add(@next$(%p), sub(0, %x))", fused: "" },
    Fusion { effect: Effect::Writes, inner: NEXT, root: SUBTRACT,
        rule: "sub(%v = @next$(_), %x) => add(%v, sub(0, %x))", fused: "" },
    Fusion { effect: Effect::Writes, inner: NEXT, root: "%r = and i32 %v, 0",
        rule: "and(@next$(_), 0) => 0", fused: "" },
    Fusion { effect: Effect::Any, inner: FETCH_ADD, root: "%r = add i32 %v, %b",
        rule: "add(atomicrmw[add, monotonic](%p, %x), %x) in fn with atomicrmw[align = 8] => @fused$(%p, %x)",
        fused: "%v = atomicrmw add ptr %p, i32 %x monotonic, align 4\n%r = add i32 %v, %x" },
    Fusion { effect: Effect::Any, inner: FETCH_ADD, root: "%r = add i32 %v, %b",
        rule: "add(atomicrmw[add, monotonic](%p, %x), %x) => \
            add(atomicrmw[sub, monotonic](%p, sub(0, %x)), %x)",
        fused: "" },
    Fusion { effect: Effect::Writes, inner: LOAD,
        root: "%n = xor i32 %v, %b\nstore i32 %n, ptr %cell, align 8\n%r = shl i32 %b, 1",
        rule: "store[align = 8](xor(load(%p): i32, %x), %p) => atomicrmw[xor, monotonic](%p, %x); erase",
        fused: "" },
    Fusion { effect: Effect::Writes, inner: LOAD, root: "store i32 %v, ptr %q, align 1\n%r = shl i32 %b, 1",
        rule: "store(load(%s): i32, %d) => @llvm.memmove(%d, %s, 4: i64, false)", fused: "" },
];

pub(super) fn looked_through(piece: &mut Piece<'_, '_>) {
    let Fusion { effect, inner, root, rule, fused } = piece.choices.pick(FUSIONS);
    if inner == PEEK {
        piece.define(
            "define i32 @peek$(ptr %p) nounwind willreturn <?memory(argmem: read)|memory(read)?> {
             %v = load i32, ptr %p
             ret i32 %v
             }",
        );
    }
    if inner == NEXT {
        piece.define(
            "define i32 @next$(ptr %p) <?nounwind willreturn memory(argmem: readwrite) ?>{
             %v = load i32, ptr %p
             %n = add i32 %v, 1
             store i32 %n, ptr %p
             ret i32 %v
             }",
        );
    }
    if !fused.is_empty() {
        piece.twin(&format!("define i32 @fused$(ptr %p, i32 %x) {{\n{fused}\nret i32 %r\n}}"));
    }
    piece.does(effect);
    apart(piece, inner, "%cell", root);
    piece.rule(rule);
    if piece.choices.one_in(4) {
        piece.code("%again = shl i32 %v, 2");
        piece.results.push("%again");
        piece.claims.may_not_fire = true;
    }
}
