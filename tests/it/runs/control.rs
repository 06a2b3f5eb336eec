use insta::assert_snapshot;

use super::{body, run};

const EXIT: &str = "unreachable in fn with ret => br exit; phi undef";

#[test]
fn an_exit_with_a_value_gets_a_phi() {
    let module = "declare void @die() noreturn
        define noundef i32 @f(i32 returned %x) {
          entry:\nswitch i32 %x, label %ok [i32 0, label %a i32 1, label %b]
          a:\ncall void @die() noreturn\nunreachable
          ok:\n%y = add i32 %x, 0\nret i32 %y
          b:\nunreachable
        }";
    assert_snapshot!(run(EXIT, module), @r"
    declare void @die()
    define i32 @f(i32 %x) {
    entry:
      switch i32 %x, label %ok [
        i32 0, label %a
        i32 1, label %b
      ]
    a:
      call void @die()
      br label %0
    ok:
      %y = add i32 %x, 0
      br label %0
    0:
      %1 = phi i32 [ %y, %ok ], [ undef, %a ], [ undef, %b ]
      ret i32 %1
    b:
      br label %0
    }
    ");
}

#[test]
fn the_entry_block_is_never_the_exit() {
    assert_snapshot!(run(EXIT, "define void @f() {\nentry:\nret void\ndead:\nunreachable\n}"), @r"
    define void @f() {
    entry:
      br label %0
    0:
      ret void
    dead:
      br label %0
    }
    ");
}

#[test]
fn an_exit_before_the_ret_of_its_own_block() {
    let module = "declare void @stop()\ndefine i32 @f(i32 %x) {\nentry:\ncall void @stop()\n%y = add i32 %x, 1\nret i32 %y\n}";
    assert_snapshot!(run("@stop() => br exit; phi 7", module), @r"
    define i32 @f(i32 %x) {
    entry:
      br label %0
    0:
      %1 = phi i32 [ 7, %entry ]
      ret i32 %1
    }
    ");
}

#[test]
fn returns_can_be_merged() {
    let module =
        "define i32 @f(i1 %c) {\nentry:\nbr i1 %c, label %a, label %b\na:\nret i32 1\nb:\nret i32 2\n}";
    assert_snapshot!(run("ret(%x) => br exit; phi %x", module), @r"
    define i32 @f(i1 %c) {
    entry:
      br i1 %c, label %a, label %b
    a:
      br label %0
    b:
      br label %0
    0:
      %1 = phi i32 [ 2, %b ], [ 1, %a ]
      ret i32 %1
    }
    ");
}

#[test]
fn phis_lose_repeated_edges() {
    let text =
        "entry:\nswitch i32 %x, label %join [i32 0, label %join i32 1, label %other i32 2, label %join]
        other:\nbr label %join
        join:\n%v = phi i32 [1, %entry], [1, %entry], [2, %other], [1, %entry]\ncall void (...) @use(i32 %v)";
    assert_snapshot!(body("switch(_) to ^default [..] => br ^default", "i32 %x", text), @r"
    entry:
    br label %join
    join:
    %v = phi i32 [ 1, %entry ]
    use(i32 %v)
    ");
}

#[test]
fn a_loop_that_is_cut_off_goes_and_older_dead_code_stays() {
    let text = "entry:\nbr i1 false, label %loop, label %done
        loop:\n%i = phi i32 [0, %entry], [%i, %loop], [5, %dead]\ncall void (...) @use(i32 %i)\nbr i1 %c, label %loop, label %done
        dead:\ncall void (...) @use(i32 %i)\nbr label %loop
        done:";
    assert_snapshot!(body("br(false, _, ^no) => br ^no", "i1 %c", text), @r"
    entry:
    br label %done
    dead:
    use(i32 poison)
    unreachable
    done:
    ");
}

#[test]
fn an_invoke_becomes_a_call() {
    let module = "declare zeroext i8 @g(ptr byval(i64))\ndeclare i32 @personality(...)
        define i8 @f(ptr %p) personality ptr @personality {
          entry:\n%v = invoke zeroext i8 @g(ptr byval(i64) %p) to label %ok unwind label %pad
          ok:\nret i8 %v
          pad:\n%e = landingpad {ptr, i32} cleanup\nresume {ptr, i32} %e
        }";
    let renamed = run("invoke @g(%p) => invoke @other(%p)", module);
    assert!(renamed.contains("%v = invoke zeroext i8 @other(ptr byval(i64) %p)"), "{renamed}");
    assert_snapshot!(run("invoke(%f, ..%args) to ^next unwind _ => call(%f, ..%args); br ^next", module), @r"
    declare zeroext i8 @g(ptr byval(i64))
    declare i32 @personality(...)
    define i8 @f(ptr %p) personality ptr @personality {
    entry:
      %v = call zeroext i8 @g(ptr byval(i64) %p)
      br label %ok
    ok:
      ret i8 %v
    }
    ");
}

#[test]
fn a_rebuilt_switch_keeps_its_cases_as_unsigned() {
    let text = "entry:\nswitch i3 %x, label %a [i3 -1, label %b]\na:\nunreachable\nb:";
    assert_snapshot!(body("switch(%x: i3) => switch(zext(%x): i32)", "i3 %x", text), @r"
    entry:
    %0 = zext i3 %x to i32
    switch i32 %0, label %a [
    i32 7, label %b
    ]
    a:
    unreachable
    b:
    ");
}

#[test]
fn weights_stay_only_with_their_successors() {
    let module = r#"define void @f(i1 %c) {
          br i1 %c, label %a, label %b, !prof !0
        a:
          ret void
        b:
          ret void
        }
        !0 = !{!"branch_weights", i32 1, i32 99}"#;
    assert!(run("br(%c, ^t, ^f) where !is(%c, freeze) => br(freeze(%c), ^t, ^f)", module).contains("!prof"));
    assert!(!run("br(%c, ^t, ^f) where !is(%c, xor) => br(xor(%c, true), ^f, ^t)", module).contains("!prof"));
}

#[test]
fn a_repeated_edge_is_split() {
    let text = "entry:\nbr i1 %c, label %join, label %join\njoin:\n%v = phi i32 [1, %entry], [1, %entry]\ncall void (...) @use(i32 %v)";
    assert_snapshot!(body("edge(^a, ^b) where count(edge(^a, ^b)) > 1 => split", "i1 %c", text), @r"
    entry:
    br i1 %c, label %0, label %join
    0:
    br label %join
    join:
    %v = phi i32 [ 1, %0 ], [ 1, %entry ]
    use(i32 %v)
    ");
}

#[test]
fn inlining_goes_callees_first_and_leaves_recursion() {
    let module = "declare void @marked(i32)
        define internal void @leaf(i32 %used, i32 %unused) {\ncall void @marked(i32 %used)\nret void\n}
        define internal void @middle(i32 %x) {\n%y = add i32 %x, 1\ncall void @leaf(i32 %x, i32 %y)\nret void\n}
        define internal void @again() {\ncall void @marked(i32 0)\ncall void @again()\nret void\n}
        define weak void @replaceable() {\ncall void @marked(i32 0)\nret void\n}
        define void @f(i32 %x) {\ncall void @middle(i32 %x)\ncall void @again()\ncall void @replaceable()\nret void\n}";
    assert_snapshot!(run("call to fn with @marked => inline", module), @r"
    declare void @marked(i32)
    define internal void @again() {
      call void @marked(i32 0)
      call void @again()
      ret void
    }
    define weak void @replaceable() {
      call void @marked(i32 0)
      ret void
    }
    define void @f(i32 %x) {
      call void @marked(i32 %x)
      call void @again()
      call void @replaceable()
      ret void
    }
    ");
}

#[test]
fn debug_records_follow_the_rewrite() {
    let module = r#"declare void @llvm.dbg.value(metadata, metadata, metadata)
        define i32 @f(i32 %x) !dbg !3 {
          %y = freeze i32 %x, !dbg !5
          call void @llvm.dbg.value(metadata i32 %y, metadata !4, metadata !DIExpression()), !dbg !5
          fence acquire, !dbg !5
          call void @llvm.dbg.value(metadata i32 7, metadata !4, metadata !DIExpression()), !dbg !5
          ret i32 %y
        }
        !llvm.dbg.cu = !{!1}
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
        !2 = !DIFile(filename: "a.c", directory: "")
        !3 = distinct !DISubprogram(name: "f", file: !2, unit: !1, spFlags: DISPFlagDefinition)
        !4 = !DILocalVariable(name: "y", scope: !3)
        !5 = !DILocation(line: 2, scope: !3)"#;
    let output = run("freeze(%x) => add(%x, 1)\nfence => ret 0\nret(0) => ret 1", module);
    assert!(
        output.contains("ret i32 1, !dbg") && output.contains("i32 poison, ") && !output.contains("i32 7"),
        "{output}"
    );
    let output = run("freeze(%x) => add(%x, 1)", module);
    assert!(output.contains("%y = add i32 %x, 1, !dbg") && output.contains("i32 %y, "), "{output}");
}
