; What crosses the border of the module cannot change its type.
; TEST: --patterns types.pat --set has_bfloat=false --set has_odd_vectors=false --set has_odd_widths=false

define void @narrow(ptr %p) {
  %x = call bfloat @source()
  store bfloat %x, ptr %p
  ret void
}

declare bfloat @source()

define <5 x i8> @five(ptr %p) {
  %r = call <5 x i8> @lanes()
  ret <5 x i8> %r
}

declare <5 x i8> @lanes()

define i24 @fixed(i24 %a, i24 %b) {
  %r = call i24 @llvm.smul.fix(i24 %a, i24 %b, i32 2)
  ret i24 %r
}
