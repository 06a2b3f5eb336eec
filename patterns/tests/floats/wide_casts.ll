; Casts between floats and integers above 64 bits are spelt out, and so is saturation.
; TEST: --patterns floats.pat --set has_wide_casts=false --set max_saturating_cast_bits=32

define float @from_signed(i128 %n) {
  %r = sitofp i128 %n to float
  ret float %r
}

define i256 @to_unsigned(double %x) {
  %r = fptoui double %x to i256
  ret i256 %r
}

define i64 @saturated(float %x) {
  %r = call i64 @llvm.fptosi.sat(float %x)
  ret i64 %r
}

define i96 @rounded(float %x) {
  %r = call i96 @llvm.lrint(float %x)
  ret i96 %r
}

define i64 @kept(float %x) {
  %r = fptosi float %x to i64
  ret i64 %r
}
