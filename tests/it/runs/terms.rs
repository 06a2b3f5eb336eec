use insta::assert_snapshot;

use super::{body, run};

#[test]
fn types_and_constants_can_be_computed() {
    let rules = "urem(%x: T, C) where power_of_two(C) => trunc(and(zext(%x): i{2 * bits(T)}, {C - 1}))";
    assert_snapshot!(body(rules, "i24 %x", "%r = urem i24 %x, 8\ncall void (...) @use(i24 %r)"), @r"
    %1 = zext i24 %x to i48
    %2 = and i48 %1, 7
    %r = trunc i48 %2 to i24
    use(i24 %r)
    ");
}

#[test]
fn a_table_makes_a_rule_for_each_row() {
    let rules =
        "rule r for (op, name) in ((sdiv, div.s), (udiv, div.u)): op(%a: T, %b) => @soft.{name}.{T}(%a, %b)";
    let text = "%a = sdiv <2 x i8> %v, %v\n%b = udiv i64 %x, 3\ncall void (...) @use(<2 x i8> %a, i64 %b)";
    assert_snapshot!(body(rules, "<2 x i8> %v, i64 %x", text), @r"
    %a = call <2 x i8> @soft.div.s.v2i8(<2 x i8> %v, <2 x i8> %v)
    %b = call i64 @soft.div.u.i64(i64 %x, i64 3)
    use(<2 x i8> %a, i64 %b)
    ");
}

#[test]
fn named_properties_are_bound_and_joined() {
    let rules =
        "extractvalue[indices = J](extractvalue[indices = I](%s)) => extractvalue[indices = (..I, ..J)](%s)";
    let text = "%a = extractvalue {i8, [2 x i32]} %s, 1\n%b = extractvalue [2 x i32] %a, 0\ncall void (...) @use(i32 %b)";
    assert_snapshot!(body(rules, "{i8, [2 x i32]} %s", text), @r"
    %b = extractvalue { i8, [2 x i32] } %s, 1, 0
    use(i32 %b)
    ");
}

#[test]
fn atomics_inherit_what_is_not_written() {
    let rules =
        "atomicrmw[sub](%p, %v) => atomicrmw[add](%p, sub(0, %v))\ncmpxchg[seq_cst] => cmpxchg[acq_rel]";
    let text = r#"%a = atomicrmw volatile sub ptr %p, i32 %x syncscope("block") release, align 8
        %b = cmpxchg weak ptr %p, i32 %a, i32 1 seq_cst acquire, align 4"#;
    assert_snapshot!(body(rules, "ptr %p, i32 %x", text), @r#"
    %1 = sub i32 0, %x
    %a = atomicrmw volatile add ptr %p, i32 %1 syncscope("block") release, align 8
    %b = cmpxchg weak ptr %p, i32 %a, i32 1 acq_rel acquire, align 4
    "#);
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
    assert_snapshot!(run("@g(_, ..) => @g(null, ..)\nload(freeze(%p)) => load(%p)", module), @r#"
    declare fastcc noundef ptr @g(ptr, i32)
    define ptr @f(ptr %p, ptr %q) {
      %a = call fastcc ptr @g(ptr null, i32 noundef signext 1) [ "tag"(ptr %q) ]
      %b = load ptr, ptr %a, align 16, !nontemporal !0
      ret ptr %b
    }
    "#);
}

#[test]
fn an_intrinsic_gets_its_signature_from_llvm() {
    let rules = "store(0, %p) => @llvm.memset(%p, 0, 4: i64, false)\nfence => @llvm.trap()";
    assert_snapshot!(body(rules, "ptr addrspace(1) %p", "store i32 0, ptr addrspace(1) %p\nfence acquire"), @r"
    call void @llvm.memset.p1.i64(ptr addrspace(1) %p, i8 0, i64 4, i1 false)
    call void @llvm.trap()
    ");
}

#[test]
fn a_source_operation_keeps_its_spelling() {
    let rules =
        "op log(%level, %text) = @log_a(%level, %text) | @log_b(%text, %level)\nlog(0, %t) => log(1, %t)";
    let text = "declare void @log_a(i32, ptr)\ndeclare void @log_b(ptr, i32)
        call void @log_a(i32 0, ptr %p)\ncall void @log_b(ptr %p, i32 0)";
    assert_snapshot!(body(rules, "ptr %p", text), @r"
    call void @log_a(i32 1, ptr %p)
    call void @log_b(ptr %p, i32 1)
    ");
}

#[test]
fn a_term_may_use_the_root() {
    let rules = r#"%l = load(_): i32 where !precedes(asm) => asm[sideeffect]("", "=r,0")(%l)"#;
    assert_snapshot!(body(rules, "ptr %p", "%a = load i32, ptr %p, align 4\ncall void (...) @use(i32 %a)"), @r#"
    %a = load i32, ptr %p, align 4
    %1 = call i32 asm sideeffect "", "=r,0"(i32 %a)
    use(i32 %1)
    "#);
}

#[test]
fn a_new_effect_weakens_the_attributes() {
    let module = "define i32 @f(i32 %x) memory(none) {\n%y = freeze i32 %x\nret i32 %y\n}";
    assert_snapshot!(run("freeze(%x) => @trace(%x); %x", module), @r"
    define i32 @f(i32 %x) {
      call void @trace(i32 %x)
      ret i32 %x
    }
    declare void @trace(i32)
    ");
}

#[test]
fn lanewise_gives_extracts_their_lane() {
    let text = "%s = select nnan i1 %c, <3 x float> %v, <3 x float> <float 1.0, float 2.0, float 3.0>
        %e = extractelement <3 x float> %s, i32 1\ncall void (...) @use(float %e)";
    assert_snapshot!(body("select: <_ x _> => lanewise", "i1 %c, <3 x float> %v", text), @r"
    %1 = extractelement <3 x float> %v, i32 1
    %e = select nnan i1 %c, float %1, float 2.000000e+00
    use(float %e)
    ");
}

#[test]
fn lanewise_splits_an_intrinsic_with_two_results() {
    let text = "declare {<2 x i8>, <2 x i1>} @llvm.uadd.with.overflow.v2i8(<2 x i8>, <2 x i8>)
        %s = call {<2 x i8>, <2 x i1>} @llvm.uadd.with.overflow.v2i8(<2 x i8> %v, <2 x i8> %v)
        call void (...) @use({<2 x i8>, <2 x i1>} %s)";
    assert_snapshot!(body("@llvm.uadd.with.overflow(_: <_ x _>, _) => lanewise", "<2 x i8> %v", text), @r"
    %1 = extractelement <2 x i8> %v, i32 0
    %2 = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %1, i8 %1)
    %3 = extractelement <2 x i8> %v, i32 1
    %4 = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %3, i8 %3)
    %5 = extractvalue { i8, i1 } %2, 0
    %6 = extractvalue { i8, i1 } %4, 0
    %7 = insertelement <2 x i8> poison, i8 %5, i32 0
    %8 = insertelement <2 x i8> %7, i8 %6, i32 1
    %9 = extractvalue { i8, i1 } %2, 1
    %10 = extractvalue { i8, i1 } %4, 1
    %11 = insertelement <2 x i1> poison, i1 %9, i32 0
    %12 = insertelement <2 x i1> %11, i1 %10, i32 1
    %13 = insertvalue { <2 x i8>, <2 x i1> } poison, <2 x i8> %8, 0
    %s = insertvalue { <2 x i8>, <2 x i1> } %13, <2 x i1> %12, 1
    use({ <2 x i8>, <2 x i1> } %s)
    ");
}

#[test]
fn fieldwise_aligns_each_field_by_its_offset() {
    let text =
        "%s = load <{i8, i16, i8, i32}>, ptr %p, align 16\nstore <{i8, i16, i8, i32}> %s, ptr %q, align 2";
    assert_snapshot!(body("load: T where aggregate(T) => fieldwise\nstore(_: T, _) where aggregate(T) => fieldwise", "ptr %p, ptr %q", text), @r"
    %1 = load i8, ptr %p, align 16
    %2 = getelementptr inbounds <{ i8, i16, i8, i32 }>, ptr %p, i32 0, i32 1
    %3 = load i16, ptr %2, align 1
    %4 = getelementptr inbounds <{ i8, i16, i8, i32 }>, ptr %p, i32 0, i32 2
    %5 = load i8, ptr %4, align 1
    %6 = getelementptr inbounds <{ i8, i16, i8, i32 }>, ptr %p, i32 0, i32 3
    %7 = load i32, ptr %6, align 4
    store i8 %1, ptr %q, align 2
    %8 = getelementptr inbounds <{ i8, i16, i8, i32 }>, ptr %q, i32 0, i32 1
    store i16 %3, ptr %8, align 1
    %9 = getelementptr inbounds <{ i8, i16, i8, i32 }>, ptr %q, i32 0, i32 2
    store i8 %5, ptr %9, align 1
    %10 = getelementptr inbounds <{ i8, i16, i8, i32 }>, ptr %q, i32 0, i32 3
    store i32 %7, ptr %10, align 2
    ");
}

#[test]
fn fieldwise_loads_only_the_fields_that_are_used() {
    let text = "%s = load [1000000 x i8], ptr %p, align 8\n%e = extractvalue [1000000 x i8] %s, 12\ncall void (...) @use(i8 %e)";
    assert_snapshot!(body("load: T where aggregate(T) => fieldwise", "ptr %p", text), @r"
    %1 = getelementptr inbounds [1000000 x i8], ptr %p, i32 0, i32 12
    %e = load i8, ptr %1, align 4
    use(i8 %e)
    ");
}

#[test]
fn fieldwise_splits_a_phi_in_a_loop() {
    let text = "entry:\nbr label %loop\nloop:\n%s = phi {i32, i8} [%start, %entry], [%next, %loop]
        %old = extractvalue {i32, i8} %s, 0\n%new = add i32 %old, 1\n%next = insertvalue {i32, i8} %s, i32 %new, 0
        br i1 %c, label %loop, label %done\ndone:\ncall void (...) @use({i32, i8} %next)";
    assert_snapshot!(body("phi: T where aggregate(T) => fieldwise", "{i32, i8} %start, i1 %c", text), @r"
    entry:
    %0 = extractvalue { i32, i8 } %start, 0
    %1 = extractvalue { i32, i8 } %start, 1
    br label %loop
    loop:
    %old = phi i32 [ %0, %entry ], [ %new, %loop ]
    %2 = phi i8 [ %1, %entry ], [ %4, %loop ]
    %3 = insertvalue { i32, i8 } poison, i32 %old, 0
    %s = insertvalue { i32, i8 } %3, i8 %2, 1
    %new = add i32 %old, 1
    %next = insertvalue { i32, i8 } %s, i32 %new, 0
    %4 = extractvalue { i32, i8 } %s, 1
    br i1 %c, label %loop, label %done
    done:
    use({ i32, i8 } %next)
    ");
}

#[test]
fn fold_goes_through_the_lanes_in_order() {
    let text = "declare float @llvm.vector.reduce.fadd.v2f32(float, <2 x float>)
        %r = call nsz float @llvm.vector.reduce.fadd.v2f32(float %x, <2 x float> %v)\ncall void (...) @use(float %r)";
    assert_snapshot!(body("@llvm.vector.reduce.fadd[..f](%s, %v) => fold(fadd[..f], %s, %v)", "float %x, <2 x float> %v", text), @r"
    %1 = extractelement <2 x float> %v, i32 0
    %2 = fadd nsz float %x, %1
    %3 = extractelement <2 x float> %v, i32 1
    %r = fadd nsz float %2, %3
    use(float %r)
    ");
}
