; A constant of an odd width is cast at once, with its sign.
; TEST: --patterns types.pat --set has_odd_widths=false

define i32 @widened(i32 %x) {
  %minus_two = sext i24 16777214 to i32
  %r = add i32 %x, %minus_two
  ret i32 %r
}
