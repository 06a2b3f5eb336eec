; A `bfloat` travels as its bits, and a callee that takes one is inlined.
; TEST: --patterns types.pat --set has_bfloat=false

define internal bfloat @negate(bfloat %x) {
  %r = fneg bfloat %x
  ret bfloat %r
}

define void @caller(ptr %p) {
  %x = load bfloat, ptr %p
  %y = call bfloat @negate(bfloat %x)
  store bfloat %y, ptr %p
  ret void
}
