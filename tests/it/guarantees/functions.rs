//! New code takes from its function, and from all that call it, the promises that it breaks.

use insta::assert_snapshot;

use super::outcome::{changes, passed_over};

#[test]
fn an_unknown_call_reaches_up_a_chain_and_its_call_sites() {
    let rules = "freeze(%x) => @trace(); %x";
    let module = "define i32 @leaf(i32 %x) speculatable memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }
        define i32 @middle(i32 %x) nofree nosync nounwind willreturn memory(none) {
        %r = call i32 @leaf(i32 %x) nounwind memory(none)
        ret i32 %r
        }
        define i32 @top(i32 %x) cold memory(read) {
        %r = call i32 @middle(i32 %x)
        ret i32 %r
        }
        define void @apart() memory(none) {
        ret void
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) speculatable memory(none) {
    - %r = freeze i32 %x
    - ret i32 %r
    + define i32 @leaf(i32 %x) {
    + call void @trace()
    + ret i32 %x
    - define i32 @middle(i32 %x) nofree nosync nounwind willreturn memory(none) {
    - %r = call i32 @leaf(i32 %x) nounwind memory(none)
    + define i32 @middle(i32 %x) {
    + %r = call i32 @leaf(i32 %x)
    - define i32 @top(i32 %x) cold memory(read) {
    + define i32 @top(i32 %x) cold {
    + declare void @trace()
    ");
}

#[test]
fn it_goes_round_a_cycle_of_callers() {
    let rules = "freeze(%x) => @trace(); %x";
    let module = "define void @even(i32 %x) memory(none) {
        call void @odd(i32 %x)
        ret void
        }
        define void @odd(i32 %x) memory(none) {
        %r = freeze i32 %x
        call void @even(i32 %r)
        ret void
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define void @even(i32 %x) memory(none) {
    + define void @even(i32 %x) {
    - define void @odd(i32 %x) memory(none) {
    - %r = freeze i32 %x
    - call void @even(i32 %r)
    + define void @odd(i32 %x) {
    + call void @trace()
    + call void @even(i32 %x)
    + declare void @trace()
    ");
}

#[test]
fn it_reaches_an_invoke() {
    let rules = "freeze(%x) => @trace(); %x";
    let module = "define i32 @leaf(i32 %x) memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }
        declare i32 @personality(...)
        define void @f() memory(none) personality ptr @personality {
        %r = invoke i32 @leaf(i32 1) memory(none) to label %next unwind label %pad
        pad:
        %caught = landingpad { ptr, i32 } cleanup
        ret void
        next:
        ret void
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) memory(none) {
    - %r = freeze i32 %x
    - ret i32 %r
    + define i32 @leaf(i32 %x) {
    + call void @trace()
    + ret i32 %x
    - define void @f() memory(none) {
    - %r = invoke i32 @leaf(i32 1) memory(none)
    + define void @f() {
    + %r = invoke i32 @leaf(i32 1)
    + declare void @trace()
    ");
}

#[test]
fn it_reaches_a_call_through_an_alias() {
    let rules = "freeze(%x) => @trace(); %x";
    let module = "@other = alias i32 (i32), ptr @leaf
        define i32 @leaf(i32 %x) memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }
        define i32 @f() memory(none) {
        %r = call i32 @other(i32 1) memory(none)
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) memory(none) {
    - %r = freeze i32 %x
    - ret i32 %r
    + define i32 @leaf(i32 %x) {
    + call void @trace()
    + ret i32 %x
    - define i32 @f() memory(none) {
    - %r = call i32 @other(i32 1) memory(none)
    + define i32 @f() {
    + %r = call i32 @other(i32 1)
    + declare void @trace()
    ");
}

#[test]
fn it_reaches_an_indirect_call_if_the_address_is_taken() {
    let rules = "freeze(%x) => @trace(); %x";
    let module = "@table = global ptr @leaf
        define i32 @leaf(i32 %x) memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }
        define i32 @f(ptr %g) memory(none) {
        %r = call i32 %g(i32 1) memory(none)
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) memory(none) {
    - %r = freeze i32 %x
    - ret i32 %r
    + define i32 @leaf(i32 %x) {
    + call void @trace()
    + ret i32 %x
    - define i32 @f(ptr %g) memory(none) {
    - %r = call i32 %g(i32 1) memory(none)
    + define i32 @f(ptr %g) {
    + %r = call i32 %g(i32 1)
    + declare void @trace()
    ");
}

#[test]
fn a_read_of_a_global_leaves_what_is_still_true() {
    let rules = "freeze(_) => load(address(@seed))";
    let module = "@seed = global i32 0
        define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
    - %r = freeze i32 %x
    + define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(read, argmem: none, inaccessiblemem: none) {
    + %r = load i32, ptr @seed, align 4
    ");
}

#[test]
fn a_slot_on_the_stack_breaks_nothing() {
    let rules = "freeze(%x) => %slot = alloca[type = i32]; store(%x, %slot); load(%slot)";
    let module = "define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - %r = freeze i32 %x
    + %1 = alloca i32, align 4
    + store i32 %x, ptr %1, align 4
    + %r = load i32, ptr %1, align 4
    ");
}

#[test]
fn a_division_that_may_trap_is_not_speculatable() {
    let rules = "freeze(%x) => udiv(mul(%x, %x), %x)";
    let module = "define i32 @leaf(i32 %x) speculatable nofree nosync nounwind willreturn memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) nofree nosync nounwind speculatable willreturn memory(none) {
    - %r = freeze i32 %x
    + define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
    + %1 = mul i32 %x, %x
    + %r = udiv i32 %1, %x
    ");
}

#[test]
fn a_fence_synchronises() {
    let rules = "freeze(%x) => fence[seq_cst]; %x";
    let module = "define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
    - %r = freeze i32 %x
    - ret i32 %r
    + define i32 @leaf(i32 %x) nofree nounwind willreturn {
    + fence seq_cst
    + ret i32 %x
    ");
}

#[test]
fn a_known_callee_breaks_only_what_it_does_not_promise() {
    let rules = "freeze(_) => @clock()";
    let module = "declare i32 @clock() nofree nounwind willreturn memory(inaccessiblemem: read)
        define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
    - %r = freeze i32 %x
    + define i32 @leaf(i32 %x) nofree nounwind willreturn memory(inaccessiblemem: read) {
    + %r = call i32 @clock()
    ");
}

#[test]
fn a_call_of_the_caller_is_recursion() {
    let rules = "freeze(%x) => @top(%x)";
    let module = "define i32 @leaf(i32 %x) norecurse {
        %r = freeze i32 %x
        ret i32 %r
        }
        define i32 @top(i32 %x) norecurse {
        %r = call i32 @leaf(i32 %x)
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) norecurse {
    - %r = freeze i32 %x
    + define i32 @leaf(i32 %x) {
    + %r = call i32 @top(i32 %x)
    - define i32 @top(i32 %x) norecurse {
    + define i32 @top(i32 %x) {
    ");
}

#[test]
fn a_write_through_a_derived_pointer_reaches_the_caller_s_parameter() {
    let rules = "load(%p): i8 => store(0: i8, %p); 0";
    let module = "define i8 @leaf(ptr readonly %p, ptr readonly %q, ptr readonly %apart, i1 %c) {
        %either = select i1 %c, ptr %p, ptr %q
        %at = getelementptr i8, ptr %either, i64 1
        %r = load i8, ptr %at
        ret i8 %r
        }
        define i8 @top(ptr readonly %p, ptr readonly %apart) {
        %at = getelementptr i8, ptr %p, i64 1
        %r = call i8 @leaf(ptr readonly %at, ptr null, ptr readonly %apart, i1 true)
        ret i8 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i8 @leaf(ptr readonly %p, ptr readonly %q, ptr readonly %apart, i1 %c) {
    + define i8 @leaf(ptr %p, ptr %q, ptr readonly %apart, i1 %c) {
    - %r = load i8, ptr %at, align 1
    - ret i8 %r
    + store i8 0, ptr %at, align 1
    + ret i8 0
    - define i8 @top(ptr readonly %p, ptr readonly %apart) {
    + define i8 @top(ptr %p, ptr readonly %apart) {
    - %r = call i8 @leaf(ptr readonly %at, ptr null, ptr readonly %apart, i1 true)
    + %r = call i8 @leaf(ptr %at, ptr null, ptr readonly %apart, i1 true)
    ");
}

#[test]
fn a_read_breaks_writeonly() {
    let rules = "store(%v: i8, %p) where !is(%v, or) => store(or(%v, and(load(%p), 0)), %p)";
    let module = "define void @f(ptr writeonly %p) memory(argmem: write) {
        store i8 1, ptr %p
        ret void
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define void @f(ptr writeonly %p) memory(argmem: write) {
    - store i8 1, ptr %p, align 1
    + define void @f(ptr %p) memory(argmem: readwrite) {
    + %1 = load i8, ptr %p, align 1
    + %2 = and i8 %1, 0
    + %3 = or i8 1, %2
    + store i8 %3, ptr %p, align 1
    ");
}

#[cfg(feature = "llvm22")]
#[test]
fn a_pointer_that_is_stored_is_captured() {
    let rules = "load(%p): i8 => store(%p, address(@last)); 0";
    let module = "@last = global ptr null
        define i8 @leaf(ptr nocapture %p) {
        %r = load i8, ptr %p
        ret i8 %r
        }
        define i8 @top(ptr nocapture %p) {
        %r = call i8 @leaf(ptr nocapture %p)
        ret i8 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i8 @leaf(ptr captures(none) %p) {
    - %r = load i8, ptr %p, align 1
    - ret i8 %r
    + define i8 @leaf(ptr %p) {
    + store ptr %p, ptr @last, align 8
    + ret i8 0
    - define i8 @top(ptr captures(none) %p) {
    - %r = call i8 @leaf(ptr captures(none) %p)
    + define i8 @top(ptr %p) {
    + %r = call i8 @leaf(ptr %p)
    ");
}

#[test]
fn a_convergent_callee_makes_callers_and_their_calls_convergent() {
    let rules = "freeze(%x) => @vote(%x)";
    let module = "declare i32 @vote(i32) convergent nofree nosync nounwind willreturn memory(none)
        define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }
        define i32 @top(i32 %x) {
        %r = call i32 @leaf(i32 %x)
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
    - %r = freeze i32 %x
    + define i32 @leaf(i32 %x) convergent nofree nosync nounwind willreturn memory(none) {
    + %r = call i32 @vote(i32 %x)
    - define i32 @top(i32 %x) {
    + define i32 @top(i32 %x) convergent {
    ");
}

#[test]
fn a_declared_effect_breaks_no_more_than_it_says() {
    let rules = "effects @hash = pure\n\
        freeze(%x) => @hash(%x)";
    let module = "define i32 @leaf(i32 %x) nounwind willreturn memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) nounwind willreturn memory(none) {
    - %r = freeze i32 %x
    + define i32 @leaf(i32 %x) nounwind willreturn memory(read) {
    + %r = call i32 @hash(i32 %x)
    + declare i32 @hash(i32)
    ");
}

#[test]
fn a_rule_of_the_same_stage_does_not_clean_the_effect_away() {
    let rules = "freeze(%x) => @trace(); %x\n\
        and(_, 0) => 0";
    let module = "define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
        %r = freeze i32 %x
        ret i32 %r
        }
        define i32 @top(i32 %x) {
        %v = call i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none)
        %r = and i32 %v, 0
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none) {
    - %r = freeze i32 %x
    - ret i32 %r
    + define i32 @leaf(i32 %x) {
    + call void @trace()
    + ret i32 %x
    - %v = call i32 @leaf(i32 %x) nofree nosync nounwind willreturn memory(none)
    - %r = and i32 %v, 0
    - ret i32 %r
    + %v = call i32 @leaf(i32 %x)
    + ret i32 0
    + declare void @trace()
    ");
}

#[test]
fn a_new_return_breaks_noreturn_in_the_callers() {
    let rules = "@llvm.trap() => ret void";
    let module = "declare void @llvm.trap()
        define void @die() noreturn {
        call void @llvm.trap()
        unreachable
        }
        define void @f() noreturn {
        call void @die() noreturn
        ret void
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define void @die() noreturn {
    - call void @llvm.trap()
    - unreachable
    + define void @die() {
    + ret void
    - call void @die() noreturn
    + call void @die()
    ");
}

#[test]
fn an_unknown_call_may_reach_an_argument_that_has_escaped() {
    let rules = "freeze(%x) => @bump(); %x";
    let module = "@last = global ptr null
        define i32 @keep(ptr %p) memory(write, argmem: none, inaccessiblemem: none) {
        store ptr %p, ptr @last
        %r = freeze i32 0
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @r"
    - define i32 @keep(ptr %p) memory(write, argmem: none, inaccessiblemem: none) {
    + define i32 @keep(ptr %p) {
    - %r = freeze i32 0
    - ret i32 %r
    + call void @bump()
    + ret i32 0
    + declare void @bump()
    ");
}

const WITH_TOKENS: &str = "declare token @llvm.experimental.convergence.anchor()
    declare void @barrier() convergent
    define void @leaf(i32 %x) {
    %y = freeze i32 %x
    ret void
    }
    define void @f(ptr %callee) convergent {
    %t = call token @llvm.experimental.convergence.anchor()
    call void @barrier() [\"convergencectrl\"(token %t)]
    call void @leaf(i32 0)
    ret void
    }";

#[test]
fn a_callee_does_not_become_convergent_where_its_call_would_need_a_token() {
    let why = "a call would become convergent, without a token, in a function that uses them";
    let indirect =
        WITH_TOKENS.replace("void @leaf(i32 0)", "void %callee(i32 0)") + "\n@table = global ptr @leaf";
    let barrier = "freeze(%x) => @barrier(); %x";
    let attribute = "fn[name = \"leaf\", convergent = false] => fn[convergent]";
    for (rules, module) in [(barrier, WITH_TOKENS), (barrier, &indirect), (attribute, WITH_TOKENS)] {
        let said = passed_over(rules, module);
        assert!(said.ends_with(why), "{rules}: {said}");
    }
    let uncalled = WITH_TOKENS.replace("call void @leaf(i32 0)", "");
    assert!(changes(barrier, &uncalled).contains("+ define void @leaf(i32 %x) convergent {"));
}
