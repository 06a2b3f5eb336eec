; A count becomes part of the type, and what does nothing goes.
; TEST: --patterns spirv.pat

define ptr @slot() {
  %r = alloca i32, i8 200
  ret ptr %r
}

define void @empty(ptr %p, ptr %q) {
  call void @llvm.memcpy(ptr %p, ptr %q, i64 0, i1 false)
  call void @llvm.memset(ptr %p, i8 1, i64 0, i1 false)
  call void @llvm.prefetch(ptr %p, i32 0, i32 3, i32 1)
  ret void
}

define void @inline(ptr %a, ptr %b) {
  call void @llvm.memcpy.inline(ptr %a, ptr %b, i64 12, i1 false)
  ret void
}
