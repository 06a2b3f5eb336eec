; An integer power becomes a loop, and half turns become radians.
; TEST: --patterns floats.pat --set "missing_math=powi sincospi"

define half @power(half %x, i32 %n) {
  %r = call half @llvm.powi(half %x, i32 %n)
  ret half %r
}

define {float, float} @turns(float %x) {
  %r = call {float, float} @llvm.sincospi(float %x)
  ret {float, float} %r
}
