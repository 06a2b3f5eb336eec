//! Cleanup removes only what is known to have no effect.

use insta::assert_snapshot;

use super::outcome::{changes, function};

#[test]
fn an_intrinsic_with_an_unknown_bundle_stays() {
    let rules = "and(_, 0) => 0";
    let body = r#"declare i32 @llvm.ctpop.i32(i32)
        %v = call i32 @llvm.ctpop.i32(i32 %x) [ "watch"() ]
        %r = and i32 %v, 0
        use(i32 %r)"#;
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @r"
    - %r = and i32 %v, 0
    - use(i32 %r)
    + use(i32 0)
    ");
}

#[test]
fn a_function_declared_pure_stays_with_an_unknown_bundle() {
    let rules = "effects @hash = pure\n\
        and(_, 0) => 0";
    let body = r#"declare i32 @hash(i32)
        %inner = call i32 @hash(i32 %x) [ "watch"() ]
        %v = call i32 @hash(i32 %inner)
        %r = and i32 %v, 0
        use(i32 %r)"#;
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @r"
    - %v = call i32 @hash(i32 %inner)
    - %r = and i32 %v, 0
    - use(i32 %r)
    + use(i32 0)
    ");
}

#[test]
fn a_slot_that_a_bundle_holds_keeps_its_store() {
    let rules = "and(_, 0) => 0";
    let body = r#"%slot = alloca i32
        store i32 1, ptr %slot
        use() [ "watch"(ptr %slot) ]
        %v = load i32, ptr %slot
        %r = and i32 %v, 0
        use(i32 %r)"#;
    assert_snapshot!(changes(rules, &function("", body)), @r"
    - %v = load i32, ptr %slot, align 4
    - %r = and i32 %v, 0
    - use(i32 %r)
    + use(i32 0)
    ");
}

#[test]
fn a_model_says_nothing_of_other_types() {
    let rules = "model @twice(%x: i64) = add(%x, %x)\n\
        and(_, 0) => 0";
    let body = "declare i32 @twice(i32)
        %v = call i32 @twice(i32 %x)
        %r = and i32 %v, 0
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @r"
    - %r = and i32 %v, 0
    - use(i32 %r)
    + use(i32 0)
    ");
}

#[test]
fn a_model_says_nothing_of_a_name_that_spells_another_type() {
    let rules = "model @twice.{T}(%x: T) = add(%x, %x)\n\
        and(_, 0) => 0";
    let body = "declare i32 @twice.i64(i32)
        declare i32 @twice.i32(i32)
        %inner = call i32 @twice.i64(i32 %x)
        %v = call i32 @twice.i32(i32 %inner)
        %r = and i32 %v, 0
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @r"
    - declare i32 @twice.i32(i32)
    - %v = call i32 @twice.i32(i32 %inner)
    - %r = and i32 %v, 0
    - use(i32 %r)
    + use(i32 0)
    ");
}

#[test]
fn a_model_says_nothing_of_a_call_with_more_operands() {
    let rules = "model @twice(%x: i32) = add(%x, %x)\n\
        and(_, 0) => 0";
    let body = "declare i32 @twice(i32, ptr)
        %v = call i32 @twice(i32 %x, ptr %p)
        %r = and i32 %v, 0
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i32 %x, ptr %p", body)), @r"
    - %r = and i32 %v, 0
    - use(i32 %r)
    + use(i32 0)
    ");
}

#[test]
fn two_models_of_one_name_are_an_error() {
    let rules = "model @mix.{T}(%x: T, %y: T) = add(%x, %y)\n\
        model @mix.{U}(%x: U, %y: U) = sub(%x, %y)";
    let body = "";
    assert_snapshot!(changes(rules, &function("", body)), @"error: `@mix.i32` has two models");
}
