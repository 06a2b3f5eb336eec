; Elementary functions become AIR's, a lane at a time.
; TEST: --patterns metal.pat

define <2 x float> @sine(<2 x float> %x) {
  %r = call <2 x float> @llvm.sin(<2 x float> %x)
  ret <2 x float> %r
}

define half @power(half %x, half %y) {
  %r = call half @llvm.pow(half %x, half %y)
  ret half %r
}

define i32 @nearest(bfloat %x) {
  %r = call i32 @llvm.lround(bfloat %x)
  ret i32 %r
}
