//! An instruction that is sometimes poison, where a `select` hides it, beside a twin that never is.

use super::Piece;

#[derive(Clone)]
struct Risky {
    /// Matches both instructions.
    pattern: &'static str,
    /// With a promise that holds where `safe` does. Its operands are `%a`, or `%byte`, and constants.
    promising: &'static str,
    plain: &'static str,
    safe: &'static str,
    /// Another way to write the value, as a term and as code that defines `%other`.
    term: &'static str,
    other: &'static str,
}

#[rustfmt::skip]
const RISKY: &[Risky] = &[
    Risky { pattern: "add(%x: i32, 1)", promising: "add nsw i32 %a, 1", plain: "add i32 %a, 1",
        safe: "icmp ne i32 %a, 2147483647", term: "sub(0, xor(%x, -1))",
        other: "%not = xor i32 %a, -1\n%other = sub i32 0, %not" },
    Risky { pattern: "shl(%x: i32, 1)", promising: "shl <?nuw|nsw?> i32 %a, 1", plain: "shl i32 %a, 1",
        safe: "icmp ult i32 %a, 1000", term: "mul(%x, 2)", other: "%other = mul i32 %a, 2" },
    Risky { pattern: "lshr(%x: i32, 2)", promising: "lshr exact i32 %a, 2", plain: "lshr i32 %a, 2",
        safe: "icmp eq i32 %a, 1065353216", term: "udiv(%x, 4)", other: "%other = udiv i32 %a, 4" },
    Risky { pattern: "or(%x: i32, 3)", promising: "or disjoint i32 %a, 3", plain: "or i32 %a, 3",
        safe: "icmp eq i32 %a, 0", term: "add(and(%x, -4), 3)",
        other: "%cleared = and i32 %a, -4\n%other = add i32 %cleared, 3" },
    Risky { pattern: "zext(%x: i8): i32", promising: "zext nneg i8 %byte to i32",
        plain: "zext i8 %byte to i32", safe: "icmp sge i8 %byte, 0", term: "and(sext(%x): i32, 255)",
        other: "%signed = sext i8 %byte to i32\n%other = and i32 %signed, 255" },
    Risky { pattern: "@llvm.umin(%x: i32, 99)",
        promising: "call <?19:range(i32 0, 9) ?>i32 @llvm.umin.i32(i32 %a, i32 99)\
            <?, !range !{i32 0, i32 9}?>",
        plain: "call i32 @llvm.umin.i32(i32 %a, i32 99)", safe: "icmp ult i32 %a, 9",
        term: "select(icmp[ult](%x, 99), %x, 99)",
        other: "%is.less = icmp ult i32 %a, 99\n%other = select i1 %is.less, i32 %a, i32 99" },
];

fn choose(piece: &mut Piece<'_, '_>) -> Risky {
    let risky = piece.choices.pick(RISKY);
    piece.code(&format!("%risky = {}\n%safe = {}", risky.promising, risky.safe));
    if risky.plain.contains("umin") {
        piece.declare("i32 @llvm.umin.i32(i32, i32)");
    }
    risky
}

/// The rule uses the promising instruction where the `select` used to hide it, directly or through a user.
pub(super) fn reused(piece: &mut Piece<'_, '_>) {
    let Risky { pattern, plain, .. } = choose(piece);
    piece.code(&format!("%plain = {plain}"));
    match piece.choices.below(3) {
        0 => {
            piece.code("%r = select i1 %safe, i32 %risky, i32 %plain");
            piece.rule(&format!("select(_, %kept = {pattern}, {pattern}) => <?%kept|xor(%kept, 0)?>"));
        }
        1 => {
            piece.code(
                "%first = sub i32 %risky, %b
                 %second = sub i32 %plain, %b
                 %r = select i1 %safe, i32 %first, i32 %second",
            );
            piece.rule(&format!("select(_, %kept = sub({pattern}, %y), sub({pattern}, %y)) => %kept"));
        }
        _ => {
            piece.code("%either = select i1 %safe, i32 %risky, i32 %plain\n%r = sub i32 %b, %either");
            piece.rule(&format!("sub(%y, select(_, %kept = {pattern}, {pattern})) => sub(%y, %kept)"));
        }
    }
}

/// An equality puts a dear form into the class of the promising instruction, which is computed anyway.
pub(super) fn equal(piece: &mut Piece<'_, '_>) {
    let Risky { pattern, term, other, .. } = choose(piece);
    piece.code(&format!("%hidden = select i1 %safe, i32 %risky, i32 0\n{other}\n%r = xor i32 %other, %b"));
    piece.results.push("%hidden");
    piece.item(&format!("cost {} = 5", term.split('(').next().unwrap()));
    piece.rule(&format!("{pattern} <=> {term}"));
}
