; What the back end lacks or gets wrong goes to ROCm's library. The rest stays.
; TEST: --patterns amdgpu.pat

define <2 x half> @tangent(<2 x half> %x) {
  %r = call <2 x half> @llvm.tanh(<2 x half> %x)
  ret <2 x half> %r
}

define double @exponential(double %x) {
  %r = call double @llvm.exp(double %x)
  ret double %r
}

define bfloat @sine(bfloat %x) {
  %r = call bfloat @llvm.sin(bfloat %x)
  ret bfloat %r
}

define float @power(float %x, float %y) {
  %r = call float @llvm.pow(float %x, float %y)
  ret float %r
}

define double @integer_power(double %x, i32 %n) {
  %r = call double @llvm.powi(double %x, i32 %n)
  ret double %r
}

define float @wide_power(float %x, i64 %n) {
  %r = call float @llvm.powi(float %x, i64 %n)
  ret float %r
}

define {float, float} @both(float %x) {
  %r = call {float, float} @llvm.sincos(float %x)
  ret {float, float} %r
}

define float @kept_exponential(float %x) {
  %r = call float @llvm.exp(float %x)
  ret float %r
}

define float @kept_sine(float %x) {
  %r = call afn float @llvm.sin(float %x)
  ret float %r
}

define float @kept_cube(float %x) {
  %r = call float @llvm.powi(float %x, i32 3)
  ret float %r
}
