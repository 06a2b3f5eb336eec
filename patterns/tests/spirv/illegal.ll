; A refusal quotes the input, not what a rule made of it.
; TEST: --patterns spirv.pat

define fp128 @quadruple(fp128 %a, fp128 %b) {
  %r = call fp128 @llvm.minimum(fp128 %a, fp128 %b)
  ret fp128 %r
}

define i64 @clock() {
  %r = call i64 @llvm.readcyclecounter()
  ret i64 %r
}

define i32 @fixed(i32 %a, i32 %b) {
  %r = call i32 @llvm.smul.fix(i32 %a, i32 %b, i32 4)
  ret i32 %r
}
