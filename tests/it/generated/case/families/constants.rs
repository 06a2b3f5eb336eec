//! A matched constant goes into a term, where its type is fixed by something else or by nothing.

use super::{Effect, Piece};

pub(super) fn passed_on(piece: &mut Piece<'_, '_>) {
    match piece.choices.below(4) {
        0 => to_a_twin(piece),
        1 => to_an_intrinsic(piece),
        2 => to_a_narrower_type(piece),
        _ => computed(piece),
    }
}

fn to_a_twin(piece: &mut Piece<'_, '_>) {
    let (ty, constant, to_integer) = piece.choices.pick(&[
        ("i64", "<?1|-1|4294967303?>", "%high = lshr i64 %k, 3\n%n = trunc i64 %high to i32"),
        ("i8", "<?0|100|-128?>", "%n = sext i8 %k to i32"),
        ("i1", "<?true|false?>", "%n = zext i1 %k to i32"),
        ("float", "<?2.5|-0.0|0x7FF0000000000000?>", "%n = bitcast float %k to i32"),
        ("double", "<?0.1|3.0?>", "%bits = bitcast double %k to i64\n%n = trunc i64 %bits to i32"),
        ("<2 x i16>", "<i16 -3, i16 -3>", "%n = bitcast <2 x i16> %k to i32"),
    ]);
    let body = format!("{{\n{to_integer}\n%r = sub i32 %n, %x\nret i32 %r\n}}");
    piece.define(&format!("define i32 @old$(i32 %x, {ty} %k) {body}"));
    piece.twin(&format!("define i32 @new$({ty} %k, i32 %x) {body}"));
    piece.code(&format!("%r = call i32 @old$(i32 %a, {ty} {constant})"));
    piece.rule("@old$(%x, C) => @new$(C, %x)");
}

fn to_an_intrinsic(piece: &mut Piece<'_, '_>) {
    let ty = piece.choices.pick(&["i64", "i32"]);
    let (from, to) = (piece.alignment(0), piece.alignment(32));
    piece.declare(&format!("void @llvm.memcpy.p0.p0.{ty}(ptr, ptr, {ty}, i1)"));
    piece.code(&format!(
        "%to = getelementptr i8, ptr %q, i64 32
         call void @llvm.memcpy.p0.p0.{ty}(ptr <?align {to} ?>%to, ptr <?align {from} ?>%p, \
         {ty} <?1|2|7|32?>, i1 false)
         %r = load i32, ptr %to, align 1"
    ));
    piece.does(Effect::Writes);
    piece.rule("@llvm.memcpy(%d, %s, N, <?%v|V?>) => @llvm.memmove(%d, %s, N, <?_|false?>)");
    piece.output_has(&format!("@llvm.memmove.p0.p0.{ty}("));
}

fn to_a_narrower_type(piece: &mut Piece<'_, '_>) {
    let (cast, constant, fits) = piece.choices.pick(&[
        ("zext", "<?0|67|128|255?>", "C >= 0 && C < 256"),
        ("sext", "<?0|67|-1|-128?>", "C >= -128 && C < 128"),
    ]);
    piece.code(&format!(
        "%wide = {cast} i8 %byte to i32\n%v = icmp <?eq|ne?> i32 %wide, {constant}\n%r = zext i1 %v to i32"
    ));
    piece.rule(&format!("icmp[eq | ne]({cast}(%x: i8), C) where {fits} => icmp(%x, C)"));
}

fn computed(piece: &mut Piece<'_, '_>) {
    let (rule, code) = piece.choices.pick(&[
        ("sub(%x: i32, C) => add(%x, {-C})", "%r = sub i32 %a, <?1|-1|2147483647|-2147483648?>"),
        ("sub(%x: i32, C) => add(%x, {-C})", "%v = or i32 %a, 64\n%r = sub nuw i32 %v, <?1|64?>"),
        (
            "mul(%x, C) where power_of_two(C) => shl(%x, {log2(C)})",
            "%r = mul <?nsw ?>i32 %small, <?1|2|4096?>",
        ),
    ]);
    piece.rule(rule);
    piece.code(code);
}
