//! What a rewrite need not lose.

use insta::assert_snapshot;

use super::outcome::{changes, function};

#[test]
fn the_fields_of_a_store_keep_its_scopes() {
    let rules = "store(_: T, _) where aggregate(T) => fieldwise";
    let body = r#"store [2 x i8] %v, ptr %p, !alias.scope !{!0}, !noalias !{!1}, !nontemporal !{i32 1}
        !0 = !{!"a", !2}
        !1 = !{!"b", !2}
        !2 = !{!"domain"}"#;
    assert_snapshot!(changes(rules, &function("ptr %p, [2 x i8] %v", body)), @r"
    - store [2 x i8] %v, ptr %p, align 1, !alias.scope !_, !noalias !_, !nontemporal !_
    + %0 = extractvalue [2 x i8] %v, 0
    + store i8 %0, ptr %p, align 1, !alias.scope !_, !noalias !_, !nontemporal !_
    + %1 = extractvalue [2 x i8] %v, 1
    + %2 = getelementptr inbounds [2 x i8], ptr %p, i32 0, i32 1
    + store i8 %1, ptr %2, align 1, !alias.scope !_, !noalias !_, !nontemporal !_
    ");
}

#[test]
fn a_load_of_the_same_bytes_keeps_its_scopes() {
    let rules = "load(%p): float => bitcast(load(%p): i32)";
    let body = r#"%r = load float, ptr %p, !alias.scope !{!0}, !noalias !{!1}, !invariant.load !{}
        use(float %r)
        !0 = !{!"a", !2}
        !1 = !{!"b", !2}
        !2 = !{!"domain"}"#;
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %r = load float, ptr %p, align 4, !invariant.load !_, !alias.scope !_, !noalias !_
    + %0 = load i32, ptr %p, align 4, !invariant.load !_, !alias.scope !_, !noalias !_
    + %r = bitcast i32 %0 to float
    ");
}

#[test]
fn a_wider_load_loses_them() {
    let rules = "load(%p): i8 => trunc(load(%p): i32)";
    let body = r#"%r = load i8, ptr %p, align 4, !alias.scope !{!0}, !noalias !{!1}, !tbaa !{!3, !3, i64 0}
        use(i8 %r)
        !0 = !{!"a", !2}
        !1 = !{!"b", !2}
        !2 = !{!"domain"}
        !3 = !{!"byte", !{!"types"}, i64 0}"#;
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %r = load i8, ptr %p, align 4, !tbaa !_, !alias.scope !_, !noalias !_
    + %0 = load i32, ptr %p, align 4
    + %r = trunc i32 %0 to i8
    ");
}

#[test]
fn a_load_from_elsewhere_loses_them() {
    let rules = "load(%p): i8 => @decode(%p, load(address(@key)): i32)";
    let body = r#"@key = global i32 0
        %r = load i8, ptr %p, !alias.scope !{!0}, !noalias !{!1}
        use(i8 %r)
        !0 = !{!"a", !2}
        !1 = !{!"b", !2}
        !2 = !{!"domain"}"#;
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %r = load i8, ptr %p, align 1, !alias.scope !_, !noalias !_
    + %0 = load i32, ptr @key, align 4
    + %r = call i8 @decode(ptr %p, i32 %0)
    + declare i8 @decode(ptr, i32)
    ");
}

#[test]
fn a_rebuilt_latch_keeps_its_loop() {
    let rules = "br(xor(%c, true), ^a, ^b) => br(%c, ^b, ^a)";
    let body = r#"br label %loop
        loop:
        %not = xor i1 %c, true
        br i1 %not, label %loop, label %done, !llvm.loop !0
        done:
        !0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}"#;
    assert_snapshot!(changes(rules, &function("i1 %c", body)), @r"
    - %not = xor i1 %c, true
    - br i1 %not, label %loop, label %done, !llvm.loop !_
    + br i1 %c, label %done, label %loop, !llvm.loop !_
    ");
}

#[test]
fn a_latch_of_another_opcode_keeps_its_loop() {
    let rules = "switch[cases = 0](%x) to ^a [^b] => br(icmp[eq](%x, 0), ^b, ^a)";
    let body = r#"br label %loop
        loop:
        switch i8 %x, label %loop [ i8 0, label %done ], !llvm.loop !0
        done:
        !0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}"#;
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - switch i8 %x, label %loop [
    - i8 0, label %done
    - ], !llvm.loop !_
    + %0 = icmp eq i8 %x, 0
    + br i1 %0, label %done, label %loop, !llvm.loop !_
    ");
}

#[test]
fn a_latch_made_for_a_phi_s_entry_keeps_its_loop() {
    let rules = "phi(%start, ^a, add(%i, 1), ^b) => phi(%start, ^a, @step(%i), ^b)";
    let body = r#"br label %loop
        loop:
        %i = phi i32 [ 0, %entry ], [ %next, %loop ]
        %next = add i32 %i, 1
        br i1 %c, label %loop, label %done, !llvm.loop !0
        done:
        use(i32 %i)
        !0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}"#;
    assert_snapshot!(changes(rules, &function("i1 %c", body)), @r"
    - %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    - %next = add i32 %i, 1
    - br i1 %c, label %loop, label %done, !llvm.loop !_
    + %i = phi i32 [ 0, %entry ], [ %1, %0 ]
    + br i1 %c, label %0, label %done, !llvm.loop !_
    + 0:
    + %1 = call i32 @step(i32 %i)
    + br label %loop, !llvm.loop !_
    + declare i32 @step(i32)
    ");
}

#[cfg(feature = "llvm22")]
#[test]
fn a_variable_is_salvaged_through_two_removed_instructions() {
    let rules = "and(_, 0) => 0";
    let module = r#"define i32 @f(i64 %x) !dbg !3 {
        %sum = add i64 %x, 7
        %low = trunc i64 %sum to i32
        #dbg_value(i32 %low, !4, !DIExpression(), !DILocation(line: 1, scope: !3))
        %r = and i32 %low, 0
        ret i32 %r
        }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
        !1 = !DIFile(filename: "f.c", directory: "")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !0)
        !4 = !DILocalVariable(name: "low", scope: !3)"#;
    assert_snapshot!(changes(rules, module), @r"
    - %sum = add i64 %x, 7
    - %low = trunc i64 %sum to i32
    - #dbg_value(i32 %low, !_, !DIExpression(), !_
    - %r = and i32 %low, 0
    - ret i32 %r
    + #dbg_value(i64 %x, !_, !DIExpression(DW_OP_plus_uconst, 7, DW_OP_LLVM_convert, 64, DW_ATE_unsigned, DW_OP_LLVM_convert, 32, DW_ATE_unsigned, DW_OP_stack_value), !_
    + ret i32 0
    ");
}

#[test]
fn a_wider_load_loses_what_a_target_or_a_loop_said_of_the_old_bytes() {
    let rules = "load(%p): i8 => trunc(load(%p): i32)";
    let body = "%r = load i8, ptr %p, !llvm.access.group !0, !amdgpu.noclobber !{}
        use(i8 %r)
        !0 = distinct !{}";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %r = load i8, ptr %p, align 1, !llvm.access.group !_, !amdgpu.noclobber !_
    + %0 = load i32, ptr %p, align 1
    + %r = trunc i32 %0 to i8
    ");
}
