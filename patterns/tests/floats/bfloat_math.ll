; The math of `bfloat` works in `float`.
; TEST: --patterns floats.pat --set "missing_bfloat_math=*"

define bfloat @fused(bfloat %x, bfloat %y, bfloat %z) {
  %r = call bfloat @llvm.fmuladd(bfloat %x, bfloat %y, bfloat %z)
  ret bfloat %r
}

define <2 x bfloat> @root(<2 x bfloat> %x) {
  %r = call <2 x bfloat> @llvm.sqrt(<2 x bfloat> %x)
  ret <2 x bfloat> %r
}

define bfloat @least(bfloat %x, bfloat %y) {
  %r = call bfloat @llvm.minnum(bfloat %x, bfloat %y)
  ret bfloat %r
}

define bfloat @power(bfloat %x, bfloat %y) {
  %r = call bfloat @llvm.pow(bfloat %x, bfloat %y)
  ret bfloat %r
}

define bfloat @remainder(bfloat %x, bfloat %y) {
  %r = frem bfloat %x, %y
  ret bfloat %r
}

define i32 @nearest(bfloat %x) {
  %r = call i32 @llvm.lround(bfloat %x)
  ret i32 %r
}

define bfloat @scale(bfloat %x, i32 %n) {
  %r = call bfloat @llvm.ldexp(bfloat %x, i32 %n)
  ret bfloat %r
}

define {bfloat, i32} @split(bfloat %x) {
  %r = call {bfloat, i32} @llvm.frexp(bfloat %x)
  ret {bfloat, i32} %r
}
