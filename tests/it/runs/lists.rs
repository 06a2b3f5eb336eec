//! Lists of operands, statements and parts.

use insta::assert_snapshot;

use super::run;

#[test]
fn a_struct_is_assembled_from_values_of_several_types() {
    let rules = "@pair(..%all) => assemble(%v for %v in %all)";
    let module = "declare { i8, ptr } @pair(i8, ptr)
        define { i8, ptr } @f(i8 %a, ptr %p) {
            %r = call { i8, ptr } @pair(i8 %a, ptr %p)
            ret { i8, ptr } %r
        }";
    assert_snapshot!(run(rules, module), @r"
    define { i8, ptr } @f(i8 %a, ptr %p) {
      %1 = insertvalue { i8, ptr } poison, i8 %a, 0
      %r = insertvalue { i8, ptr } %1, ptr %p, 1
      ret { i8, ptr } %r
    }
    ");
}

#[test]
fn constants_assemble_to_a_constant() {
    let rules = "@squares(): <N x i16> => assemble({k * k} for k in range(0, N))";
    let module = "declare <4 x i16> @squares()
        define <4 x i16> @f() {
            %r = call <4 x i16> @squares()
            ret <4 x i16> %r
        }";
    assert_snapshot!(run(rules, module), @r"
    define <4 x i16> @f() {
      ret <4 x i16> <i16 0, i16 1, i16 4, i16 9>
    }
    ");
}

#[test]
fn an_empty_list_of_statements_removes_the_root() {
    let rules = "@each(..%all) => ..(@one(k: i32, %v) for (k, %v) in %all)";
    let module = "declare void @each(...)
        define void @f(i32 %a, i32 %b) {
            call void (...) @each()
            call void (...) @each(i32 %a, i32 %b)
            ret void
        }";
    assert_snapshot!(run(rules, module), @r"
    define void @f(i32 %a, i32 %b) {
      call void @one(i32 0, i32 %a)
      call void @one(i32 1, i32 %b)
      ret void
    }
    declare void @one(i32, i32)
    ");
}

#[test]
fn a_guard_counts_and_inspects_a_list() {
    let rules = "@sum(..%all) where length(%all) == 2 => fold(add, (%v for %v in %all))";
    let module = "declare i32 @sum(...)
        define i32 @f(i32 %a, i32 %b) {
            %x = call i32 (...) @sum(i32 %a, i32 %b)
            %y = call i32 (...) @sum(i32 %x, i32 %a, i32 %b)
            ret i32 %y
        }";
    assert_snapshot!(run(rules, module), @r"
    declare i32 @sum(...)
    define i32 @f(i32 %a, i32 %b) {
      %x = add i32 %a, %b
      %y = call i32 (...) @sum(i32 %x, i32 %a, i32 %b)
      ret i32 %y
    }
    ");
}

#[test]
fn the_fields_of_a_struct_have_the_offsets_of_the_layout() {
    let rules = "@where(_: T) => @at(..({offset(T, k)}: i32 for k in range(0, 3)), {size(T)}: i32)";
    let module = r#"target datalayout = "i64:64"
        declare void @where({ i8, i64, i16 })
        define void @f() {
            call void @where({ i8, i64, i16 } zeroinitializer)
            ret void
        }"#;
    assert_snapshot!(run(rules, module), @r"
    define void @f() {
      call void @at(i32 0, i32 8, i32 16, i32 24)
      ret void
    }
    declare void @at(i32, i32, i32, i32)
    ");
}

#[test]
fn the_type_of_a_built_value_names_a_function() {
    let rules = "@show(%v) => %lane = extractelement(%v, 0); @show.{type(%lane)}(%lane)";
    let module = "declare void @show(<2 x float>)
        define void @f(<2 x float> %v) {
            call void @show(<2 x float> %v)
            ret void
        }";
    assert_snapshot!(run(rules, module), @r"
    define void @f(<2 x float> %v) {
      %1 = extractelement <2 x float> %v, i32 0
      call void @show.f32(float %1)
      ret void
    }
    declare void @show.f32(float)
    ");
}
