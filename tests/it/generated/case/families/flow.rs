//! Rules that build branches, loops and lists.

use super::{Effect, Piece};

/// Two roots in one block, with a slot behind them and a phi in the successor.
pub(super) fn branched(piece: &mut Piece<'_, '_>) {
    let (root, rule) = piece.choices.pick(&[
        (
            "urem i32 X, %tiny",
            "urem(SMALL, TINY) => loop(%r = %x, if(icmp[ult](%r, %y), %r, again(sub(%r, %y))))",
        ),
        (
            "mul <?nuw ?>i32 X, %tiny",
            "mul(%x, TINY) => loop(%n = %y, %sum = 0,
             if(icmp[ne](%n, 0), again(sub(%n, 1), add(%sum, %x)), %sum))",
        ),
        ("select i1 %test, i32 X, i32 %b", "select(%c, %x, %y): i32 => if(%c, %x, %y)"),
        (
            "udiv i32 X, %tiny",
            "udiv(%x, TINY) => if(icmp[eq](%y, 0), unreachable); trunc(sdiv(zext(%x): i64, zext(%y)))",
        ),
        ("sdiv i32 X, %tiny", "sdiv(SMALL, TINY) => if(icmp[sgt](%y, 0), udiv(%x, %y), ret undef)"),
        (
            "lshr i32 X, %bits",
            "lshr(SMALL, %y = and(_, 7)) in fn with ret =>
             if(icmp[ugt](%y, 31), (br exit; phi 0)); ashr(%x, %y)",
        ),
    ]);
    piece.code(&format!(
        "%first = {}
         %slot = alloca i32
         store i32 %first, ptr %slot
         %again = load i32, ptr %slot
         %masked = and i32 %again, 255
         %second = {}
         br i1 %test, label %side, label %join
         side:
         br label %join
         join:
         %r = phi i32 [ %first, %body ], [ %second, %side ]",
        root.replace('X', "%small"),
        root.replace('X', "%masked"),
    ));
    piece.results.push("%second");
    piece.rule(&rule.replace("SMALL", "%x = and(_, 255)").replace("TINY", "%y = add(and(_, 7), 1)"));
}

/// Accesses in a loop or a list, whose alignment must be that of each round.
pub(super) fn repeated(piece: &mut Piece<'_, '_>) {
    let (from, to) = (piece.access("%p", 0), piece.access("%q", 32));
    piece.code(&format!(
        "%whole = load <4 x i32>, ptr %p, {from}
         %sum = add <4 x i32> %whole, %vector
         %target = getelementptr i8, ptr %q, i64 32
         store <4 x i32> %sum, ptr %target, {to}
         %r = extractelement <4 x i32> %sum, i32 %lane"
    ));
    let rule = piece.choices.pick(&[
        "load(%p): <N x i32> => assemble(load(getelementptr[type = i32](%p, k)) for k in range(0, N))",
        "load(%p): <N x i32> => loop(%at = %p, %i = 0: i32, %v = poison, if(icmp[eq](%i, N), %v,
         again(getelementptr[type = i32](%at, 1), add(%i, 1), insertelement(%v, load(%at), %i))))",
        "store(%v: <N x i32>, %p) =>
         ..(store(extractelement(%v, k), getelementptr[type = i32](%p, k)) for k in range(0, N))",
        "store(%v: <N x i32>, %p) => loop(%i = 0: i32,
         (store(extractelement(%v, %i), getelementptr[type = i32](%p, %i));
          if(icmp[ult](%i, {N - 1}), again(add(%i, 1)))))",
    ]);
    piece.rule(rule);
    piece.does(Effect::Writes);
}

/// `phi(M)`, with two edges from one block.
pub(super) fn every_entry(piece: &mut Piece<'_, '_>) {
    piece.code(
        "%left = xor i32 %a, 5
         switch i32 %lane, label %side [ i32 1, label %join i32 2, label %join ]
         side:
         %right = xor i32 <?%b, 5|5, %b?>
         br label %join
         join:
         %r = phi i32 [ %left, %body ], [ %right, %side ], [ %left, %body ]",
    );
    let rule = piece.choices.pick(&[
        "phi(xor(%v, C)) => xor(phi(%v), C)",
        "phi(%v): i32 => trunc(phi(sext(%v): i64))",
        "phi(xor(%v, 5)) => %x = phi(%v); if(icmp[eq](%x, 0), 5, xor(%x, 5))",
    ]);
    piece.rule(rule);
}
