//! `lanewise` and `fieldwise`.

use super::{Effect, Piece};

pub(super) fn lanewise(piece: &mut Piece<'_, '_>) {
    #[rustfmt::skip]
    let (root, code) = piece.choices.pick(&[
        ("sub", "%v = sub <4 x i32> %vector, %lanes"),
        ("shl", "%v = shl <?nuw ?><?nsw ?><4 x i32> %low, <i32 1, i32 2, i32 3, i32 4>"),
        ("udiv", "%v = udiv <4 x i32> %vector, <i32 1, i32 2, i32 3, i32 4>"),
        ("select", "%v = select i1 %test, <4 x i32> %vector, <4 x i32> %low"),
        ("(icmp | zext)", "%less = icmp slt <4 x i32> %vector, %low\n%v = zext <4 x i1> %less to <4 x i32>"),
        ("@llvm.ctlz",
         "%v = call <?noundef ?><?19:range(i32 24, 33) ?><4 x i32> \
          @llvm.ctlz.v4i32(<4 x i32> %low, i1 false)"),
        ("(fdiv | uitofp)",
         "%real = uitofp <4 x i32> %low to <4 x float>
          %half = fdiv <?nnan ?><4 x float> %real, <float 2.0, float 2.0, float 1.0, float 4.0>\
          <?, !fpmath !{float 2.5}?>
          %v = bitcast <4 x float> %half to <4 x i32>"),
        ("phi", "br i1 %test, label %other, label %on\nother:\nbr i1 %test, label %on, label %on\non:
                 %v = phi <4 x i32> [ %low, %body ], [ %vector, %other ], [ %vector, %other ]"),
    ]);
    if root == "@llvm.ctlz" {
        piece.declare("<4 x i32> @llvm.ctlz.v4i32(<4 x i32>, i1)");
    }
    piece.code("%low = and <4 x i32> %vector, <i32 255, i32 255, i32 255, i32 255>");
    piece.code(&format!("{code}\n%r = extractelement <4 x i32> %v, i32 <?%lane|0|2?>"));
    piece.rule(&format!("{root}: <_ x _> => lanewise"));
}

pub(super) fn fieldwise(piece: &mut Piece<'_, '_>) {
    let (ty, path) = piece.choices.pick(&[
        ("{ i32, i32 }", "1"),
        ("<{ i8, i32, i16, i8 }>", "1"),
        ("[3 x i32]", "2"),
        ("{ i16, i16, [2 x { i32, i32 }] }", "2, 1, 0"),
    ]);
    let (from, to) = (piece.access("%p", 0), piece.access("%q", 36));
    piece.code(&format!(
        "%whole = load {ty}, ptr %p, {from}<?, !noundef !{{}}?>
         <?store i32 %b, ptr %p, align 1?>
         %changed = insertvalue {ty} %whole, i32 %a, {path}
         %chosen = select i1 %test, {ty} %whole, {ty} %changed
         br i1 %test, label %other, label %on
         other:
         br label %on
         on:
         %v = phi {ty} [ %chosen, %body ], [ <?%whole|zeroinitializer?>, %other ]
         %to = getelementptr i8, ptr %q, i64 36
         store {ty} %v, ptr %to, {to}
         %r = extractvalue {ty} %v, {path}"
    ));
    piece.does(Effect::Writes);
    piece.rule("<?load: T|store(_: T, _)|phi: T|select: T?> where aggregate(T) => fieldwise");
}
