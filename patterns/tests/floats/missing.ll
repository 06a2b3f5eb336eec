; An operation that the device lacks is spelt out. One that it has stays.
; TEST: --patterns floats.pat --set "missing_math=copysign roundeven lround fmuladd exp10 sincos modf minimumnum canonicalize" --set missing_vector_math=powi

define half @sign(half %x, half %y) {
  %r = call half @llvm.copysign(half %x, half %y)
  ret half %r
}

define float @even(float %x) {
  %r = call float @llvm.roundeven(float %x)
  ret float %r
}

define i32 @nearest(float %x) {
  %r = call i32 @llvm.lround(float %x)
  ret i32 %r
}

define float @fused(float %x, float %y, float %z) {
  %r = call float @llvm.fmuladd(float %x, float %y, float %z)
  ret float %r
}

define double @ten(double %x) {
  %r = call double @llvm.exp10(double %x)
  ret double %r
}

define {float, float} @both(float %x) {
  %r = call {float, float} @llvm.sincos(float %x)
  ret {float, float} %r
}

define {float, float} @parts(float %x) {
  %r = call {float, float} @llvm.modf(float %x)
  ret {float, float} %r
}

define <2 x float> @least(<2 x float> %x, <2 x float> %y) {
  %r = call <2 x float> @llvm.minimumnum(<2 x float> %x, <2 x float> %y)
  ret <2 x float> %r
}

define half @canonical(half %x) {
  %r = call half @llvm.canonicalize(half %x)
  ret half %r
}

define <2 x float> @lanes(<2 x float> %x, i32 %n) {
  %r = call <2 x float> @llvm.powi(<2 x float> %x, i32 %n)
  ret <2 x float> %r
}

define float @kept(float %x) {
  %r = call float @llvm.nearbyint(float %x)
  ret float %r
}
