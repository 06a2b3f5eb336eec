//! The rule adds an effect to code that had none, below callers that say so.

use super::{ADDED, Effect, Piece, WATCHED};

/// A number above 1,000 that no other piece of the case has, so that a rule with it matches only here.
pub(super) fn own_number(piece: &Piece<'_, '_>) -> String {
    format!("100{}", piece.suffix.rsplit('_').next().unwrap())
}

pub(super) fn added(piece: &mut Piece<'_, '_>) {
    piece.declare("void @tally(i32)");
    match piece.choices.below(6) {
        0 => beside_arithmetic(piece),
        4 => through_an_escaped_pointer(piece),
        1 => in_a_twin(piece),
        2 => before_cleanup(piece),
        3 => through_a_parameter(piece),
        _ => on_a_load(piece),
    }
}

fn tally_remainders(piece: &mut Piece<'_, '_>) -> String {
    let number = own_number(piece);
    piece.rule(&format!(
        "urem(%x: i32, {number}) => @tally(1: i32); add(%x, mul(udiv(%x, {number}), -{number}))"
    ));
    format!("{ADDED}call void @tally(i32 1)\n%r = urem i32 %a, {number}")
}

fn beside_arithmetic(piece: &mut Piece<'_, '_>) {
    let code = tally_remainders(piece);
    piece.code(&code);
}

/// The call's own attributes say that it is pure.
fn in_a_twin(piece: &mut Piece<'_, '_>) {
    let pure = "nosync nounwind willreturn memory(none) ";
    piece.define(&format!("define i32 @old$(i32 %x) <?speculatable ?>{pure}{{\nret i32 %x\n}}"));
    piece.twin("define i32 @new$(i32 %x) {\ncall void @tally(i32 %x)\nret i32 %x\n}");
    piece.code(&format!("{ADDED}call void @tally(i32 %tiny)\n%r = call i32 @old$(i32 %tiny) <?{pure}?>"));
    piece.rule("@old$(%x) => @new$(%x)");
}

/// A later stage leaves the call of the function unused that has just gained the effect.
fn before_cleanup(piece: &mut Piece<'_, '_>) {
    let code = tally_remainders(piece);
    let pure = "nounwind willreturn memory(none) ";
    piece.define(&format!("define <?internal ?>i32 @inner$(i32 %a) {pure}{{\n{code}\nret i32 %r\n}}"));
    piece.define(&format!(
        "define i32 @outer$(i32 %a) {pure}{{\n%r = call i32 @inner$(i32 %a) <?{pure}?>\nret i32 %r\n}}"
    ));
    piece.code(&format!("%v = call i32 @<?inner|outer?>$(i32 %a) <?{pure}?>\n%r = mul i32 %v, 0"));
    piece.item("stage later$");
    piece.item("rule zero$: mul(_, 0) => 0");
}

/// The pointer was `readonly`, and the entry reads what is written through it.
fn through_a_parameter(piece: &mut Piece<'_, '_>) {
    piece.define("define i32 @mark$(ptr %p) nounwind willreturn memory(none) {\nret i32 1\n}");
    piece.code(&format!(
        "%at = getelementptr i8, ptr %p, i64 {WATCHED}
         %picked = <?select i1 %test, ptr %at, ptr %at|freeze ptr %at|getelementptr i8, ptr %at, i32 0?>
         {ADDED}store i8 77, ptr %at, align 1
         %r = call i32 @mark$(ptr <?readonly ?>%picked)"
    ));
    piece.rule("@mark$(%p) => <?store(77: i8, %p)|@llvm.memset(%p, 77, 1: i64, false)|@poke$(%p)?>; 1");
    piece.twin("define void @poke$(ptr %p) {\nstore i8 77, ptr %p\nret void\n}");
}

/// The new call is given no pointer, but finds one that the function has stored.
fn through_an_escaped_pointer(piece: &mut Piece<'_, '_>) {
    let number = own_number(piece);
    piece.define("@kept$ = global ptr null");
    piece.define(
        "define void @poke$() noinline {\n%p = load ptr, ptr @kept$\nstore i8 77, ptr %p\nret void\n}",
    );
    piece.define(&format!(
        "define i32 @keep$(ptr %p, i32 %x) noinline nounwind willreturn memory(write, argmem: none) {{
         store ptr %p, ptr @kept$
         {ADDED}call void @poke$()
         %r = srem i32 %x, {number}
         ret i32 %r
         }}"
    ));
    piece.code(
        "%slot = alloca i64
         store i64 1, ptr %slot
         %v = call i32 @keep$(ptr %slot, i32 %a)
         %seen = load i32, ptr %slot
         %r = xor i32 %v, %seen",
    );
    piece.does(Effect::Any);
    piece.rule(&format!("srem(%x: i32, {number}) => @poke$(); add(%x, mul(sdiv(%x, {number}), -{number}))"));
}

fn on_a_load(piece: &mut Piece<'_, '_>) {
    piece.code("%v = load i8, ptr %p, align 1\n%r = zext i8 %v to i32");
    piece.does(Effect::Reads);
    let term =
        piece.choices.pick(&["load[volatile](%p)", "load[seq_cst](%p)", "atomicrmw[or, acquire](%p, 0)"]);
    piece.rule(&format!("load(%p): i8 => {term}"));
    piece.output_lacks("memory(read)");
    piece.output_lacks("memory(argmem: read)");
}
