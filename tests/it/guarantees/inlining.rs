//! `inline` follows LLVM's rules.

use insta::assert_snapshot;

use super::outcome::{changes, passed_over};

#[test]
fn a_callee_with_another_sanitizer_is_passed_over() {
    let rules = "@g => inline";
    let module = "define internal i32 @g(ptr %p) sanitize_address {
        %r = load i32, ptr %p
        ret i32 %r
        }
        define i32 @f(ptr %p) {
        %r = call i32 @g(ptr %p)
        ret i32 %r
        }";
    assert_snapshot!(passed_over(rules, module), @"it matches, but the attributes of the callee are not compatible with the caller's");
}

#[test]
fn a_callee_with_strict_floats_is_passed_over() {
    let rules = "@g => inline";
    let module = "define internal i32 @g(ptr %p) strictfp {
        %r = load i32, ptr %p
        ret i32 %r
        }
        define i32 @f(ptr %p) {
        %r = call i32 @g(ptr %p)
        ret i32 %r
        }";
    assert_snapshot!(passed_over(rules, module), @"it matches, but the attributes of the callee are not compatible with the caller's");
}

#[test]
fn a_callee_with_another_collector_is_passed_over() {
    let rules = "@g => inline";
    let module = r#"define internal i32 @g(ptr %p) gc "erlang" {
        %r = load i32, ptr %p
        ret i32 %r
        }
        define i32 @f(ptr %p) gc "ocaml" {
        %r = call i32 @g(ptr %p)
        ret i32 %r
        }"#;
    assert_snapshot!(passed_over(rules, module), @"it matches, but the attributes of the callee are not compatible with the caller's");
}

#[test]
fn a_callee_that_may_be_replaced_is_passed_over() {
    let rules = "@g => inline";
    let module = "define weak i32 @g(ptr %p) {
        %r = load i32, ptr %p
        ret i32 %r
        }
        define i32 @f(ptr %p) {
        %r = call i32 @g(ptr %p)
        ret i32 %r
        }";
    assert_snapshot!(passed_over(rules, module), @"it matches, but the callee can be replaced at link time");
}

#[test]
fn a_callee_that_reads_its_variable_arguments_is_passed_over() {
    let rules = "@g => inline";
    let module = "declare void @llvm.va_start(ptr)
        define void @g(ptr %list, ...) {
        call void @llvm.va_start(ptr %list)
        ret void
        }
        define void @f(ptr %p) {
        call void (ptr, ...) @g(ptr %p, i32 1)
        ret void
        }";
    assert_snapshot!(passed_over(rules, module), @"it matches, but the body of the callee cannot be moved to another function");
}

#[test]
fn a_callee_with_another_personality_is_passed_over() {
    let rules = "@g => inline";
    let module = "declare i32 @one(...)
        declare i32 @two(...)
        define internal i32 @g(ptr %p) personality ptr @one {
        %r = load i32, ptr %p
        ret i32 %r
        }
        define i32 @f(ptr %p) personality ptr @two {
        %r = call i32 @g(ptr %p)
        ret i32 %r
        }";
    assert_snapshot!(passed_over(rules, module), @"it matches, but the attributes of the callee are not compatible with the caller's");
}

#[test]
fn a_call_of_another_type_is_no_call_of_the_function() {
    let rules = "@g => inline";
    let module = "define internal i32 @g(ptr %p) {
        %r = load i32, ptr %p
        ret i32 %r
        }
        define i32 @f(ptr %p) {
        %r = call i32 @g()
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @"unchanged");
}

#[test]
fn the_caller_takes_on_the_callee_s_stack_protector() {
    let rules = "@g => inline";
    let module = "define internal i32 @g(ptr %p) sspstrong {
        %r = load i32, ptr %p
        ret i32 %r
        }
        define i32 @f(ptr %p) ssp {
        %r = call i32 @g(ptr %p)
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define internal i32 @g(ptr %p) sspstrong {
    - %r = load i32, ptr %p, align 4
    - ret i32 %r
    - }
    - define i32 @f(ptr %p) ssp {
    - %r = call i32 @g(ptr %p)
    - ret i32 %r
    + define i32 @f(ptr %p) sspstrong {
    + %r.i = load i32, ptr %p, align 4
    + ret i32 %r.i
    ");
}

#[test]
fn the_caller_loses_a_promise_that_the_callee_lacks() {
    let rules = "@g => inline";
    let module = r#"define internal i32 @g(ptr %p) {
        %r = load i32, ptr %p
        ret i32 %r
        }
        define i32 @f(ptr %p) mustprogress "less-precise-fpmad"="true" {
        %r = call i32 @g(ptr %p)
        ret i32 %r
        }"#;
    assert_snapshot!(changes(rules, module), @r#"
    - define internal i32 @g(ptr %p) {
    - %r = load i32, ptr %p, align 4
    - ret i32 %r
    - }
    - define i32 @f(ptr %p) mustprogress "less-precise-fpmad"="true" {
    - %r = call i32 @g(ptr %p)
    - ret i32 %r
    + define i32 @f(ptr %p) "less-precise-fpmad"="false" {
    + %r.i = load i32, ptr %p, align 4
    + ret i32 %r.i
    "#);
}

#[test]
fn one_call_is_inlined_although_another_cannot_be() {
    let rules = "@g => inline";
    let module = r#"define internal i32 @g(ptr %p) {
        %r = load i32, ptr %p
        ret i32 %r
        }
        define i32 @f(ptr %p) {
        %first = call i32 @g(ptr %p) [ "watch"() ]
        %r = call i32 @g(ptr %p)
        ret i32 %r
        }"#;
    assert_snapshot!(changes(rules, module), @r"
    - %r = call i32 @g(ptr %p)
    - ret i32 %r
    + %r.i = load i32, ptr %p, align 4
    + ret i32 %r.i
    ");
}
