; Casts and indices go by way of a usual width.
; TEST: --patterns types.pat --set has_odd_widths=false

define float @signed(i1 %a) {
  %r = sitofp i1 %a to float
  ret float %r
}

define i1 @whole(float %x) {
  %r = fptoui float %x to i1
  ret i1 %r
}

define i7 @held(float %a) {
  %r = call i7 @llvm.fptosi.sat(float %a)
  ret i7 %r
}

define i24 @nearest(float %a) {
  %r = call i24 @llvm.lround(float %a)
  ret i24 %r
}

define ptr @index(ptr %p, i32 %x) {
  %i = trunc i32 %x to i12
  %r = getelementptr i32, ptr %p, i12 %i
  ret ptr %r
}

define i8 @lane(<2 x i8> %v, i1 %k) {
  %r = extractelement <2 x i8> %v, i1 %k
  ret i8 %r
}

define i8 @mask(<2 x i1> %v) {
  %m = bitcast <2 x i1> %v to i2
  %r = zext i2 %m to i8
  ret i8 %r
}

define i32 @constant() {
  %r = sext i24 -2 to i32
  ret i32 %r
}
