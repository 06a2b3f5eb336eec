; What AIR is not known to have is refused.
; TEST: --patterns metal.pat

define i72 @wide(i72 %x) {
  %r = add i72 %x, 1
  ret i72 %r
}

define i64 @clock() {
  %r = call i64 @llvm.readcyclecounter()
  ret i64 %r
}

define i32 @fixed_point(i32 %a, i32 %b) {
  %r = call i32 @llvm.smul.fix(i32 %a, i32 %b, i32 4)
  ret i32 %r
}

define <2 x fp128> @quadruple(<2 x fp128> %x) {
  %r = fneg <2 x fp128> %x
  ret <2 x fp128> %r
}
