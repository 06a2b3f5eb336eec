; A vector that the device lacks is gone by the end.
; TEST: --patterns types.pat --set has_odd_vectors=false

define void @count(ptr %p) {
  %v = load <1 x i32>, ptr %p
  %same = bitcast <1 x i32> %v to <1 x i32>
  %n = call <1 x i32> @llvm.ctpop(<1 x i32> %same)
  %r = add <1 x i32> %n, <i32 3>
  store <1 x i32> %r, ptr %p
  ret void
}

define i8 @choose(<2 x i8> %v, i64 %k) {
  %five = shufflevector <2 x i8> %v, <2 x i8> <i8 7, i8 8>, <5 x i32> <i32 1, i32 0, i32 3, i32 poison, i32 2>
  %r = extractelement <5 x i8> %five, i64 %k
  ret i8 %r
}

define i8 @replace(i8 %x, i32 %k) {
  %v = insertelement <5 x i8> zeroinitializer, i8 %x, i32 %k
  %r = extractelement <5 x i8> %v, i32 2
  ret i8 %r
}
