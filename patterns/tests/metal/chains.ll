; Chains of minima or maxima take the fewest calls.
; TEST: --patterns metal.pat

define i8 @three(i8 %a, i8 %b, i8 %c) {
  %ab = call i8 @llvm.umax.i8(i8 %a, i8 %b)
  %r = call i8 @llvm.umax.i8(i8 %ab, i8 %c)
  ret i8 %r
}

; Pairing these as they stand would leave three calls.
define i32 @regrouped(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e) {
  %ab = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %cd = call i32 @llvm.smin.i32(i32 %c, i32 %d)
  %abcd = call i32 @llvm.smin.i32(i32 %ab, i32 %cd)
  %r = call i32 @llvm.smin.i32(i32 %abcd, i32 %e)
  ret i32 %r
}

; The inner call is needed anyway, so nothing is gained.
define i32 @shared(ptr %out, i32 %a, i32 %b, i32 %c) {
  %ab = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  store i32 %ab, ptr %out
  %r = call i32 @llvm.smin.i32(i32 %ab, i32 %c)
  ret i32 %r
}

define i32 @mixed_signs(i32 %a, i32 %b, i32 %c) {
  %ab = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %r = call i32 @llvm.umin.i32(i32 %ab, i32 %c)
  ret i32 %r
}

declare i8 @llvm.umax.i8(i8, i8)
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
