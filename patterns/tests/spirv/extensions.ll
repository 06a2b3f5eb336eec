; Two casts that llc would fold wrongly become a mask.
; TEST: --patterns spirv.pat

define i32 @resize(i64 %x) {
  %a = trunc i64 %x to i8
  %r = zext i8 %a to i32
  ret i32 %r
}

define i32 @same_width(i32 %x) {
  %a = trunc i32 %x to i8
  %r = zext i8 %a to i32
  ret i32 %r
}

define <2 x i64> @twice(<2 x i8> %x) {
  %a = sext <2 x i8> %x to <2 x i16>
  %r = zext <2 x i16> %a to <2 x i64>
  ret <2 x i64> %r
}
