; Only the lanes that are on touch memory. Lanes that share a byte cannot be told apart.
; TEST: --patterns memory.pat --set has_masked_access=false --allow-illegal

define <2 x i32> @load(ptr %p, <2 x i1> %on, <2 x i32> %v) {
  %r = call <2 x i32> @llvm.masked.load(ptr align 8 %p, <2 x i1> %on, <2 x i32> %v)
  ret <2 x i32> %r
}

define void @scatter(<2 x ptr> %p, <2 x i1> %on, <2 x i16> %v) {
  call void @llvm.masked.scatter(<2 x i16> %v, <2 x ptr> align 1 %p, <2 x i1> %on)
  ret void
}

define void @compress(ptr %p, <2 x i1> %on, <2 x i16> %v) {
  call void @llvm.masked.compressstore(<2 x i16> %v, ptr %p, <2 x i1> %on)
  ret void
}

define void @nibbles(ptr %p, <2 x i1> %on, <2 x i4> %v) {
  call void @llvm.masked.store(<2 x i4> %v, ptr align 1 %p, <2 x i1> %on)
  ret void
}
