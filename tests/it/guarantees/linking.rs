//! Which definitions are linked, and what becomes of them and of their callers.

use gpufix_rewrite::Builder;
use insta::assert_snapshot;

use super::outcome::{changes_by, function, with_rules};
use crate::sandbox::Sandbox;

/// The changes when the files `0.ll`, `1.ll` and so on are linked.
#[track_caller]
pub(super) fn linked(rules: &str, files: &[&str], module: &str) -> String {
    linked_by(with_rules(rules), files, module)
}

#[track_caller]
fn linked_by(mut builder: Builder, files: &[&str], module: &str) -> String {
    let sandbox = Sandbox::new();
    for (number, file) in files.iter().enumerate() {
        let name = format!("{number}.ll");
        builder = builder.link(sandbox.write(&name, file).path(&name));
    }
    changes_by(&builder, module).replace(&sandbox.path("").display().to_string(), "")
}

pub(super) const CALLS_G: &str = "declare i32 @g(i32)\n%r = call i32 @g(i32 %x)\nuse(i32 %r)";

pub(super) fn calls_g() -> String {
    function("i32 %x", CALLS_G)
}

pub(super) fn divides() -> String {
    function("i32 %x", "%r = udiv i32 %x, 3\nuse(i32 %r)")
}

#[test]
fn a_definition_brings_what_it_needs_and_no_more() {
    let file = r#"
        target triple = "x86_64-unknown-linux-gnu"
        $g = comdat any
        @table = constant [1 x ptr] [ptr @step]
        @spare = global i32 0
        declare i32 @outside(i32)
        declare void @spare_outside()
        define linkonce_odr hidden i32 @g(i32 %a) comdat {
          %f = load ptr, ptr @table
          %r = call i32 %f(i32 %a)
          ret i32 %r
        }
        define weak i32 @step(i32 %a) {
          %r = call i32 @outside(i32 %a)
          ret i32 %r
        }
        define ptx_kernel void @kernel() {
          call void @spare_outside()
          ret void
        }
        !julia.kernel = !{!0}
        !0 = !{ptr @kernel}"#;
    assert_snapshot!(linked("", &[file], &calls_g()), @r"
    - declare i32 @g(i32)
    + @table = internal constant [1 x ptr] [ptr @step]
    + define internal i32 @g(i32 %a) {
    + %f = load ptr, ptr @table, align 8
    + %r = call i32 %f(i32 %a)
    + ret i32 %r
    + }
    + define internal i32 @step(i32 %a) {
    + %r = call i32 @outside(i32 %a)
    + ret i32 %r
    + }
    + declare i32 @outside(i32)
    ");
}

#[test]
fn a_declaration_that_nothing_uses_stays_one() {
    let file = "define i64 @g(i64 %a) { ret i64 %a }\n@v = global i32 1";
    let module = function("", "declare i32 @g(i32)\n@v = external global i32");
    assert_snapshot!(linked("", &[file], &module), @"unchanged");
}

#[test]
fn an_initialiser_is_a_use() {
    let file = "define void @g() { ret void }\n@v = global i32 1";
    let module = "declare void @g()\n@v = external global i32\n@both = global [2 x ptr] [ptr @g, ptr @v]";
    assert_snapshot!(linked("", &[file], module), @r"
    - @v = external global i32
    + @v = internal global i32 1
    - declare void @g()
    + define internal void @g() {
    + ret void
    + }
    ");
}

#[test]
fn the_input_wins_and_then_the_first_file() {
    let first = "@a = constant i32 1\n@b = constant i32 1\n@c = external constant i32
        @all = constant [3 x ptr] [ptr @a, ptr @b, ptr @c]";
    let second = "@b = constant i32 2\n@c = constant i32 2\n@all = constant [3 x ptr] zeroinitializer";
    let module = function("", "@a = constant i32 0\n@all = external constant [3 x ptr]\nuse(ptr @all)");
    assert_snapshot!(linked("", &[first, second], &module), @r"
    - @all = external constant [3 x ptr]
    + @all = internal constant [3 x ptr] [ptr @a, ptr @b, ptr @c]
    + @b = internal constant i32 1
    + @c = internal constant i32 2
    ");
}

#[test]
fn local_names_meet_no_others() {
    let first =
        "@n = internal global i32 1\n@m = internal global i32 1\n@a = constant [2 x ptr] [ptr @n, ptr @m]";
    let second = "@n = internal global i32 2\n@b = constant ptr @n";
    let module = function(
        "",
        "@n = global i32 0\n@m = external global i32\n@a = external constant [2 x ptr]\n@b = external constant ptr
         use(ptr @a, ptr @b, ptr @m)",
    );
    assert_snapshot!(linked("", &[first, second], &module), @r"
    - @a = external constant [2 x ptr]
    - @b = external constant ptr
    + @a = internal constant [2 x ptr] [ptr @n.1, ptr @m.2]
    + @b = internal constant ptr @n.3
    + @n.1 = internal global i32 1
    + @m.2 = internal global i32 1
    + @n.3 = internal global i32 2
    ");
}

#[test]
fn a_rule_does_not_call_a_local_function_of_a_file() {
    let file = "define internal i32 @third(i32 %a) { ret i32 %a }
        define i32 @g(i32 %a) {\n%r = call i32 @third(i32 %a)\nret i32 %r\n}";
    let module = function("i32 %x", &format!("{CALLS_G}\n%q = udiv i32 %x, 3\nuse(i32 %q)"));
    assert_snapshot!(linked("udiv(%x, 3) => @third(%x)", &[file], &module), @r"
    - declare i32 @g(i32)
    + define internal i32 @g(i32 %a) {
    + %r = call i32 @third.local(i32 %a)
    + ret i32 %r
    + }
    - %q = udiv i32 %x, 3
    + %q = call i32 @third(i32 %x)
    + define internal i32 @third.local(i32 %a) {
    + ret i32 %a
    + }
    + declare i32 @third(i32)
    ");
}

#[test]
fn an_alias_is_linked_as_what_it_names() {
    let file = "define internal i32 @real(i32 %a) { ret i32 %a }\n@g = alias i32 (i32), ptr @real";
    assert_snapshot!(linked("", &[file], &calls_g()), @r"
    - declare i32 @g(i32)
    + define internal i32 @g(i32 %a) {
    + ret i32 %a
    + }
    ");
}

#[test]
fn structs_of_one_shape_are_one_type() {
    let file = "%own = type { i32, float }\ndefine %own @g(%own %a) { ret %own %a }";
    let module = function("%pair %x", "declare %pair @g(%pair)\n%r = call %pair @g(%pair %x)");
    assert_snapshot!(linked("", &[file], &format!("%pair = type {{ i32, float }}\n{module}")), @r"
    - declare %pair @g(%pair)
    + define internal %pair @g(%pair %a) {
    + ret %pair %a
    + }
    ");
}

#[test]
fn old_and_new_calls_take_the_convention_of_the_definition() {
    let file = "define fastcc signext i32 @g(i32 inreg %a) { ret i32 %a }
        define coldcc i32 @third(i32 zeroext %a) { ret i32 %a }";
    let module = function("i32 %x", &format!("{CALLS_G}\n%q = udiv i32 %x, 3\nuse(i32 %q)"));
    assert_snapshot!(linked("udiv(%x, 3) => @third(%x)", &[file], &module), @r"
    - declare i32 @g(i32)
    + define internal fastcc signext i32 @g(i32 inreg %a) {
    + ret i32 %a
    + }
    - %r = call i32 @g(i32 %x)
    + %r = call fastcc signext i32 @g(i32 inreg %x)
    - %q = udiv i32 %x, 3
    + %q = call coldcc i32 @third(i32 zeroext %x)
    + define internal coldcc i32 @third(i32 zeroext %a) {
    + ret i32 %a
    + }
    ");
}

#[test]
fn a_term_takes_its_types_from_the_file() {
    let file = "@level = global i16 7\ndefine i8 @note(i64 %a, ptr %p) { ret i8 0 }";
    let rules = "fence => @note(1, address(@level))";
    assert_snapshot!(linked(rules, &[file], &function("", "fence seq_cst")), @r"
    + @level = internal global i16 7
    - fence seq_cst
    + %0 = call i8 @note(i64 1, ptr @level)
    + define internal i8 @note(i64 %a, ptr %p) {
    + ret i8 0
    + }
    ");
}

#[test]
fn linked_code_passes_through_earlier_stages_alone() {
    let file = "define i32 @third(i32 %a) {\n%r = freeze i32 %a\nret i32 %r\n}";
    let rules = "stage early\nfreeze(%x) => %x\nstage late\nudiv(%x, 3) => @third(freeze(%x))";
    assert_snapshot!(linked(rules, &[file], &divides()), @r"
    - %r = udiv i32 %x, 3
    + %0 = freeze i32 %x
    + %r = call i32 @third(i32 %0)
    + define internal i32 @third(i32 %a) {
    + ret i32 %a
    + }
    ");
}

#[test]
fn linked_code_passes_only_through_the_stages_that_run() {
    let file = "define i32 @third(i32 %a) {\n%r = freeze i32 %a\nret i32 %r\n}";
    let rules = with_rules("stage early\nfreeze(%x) => %x\nstage late\nudiv(%x, 3) => @third(%x)");
    assert!(linked_by(rules.stage("late"), &[file], &divides()).contains("+ %r = freeze i32 %a"));
}

#[test]
fn inline_sees_a_linked_body() {
    let file = "define i32 @third(i32 %a) {\n%r = mul i32 %a, 11\nret i32 %r\n}";
    let rules = "udiv(%x, 3) => @third(%x)\n@third => inline";
    assert_snapshot!(linked(rules, &[file], &divides()), @r"
    - %r = udiv i32 %x, 3
    - use(i32 %r)
    + %r.i = mul i32 %x, 11
    + use(i32 %r.i)
    ");
}

#[test]
fn what_is_rewritten_away_leaves_nothing_and_is_not_illegal() {
    let file = "@table = constant ptr @inner
        define i32 @inner(i32 %a) {\n%r = udiv i32 %a, 3\nret i32 %r\n}
        define i32 @g(i32 %a) {\n%f = load ptr, ptr @table\n%r = call i32 %f(i32 %a)\nret i32 %r\n}";
    let illegal = "illegal udiv \"there is no divider\"";
    assert_snapshot!(linked(illegal, &[file], &calls_g()), @"error: there is no divider");
    assert_snapshot!(linked(&format!("@g(%x) => %x\n{illegal}"), &[file], &calls_g()), @r"
    - declare i32 @g(i32)
    - %r = call i32 @g(i32 %x)
    - use(i32 %r)
    + use(i32 %x)
    ");
}

#[test]
fn a_call_of_another_type_may_be_rewritten_away() {
    let file = "define i64 @g(i64 %a) { ret i64 %a }";
    assert_eq!(linked("@g(%x) => %x", &[file], &calls_g()), linked("@g(%x) => %x", &[], &calls_g()));
}

#[test]
fn linked_code_is_no_kernel() {
    let file = "define i32 @g(i32 %a) { unreachable }";
    assert_snapshot!(linked("unreachable in kernel => ret undef", &[file], &calls_g()), @r"
    - declare i32 @g(i32)
    + define internal i32 @g(i32 %a) {
    + unreachable
    + }
    ");
}

#[test]
fn the_callers_of_linked_code_lose_what_a_rule_falsifies() {
    let file = "define i32 @g(i32 %a) memory(none) {\n%r = udiv i32 %a, 3\nret i32 %r\n}";
    let module = "declare i32 @g(i32) memory(none)
        define i32 @f(i32 %x) memory(none) {\n%r = call i32 @g(i32 %x) memory(none)\nret i32 %r\n}";
    assert_snapshot!(linked("udiv(%x, 3) => @noisy(%x)", &[file], module), @r"
    - declare i32 @g(i32) memory(none)
    - define i32 @f(i32 %x) memory(none) {
    - %r = call i32 @g(i32 %x) memory(none)
    + define internal i32 @g(i32 %a) {
    + %r = call i32 @noisy(i32 %a)
    + ret i32 %r
    + }
    + define i32 @f(i32 %x) {
    + %r = call i32 @g(i32 %x)
    + declare i32 @noisy(i32)
    ");
}

#[test]
fn linked_code_loses_what_a_rule_has_falsified_of_its_callee() {
    let file = "declare i32 @own(i32) memory(none)
        define i32 @g(i32 %a) memory(none) {\n%r = call i32 @own(i32 %a) memory(none)\nret i32 %r\n}";
    let module = "define i32 @own(i32 %x) memory(none) {\n%r = udiv i32 %x, 3\nret i32 %r\n}
        define i32 @f(i32 %x) memory(none) {\n%r = freeze i32 %x\nret i32 %r\n}";
    let rules = "stage early\nudiv(%x, 3) => @noisy(%x)\nstage late\nfreeze(%x) => @g(%x)";
    assert_snapshot!(linked(rules, &[file], module), @r"
    - define i32 @own(i32 %x) memory(none) {
    - %r = udiv i32 %x, 3
    + define i32 @own(i32 %x) {
    + %r = call i32 @noisy(i32 %x)
    - define i32 @f(i32 %x) memory(none) {
    - %r = freeze i32 %x
    + define i32 @f(i32 %x) {
    + %r = call i32 @g(i32 %x)
    + ret i32 %r
    + }
    + define internal i32 @g(i32 %a) {
    + %r = call i32 @own(i32 %a)
    + declare i32 @noisy(i32)
    ");
}

#[test]
fn the_callers_of_convergent_code_are_convergent() {
    let file = "define i32 @g(i32 %a) convergent { ret i32 %a }";
    assert_snapshot!(linked("", &[file], &calls_g()), @r"
    - declare i32 @g(i32)
    + define internal i32 @g(i32 %a) convergent {
    + ret i32 %a
    + }
    - define void @f(i32 %x) {
    + define void @f(i32 %x) convergent {
    ");
}

#[test]
fn a_helper_keeps_the_operation_that_it_stands_in_for() {
    let file = "define i32 @third(i32 %a) {\n%r = udiv i32 %a, 3\nret i32 %r\n}";
    assert_snapshot!(linked("udiv(%x, 3) => @third(%x)", &[file], &divides()), @r"
    - %r = udiv i32 %x, 3
    + %r = call i32 @third(i32 %x)
    + define internal i32 @third(i32 %a) {
    + %r = udiv i32 %a, 3
    + ret i32 %r
    + }
    ");
}

#[test]
fn helpers_that_a_rule_would_make_call_each_other_are_refused() {
    let file = "define i32 @g(i32 %a) {\n%r = udiv i32 %a, 3\nret i32 %r\n}
        define i32 @third(i32 %a) {\n%r = call i32 @g(i32 %a)\nret i32 %r\n}";
    assert_snapshot!(linked("udiv(%x, 3) => @third(%x)", &[file], &calls_g()), @"error: in.ll: a rule makes the linked `@g` call `@third`, which calls it back");
}

#[test]
fn a_variable_has_one_copy_for_all_stages() {
    let file = "@count = internal global i32 0
        define i32 @g(i32 %a) {\nstore i32 %a, ptr @count\nret i32 %a\n}
        define i32 @third(i32 %a) {\n%r = load i32, ptr @count\nret i32 %r\n}";
    let module = function("i32 %x", &format!("{CALLS_G}\n%q = udiv i32 %x, 3\nuse(i32 %q)"));
    assert_snapshot!(linked("udiv(%x, 3) => @third(%x)", &[file], &module), @r"
    - declare i32 @g(i32)
    + @count = internal global i32 0
    + define internal i32 @g(i32 %a) {
    + store i32 %a, ptr @count, align 4
    + ret i32 %a
    + }
    - %q = udiv i32 %x, 3
    + %q = call i32 @third(i32 %x)
    + define internal i32 @third(i32 %a) {
    + %r = load i32, ptr @count, align 4
    + ret i32 %r
    + }
    ");
}

#[test]
fn what_does_not_fit_is_an_error() {
    let with_g = |file| linked("", &[file], &calls_g());
    assert_snapshot!(with_g("define i64 @g(i64 %a) { ret i64 %a }"), @"error: in.ll: cannot link `@g` from `0.ll`: the file defines it with the type `i64 (i64)`, but it is declared with `i32 (i32)`");
    assert_snapshot!(with_g("@g = global i32 0"), @"error: in.ll: cannot link `@g` from `0.ll`: the file defines it with the type `i32`, but it is declared with `i32 (i32)`");
    let needs_use = "declare void @use(i8)\ndefine i32 @g(i32 %a) {\ncall void @use(i8 0)\nret i32 %a\n}";
    assert_snapshot!(with_g(needs_use), @"error: in.ll: cannot link `@g` from `0.ll`: it needs `@use` with the type `void (i8)`, but the module has it with `void (...)`");

    let reads = function("", "@v = external global i32\nuse(ptr @v)");
    assert_snapshot!(linked("", &["@v = addrspace(1) global i32 0"], &reads), @"error: in.ll: cannot link `@v` from `0.ll`: the file defines it with the type `i32` in address space 1, but it is declared with `i32` in address space 0");
    let constructed = "@v = global i32 0\ndefine internal void @set() { ret void }
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 0, ptr @set, ptr null }]";
    assert_snapshot!(linked("", &[constructed], &reads), @"error: in.ll: cannot link `@v` from `0.ll`: one of the file's `llvm.global_ctors` may have to set it, and those are not linked");

    let wide = "define i64 @third(i64 %a) { ret i64 %a }";
    assert_snapshot!(linked("rule r: udiv(%x, 3) => @third(%x)", &[wide], &divides()), @"error: rule `r` cannot be applied: `0.ll` defines `@third` with the type `i64 (i64)`, but this call needs `i32 (i32)`");
}

#[test]
fn data_layouts_must_agree_on_what_a_definition_keeps_in_memory() {
    let module = format!("target datalayout = \"e-p:64:64\"\n{}", calls_g());
    let with_body = |body: &str| {
        let file =
            format!("target datalayout = \"e-p:32:32\"\ndefine i32 @g(i32 %a) {{\n{body}\nret i32 %a\n}}");
        linked("", &[&file], &module)
    };
    assert!(with_body("%slot = alloca i32").contains("+ define internal i32 @g"));
    assert_snapshot!(with_body("%slot = alloca ptr"), @"error: in.ll: cannot link `@g` from `0.ll`: the file's data layout puts `ptr` in memory otherwise than the input's does");
}
