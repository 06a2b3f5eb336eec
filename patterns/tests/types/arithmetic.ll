; Only the bits of an odd width count, and a Boolean is no number.
; TEST: --patterns types.pat --set has_odd_widths=false

define i32 @halve(i32 %x, i1 %c) {
  %a = trunc i32 %x to i24
  %b = sdiv i24 %a, 2
  %s = select i1 %c, i24 %a, i24 %b
  %r = zext i24 %s to i32
  ret i32 %r
}

define i1 @parameter(i24 %a) {
  %r = icmp ult i24 %a, 5
  ret i1 %r
}

define i1 @product(i1 %a, i1 %b) {
  %r = mul i1 %a, %b
  ret i1 %r
}

define <2 x i1> @order(<2 x i1> %a, <2 x i1> %b) {
  %r = icmp ule <2 x i1> %a, %b
  ret <2 x i1> %r
}

define <2 x i1> @equal(<2 x i1> %a, <2 x i1> %b) {
  %r = icmp eq <2 x i1> %a, %b
  ret <2 x i1> %r
}

define void @unused(i32 %x) {
  %a = trunc i32 %x to i24
  ret void
}
