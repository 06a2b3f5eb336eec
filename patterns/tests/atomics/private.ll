; Memory that no other thread writes is accessed plainly. `volatile` stays.
; TEST: --patterns atomics.pat --set private_space=5 --set constant_space=4

define { i32, i1 } @own(ptr addrspace(5) %p, ptr addrspace(4) %table, ptr %shared) {
  %a = load atomic i32, ptr addrspace(4) %table syncscope("device") acquire, align 4
  store atomic volatile i32 %a, ptr addrspace(5) %p release, align 4
  %b = atomicrmw umax ptr addrspace(5) %p, i32 7 seq_cst
  %stays = atomicrmw add ptr %shared, i32 %b monotonic
  %r = cmpxchg volatile ptr addrspace(5) %p, i32 %stays, i32 1 acq_rel acquire
  ret { i32, i1 } %r
}
