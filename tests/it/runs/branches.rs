//! Branches and loops.

use insta::assert_snapshot;

use super::{obstacle, run, run_once};

#[test]
fn a_block_that_is_its_own_successor_gets_its_entry_from_the_last_part() {
    let rules = "@div(%a: i32, %b) => if(icmp[eq](%b, 0), 0, udiv(%a, %b))";
    let module = "declare i32 @div(i32, i32)
        define i32 @f(i32 %n) {
          entry:
            br label %top
          top:
            %i = phi i32 [ %n, %entry ], [ %b, %top ], [ %b, %top ]
            %a = call i32 @div(i32 %i, i32 %n)
            %b = call i32 @div(i32 %a, i32 %i)
            switch i32 %b, label %out [ i32 1, label %top i32 2, label %top ], !llvm.loop !0
          out:
            %r = phi i32 [ %a, %top ]
            ret i32 %r
        }
        !0 = distinct !{!0}";
    assert_snapshot!(run(rules, module), @r"
    define i32 @f(i32 %n) {
    entry:
      br label %top
    top:
      %i = phi i32 [ %n, %entry ], [ %b, %9 ], [ %b, %9 ]
      %0 = icmp eq i32 %n, 0
      br i1 %0, label %1, label %2
    1:
      br label %4
    2:
      %3 = udiv i32 %i, %n
      br label %4
    4:
      %a = phi i32 [ 0, %1 ], [ %3, %2 ]
      %5 = icmp eq i32 %i, 0
      br i1 %5, label %6, label %7
    6:
      br label %9
    7:
      %8 = udiv i32 %a, %i
      br label %9
    9:
      %b = phi i32 [ 0, %6 ], [ %8, %7 ]
      switch i32 %b, label %out [
        i32 1, label %top
        i32 2, label %top
      ], !llvm.loop !0
    out:
      %r = phi i32 [ %a, %9 ]
      ret i32 %r
    }
    ");
}

#[test]
fn slots_of_fixed_size_stay_in_the_entry() {
    let rules = "@check(%c) => if(%c, (@log(alloca[type = i8]()); unreachable))";
    let module = "declare void @check(i1)
        declare void @use(...)
        define void @f(i1 %c, i32 %n) {
            call void @check(i1 %c)
            %a = alloca i32, align 16
            %sized = alloca i32, i32 %n
            %b = alloca i64, i32 2
            call void (...) @use(ptr %a, ptr %sized, ptr %b)
            ret void
        }";
    assert_snapshot!(run(rules, module), @r"
    declare void @use(...)
    define void @f(i1 %c, i32 %n) {
      %1 = alloca i8, align 1
      %a = alloca i32, align 16
      %b = alloca i64, i32 2, align 8
      br i1 %c, label %2, label %3
    2:
      call void @log(ptr %1)
      unreachable
    3:
      %sized = alloca i32, i32 %n, align 4
      call void (...) @use(ptr %a, ptr %sized, ptr %b)
      ret void
    }
    declare void @log(ptr)
    ");
}

#[test]
fn a_kept_root_stands_between_the_branches_around_it() {
    let rules = "rule guard once: %root = udiv(_, %b) => if(icmp[eq](%b, 0), @before()); if(icmp[eq](%b, 1), @after(%root)); add(%root, 1)";
    let module = "define i32 @f(i32 %a, i32 %b) {
            %q = udiv i32 %a, %b
            ret i32 %q
        }";
    assert_snapshot!(run_once(rules, module), @r"
    define i32 @f(i32 %a, i32 %b) {
      %1 = icmp eq i32 %b, 0
      br i1 %1, label %2, label %3
    2:
      call void @before()
      br label %3
    3:
      %4 = icmp eq i32 %b, 1
      %q = udiv i32 %a, %b
      br i1 %4, label %5, label %6
    5:
      call void @after(i32 %q)
      br label %6
    6:
      %7 = add i32 %q, 1
      ret i32 %7
    }
    declare void @before()
    declare void @after(i32)
    ");
}

#[test]
fn several_arms_leave_through_a_ret_in_the_roots_block() {
    let rules =
        "@check(%a: i32) => if(icmp[eq](%a, 0), (br exit; phi 1)); if(icmp[eq](%a, 1), (br exit; phi 2)); %a";
    let module = "declare i32 @check(i32)
        define noundef i32 @f(i32 %x) {
            %y = call i32 @check(i32 %x)
            ret i32 %y
        }";
    assert_snapshot!(run(rules, module), @r"
    define noundef i32 @f(i32 %x) {
      %1 = icmp eq i32 %x, 0
      br i1 %1, label %2, label %3
    2:
      br label %7
    3:
      %4 = icmp eq i32 %x, 1
      br i1 %4, label %5, label %6
    5:
      br label %7
    6:
      br label %7
    7:
      %8 = phi i32 [ %x, %6 ], [ 1, %2 ], [ 2, %5 ]
      ret i32 %8
    }
    ");
}

#[test]
fn the_rest_of_the_block_goes_when_no_arm_goes_on() {
    let rules = "@stop(%c) => if(%c, ret 1, loop((@spin(); again())))";
    let module = "declare void @stop(i1)
        declare i32 @next()
        define i32 @f(i1 %c, i1 %d) {
          entry:
            br i1 %d, label %left, label %join
          left:
            call void @stop(i1 %c)
            %v = call i32 @next()
            br label %join
          join:
            %r = phi i32 [ 0, %entry ], [ %v, %left ]
            ret i32 %r
        }";
    assert_snapshot!(run(rules, module), @r"
    define i32 @f(i1 %c, i1 %d) {
    entry:
      br i1 %d, label %left, label %join
    left:
      br i1 %c, label %0, label %1
    0:
      ret i32 1
    1:
      br label %2
    2:
      call void @spin()
      br label %2
    join:
      %r = phi i32 [ 0, %entry ]
      ret i32 %r
    }
    declare void @spin()
    ");
}

#[test]
fn an_arm_that_branches_to_a_matched_block_brings_its_phis_their_values() {
    let rules = "br(and(%a, %b), ^yes, ^no) => if(%a, br(%b, ^yes, ^no), br ^no)";
    let module = "define i32 @f(i1 %a, i1 %b, i32 %x) {
          entry:
            br label %top
          top:
            %i = phi i32 [ 0, %entry ], [ %x, %top ]
            %both = and i1 %a, %b
            br i1 %both, label %top, label %out, !llvm.loop !0
          out:
            %r = phi i32 [ %i, %top ]
            ret i32 %r
        }
        !0 = distinct !{!0}";
    assert_snapshot!(run(rules, module), @r"
    define i32 @f(i1 %a, i1 %b, i32 %x) {
    entry:
      br label %top
    top:
      %i = phi i32 [ 0, %entry ], [ %x, %0 ]
      br i1 %a, label %0, label %1
    0:
      br i1 %b, label %top, label %out, !llvm.loop !0
    1:
      br label %out
    out:
      %r = phi i32 [ %i, %0 ], [ %i, %1 ]
      ret i32 %r
    }
    ");
}

#[test]
fn a_branch_for_a_phi_follows_the_phis_and_the_pad() {
    let rules = "rule seven once: %root = phi: i32 => if(icmp[eq](%root, 0), 7, %root)";
    let module = "declare void @g()
        declare i32 @personality(...)
        define i32 @f(i32 %x) personality ptr @personality {
          entry:
            invoke void @g() to label %done unwind label %pad
          pad:
            %p = phi i32 [ %x, %entry ]
            %l = landingpad { ptr, i32 } cleanup
            ret i32 %p
          done:
            ret i32 0
        }";
    assert_snapshot!(run_once(rules, module), @r"
    declare void @g()
    declare i32 @personality(...)
    define i32 @f(i32 %x) personality ptr @personality {
    entry:
      invoke void @g()
              to label %done unwind label %pad
    pad:
      %p = phi i32 [ %x, %entry ]
      %l = landingpad { ptr, i32 }
              cleanup
      %0 = icmp eq i32 %p, 0
      br i1 %0, label %1, label %2
    1:
      br label %3
    2:
      br label %3
    3:
      %4 = phi i32 [ 7, %1 ], [ %p, %2 ]
      ret i32 %4
    done:
      ret i32 0
    }
    ");
}

#[test]
fn a_branch_can_come_before_an_invoke() {
    let rules = "rule guard once: invoke(%f, %p) => if(icmp[eq](%p, null), unreachable); invoke(%f, %p)";
    let module = "declare i32 @g(ptr)
        declare i32 @personality(...)
        define i32 @f(ptr %p) personality ptr @personality {
          entry:
            %v = invoke i32 @g(ptr %p) to label %done unwind label %pad
          pad:
            %w = phi i32 [ 1, %entry ]
            %l = landingpad { ptr, i32 } cleanup
            ret i32 %w
          done:
            %r = phi i32 [ %v, %entry ]
            ret i32 %r
        }";
    assert_snapshot!(run_once(rules, module), @r"
    declare i32 @g(ptr)
    declare i32 @personality(...)
    define i32 @f(ptr %p) personality ptr @personality {
    entry:
      %0 = icmp eq ptr %p, null
      br i1 %0, label %1, label %2
    1:
      unreachable
    2:
      %v = invoke i32 @g(ptr %p)
              to label %done unwind label %pad
    pad:
      %w = phi i32 [ 1, %2 ]
      %l = landingpad { ptr, i32 }
              cleanup
      ret i32 %w
    done:
      %r = phi i32 [ %v, %2 ]
      ret i32 %r
    }
    ");
}

#[test]
fn a_musttail_call_does_not_become_two() {
    let rules = "rule r: @g(%c) => if(%c, @a(%c), @b(%c))";
    let module = "declare i32 @g(i1)
        define i32 @f(i1 %c) {
            %r = musttail call i32 @g(i1 %c)
            ret i32 %r
        }";
    assert_snapshot!(obstacle(rules, module), @"it matches, but the new call could not be `musttail`, as the root is");
}

#[test]
fn a_term_on_an_edge_does_not_branch() {
    let rules = "rule r: phi(%v): i1 => trunc(phi(if(%v, 1, 0): i32))";
    let module = "define i1 @f(i1 %c) {
          entry:
            br label %next
          next:
            %p = phi i1 [ %c, %entry ]
            ret i1 %p
        }";
    assert_snapshot!(obstacle(rules, module), @"it matches, but a term on the edge of a phi cannot branch");
}

#[test]
fn a_loop_takes_the_promise_to_finish_from_the_callers() {
    let rules = "urem(%a, %b) => loop(%r = %a, if(icmp[ult](%r, %b), %r, again(sub(%r, %b))))";
    let module = "define i32 @f(i32 %a, i32 %b) mustprogress willreturn speculatable {
            %r = urem i32 %a, %b
            ret i32 %r
        }
        define i32 @g(i32 %a) mustprogress willreturn {
            %r = call i32 @f(i32 %a, i32 3) willreturn
            ret i32 %r
        }";
    assert_snapshot!(run(rules, module), @r"
    define i32 @f(i32 %a, i32 %b) {
      br label %1
    1:
      %r = phi i32 [ %a, %0 ], [ %4, %3 ]
      %2 = icmp ult i32 %r, %b
      br i1 %2, label %5, label %3
    3:
      %4 = sub i32 %r, %b
      br label %1
    5:
      ret i32 %r
    }
    define i32 @g(i32 %a) {
      %r = call i32 @f(i32 %a, i32 3)
      ret i32 %r
    }
    ");
}

#[test]
fn only_the_arm_that_returns_loses_noreturn() {
    let rules = "@check(%c, %d) => if(%c, (@abort(); unreachable)); if(%d, (@report(); ret 0))";
    let module = "declare void @check(i1, i1)
        declare void @abort() noreturn
        declare void @report() noreturn
        define noundef i32 @f(i32 returned %x, i1 %c, i1 %d) {
            call void @check(i1 %c, i1 %d)
            ret i32 %x
        }";
    assert_snapshot!(run(rules, module), @r"
    declare void @abort() #0
    declare void @report()
    define noundef i32 @f(i32 %x, i1 %c, i1 %d) {
      br i1 %c, label %1, label %2
    1:
      call void @abort()
      unreachable
    2:
      br i1 %d, label %3, label %4
    3:
      call void @report()
      ret i32 0
    4:
      ret i32 %x
    }
    ");
}

#[test]
fn a_load_in_a_loop_that_writes_keeps_no_promise() {
    let rules = "rule retry once: load(%p): i32 => loop((%v = load(%p): i32; if(icmp[ne](%v, 0), %v, (store(1: i32, %p); again()))))";
    let module = "define i32 @f(ptr %p) {
            %v = load i32, ptr %p, align 4, !range !0, !invariant.load !1, !nontemporal !2
            ret i32 %v
        }
        !0 = !{i32 0, i32 9}
        !1 = !{}
        !2 = !{i32 1}";
    assert_snapshot!(run_once(rules, module), @r"
    define i32 @f(ptr %p) {
      br label %1
    1:
      %v = load i32, ptr %p, align 4, !nontemporal !0
      %2 = icmp ne i32 %v, 0
      br i1 %2, label %4, label %3
    3:
      store i32 1, ptr %p, align 4
      br label %1
    4:
      ret i32 %v
    }
    ");
}

#[test]
fn an_address_that_a_loop_advances_has_the_alignment_of_its_stride() {
    let rules = "@fill(%p, %end, Step) => loop(%q = %p, %i = 0: i64, if(icmp[ne](%q, %end), (
        store(0: i32, %q); store(1: i32, getelementptr[type = i8](%p, %i));
        again(getelementptr[type = i8](%q, Step), add(%i, 8)))))";
    let module = "declare void @fill(ptr, ptr, i64)
        define void @f(ptr align 16 %p, ptr %end) {
            call void @fill(ptr %p, ptr %end, i64 2)
            ret void
        }";
    assert_snapshot!(run(rules, module), @r"
    define void @f(ptr align 16 %p, ptr %end) {
      br label %1
    1:
      %2 = phi ptr [ %p, %0 ], [ %7, %5 ]
      %3 = phi i64 [ 0, %0 ], [ %8, %5 ]
      %4 = icmp ne ptr %2, %end
      br i1 %4, label %5, label %9
    5:
      store i32 0, ptr %2, align 2
      %6 = getelementptr i8, ptr %p, i64 %3
      store i32 1, ptr %6, align 8
      %7 = getelementptr i8, ptr %2, i64 2
      %8 = add i64 %3, 8
      br label %1
    9:
      ret void
    }
    ");
}

#[test]
fn a_split_block_can_be_cut_off_afterwards() {
    let rules = "@div(%a: i32, %b) => if(icmp[eq](%b, 0), 0, udiv(%a, %b))\n@flag() => false\nbr | icmp => constant_fold";
    let module = "declare i32 @div(i32, i32)
        declare i1 @flag()
        define i32 @f(i32 %x) {
          entry:
            %c = call i1 @flag()
            br i1 %c, label %dead, label %live
          dead:
            %a = call i32 @div(i32 %x, i32 %x)
            %b = add i32 %a, 1
            ret i32 %b
          live:
            %d = call i32 @div(i32 %x, i32 3)
            ret i32 %d
        }";
    assert_snapshot!(run(rules, module), @r"
    define i32 @f(i32 %x) {
    entry:
      br label %live
    live:
      br label %0
    0:
      %1 = udiv i32 %x, 3
      br label %2
    2:
      %d = phi i32 [ %1, %0 ]
      ret i32 %d
    }
    ");
}

#[test]
fn a_variable_is_described_on_its_own_side_of_a_branch() {
    let rules = "@div(%a: i32, %b) => if(icmp[eq](%b, 0), 0, udiv(%a, %b))";
    let module = r#"declare void @llvm.dbg.value(metadata, metadata, metadata)
        declare i32 @div(i32, i32)
        define i32 @f(i32 %x) !dbg !3 {
            call void @llvm.dbg.value(metadata i32 %x, metadata !5, metadata !DIExpression()), !dbg !6
            %a = call i32 @div(i32 %x, i32 %x), !dbg !6
            call void @llvm.dbg.value(metadata i32 %a, metadata !5, metadata !DIExpression()), !dbg !6
            %b = call i32 @div(i32 %a, i32 %x), !dbg !6
            call void @llvm.dbg.value(metadata i32 %b, metadata !5, metadata !DIExpression()), !dbg !6
            ret i32 %b, !dbg !6
        }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
        !1 = !DIFile(filename: "f.c", directory: "")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
        !4 = !DISubroutineType(types: !{})
        !5 = !DILocalVariable(name: "v", scope: !3)
        !6 = !DILocation(line: 2, scope: !3)"#;
    let output = run(rules, module);
    let words = output.split(|c: char| !c.is_alphanumeric());
    let order: Vec<_> = words.filter(|word| ["value", "icmp", "phi"].contains(word)).collect();
    assert_eq!(order, ["value", "icmp", "phi", "value", "icmp", "phi", "value"]);
}

/// Each root waits for the one before it, so the longer half of the block is the one that moves.
#[test]
fn roots_that_come_from_first_to_last_split_a_block_as_others_do() {
    let calls: String = (0..9).map(|it| format!("%v{} = call i32 @g(i32 %v{it})\n", it + 1)).collect();
    let module = format!("declare i32 @g(i32)\ndefine i32 @f(i32 %v0) {{\n{calls}ret i32 %v9\n}}");
    let term = "if(icmp[eq](%a, 0), 1, udiv(7, %a))";
    let forwards = run(&format!("@g(%a) where !is(%a, @g(_)) => {term}"), &module);
    assert_eq!(forwards, run(&format!("@g(%a) => {term}"), &module));
}
