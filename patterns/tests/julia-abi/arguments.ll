; The ways in which a kernel takes a struct or a number. Other functions stay as they are.
; TEST: --patterns julia-abi.pat --stage by_value
; TEST: --patterns julia-abi.pat --stage by_reference
; TEST: --patterns julia-abi.pat --stage wrap_byval
; TEST: --patterns julia-abi.pat --stage kernarg

define void @k(ptr addrspace(11) byval({ i32, float }) align 8 %pair, ptr byref(i64) align 8 %count, i16 signext %n) {
  %first = load i32, ptr addrspace(11) %pair, align 8
  %length = load i64, ptr %count
  call void @helper(i32 %first, i64 %length, i16 %n)
  ret void
}

define void @helper(i32 %first, i64 %length, i16 %n) {
  ret void
}

!julia.kernel = !{!0}
!0 = !{ptr @k}
