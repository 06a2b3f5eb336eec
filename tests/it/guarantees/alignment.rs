//! A new access is as aligned as the match shows, no more and no less.

use insta::assert_snapshot;

use super::outcome::{changes, function};

#[test]
fn an_offset_backwards() {
    let rules =
        "load(%p): i16 => extractelement(load(getelementptr[type = i16](%p, -1: i64)): <2 x i16>, 1: i32)";
    let body = "%r = load i16, ptr %p, align 16
        use(i16 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %r = load i16, ptr %p, align 16
    + %0 = getelementptr i16, ptr %p, i64 -1
    + %1 = load <2 x i16>, ptr %0, align 2
    + %r = extractelement <2 x i16> %1, i32 1
    ");
}

#[test]
fn a_field_of_a_packed_struct() {
    let rules = "extractvalue[indices = 1](load(%p): S) => load(getelementptr[type = S](%p, 0: i32, 1: i32))";
    let body = "%s = load <{ i16, i64 }>, ptr %p, align 8
        %r = extractvalue <{ i16, i64 }> %s, 1
        use(i64 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %s = load <{ i16, i64 }>, ptr %p, align 8
    - %r = extractvalue <{ i16, i64 }> %s, 1
    + %0 = getelementptr <{ i16, i64 }>, ptr %p, i32 0, i32 1
    + %r = load i64, ptr %0, align 2
    ");
}

#[test]
fn a_stride_that_is_no_power_of_two() {
    let rules = "@row(load(%p), %i) => load(getelementptr[type = [3 x i32]](%p, %i))";
    let body = "declare i64 @row(i8, i64)
        %first = load i8, ptr %p, align 64
        %r = call i64 @row(i8 %first, i64 %i)
        use(i64 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p, i64 %i", body)), @r"
    - declare i64 @row(i8, i64)
    - %first = load i8, ptr %p, align 64
    - %r = call i64 @row(i8 %first, i64 %i)
    + %0 = getelementptr [3 x i32], ptr %p, i64 %i
    + %r = load i64, ptr %0, align 4
    ");
}

#[test]
fn a_stride_and_an_offset() {
    let rules = "@at(load(%p), %i) => load(getelementptr[type = [4 x i16]](%p, %i, 1: i64))";
    let body = "declare i32 @at(i8, i64)
        %first = load i8, ptr %p, align 64
        %r = call i32 @at(i8 %first, i64 %i)
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p, i64 %i", body)), @r"
    - declare i32 @at(i8, i64)
    - %first = load i8, ptr %p, align 64
    - %r = call i32 @at(i8 %first, i64 %i)
    + %0 = getelementptr [4 x i16], ptr %p, i64 %i, i64 1
    + %r = load i32, ptr %0, align 2
    ");
}

#[test]
fn the_base_of_a_variable_offset() {
    let rules = "load(getelementptr[type = i16](%p, %i)): i16 => extractelement(load(%p): <8 x i16>, %i)";
    let body = "%q = getelementptr i16, ptr %p, i64 %i
        %r = load i16, ptr %q, align 16
        use(i16 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p, i64 %i", body)), @r"
    - %q = getelementptr i16, ptr %p, i64 %i
    - %r = load i16, ptr %q, align 16
    + %0 = load <8 x i16>, ptr %p, align 2
    + %r = extractelement <8 x i16> %0, i64 %i
    ");
}

#[test]
fn each_pointer_keeps_its_own() {
    let rules = "store(load(%s): double, %d) => store(load(%s): i64, %d)";
    let body = "%v = load double, ptr %s, align 2
        store double %v, ptr %d, align 32";
    assert_snapshot!(changes(rules, &function("ptr %s, ptr %d", body)), @r"
    - %v = load double, ptr %s, align 2
    - store double %v, ptr %d, align 32
    + %0 = load i64, ptr %s, align 2
    + store i64 %0, ptr %d, align 32
    ");
}

#[test]
fn a_choice_between_pointers_gets_the_lesser() {
    let rules = "select(%c, load(%p), load(%q)) => load(select(%c, %p, %q))";
    let body = "%a = load i64, ptr %p, align 16
        %b = load i64, ptr %q, align 2
        %r = select i1 %c, i64 %a, i64 %b
        use(i64 %r)";
    assert_snapshot!(changes(rules, &function("i1 %c, ptr %p, ptr %q", body)), @r"
    - %a = load i64, ptr %p, align 16
    - %b = load i64, ptr %q, align 2
    - %r = select i1 %c, i64 %a, i64 %b
    + %0 = select i1 %c, ptr %p, ptr %q
    + %r = load i64, ptr %0, align 2
    ");
}

#[test]
fn a_cast_of_the_pointer_claims_no_more() {
    let rules = "load(%p: ptr): i64 => load(addrspacecast(%p): ptr addrspace(1))";
    let body = "%r = load i64, ptr %p, align 2
        use(i64 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %r = load i64, ptr %p, align 2
    + %0 = addrspacecast ptr %p to ptr addrspace(1)
    + %r = load i64, ptr addrspace(1) %0, align 2
    ");
}

#[test]
fn an_address_that_went_through_an_integer_claims_no_more() {
    let rules = "load(%p): i64 => bitcast(load(inttoptr(ptrtoint(%p): i64): ptr): double)";
    let body = "%r = load i64, ptr %p, align 1
        use(i64 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %r = load i64, ptr %p, align 1
    + %0 = ptrtoint ptr %p to i64
    + %1 = inttoptr i64 %0 to ptr
    + %2 = load double, ptr %1, align 1
    + %r = bitcast double %2 to i64
    ");
}

#[test]
fn a_fill_without_align_says_that_its_pointer_may_be_odd() {
    let rules = "@llvm.memset(%p, 0, 8, false) => store(0: i64, %p)";
    let body = "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
        call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
    + store i64 0, ptr %p, align 1
    ");
}

#[test]
fn an_operand_s_align_reaches_an_offset() {
    let rules = "@clear(%p) => store(0: i64, getelementptr[type = i8](%p, 48: i64))";
    let body = "declare void @clear(ptr)
        call void @clear(ptr align 32 %p)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - declare void @clear(ptr)
    - call void @clear(ptr align 32 %p)
    + %0 = getelementptr i8, ptr %p, i64 48
    + store i64 0, ptr %0, align 16
    ");
}

#[test]
fn an_alloca_bounds_an_access_to_it() {
    let rules = "@read(%p) => load(%p)";
    let body = "declare double @read(ptr)
        %p = alloca [8 x i8], align 2
        %r = call double @read(ptr %p)
        use(double %r)";
    assert_snapshot!(changes(rules, &function("", body)), @r"
    - declare double @read(ptr)
    - %r = call double @read(ptr %p)
    + %r = load double, ptr %p, align 2
    ");
}

#[test]
fn a_global_bounds_an_access_to_it() {
    let rules = "@read(%p) => load(%p)";
    let body = "@bytes = global [8 x i8] zeroinitializer, align 1
        declare double @read(ptr)
        %r = call double @read(ptr @bytes)
        use(double %r)";
    assert_snapshot!(changes(rules, &function("", body)), @r"
    - declare double @read(ptr)
    - %r = call double @read(ptr @bytes)
    + %r = load double, ptr @bytes, align 1
    ");
}

#[test]
fn a_new_alloca_bounds_an_access_of_another_type() {
    let rules =
        "bitcast(%v: <8 x i8>): double => %slot = alloca[type = [8 x i8]]; store(%v, %slot); load(%slot)";
    let body = "%r = bitcast <8 x i8> %v to double
        use(double %r)";
    assert_snapshot!(changes(rules, &function("<8 x i8> %v", body)), @r"
    - %r = bitcast <8 x i8> %v to double
    + %0 = alloca [8 x i8], align 1
    + store <8 x i8> %v, ptr %0, align 1
    + %r = load double, ptr %0, align 1
    ");
}

#[test]
fn an_atomic_keeps_what_the_store_had() {
    let rules = "store[seq_cst](%v, %p) => atomicrmw[xchg, seq_cst](%p, %v); erase";
    let body = "store atomic i32 1, ptr %p seq_cst, align 16";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - store atomic i32 1, ptr %p seq_cst, align 16
    + %0 = atomicrmw xchg ptr %p, i32 1 seq_cst, align 16
    ");
}

#[test]
fn an_alloca_is_as_aligned_as_the_result_that_it_replaces() {
    let rules = "@allocate() => alloca[type = [16 x i8]]";
    let body = "declare ptr @allocate()
        %p = call align 16 ptr @allocate()
        store i32 1, ptr %p, align 16
        use(ptr %p)";
    assert_snapshot!(changes(rules, &function("", body)), @r"
    - declare ptr @allocate()
    - %p = call align 16 ptr @allocate()
    + %p = alloca [16 x i8], align 16
    ");
}
