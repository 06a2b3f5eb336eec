; Kernels whose results ptx.pat must keep exactly. Each gets a zeroed buffer with a word for every block,
; and runs with one thread in each block.

target triple = "nvptx64-nvidia-cuda"

@arch = private addrspace(1) constant [12 x i8] c"__CUDA_ARCH\00"

define ptx_kernel void @reflect(ptr %words) {
  %arch = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(1) @arch to ptr))
  store i32 %arch, ptr %words
  ret void
}

; Each block waits for its turn, and mixes its number into a word that only the ordering protects.
define ptx_kernel void @ordered_accesses(ptr %turn) {
entry:
  %me = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  br label %wait
wait:
  %now = load atomic i32, ptr %turn acquire, align 4
  %mine = icmp eq i32 %now, %me
  br i1 %mine, label %work, label %wait
work:
  call void @mix(ptr %turn, i32 %me)
  %next = add i32 %me, 1
  store atomic i32 %next, ptr %turn release, align 4
  ret void
}

define ptx_kernel void @fences(ptr %turn) {
entry:
  %me = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  br label %wait
wait:
  %now = load atomic i32, ptr %turn monotonic, align 4
  %mine = icmp eq i32 %now, %me
  br i1 %mine, label %work, label %wait
work:
  fence syncscope("device") acquire
  call void @mix(ptr %turn, i32 %me)
  fence seq_cst
  %old = atomicrmw add ptr %turn, i32 1 monotonic
  ret void
}

; The blocks take a lock in any order, so each mixes in the same number.
define ptx_kernel void @lock(ptr %lock) {
entry:
  br label %wait
wait:
  %try = cmpxchg ptr %lock, i32 0, i32 1 acquire monotonic
  %mine = extractvalue { i32, i1 } %try, 1
  br i1 %mine, label %work, label %wait
work:
  call void @mix(ptr %lock, i32 7)
  fence release
  %old = atomicrmw xchg ptr %lock, i32 0 release
  ret void
}

define ptx_kernel void @dead_end(ptr %words) {
entry:
  %me = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %fits = icmp ult i32 %me, 100000
  br i1 %fits, label %work, label %fail
fail:
  call void @llvm.trap()
  unreachable
work:
  %word = getelementptr i32, ptr %words, i32 %me
  store i32 %me, ptr %word
  ret void
}

define internal void @mix(ptr %words, i32 %number) {
  %word = getelementptr i32, ptr %words, i32 1
  %old = load i32, ptr %word
  %shifted = mul i32 %old, 31
  %new = add i32 %shifted, %number
  store i32 %new, ptr %word
  ret void
}

declare i32 @__nvvm_reflect(ptr)
