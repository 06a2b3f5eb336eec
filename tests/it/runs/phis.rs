//! `phi(M)`.

use insta::assert_snapshot;

use super::{obstacle, run};

#[test]
fn entries_may_differ_in_the_types_below_them() {
    let rules = "phi(zext(%v: (i8 | i16))): i64 => zext(phi(zext(%v): i32))";
    let module = "define i64 @f(i1 %c, i8 %a, i16 %b) {
          entry:
            %x = zext i8 %a to i64
            br i1 %c, label %other, label %join
          other:
            %y = zext i16 %b to i64
            br label %join
          join:
            %r = phi i64 [ %x, %entry ], [ %y, %other ]
            ret i64 %r
        }";
    assert_snapshot!(run(rules, module), @r"
    define i64 @f(i1 %c, i8 %a, i16 %b) {
    entry:
      %0 = zext i8 %a to i32
      br i1 %c, label %other, label %join
    other:
      %1 = zext i16 %b to i32
      br label %join
    join:
      %2 = phi i32 [ %0, %entry ], [ %1, %other ]
      %r = zext i32 %2 to i64
      ret i64 %r
    }
    ");
}

#[test]
fn a_phi_of_entries_that_differ_in_type_is_passed_over() {
    let rules = "rule r: phi(zext(%v)) => zext(phi(%v))";
    let module = "define i64 @f(i1 %c, i8 %a, i16 %b) {
          entry:
            %x = zext i8 %a to i64
            br i1 %c, label %other, label %join
          other:
            %y = zext i16 %b to i64
            br label %join
          join:
            %r = phi i64 [ %x, %entry ], [ %y, %other ]
            ret i64 %r
        }";
    assert_snapshot!(obstacle(rules, module), @"it matches, but the entries of its phi would differ in type");
}

#[test]
fn loads_sink_through_a_phi_with_the_least_alignment() {
    let rules = "phi(load(%p)) => load(phi(%p))";
    let module = "define i32 @f(i1 %c, ptr %p, ptr %q) {
          entry:
            %x = load i32, ptr %p, align 16
            br i1 %c, label %other, label %join
          other:
            %y = load i32, ptr %q, align 2
            br label %join
          join:
            %r = phi i32 [ %x, %entry ], [ %y, %other ]
            ret i32 %r
        }";
    assert_snapshot!(run(rules, module), @r"
    define i32 @f(i1 %c, ptr %p, ptr %q) {
    entry:
      br i1 %c, label %other, label %join
    other:
      br label %join
    join:
      %0 = phi ptr [ %p, %entry ], [ %q, %other ]
      %r = load i32, ptr %0, align 2
      ret i32 %r
    }
    ");
}

#[test]
fn loads_do_not_sink_past_a_write() {
    let rules = "rule r: phi(load(%p)) => load(phi(%p))";
    let module = "define i32 @f(i1 %c, ptr %p, ptr %q) {
          entry:
            %x = load i32, ptr %p, align 16
            br i1 %c, label %other, label %join
          other:
            %y = load i32, ptr %q, align 2
            store i32 0, ptr %q
            br label %join
          join:
            %r = phi i32 [ %x, %entry ], [ %y, %other ]
            ret i32 %r
        }";
    assert_snapshot!(obstacle(rules, module), @"it matches, but something may interfere between the root and an instruction that it looks through");
}
