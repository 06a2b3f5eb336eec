//! Code that is linked after rules have changed the symbols that it uses.

use insta::assert_snapshot;

use super::linking::{CALLS_G, calls_g, divides, linked};
use super::outcome::function;

/// `@g` is linked at once. `@h` is linked when [`LATER`] has called it, after the rules before that.
fn early_and_late() -> String {
    function("i32 %x", &format!("{CALLS_G}\n%q = udiv i32 %x, 3\nuse(i32 %q)"))
}

const LATER: &str = "\nstage later\nudiv(%a: i32, 3) => @h(%a)";

/// Both `@g` and `@h` have this body, which computes `%r`.
fn twice(body: &str, rest: &str) -> String {
    let define = |name| format!("define i32 @{name}(i32 %a) {{\n{body}\nret i32 %r\n}}\n");
    define("g") + &define("h") + rest
}

const CALLS_SHARED: &str = "%r = call i32 @shared(i32 %a)";
const SHARED: &str = "define i32 @shared(i32 %b) {\nret i32 %b\n}";
const FLIPS: &str = r#"rule flip once: param(%x) in fn[name = "shared*"] => xor(param(xor(%x, 1)), 1)"#;

#[test]
fn later_code_gets_its_own_copy_of_a_function_that_is_now_called_in_another_way() {
    let file = twice(CALLS_SHARED, SHARED);
    assert_snapshot!(linked(&format!("{FLIPS}{LATER}"), &[&file], &early_and_late()), @r"
    - declare i32 @g(i32)
    + define internal i32 @g(i32 %a) {
    + %1 = xor i32 %a, 1
    + %r = call i32 @shared(i32 %1)
    + ret i32 %r
    + }
    - %q = udiv i32 %x, 3
    + %q = call i32 @h(i32 %x)
    + define internal i32 @shared(i32 %b) {
    + %b1 = xor i32 %b, 1
    + ret i32 %b1
    + }
    + define internal i32 @h(i32 %a) {
    + %1 = xor i32 %a, 1
    + %r = call i32 @shared.again(i32 %1)
    + ret i32 %r
    + }
    + define internal i32 @shared.again(i32 %b) {
    + %b1 = xor i32 %b, 1
    + ret i32 %b1
    + }
    ");
}

#[test]
fn later_code_gets_its_own_copy_of_a_retyped_function() {
    let rule = r#"param(%x): i32 in fn[name = "shared*"] => trunc(param(zext(%x): i64))"#;
    let file = twice(CALLS_SHARED, SHARED);
    assert_snapshot!(linked(&format!("{rule}{LATER}"), &[&file], &early_and_late()), @r"
    - declare i32 @g(i32)
    + define internal i32 @g(i32 %a) {
    + %1 = zext i32 %a to i64
    + %r = call i32 @shared(i64 %1)
    + ret i32 %r
    + }
    - %q = udiv i32 %x, 3
    + %q = call i32 @h(i32 %x)
    + define internal i32 @shared(i64 %b) {
    + %b1 = trunc i64 %b to i32
    + ret i32 %b1
    + }
    + define internal i32 @h(i32 %a) {
    + %1 = zext i32 %a to i64
    + %r = call i32 @shared.again(i64 %1)
    + ret i32 %r
    + }
    + define internal i32 @shared.again(i64 %b) {
    + %b1 = trunc i64 %b to i32
    + ret i32 %b1
    + }
    ");
}

#[test]
fn later_code_does_not_call_a_function_that_counts_on_what_its_callers_passed() {
    let file = format!(
        "define i32 @g(i32 %a) {{\n%r = call i32 @shared(i32 7)\nret i32 %r\n}}
         define i32 @h(i32 %a) {{\n{CALLS_SHARED}\nret i32 %r\n}}
         define i32 @shared(i32 %b) {{\n%r = mul i32 %b, %b\nret i32 %r\n}}"
    );
    assert_snapshot!(linked(&format!("mul(param(7), _) => 49{LATER}"), &[&file], &early_and_late()), @r"
    - declare i32 @g(i32)
    + define internal i32 @g(i32 %a) {
    + %r = call i32 @shared(i32 7)
    + ret i32 %r
    + }
    - %q = udiv i32 %x, 3
    + %q = call i32 @h(i32 %x)
    + define internal i32 @shared(i32 %b) {
    + ret i32 49
    + }
    + define internal i32 @h(i32 %a) {
    + %r = call i32 @shared.again(i32 %a)
    + ret i32 %r
    + }
    + define internal i32 @shared.again(i32 %b) {
    + %r = mul i32 %b, %b
    + ret i32 %r
    + }
    ");
}

#[test]
fn later_code_cannot_use_a_declaration_that_is_now_called_in_another_way() {
    let rules =
        FLIPS.replace("fn[", "fn[declaration, ").replace("xor(param(xor(%x, 1)), 1)", "param(xor(%x, 1))");
    let file = twice(CALLS_SHARED, "declare i32 @shared(i32)");
    assert_snapshot!(linked(&(rules + LATER), &[&file], &early_and_late()), @"error: in.ll: cannot link `@h` from `0.ll`: it needs `@shared` as it was declared, and a rule has since changed how it is called");
}

#[test]
fn later_code_finds_what_has_been_renamed() {
    let rule = r#"fn[name = N] where contains(N, ".") => fn[name = {replace(N, ".", "_")}]"#;
    let file = twice(
        "%s = call i32 @de.fined(i32 %a)\n%r = call i32 @de.clared(i32 %s)",
        "declare i32 @de.clared(i32)\ndefine i32 @de.fined(i32 %b) {\nret i32 %b\n}",
    );
    assert_snapshot!(linked(&format!("{rule}{LATER}"), &[&file], &early_and_late()), @r"
    - declare i32 @g(i32)
    + define internal i32 @g(i32 %a) {
    + %s = call i32 @de_fined(i32 %a)
    + %r = call i32 @de_clared(i32 %s)
    + ret i32 %r
    + }
    - %q = udiv i32 %x, 3
    + %q = call i32 @h(i32 %x)
    + define internal i32 @de_fined(i32 %b) {
    + ret i32 %b
    + }
    + declare i32 @de_clared(i32)
    + define internal i32 @h(i32 %a) {
    + %s = call i32 @de_fined(i32 %a)
    + %r = call i32 @de_clared(i32 %s)
    + ret i32 %r
    + }
    ");
}

#[test]
fn later_code_shares_a_variable_that_has_moved_or_grown() {
    let rules = r#"rule move: global[name = "moves" | "declared"]: ptr => addrspacecast(global: ptr addrspace(1))
rule grow: global[name = "grows", type = i32] => global[type = i64]"#;
    let file = twice(
        "%r = load i32, ptr @moves\nstore ptr @declared, ptr @grows",
        "@moves = global i32 1\n@grows = global i32 0\n@declared = external global i32",
    );
    assert_snapshot!(linked(&format!("{rules}{LATER}"), &[&file], &early_and_late()), @r"
    - declare i32 @g(i32)
    + @moves = internal addrspace(1) global i32 1
    + @declared = external addrspace(1) global i32
    + @grows = internal global i64 0, align 4
    + define internal i32 @g(i32 %a) {
    + %r = load i32, ptr addrspacecast (ptr addrspace(1) @moves to ptr), align 4
    + store ptr addrspacecast (ptr addrspace(1) @declared to ptr), ptr @grows, align 8
    + ret i32 %r
    + }
    - %q = udiv i32 %x, 3
    + %q = call i32 @h(i32 %x)
    + define internal i32 @h(i32 %a) {
    + %r = load i32, ptr addrspacecast (ptr addrspace(1) @moves to ptr), align 4
    + store ptr addrspacecast (ptr addrspace(1) @declared to ptr), ptr @grows, align 8
    + ret i32 %r
    + }
    ");
}

#[test]
fn a_rule_calls_a_linked_function_as_its_file_defines_it() {
    let rules = format!("{FLIPS}{LATER}").replace("shared", "g").replace("@h", "@g");
    let file = "define i32 @g(i32 %b) {\nret i32 %b\n}";
    assert_snapshot!(linked(&rules, &[file], &early_and_late()), @r"
    - declare i32 @g(i32)
    + define internal i32 @g(i32 %b) {
    + %b1 = xor i32 %b, 1
    + ret i32 %b1
    + }
    - %r = call i32 @g(i32 %x)
    + %0 = xor i32 %x, 1
    + %r = call i32 @g(i32 %0)
    - %q = udiv i32 %x, 3
    + %1 = xor i32 %x, 1
    + %q = call i32 @g.again(i32 %1)
    + define internal i32 @g.again(i32 %b) {
    + %b1 = xor i32 %b, 1
    + ret i32 %b1
    + }
    ");
}

#[test]
fn a_function_that_is_renamed_before_it_is_linked_still_is() {
    let rules =
        "rule call: udiv(%a: i32, 3) => @g(%a)\nrule rename: fn[name = \"g\"] => fn[name = \"other\"]";
    assert_snapshot!(linked(rules, &["define i32 @g(i32 %b) {\nret i32 %b\n}"], &divides()), @r"
    - %r = udiv i32 %x, 3
    + %r = call i32 @other(i32 %x)
    + define internal i32 @other(i32 %b) {
    + ret i32 %b
    + }
    ");
}

#[test]
fn what_later_code_declares_or_brings_about_goes_through_the_earlier_stages() {
    let rules = r#"
stage first
@report(_) => @report_text(global[constant]("text"))
stage second
rule move: global[constant]: ptr => addrspacecast(global: ptr addrspace(2))
rule mark: fn[declaration, name = "barrier"] => fn[convergent]"#;
    let file = "declare void @barrier()
                declare void @report(i32)
                define i32 @h(i32 %a) {
                  call void @barrier()
                  call void @report(i32 %a)
                  ret i32 %a
                }";
    assert_snapshot!(linked(&format!("{rules}{LATER}"), &[file], &divides()), @r#"
    + @0 = private unnamed_addr addrspace(2) constant [5 x i8] c"text\00"
    - define void @f(i32 %x) {
    + define void @f(i32 %x) convergent {
    - %r = udiv i32 %x, 3
    + %r = call i32 @h(i32 %x)
    + define internal i32 @h(i32 %a) convergent {
    + call void @barrier()
    + call void @report_text(ptr addrspacecast (ptr addrspace(2) @0 to ptr))
    + ret i32 %a
    + }
    + declare void @barrier() convergent
    + declare void @report_text(ptr)
    "#);
}

#[test]
fn a_linked_variable_that_has_moved_goes_with_its_last_user() {
    let rules = "global[constant]: ptr => addrspacecast(global: ptr addrspace(2))\nstage later\n@g(%a) => %a";
    let file = "@table = constant i32 1
                define i32 @g(i32 %a) {
                  %r = load i32, ptr @table
                  ret i32 %r
                }";
    assert_snapshot!(linked(rules, &[file], &calls_g()), @r"
    - declare i32 @g(i32)
    - %r = call i32 @g(i32 %x)
    - use(i32 %r)
    + use(i32 %x)
    ");
}

#[test]
fn a_function_does_not_come_to_call_a_copy_of_itself() {
    let rules = format!("{FLIPS}{LATER}").replace("shared", "h");
    let file = "define i32 @h(i32 %b) {\n%r = udiv i32 %b, 3\nret i32 %r\n}";
    assert_snapshot!(linked(&rules, &[file], &divides()), @r"
    - %r = udiv i32 %x, 3
    + %0 = xor i32 %x, 1
    + %r = call i32 @h(i32 %0)
    + define internal i32 @h(i32 %b) {
    + %b1 = xor i32 %b, 1
    + %r = udiv i32 %b1, 3
    + ret i32 %r
    + }
    ");
}

#[test]
fn later_code_follows_the_new_convention_of_a_function_that_its_file_lists_as_used() {
    let used = "@llvm.used = appending global [1 x ptr] [ptr @shared], section \"llvm.metadata\"";
    let file = twice(CALLS_SHARED, &format!("{SHARED}\n{used}"));
    let rules = format!("fn[name = \"shared\"] => fn[cc = fastcc]{LATER}");
    assert_snapshot!(linked(&rules, &[&file], &early_and_late()), @r"
    - declare i32 @g(i32)
    + define internal i32 @g(i32 %a) {
    + %r = call fastcc i32 @shared(i32 %a)
    + ret i32 %r
    + }
    - %q = udiv i32 %x, 3
    + %q = call i32 @h(i32 %x)
    + define internal fastcc i32 @shared(i32 %b) {
    + ret i32 %b
    + }
    + define internal i32 @h(i32 %a) {
    + %r = call fastcc i32 @shared(i32 %a)
    + ret i32 %r
    + }
    ");
}
