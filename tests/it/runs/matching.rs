use insta::assert_snapshot;

use super::{body, run};

#[test]
fn a_swapped_comparison_inherits_the_swapped_predicate() {
    let text = "%c = icmp slt i32 7, %x\ncall void (...) @use(i1 %c)";
    assert_snapshot!(body("icmp(%a, 7) => icmp(add(%a, 1), 8)", "i32 %x", text), @r"
    %1 = add i32 %x, 1
    %c = icmp sgt i32 %1, 8
    use(i1 %c)
    ");
}

#[test]
fn a_flag_must_be_present_and_is_not_inherited() {
    let text = "%a = add nuw nsw i32 %x, 1\n%b = add nuw i32 %x, 1\ncall void (...) @use(i32 %a, i32 %b)";
    assert_snapshot!(body("add[nsw](%v, 1) => sub(%v, -1)", "i32 %x", text), @r"
    %a = sub i32 %x, -1
    %b = add nuw i32 %x, 1
    use(i32 %a, i32 %b)
    ");
}

#[test]
fn flags_bound_twice_are_those_that_both_have() {
    let text = "%a = fmul fast float %x, %x\n%b = fadd nnan nsz float %a, %x\ncall void (...) @use(float %b)";
    assert_snapshot!(body("fadd[..f](fmul[..f](%a, %b), %c) => @llvm.fma[..f](%a, %b, %c)", "float %x", text), @r"
    %b = call nnan nsz float @llvm.fma.f32(float %x, float %x, float %x)
    use(float %b)
    ");
}

#[test]
fn volatile_and_atomic_accesses_must_be_asked_for() {
    let text = "store volatile i32 0, ptr %p\nstore atomic i32 0, ptr %p release, align 4\nstore i32 0, ptr %p, align 2";
    assert_snapshot!(body("store(0, %p) => store(1, %p)", "ptr %p", text), @r"
    store volatile i32 0, ptr %p, align 4
    store atomic i32 0, ptr %p release, align 4
    store i32 1, ptr %p, align 2
    ");
    assert_snapshot!(body("store[volatile = _, ordering = _](0, %p) => store(1, %p)", "ptr %p", text), @r"
    store volatile i32 1, ptr %p, align 4
    store atomic i32 1, ptr %p release, align 4
    store i32 1, ptr %p, align 2
    ");
}

#[test]
fn literals_are_exact_and_match_splats() {
    let text = "%a = fadd <2 x float> %v, <float -0.0, float -0.0>\n%b = fadd <2 x float> %a, zeroinitializer\ncall void (...) @use(<2 x float> %b)";
    assert_snapshot!(body("fadd(%x, -0.0) => %x", "<2 x float> %v", text), @r"
    %b = fadd <2 x float> %v, zeroinitializer
    use(<2 x float> %b)
    ");
    assert_snapshot!(body("freeze(undef) => 0", "", "%a = freeze i8 poison\ncall void (...) @use(i8 %a)"), @"unchanged");
}

#[test]
fn a_constant_expression_matches_like_the_instruction() {
    let module = "@g = addrspace(3) global i8 0
        define i8 @f() {\n%v = load i8, ptr addrspacecast (ptr addrspace(3) @g to ptr)\nret i8 %v\n}";
    assert_snapshot!(run("load(addrspacecast(%p)) => load(%p)", module), @r"
    @g = addrspace(3) global i8 0
    define i8 @f() {
      %v = load i8, ptr addrspace(3) @g, align 1
      ret i8 %v
    }
    ");
}

#[test]
fn users_go_first_even_when_their_block_is_written_earlier() {
    let text = "br label %first\nsecond:\n%b = sub i32 0, %a\ncall void (...) @use(i32 %b)\nret void
        first:\n%a = sub i32 0, %x\nbr label %second\nunused:";
    assert_snapshot!(body("sub(0, %x) => mul(%x, -1)\nsub(0, sub(0, %x)) => %x", "i32 %x", text), @r"
    br label %first
    second:
    use(i32 %x)
    ret void
    first:
    br label %second
    unused:
    ");
}

#[test]
fn count_sees_the_users_of_a_value() {
    let rules = "add(%m = mul(%a, %b), %c) where users(%m) == 1 => @mad(%a, %b, %c)";
    let text = "%m = mul i32 %x, %x\n%a = add i32 %m, 1\n%n = mul i32 %a, %a\n%b = add i32 %n, 2\ncall void (...) @use(i32 %b, i32 %m)";
    assert_snapshot!(body(rules, "i32 %x", text), @r"
    %m = mul i32 %x, %x
    %a = add i32 %m, 1
    %b = call i32 @mad(i32 %a, i32 %a, i32 2)
    use(i32 %b, i32 %m)
    ");
}

#[test]
fn a_scope_follows_the_rewrites() {
    let text = "fence acquire\nfence release";
    assert_snapshot!(body("fence in fn without @marked() => @marked()", "", text), @r"
    fence acquire
    call void @marked()
    ");
}

#[test]
fn kernels_are_the_entry_points() {
    let rules = "freeze(_) in kernel => 0";
    let function =
        |head: &str| format!("define {head}() {{\n%v = freeze i8 1\nstore i8 %v, ptr null\nret void\n}}\n");
    let held = "@table = global ptr @held\n@llvm.used = appending global [1 x ptr] [ptr @entry], section \"llvm.metadata\"\n";
    assert_snapshot!(run(rules, &(function("void @entry") + &function("void @held") + held)), @r#"
    @table = global ptr @held
    @llvm.used = appending global [1 x ptr] [ptr @entry], section "llvm.metadata"
    define void @entry() {
      store i8 0, ptr null, align 1
      ret void
    }
    define void @held() {
      %v = freeze i8 1
      store i8 %v, ptr null, align 1
      ret void
    }
    "#);
    assert_snapshot!(run(rules, &(function("spir_kernel void @entry") + &function("void @library"))), @r"
    define spir_kernel void @entry() {
      store i8 0, ptr null, align 1
      ret void
    }
    define void @library() {
      %v = freeze i8 1
      store i8 %v, ptr null, align 1
      ret void
    }
    ");
}

#[test]
fn guards_see_strings_flags_and_the_architecture() {
    let rules = r#"@ask(%key) where string(%key) == "bc" && arch == "sparc" => {module_flag("level") + module_flag("absent")}"#;
    let module = r#"target triple = "sparc-unknown-unknown"
        @key = constant [4 x i8] c"abc\00"
        declare i32 @ask(ptr)
        define i32 @f(ptr %p) {
          %a = call i32 @ask(ptr getelementptr (i8, ptr @key, i64 1))
          %b = call i32 @ask(ptr %p)
          %sum = add i32 %a, %b
          ret i32 %sum
        }
        !llvm.module.flags = !{!0}
        !0 = !{i32 1, !"level", i32 3}"#;
    assert_snapshot!(run(rules, module), @r#"
    @key = constant [4 x i8] c"abc\00"
    declare i32 @ask(ptr)
    define i32 @f(ptr %p) {
      %b = call i32 @ask(ptr %p)
      %sum = add i32 3, %b
      ret i32 %sum
    }
    "#);
}

#[test]
fn a_model_makes_a_call_pure_and_commutative() {
    let rules = "model @least(%a: i32, %b: i32) = @llvm.smin(%a, %b)\nmul(@least(%x, 0), 0) => 0";
    let text = "declare i32 @least(i32, i32)\n%a = call i32 @least(i32 0, i32 %x)\n%b = mul i32 %a, 0\ncall void (...) @use(i32 %b)";
    assert_snapshot!(body(rules, "i32 %x", text), @"use(i32 0)");
}

#[test]
fn rebuilding_what_is_there_is_no_rewrite() {
    let text = "%a = mul i32 %x, %x\n%b = sub i32 %a, 1\ncall void (...) @use(i32 %b)";
    assert_snapshot!(body("sub(mul(%a, %b), %c) => sub(mul(%a, %b), %c)", "i32 %x", text), @"unchanged");
}

#[test]
fn many_rules_for_one_opcode() {
    let rules: String = (0..256).map(|n| format!("xor(%x, {n}) => @flip.{n}(%x)\n")).collect();
    assert_snapshot!(body(&rules, "i8 %x", "%a = xor i8 %x, -2\ncall void (...) @use(i8 %a)"), @r"
    %a = call i8 @flip.254(i8 %x)
    use(i8 %a)
    ");
}
