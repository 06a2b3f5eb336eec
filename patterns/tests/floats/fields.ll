; Scaling, splitting and classifying work on the fields of the number.
; TEST: --patterns floats.pat --set "missing_math=ldexp frexp is.fpclass"

define float @scale(float %x, i32 %n) {
  %r = call float @llvm.ldexp(float %x, i32 %n)
  ret float %r
}

define {half, i32} @split(half %x) {
  %r = call {half, i32} @llvm.frexp(half %x)
  ret {half, i32} %r
}

define i1 @infinite(double %x) {
  %r = call i1 @llvm.is.fpclass(double %x, i32 516)
  ret i1 %r
}
