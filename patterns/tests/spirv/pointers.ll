; A pointer enters and leaves an aggregate as one to bytes, or passes it by.
; TEST: --patterns spirv.pat

define void @out({ ptr, i32 } %s) {
  %p = extractvalue { ptr, i32 } %s, 0
  store i32 1, ptr %p
  ret void
}

define { ptr, i32 } @in(ptr %p) {
  %r = insertvalue { ptr, i32 } poison, ptr %p, 0
  ret { ptr, i32 } %r
}

define ptr @through(ptr %p) {
  %s = insertvalue { ptr, i32 } poison, ptr %p, 0
  %r = extractvalue { ptr, i32 } %s, 0
  ret ptr %r
}
