//! `constant_fold`.

use insta::assert_snapshot;

use super::run;

#[test]
fn constants_fold_but_faults_stay() {
    let rules = "sdiv | fadd | load | @llvm.ctpop | br => constant_fold\n@bits(%x) => @llvm.ctpop(%x)";
    let module = "@table = constant i32 5
        @variable = global i32 5
        declare i32 @bits(i32)
        declare void @use(...)
        define void @f() {
            %a = sdiv i32 6, 0
            %b = sdiv i32 6, -2
            %c = fadd float 1.0, 0.5
            %d = load i32, ptr @table
            %e = load i32, ptr @variable
            %g = call i32 @bits(i32 7)
            call void (...) @use(i32 %a, i32 %b, float %c, i32 %d, i32 %e, i32 %g)
            br i1 poison, label %x, label %x
          x:
            ret void
        }";
    assert_snapshot!(run(rules, module), @r"
    @table = constant i32 5
    @variable = global i32 5
    declare void @use(...)
    define void @f() {
      %a = sdiv i32 6, 0
      %e = load i32, ptr @variable, align 4
      call void (...) @use(i32 %a, i32 -3, float 1.500000e+00, i32 5, i32 %e, i32 3)
      br i1 poison, label %x, label %x
    x:
      ret void
    }
    ");
}
