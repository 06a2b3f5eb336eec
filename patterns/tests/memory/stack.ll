; Only a count that is not constant is refused.
; TEST: --patterns memory.pat --set has_dynamic_stack=false

define void @slots(ptr %out, i32 %n) {
  %fixed = alloca i32, i32 4
  store ptr %fixed, ptr %out
  %grown = alloca i32, i32 %n
  store ptr %grown, ptr %out
  ret void
}
