; A masked pointer stays in its object, and bytes are compared as unsigned.
; TEST: --patterns memory.pat --set has_ptrmask=false --set has_memcmp=false

define ptr @round(ptr %a, i64 %b) {
  %r = call ptr @llvm.ptrmask(ptr %a, i64 %b)
  ret ptr %r
}

define i32 @compare(ptr %a, ptr %b, i64 %n) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 %n)
  ret i32 %r
}

declare i32 @memcmp(ptr, ptr, i64)
