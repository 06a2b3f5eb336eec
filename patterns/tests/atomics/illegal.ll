; No word holds these values.
; TEST: --patterns atomics.pat --set max_atomic_bits=64

define void @refused(ptr %p) {
  %wide = atomicrmw add ptr %p, i128 1 monotonic
  store atomic i32 0, ptr %p monotonic, align 2
  ret void
}
