//! A call that replaces a call is made in the same way.

use insta::assert_snapshot;

use super::outcome::{changes, function, passed_over};

#[test]
fn sret_and_inreg_follow_their_operands() {
    let rules = "@old(%x, %out, %y) => @new(%out, %y, %x)";
    let body = "declare void @old(i32 inreg, ptr sret(i64), i8 zeroext)
        call void @old(i32 inreg %x, ptr sret(i64) align 8 %out, i8 zeroext %y)";
    assert_snapshot!(changes(rules, &function("ptr %out, i32 %x, i8 %y", body)), @r"
    - declare void @old(i32 inreg, ptr sret(i64), i8 zeroext)
    - call void @old(i32 inreg %x, ptr sret(i64) align 8 %out, i8 zeroext %y)
    + call void @new(ptr sret(i64) %out, i8 zeroext %y, i32 inreg %x)
    + declare void @new(ptr sret(i64), i8 zeroext, i32 inreg)
    ");
}

#[test]
fn one_value_in_two_places_keeps_the_attributes_of_each() {
    let rules = "@old(%a, %b) => @new(%b, %a)";
    let body = "declare void @old(ptr byval(i64), ptr)
        call void @old(ptr byval(i64) %p, ptr %p)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - declare void @old(ptr byval(i64), ptr)
    - call void @old(ptr byval(i64) %p, ptr %p)
    + call void @new(ptr %p, ptr byval(i64) %p)
    + declare void @new(ptr, ptr byval(i64))
    ");
}

#[test]
fn equal_constants_keep_the_attributes_of_each() {
    let rules = "@old(%a, B) => @new(B, %a)";
    let body = "declare void @old(i8 signext, i8 zeroext)
        call void @old(i8 signext -1, i8 zeroext -1)";
    assert_snapshot!(changes(rules, &function("", body)), @r"
    - declare void @old(i8 signext, i8 zeroext)
    - call void @old(i8 signext -1, i8 zeroext -1)
    + call void @new(i8 zeroext -1, i8 signext -1)
    + declare void @new(i8 zeroext, i8 signext)
    ");
}

#[test]
fn an_operand_that_is_passed_twice_is_extended_twice() {
    let rules = "@square(%x) => @times(%x, %x)";
    let body = "declare signext i8 @square(i8 signext)
        %r = call signext i8 @square(i8 signext %x)
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - declare signext i8 @square(i8 signext)
    - %r = call signext i8 @square(i8 signext %x)
    + %r = call signext i8 @times(i8 signext %x, i8 signext %x)
    + declare signext i8 @times(i8 signext, i8 signext)
    ");
}

#[test]
fn a_result_of_another_type_is_not_extended() {
    let rules = "@old(%x) => fptosi(@new(%x): float)";
    let body = "declare fastcc signext i8 @old(i8 signext)
        %r = call fastcc signext i8 @old(i8 signext %x)
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - declare fastcc signext i8 @old(i8 signext)
    - %r = call fastcc signext i8 @old(i8 signext %x)
    + %0 = call fastcc float @new(i8 signext %x)
    + %r = fptosi float %0 to i8
    + declare fastcc float @new(i8 signext)
    ");
}

#[test]
fn a_renamed_invoke_keeps_everything() {
    let rules = "invoke @old(..%all) to ^next unwind ^pad => invoke @new(..%all) to ^next unwind ^pad";
    let body = r#"declare coldcc void @old(ptr byval(i32))
        invoke coldcc void @old(ptr byval(i32) %p) convergent [ "deopt"(i32 7) ] to label %next unwind label %pad
        pad:
        %caught = landingpad { ptr, i32 } cleanup
        ret void
        next:"#;
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r#"
    - declare coldcc void @old(ptr byval(i32))
    - invoke coldcc void @old(ptr byval(i32) %p) convergent [ "deopt"(i32 7) ]
    + invoke coldcc void @new(ptr byval(i32) %p) [ "deopt"(i32 7) ]
    + declare coldcc void @new(ptr byval(i32)) convergent
    "#);
}

#[test]
fn an_invoke_that_becomes_a_call_keeps_everything() {
    let rules = "invoke @old(..%all) to ^next unwind _ => @new(..%all); br ^next";
    let body = r#"declare coldcc void @old(i8 signext)
        invoke coldcc void @old(i8 signext %x) [ "deopt"(i32 7) ] to label %next unwind label %pad
        pad:
        %caught = landingpad { ptr, i32 } cleanup
        ret void
        next:"#;
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r#"
    - declare coldcc void @old(i8 signext)
    - invoke coldcc void @old(i8 signext %x) [ "deopt"(i32 7) ]
    - to label %next unwind label %pad
    - pad:
    - %caught = landingpad { ptr, i32 }
    - cleanup
    - ret void
    + call coldcc void @new(i8 signext %x) [ "deopt"(i32 7) ]
    + br label %next
    + declare coldcc void @new(i8 signext)
    "#);
}

#[test]
fn a_direct_call_that_becomes_indirect_keeps_its_abi() {
    let rules = "@dispatch(%g, ..%rest) => call(%g, ..%rest)";
    let body = "declare fastcc void @dispatch(ptr, ptr byval(i64))
        call fastcc void @dispatch(ptr %g, ptr byval(i64) %p)";
    assert_snapshot!(changes(rules, &function("ptr %g, ptr %p", body)), @r"
    - declare fastcc void @dispatch(ptr, ptr byval(i64))
    - call fastcc void @dispatch(ptr %g, ptr byval(i64) %p)
    + call fastcc void %g(ptr byval(i64) %p)
    ");
}

#[test]
fn an_indirect_call_stays_variadic() {
    let rules = "call(freeze(%g), ..%all) => call(%g, ..%all)";
    let body = "%frozen = freeze ptr %g
        call void (i32, ...) %frozen(i32 1, double %x)";
    assert_snapshot!(changes(rules, &function("ptr %g, double %x", body)), @r"
    - %frozen = freeze ptr %g
    - call void (i32, ...) %frozen(i32 1, double %x)
    + call void (i32, ...) %g(i32 1, double %x)
    ");
}

#[test]
fn a_fixed_operand_can_go_from_a_variadic_call() {
    let rules = "@fprintf(_, ..%rest) => @printf(..%rest)";
    let body = "declare void @fprintf(ptr, ptr, ...)
        call void (ptr, ptr, ...) @fprintf(ptr %p, ptr %p, double %x)
        call void (ptr, ptr, ...) @fprintf(ptr %p, ptr %p)";
    assert_snapshot!(changes(rules, &function("ptr %p, double %x", body)), @r"
    - declare void @fprintf(ptr, ptr, ...)
    - call void (ptr, ptr, ...) @fprintf(ptr %p, ptr %p, double %x)
    - call void (ptr, ptr, ...) @fprintf(ptr %p, ptr %p)
    + call void (ptr, ...) @printf(ptr %p, double %x)
    + call void (ptr, ...) @printf(ptr %p)
    + declare void @printf(ptr, ...)
    ");
}

#[test]
fn a_fixed_operand_can_join_a_variadic_call() {
    let rules = "@printf(..%all) => @log(3: i32, ..%all)";
    let body = "declare void @printf(ptr, ...)
        call void (ptr, ...) @printf(ptr %p, double %x)
        call void (ptr, ...) @printf(ptr %p)";
    assert_snapshot!(changes(rules, &function("ptr %p, double %x", body)), @r"
    - declare void @printf(ptr, ...)
    - call void (ptr, ...) @printf(ptr %p, double %x)
    - call void (ptr, ...) @printf(ptr %p)
    + call void (i32, ptr, ...) @log(i32 3, ptr %p, double %x)
    + call void (i32, ptr, ...) @log(i32 3, ptr %p)
    + declare void @log(i32, ptr, ...)
    ");
}

#[test]
fn a_known_callee_has_the_last_word() {
    let rules = "@old(%x) => @new(%x)";
    let body = "declare fastcc signext i8 @old(i8 signext)
        declare coldcc zeroext i8 @new(i8 zeroext)
        %r = call fastcc signext i8 @old(i8 signext %x)
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - declare fastcc signext i8 @old(i8 signext)
    - %r = call fastcc signext i8 @old(i8 signext %x)
    + %r = call coldcc zeroext i8 @new(i8 zeroext %x)
    ");
}

#[test]
fn a_known_callee_gives_its_abi_where_there_was_no_call() {
    let rules = "sdiv(%x, %y) => @divide(%x, %y)";
    let body = "declare fastcc signext i8 @divide(i8 signext, i8 inreg signext)
        %r = sdiv i8 %x, 3
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - %r = sdiv i8 %x, 3
    + %r = call fastcc signext i8 @divide(i8 signext %x, i8 inreg signext 3)
    ");
}

#[test]
fn a_known_callee_takes_no_byval_from_the_root() {
    let rules = "@old(%p) => @new(%p)";
    let body = "declare void @old(ptr byval(i64))
        declare void @new(ptr)
        call void @old(ptr byval(i64) %p)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - declare void @old(ptr byval(i64))
    - call void @old(ptr byval(i64) %p)
    + call void @new(ptr %p)
    ");
}

#[test]
fn a_helper_beside_the_replacement_takes_nothing() {
    let rules = "@old(%x) => @trace(%x); @new(%x)";
    let body = r#"declare fastcc void @old(i8)
        call fastcc void @old(i8 %x) [ "deopt"() ]"#;
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r#"
    - declare fastcc void @old(i8)
    - call fastcc void @old(i8 %x) [ "deopt"() ]
    + call void @trace(i8 %x)
    + call fastcc void @new(i8 %x) [ "deopt"() ]
    + declare void @trace(i8)
    + declare fastcc void @new(i8)
    "#);
}

#[test]
fn a_call_in_place_of_an_instruction_gets_the_target_s_convention() {
    let rules = "frem(%x, %y) => @fmod(%x, %y)";
    let body = r#"target triple = "spir64-unknown-unknown"
        %r = frem float %x, %x
        use(float %r)"#;
    assert_snapshot!(changes(rules, &function("float %x", body)), @r"
    - %r = frem float %x, %x
    + %r = call spir_func float @fmod(float %x, float %x)
    + declare spir_func float @fmod(float, float)
    ");
}

#[test]
fn an_intrinsic_takes_no_convention() {
    let rules = "@fabs(%x) => @llvm.fabs(%x)";
    let body = r#"target triple = "spir64-unknown-unknown"
        declare spir_func float @fabs(float inreg)
        %r = call spir_func float @fabs(float inreg %x)
        use(float %r)"#;
    assert_snapshot!(changes(rules, &function("float %x", body)), @r"
    - declare spir_func float @fabs(float inreg)
    - %r = call spir_func float @fabs(float inreg %x)
    + %r = call float @llvm.fabs.f32(float %x)
    ");
}

#[test]
fn a_renamed_musttail_call_stays_one() {
    let rules = "@old => @new";
    let module = "declare tailcc i32 @old(i32)
        define tailcc i32 @f(i32 %x) {
        %r = musttail call tailcc i32 @old(i32 %x)
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - declare tailcc i32 @old(i32)
    - %r = musttail call tailcc i32 @old(i32 %x)
    + %r = musttail call tailcc i32 @new(i32 %x)
    + declare tailcc i32 @new(i32)
    ");
}

#[test]
fn nothing_comes_between_a_musttail_call_and_its_return() {
    let rules = "@old(%x) => add(@new(%x), 1)";
    let module = "declare i32 @old(i32)
        define i32 @f(i32 %x) {
        %r = musttail call i32 @old(i32 %x)
        ret i32 %r
        }";
    assert_snapshot!(passed_over(rules, module), @"it matches, but the new call could not be `musttail`, as the root is");
}

#[test]
fn a_musttail_call_keeps_its_prototype() {
    let rules = "@old(%x) => @new(%x, %x)";
    let module = "declare i32 @old(i32)
        define i32 @f(i32 %x) {
        %r = musttail call i32 @old(i32 %x)
        ret i32 %r
        }";
    assert_snapshot!(passed_over(rules, module), @"it matches, but the new call could not be `musttail`, as the root is");
}

#[test]
fn nothing_is_put_before_the_return_of_a_musttail_call() {
    let rules = "ret %x where !follows(@leave) => @leave(); ret %x";
    let module = "declare i32 @old(i32)
        define i32 @f(i32 %x) {
        %r = musttail call i32 @old(i32 %x)
        ret i32 %r
        }";
    assert_snapshot!(passed_over(rules, module), @"it matches, but nothing may come between a `musttail` call and its `ret`");
}

#[test]
fn a_tail_call_that_is_given_a_new_alloca_is_none() {
    let rules = "@show(%x: i32) => %slot = alloca[type = i32]; store(%x, %slot); @show_at(%slot)";
    let body = "declare void @show(i32)
        tail call void @show(i32 %x)";
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @r"
    - declare void @show(i32)
    - tail call void @show(i32 %x)
    + %0 = alloca i32, align 4
    + store i32 %x, ptr %0, align 4
    + call void @show_at(ptr %0)
    + declare void @show_at(ptr)
    ");
}

#[test]
fn inline_assembly_keeps_its_element_type() {
    let rules = "_(freeze(%p)) => _(%p)";
    let body = r#"%frozen = freeze ptr %p
        call void asm sideeffect "", "*m"(ptr elementtype(i32) %frozen)"#;
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r#"
    - %frozen = freeze ptr %p
    - call void asm sideeffect "", "*m"(ptr elementtype(i32) %frozen)
    + call void asm sideeffect "", "*m"(ptr elementtype(i32) %p)
    "#);
}

#[test]
fn a_call_that_replaces_one_below_the_root_is_made_like_it() {
    let rules = "zext(@ballot(%x)) => @ballot64(%x)";
    let body = "declare fastcc i32 @ballot(i1 zeroext) convergent nounwind willreturn memory(none)
        %v = call fastcc i32 @ballot(i1 zeroext %c)
        %r = zext i32 %v to i64
        use(i64 %r)";
    assert_snapshot!(changes(rules, &function("i1 %c", body)), @r"
    - declare fastcc i32 @ballot(i1 zeroext) convergent nounwind willreturn memory(none)
    - %v = call fastcc i32 @ballot(i1 zeroext %c)
    - %r = zext i32 %v to i64
    + %r = call fastcc i64 @ballot64(i1 zeroext %c)
    + declare fastcc i64 @ballot64(i1 zeroext) convergent
    ");
}

#[test]
fn an_old_tail_call_that_now_gets_an_alloca_is_none() {
    let rules = "@allocate() => alloca[type = i64]";
    let body = "declare ptr @allocate()
        declare void @g(ptr)
        %p = call ptr @allocate()
        tail call void @g(ptr %p)";
    assert_snapshot!(changes(rules, &function("", body)), @r"
    - declare ptr @allocate()
    - %p = call ptr @allocate()
    - tail call void @g(ptr %p)
    + %p = alloca i64, align 4
    + call void @g(ptr %p)
    ");
}
