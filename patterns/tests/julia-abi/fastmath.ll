; Only what can be `fast` becomes so.
; TEST: --patterns julia-abi.pat --stage fastmath

define float @f(ptr %p, float %x, i32 %n) {
  %y = load float, ptr %p, align 2
  %sum = fadd nnan float %x, %y
  %less = fcmp olt float %sum, %x
  %root = call float @external(float %sum)
  %count = uitofp i32 %n to float
  %r = select i1 %less, float %root, float %count
  ret float %r
}

declare float @external(float)
