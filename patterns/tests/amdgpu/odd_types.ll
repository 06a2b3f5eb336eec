; Casts, shifts and stores of the types on which the back end aborts.
; TEST: --patterns amdgpu.pat

define i1 @bit(bfloat %x) {
  %r = fptoui bfloat %x to i1
  ret i1 %r
}

define <3 x i32> @three_lanes(<3 x i24> %v) {
  %r = zext <3 x i24> %v to <3 x i32>
  ret <3 x i32> %r
}

define fp128 @quadruple(i96 %n) {
  %r = sitofp i96 %n to fp128
  ret fp128 %r
}

define i96 @funnel(i96 %a, i96 %b, i96 %by) {
  %r = call i96 @llvm.fshl(i96 %a, i96 %b, i96 %by)
  ret i96 %r
}

define void @booleans(<4 x i32> %v, ptr addrspace(1) %out) {
  %low = trunc <4 x i32> %v to <4 x i1>
  store volatile <4 x i1> %low, ptr addrspace(1) %out, align 1
  ret void
}
