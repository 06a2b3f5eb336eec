; The branch on a reflection goes with the other architecture's code.
; TEST: --patterns ptx.pat --set sm=75

@arch = private constant [12 x i8] c"__CUDA_ARCH\00"

define i32 @sum(i32 %x) {
entry:
  %arch = call i32 @__nvvm_reflect(ptr @arch)
  %major = udiv i32 %arch, 100
  %is_new = icmp uge i32 %major, 8
  br i1 %is_new, label %new, label %done
new:
  %sum = call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 -1)
  br label %done
done:
  %r = phi i32 [ %sum, %new ], [ %x, %entry ]
  ret i32 %r
}

declare i32 @__nvvm_reflect(ptr)
