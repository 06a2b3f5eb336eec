; A kernel that is exported itself cannot take its alias's name.
; TEST: --patterns ptx.pat

@other = alias void (), ptr @fill

define ptx_kernel void @fill() {
  ret void
}
