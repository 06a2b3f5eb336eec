//! A promise on a value is inherited only while it stays true.

use insta::assert_snapshot;

use super::outcome::{changes, function};

#[test]
fn a_reused_address_loses_inbounds() {
    let rules = "select(_, %g = getelementptr(%p, %i), getelementptr(%p, %i)) => %g";
    let body = "%a = getelementptr inbounds i8, ptr %p, i64 %i
        %b = getelementptr i8, ptr %p, i64 %i
        %r = select i1 %c, ptr %a, ptr %b
        use(ptr %r)";
    assert_snapshot!(changes(rules, &function("ptr %p, i64 %i, i1 %c", body)), @r"
    - %a = getelementptr inbounds i8, ptr %p, i64 %i
    - %b = getelementptr i8, ptr %p, i64 %i
    - %r = select i1 %c, ptr %a, ptr %b
    - use(ptr %r)
    + %a = getelementptr i8, ptr %p, i64 %i
    + use(ptr %a)
    ");
}

#[test]
fn a_reused_float_loses_its_fast_math_flags() {
    let rules = "select(_, %s = fadd(%x, %y), fadd(%x, %y)) => %s";
    let body = "%a = fadd nnan ninf float %x, %y
        %b = fadd float %x, %y
        %r = select i1 %c, float %a, float %b
        use(float %r)";
    assert_snapshot!(changes(rules, &function("float %x, float %y, i1 %c", body)), @r"
    - %a = fadd nnan ninf float %x, %y
    - %b = fadd float %x, %y
    - %r = select i1 %c, float %a, float %b
    - use(float %r)
    + %a = fadd float %x, %y
    + use(float %a)
    ");
}

#[test]
fn a_flag_that_the_match_lists_stays() {
    let rules = "select(_, %s = add[nuw](%x, %y), add[nuw](%x, %y)) => %s";
    let body = "%a = add nuw nsw i8 %x, %y
        %b = add nuw i8 %x, %y
        %r = select i1 %c, i8 %a, i8 %b
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x, i8 %y, i1 %c", body)), @r"
    - %a = add nuw nsw i8 %x, %y
    - %b = add nuw i8 %x, %y
    - %r = select i1 %c, i8 %a, i8 %b
    - use(i8 %r)
    + %a = add nuw i8 %x, %y
    + use(i8 %a)
    ");
}

#[test]
fn a_flag_stays_if_its_poison_reached_the_root() {
    let rules = "mul(%s = add(_, _), 2) => shl(%s, 1)";
    let body = "%s = add nsw i8 %x, 1
        %r = mul i8 %s, 2
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - %r = mul i8 %s, 2
    + %r = shl i8 %s, 1
    ");
}

#[test]
fn a_flag_goes_if_a_freeze_stopped_its_poison() {
    let rules = "freeze(%s = add(freeze(_), 1)) => %s";
    let body = "%frozen = freeze i8 %x
        %s = add nsw i8 %frozen, 1
        %r = freeze i8 %s
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - %s = add nsw i8 %frozen, 1
    - %r = freeze i8 %s
    - use(i8 %r)
    + %s = add i8 %frozen, 1
    + use(i8 %s)
    ");
}

#[test]
fn a_flag_goes_from_below_a_reused_instruction() {
    let rules = "select(_, %n = xor(shl(%x, 1), 1), xor(shl(%x, 1), 1)) => %n";
    let body = "%a = shl nuw i8 %x, 1
        %b = xor i8 %a, 1
        %d = shl i8 %x, 1
        %e = xor i8 %d, 1
        %r = select i1 %c, i8 %b, i8 %e
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x, i1 %c", body)), @r"
    - %a = shl nuw i8 %x, 1
    + %a = shl i8 %x, 1
    - %d = shl i8 %x, 1
    - %e = xor i8 %d, 1
    - %r = select i1 %c, i8 %b, i8 %e
    - use(i8 %r)
    + use(i8 %b)
    ");
}

#[test]
fn a_flag_goes_if_its_poison_reached_only_one_lane() {
    let rules = "extractelement(insertelement(%v, %s = add(_, _), 0), 1) => @second(%v, %s)";
    let body = "%s = add nsw i8 %x, 1
        %w = insertelement <2 x i8> %v, i8 %s, i32 0
        %r = extractelement <2 x i8> %w, i32 1
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x, <2 x i8> %v", body)), @r"
    - %s = add nsw i8 %x, 1
    - %w = insertelement <2 x i8> %v, i8 %s, i32 0
    - %r = extractelement <2 x i8> %w, i32 1
    + %s = add i8 %x, 1
    + %r = call i8 @second(<2 x i8> %v, i8 %s)
    + declare i8 @second(<2 x i8>, i8)
    ");
}

#[test]
fn a_reused_call_loses_the_promises_on_its_result_and_its_operands() {
    let rules = "select(_, %n = @llvm.fabs(%x), @llvm.fabs(%x)) => %n";
    let body = "declare float @llvm.fabs.f32(float)
        %a = call nofpclass(nan) float @llvm.fabs.f32(float nofpclass(inf) %x)
        %b = call float @llvm.fabs.f32(float %x)
        %r = select i1 %c, float %a, float %b
        use(float %r)";
    assert_snapshot!(changes(rules, &function("float %x, i1 %c", body)), @r"
    - %a = call nofpclass(nan) float @llvm.fabs.f32(float nofpclass(inf) %x)
    - %b = call float @llvm.fabs.f32(float %x)
    - %r = select i1 %c, float %a, float %b
    - use(float %r)
    + %a = call float @llvm.fabs.f32(float %x)
    + use(float %a)
    ");
}

#[test]
fn a_reused_division_loses_its_leave_to_be_inexact() {
    let rules = "select(_, %q = fdiv(%x, %y), fdiv(%x, %y)) => %q";
    let body = "%a = fdiv float %x, %y, !fpmath !{float 2.5}
        %b = fdiv float %x, %y
        %r = select i1 %c, float %a, float %b
        use(float %r)";
    assert_snapshot!(changes(rules, &function("float %x, float %y, i1 %c", body)), @r"
    - %a = fdiv float %x, %y, !fpmath !_
    - %b = fdiv float %x, %y
    - %r = select i1 %c, float %a, float %b
    - use(float %r)
    + %a = fdiv float %x, %y
    + use(float %a)
    ");
}

#[test]
fn a_load_that_is_not_the_result_loses_its_range() {
    let rules = "load(getelementptr(%p, 1)): i8 => %_first = load[volatile](%p): i8; @second(%p)";
    let body = "%q = getelementptr i8, ptr %p, i64 1
        %r = load i8, ptr %q, !range !{i8 0, i8 2}, !noundef !{}, !invariant.load !{}
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %q = getelementptr i8, ptr %p, i64 1
    - %r = load i8, ptr %q, align 1, !range !_, !invariant.load !_, !noundef !_
    + %0 = load volatile i8, ptr %p, align 1
    + %r = call i8 @second(ptr %p)
    + declare i8 @second(ptr)
    ");
}

#[test]
fn an_inner_call_loses_the_range_of_the_root() {
    let rules = "@llvm.ctpop(xor(%x, -1)): i8 => sub(8, @llvm.ctpop(%x))";
    let body = "declare i8 @llvm.ctpop.i8(i8)
        %not = xor i8 %x, -1
        %r = call noundef i8 @llvm.ctpop.i8(i8 %not), !range !{i8 0, i8 2}
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - %not = xor i8 %x, -1
    - %r = call noundef i8 @llvm.ctpop.i8(i8 %not), !range !_
    + %0 = call i8 @llvm.ctpop.i8(i8 %x)
    + %r = sub i8 8, %0
    ");
}

#[test]
fn a_changed_argument_loses_its_promises_and_the_others_keep_theirs() {
    let rules = "@copy(%to, getelementptr(%from, 8), 0) => @copy(%to, %from, 8)";
    let body = "declare void @copy(ptr, ptr, i64)
        %from = getelementptr i8, ptr %q, i64 8
        call void @copy(ptr nonnull align 16 %p, ptr nonnull align 16 dereferenceable(4) %from, i64 0)";
    assert_snapshot!(changes(rules, &function("ptr %p, ptr %q", body)), @r"
    - %from = getelementptr i8, ptr %q, i64 8
    - call void @copy(ptr nonnull align 16 %p, ptr nonnull align 16 dereferenceable(4) %from, i64 0)
    + call void @copy(ptr nonnull align 16 %p, ptr %q, i64 8)
    ");
}

#[test]
fn an_inner_division_is_exact() {
    let rules = "fdiv(%x, %y: float) where !is(%x, 1.0) => fmul(%x, fdiv(1.0, %y))";
    let body = "%r = fdiv float %x, %y, !fpmath !{float 2.5}
        use(float %r)";
    assert_snapshot!(changes(rules, &function("float %x, float %y", body)), @r"
    - %r = fdiv float %x, %y, !fpmath !_
    + %0 = fdiv float 1.000000e+00, %y
    + %r = fmul float %x, %0
    ");
}

#[test]
fn a_float_with_a_flag_does_not_stand_in_for_its_class() {
    let rules = "cost fmul = 9\n\
        fmul(%x, 2.0) <=> fadd(%x, %x)";
    let body = "%a = fadd ninf float %x, %x
        %r = fmul float %x, 2.0
        use(float %a, float %r)";
    assert_snapshot!(changes(rules, &function("float %x", body)), @r"
    - %r = fmul float %x, 2.000000e+00
    + %r = fadd float %x, %x
    ");
}

#[test]
fn a_call_with_nofpclass_does_not_stand_in_for_its_class() {
    let rules = "@llvm.fabs(fneg(%x)) <=> @llvm.fabs(%x)";
    let body = "declare float @llvm.fabs.f32(float)
        %a = call nofpclass(nan) float @llvm.fabs.f32(float %x)
        %n = fneg float %x
        %r = call float @llvm.fabs.f32(float %n)
        use(float %a, float %r)";
    assert_snapshot!(changes(rules, &function("float %x", body)), @r"
    - %n = fneg float %x
    - %r = call float @llvm.fabs.f32(float %n)
    + %r = call float @llvm.fabs.f32(float %x)
    ");
}

#[test]
fn an_instruction_without_promises_stands_in_for_its_class() {
    let rules = "cost fmul = 9\n\
        fmul(%x, 2.0) <=> fadd(%x, %x)";
    let body = "%a = fadd float %x, %x
        %r = fmul float %x, 2.0
        use(float %a, float %r)";
    assert_snapshot!(changes(rules, &function("float %x", body)), @r"
    - %r = fmul float %x, 2.000000e+00
    - use(float %a, float %r)
    + use(float %a, float %a)
    ");
}

#[test]
fn swapped_arms_do_not_keep_their_weights() {
    let rules = "select(xor(%c, true), %x, %y) => select(%c, %y, %x)";
    let body = r#"%not = xor i1 %c, true
        %r = select i1 %not, i8 %x, i8 %y, !prof !{!"branch_weights", i32 1, i32 99}
        use(i8 %r)"#;
    assert_snapshot!(changes(rules, &function("i1 %c, i8 %x, i8 %y", body)), @r"
    - %not = xor i1 %c, true
    - %r = select i1 %not, i8 %x, i8 %y, !prof !_
    + %r = select i1 %c, i8 %y, i8 %x
    ");
}
