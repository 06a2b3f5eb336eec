//! Which operands a rule sees, and where a term for a phi's entry is built.

use insta::assert_snapshot;

use super::outcome::{changes, function, passed_over};

#[test]
fn the_rest_of_a_call_leaves_out_its_bundle() {
    let rules = "@old(..%all) => @new(..%all, 1: i8)";
    let body = r#"declare void @old(i32)
        call void @old(i32 %x) [ "roots"(ptr %p) ]"#;
    assert_snapshot!(changes(rules, &function("i32 %x, ptr %p", body)), @r#"
    - declare void @old(i32)
    - call void @old(i32 %x) [ "roots"(ptr %p) ]
    + call void @new(i32 %x, i8 1) [ "roots"(ptr %p) ]
    + declare void @new(i32, i8)
    "#);
}

#[test]
fn any_opcode_does_not_see_a_callee_or_a_bundle() {
    let rules = "_(..%before, freeze(%x), ..%after) => _(..%before, %x, ..%after)";
    let body = r#"%frozen = freeze ptr %p
        call void %frozen() [ "roots"(ptr %frozen) ]"#;
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @"unchanged");
}

#[test]
fn a_count_sees_a_callee_and_a_bundle() {
    let rules = "%v = freeze(%x) where users(%v) == 1 => %x";
    let body = r#"%called = freeze ptr %p
        %bundled = freeze ptr %q
        %once = freeze ptr null
        call void %called() [ "roots"(ptr %bundled) ]
        use(ptr %called, ptr %bundled, ptr %once)"#;
    assert_snapshot!(changes(rules, &function("ptr %p, ptr %q", body)), @r"
    - %once = freeze ptr null
    - use(ptr %called, ptr %bundled, ptr %once)
    + use(ptr %called, ptr %bundled, ptr null)
    ");
}

#[test]
fn a_scope_sees_a_callee() {
    let rules = "%v = freeze(%x) in fn without _(.., %v, ..) => erase";
    let body = "%called = freeze ptr %p
        %idle = freeze ptr %p
        call void %called()";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @"- %idle = freeze ptr %p");
}

#[test]
fn a_search_among_all_users_minds_metadata_and_attributes() {
    let body = "declare void @g(ptr)
        %streamed = freeze ptr %p
        %passed = freeze ptr %p
        store i8 0, ptr %streamed, !nontemporal !{i32 1}
        call void @g(ptr nonnull %passed)";
    let changed_with =
        |user: &str| changes(&format!("%v = freeze(%x) in fn with {user} => %x"), &function("ptr %p", body));
    assert_snapshot!(changed_with("_[!nontemporal](.., %v, ..)"), @r"
    - %streamed = freeze ptr %p
    - store i8 0, ptr %streamed, align 1, !nontemporal !_
    + store i8 0, ptr %p, align 1, !nontemporal !_
    ");
    assert_snapshot!(changed_with("_(.., %v[nonnull], ..)"), @r"
    - %passed = freeze ptr %p
    - call void @g(ptr nonnull %passed)
    + call void @g(ptr nonnull %p)
    ");
}

#[test]
fn a_search_for_any_phi_minds_metadata() {
    let rules = "freeze(%x) where follows(phi[!marked]) => %x";
    let body = "br label %zeroth
        zeroth:
        br label %first
        first:
        %plain = phi i8 [ 1, %zeroth ]
        %kept = freeze i8 %plain
        br label %second
        second:
        %marked = phi i8 [ 2, %first ], !marked !{}
        %gone = freeze i8 %marked";
    assert_snapshot!(changes(rules, &function("", body)), @r"
    - %marked = phi i8 [ 2, %first ], !marked !_
    - %gone = freeze i8 %marked
    ");
}

#[test]
fn any_opcode_rebuilds_an_invoke() {
    let rules = "_(..%before, freeze(%x), ..%after) => _(..%before, %x, ..%after)";
    let body = "declare fastcc void @g(i8, i32)
        %frozen = freeze i32 %x
        invoke fastcc void @g(i8 1, i32 %frozen) to label %next unwind label %pad
        pad:
        %caught = landingpad { ptr, i32 } cleanup
        ret void
        next:";
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @r"
    - %frozen = freeze i32 %x
    - invoke fastcc void @g(i8 1, i32 %frozen)
    + invoke fastcc void @g(i8 1, i32 %x)
    ");
}

#[test]
fn any_opcode_rebuilds_an_indirect_call() {
    let rules = "_(freeze(%x), ..) => _(%x, ..)";
    let body = "%frozen = freeze i32 %x
        call coldcc void %g(i32 %frozen, i8 signext 2)";
    assert_snapshot!(changes(rules, &function("ptr %g, i32 %x", body)), @r"
    - %frozen = freeze i32 %x
    - call coldcc void %g(i32 %frozen, i8 signext 2)
    + call coldcc void %g(i32 %x, i8 signext 2)
    ");
}

#[test]
fn any_opcode_rebuilds_a_switch() {
    let rules = "_(freeze(%x), ..) => _(%x, ..)";
    let body = "%frozen = freeze i32 %x
        switch i32 %frozen, label %a [ i32 4, label %b ]
        a:
        ret void
        b:";
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @r"
    - %frozen = freeze i32 %x
    - switch i32 %frozen, label %a [
    + switch i32 %x, label %a [
    ");
}

#[test]
fn a_bare_call_takes_the_operands_of_any_root() {
    let rules = "frem => @fmodf";
    let body = "%r = frem float %x, %y
        use(float %r)";
    assert_snapshot!(changes(rules, &function("float %x, float %y", body)), @r"
    - %r = frem float %x, %y
    + %r = call float @fmodf(float %x, float %y)
    + declare float @fmodf(float, float)
    ");
}

#[test]
fn a_bare_opcode_takes_nothing_from_another() {
    let rules = "udiv(_, 3) => sdiv";
    let body = "%r = udiv i32 %x, 3
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @"error: this takes a part from the root, but the root is no `sdiv`");
}

#[test]
fn a_bare_alloca_takes_no_count_from_a_call() {
    let rules = "@scratch(_) => alloca[type = i64]";
    let body = "declare ptr @scratch(i32)
        %r = call ptr @scratch(i32 %n)
        use(ptr %r)";
    assert_snapshot!(changes(rules, &function("i32 %n", body)), @r"
    - declare ptr @scratch(i32)
    - %r = call ptr @scratch(i32 %n)
    + %r = alloca i64, align 4
    ");
}

#[test]
fn a_bare_alloca_keeps_the_count_of_an_alloca() {
    let rules = "alloca[type = i1] => alloca[type = i8]";
    let body = "%r = alloca i1, i32 %n
        use(ptr %r)";
    assert_snapshot!(changes(rules, &function("i32 %n", body)), @r"
    - %r = alloca i1, i32 %n, align 1
    + %r = alloca i8, i32 %n, align 1
    ");
}

#[test]
fn a_star_is_the_callee_of_each_match() {
    let rules = "@*(freeze(%x)) => @*(%x)";
    let body = r#"declare void @0(i32)
        declare void @1(i32)
        declare void @"a*b"(i32)
        %frozen = freeze i32 %x
        call void @1(i32 %frozen)
        call void @0(i32 %frozen)
        call void @"a*b"(i32 %frozen)"#;
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @r#"
    - %frozen = freeze i32 %x
    - call void @1(i32 %frozen)
    - call void @0(i32 %frozen)
    - call void @"a*b"(i32 %frozen)
    + call void @1(i32 %x)
    + call void @0(i32 %x)
    + call void @"a*b"(i32 %x)
    "#);
}

#[test]
fn an_entry_is_built_once_for_three_edges() {
    let rules = "phi(..%before, zext(%x), ..%after) => phi(..%before, and(sext(%x): i32, 255), ..%after)";
    let body = "%wide = zext i8 %x to i32
        switch i8 %x, label %join [ i8 1, label %join i8 2, label %join ]
        join:
        %r = phi i32 [ %wide, %entry ], [ %wide, %entry ], [ %wide, %entry ]
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - %wide = zext i8 %x to i32
    + %0 = sext i8 %x to i32
    + %1 = and i32 %0, 255
    - %r = phi i32 [ %wide, %entry ], [ %wide, %entry ], [ %wide, %entry ]
    + %r = phi i32 [ %1, %entry ], [ %1, %entry ], [ %1, %entry ]
    ");
}

#[test]
fn an_entry_that_may_trap_gets_its_own_edge() {
    let rules = "phi(@quotient(%x, %y), ^a, %z, ^b) => phi(udiv(%x, %y), ^a, %z, ^b)";
    let body = "declare i32 @quotient(i32, i32) nounwind willreturn memory(none)
        %q = call i32 @quotient(i32 %x, i32 %y)
        br i1 %c, label %join, label %other
        other:
        br label %join
        join:
        %r = phi i32 [ %q, %entry ], [ 0, %other ]
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i32 %x, i32 %y, i1 %c", body)), @r"
    - declare i32 @quotient(i32, i32) nounwind willreturn memory(none)
    - %q = call i32 @quotient(i32 %x, i32 %y)
    - br i1 %c, label %join, label %other
    + br i1 %c, label %0, label %other
    + 0:
    + %1 = udiv i32 %x, %y
    + br label %join
    - %r = phi i32 [ %q, %entry ], [ 0, %other ]
    + %r = phi i32 [ %1, %0 ], [ 0, %other ]
    ");
}

#[test]
fn an_entry_with_an_effect_stays_off_the_exit_of_a_loop() {
    let rules = "phi(%start, ^a, add(%i, 1), ^b) => phi(%start, ^a, @step(%i), ^b)";
    let body = "br label %loop
        loop:
        %i = phi i32 [ 0, %entry ], [ %next, %loop ]
        %next = add i32 %i, 1
        br i1 %c, label %loop, label %done
        done:
        use(i32 %i)";
    assert_snapshot!(changes(rules, &function("i1 %c", body)), @r"
    - %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    - %next = add i32 %i, 1
    - br i1 %c, label %loop, label %done
    + %i = phi i32 [ 0, %entry ], [ %1, %0 ]
    + br i1 %c, label %0, label %done
    + 0:
    + %1 = call i32 @step(i32 %i)
    + br label %loop
    + declare i32 @step(i32)
    ");
}

#[test]
fn an_entry_with_an_effect_cannot_go_on_an_unwind_edge() {
    let rules = "phi(freeze(%x), ^a) => phi(@traced(%x), ^a)";
    let body = "declare void @g()
        %frozen = freeze i32 %x
        invoke void @g() to label %next unwind label %pad
        pad:
        %r = phi i32 [ %frozen, %entry ]
        %caught = landingpad { ptr, i32 } cleanup
        use(i32 %r)
        ret void
        next:";
    assert_snapshot!(passed_over(rules, &function("i32 %x", body)), @"it matches, but a term needs a block on an edge that cannot be split");
}

#[test]
fn an_entry_with_an_effect_cannot_go_on_an_indirect_edge() {
    let rules = "phi(freeze(%x), ^a) => phi(@traced(%x), ^a)";
    let body = "%frozen = freeze i32 %x
        indirectbr ptr %to, [label %a, label %b]
        a:
        %r = phi i32 [ %frozen, %entry ]
        use(i32 %r)
        ret void
        b:";
    assert_snapshot!(passed_over(rules, &function("i32 %x, ptr %to", body)), @"it matches, but a term needs a block on an edge that cannot be split");
}

#[test]
fn the_lanes_of_an_invoke_are_taken_behind_it() {
    let rules = "phi: <_ x _> => lanewise";
    let body = "declare <2 x i8> @g()
        br i1 %c, label %try, label %join
        try:
        %v = invoke <2 x i8> @g() to label %join unwind label %pad
        pad:
        %caught = landingpad { ptr, i32 } cleanup
        ret void
        join:
        %r = phi <2 x i8> [ %v, %try ], [ zeroinitializer, %entry ]
        use(<2 x i8> %r)";
    assert_snapshot!(changes(rules, &function("i1 %c", body)), @r"
    - to label %join unwind label %pad
    + to label %0 unwind label %pad
    + 0:
    + %1 = extractelement <2 x i8> %v, i32 0
    + %2 = extractelement <2 x i8> %v, i32 1
    + br label %join
    - %r = phi <2 x i8> [ %v, %try ], [ zeroinitializer, %entry ]
    + %3 = phi i8 [ %1, %0 ], [ 0, %entry ]
    + %4 = phi i8 [ %2, %0 ], [ 0, %entry ]
    + %5 = insertelement <2 x i8> poison, i8 %3, i32 0
    + %r = insertelement <2 x i8> %5, i8 %4, i32 1
    ");
}

#[test]
fn an_entry_among_the_rest_has_the_type_of_its_phi() {
    let rules = "phi(..%before, freeze(%x), ..%after) => phi(..%before, @thaw(%x), ..%after)";
    let body = "%frozen = freeze i8 %x
        br label %join
        join:
        %r = phi i8 [ %frozen, %entry ]
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x", body)), @r"
    - %frozen = freeze i8 %x
    + %0 = call i8 @thaw(i8 %x)
    - %r = phi i8 [ %frozen, %entry ]
    + %r = phi i8 [ %0, %entry ]
    + declare i8 @thaw(i8)
    ");
}

#[test]
fn a_value_that_does_not_dominate_its_phi_does_not_replace_it() {
    let rules = "phi(%x, _, undef, _) => %x";
    let body = "br i1 %c, label %then, label %join
        then:
        %y = add i8 %x, 1
        br label %join
        join:
        %r = phi i8 [ %y, %then ], [ undef, %entry ]
        use(i8 %r)";
    assert_snapshot!(passed_over(rules, &function("i8 %x, i1 %c", body)), @"it matches, but a value that it finds behind a phi is not available where the terms use it");
}

#[test]
fn a_value_that_dominates_its_phi_replaces_it() {
    let rules = "phi(%x, _, undef, _) => %x";
    let body = "%y = add i8 %x, 1
        br i1 %c, label %then, label %join
        then:
        br label %join
        join:
        %r = phi i8 [ %y, %then ], [ undef, %entry ]
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i8 %x, i1 %c", body)), @r"
    - %r = phi i8 [ %y, %then ], [ undef, %entry ]
    - use(i8 %r)
    + use(i8 %y)
    ");
}

#[test]
fn any_opcode_leaves_what_cannot_be_built() {
    let rules = "_(freeze(%x)) => _(%x)";
    let body = "%frozen = freeze { ptr, i32 } %x
        resume { ptr, i32 } %frozen
        after:";
    assert_snapshot!(passed_over(rules, &function("{ ptr, i32 } %x", body)), @"it matches, but the root's opcode can be matched but not built");
}
