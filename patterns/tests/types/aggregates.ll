; A field is found without the aggregate that the device lacks.
; TEST: --patterns types.pat --set has_odd_widths=false

define i8 @older(i8 %x) {
  %a = insertvalue { i8, i24 } poison, i8 %x, 0
  %b = insertvalue { i8, i24 } %a, i24 1, 1
  %r = extractvalue { i8, i24 } %b, 0
  ret i8 %r
}

define [2 x i8] @inner(i8 %x) {
  %a = insertvalue { i24, [2 x i8] } zeroinitializer, i8 %x, 1, 1
  %r = extractvalue { i24, [2 x i8] } %a, 1
  ret [2 x i8] %r
}
