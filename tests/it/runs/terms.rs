use insta::assert_snapshot;

use super::{body, run};

#[test]
fn types_and_constants_can_be_computed() {
    let rules = "urem(%x: T, C) where power_of_two(C) => trunc(and(zext(%x): i{2 * bits(T)}, {C - 1}))";
    assert_snapshot!(body(rules, "i24 %x", "%r = urem i24 %x, 8\ncall void (...) @use(i24 %r)"), @"");
}

#[test]
fn a_table_makes_a_rule_for_each_row() {
    let rules =
        "rule r for (op, name) in ((sdiv, div.s), (udiv, div.u)): op(%a: T, %b) => @soft.{name}.{T}(%a, %b)";
    let text = "%a = sdiv <2 x i8> %v, %v\n%b = udiv i64 %x, 3\ncall void (...) @use(<2 x i8> %a, i64 %b)";
    assert_snapshot!(body(rules, "<2 x i8> %v, i64 %x", text), @"");
}

#[test]
fn named_properties_are_bound_and_joined() {
    let rules =
        "extractvalue[indices = J](extractvalue[indices = I](%s)) => extractvalue[indices = (..I, ..J)](%s)";
    let text = "%a = extractvalue {i8, [2 x i32]} %s, 1\n%b = extractvalue [2 x i32] %a, 0\ncall void (...) @use(i32 %b)";
    assert_snapshot!(body(rules, "{i8, [2 x i32]} %s", text), @"");
}

#[test]
fn atomics_inherit_what_is_not_written() {
    let rules =
        "atomicrmw[sub](%p, %v) => atomicrmw[add](%p, sub(0, %v))\ncmpxchg[seq_cst] => cmpxchg[acq_rel]";
    let text = r#"%a = atomicrmw volatile sub ptr %p, i32 %x syncscope("block") release, align 8
        %b = cmpxchg weak ptr %p, i32 %a, i32 1 seq_cst acquire, align 4"#;
    assert_snapshot!(body(rules, "ptr %p, i32 %x", text), @"");
}

#[test]
fn promises_about_a_changed_operand_are_dropped() {
    let module = r#"declare fastcc noundef ptr @g(ptr nonnull, i32)
        define ptr @f(ptr %p, ptr %q) {
          %a = tail call fastcc nonnull ptr @g(ptr nonnull align 8 %p, i32 noundef signext 1) [ "tag"(ptr %q) ]
          %frozen = freeze ptr %a
          %b = load ptr, ptr %frozen, align 16, !nonnull !0, !nontemporal !1
          ret ptr %b
        }
        !0 = !{}
        !1 = !{i32 1}"#;
    assert_snapshot!(run("@g(_, ..) => @g(null, ..)\nload(freeze(%p)) => load(%p)", module), @"");
}

#[test]
fn an_intrinsic_gets_its_signature_from_llvm() {
    let rules = "store(0, %p) => @llvm.memset(%p, 0, 4: i64, false)\nfence => @llvm.trap()";
    assert_snapshot!(body(rules, "ptr addrspace(1) %p", "store i32 0, ptr addrspace(1) %p\nfence acquire"), @"");
}

#[test]
fn a_source_operation_keeps_its_spelling() {
    let rules =
        "op log(%level, %text) = @log_a(%level, %text) | @log_b(%text, %level)\nlog(0, %t) => log(1, %t)";
    let text = "declare void @log_a(i32, ptr)\ndeclare void @log_b(ptr, i32)
        call void @log_a(i32 0, ptr %p)\ncall void @log_b(ptr %p, i32 0)";
    assert_snapshot!(body(rules, "ptr %p", text), @"");
}

#[test]
fn a_term_may_use_the_root() {
    let rules = r#"%l = load(_): i32 where !precedes(asm) => asm[sideeffect]("", "=r,0")(%l)"#;
    assert_snapshot!(body(rules, "ptr %p", "%a = load i32, ptr %p, align 4\ncall void (...) @use(i32 %a)"), @"");
}

#[test]
fn a_new_effect_weakens_the_attributes() {
    let module = "define i32 @f(i32 %x) memory(none) {\n%y = freeze i32 %x\nret i32 %y\n}";
    assert_snapshot!(run("freeze(%x) => @trace(%x); %x", module), @"");
}

#[test]
fn lanewise_gives_extracts_their_lane() {
    let text = "%s = select nnan i1 %c, <3 x float> %v, <3 x float> <float 1.0, float 2.0, float 3.0>
        %e = extractelement <3 x float> %s, i32 1\ncall void (...) @use(float %e)";
    assert_snapshot!(body("select: <_ x _> => lanewise", "i1 %c, <3 x float> %v", text), @"");
}

#[test]
fn lanewise_splits_an_intrinsic_with_two_results() {
    let text = "declare {<2 x i8>, <2 x i1>} @llvm.uadd.with.overflow.v2i8(<2 x i8>, <2 x i8>)
        %s = call {<2 x i8>, <2 x i1>} @llvm.uadd.with.overflow.v2i8(<2 x i8> %v, <2 x i8> %v)
        call void (...) @use({<2 x i8>, <2 x i1>} %s)";
    assert_snapshot!(body("@llvm.uadd.with.overflow(_: <_ x _>, _) => lanewise", "<2 x i8> %v", text), @"");
}

#[test]
fn fieldwise_aligns_each_field_by_its_offset() {
    let text =
        "%s = load <{i8, i16, i8, i32}>, ptr %p, align 16\nstore <{i8, i16, i8, i32}> %s, ptr %q, align 2";
    assert_snapshot!(body("load: T where aggregate(T) => fieldwise\nstore(_: T, _) where aggregate(T) => fieldwise", "ptr %p, ptr %q", text), @"");
}

#[test]
fn fieldwise_loads_only_the_fields_that_are_used() {
    let text = "%s = load [1000000 x i8], ptr %p, align 8\n%e = extractvalue [1000000 x i8] %s, 12\ncall void (...) @use(i8 %e)";
    assert_snapshot!(body("load: T where aggregate(T) => fieldwise", "ptr %p", text), @"");
}

#[test]
fn fieldwise_splits_a_phi_in_a_loop() {
    let text = "entry:\nbr label %loop\nloop:\n%s = phi {i32, i8} [%start, %entry], [%next, %loop]
        %old = extractvalue {i32, i8} %s, 0\n%new = add i32 %old, 1\n%next = insertvalue {i32, i8} %s, i32 %new, 0
        br i1 %c, label %loop, label %done\ndone:\ncall void (...) @use({i32, i8} %next)";
    assert_snapshot!(body("phi: T where aggregate(T) => fieldwise", "{i32, i8} %start, i1 %c", text), @"");
}

#[test]
fn fold_goes_through_the_lanes_in_order() {
    let text = "declare float @llvm.vector.reduce.fadd.v2f32(float, <2 x float>)
        %r = call nsz float @llvm.vector.reduce.fadd.v2f32(float %x, <2 x float> %v)\ncall void (...) @use(float %r)";
    assert_snapshot!(body("@llvm.vector.reduce.fadd[..f](%s, %v) => fold(fadd[..f], %s, %v)", "float %x, <2 x float> %v", text), @"");
}
