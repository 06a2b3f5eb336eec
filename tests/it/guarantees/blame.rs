//! Large and odd inputs neither crash nor get the blame for a rule.

use insta::assert_snapshot;

use super::outcome::{changes, function, with_rules};
use crate::compared::{Compared, text};

#[test]
fn a_match_with_many_lists_on_a_wide_call_fits_a_thread_s_stack() {
    let arguments = "i32 0, ".repeat(2_000);
    let module = function("i32 %x", &format!("%v = freeze i32 %x\nuse({arguments}i32 %v)"));
    let changes = changes("@use(..%before, freeze(%x), ..%after) => @use(..%before, %x, ..%after)", &module);
    assert!(changes.starts_with("- %v = freeze i32 %x\n") && changes.ends_with("i32 0, i32 %x)\n"));
}

#[test]
fn a_long_chain_is_cleaned_away_within_a_thread_s_stack() {
    let chain: String = (0..20_000).map(|link| format!("%v{} = add i32 %v{link}, 1\n", link + 1)).collect();
    let module = function("i32 %v0", &format!("{chain}%r = and i32 %v20000, 0\nuse(i32 %r)"));
    let rewritten = Compared::build(&with_rules("and(_, 0) => 0")).unwrap().rewrite("in.ll", module).unwrap();
    assert!(!text(&rewritten).contains("add"));
}

#[test]
fn an_effect_climbs_a_long_chain_of_callers_within_a_thread_s_stack() {
    let caller = |depth| {
        format!("define void @f{}() memory(none) {{\ncall void @f{depth}()\nret void\n}}\n", depth + 1)
    };
    let leaf = "define void @f0() memory(none) {\n%r = freeze i32 0\nret void\n}\n";
    let module = leaf.to_owned() + &(0..5_000).map(caller).collect::<String>();
    let rewriter = Compared::build(&with_rules("freeze(%x) => @trace(); %x")).unwrap();
    assert!(!text(&rewriter.rewrite("in.ll", module).unwrap()).contains("memory(none)"));
}

#[test]
fn a_rule_that_passes_a_value_for_an_immediate_is_named() {
    let rules = "rule r: @llvm.ctlz(%x, true) => @llvm.ctlz(%x, icmp[ne](%x, 0))";
    let body = "declare i32 @llvm.ctlz.i32(i32, i1)
        %r = call i32 @llvm.ctlz.i32(i32 %x, i1 true)
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @"error: rule `r` cannot be applied: operand 2 of `@llvm.ctlz.i32` must be a constant number");
}

#[test]
fn an_instruction_that_is_its_own_operand_does_not_replace_itself() {
    let rules = "freeze(%x) => %x";
    let body = "ret void
        dead:
        %r = freeze i32 %r
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("", body)), @"unchanged");
}

#[test]
fn a_rule_that_makes_a_declaration_invalid_is_named() {
    let rules = "rule r: fn[name = \"g\", cc = ccc] => fn[cc = spir_kernel]";
    assert_snapshot!(changes(rules, "declare i32 @g()"), @"error: rule `r` (rules.pat:1) made invalid IR");
}
