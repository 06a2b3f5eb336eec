; Only vectors of 16-bit floats are split.
; TEST: --patterns ptx.pat

define void @packed(<2 x half> %narrow, <2 x float> %wide, ptr %p) {
  %a = call <2 x half> @llvm.canonicalize(<2 x half> %narrow)
  store <2 x half> %a, ptr %p
  %stays = call <2 x float> @llvm.canonicalize(<2 x float> %wide)
  store <2 x float> %stays, ptr %p
  ret void
}
