; Sums, differences and shifts saturate without their intrinsics. Above 64 bits they stay.
; TEST: --patterns integers.pat --set has_saturation=false --set has_saturating_shift=false

define i8 @uadd(i8 %a, i8 %b) {
  %r = call i8 @llvm.uadd.sat(i8 %a, i8 %b)
  ret i8 %r
}

define <2 x i16> @usub(<2 x i16> %a, <2 x i16> %b) {
  %r = call <2 x i16> @llvm.usub.sat(<2 x i16> %a, <2 x i16> %b)
  ret <2 x i16> %r
}

define i8 @sadd(i8 %a, i8 %b) {
  %r = call i8 @llvm.sadd.sat(i8 %a, i8 %b)
  ret i8 %r
}

define i8 @ssub(i8 %a, i8 %b) {
  %r = call i8 @llvm.ssub.sat(i8 %a, i8 %b)
  ret i8 %r
}

define i32 @ushl(i32 %a, i32 %b) {
  %r = call i32 @llvm.ushl.sat(i32 %a, i32 %b)
  ret i32 %r
}

define i8 @sshl(i8 %a, i8 %b) {
  %r = call i8 @llvm.sshl.sat(i8 %a, i8 %b)
  ret i8 %r
}

define i128 @wide(i128 %a, i128 %b) {
  %r = call i128 @llvm.uadd.sat(i128 %a, i128 %b)
  ret i128 %r
}
