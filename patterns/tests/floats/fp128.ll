; Arithmetic in `fp128` is refused. A change of sign is none.
; TEST: --patterns floats.pat --set has_fp128_math=false

define fp128 @sum(fp128 %x) {
  %r = fadd fp128 %x, %x
  ret fp128 %r
}

define i32 @whole(fp128 %x) {
  %r = fptosi fp128 %x to i32
  ret i32 %r
}

define fp128 @magnitude(fp128 %x) {
  %r = call fp128 @llvm.fabs(fp128 %x)
  ret fp128 %r
}
