; Operands are given the types that OpenCL takes.
; TEST: --patterns spirv.pat

define float @power(float %a, i16 %b) {
  %r = call float @llvm.powi(float %a, i16 %b)
  ret float %r
}

define i24 @hint(i24 %a) {
  %r = call i24 @llvm.expect(i24 %a, i24 1)
  ret i24 %r
}
