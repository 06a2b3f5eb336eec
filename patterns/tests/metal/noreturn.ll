; Where a lane must return, no function and no call says that it does not.
; TEST: --patterns metal.pat --set macos=14
; TEST: --patterns metal.pat --set macos=15

declare void @stop() noreturn

define void @kernel(ptr %handler) {
  call void @stop()
  call void %handler() noreturn
  ret void
}
