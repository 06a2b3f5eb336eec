//! The warnings of `check`.

use insta::assert_snapshot;

use crate::check;

#[test]
fn tie() {
    assert_snapshot!(check("rule a: sub(%x, 0) => %x\nrule b: sub(0, %x) => @neg(%x)"), @r"
    warning: `b` ties with `a`: both can match one instruction
     --> test.pat:2:9
      |
    1 | rule a: sub(%x, 0) => %x
      |         ---------- this wins only because it comes first
    2 | rule b: sub(0, %x) => @neg(%x)
      |         ^^^^^^^^^^
      |
      = help: make one match more specific, or give them guards that exclude each other
    ");
}

#[test]
fn tie_between_rows() {
    assert_snapshot!(check("rule a for flag in (nsz, nnan): fadd[flag](%x, 0.0) => %x"), @r"
    warning: two rows of `a` tie: both can match one instruction
     --> test.pat:1:33
      |
    1 | rule a for flag in (nsz, nnan): fadd[flag](%x, 0.0) => %x
      |                                 ^^^^^^^^^^^^^^^^^^^
      |                                 |
      |                                 with flag = nnan
      |                                 this wins only because it comes first, with flag = nsz
      |
      = help: make one match more specific, or give them guards that exclude each other
    ");
}

#[test]
fn shadowed() {
    assert_snapshot!(check("rule a: freeze(%x) => %x\nrule b: freeze(%y) where can_throw => @f(%y)"), @r"
    warning: `b` can never fire: it is shadowed by `a`
     --> test.pat:2:9
      |
    1 | rule a: freeze(%x) => %x
      |         ---------- this matches all that it does, and wins
    2 | rule b: freeze(%y) where can_throw => @f(%y)
      |         ^^^^^^^^^^
      |
      = help: make it more specific than the other, or remove one
    ");
}

#[test]
fn shadowed_by_an_earlier_stage() {
    assert_snapshot!(check("stage one\nrule a: @llvm.sqrt(%x) => @root(%x)\nstage two\nrule b: @llvm.sqrt(%x: float) => @rootf(%x)"), @r"
    warning: `b` can never fire: it is shadowed by `a`
     --> test.pat:4:9
      |
    2 | rule a: @llvm.sqrt(%x) => @root(%x)
      |         -------------- this runs first, in stage `one`
    3 | stage two
    4 | rule b: @llvm.sqrt(%x: float) => @rootf(%x)
      |         ^^^^^^^^^^^^^^^^^^^^^
      |
      = help: to go before it, put a more specific rule under `stage one`, or load this file first
    ");
}

#[test]
fn false_guard() {
    assert_snapshot!(check("fact sm = 75\nrule a: freeze(%x) where sm < 70 && sm > 80 => %x"), @r"
    warning: `a` can never fire: its conditions cannot hold
     --> test.pat:2:9
      |
    2 | rule a: freeze(%x) where sm < 70 && sm > 80 => %x
      |         ^^^^^^^^^^
    ");
}

#[test]
fn guard_against_the_type() {
    assert_snapshot!(check("rule a: fneg(%x: T) where integer(T) => %x"), @r"
    warning: `a` can never fire: its guard holds for no type that it matches
     --> test.pat:1:9
      |
    1 | rule a: fneg(%x: T) where integer(T) => %x
      |         ^^^^^^^^^^^
    ");
}

#[test]
fn guard_against_every_row() {
    assert_snapshot!(check("rule a for T in (i8, i16): add(%x: T, _) where bits(T) > 16 => %x"), @r"
    warning: `a` can never fire: its guard is false for every row
     --> test.pat:1:1
      |
    1 | rule a for T in (i8, i16): add(%x: T, _) where bits(T) > 16 => %x
      | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
    ");
}

#[test]
fn contradictory_match() {
    assert_snapshot!(check("rule a: add(%x = mul(_, _), %x = sub(_, _)) => %x"), @r"
    warning: `a` can never fire: no instruction has all that it asks for
     --> test.pat:1:9
      |
    1 | rule a: add(%x = mul(_, _), %x = sub(_, _)) => %x
      |         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
    ");
}

#[test]
fn lanewise_of_a_scalar() {
    assert_snapshot!(check("rule a: add(_: i32, 1) => lanewise"), @r"
    warning: `a` can never fire: `lanewise` needs a vector
     --> test.pat:1:9
      |
    1 | rule a: add(_: i32, 1) => lanewise
      |         ^^^^^^^^^^^^^^
    ");
}

#[test]
fn rules_that_undo_each_other() {
    assert_snapshot!(check("rule a: mul(%x, 2) => shl(%x, 1)\nrule b: shl(%x, 1) => mul(%x, 2)"), @r"
    warning: `a` and `b` undo each other, and never stop
     --> test.pat:1:9
      |
    1 | rule a: mul(%x, 2) => shl(%x, 1)
      |         ^^^^^^^^^^
    2 | rule b: shl(%x, 1) => mul(%x, 2)
      |         ---------- then this matches
      |
      = help: put them in different stages, or write an equality with `<=>`
    ");
}

#[test]
fn rule_that_undoes_itself() {
    assert_snapshot!(check("rule flip: sub(%a, %b) => sub(%b, %a)"), @r"
    warning: `flip` matches its own result, and never stops
     --> test.pat:1:12
      |
    1 | rule flip: sub(%a, %b) => sub(%b, %a)
      |            ^^^^^^^^^^^
      |
      = help: add a guard that the result fails, or write an equality with `<=>`
    ");
}

#[test]
fn unused_fact() {
    assert_snapshot!(check("fact wave = 32"), @r"
    warning: the fact `wave` is unused
     --> test.pat:1:6
      |
    1 | fact wave = 32
      |      ^^^^
    ");
}

#[test]
fn unused_names() {
    assert_snapshot!(check("rule a: add(%x, %y: T) => %x"), @r"
    warning: `%y` is unused
     --> test.pat:1:17
      |
    1 | rule a: add(%x, %y: T) => %x
      |                 ^^
      |
      = help: if it is meant to be anything, write `_` or leave it out

    warning: `T` is unused
     --> test.pat:1:21
      |
    1 | rule a: add(%x, %y: T) => %x
      |                     ^
      |
      = help: if it is meant to be anything, write `_` or leave it out
    ");
}

#[test]
fn rules_on_symbols_tie_only_with_their_own_kind_and_scope() {
    let quiet = r#"rule a: param: i8 in fn[name = "a*"] => param[signext]
rule b: param: i8 in fn[name = "b*"] => param[zeroext]
rule c: result: i8 => result[signext]
rule d once: _(..): i8 => @launder(..)
rule e: fn[name = "a*"] => fn[cold]
rule f: fn[name = "b*"] => fn[hot]
rule g: @lane(): i32 => param[name = "lane"](@lane())"#;
    assert_snapshot!(check(quiet), @"");
    assert_snapshot!(check("rule a: fn[name = \"air.*\"] => fn[cold]\nrule b: fn[name = \"air.b*\"] => fn[hot]"), @r#"
    warning: `b` ties with `a`: both can match one `fn`
     --> test.pat:2:9
      |
    1 | rule a: fn[name = "air.*"] => fn[cold]
      |         ------------------ this wins only because it comes first
    2 | rule b: fn[name = "air.b*"] => fn[hot]
      |         ^^^^^^^^^^^^^^^^^^^
      |
      = help: make one match more specific, or give them guards that exclude each other
    "#);
}

#[test]
fn a_parameter_that_comes_back_or_is_always_taken() {
    assert_snapshot!(check("rule a: param: ptr => load(param: ptr)"), @r"
    warning: `a` matches its own result, and never stops
     --> test.pat:1:9
      |
    1 | rule a: param: ptr => load(param: ptr)
      |         ^^^^^
      |
      = help: add a guard that the result fails, or write an equality with `<=>`
    ");
    let rules = "rule a: param(%x): i8 => trunc(param(zext(%x): i32))
rule b: param(%x): i8 where can_throw => trunc(param(sext(%x): i64))";
    assert_snapshot!(check(rules), @r"
    warning: `b` can never fire: it is shadowed by `a`
     --> test.pat:2:9
      |
    1 | rule a: param(%x): i8 => trunc(param(zext(%x): i32))
      |         --------- this matches all that it does, and wins
    2 | rule b: param(%x): i8 where can_throw => trunc(param(sext(%x): i64))
      |         ^^^^^^^^^
      |
      = help: make it more specific than the other, or remove one
    ");
}

#[test]
fn a_term_on_the_wrong_side_of_a_call() {
    assert_snapshot!(check("param(%x): i8 => %x"), @r"
    error: a term uses this where it is not at hand
     --> test.pat:1:7
      |
    1 | param(%x): i8 => %x
      |       ^^
      |
      = help: what a call passes can be used only inside `param(…)`, or beside `result(…)`
    ");
    assert_snapshot!(check("result(%v): i8 => add(result, %v)"), @r"
    error: a term uses this where it is not at hand
     --> test.pat:1:8
      |
    1 | result(%v): i8 => add(result, %v)
      |        ^^
      |
      = help: what a `ret` returns can be used only inside `result(…)`
    ");
    assert_snapshot!(check("freeze(%x) => result(%x)"), @r"
    error: a `result` term needs a `param` or a `result` as the root
     --> test.pat:1:15
      |
    1 | freeze(%x) => result(%x)
      |               ^^^^^^^^^^
    ");
    assert_snapshot!(check("global in kernel => global[constant]"), @r"
    error: `global` is in no function
     --> test.pat:1:8
      |
    1 | global in kernel => global[constant]
      |        ^^^^^^^^^
    ");
}
