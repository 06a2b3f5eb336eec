//! What lies between an instruction that a match looks through and the match's root.

use super::piece::{Effect, Piece};

/// Code that defines `i32 %gap`. `AT` is a pointer to the memory that the match is about.
struct Gap {
    effect: Effect,
    code: &'static str,
}

const GAPS: &[Gap] = &[
    Gap { effect: Effect::None, code: "%gap = shl i32 %b, 3" },
    Gap { effect: Effect::Reads, code: "%gap = load i32, ptr AT, align 1" },
    Gap { effect: Effect::Writes, code: "store i32 %b, ptr AT, align 1\n%gap = shl i32 %b, 3" },
    Gap { effect: Effect::Writes, code: "store i256 -5, ptr %q, align 1\n%gap = shl i32 %b, 3" },
    Gap { effect: Effect::Writes, code: "%gap = call i32 @overwrite$(ptr %p)" },
    Gap {
        effect: Effect::Any,
        code: "%gap = atomicrmw xor ptr %cell, i32 -1 <?monotonic|seq_cst?>, align 4",
    },
    Gap { effect: Effect::Any, code: "fence acquire\n%gap = load volatile i32, ptr AT, align 1" },
    Gap {
        effect: Effect::Writes,
        code: "br i1 %test, label %aside, label %onward
               aside:
               store i64 -3, ptr AT, align 1
               br label %onward
               onward:
               %gap = shl i32 %b, 3",
    },
    Gap {
        effect: Effect::Writes,
        code: "%gap = invoke i32 @overwrite$(ptr %p) to label %onward unwind label %aside
               aside:
               %caught = landingpad { ptr, i32 } cleanup
               unreachable
               onward:",
    },
];

/// Writes `inner`, something else, and then `root`, which defines `i32 %r`. The root may run less often
/// than `inner`, or more often. At least eight bytes at `pointer` are what `inner` reads or writes.
pub(super) fn apart(piece: &mut Piece<'_, '_>, inner: &str, pointer: &str, root: &str) {
    piece.code(inner);
    if piece.choices.one_in(2) {
        let gap = &GAPS[piece.choices.below(GAPS.len())];
        piece.code(&gap.code.replace("AT", pointer));
        piece.does(gap.effect);
        piece.results.push("%gap");
        piece.claims.may_not_fire |= gap.effect != Effect::None;
        if gap.code.contains("@overwrite") {
            piece.define(
                "define i32 @overwrite$(ptr %p) <?nounwind willreturn memory(argmem: write) ?>{
                 store i384 -9, ptr %p, align 1
                 ret i32 1
                 }",
            );
        }
        if gap.code.contains("invoke") {
            piece.declare("i32 @personality(...)");
        }
    }
    match piece.choices.below(6) {
        4 => under_a_condition(piece, root),
        5 => in_a_loop(piece, pointer, root),
        _ => piece.code(root),
    }
}

fn under_a_condition(piece: &mut Piece<'_, '_>, root: &str) {
    piece.code(&format!(
        "br label %ask
         ask:
         br i1 %test, label %then, label %merge
         then:
         {root}
         br label %merge
         merge:
         %merged = phi i32 [ 0, %ask ], [ %r, %then ]"
    ));
    piece.results[0] = "%merged";
    piece.claims.may_not_fire = true;
}

/// A store behind the root lies between the two in the second round.
fn in_a_loop(piece: &mut Piece<'_, '_>, pointer: &str, root: &str) {
    piece.code(&format!(
        "br label %enter
         enter:
         br label %round
         round:
         %is.second = phi i1 [ false, %enter ], [ true, %round ]
         {root}
         <?store i64 -11, ptr {pointer}, align 1?>
         br i1 %is.second, label %leave, label %round
         leave:"
    ));
    piece.does(Effect::Writes);
    piece.claims.may_not_fire = true;
}
