//! Rules that change terminators and edges.

use super::Piece;

pub(super) fn terminator(piece: &mut Piece<'_, '_>) {
    let (rule, terminator, repeats) = piece.choices.pick(&[
        ("br(true, ^yes, _) => br ^yes", "br i1 true, label %on, label %other", 1),
        ("br(_, ^same, ^same) => br ^same", "br i1 %test, label %on, label %on", 2),
        (
            "switch(%x: i8) => switch(zext(%x): i32)",
            "switch i8 %byte, label %other [ i8 -1, label %on i8 67, label %on ]",
            2,
        ),
        (
            "edge(^from, ^to) where ends_with(^from, switch) && starts_with(^to, phi) => split",
            "switch i32 %lane, label %other [ i32 1, label %on i32 3, label %on ]",
            2,
        ),
        (
            "switch[cases = 1](%x: i32) to ^default [^case] => br(icmp[eq](%x, 1), ^case, ^default)",
            "switch i32 %lane, label %other [ i32 1, label %on ]\
             <?, !prof !{!\"branch_weights\", i32 1, i32 9}?>",
            1,
        ),
    ]);
    piece.code(&format!(
        "{terminator}
         other:
         %lost = shl i32 %b, 1
         br label %on
         on:
         %r = phi i32 {}[ %lost, %other ]",
        "[ %a, %body ], ".repeat(repeats)
    ));
    piece.rule(rule);
}
