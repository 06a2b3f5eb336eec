; Floats and pointers travel as integers, and arithmetic on floats is a loop.
; TEST: --patterns atomics.pat --set has_typed_atomics=false

define { ptr, i1 } @pointers(ptr %p, ptr %new) {
  %a = load atomic ptr, ptr %p acquire, align 8
  store atomic ptr %a, ptr %new release, align 8
  %b = atomicrmw xchg ptr %p, ptr %new monotonic
  %r = cmpxchg weak ptr %p, ptr %b, ptr null seq_cst acquire
  ret { ptr, i1 } %r
}

define float @largest(ptr %p, float %x) {
  %r = atomicrmw fmax ptr %p, float %x syncscope("device") acq_rel
  ret float %r
}
