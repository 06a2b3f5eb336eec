; Where a lane must return, no function and no call says that it does not.
; TEST: --target m1.yaml
; TEST: --target m4.yaml

declare void @stop() noreturn

define void @kernel(ptr %handler) {
  call void @stop()
  call void %handler() noreturn
  ret void
}
