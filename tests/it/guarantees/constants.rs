//! A matched constant keeps its type, and a number is never cut down in silence.

use insta::assert_snapshot;

use super::outcome::{changes, function};

#[test]
fn a_float_keeps_its_type_in_a_new_callee() {
    let rules = "fmul(%x, C) => @scale(C, %x)";
    let body = "%r = fmul half %x, 2.0
        use(half %r)";
    assert_snapshot!(changes(rules, &function("half %x", body)), @r"
    - %r = fmul half %x, 0xH4000
    + %r = call half @scale(half 0xH4000, half %x)
    + declare half @scale(half, half)
    ");
}

#[test]
fn a_splat_stays_a_vector() {
    let rules = "shl(%x, C) => @shift(%x, C)";
    let body = "%r = shl <2 x i8> %x, zeroinitializer
        use(<2 x i8> %r)";
    assert_snapshot!(changes(rules, &function("<2 x i8> %x", body)), @r"
    - %r = shl <2 x i8> %x, zeroinitializer
    + %r = call <2 x i8> @shift(<2 x i8> %x, <2 x i8> zeroinitializer)
    + declare <2 x i8> @shift(<2 x i8>, <2 x i8>)
    ");
}

#[test]
fn a_constant_that_a_value_name_matched_keeps_its_type() {
    let rules = "store(%v: i16, %p) => @put(%p, %v)";
    let body = "store i16 -2, ptr %p";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - store i16 -2, ptr %p, align 2
    + call void @put(ptr %p, i16 -2)
    + declare void @put(ptr, i16)
    ");
}

#[test]
fn a_length_keeps_its_width() {
    let rules = "@llvm.memset(%p, 0, N, false) => @llvm.memset.inline(%p, 0, N, false)";
    let body = "declare void @llvm.memset.p0.i16(ptr, i8, i16, i1)
        call void @llvm.memset.p0.i16(ptr %p, i8 0, i16 300, i1 false)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - call void @llvm.memset.p0.i16(ptr %p, i8 0, i16 300, i1 false)
    + call void @llvm.memset.inline.p0.i16(ptr %p, i8 0, i16 300, i1 false)
    ");
}

#[test]
fn the_operand_of_a_cast_keeps_its_type() {
    let rules = "udiv(%x: i8, C) => trunc(udiv(zext(%x): i32, zext(C)))";
    let body = "%r = udiv i8 %x, 200
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - %r = udiv i8 %x, -56
    + %0 = zext i8 %x to i32
    + %1 = udiv i32 %0, 200
    + %r = trunc i32 %1 to i8
    ");
}

#[test]
fn another_operand_decides_before_the_match_does() {
    let rules = "add(sext(%x: i8), C): i64 => sext(add(sext(%x): i32, C))";
    let body = "%wide = sext i8 %x to i64
        %r = add i64 %wide, -5
        use(i64 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - %wide = sext i8 %x to i64
    - %r = add i64 %wide, -5
    + %0 = sext i8 %x to i32
    + %1 = add i32 %0, -5
    + %r = sext i32 %1 to i64
    ");
}

#[test]
fn the_edges_of_both_ranges_fit() {
    let rules = "and(zext(%x: i8), C) => zext(and(%x, C))";
    let body = "%wide = zext i8 %x to i32
        %a = and i32 %wide, 255
        %b = and i32 %wide, -128
        use(i32 %a, i32 %b)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - %wide = zext i8 %x to i32
    - %a = and i32 %wide, 255
    - %b = and i32 %wide, -128
    + %0 = and i8 %x, -1
    + %a = zext i8 %0 to i32
    + %1 = and i8 %x, -128
    + %b = zext i8 %1 to i32
    ");
}

#[test]
fn one_above_the_unsigned_range_is_an_error() {
    let rules = "and(zext(%x: i8), C) => zext(and(%x, C))";
    let body = "%wide = zext i8 %x to i32
        %r = and i32 %wide, 256
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @"error: the rule at rules.pat:1 cannot be applied: `256` does not fit in `i8`");
}

#[test]
fn one_below_the_signed_range_is_an_error() {
    let rules = "and(zext(%x: i8), C) => zext(and(%x, C))";
    let body = "%wide = zext i8 %x to i32
        %r = and i32 %wide, -129
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @"error: the rule at rules.pat:1 cannot be applied: `-129` does not fit in `i8`");
}

#[test]
fn a_computed_number_that_does_not_fit_is_an_error_in_a_term() {
    let rules = "mul(mul(%x, A), B) => mul(%x, {A * B})";
    let body = "%a = mul i8 %x, 20
        %r = mul i8 %a, 20
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @"error: the rule at rules.pat:1 cannot be applied: `400` does not fit in `i8`");
}

#[test]
fn a_computed_number_that_does_not_fit_matches_nothing() {
    let rules = "fact step = 257\n\
        add(%x, {step}) => @bump(%x)";
    let body = "%a = add i8 %x, 1
        %b = add i16 %y, 257
        use(i8 %a, i16 %b)";
    assert_snapshot!(changes(rules, &function("i8 %x, i16 %y", body)), @r"
    - %b = add i16 %y, 257
    + %b = call i16 @bump(i16 %y)
    + declare i16 @bump(i16)
    ");
}

#[test]
fn a_lane_that_does_not_fit_is_an_error() {
    let rules = "shl(%x: <2 x i8>, _) => and(%x, {bits(%x) * 64})";
    let body = "%r = shl <2 x i8> %x, %x
        use(<2 x i8> %r)";
    assert_snapshot!(changes(rules, &function("<2 x i8> %x", body)), @"error: the rule at rules.pat:1 cannot be applied: `512` does not fit in `<2 x i8>`");
}

#[test]
fn an_exponent_is_i32_by_default() {
    let rules = "fmul(%x, 8.0) => @llvm.ldexp(%x, 3)";
    let body = "%r = fmul float %x, 8.0
        use(float %r)";
    assert_snapshot!(changes(rules, &function("float %x", body)), @r"
    - %r = fmul float %x, 8.000000e+00
    + %r = call float @llvm.ldexp.f32.i32(float %x, i32 3)
    ");
}
