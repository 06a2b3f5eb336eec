//! Messages about declarations, imports and `for`.

use insta::assert_snapshot;

use crate::check;

#[test]
fn unknown_level() {
    assert_snapshot!(check("level mir"), @r"
    error: unknown level `mir`
     --> test.pat:1:7
      |
    1 | level mir
      |       ^^^
      |
      = help: the levels are `llvm` and `machine`
    ");
}

#[test]
fn absent_import() {
    assert_snapshot!(check("import \"absent.pat\""), @r#"
    error: cannot find `absent.pat`
     --> test.pat:1:8
      |
    1 | import "absent.pat"
      |        ^^^^^^^^^^^^
    "#);
}

#[test]
fn import_that_looks_at_instructions() {
    assert_snapshot!(check("import \"exits.pat\" where count(ret) > 0"), @r#"
    error: the guard of an `import` sees facts, not instructions
     --> test.pat:1:32
      |
    1 | import "exits.pat" where count(ret) > 0
      |                                ^^^
    "#);
}

#[test]
fn unknown_fact_type() {
    assert_snapshot!(check("fact wave: float = 1"), @r"
    error: a fact cannot be of type `float`
     --> test.pat:1:12
      |
    1 | fact wave: float = 1
      |            ^^^^^
      |
      = help: the types are `bool`, `integer`, `version`, `string` and `type`
    ");
}

#[test]
fn fact_with_a_bad_default() {
    assert_snapshot!(check("fact wave: bool = 1"), @r"
    error: the default must be `true` or `false`
     --> test.pat:1:19
      |
    1 | fact wave: bool = 1
      |                   ^
    ");
}

#[test]
fn fact_with_a_computed_default() {
    assert_snapshot!(check("fact wave = 1 + 1"), @r"
    error: the default must be `true`, `false`, a number or a string
     --> test.pat:1:13
      |
    1 | fact wave = 1 + 1
      |             ^^^^^
    ");
}

#[test]
fn fact_twice() {
    assert_snapshot!(check("fact wave = 32\nfact wave = 64"), @r"
    error: `wave` is declared twice
     --> test.pat:2:6
      |
    1 | fact wave = 32
      |      ---- first declared here
    2 | fact wave = 64
      |      ^^^^
    ");
}

#[test]
fn fact_of_another_type() {
    assert_snapshot!(check("fact can_throw = 1"), @r"
    error: `can_throw` is already `true` or `false`
     --> test.pat:1:6
      |
    1 | fact can_throw = 1
      |      ^^^^^^^^^
      |
     ::: prelude.pat:4:6
      |
    4 | fact can_throw = false
      |      --------- declared here
    ");
}

#[test]
fn fact_named_as_a_type() {
    assert_snapshot!(check("fact half = true"), @r"
    error: `half` is already a type
     --> test.pat:1:6
      |
    1 | fact half = true
      |      ^^^^
      |
      = help: choose another name
    ");
}

#[test]
fn def_named_as_an_opcode() {
    assert_snapshot!(check("def add(%x) = %x"), @r"
    error: `add` is already an opcode
     --> test.pat:1:5
      |
    1 | def add(%x) = %x
      |     ^^^
      |
      = help: choose another name
    ");
}

#[test]
fn def_twice() {
    assert_snapshot!(check("def a = 1\ndef a = 2"), @r"
    error: `a` is declared twice
     --> test.pat:2:5
      |
    1 | def a = 1
      |     - first declared here
    2 | def a = 2
      |     ^
    ");
}

#[test]
fn def_in_terms_of_itself() {
    assert_snapshot!(check("def f(%x) = f(%x)\nfreeze(%x) => f(%x)"), @r"
    error: `f` is defined in terms of itself
     --> test.pat:1:13
      |
    1 | def f(%x) = f(%x)
      |             ^^^^^
    2 | freeze(%x) => f(%x)
      |               ----- in this use
    ");
}

#[test]
fn def_with_too_many_arguments() {
    assert_snapshot!(check("def f(%x) = %x\nfreeze(%x) => f(%x, %x)"), @r"
    error: `f` takes 1 operand, not 2
     --> test.pat:2:15
      |
    1 | def f(%x) = %x
      |     - declared here
    2 | freeze(%x) => f(%x, %x)
      |               ^^^^^^^^^
    ");
}

#[test]
fn def_with_a_mistake() {
    assert_snapshot!(check("def f(%x) = %y\nfreeze(%x) => f(%x)"), @r"
    error: `%y` is not bound by the match
     --> test.pat:1:13
      |
    1 | def f(%x) = %y
      |             ^^
    2 | freeze(%x) => f(%x)
      |               ----- in this use
      |
      = help: the match binds `%x`
    ");
}

#[test]
fn def_with_a_bad_parameter() {
    assert_snapshot!(check("def f(1) = 1\nfreeze(%x) => f(%x)"), @r"
    error: a parameter is `%x`, `%x: TYPE`, `^b` or a plain name
     --> test.pat:1:7
      |
    1 | def f(1) = 1
      |       ^
    ");
}

#[test]
fn def_with_flags() {
    assert_snapshot!(check("def f(%x) = fneg(%x)\nf[nsz](%x) => %x"), @r"
    error: `f` takes no flags or properties
     --> test.pat:2:3
      |
    2 | f[nsz](%x) => %x
      |   ^^^
    ");
}

#[test]
fn parameter_twice() {
    assert_snapshot!(check("def f(%x, %x) = %x\nfreeze(%x) => f(%x, %x)"), @r"
    error: `%x` is declared twice
     --> test.pat:1:11
      |
    1 | def f(%x, %x) = %x
      |       --  ^^
      |       |
      |       first declared here
    ");
}

#[test]
fn unused_op_with_a_mistake() {
    assert_snapshot!(check("op fail(%x) = abort(%x)"), @r"
    error: unknown operation `abort`
     --> test.pat:1:15
      |
    1 | op fail(%x) = abort(%x)
      |               ^^^^^
      |
      = help: a call is written `@abort(…)`
    ");
}

#[test]
fn op_with_other_operands() {
    assert_snapshot!(check("op throw(%x, %y) = @raise(%x, %y)\nthrow(_) => erase"), @r"
    error: every `op` item of one name must have as many operands
     --> test.pat:1:1
      |
    1 | op throw(%x, %y) = @raise(%x, %y)
      | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
    ");
}

#[test]
fn rule_twice() {
    assert_snapshot!(check("rule a: freeze(%x) => %x\nrule a: fneg(%x) => %x"), @r"
    error: `a` is declared twice
     --> test.pat:2:6
      |
    1 | rule a: freeze(%x) => %x
      |      - first declared here
    2 | rule a: fneg(%x) => %x
      |      ^
    ");
}

#[test]
fn unknown_effect() {
    assert_snapshot!(check("effects @f = readonly"), @r"
    error: unknown effect
     --> test.pat:1:14
      |
    1 | effects @f = readonly
      |              ^^^^^^^^
      |
      = help: the effects are `pure`, `allocates`, `writes(N)` and `aliases(N)`
    ");
}

#[test]
fn effect_without_a_position() {
    assert_snapshot!(check("effects @f = writes(-1)"), @r"
    error: expected the position of an argument, from 0
     --> test.pat:1:21
      |
    1 | effects @f = writes(-1)
      |                     ^^
    ");
}

#[test]
fn effects_of_no_function() {
    assert_snapshot!(check("effects f = pure"), @r"
    error: expected the name of a function, such as `@malloc`
     --> test.pat:1:9
      |
    1 | effects f = pure
      |         ^
    ");
}

#[test]
fn model_of_no_call() {
    assert_snapshot!(check("model add(%a, %b) = %a"), @r"
    error: a model is of a call with named operands, such as `@f(%a, %b)`
     --> test.pat:1:7
      |
    1 | model add(%a, %b) = %a
      |       ^^^^^^^^^^^
    ");
}

#[test]
fn negative_cost() {
    assert_snapshot!(check("cost mul = -1"), @r"
    error: a cost is a number from 0 to 4294967295
     --> test.pat:1:12
      |
    1 | cost mul = -1
      |            ^^
    ");
}

#[test]
fn unknown_list() {
    assert_snapshot!(check("def floats = (half, float)\nrule a for T in flaots: fneg(%x: T) => %x"), @r"
    error: unknown list `flaots`
     --> test.pat:2:17
      |
    2 | rule a for T in flaots: fneg(%x: T) => %x
      |                 ^^^^^^
      |
      = help: did you mean `floats`?
    ");
}

#[test]
fn computed_rows() {
    assert_snapshot!(check("rule a for N in range(1, 4): add(%x, N) => %x"), @r"
    error: the rows of a `for` cannot be computed
     --> test.pat:1:17
      |
    1 | rule a for N in range(1, 4): add(%x, N) => %x
      |                 ^^^^^^^^^^^
      |
      = help: a list is `(a, b, …)` or the name of a `def`
    ");
}

#[test]
fn no_rows() {
    assert_snapshot!(check("rule a for T in (): freeze(%x: T) => %x"), @r"
    error: this `for` has no rows
     --> test.pat:1:17
      |
    1 | rule a for T in (): freeze(%x: T) => %x
      |                 ^^
    ");
}

#[test]
fn short_row() {
    assert_snapshot!(check("rule a for (T, U) in ((i8, i16), (i32)): zext(%x: T): U => sext(%x)"), @r"
    error: the `for` has 2 names, but this row has 1
     --> test.pat:1:34
      |
    1 | rule a for (T, U) in ((i8, i16), (i32)): zext(%x: T): U => sext(%x)
      |                                  ^^^^^
    ");
}

#[test]
fn for_name_twice() {
    assert_snapshot!(check("rule a for T in (half), T in (float): fneg(%x: T) => %x"), @r"
    error: `T` is declared twice
     --> test.pat:1:25
      |
    1 | rule a for T in (half), T in (float): fneg(%x: T) => %x
      |            -            ^
      |            |
      |            first declared here
    ");
}

#[test]
fn mistake_in_one_row() {
    assert_snapshot!(check("rule a for T in (half, i8): fneg(%x: T) => %x"), @r"
    error: mismatched types: expected a floating-point value, found `i8`
     --> test.pat:1:34
      |
    1 | rule a for T in (half, i8): fneg(%x: T) => %x
      |            - with T = i8         ^^
    ");
}
