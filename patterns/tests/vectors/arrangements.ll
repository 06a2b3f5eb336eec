; The intrinsics that arrange lanes become extractions and insertions.
; TEST: --patterns vectors.pat --set has_lane_intrinsics=false

define <2 x i8> @count() {
  %r = call <2 x i8> @llvm.stepvector.v2i8()
  ret <2 x i8> %r
}

define <2 x i8> @reverse(<2 x i8> %a) {
  %r = call <2 x i8> @llvm.vector.reverse(<2 x i8> %a)
  ret <2 x i8> %r
}

define <2 x i8> @take(<4 x i8> %a) {
  %r = call <2 x i8> @llvm.vector.extract(<4 x i8> %a, i64 2)
  ret <2 x i8> %r
}

define <4 x i8> @put(<4 x i8> %a, <2 x i8> %b) {
  %r = call <4 x i8> @llvm.vector.insert(<4 x i8> %a, <2 x i8> %b, i64 2)
  ret <4 x i8> %r
}

define <2 x i1> @active(i32 %a, i32 %b) {
  %r = call <2 x i1> @llvm.get.active.lane.mask(i32 %a, i32 %b)
  ret <2 x i1> %r
}
