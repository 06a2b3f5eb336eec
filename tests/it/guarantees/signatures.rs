//! What stays true when a function's signature changes, or a variable moves.

use insta::assert_snapshot;

use super::outcome::{changes, function, passed_over};

#[test]
fn a_result_pattern_that_a_declaration_cannot_have_is_no_error() {
    let module = function("", "declare ptr @g()\n%r = call ptr @g()\nuse(ptr %r)");
    assert_snapshot!(passed_over("result(zext(%v)) => zext(result(%v))", &module), @"it matches, but the function has no `ret` to give the terms their types");
}

#[test]
fn a_load_that_moves_into_the_callee_has_the_least_alignment_of_any_caller() {
    let callee = "define internal void @g(i32 %x) {\ncall void (...) @use(i32 %x)\nret void\n}";
    let caller = function(
        "ptr %p, ptr %q",
        "%a = load i32, ptr %p, align 4
         call void @g(i32 %a)
         %b = load i32, ptr %q, align 2
         call void @g(i32 %b)",
    );
    assert_snapshot!(changes("param(load(%p)): i32 => load(param(%p))", &(caller + callee)), @r"
    - %a = load i32, ptr %p, align 4
    - call void @g(i32 %a)
    - %b = load i32, ptr %q, align 2
    - call void @g(i32 %b)
    + call void @g(ptr %p)
    + call void @g(ptr %q)
    - define internal void @g(i32 %x) {
    - use(i32 %x)
    + define internal void @g(ptr %x) {
    + %x1 = load i32, ptr %x, align 2
    + use(i32 %x1)
    ");
}

const LATE_LOAD: &str = r#"result(load(%p)): i32 in fn[name = "g"] => load(result(%p))"#;

fn calls(callee: &str) -> String {
    function("ptr %p", "%r = call i32 @g(ptr %p)\nuse(i32 %r)") + callee
}

#[test]
fn a_load_that_moves_into_the_callers_keeps_its_alignment_and_captures_its_pointer() {
    let callee = "define internal i32 @g(ptr nocapture %x) {\n%v = load i32, ptr %x, align 1\nret i32 %v\n}";
    let changes = changes(LATE_LOAD, &calls(callee));
    assert_snapshot!(changes.lines().filter(|line| line.starts_with('+')).collect::<Vec<_>>().join("\n"), @r"
    + %0 = call ptr @g(ptr %p)
    + %r = load i32, ptr %0, align 1
    + define internal ptr @g(ptr %x) {
    + ret ptr %x
    ");
}

#[test]
fn no_pointer_into_the_stack_is_returned() {
    let slot = "define internal i32 @g(ptr %x) {
                  %slot = alloca i32
                  call void (...) @use(ptr %slot)
                  %v = load i32, ptr %slot
                  ret i32 %v
                }";
    let copy = "define internal i32 @g(ptr byval(i32) %x) {\n%v = load i32, ptr %x\nret i32 %v\n}";
    assert_snapshot!(passed_over(LATE_LOAD, &calls(slot)), @"it matches, but the function would return a pointer into its own stack");
    assert_eq!(passed_over(LATE_LOAD, &calls(copy)), passed_over(LATE_LOAD, &calls(slot)));
}

#[test]
fn a_variable_that_an_intrinsic_names_stays_in_its_space() {
    let module = function(
        "",
        "@v = thread_local constant i32 1
         declare ptr @llvm.threadlocal.address.p0(ptr)
         %p = call ptr @llvm.threadlocal.address.p0(ptr @v)
         use(ptr %p)",
    );
    let rule = "global[constant]: ptr => addrspacecast(global: ptr addrspace(2))";
    assert_snapshot!(passed_over(rule, &module), @"it matches, but an intrinsic needs the symbol itself");
}

#[test]
fn a_listed_variable_that_becomes_part_of_another_leaves_that_in_the_list() {
    let module = function(
        "",
        r#"@v = internal global i32 0
           @llvm.compiler.used = appending global [1 x ptr] [ptr @v], section "llvm.metadata""#,
    );
    let rule = "global[type = i32] => getelementptr[type = i8](global[type = [2 x i32]], 4)";
    assert_snapshot!(changes(rule, &module), @r"
    - @v = internal global i32 0
    + @v = internal global [2 x i32] zeroinitializer, align 4
    ");
}

#[test]
fn a_slot_that_is_passed_has_the_alignment_that_the_callee_claims() {
    let callee = "define internal void @g(ptr byval(i32) align 16 %x) {\nret void\n}";
    let caller = function("ptr %p", "call void @g(ptr byval(i32) align 16 %p)");
    let rule = "param[byval = T](%p) =>
                  param[byval = false]((%slot = alloca[type = T](); store(load(%p): T, %slot); %slot))";
    assert_snapshot!(changes(rule, &(caller + callee)), @r"
    - call void @g(ptr byval(i32) align 16 %p)
    + %0 = alloca i32, align 16
    + %1 = load i32, ptr %p, align 4
    + store i32 %1, ptr %0, align 16
    + call void @g(ptr align 16 %0)
    - define internal void @g(ptr byval(i32) align 16 %x) {
    + define internal void @g(ptr align 16 %x) {
    ");
}

#[test]
fn lists_with_an_entry_for_each_parameter_go_when_they_no_longer_fit() {
    let module =
        "define spir_kernel void @k({ i32, i8 } %a) !kernel_arg_addr_space !0 {\nret void\n}\n!0 = !{i32 0}";
    assert_snapshot!(changes("param: T where aggregate(T) => fieldwise", module), @r"
    - define spir_kernel void @k({ i32, i8 } %a) !kernel_arg_addr_space !_ {
    + define spir_kernel void @k(i32 %a.0, i8 %a.1) {
    ");
}
