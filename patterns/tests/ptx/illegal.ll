; Hopper has atomics of 128 bits, but no GPU adds in fp128.
; TEST: --patterns ptx.pat --set sm=80
; TEST: --patterns ptx.pat --set sm=90

define void @exchange(ptr addrspace(1) %p) {
  %old = atomicrmw xchg ptr addrspace(1) %p, i128 0 monotonic
  ret void
}

define void @add(ptr addrspace(1) %p, fp128 %x) {
  %old = atomicrmw fadd ptr addrspace(1) %p, fp128 %x monotonic
  ret void
}
