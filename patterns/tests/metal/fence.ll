; From macOS 15 a fence is a builtin.
; TEST: --target m4.yaml
; TEST: --target m1.yaml

define void @fences() {
  fence release
  fence syncscope("singlethread") acquire
  ret void
}
