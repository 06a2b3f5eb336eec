; Advice goes, and a question gets the answer that promises least.
; TEST: --patterns memory.pat --set has_hints=false

define void @fetch(ptr %a) {
  call void @llvm.prefetch(ptr %a, i32 0, i32 3, i32 1)
  ret void
}

define i32 @likely(i32 %a) {
  %r = call i32 @llvm.expect(i32 %a, i32 1)
  ret i32 %r
}

define i1 @known(i32 %a) {
  %r = call i1 @llvm.is.constant(i32 %a)
  ret i1 %r
}

define i64 @room(ptr %a) {
  %r = call i64 @llvm.objectsize(ptr %a, i1 false, i1 true, i1 false)
  ret i64 %r
}
