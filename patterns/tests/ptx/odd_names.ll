; A weak alias is refused, and so is a name that PTX cannot spell, unless it is local.
; TEST: --patterns ptx.pat

@"a-b" = addrspace(1) global i32 0
@replaceable = weak alias void (), ptr @plain

define ptx_kernel void @"fill<int>"() {
  call void @"lo-cal"()
  ret void
}

define void @plain() {
  ret void
}

define internal void @"lo-cal"() {
  ret void
}
