; A load or a store becomes an update with the same ordering and scope.
; TEST: --patterns atomics.pat --set has_atomic_access=false
; TEST: --patterns atomics.pat

define void @accesses(ptr %p, ptr %q) {
  %a = load atomic i32, ptr %p syncscope("device") acquire, align 4
  store atomic i32 %a, ptr %q unordered, align 4
  ret void
}
