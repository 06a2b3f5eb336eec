; The state and a struct come from device memory; a raw pointer stays.
; TEST: --patterns julia-abi.pat --stage state_reference --stage device_arguments

define void @k({ ptr, i32 } %state, ptr readonly align 8 dereferenceable(16) %vector, ptr %raw) {
  %flag = extractvalue { ptr, i32 } %state, 1
  %data = load ptr, ptr %vector, align 8, !invariant.load !1
  store i32 %flag, ptr %data
  store i32 %flag, ptr %raw
  ret void
}

!julia.kernel = !{!0}
!0 = !{ptr @k}
!1 = !{}
