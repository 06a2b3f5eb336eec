//! Terms for the entries of a phi, on edges of every kind.

use super::{ADDED, Effect, Piece};

/// The entries of a phi, given its value from the block `%from` and that from `%else`.
type Entries = fn(&str, &str) -> String;

/// Writes `%from`, which starts with `entry`, then `%else`, and opens the block that both lead to.
fn edges(piece: &mut Piece<'_, '_>, entry: &str) -> Entries {
    piece.code(&format!("br i1 %test, label %from, label %else\nfrom:\n{entry}"));
    let (terminator, entries): (_, Entries) = match piece.choices.below(5) {
        0 => ("br label %join", once),
        1 => ("%is.odd = trunc i32 %b to i1\nbr i1 %is.odd, label %join, label %else", once),
        2 => ("switch i32 %lane, label %else [ i32 1, label %join i32 3, label %join ]", twice),
        3 => ("br i1 %test, label %join, label %join", twice),
        _ => {
            piece.declare("i32 @personality(...)");
            piece.define("define void @nothing$() nounwind willreturn memory(none) {\nret void\n}");
            let code = "invoke void @nothing$() to label %join unwind label %pad
                        pad:
                        %caught = landingpad { ptr, i32 } cleanup
                        br label %else";
            (code, once)
        }
    };
    piece.code(&format!("{terminator}\nelse:\nbr label %join\njoin:"));
    entries
}

fn once(from: &str, other: &str) -> String {
    format!("[ {other}, %else ], [ {from}, %from ]")
}

fn twice(from: &str, other: &str) -> String {
    format!("[ {from}, %from ], [ {other}, %else ], [ {from}, %from ]")
}

pub(super) fn entry(piece: &mut Piece<'_, '_>) {
    match piece.choices.below(6) {
        0 => among_the_rest(piece),
        4 => beside_poison(piece),
        1 => retyped(piece),
        2 => of_an_invoke(piece),
        3 => with_an_effect(piece),
        _ => of_loads(piece),
    }
}

fn among_the_rest(piece: &mut Piece<'_, '_>) {
    let entries = edges(piece, "%low = and i8 %byte, 15\n%x1 = zext nneg i8 %low to i32");
    piece.code(&format!("%r = phi i32 {}", entries("%x1", "%b")));
    piece.rule("phi(..%before, zext[nneg](%x): T, ..%after) => phi(..%before, sext(%x): T, ..%after)");
}

/// The one real entry takes the phi's place, if it is defined on every path there.
fn beside_poison(piece: &mut Piece<'_, '_>) {
    let value = piece.choices.pick(&["%b", "%small", "%x1"]);
    piece.code(&format!(
        "br i1 %test, label %from, label %join
         from:
         %x1 = shl i32 %b, 1
         br label %join
         join:
         %v = phi i32 [ {value}, %from ], [ poison, %body ]
         %r = select i1 %test, i32 %v, i32 0"
    ));
    piece.rule("phi(%x: i32, _, poison, _) => %x");
    piece.claims.may_not_fire = value == "%x1";
}

const RETYPE: &str = "phi(%x, ^x, %y, ^y): i64 =>
                      bitcast(phi(bitcast(%x): <2 x i32>, ^x, bitcast(%y): <2 x i32>, ^y))";

fn retyped(piece: &mut Piece<'_, '_>) {
    if piece.choices.one_in(3) {
        piece.code(
            "br label %round
             round:
             %v = phi i64 [ %long, %body ], [ %x1, %round ]
             %is.second = phi i1 [ false, %body ], [ true, %round ]
             %x1 = lshr i64 %v, 3
             br i1 %is.second, label %join, label %round
             join:",
        );
        piece.rule(RETYPE);
    } else {
        let entries = edges(piece, "%x1 = lshr i64 %long, 9")("%x1", "<?%long|7?>");
        piece.code(&format!("%v = phi i64 {entries}"));
        if entries.matches("%from").count() == 1 {
            piece.rule(RETYPE);
        } else {
            piece.rule(
                "phi(%x, ^x, %y, ^y, %z, ^z): i64 =>
                 bitcast(phi(bitcast(%x): double, ^x, bitcast(%y): double, ^y, bitcast(%z): double, ^z))",
            );
        }
    }
    piece.code("%r = trunc i64 %v to i32");
}

/// The entry's value is the terminator of its block.
fn of_an_invoke(piece: &mut Piece<'_, '_>) {
    piece.declare("i32 @personality(...)");
    piece.define(
        "define i64 @halve$(i64 %x) nounwind willreturn memory(none) {\n%y = lshr i64 %x, 1\nret i64 %y\n}",
    );
    piece.code(
        "br i1 %test, label %from, label %join
         from:
         %x1 = invoke i64 @halve$(i64 %long) to label %join unwind label %pad
         pad:
         %caught = landingpad { ptr, i32 } cleanup
         ret i32 0
         join:
         %v = phi i64 [ 5, %body ], [ %x1, %from ]
         %r = trunc i64 %v to i32",
    );
    piece.rule(RETYPE);
}

/// The term tallies, which it must do once each time that its edge is taken, and at no other time.
fn with_an_effect(piece: &mut Piece<'_, '_>) {
    let divisor = super::effects::own_number(piece);
    let entries = edges(piece, &format!("%x1 = urem i32 %a, {divisor}"));
    piece.code(&format!(
        "%r = phi i32 {}
         {ADDED}%taken = phi i32 {}
         {ADDED}call void @tally(i32 %taken)",
        entries("%x1", "%b"),
        entries("1", "0")
    ));
    piece.declare("void @tally(i32)");
    piece.twin(&format!(
        "define i32 @counted$(i32 %x) {{
         call void @tally(i32 1)
         %quotient = udiv i32 %x, {divisor}
         %most = mul i32 %quotient, -{divisor}
         %r = add i32 %x, %most
         ret i32 %r
         }}"
    ));
    piece.rule(&format!(
        "phi(..%before, urem(%x, {divisor}), ..%after) => phi(..%before, @counted$(%x), ..%after)"
    ));
}

/// Loads in the predecessors sink below the phi, unless something is stored behind them.
fn of_loads(piece: &mut Piece<'_, '_>) {
    let (first, second) = (piece.access("%p", 0), piece.access("%q", 2));
    let store = piece.choices.pick(&["", "store i32 %b, ptr %p, align 1"]);
    piece.code(&format!(
        "br i1 %test, label %from, label %else
         from:
         %x1 = load i32, ptr %p, {first}
         {store}
         br label %join
         else:
         %at = getelementptr i8, ptr %q, i64 2
         %x2 = load i32, ptr %at, {second}
         br label %join
         join:
         %r = phi i32 [ %x1, %from ], [ %x2, %else ]"
    ));
    piece.does(Effect::Writes);
    piece.rule("phi(load(%p), ^x, load(%q), ^y) => load(phi(%p, ^x, %q, ^y))");
    piece.claims.may_not_fire = true;
}
