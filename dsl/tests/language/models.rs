//! Which functions a `model` describes.

use gpufix_dsl::Type;
use insta::assert_snapshot;

use crate::{check, compile, compile_with, headlines};

const ADD: &str = "model @v.{T}(%a: T, %b: T) = add(%a, %b)";

#[test]
fn a_model_describes_the_names_and_types_that_it_spells() {
    let set = compile(ADD);
    let describes = |name, result, parameters: &[&str]| {
        let parameters: Vec<_> = parameters.iter().map(|it| Type::named(it).unwrap()).collect();
        set.rules[0].describes(name, &Type::named(result).unwrap(), &parameters)
    };
    assert!(describes("v.i32", "i32", &["i32", "i32"]));
    assert!(!describes("v.max.i32", "i32", &["i32", "i32"]));
    assert!(!describes("v.i32", "i64", &["i64", "i64"]));
    assert!(!describes("v.i32", "void", &["i32", "i32"]));
    assert!(!describes("v.i32", "i32", &["i32"]));
    assert!(!describes("v.f32", "float", &["float", "float"]));
}

#[test]
fn a_call_gets_its_types_only_from_a_model_that_spells_it() {
    let with = |rule: &str| headlines(&format!("{ADD}\n{rule}"));
    assert_eq!(
        with("@v.i32(_: ptr, _: i32) => erase"),
        ["error: mismatched types: expected `ptr`, found `i32`"]
    );
    assert_eq!(with("@v.store.i32(_: ptr, _: i32) => erase"), [""; 0]);
    assert_eq!(with("@v.*(_: ptr, _: i32) => erase"), [""; 0]);
}

#[test]
fn two_models_of_one_function() {
    assert_snapshot!(check(&format!("{ADD}\nmodel @v.v8i16(%a, %b) = sub(%a, %b)")), @r"
    error: `@v.v8i16` has two models
     --> test.pat:2:7
      |
    1 | model @v.{T}(%a: T, %b: T) = add(%a, %b)
      |       -------------------- this spells it too, at the same types
    2 | model @v.v8i16(%a, %b) = sub(%a, %b)
      |       ^^^^^^^^^^^^^^^^
      |
      = help: remove one, or give them different names or types
    ");
}

#[test]
fn two_rows_can_spell_one_function() {
    let rows = "model for op in (add, sub): @f(%a: i8, %b) = op(%a, %b)";
    assert_eq!(headlines(rows), ["error: `@f` has two models"]);
}

#[test]
fn models_that_do_not_clash() {
    for other in [
        ADD,
        "model @v.sub.{T}(%a: T, %b: T) = sub(%a, %b)",
        "model @v.{T}(%a: T, %b: T) = fadd(%a, %b)",
        "model @v.{T}(%a: T) = sub(0, %a)",
        "model @f(%a: i8) = %a\nmodel @f(%a: i16) = %a",
    ] {
        assert_eq!(headlines(&format!("{ADD}\n{other}")), [""; 0], "{other}");
    }
}

#[test]
fn the_guards_of_imports_can_keep_models_apart() {
    let files = [("a.pat", ADD), ("b.pat", "model @v.{T}(%a: T, %b: T) = sub(%a, %b)")];
    let compiles = |a: &str, b: &str| {
        let text = format!("fact new = true\nimport \"a.pat\" where {a}\nimport \"b.pat\" where {b}");
        compile_with(&text, &files).is_ok()
    };
    assert!(compiles("new", "!new"));
    assert!(compiles("new", "can_throw"));
    assert!(!compiles("new", "new"));
    assert!(!compiles("true", "new"));
}
