//! Rules on parameters and results.

use insta::assert_snapshot;

use super::{obstacle, run, run_once};

const WIDEN: &str = "rule r: param(%x): i16 => trunc(param(zext(%x): i32))";

/// `@f` with this head and body, and a kernel that calls it.
fn called(head: &str, body: &str) -> String {
    format!(
        "define {head} i16 @f(i16 %x) {{\n{body}\n}}
        define spir_kernel void @k(ptr %p, i16 %n) {{
            %r = call i16 @f(i16 %n)
            store i16 %r, ptr %p
            ret void
        }}"
    )
}

fn local() -> String {
    called("internal", "ret i16 %x")
}

#[test]
fn why_a_signature_stays() {
    assert_snapshot!(obstacle(WIDEN, &called("", "ret i16 %x")), @"it matches, but other modules can call the function, so its signature must stay");
    assert_snapshot!(obstacle(WIDEN, &format!("@taken = global ptr @f\n{}", local())), @"it matches, but the address of the function is taken, or it is called as another type, so its signature must stay");
    let tail = called("internal", "%r = musttail call i16 @f(i16 %x)\nret i16 %r");
    assert_snapshot!(obstacle(WIDEN, &tail), @"it matches, but both ends of a `musttail` call must keep their signature");
    let bare = "rule r: param: i16 => trunc(param: i32)";
    assert_snapshot!(obstacle(bare, "declare void @d(i16)"), @"it matches, but the signature of a declaration changes only under `in fn[declaration]`");
    assert_snapshot!(obstacle(bare, "define void @guessed(i16 %x) { ret void }"), @"it matches, but the function is only guessed to be a kernel, so its signature changes only if the rule says `kernel`");
    assert_snapshot!(obstacle(WIDEN, "define spir_kernel void @k(i16 %x) { ret void }"), @"the function is a kernel, so what is passed is not known");
}

