; From macOS 15 a fence is a builtin.
; TEST: --patterns metal.pat --set macos=15
; TEST: --patterns metal.pat --set macos=14

define void @fences() {
  fence release
  fence syncscope("singlethread") acquire
  ret void
}
