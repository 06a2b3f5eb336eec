//! A read or an effect that the match looked through moves only where nothing interferes.

use insta::assert_snapshot;

use super::outcome::{changes, function, passed_over};

#[test]
fn a_read_does_not_cross_an_unknown_call() {
    let rules = "extractelement(load(%p): <2 x i32>, 0) => load(%p)";
    let body = "%v = load <2 x i32>, ptr %p
        call void %g()
        %r = extractelement <2 x i32> %v, i32 0
        use(i32 %r)";
    assert_snapshot!(passed_over(rules, &function("ptr %p, ptr %g", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn a_read_does_not_cross_a_fence() {
    let rules = "extractelement(load(%p): <2 x i32>, 0) => load(%p)";
    let body = "%v = load <2 x i32>, ptr %p
        fence acquire
        %r = extractelement <2 x i32> %v, i32 0
        use(i32 %r)";
    assert_snapshot!(passed_over(rules, &function("ptr %p", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn a_read_does_not_cross_an_acquiring_load() {
    let rules = "extractelement(load(%p): <2 x i32>, 0) => load(%p)";
    let body = "%v = load <2 x i32>, ptr %p
        %flag = load atomic i32, ptr %q acquire, align 4
        %r = extractelement <2 x i32> %v, i32 0
        use(i32 %r)";
    assert_snapshot!(passed_over(rules, &function("ptr %p, ptr %q", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn a_read_does_not_cross_the_end_of_a_lifetime() {
    let rules = "extractelement(load(%p): <2 x i32>, 0) => load(%p)";
    let body = "declare void @llvm.lifetime.end.p0(i64, ptr)
        %p = alloca i64
        %v = load <2 x i32>, ptr %p
        call void @llvm.lifetime.end.p0(i64 8, ptr %p)
        %r = extractelement <2 x i32> %v, i32 0
        use(i32 %r)";
    assert_snapshot!(passed_over(rules, &function("", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn a_read_does_not_cross_a_store_on_one_path() {
    let rules = "extractelement(load(%p): <2 x i32>, 0) => load(%p)";
    let body = "%v = load <2 x i32>, ptr %p
        br i1 %c, label %write, label %join
        write:
        store i32 0, ptr %p
        br label %join
        join:
        %r = extractelement <2 x i32> %v, i32 0
        use(i32 %r)";
    assert_snapshot!(passed_over(rules, &function("ptr %p, i1 %c", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn a_read_does_not_enter_a_loop_that_stores_behind_the_root() {
    let rules = "extractelement(load(%p): <2 x i32>, 0) => load(%p)";
    let body = "%v = load <2 x i32>, ptr %p
        br label %loop
        loop:
        %r = extractelement <2 x i32> %v, i32 0
        %n = add i32 %r, 1
        store i32 %n, ptr %p
        br i1 %c, label %loop, label %done
        done:";
    assert_snapshot!(passed_over(rules, &function("ptr %p, i1 %c", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn a_read_crosses_a_call_that_only_reads() {
    let rules = "extractelement(load(%p): <2 x i32>, 0) => load(%p)";
    let body = "declare i32 @peek(ptr) nounwind willreturn nosync memory(read)
        %v = load <2 x i32>, ptr %p
        %seen = call i32 @peek(ptr %p)
        %r = extractelement <2 x i32> %v, i32 0
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %v = load <2 x i32>, ptr %p, align 8
    - %r = extractelement <2 x i32> %v, i32 0
    + %r = load i32, ptr %p, align 8
    ");
}

#[test]
fn a_store_outside_the_two_does_not_matter() {
    let rules = "extractelement(load(%p): <2 x i32>, 0) => load(%p)";
    let body = "store i32 1, ptr %p
        %v = load <2 x i32>, ptr %p
        %r = extractelement <2 x i32> %v, i32 0
        use(i32 %r)
        store i32 2, ptr %p";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %v = load <2 x i32>, ptr %p, align 8
    - %r = extractelement <2 x i32> %v, i32 0
    + %r = load i32, ptr %p, align 8
    ");
}

#[test]
fn a_read_does_not_cross_an_effect_that_an_earlier_stage_added() {
    let rules = "@pure(%p) => @clobber(%p); erase\n\
        stage later\n\
        extractelement(load(%p): <2 x i32>, 0) => load(%p)";
    let body = "declare void @pure(ptr) nounwind willreturn memory(none)
        %v = load <2 x i32>, ptr %p
        call void @pure(ptr %p)
        %r = extractelement <2 x i32> %v, i32 0
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - declare void @pure(ptr) nounwind willreturn memory(none)
    - call void @pure(ptr %p)
    + call void @clobber(ptr %p)
    + declare void @clobber(ptr)
    ");
}

#[test]
fn a_call_that_reads_is_not_repeated_behind_a_store() {
    let rules = "sext(@length(%p)) => @length64(%p)";
    let body = "declare i32 @length(ptr) nounwind willreturn memory(argmem: read)
        %n = call i32 @length(ptr %p)
        store i8 0, ptr %p
        %r = sext i32 %n to i64
        use(i64 %r)";
    assert_snapshot!(passed_over(rules, &function("ptr %p", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn the_earlier_of_two_loads_decides() {
    let rules = "add(load(%p), load(%q)) => @sum(%p, %q)";
    let body = "%a = load i32, ptr %p
        store i32 0, ptr %p
        %b = load i32, ptr %q
        %r = add i32 %a, %b
        use(i32 %r)";
    assert_snapshot!(passed_over(rules, &function("ptr %p, ptr %q", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn a_store_of_what_was_loaded_is_not_erased_behind_another_store() {
    let rules = "store(load(%p), %p) => erase";
    let body = "%v = load i32, ptr %p
        store i32 0, ptr %p
        store i32 %v, ptr %p";
    assert_snapshot!(passed_over(rules, &function("ptr %p", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn two_loads_are_not_taken_for_equal_across_a_store() {
    let rules = "sub(%a = load(%p), load(%p)) => 0";
    let body = "%a = load i32, ptr %p
        store i32 0, ptr %p
        %b = load i32, ptr %p
        %r = sub i32 %a, %b
        use(i32 %r)";
    assert_snapshot!(passed_over(rules, &function("ptr %p", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn an_effect_gives_way_to_a_term_with_an_effect() {
    let rules = "add(atomicrmw[add](%p, %x), %x) => @add_fetch(%p, %x)";
    let body = "%old = atomicrmw add ptr %p, i32 %x monotonic
        %r = add i32 %old, %x
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p, i32 %x", body)), @r"
    - %old = atomicrmw add ptr %p, i32 %x monotonic, align 4
    - %r = add i32 %old, %x
    + %r = call i32 @add_fetch(ptr %p, i32 %x)
    + declare i32 @add_fetch(ptr, i32)
    ");
}

#[test]
fn an_effect_that_something_else_uses_does_not() {
    let rules = "add(atomicrmw[add](%p, %x), %x) => @add_fetch(%p, %x)";
    let body = "%old = atomicrmw add ptr %p, i32 %x monotonic
        %r = add i32 %old, %x
        use(i32 %r)
        use(i32 %old)";
    assert_snapshot!(passed_over(rules, &function("ptr %p, i32 %x", body)), @"it matches, but an instruction that it looks through has an effect and must stay, so that could happen twice");
}

#[test]
fn an_effect_does_not_cross_a_load() {
    let rules = "add(atomicrmw[add](%p, %x), %x) => @add_fetch(%p, %x)";
    let body = "%old = atomicrmw add ptr %p, i32 %x monotonic
        %seen = load i32, ptr %p
        %r = add i32 %old, %x
        use(i32 %r)
        use(i32 %seen)";
    assert_snapshot!(passed_over(rules, &function("ptr %p, i32 %x", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn an_effect_does_not_go_under_a_condition() {
    let rules = "add(atomicrmw[add](%p, %x), %x) => @add_fetch(%p, %x)";
    let body = "%old = atomicrmw add ptr %p, i32 %x monotonic
        br i1 %c, label %then, label %done
        then:
        %r = add i32 %old, %x
        use(i32 %r)
        br label %done
        done:";
    assert_snapshot!(passed_over(rules, &function("ptr %p, i32 %x, i1 %c", body)), @"it matches, but an instruction that it looks through cannot leave its block");
}

#[test]
fn an_effect_does_not_cross_a_call_that_may_not_return() {
    let rules = "add(atomicrmw[add](%p, %x), %x) => @add_fetch(%p, %x)";
    let body = "declare void @spin() memory(none)
        %old = atomicrmw add ptr %p, i32 %x monotonic
        call void @spin()
        %r = add i32 %old, %x
        use(i32 %r)";
    assert_snapshot!(passed_over(rules, &function("ptr %p, i32 %x", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn an_invoke_does_not_give_way() {
    let rules = "zext(invoke @next()) => @next64()";
    let body = "declare i32 @next()
        %n = invoke i32 @next() to label %on unwind label %pad
        pad:
        %caught = landingpad { ptr, i32 } cleanup
        ret void
        on:
        %r = zext i32 %n to i64
        use(i64 %r)";
    assert_snapshot!(passed_over(rules, &function("", body)), @"it matches, but an instruction that it looks through cannot leave its block");
}

#[test]
fn an_effect_stays_when_the_terms_have_none() {
    let rules = "and(atomicrmw(_, _), 0) => 0";
    let body = "%old = atomicrmw add ptr %p, i32 %x monotonic
        %r = and i32 %old, 0
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p, i32 %x", body)), @r"
    - %r = and i32 %old, 0
    - use(i32 %r)
    + use(i32 0)
    ");
}

#[test]
fn an_effect_stays_when_the_terms_use_its_value() {
    let rules = "zext(%n = @next()) => @widen(%n)";
    let body = "declare i32 @next()
        %n = call i32 @next()
        %r = zext i32 %n to i64
        use(i64 %r)";
    assert_snapshot!(changes(rules, &function("", body)), @r"
    - %r = zext i32 %n to i64
    + %r = call i64 @widen(i32 %n)
    + declare i64 @widen(i32)
    ");
}

#[test]
fn a_volatile_load_happens_once() {
    let rules = "trunc(load[volatile](%p): i64): i32 => load[volatile](%p)";
    let body = "%v = load volatile i64, ptr %p, align 8
        %r = trunc i64 %v to i32
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @r"
    - %v = load volatile i64, ptr %p, align 8
    - %r = trunc i64 %v to i32
    + %r = load volatile i32, ptr %p, align 8
    ");
}

#[test]
fn a_read_does_not_sink_below_a_phi_past_a_store() {
    let rules = "phi(load(%p), ^a, load(%q), ^b) => load(phi(%p, ^a, %q, ^b))";
    let body = "br i1 %c, label %a, label %b
        a:
        %x = load i32, ptr %p
        store i32 0, ptr %p
        br label %join
        b:
        %y = load i32, ptr %q
        br label %join
        join:
        %r = phi i32 [ %x, %a ], [ %y, %b ]
        use(i32 %r)";
    assert_snapshot!(passed_over(rules, &function("ptr %p, ptr %q, i1 %c", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn an_equality_does_not_move_a_read() {
    let rules = "cost trunc = 9\n\
        trunc(load(%p): i64): i32 <=> load(%p): i32";
    let body = "%v = load i64, ptr %p
        store i64 0, ptr %p
        %r = trunc i64 %v to i32
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @"unchanged");
}

#[test]
fn a_convergent_call_does_not_go_under_a_condition() {
    let rules = "zext(@ballot(%x)) => @ballot64(%x)";
    let body = "declare i32 @ballot(i1) convergent nounwind willreturn memory(none)
        %v = call i32 @ballot(i1 %c)
        br i1 %c, label %then, label %done
        then:
        %r = zext i32 %v to i64
        use(i64 %r)
        br label %done
        done:";
    assert_snapshot!(passed_over(rules, &function("i1 %c", body)), @"it matches, but an instruction that it looks through cannot leave its block");
}

#[test]
fn a_load_that_a_guard_looks_at_counts_too() {
    let rules = "store(%v, %p) where is(%v, load(%p)) => erase";
    let body = "%v = load i32, ptr %p
        store i32 0, ptr %p
        store i32 %v, ptr %p";
    assert_snapshot!(passed_over(rules, &function("ptr %p", body)), @"it matches, but something may interfere between the root and an instruction that it looks through");
}
