; A constant moves, and the functions that are only given it take its address space.
; TEST: --patterns julia-abi.pat --stage constants --stage narrow

@table = private constant [2 x i32] [i32 1, i32 2]
@counter = global i32 0

define internal i32 @inner(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

define internal i32 @outer(ptr %p, ptr %count) {
  %v = call i32 @inner(ptr %p)
  store i32 %v, ptr %count
  ret i32 %v
}

define spir_kernel void @k() {
  call i32 @outer(ptr @table, ptr @counter)
  ret void
}
