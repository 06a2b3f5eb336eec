; Each fact switches on the expansion of one family.
; TEST: --patterns integers.pat --set has_bitreverse=false
; TEST: --patterns integers.pat --set has_three_way_compare=false
; TEST: --patterns integers.pat --set has_signed_overflow=false
; TEST: --patterns integers.pat --set has_vector_overflow=false

define i16 @reverse(i16 %a) {
  %r = call i16 @llvm.bitreverse(i16 %a)
  ret i16 %r
}

define i8 @order(i32 %a, i32 %b) {
  %r = call i8 @llvm.scmp(i32 %a, i32 %b)
  ret i8 %r
}

define { i32, i1 } @difference(i32 %a, i32 %b) {
  %r = call { i32, i1 } @llvm.ssub.with.overflow(i32 %a, i32 %b)
  ret { i32, i1 } %r
}

define { <2 x i8>, <2 x i1> } @sums(<2 x i8> %a, <2 x i8> %b) {
  %r = call { <2 x i8>, <2 x i1> } @llvm.uadd.with.overflow(<2 x i8> %a, <2 x i8> %b)
  ret { <2 x i8>, <2 x i1> } %r
}

define <2 x i16> @swaps(<2 x i16> %a) {
  %r = call <2 x i16> @llvm.bswap(<2 x i16> %a)
  ret <2 x i16> %r
}
