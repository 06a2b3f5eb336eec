//! Accesses that become narrower, wider or several, at other addresses than the matched ones.

use super::{Effect, Piece, apart};

/// Defines `%at` as `%p` plus an offset, and returns the end of a plain access there.
fn address(piece: &mut Piece<'_, '_>) -> String {
    let offset = piece.choices.pick(&[0, 4, 8, 14, 15, 16]);
    piece.code(&format!("%at = getelementptr <?inbounds ?>i8, ptr %p, i64 {offset}"));
    piece.access("%p", offset)
}

/// Only a part of what is loaded is used, and the rule loads that part.
pub(super) fn narrowed(piece: &mut Piece<'_, '_>) {
    #[rustfmt::skip]
    let (ty, root, rule) = piece.choices.pick(&[
        ("i64", "%r = trunc i64 %v to i32", "trunc(load(%p): i64): i32 => load(%p)"),
        ("i64", "%high = lshr i64 %v, <?8|16|32?>\n%r = trunc i64 %high to i32",
         "trunc(lshr(load(%p): i64, C)): i32 where mod(C, 8) == 0 && C <= 32 =>
          load(getelementptr[type = i8](%p, {C / 8}: i64))"),
        ("<4 x i32>", "%r = extractelement <4 x i32> %v, i32 <?%lane|0|1|2|3?>",
         "extractelement(load(%p): <4 x i32>, %i: i32) => load(getelementptr[type = i32](%p, %i))"),
        ("<4 x i32>", "%r = extractelement <4 x i32> %v, i32 <?%lane|1|2?>",
         "extractelement(load(%p): <4 x i32>, %i: i32) => \
          load(getelementptr[type = i8](%p, <?mul(%i, 4)|shl(%i, 2)?>))"),
        ("<{ i8, i32, i32 }>", "%r = extractvalue <{ i8, i32, i32 }> %v, 2",
         "extractvalue[indices = 2](load(%p): <{i8, i32, i32}>) =>
          load(getelementptr[type = <{i8, i32, i32}>](%p, 0: i32, 2: i32))"),
        ("float", "%r = bitcast float %v to i32", "bitcast(load(%p): float): i32 => load(%p)"),
    ]);
    let access = address(piece);
    piece.does(Effect::Reads);
    apart(piece, &format!("%v = load {ty}, ptr %at, {access}<?, !noundef !{{}}?>"), "%at", root);
    piece.rule(rule);
}

/// The root is the access.
pub(super) fn reshaped(piece: &mut Piece<'_, '_>) {
    let access = address(piece);
    piece.does(Effect::Writes);
    match piece.choices.below(7) {
        0 => {
            piece.code(&format!(
                "%stored = zext i32 %tiny to i64
                 store i64 %stored, ptr %at, {access}
                 %v = load i64, ptr %at, {access}<?, !range !{{i64 1, i64 9}}?><?, !noundef !{{}}?>
                 %r = trunc i64 %v to i32"
            ));
            piece.rule(
                "load(%p): i64 => %high = load(getelementptr[type = i32](%p, 1: i64)): i32;
                 or(zext(load(%p): i32): i64, shl(zext(%high): i64, 32))",
            );
        }
        1 => {
            piece.code(&format!("store i64 %long, ptr %at, {access}\n%r = load i32, ptr %q, align 1"));
            piece.rule(
                "store(%v: i64, %p) => store(trunc(%v): i16, %p);
                 %next = getelementptr[type = i8](%p, 2: i64);
                 store(trunc(lshr(%v, 16)): i32, %next);
                 store(trunc(lshr(%v, 48)): i16, getelementptr[type = i16](%next, 2: i64))",
            );
        }
        2 => {
            piece.code(&format!(
                "%stored = trunc i32 %tiny to i16
                 store i16 %stored, ptr %at, {access}
                 %v = load i16, ptr %at, {access}<?, !range !{{i16 1, i16 9}}?><?, !noundef !{{}}?>
                 %r = zext i16 %v to i32"
            ));
            piece.rule("load(%p): i16 => trunc(load(%p): <?i32|i64?>)");
            piece.output_lacks("!noundef");
        }
        3 => {
            piece.code(&format!(
                "%stored = trunc i32 %tiny to i16
                 store i16 %stored, ptr %at, {access}
                 %v = load i16, ptr %at, {access}<?, !range !{{i16 1, i16 9}}?>
                 %r = zext i16 %v to i32"
            ));
            piece.rule(
                "load(getelementptr[type = i8](%p, C)): i16 where C > 0 =>
                 extractelement(load(getelementptr[type = i8](%p, {C - 2}: i64)): <2 x i16>, 1: i32)",
            );
            piece.claims.may_not_fire = piece.code.contains("%p, i64 0");
        }
        4 => {
            let inner = format!("%v = load <4 x i32>, ptr %at, {access}");
            let root = format!(
                "%set = insertelement <4 x i32> %v, i32 %a, i32 <?%lane|1|2?>
                 store <4 x i32> %set, ptr %at, {access}
                 %r = load i32, ptr %q, align 1"
            );
            apart(piece, &inner, "%at", &root);
            piece.rule(
                "store(insertelement(load(%p): <4 x i32>, %x, %i), %p) => \
                 store(%x, getelementptr[type = i32](%p, %i))",
            );
        }
        5 => {
            piece.define("@fixed$ = global [4 x i16] [i16 3, i16 0, i16 0, i16 0], align 8");
            piece.code(
                "store i16 %short, ptr getelementptr (i8, ptr @fixed$, i64 2), align 2
                 %v = load i16, ptr @fixed$, align 8, !invariant.load !{}
                 %r = zext i16 %v to i32",
            );
            piece.does(Effect::Any);
            piece.rule("load(%p): i16 => trunc(load(%p): i32)");
            piece.output_lacks("!invariant.load");
        }
        _ => {
            piece.code(&format!(
                "store ptr %cell, ptr %at, {access}
                 %v = load ptr, ptr %at, {access}<?, !nonnull !{{}}?><?, !align !{{i64 8}}?>\
                 <?, !dereferenceable !{{i64 8}}?>
                 %is.same = icmp eq ptr %v, %cell
                 %r = zext i1 %is.same to i32
                 store i64 0, ptr %at, {access}"
            ));
            piece.does(Effect::Any);
            piece.rule("load(%p): ptr => extractelement(load(%p): <1 x ptr>, 0: i32)");
        }
    }
}

/// An intrinsic becomes plain accesses, of whose pointers only the call's attributes speak.
pub(super) fn expanded(piece: &mut Piece<'_, '_>) {
    let (from, to) = (piece.alignment(0), piece.alignment(36));
    let ty = piece.choices.pick(&["<4 x float>", "i128", "[2 x i64]"]);
    let destination = format!("ptr <?align 1 |align {to} |?>%to");
    piece.code("%to = getelementptr i8, ptr %q, i64 36");
    if piece.choices.one_in(2) {
        piece.declare("void @llvm.memset.p0.i64(ptr, i8, i64, i1)");
        piece.code(&format!("call void @llvm.memset.p0.i64({destination}, i8 0, i64 16, i1 false)"));
        piece.rule(&format!("@llvm.memset(%d, 0, 16, false) => store(nothing: {ty}, %d)"));
    } else {
        let source = format!("ptr <?align 1 |align {from} |?>%p");
        piece.declare("void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)");
        piece.code(&format!("call void @llvm.memmove.p0.p0.i64({destination}, {source}, i64 16, i1 false)"));
        piece.rule(&format!("@llvm.memmove(%d, %s, 16, false) => store(load(%s): {ty}, %d)"));
    }
    piece.code("%r = load i32, ptr %to, align 1");
    piece.does(Effect::Writes);
}
