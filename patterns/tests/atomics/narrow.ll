; A narrow value is reached through the word that holds it, whose other bytes are kept.
; TEST: --patterns atomics.pat --set min_atomic_bits=32

define i16 @read(ptr %p) {
  %r = load atomic i16, ptr %p acquire, align 2
  ret i16 %r
}

define void @write(ptr %p, i8 %x) {
  store atomic i8 %x, ptr %p release, align 1
  ret void
}

define { i8, i1 } @exchange(ptr %p, i8 %old, i8 %new) {
  %r = cmpxchg ptr %p, i8 %old, i8 %new acq_rel acquire
  ret { i8, i1 } %r
}
