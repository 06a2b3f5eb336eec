; A generic pointer is tested wherever it may be to the stack.
; TEST: --patterns ptx.pat

define ptx_kernel void @either(ptr %total, i1 %dry_run) {
  %scratch = alloca i32
  %counter = select i1 %dry_run, ptr %scratch, ptr %total
  %old = atomicrmw add ptr %counter, i32 1 monotonic
  ret void
}

define ptx_kernel void @no_stack(ptr %total) {
  %old = atomicrmw add ptr %total, i32 1 monotonic
  ret void
}

define i32 @callee(ptr %p, ptr addrspace(3) %tile) {
  %shared = addrspacecast ptr addrspace(3) %tile to ptr
  store atomic i32 0, ptr %shared release, align 4
  %r = load atomic i32, ptr %p acquire, align 4
  ret i32 %r
}

define ptx_kernel void @by_value(ptr byval(i32) %copy) {
  store atomic i32 0, ptr %copy monotonic, align 4
  ret void
}
