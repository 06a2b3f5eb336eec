; Another target's scope becomes the nearest of AMD's. AMD's own stay.
; TEST: --patterns amdgpu.pat

define void @scopes(ptr addrspace(1) %p) {
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("block") monotonic
  %pair = cmpxchg ptr addrspace(1) %p, i32 0, i32 %old syncscope("device") acq_rel acquire
  %seen = load atomic i32, ptr addrspace(1) %p syncscope("subgroup") acquire, align 4
  store atomic i32 %seen, ptr addrspace(1) %p syncscope("all_svm_devices") release, align 4
  fence syncscope("work_group") release
  fence syncscope("agent-one-as") acquire
  ret void
}
