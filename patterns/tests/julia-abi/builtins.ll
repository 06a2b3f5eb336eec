; AIR's builtins get their own types and attributes.
; TEST: --patterns julia-abi.pat --stage bfloat
; TEST: --patterns julia-abi.pat --stage annotate

define void @k(ptr %p, <2 x i16> %bits, float %x) {
  %shuffled = call <2 x i16> @air.simd_shuffle.v2bf16(<2 x i16> %bits, i32 1)
  store <2 x i16> %shuffled, ptr %p
  call void @air.wg.barrier(i32 2, i32 1)
  call float @air.sincos.f32(float %x, ptr %p)
  call i32 @air.atomic.global.load.i32(ptr %p)
  ret void
}

declare <2 x i16> @air.simd_shuffle.v2bf16(<2 x i16>, i32)
declare void @air.wg.barrier(i32, i32)
declare float @air.sincos.f32(float, ptr)
declare i32 @air.atomic.global.load.i32(ptr)
