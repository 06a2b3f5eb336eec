; Types that Metal lacks are errors. A `double` that is only logged is not.
; TEST: --patterns metal.pat

define void @logged(float %x) {
  %wide = fpext float %x to double
  call void (...) @metal_os_log(double %wide)
  ret void
}

define float @computed(float %x) {
  %wide = fpext float %x to double
  %narrow = fptrunc double %wide to float
  ret float %narrow
}

define i64 @wide_integer(i64 %x) {
  %wide = zext i64 %x to i128
  %narrow = trunc i128 %wide to i64
  ret i64 %narrow
}

define float @quad(float %x) {
  %wide = fpext float %x to fp128
  %narrow = fptrunc fp128 %wide to float
  ret float %narrow
}

declare void @metal_os_log(...)
