; Each function that needs a position or the state gets it from its caller.
; TEST: --patterns julia-abi.pat --stage thread_ids
; TEST: --patterns julia-abi.pat --stage state --set state_type=i64

define internal i64 @seed() {
  %state = call i64 @julia.gpu.state_getter()
  %lane = call <3 x i32> @julia.air.thread_position_in_grid.v3i32()
  %x = extractelement <3 x i32> %lane, i32 0
  %wide = zext i32 %x to i64
  %r = add i64 %state, %wide
  ret i64 %r
}

define void @k(ptr %out) {
  %group = call i16 @julia.air.simdgroup_index.i16()
  %seed = call i64 @seed()
  %slot = getelementptr i64, ptr %out, i16 %group
  store i64 %seed, ptr %slot
  ret void
}

define void @idle() {
  ret void
}

declare i64 @julia.gpu.state_getter()
declare <3 x i32> @julia.air.thread_position_in_grid.v3i32()
declare i16 @julia.air.simdgroup_index.i16()

!julia.kernel = !{!0, !1}
!0 = !{ptr @k}
!1 = !{ptr @idle}
