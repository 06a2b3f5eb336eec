//! Messages about types and guards.

use insta::assert_snapshot;

use crate::check;

#[test]
fn mismatch_in_a_match() {
    assert_snapshot!(check("add(%x: i32, %y: i64) => %x"), @r"
    error: mismatched types: expected `i32`, found `i64`
     --> test.pat:1:14
      |
    1 | add(%x: i32, %y: i64) => %x
      |              ^^
    ");
}

#[test]
fn mismatch_in_a_term() {
    assert_snapshot!(check("sub(%a: i32, %b) => fadd(%a, %b)"), @r"
    error: mismatched types: expected a floating-point value, found `i32`
     --> test.pat:1:5
      |
    1 | sub(%a: i32, %b) => fadd(%a, %b)
      |     ^^              ------------ needed by this term
    ");
}

#[test]
fn mismatch_with_the_root() {
    assert_snapshot!(check("store(%v, _) => %v"), @r"
    error: mismatched types: expected `void`, found a value
     --> test.pat:1:7
      |
    1 | store(%v, _) => %v
      |       ^^
    ");
}

#[test]
fn mismatch_with_a_model() {
    assert_snapshot!(check("model @f(%a: i32) = %a\n@f(%x: float) => %x"), @r"
    error: mismatched types: expected `i32`, found `float`
     --> test.pat:2:4
      |
    2 | @f(%x: float) => %x
      |    ^^
    ");
}

#[test]
fn constant_that_does_not_fit() {
    assert_snapshot!(check("add(%x: i8, 300) => %x"), @r"
    error: mismatched types: `300` does not fit in `i8`
     --> test.pat:1:13
      |
    1 | add(%x: i8, 300) => %x
      |             ^^^
    ");
}

#[test]
fn float_in_hexadecimal() {
    assert_snapshot!(check("fmul(%x: double, 0x3FF0000000000000) => %x"), @r"
    error: a floating-point constant is written in decimal
     --> test.pat:1:18
      |
    1 | fmul(%x: double, 0x3FF0000000000000) => %x
      |                  ^^^^^^^^^^^^^^^^^^
      |
      = help: to build one from its bits, write `bitcast(0x3F800000: i32)`
    ");
}

#[test]
fn impossible_cast() {
    assert_snapshot!(check("zext(%x: i64): i32 => trunc(%x)"), @r"
    error: mismatched types: this cannot cast `i64` to `i32`
     --> test.pat:1:1
      |
    1 | zext(%x: i64): i32 => trunc(%x)
      | ^^^^^^^^^^^^^
    ");
}

#[test]
fn missing_field() {
    assert_snapshot!(check("extractvalue[indices = 2](%a: [2 x i8]) => 0"), @r"
    error: mismatched types: expected a type that has this part, found `[2 x i8]`
     --> test.pat:1:27
      |
    1 | extractvalue[indices = 2](%a: [2 x i8]) => 0
      |                           ^^
    ");
}

#[test]
fn type_that_cannot_be_inferred() {
    assert_snapshot!(check("freeze(%x) => trunc(zext(%x))"), @r"
    error: cannot infer the type of this
     --> test.pat:1:21
      |
    1 | freeze(%x) => trunc(zext(%x))
      |                     ^^^^^^^^
      |
      = help: write it after a colon, as in `zext(%x): i64`
    ");
}

#[test]
fn mangled_type() {
    assert_snapshot!(check("fneg(%x: f32) => %x"), @r"
    error: unknown type `f32`
     --> test.pat:1:10
      |
    1 | fneg(%x: f32) => %x
      |          ^^^
      |
      = help: did you mean `float`?
    ");
}

#[test]
fn unknown_type() {
    assert_snapshot!(check("add(%x: int, 0) => %x"), @r"
    error: unknown type `int`
     --> test.pat:1:9
      |
    1 | add(%x: int, 0) => %x
      |         ^^^
      |
      = help: types are spelt as in LLVM IR, and a variable starts with a capital
    ");
}

#[test]
fn impossible_type() {
    assert_snapshot!(check("freeze(%x: <0 x i8>) => %x"), @r"
    error: there is no such type
     --> test.pat:1:12
      |
    1 | freeze(%x: <0 x i8>) => %x
      |            ^^^^^^^^
    ");
}

#[test]
fn misspelt_fact() {
    assert_snapshot!(check("freeze(%x) where can_thow => %x"), @r"
    error: unknown fact `can_thow`
     --> test.pat:1:18
      |
    1 | freeze(%x) where can_thow => %x
      |                  ^^^^^^^^
      |
      = help: did you mean `can_throw`?
    ");
}

#[test]
fn undeclared_fact() {
    assert_snapshot!(check("freeze(%x) where wave == 64 => %x"), @r"
    error: unknown fact `wave`
     --> test.pat:1:18
      |
    1 | freeze(%x) where wave == 64 => %x
      |                  ^^^^
      |
      = help: declare it, as in `fact wave = 0`
    ");
}

#[test]
fn string_without_quotes() {
    assert_snapshot!(check("freeze(%x) where arch == nvptx64 => %x"), @r#"
    error: unknown name `nvptx64`
     --> test.pat:1:26
      |
    1 | freeze(%x) where arch == nvptx64 => %x
      |                          ^^^^^^^
      |
      = help: a string stands in quotes: `"nvptx64"`
    "#);
}

#[test]
fn unknown_function() {
    assert_snapshot!(check("freeze(%x: T) where bit(T) < 8 => %x"), @r"
    error: unknown function `bit`
     --> test.pat:1:21
      |
    1 | freeze(%x: T) where bit(T) < 8 => %x
      |                     ^^^
      |
      = help: did you mean `bits`?
    ");
}

#[test]
fn function_with_too_many_arguments() {
    assert_snapshot!(check("freeze(%x: T) where bits(T, T) < 8 => %x"), @r"
    error: `bits` takes 1 operand, not 2
     --> test.pat:1:21
      |
    1 | freeze(%x: T) where bits(T, T) < 8 => %x
      |                     ^^^^^^^^^^
    ");
}

#[test]
fn search_with_too_few_arguments() {
    assert_snapshot!(check("freeze(%x) where is(undef) => %x"), @r"
    error: `is` takes 2 operands, not 1
     --> test.pat:1:18
      |
    1 | freeze(%x) where is(undef) => %x
      |                  ^^^^^^^^^
    ");
}

#[test]
fn word_for_a_value() {
    assert_snapshot!(check("freeze(%x) where constant(x) => %x"), @r"
    error: expected the name of a matched value, such as `%x`
     --> test.pat:1:27
      |
    1 | freeze(%x) where constant(x) => %x
      |                           ^
    ");
}

#[test]
fn number_as_a_condition() {
    assert_snapshot!(check("freeze(%x) where module_flag(\"a\") => %x"), @r#"
    error: expected `true` or `false`, found an integer
     --> test.pat:1:18
      |
    1 | freeze(%x) where module_flag("a") => %x
      |                  ^^^^^^^^^^^^^^^^
    "#);
}

#[test]
fn value_as_a_condition() {
    assert_snapshot!(check("freeze(%x) where %x => %x"), @r"
    error: expected `true` or `false`, found a matched value
     --> test.pat:1:18
      |
    1 | freeze(%x) where %x => %x
      |                  ^^
      |
      = help: ask about it, as in `constant(%x)`, `%x == 0` or `type(%x)`
    ");
}

#[test]
fn opcode_as_a_condition() {
    assert_snapshot!(check("freeze(%x) where add(%x, _) => %x"), @r"
    error: unknown function `add`
     --> test.pat:1:18
      |
    1 | freeze(%x) where add(%x, _) => %x
      |                  ^^^
      |
      = help: ask for a match with `is(%x, MATCH)`, `follows(MATCH)` or `count(MATCH) > 0`
    ");
}

#[test]
fn call_as_a_condition() {
    assert_snapshot!(check("freeze(%x) where @f => %x"), @r"
    error: a match is not a condition
     --> test.pat:1:18
      |
    1 | freeze(%x) where @f => %x
      |                  ^^
      |
      = help: ask for it with `is(%x, MATCH)`, `follows(MATCH)` or `count(MATCH) > 0`
    ");
}

#[test]
fn comparison_with_undef() {
    assert_snapshot!(check("freeze(%x) where %x == undef => %x"), @r"
    error: `undef` is a match, not a number
     --> test.pat:1:24
      |
    1 | freeze(%x) where %x == undef => %x
      |                        ^^^^^
      |
      = help: ask for it with `is(%x, undef)`
    ");
}

#[test]
fn comparison_with_a_register() {
    assert_snapshot!(check("level machine\nCOPY(%x) where %x == $exec => erase"), @r"
    error: a register is a match, not a number
     --> test.pat:2:22
      |
    2 | COPY(%x) where %x == $exec => erase
      |                      ^^^^^
      |
      = help: ask for it with `is(%x, $name)`
    ");
}

#[test]
fn comparison_of_a_type_and_a_number() {
    assert_snapshot!(check("freeze(%x: T) where T < 8 => %x"), @r"
    error: cannot compare a type with an integer in this way
     --> test.pat:1:21
      |
    1 | freeze(%x: T) where T < 8 => %x
      |                     ^^^^^
    ");
}

#[test]
fn naming_in_a_guard() {
    assert_snapshot!(check("freeze(%x) where %x = 1 => %x"), @r"
    error: `=` names a part of a match
     --> test.pat:1:18
      |
    1 | freeze(%x) where %x = 1 => %x
      |                  ^^^^^^
      |
      = help: to compare, write `==`
    ");
}

#[test]
fn alternatives_in_a_guard() {
    assert_snapshot!(check("freeze(%x) where can_throw | can_throw => %x"), @r"
    error: `|` is for alternatives in a match
     --> test.pat:1:18
      |
    1 | freeze(%x) where can_throw | can_throw => %x
      |                  ^^^^^^^^^^^^^^^^^^^^^
      |
      = help: in a guard, write `||`
    ");
}

#[test]
fn one_ampersand() {
    assert_snapshot!(check("freeze(%x) where can_throw & can_throw => %x"), @r"
    error: arithmetic is on integers, not on `true` or `false`
     --> test.pat:1:18
      |
    1 | freeze(%x) where can_throw & can_throw => %x
      |                  ^^^^^^^^^^^^^^^^^^^^^
      |
      = help: write `&&`
    ");
}

#[test]
fn arithmetic_on_floats() {
    assert_snapshot!(check("fdiv(%x, C) => fmul(%x, {1.0 / C})"), @r"
    error: arithmetic is on integers, not on a decimal number
     --> test.pat:1:26
      |
    1 | fdiv(%x, C) => fmul(%x, {1.0 / C})
      |                          ^^^^^^^
    ");
}

#[test]
fn negated_type() {
    assert_snapshot!(check("freeze(%x: T) where -T == T => %x"), @r"
    error: cannot negate a type
     --> test.pat:1:21
      |
    1 | freeze(%x: T) where -T == T => %x
      |                     ^^
    ");
}
