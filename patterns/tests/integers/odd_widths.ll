; An intrinsic of an odd width is spelt out or widened. One of a usual width stays.
; TEST: --patterns integers.pat --set has_odd_intrinsics=false

define i1 @maximum(i1 %a, i1 %b) {
  %r = call i1 @llvm.umax(i1 %a, i1 %b)
  ret i1 %r
}

define i24 @leading(i24 %a) {
  %r = call i24 @llvm.ctlz(i24 %a, i1 false)
  ret i24 %r
}

define i24 @trailing(i24 %a) {
  %r = call i24 @llvm.cttz(i24 %a, i1 false)
  ret i24 %r
}

define i48 @swap(i48 %a) {
  %r = call i48 @llvm.bswap(i48 %a)
  ret i48 %r
}

define i7 @funnel(i7 %a, i7 %b, i7 %c) {
  %r = call i7 @llvm.fshl(i7 %a, i7 %b, i7 %c)
  ret i7 %r
}

define i32 @usual(i32 %a) {
  %r = call i32 @llvm.ctpop(i32 %a)
  ret i32 %r
}
