; Without `bfloat`, only casts of its bits are left.
; TEST: --patterns floats.pat --set has_bfloat=false

define bfloat @sum(bfloat %x, bfloat %y) {
  %r = fadd bfloat %x, %y
  ret bfloat %r
}

define i1 @less(bfloat %x) {
  %r = fcmp olt bfloat %x, %x
  ret i1 %r
}

define i32 @whole(bfloat %x) {
  %r = fptosi bfloat %x to i32
  ret i32 %r
}

define <2 x bfloat> @negated(<2 x bfloat> %x) {
  %r = fneg <2 x bfloat> %x
  ret <2 x bfloat> %r
}

define bfloat @from_double(double %x) {
  %r = fptrunc double %x to bfloat
  ret bfloat %r
}

define bfloat @from_byte(i8 %n) {
  %r = uitofp i8 %n to bfloat
  ret bfloat %r
}
