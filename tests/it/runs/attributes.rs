//! Attributes, metadata and parts of names.

use insta::assert_snapshot;

use super::{obstacle, run};

#[test]
fn a_rule_that_only_adds_an_attribute_fires_once() {
    let rules = "@g(%p, %x) => @g(%p[nonnull], %x)";
    let module = "declare i32 @g(ptr, i32)
        define i32 @f(ptr %p, i32 %x) {
            %r = call i32 @g(ptr writeonly align 8 %p, i32 %x)
            ret i32 %r
        }";
    assert_snapshot!(run(rules, module), @r"
    declare i32 @g(ptr, i32)
    define i32 @f(ptr %p, i32 %x) {
      %r = call i32 @g(ptr nonnull writeonly align 8 %p, i32 %x)
      ret i32 %r
    }
    ");
}

#[test]
fn a_written_attribute_displaces_an_inherited_one() {
    let rules = "@g(%p, %x) => @g(%p[readonly, align = false], %x)";
    let module = "declare i32 @g(ptr, i32)
        define i32 @f(ptr %p, i32 %x) {
            %r = call i32 @g(ptr writeonly align 8 %p, i32 %x)
            ret i32 %r
        }";
    assert_snapshot!(run(rules, module), @r"
    declare i32 @g(ptr, i32)
    define i32 @f(ptr %p, i32 %x) {
      %r = call i32 @g(ptr readonly %p, i32 %x)
      ret i32 %r
    }
    ");
}

#[test]
fn a_declaration_gets_the_convention_and_no_claim_on_a_value() {
    let rules = "@g(%p[align = A], %x) => @h[cc = fastcc, result[noundef]](%p[align = A], %x[signext])";
    let module = "declare i32 @g(ptr, i32)
        define i32 @f(ptr %p, i32 %x) {
            %r = call i32 @g(ptr writeonly align 8 %p, i32 %x)
            ret i32 %r
        }";
    assert_snapshot!(run(rules, module), @r"
    define i32 @f(ptr %p, i32 %x) {
      %r = call fastcc noundef i32 @h(ptr align 8 %p, i32 signext %x)
      ret i32 %r
    }
    declare fastcc i32 @h(ptr, i32 signext)
    ");
}

#[test]
fn an_attribute_must_fit_the_type() {
    let rules = "rule r: @g(%p, %x) => @h(%p, %x[nonnull])";
    let module = "declare i32 @g(ptr, i32)
        define i32 @f(ptr %p, i32 %x) {
            %r = call i32 @g(ptr writeonly align 8 %p, i32 %x)
            ret i32 %r
        }";
    let said = obstacle(rules, module);
    assert!(
        said.starts_with("rule `r` cannot be applied: LLVM refuses") && said.contains("nonnull"),
        "{said}"
    );
}

#[test]
fn metadata_must_fit_the_instruction() {
    let rules = "rule r: @g(%p, %x) => load[!nonnull](%p)";
    let module = "declare i32 @g(ptr, i32)
        define i32 @f(ptr %p, i32 %x) {
            %r = call i32 @g(ptr writeonly align 8 %p, i32 %x)
            ret i32 %r
        }";
    assert_snapshot!(obstacle(rules, module), @"rule `r` cannot be applied: LLVM refuses an attribute or metadata of this: nonnull applies only to pointer types");
}

#[test]
fn a_convention_must_be_the_callees() {
    let rules = "rule r: @g(%p, %x) => @g[cc = fastcc](%p, %x)";
    let module = "declare i32 @g(ptr, i32)
        define i32 @f(ptr %p, i32 %x) {
            %r = call i32 @g(ptr writeonly align 8 %p, i32 %x)
            ret i32 %r
        }";
    assert_snapshot!(obstacle(rules, module), @"rule `r` cannot be applied: `@g` has another calling convention than this `cc`");
}

#[test]
fn an_operand_is_found_behind_a_list_and_on_the_callee() {
    let rules = "@g(..%first, %p[align = A]) => @h.{A}(..%first, %p)";
    let module = "declare void @g(i32, i32, ptr align 16)
        define void @f(ptr %p) {
            call void @g(i32 1, i32 2, ptr align 4 %p)
            ret void
        }";
    assert_snapshot!(run(rules, module), @r"
    define void @f(ptr %p) {
      call void @h.16(i32 1, i32 2, ptr %p)
      ret void
    }
    declare void @h.16(i32, i32, ptr)
    ");
}

#[test]
fn a_reused_instruction_keeps_what_the_match_lists() {
    let rules = "select(_, %v = load[!range](_), 0) => %v";
    let module = "define i32 @f(i1 %c, ptr %p) {
            %v = load i32, ptr %p, !range !{i32 0, i32 4}, !noundef !{}
            %r = select i1 %c, i32 %v, i32 0
            ret i32 %r
        }";
    assert_snapshot!(run(rules, module), @r"
    define i32 @f(i1 %c, ptr %p) {
      %v = load i32, ptr %p, align 4, !range !0
      ret i32 %v
    }
    ");
}

#[test]
fn written_effects_leave_the_function_its_promises() {
    let rules =
        "fadd(%a, %b) => @add[memory = none, nounwind, willreturn, nosync, nofree, norecurse](%a, %b)";
    let module = "define float @f(float %a) memory(none) nounwind willreturn {
            %r = fadd float %a, %a
            ret float %r
        }";
    assert_snapshot!(run(rules, module), @r"
    define float @f(float %a) #0 {
      %r = call float @add(float %a, float %a) #1
      ret float %r
    }
    declare float @add(float, float) #1
    ");
}

#[test]
fn an_earlier_part_of_a_name_takes_the_shortest() {
    let rules = "@a.{First}.{Second}() => @{Second}_{First}()";
    let module = "declare void @a.x.y.z()
        define void @f() {
            call void @a.x.y.z()
            ret void
        }";
    assert_snapshot!(run(rules, module), @r"
    define void @f() {
      call void @y.z_x()
      ret void
    }
    declare void @y.z_x()
    ");
}

#[test]
fn a_literal_node_is_written_once() {
    let rules = "load(%p): i32 => load[!range = (0: i32, 4: i32)](%p)";
    let module = "define i32 @f(ptr %p) {
            %v = load i32, ptr %p
            ret i32 %v
        }";
    assert_snapshot!(run(rules, module), @r"
    define i32 @f(ptr %p) {
      %v = load i32, ptr %p, align 4, !range !0
      ret i32 %v
    }
    ");
}
