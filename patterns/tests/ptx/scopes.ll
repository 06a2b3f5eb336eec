; Another target's scope becomes its counterpart, and one that the GPU lacks the next wider one.
; TEST: --patterns ptx.pat --set sm=80
; TEST: --patterns ptx.pat --set sm=90

define void @scopes(ptr addrspace(1) %p) {
  %a = load atomic i32, ptr addrspace(1) %p syncscope("singlethread") monotonic, align 4
  store atomic i32 %a, ptr addrspace(1) %p syncscope("cluster") release, align 4
  %b = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("agent-one-as") monotonic
  %c = cmpxchg ptr addrspace(1) %p, i32 %b, i32 0 syncscope("all_svm_devices") acquire monotonic
  fence syncscope("workgroup") release
  ret void
}
