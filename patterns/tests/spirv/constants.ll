; Constants are folded only in a function that names a field.
; TEST: --patterns spirv.pat

define { i32, i32 } @with_field({ i32, i32 } %s) {
  %zero = lshr i32 1, 8
  %r = insertvalue { i32, i32 } %s, i32 %zero, 0
  ret { i32, i32 } %r
}

define i32 @without() {
  %r = lshr i32 1, 8
  ret i32 %r
}

define [2 x i32] @inner() {
  %r = extractvalue { i8, [2 x i32] } { i8 1, [2 x i32] [i32 2, i32 3] }, 1
  ret [2 x i32] %r
}
