//! Rules on functions, variables and aliases.

use insta::assert_snapshot;

use super::{obstacle, run, run_once};

#[test]
fn calls_follow_a_convention_and_lose_what_the_function_loses() {
    let module = "define hidden void @f() noreturn { unreachable }
        define void @g() {
            call void @f() noreturn
            ret void
        }";
    let rule = r#"fn[name = "f"] => fn[cc = fastcc, noreturn = false, linkage = internal]"#;
    assert_snapshot!(run(rule, module), @r"
    define internal fastcc void @f() {
      unreachable
    }
    define void @g() {
      call fastcc void @f()
      ret void
    }
    ");
}

#[test]
fn a_name_can_be_taken_once_another_rule_has_freed_it() {
    let module = "@a = global i8 1\n@b = global i8 2\n@p = global ptr @a";
    let (take, free) = (
        r#"rule r: global[name = "a"] => global[name = "b"]"#,
        r#"global[name = "b"](2) => global[name = "c"]"#,
    );
    assert_snapshot!(run(&format!("{take}\n{free}"), module), @r"
    @b = global i8 1
    @c = global i8 2
    @p = global ptr @b
    ");
    assert_snapshot!(obstacle(take, module), @"rule `r` cannot be applied: the name `@b` is taken by another symbol");
}

#[test]
fn calls_are_matched_by_a_new_name() {
    let rules = "fn[name = \"old\"] => fn[name = \"new\"]\n@new(%x) => %x";
    let module = "declare i8 @old(i8)
        define i8 @f(i8 %x) {
            %r = call i8 @old(i8 %x)
            ret i8 %r
        }";
    assert_snapshot!(run(rules, module), @r"
    define i8 @f(i8 %x) {
      ret i8 %x
    }
    ");
}

#[test]
fn what_cannot_be_renamed_or_relinked() {
    let module = "@g = global i8 0\ndeclare void @d()";
    assert_snapshot!(obstacle(r#"rule r: global => global[name = "llvm.g"]"#, module), @"rule `r` cannot be applied: `@llvm.g` is no name for a symbol");
    assert_snapshot!(obstacle("rule r: fn => fn[linkage = internal]", module), @"it matches, but a declaration cannot have this linkage");
    assert_snapshot!(obstacle("rule r: global => global[align = 3]", module), @"rule `r` cannot be applied: an alignment is a power of two up to 2^31, not 3");
    assert_snapshot!(obstacle("rule r: fn => fn[alwaysinline, optnone]", module), @"rule `r` cannot be applied: LLVM refuses an attribute or metadata of this: Attribute 'optnone' requires 'noinline'!");
    assert_snapshot!(obstacle("rule r: fn => @log()", module), @"it matches, but the function has no body to build in");
}

#[test]
fn a_variable_moves_twice_and_keeps_what_rules_do_not_see() {
    let rules = "global: ptr => addrspacecast(global: ptr addrspace(1))
stage second
global: ptr addrspace(1) => addrspacecast(global: ptr addrspace(4))";
    let module = r#"@ring = thread_local unnamed_addr externally_initialized global ptr @ring, section "s" "key"="value"
        define ptr @f() {
            ret ptr getelementptr (i8, ptr @ring, i64 4)
        }"#;
    assert_snapshot!(run_once(rules, module), @r#"
    @ring = thread_local unnamed_addr addrspace(4) externally_initialized global ptr addrspacecast (ptr addrspace(4) @ring to ptr), section "s" #0
    define ptr @f() {
      ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(4) @ring to ptr), i64 4)
    }
    "#);
}

#[test]
fn a_variable_grows_and_keeps_its_alignment() {
    let rule = "global[type = [N x i32]](undef) where N < 4 => \
                getelementptr[type = i32](global[type = [4 x i32]], {4 - N})";
    let module = "@g = internal global [3 x i32] undef, align 16
        @llvm.used = appending global [1 x ptr] [ptr @g], section \"llvm.metadata\"
        define ptr @f() { ret ptr @g }";
    assert_snapshot!(run(rule, module), @r#"
    @g = internal global [4 x i32] undef, align 16
    @llvm.used = appending global [1 x ptr] [ptr @g], section "llvm.metadata"
    define ptr @f() {
      ret ptr getelementptr (i32, ptr @g, i64 1)
    }
    "#);
}

#[test]
fn a_use_that_needs_a_constant_keeps_the_variable() {
    let module = r#"@g = external global i32
        define { ptr, i8 } @f() {
            call void asm sideeffect "", "i"(ptr @g)
            ret { ptr, i8 } { ptr getelementptr (i8, ptr @g, i64 2), i8 1 }
        }"#;
    assert_snapshot!(run("global[declaration] => @locate()", module), @r#"
    @g = external global i32
    define { ptr, i8 } @f() {
      %1 = call ptr @locate()
      %2 = getelementptr i8, ptr %1, i64 2
      %3 = insertvalue { ptr, i8 } poison, ptr %2, 0
      %4 = insertvalue { ptr, i8 } %3, i8 1, 1
      call void asm sideeffect "", "i"(ptr @g)
      ret { ptr, i8 } %4
    }
    declare ptr @locate()
    "#);
}

#[test]
fn only_what_is_unused_is_erased() {
    let module = "@unused = global i8 0\n@held = global i8 0\n@holder = global ptr @held
        define void @dead() { ret void }
        define ptr @live() { ret ptr @holder }";
    assert_snapshot!(run("global => erase\nfn[name = \"dead\"] => erase", module), @r"
    @held = global i8 0
    @holder = global ptr @held
    define ptr @live() {
      ret ptr @holder
    }
    ");
}

#[test]
fn a_fold_reads_the_new_initialiser() {
    let rules = "global(1) => global(2)\nstage folding\nload => constant_fold";
    let module = "@g = constant i32 1
        define i32 @f() {
            %v = load i32, ptr @g
            ret i32 %v
        }";
    assert_snapshot!(run(rules, module), @r"
    @g = constant i32 2
    define i32 @f() {
      ret i32 2
    }
    ");
}

#[test]
fn a_named_variable_must_fit() {
    let rule = r#"rule r: @count() => load(global[name = "n"](0: i32))"#;
    let caller = "declare i32 @count()\ndefine i32 @f() {\n%r = call i32 @count()\nret i32 %r\n}";
    assert_snapshot!(obstacle(rule, &format!("@n = global i64 0\n{caller}")), @"rule `r` cannot be applied: the module's `@n` holds `i64`, but this needs `i32`");
    assert_snapshot!(obstacle(rule, &format!("declare void @n()\n{caller}")), @"rule `r` cannot be applied: the module has `@n`, but not as a variable");
}

#[test]
fn an_alias_gives_way_to_its_function() {
    let module = "@other = alias void (), ptr @f
        define void @f() { ret void }
        define void @g() {
            call void @other()
            ret void
        }";
    assert_snapshot!(run("alias(%f) => %f\n@f => inline", module), @r"
    define void @f() {
      ret void
    }
    define void @g() {
      ret void
    }
    ");
}

#[test]
fn rules_that_never_stop_are_named() {
    let module = "@g = global i8 0\ndefine internal void @f(i8 %x) { ret void }";
    assert_snapshot!(obstacle("rule r: fn => param: i8", module), @"in.ll: the rules never stop rewriting @f");
    assert_snapshot!(obstacle(r#"rule r: global[name = N] => global[name = {N + "x"}]"#, module), @"in.ll: the rules never stop rewriting @g");
    let moving = "rule r: global: ptr addrspace(A) => addrspacecast(global: ptr addrspace({A + 1}))";
    assert_snapshot!(obstacle(moving, module), @"in.ll: the rules never stop rewriting @g");
}

#[test]
fn equal_constants_share_a_variable() {
    let module = "declare void @log(i16)
        define void @f() {
            call void @log(i16 7)
            call void @log(i16 8)
            call void @log(i16 7)
            ret void
        }";
    assert_snapshot!(run("@log(C) => @log_at(global[constant](C))", module), @r"
    @0 = private unnamed_addr constant i16 7
    @1 = private unnamed_addr constant i16 8
    define void @f() {
      call void @log_at(ptr @0)
      call void @log_at(ptr @1)
      call void @log_at(ptr @0)
      ret void
    }
    declare void @log_at(ptr)
    ");
}
