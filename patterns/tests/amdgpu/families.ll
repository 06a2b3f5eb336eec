; CDNA and RDNA differ in their clocks, their wavefronts and their matrix instructions.
; TEST: --patterns amdgpu.pat --set wavefront_size=64 --set has_wmma=false
; TEST: --patterns amdgpu.pat --set wavefront_size=32 --set has_memtime=false --set has_mfma=false

define i64 @cycles() {
  %r = call i64 @llvm.amdgcn.s.memtime()
  ret i64 %r
}

define i32 @ballot(i1 %c) {
  %r = call i32 @llvm.amdgcn.ballot(i1 %c)
  ret i32 %r
}

define <4 x float> @mfma(float %a, float %b, <4 x float> %c) {
  %r = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %b, <4 x float> %c, i32 0, i32 0, i32 0)
  ret <4 x float> %r
}

define <8 x float> @wmma(<16 x half> %a, <16 x half> %b, <8 x float> %c) {
  %r = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %a, <16 x half> %b, <8 x float> %c)
  ret <8 x float> %r
}
