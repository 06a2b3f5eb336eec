; A reduction goes from the first lane to the last, and keeps its flags.
; TEST: --patterns vectors.pat --set has_reductions=false

define i8 @least(<3 x i8> %a) {
  %r = call i8 @llvm.vector.reduce.smin(<3 x i8> %a)
  ret i8 %r
}

define float @sum(float %a, <2 x float> %b) {
  %r = call nsz float @llvm.vector.reduce.fadd(float %a, <2 x float> %b)
  ret float %r
}
