# AMD GPUs, by way of LLVM's AMDGPU back end.

stage amdgpu

# LLVM 19 refuses a kill called by `callbr`; llc 22 aborts on one in a loop and loses one beside a phi.
# A killed lane runs nothing more, so only the default block is needed.
# https://github.com/llvm/llvm-project/pull/133907
rule plain_kill: callbr @llvm.amdgcn.kill(%keep) to ^next [_] => @llvm.amdgcn.kill(%keep); br ^next

# A stack slot must be in address space 5. Its lifetime markers follow it there.
# https://github.com/llvm/llvm-project/issues/116133
rule private_stack: alloca: ptr addrspace(A) where A != 5 => addrspacecast(alloca: ptr addrspace(5))
