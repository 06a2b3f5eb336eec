; Only the update that the device lacks becomes a loop.
; TEST: --patterns atomics.pat --set has_rare_updates=false

define i32 @count(ptr %p) {
  %limit = atomicrmw add ptr %p, i32 1 monotonic
  %r = atomicrmw uinc_wrap ptr %p, i32 %limit release
  ret i32 %r
}
