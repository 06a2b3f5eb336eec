; The back end multiplies out a constant power, unless that is long and the function is to be small.
; TEST: --patterns libdevice.pat

define float @fast(float %x) {
  %r = call float @llvm.powi(float %x, i32 -1000)
  ret float %r
}

define float @small(float %x) optsize {
  %stays = call float @llvm.powi(float %x, i32 20)
  %r = call float @llvm.powi(float %stays, i32 15)
  ret float %r
}

define float @smallest(float %x) minsize optsize {
  %r = call float @llvm.powi(float %x, i32 -2)
  ret float %r
}
