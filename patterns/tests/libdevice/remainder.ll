; A remainder is exact unless it has `afn`.
; TEST: --patterns libdevice.pat

define void @remainders(double %x, <2 x half> %v, ptr %p) {
  %exact = frem double %x, 3.0
  %stays = frem afn double %exact, 2.0
  store double %stays, ptr %p
  %lanes = frem <2 x half> %v, <half 3.0, half 5.0>
  store <2 x half> %lanes, ptr %p
  ret void
}