#[test]
fn what_is_an_error() {
    assert_snapshot!(obstacle("rule r: param: i16 in fn[kernel = false] => load(param: ptr)", &local()), @"rule `r` cannot be applied: `%r = call i16 @f(i16 %n)` in `@k` has nothing to pass to `@f` for this; write `param(TERM)`");
    assert_snapshot!(obstacle("rule r: result: i16 => trunc(result: i32)", &local()), @"rule `r` cannot be applied: `@f` has nothing to return for this; write `result(TERM)`");
    assert_snapshot!(obstacle("rule r: ret %v => ret param(%v)", &local()), @"rule `r` cannot be applied: this is a value of `@f`, so its callers cannot pass it");
    assert_snapshot!(obstacle("rule r: param: i16 => param[nonnull]", &local()), @"rule `r` cannot be applied: LLVM refuses an attribute or metadata of this: Attribute 'nonnull' applied to incompatible type!");
    assert_snapshot!(obstacle(r#"rule r: param[name = "n"] => param[name = "p"]"#, &local()), @"rule `r` cannot be applied: the name `%p` is taken by another parameter");
    assert_snapshot!(obstacle("rule r: param: i16 => fieldwise", &local()), @"rule `r` cannot be applied: `fieldwise` needs a struct or an array, not `i16`");
}

#[test]
fn what_callers_cannot_tell_may_change_anywhere() {
    let rules = r#"rule r once: param[name = "x"] => freeze(param[name = "raw"])
result: i16 => result[noundef]"#;
    assert_snapshot!(run(rules, &called("", "ret i16 %x")), @r"
    define noundef i16 @f(i16 %raw) {
      %x = freeze i16 %raw
      ret i16 %x
    }
    define spir_kernel void @k(ptr %p, i16 %n) {
      %r = call i16 @f(i16 %n)
      store i16 %r, ptr %p, align 2
      ret void
    }
    ");
}

#[test]
fn terms_can_branch_on_each_side() {
    let rule = "result(%v): i16 => %wide = result(if(icmp[eq](%v, 0), @fallback(), zext(%v): i32));
                  if(icmp[ugt](%wide, 65535), @llvm.trap()); trunc(%wide)";
    assert_snapshot!(run(rule, &local()), @r"
    define internal i32 @f(i16 %x) {
      %1 = icmp eq i16 %x, 0
      br i1 %1, label %2, label %4
    2:
      %3 = call i32 @fallback()
      br label %6
    4:
      %5 = zext i16 %x to i32
      br label %6
    6:
      %7 = phi i32 [ %3, %2 ], [ %5, %4 ]
      ret i32 %7
    }
    define spir_kernel void @k(ptr %p, i16 %n) {
      %1 = call i32 @f(i16 %n)
      %2 = icmp ugt i32 %1, 65535
      br i1 %2, label %3, label %4
    3:
      call void @llvm.trap()
      br label %4
    4:
      %r = trunc i32 %1 to i16
      store i16 %r, ptr %p, align 2
      ret void
    }
    declare i32 @fallback()
    ");
}

#[test]
fn a_parameter_moves_and_an_unused_one_goes() {
    let rules = r#"param[name = "n"] => param[position = 0]
param[name = "x"] => erase"#;
    assert_snapshot!(run(rules, &called("internal", "ret i16 1")), @r"
    define internal i16 @f() {
      ret i16 1
    }
    define spir_kernel void @k(i16 %n, ptr %p) {
      %r = call i16 @f()
      store i16 %r, ptr %p, align 2
      ret void
    }
    ");
}

#[test]
fn lanes_become_parameters() {
    let module = "define internal i8 @f(<2 x i8> %v) {
            %r = extractelement <2 x i8> %v, i32 1
            ret i8 %r
        }
        define i8 @g(i8 %x) {
            %v = insertelement <2 x i8> zeroinitializer, i8 %x, i32 1
            %r = call i8 @f(<2 x i8> %v)
            ret i8 %r
        }";
    assert_snapshot!(run("param: <_ x _> => lanewise", module), @r"
    define internal i8 @f(i8 %v.0, i8 %v.1) {
      ret i8 %v.1
    }
    define i8 @g(i8 %x) {
      %r = call i8 @f(i8 0, i8 %x)
      ret i8 %r
    }
    ");
}

#[test]
fn a_load_moves_into_the_callee_only_if_nothing_writes_in_between() {
    let rule = "rule r: param(load(%p)): i8 => load(param(%p))";
    let module = |between: &str| {
        format!(
            "define internal i8 @f(i8 %x, ptr noalias %q) memory(argmem: write) {{
                store i8 0, ptr %q
                ret i8 %x
            }}
            define i8 @g(ptr %p) {{
                %v = load i8, ptr %p
                {between}
                %r = call i8 @f(i8 %v, ptr %p)
                ret i8 %r
            }}"
        )
    };
    assert_snapshot!(run(rule, &module("")), @r"
    define internal i8 @f(ptr %x, ptr %q) #0 {
      %x1 = load i8, ptr %x, align 1
      store i8 0, ptr %q, align 1
      ret i8 %x1
    }
    define i8 @g(ptr %p) {
      %r = call i8 @f(ptr %p, ptr %p)
      ret i8 %r
    }
    ");
    assert_snapshot!(obstacle(rule, &module("store i8 1, ptr %p")), @"it matches, but something may interfere between the root and an instruction that it looks through");
}

#[test]
fn once_holds_for_the_new_parameter_and_for_the_callers() {
    assert_snapshot!(run_once("rule r once: param(%x): i16 => sub(param(add(%x, 1)), 1)", &local()), @r"
    define internal i16 @f(i16 %x) {
      %x1 = sub i16 %x, 1
      ret i16 %x1
    }
    define spir_kernel void @k(ptr %p, i16 %n) {
      %1 = add i16 %n, 1
      %r = call i16 @f(i16 %1)
      store i16 %r, ptr %p, align 2
      ret void
    }
    ");
    let module = format!("declare i16 @lane()\n{}", called("internal", "%l = call i16 @lane()\nret i16 %l"));
    assert_snapshot!(run_once(r#"rule r once: @lane() => param[name = "lane"](@lane())"#, &module), @r"
    declare i16 @lane()
    define internal i16 @f(i16 %x, i16 %lane) {
      ret i16 %lane
    }
    define spir_kernel void @k(ptr %p, i16 %n) {
      %1 = call i16 @lane()
      %r = call i16 @f(i16 %n, i16 %1)
      store i16 %r, ptr %p, align 2
      ret void
    }
    ");
}
